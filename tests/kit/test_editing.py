"""An edit always takes effect, whatever Python and Numba have cached."""

import enum
import os
import py_compile
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numba
import numpy as np
import pytest
from slips import WALK, write_walk

from playfield.kit import caching
from playfield.kit.kernels import Kernel
from playfield.kit.mistakes import GameError

pytestmark = pytest.mark.usefixtures("in_tmp_path")

SOURCE = """
class Pair(NamedTuple):
    low: int
    high: int
class Mode(enum.Enum):
    SLOW = 1
    FAST = 300
class Sizes:
    WIDTH = 4000
    @staticmethod
    def more(x):
        return x + 50_000
PAIR, TABLE, MODE = Pair(1, 2), np.array([200], "u1"), Mode.FAST
@numba.njit
def decorated():
    return 600_000
@numba.vectorize
def doubled(x):
    return 2 * x
def total(levels):
    own = PAIR.low + Pair(0, 20).high + MODE.value + Mode.SLOW.value + Sizes.more(Sizes.WIDTH) + decorated()
    return own + TABLE[0] + levels.near + doubled(1) - 2
class Levels(NamedTuple):
    near: int
    far: int
"""


def total(source, argument=(7, 9)):
    """As in a notebook: the code has no file."""
    scope = {"__name__": "notebook", "NamedTuple": NamedTuple, "enum": enum, "np": np, "numba": numba}
    exec(compile(source, "<cell>", "exec"), scope)
    return Kernel(scope["total"])(scope["Levels"](*argument))


@pytest.mark.parametrize(
    ("old", "new", "change"),
    [
        ("Pair(1, 2)", "Pair(2, 2)", 1),
        ("low: int\n    high: int", "high: int\n    low: int", -19),
        ("FAST = 300", "FAST = 301", 1),
        ("SLOW = 1", "SLOW = 2", 1),
        ("Mode.FAST", "Mode.SLOW", -299),
        ("WIDTH = 4000", "WIDTH = 4001", 1),
        ("x + 50_000", "x + 50_001", 1),
        ("600_000", "600_001", 1),
        ("2 * x", "3 * x", 1),
        ('"u1")', '"u1").view("i1")', -256),
        ("near: int\n    far: int", "far: int\n    near: int", 2),
    ],
)
@pytest.mark.slow
def test_each_kind_of_constant_counts(old, new, change):
    assert total(SOURCE) == 654_529
    assert total(SOURCE.replace(old, new)) == 654_529 + change


def test_an_error_cites_the_line_and_the_folder_that_the_code_has_now(tmp_path):
    for folder, blank_lines in (("first", 0), ("moved", 0), ("moved", 2)):
        scope = {"__name__": "cited"}
        source = "\n" * blank_lines + "def second(values):\n    return values[1]"
        exec(compile(source, str(tmp_path / folder / "cited.py"), "exec"), scope)
        with pytest.raises(GameError) as caught:
            Kernel(scope["second"])(np.zeros(1))
        assert str(caught.value).startswith(f"{Path(folder, 'cited.py')}, line {2 + blank_lines}:")


def test_only_the_most_recently_used_versions_are_kept(tmp_path, monkeypatch):
    def run(number):
        scope = {"__name__": "edited"}
        exec(f"def version_{number}():\n    return {number}", scope)
        monkeypatch.setattr("playfield.kit.compiling._compiled", {})  # as in a new process
        assert Kernel(scope[f"version_{number}"])() == number

    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(caching, "KEPT", 2)
    for number in (1, 2, 1, 3):
        run(number)
    kept = sorted(file.name.split("_")[1] + file.suffix for file in tmp_path.rglob("*.nb?"))
    assert kept == ["1.nbc", "1.nbi", "3.nbc", "3.nbi"]


PLAY = """
from playfield.envs.catalog import load_game, name_of
from playfield.kit.batch import GameBatch
batch = GameBatch(load_game(name_of({}), {{}}), 1)
batch.reset(0)
batch.step()
batch.renderer.compose(batch.buffers.states[0], 8, 8)
print(batch.buffers.rewards[0, 0], batch.renderer.scene.count)
"""


def in_new_process(script):
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    return subprocess.check_output([sys.executable, "-c", script], text=True, env=variables).split()


@pytest.mark.slow
def test_an_edit_of_the_same_size_and_time_reaches_the_next_process():
    write_walk("# globals", "import wages", "# step", "rewards[0] += wages.WAGE")
    for wage in (1, 2):
        Path("wages.py").write_text(f"WAGE = {wage}", encoding="utf-8")
        os.utime("wages.py", (1e9, 1e9))
        if wage == 1:
            py_compile.compile("wages.py")
        assert in_new_process(PLAY.format("'walk.py'")) == [f"{wage}.0", "1"]


@pytest.mark.slow
def test_a_game_that_has_no_file_compiles():
    assert in_new_process(WALK + PLAY.format("Walk")) == ["0.0", "1"]

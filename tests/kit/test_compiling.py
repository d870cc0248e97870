import json
import os
import subprocess
import sys

import numpy as np
import pytest

from playfield.kit.compiling import compiled

HELPERS = """
import numpy as np
OFFSET = 1
TABLE = np.array([10, 20])
UNUSED = 0
def inner(x):
    return x * 2
def outer(x):
    return inner(x) + OFFSET + TABLE[1]
def dotted(x):
    return x + 300
"""
MAIN = """
import helpers
from helpers import outer
from playfield.kit.compiling import compiled
def play(x):
    return outer(x) + helpers.dotted(0)
function = compiled(play)
print([function(5), len(function.stats.cache_hits)])
"""


def test_the_disk_cache_serves_a_second_process_until_reachable_code_is_edited(tmp_path):
    def run(helpers, hash_seed):
        (tmp_path / "helpers.py").write_text(helpers, encoding="utf-8")
        # Without -B, Python's own cache would miss an edit of the same length within a second.
        command, environment = [sys.executable, "-B", "main.py"], {**os.environ, "PYTHONHASHSEED": str(hash_seed)}
        return json.loads(subprocess.check_output(command, cwd=tmp_path, env=environment))

    (tmp_path / "main.py").write_text(MAIN, encoding="utf-8")
    assert run(HELPERS, 1) == [331, 0]
    assert run("# A comment moves every line.\n" + HELPERS.replace("UNUSED = 0", "UNUSED = 1"), 2) == [331, 1]
    assert run(HELPERS.replace("x * 2", "x * 3"), 3) == [336, 0]
    assert run(HELPERS.replace("OFFSET = 1", "OFFSET = 2"), 4) == [332, 0]


def load(source, folder, name):
    """The globals of a module with this source. Numba caches only functions that have a file."""
    (path := folder / f"{name}.py").write_text(source, encoding="utf-8")
    module = type(sys)(name)
    exec(compile(source, str(path), "exec"), vars(module))
    return module


@pytest.mark.parametrize(("old", "new", "result"), [("[10, 20]", "[10, 21]", 332), ("x + 300", "x - 300", -269)])
def test_edits_to_a_table_or_behind_a_module_name_take_effect(tmp_path, monkeypatch, old, new, result):
    def play(source):
        main = load("def play(x):\n    return helpers.outer(x) + helpers.dotted(0)", tmp_path, "edited_main")
        main.helpers = load(source, tmp_path, "edited_helpers")
        monkeypatch.setitem(sys.modules, "edited_main", main)
        return compiled(main.play)(5)

    assert play(HELPERS) == 331
    assert play(HELPERS.replace(old, new)) == result


def rule(x):
    return x


def apply_rule(x):
    return rule(x)


def test_bindings_and_closures_each_get_their_own_code():
    def scaler(factor):
        return lambda x: x * factor

    assert [compiled(apply_rule, rule=scaler(factor))(7) for factor in (2, 3, 2)] == [14, 21, 14]
    assert apply_rule(7) == 7


def test_fast_arithmetic_still_sees_nans_and_infinities():
    def classify(x, y):
        return np.isnan(x / y), np.isinf(x / y)

    assert [compiled(classify)(x, 0.0) for x in (0.0, 1.0)] == [(True, False), (False, True)]


FACTOR = 2


def scaled(value):
    return FACTOR * value


def scaled_plus_one(value):
    return scaled(value) + 1


def test_a_constant_changed_within_one_process_takes_effect(monkeypatch, tmp_path):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    assert compiled(scaled_plus_one)(10) == 21
    monkeypatch.setitem(globals(), "FACTOR", 3)
    assert compiled(scaled_plus_one)(10) == 31

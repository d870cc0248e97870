import subprocess
import sys

import numpy as np
import pytest
from slips import load_walk, write_walk

from playfield.envs.catalog import load_game
from playfield.games import GAMES
from playfield.kit.batch import GameBatch
from playfield.kit.compiling import uncompiled
from playfield.kit.plain import plain
from playfield.run.game_checks.actions import random_actions

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def played(batch, steps):
    batch.reset(5)
    random, seen = np.random.default_rng(0), []
    for _ in range(steps):
        batch.buffers.actions[:] = random_actions(batch, random)
        batch.step()
        seen += [each.ravel().copy() for each in (batch.buffers.observations, batch.buffers.rewards)]
    return np.concatenate([*seen, batch.scripted_actions().ravel()])


@pytest.mark.filterwarnings("error")
def test_plain_python_plays_the_same_on_one_thread():
    game = load_walk()
    with uncompiled():
        batch = GameBatch(game, 3, threads=2)
    np.testing.assert_array_equal(played(batch, 50), played(GameBatch(game, 3), 50))
    assert (batch.threads, batch.advance.machine_code) == (1, None)


def test_small_numbers_widen_and_wrap_as_in_compiled_code():
    states = np.zeros(1, [("size", "u1"), ("cells", "i1", (2,)), ("on", "?"), ("pieces", [("x", "f4")], (2,))])
    state = plain(states)[0]
    state.size, state.cells[0], state.on, state.pieces[1].x = 200, 100, True, 0.1
    assert (state.size * 2, state.cells[0] * 2, state.on + state.on) == (400, 200, 2)
    assert state.pieces[1].x * 3 == float(np.float32(0.1)) * 3
    state.size -= 201
    assert states["size"] == 255
    assert [each * 2 for each in state.cells] == [200, 0]
    assert state.cells.sum() == 100
    with pytest.raises(AttributeError, match="Did you mean 'cells'"):
        state.cell = 1


def test_print_works_and_an_exception_keeps_its_traceback(capsys):
    with uncompiled():
        batch = GameBatch(load_walk("# step", "print(f'{state.steps:.1f}'); state.visits[5] = 1"), 1)
    batch.reset(0)
    with pytest.raises(IndexError) as caught:
        batch.step()
    assert "step" in [entry.name for entry in caught.traceback]
    assert capsys.readouterr().out == "1.0\n"


@pytest.mark.slow
@pytest.mark.parametrize("command", [["eval", "scripted", "--env", "walk.py"], ["train", "walk.py"]])
def test_pdb_stops_in_a_step_and_quits_cleanly(command):
    write_walk("# step", "breakpoint()")
    typed = "p ('SEEN', state.steps, world.rules.prize, sum(state.visits))\nwhere\nq\ny\n"
    program = [sys.executable, "-m", "playfield", *command, "--no-compile"]
    done = subprocess.run(program, input=typed, capture_output=True, text=True, timeout=100, check=False)
    shown = done.stdout + done.stderr
    assert "('SEEN', 1, 2.0, 1)" in shown
    assert ")step()" in shown
    assert "Traceback" not in shown
    assert done.returncode


@pytest.mark.slow
@pytest.mark.parametrize("name", GAMES)
def test_the_built_in_games_play_and_look_the_same_uncompiled(name):
    game = load_game(name, {"levels": 2})
    with uncompiled():
        batch = GameBatch(game, 1)
        seen = played(batch, 8)
    fast = GameBatch(game, 1)
    np.testing.assert_allclose(seen, played(fast, 8), rtol=1e-3, atol=1e-3)
    if batch.cameras:
        assert np.abs(batch.cameras.images.astype(int) - fast.cameras.images).mean() < 0.5

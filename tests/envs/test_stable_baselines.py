import re
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import playfield

EXAMPLE = Path(__file__).parents[2] / "examples" / "stable_baselines.py"


@pytest.mark.parametrize(
    ("game", "parameters"), [("racer", {"timeout": 0.1}), ("hummingbird", {"episode_ticks": 10, "layout": "unity"})]
)
def test_the_batch_plays_what_dummy_vec_env_does_with_single_games(game, parameters):
    from stable_baselines3.common.vec_env import DummyVecEnv

    ours = playfield.sb3_env(game, 3, **parameters)
    oracle = DummyVecEnv([lambda: gymnasium.make("playfield/Game-v0", game=game, **parameters)] * 3)
    assert ours.seed(4) == oracle.seed(4)
    np.testing.assert_array_equal(ours.reset(), oracle.reset())
    endings = 0
    for _ in range(15):
        actions = np.array([ours.action_space.sample() for _ in range(3)])
        (*own, infos), (*wanted, wanted_infos) = ours.step(actions), oracle.step(actions)
        np.testing.assert_equal(own, wanted)
        np.testing.assert_equal([{"TimeLimit.truncated": False} | info for info in infos], wanted_infos)
        endings += own[2].sum()
    assert endings >= 3


def test_without_stable_baselines_the_call_names_the_command_that_installs_it():
    program = "import sys; sys.modules['stable_baselines3'] = None; import playfield; playfield.sb3_env('racer', 2)"
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert 'pip install "playfield[sb3]"' in result.stderr.splitlines()[-1]


@pytest.mark.slow
def test_the_example_learns_to_drive(tmp_path):
    printed = subprocess.check_output([sys.executable, EXAMPLE], text=True, cwd=tmp_path)
    before, after = map(float, re.findall(r"training: (\S+)", printed))
    assert before < 0 < 100 < after

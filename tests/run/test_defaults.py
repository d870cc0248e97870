import time

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import playfield
from playfield.config.reading import load_config
from playfield.envs.catalog import name_of
from playfield.run.defaults import default_config

pytestmark = pytest.mark.usefixtures("in_tmp_path")
VECTOR, CHOICE, PUSH = spaces.Box(-1, 1, (6,)), spaces.Discrete(3), spaces.Box(-1, 1, (2,))


class Blank(gymnasium.Env):
    def __init__(self, seen=VECTOR, acts=CHOICE, seconds=0.0):
        self.observation_space, self.action_space, self.seconds = seen, acts, seconds

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.observation_space.sample(), {}

    def step(self, action):
        if self.seconds:
            time.sleep(self.seconds)
        return self.observation_space.sample(), 0.0, self.np_random.random() < 0.2, False, {}


def settings_for(limit=500, **options):
    name = name_of(lambda: gymnasium.wrappers.TimeLimit(Blank(**options), limit))
    return load_config(default_config(name)).default_settings


def test_the_name_makes_no_difference():
    assert settings_for() == load_config(default_config("gym:Acrobot-v1")).default_settings


@pytest.mark.parametrize(
    ("limit", "acts", "horizon"), [(20, CHOICE, 30), (500, CHOICE, 100), (5000, CHOICE, 200), (5000, PUSH, 64)]
)
def test_it_looks_a_fifth_of_an_episode_ahead_within_limits(limit, acts, horizon):
    assert 1 / (1 - settings_for(limit, acts=acts).reward_signals.extrinsic.gamma) == pytest.approx(horizon, rel=0.01)


def test_a_slow_environment_gets_fewer_steps_and_more_passes():
    quick, slow = settings_for(), settings_for(seconds=0.004)
    assert slow.max_steps < quick.max_steps
    assert slow.hyperparameters.num_epoch > quick.hyperparameters.num_epoch


@pytest.mark.parametrize("side", [3, 7, 20])
def test_an_image_of_any_size_gets_an_encoder_that_fits(side):
    seen = spaces.Box(0, 255, (side, side, 3), np.uint8)
    settings = {"hyperparameters.buffer_size": 64, "hyperparameters.batch_size": 64, "game.test": None}
    assert playfield.train(lambda: Blank(seen), max_steps=64, settings=settings, progress=False).steps >= 64


@pytest.mark.slow
@pytest.mark.parametrize(
    ("env", "steps", "score"),
    [("CartPole-v1", 100_000, 475), ("Pendulum-v1", 100_000, -250), ("Acrobot-v1", 60_000, -100)],
)
def test_the_defaults_solve_the_classics(env, steps, score):
    assert playfield.train(f"gym:{env}", seed=1, max_steps=steps).test.score.reward_mean >= score


@pytest.mark.slow
def test_noise_that_keeps_its_direction_finds_the_mountains_top_at_once_and_learns_the_way():
    def train(noise_steps, **settings):
        settings |= {"noise_steps": noise_steps, "game.held_out": {}}
        return playfield.train("gym:MountainCarContinuous-v0", seed=1, max_steps=40_000, settings=settings)

    untaught = {"hyperparameters.learning_rate": 0, "game.test": None}
    fresh, steady = (train(steps, **untaught).progress["MountainCarContinuous-v0"].reward for steps in (1, 30))
    assert fresh < -20 < 20 < steady  # the top pays 100
    assert train(30).test.score.reward_mean > 85

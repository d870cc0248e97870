import csv

import av
import gymnasium
import numpy as np
import pytest
from runs import train_tiny

import playfield
from playfield import PlayfieldError

pytestmark = pytest.mark.usefixtures("in_tmp_path")


class LongOrShort(gymnasium.Env):
    """Each copy's episodes all last 1 step, or all 20."""

    observation_space, action_space = gymnasium.spaces.Box(0, 1, (1,)), gymnasium.spaces.Discrete(2)
    copies = 0

    def __init__(self):
        self.length = 20 if LongOrShort.copies % 2 else 1
        LongOrShort.copies += 1

    def reset(self, *, seed=None, options=None):
        self.left = self.length
        return np.zeros(1, np.float32), {}

    def step(self, action):
        self.left -= 1
        return np.zeros(1, np.float32), 1.0, not self.left, False, {}


def test_short_episodes_are_not_favoured(monkeypatch):
    monkeypatch.setitem(gymnasium.registry, "Mixed-v0", gymnasium.envs.registration.EnvSpec("Mixed-v0", LongOrShort))
    score = playfield.evaluate("random", env="gym:Mixed-v0", episodes=70).behaviors["Mixed-v0"].as_data()
    assert score == {"episodes": 70, "reward_mean": 10.5, "reward_std": 9.5, "length_mean": 10.5, "metrics": {}}


def test_a_run_plays_its_test_set_on_levels_that_training_never_saw():
    parameters = {"track": "random", "levels": 3, "first_level": 7}
    run = train_tiny("game.test={parameters: {obstacles: 1}, episodes: 5}", parameters=parameters)
    expected = {"stack": 1, "timeout": 0.5, "track": "random", "obstacles": 1, "levels": 5, "first_level": 2_000_007}
    assert run.test.parameters == expected
    assert playfield.evaluate("racer", episodes=5).as_data()["behaviors"] == run.test.as_data()["behaviors"]
    assert playfield.evaluate("racer", episodes=5, parameters=parameters).parameters == expected | parameters


def test_actions_are_sampled_unless_asked_otherwise():
    folder = train_tiny().folder
    same_start = {"track": "straight", "spawn_aside": 0, "spawn_angle": 0, "spawn_nearest": 2}

    def spread(**options):
        return playfield.evaluate(folder, episodes=50, parameters=same_start, **options).behaviors["Racer"].reward_std

    assert spread(deterministic=True) < 1e-9 < spread() == spread() != spread(seed=1)


def test_the_table_and_the_video_hold_the_episodes():
    evaluation = playfield.evaluate(
        "scripted", env="racer", parameters={"track": "straight"}, episodes=3, csv="out/a.csv", video="out/a.mp4"
    )
    episodes = evaluation.behaviors["Racer"].episodes
    with open("out/a.csv", encoding="utf-8") as file:  # noqa: PTH123
        rows = list(csv.DictReader(file))
    assert [(float(row["reward"]), row["finished"]) for row in rows] == [(e.reward, "1.0") for e in episodes]
    with av.open("out/a.mp4") as video:
        assert sum(1 for _ in video.decode(video=0)) >= episodes[0].length


def test_a_model_that_does_not_fit_is_compared_sensor_by_sensor():
    with pytest.raises(PlayfieldError) as error:
        playfield.evaluate(train_tiny().folder, env="gym:CartPole-v1")
    assert "sensor 0: it has vector [81], but gym:CartPole-v1 has vector [4]" in str(error.value)
    assert "actions: it has 0 continuous, branches [11, 11], but" in str(error.value)


def test_an_episode_that_never_ends_is_reported(monkeypatch):
    monkeypatch.setattr("playfield.run.scores.MAX_EPISODE_STEPS", 150)
    with pytest.raises(PlayfieldError, match="max_episode_steps"):
        playfield.evaluate("random", env="gym:Pendulum-v1", episodes=1)

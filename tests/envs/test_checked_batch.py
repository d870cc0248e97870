"""Images through the Gymnasium and PettingZoo faces."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import parallel_api_test

import playfield
from playfield.envs.gymnasium_games import GameEnv, GameVectorEnv

pytestmark = pytest.mark.usefixtures("lamps")


def test_an_image_and_a_vector_are_a_dictionary_of_copies():
    env = GameEnv("lamps")
    check_env(env, skip_render_check=True)
    first, _ = env.reset(seed=0)
    second, *_ = env.step(env.action_space.sample())
    assert [(each["image"][0, 0, 0], each["vector"][0]) for each in (first, second)] == [(0, 0), (10, 1)]


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_batch_shows_the_final_image_where_its_mode_says(mode):
    env = GameVectorEnv("lamps", 3, autoreset_mode=mode, threads=1, levels=1)
    env.reset(seed=0)
    results = [env.step(env.action_space.sample()) for _ in range(6)]
    assert all(result[0] in env.observation_space for result in results)
    reds = [result[0]["image"][2, 0, 0, 0] for result in results]
    assert reds == ([10, 20, 30, 40, 50, 0] if mode == "NextStep" else [10, 20, 30, 40, 0, 10])
    if mode == "SameStep":
        assert results[4][4]["final_obs"][2]["image"][0, 0, 0] == 50


def test_each_pettingzoo_agent_has_its_own_image():
    env = playfield.parallel_env("lamps", players=2)
    parallel_api_test(env, 20)
    seen, _ = env.reset(seed=0)
    assert [seen[agent]["image"][0, 0, 1] for agent in env.agents] == [0, 100]
    assert all(seen[agent] in env.observation_space(agent) for agent in env.agents)


@pytest.mark.slow
def test_an_image_alone_is_a_plain_box():
    env = gymnasium.make("playfield/CarRacing-v0").unwrapped
    check_env(env, skip_render_check=True)
    assert env.observation_space == gymnasium.spaces.Box(0, 255, (96, 96, 3), np.uint8)

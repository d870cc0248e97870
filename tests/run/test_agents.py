import gymnasium
import numpy as np
import pytest
from coins import Coins, train_coins
from lamps import GYM_LAMP, PPO, SENSING, train_lamps

import playfield
from playfield.envs.catalog import open_environment
from playfield.learn.collector import Collector
from playfield.run.players import load_player
from playfield.spec.steps import Actions

pytestmark = pytest.mark.usefixtures("in_tmp_path")
MEMORY = "network_settings.memory={memory_size: 8, sequence_length: 4}"


def test_it_plays_one_environment_and_a_vector_of_them_in_their_own_actions():
    run = train_coins({"max_steps": 3072})
    agent, env = playfield.load(run, deterministic=True), Coins()
    observation, info = env.reset(seed=0)
    for _ in range(4):
        observation, reward, _, _, info = env.step(agent.act(observation, info))
        assert reward == 1

    envs = gymnasium.vector.SyncVectorEnv([Coins] * 5)
    observations, infos = envs.reset(seed=0)
    assert (actions := agent.act(observations, infos)) in envs.action_space
    assert envs.step(actions)[1].tolist() == [1] * 5


def test_it_keeps_to_masks():
    agent, lit = playfield.load(train_coins({"max_steps": 8})), np.tile(np.float32([1, 0, 0]), (200, 1))
    masks, has_one = np.tile(np.int8([1, 0, 1]), (200, 1)), np.arange(200) < 100
    actions = agent.act(lit, {"action_mask": masks, "_action_mask": has_one})
    assert (set(actions[:100]), set(actions[100:])) == ({5, 7}, {5, 6, 7})
    assert {agent.act(lit[0], {"action_mask": np.int8([0, 1, 0])}) for _ in range(20)} == {6}


@pytest.mark.parametrize("file", ["", "Watcher.onnx"])
def test_given_every_raw_frame_it_acts_as_the_run_does_with_its_sensing_and_memory(lamps, file):
    model = train_lamps(*PPO, MEMORY).folder / file
    with open_environment("lamps", 3, {}, SENSING) as env:
        collector = Collector(env, load_player(model).actors(env, 0, deterministic=True))
        collector.reset(5)
        expected = np.array([collector.step()["Watcher"].continuous.copy() for _ in range(8)])

    agent, decided, ages = playfield.load(model, deterministic=True), [[], [], []], np.zeros(3, int)
    with open_environment("lamps", 3) as env:
        step = env.reset(5)["Watcher"]
        for _ in range(16):
            image, vector = step.decisions.observations
            continuous, discrete = agent.act({"image": image, "vector": vector})
            for row in np.flatnonzero(ages % 2 == 0):
                decided[row].append(continuous[row])
            step, ages = env.step({"Watcher": Actions(continuous, discrete)})["Watcher"], ages + 1
            if step.endings:
                agent.reset(step.endings.agents)
                ages[step.endings.agents] = 0
    assert len(np.unique(expected)) > 4
    np.testing.assert_allclose([each[:8] for each in decided], expected.swapaxes(0, 1), atol=1e-6)


def test_an_outside_image_is_sensed_and_its_action_held(lamps):
    agent, env = playfield.load(train_lamps(*PPO, env=GYM_LAMP)), gymnasium.make("toy/Lamp-v0")
    picture, _ = env.reset(seed=0)
    actions = [agent.act(picture) for _ in range(40)]
    assert actions[::2] == actions[1::2]
    assert set(actions) == {0, 1}


def test_a_pretrained_model_needs_no_game_and_says_what_it_cannot_read():
    agent = playfield.load("pretrained:racer")
    size = sum(sensor.size for sensor in agent.policy.design.spec.sensors)
    assert agent.act(np.zeros((4, size))).shape == (4, *agent.act([0] * size).shape)
    with pytest.raises(playfield.PlayfieldError, match=r"takes '.*' as \[\d+\], not \[\d+\]"):
        agent.act(np.zeros(size + 1))
    with pytest.raises(playfield.PlayfieldError, match="behavior= 'Attacker' or 'Defender'"):
        playfield.load("pretrained:chase")
    with pytest.raises(playfield.PlayfieldError, match="has no network"):
        playfield.load("scripted")

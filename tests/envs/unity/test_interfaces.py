"""A build as a Gymnasium and as a PettingZoo environment."""

import subprocess
import sys
from uuid import uuid4

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import parallel_api_test
from players import needs_builds
from stand_in import make_build, read_log

import playfield

pytestmark = [needs_builds, pytest.mark.usefixtures("in_tmp_path")]


class Echoes(playfield.SideChannel):
    def __init__(self):
        super().__init__(uuid4())
        self.heard = []

    def on_message_received(self, msg):
        self.heard.append(msg.read_string())


def make(scene, *options, **keywords):
    build = make_build(".", scene, *options)
    return gymnasium.make("playfield/Unity-v0", build=build, **keywords)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*infinity")
def test_a_scene_with_one_agent_passes_gymnasiums_checks():
    with make("spot", "--count", 1) as env:
        check_env(env.unwrapped)


def test_episodes_follow_each_other_without_a_reset_of_the_scene_and_channels_work():
    echoes, message = Echoes(), playfield.OutgoingMessage()
    message.write_string("hello")
    with make("arm", "--count", 1, side_channels=[echoes], env_args=["-logFile", "own.log"]) as env:
        echoes.queue_message_to_send(message)
        lengths = []
        for _ in range(2):
            env.reset()
            ends = [env.step(env.action_space.sample())[2:4] for _ in range(50)]
            lengths.append(ends.index((False, True)) + 1)
        with pytest.raises(gymnasium.error.ResetNeeded):
            env.step(env.action_space.sample())
    assert (lengths, echoes.heard) == ([50, 50], ["hello"])
    assert {entry["steps"] for entry in read_log("own.log", "reset")} == {0}


def test_gymnasium_sends_a_crowd_to_pettingzoo():
    with pytest.raises(playfield.PlayfieldError, match="parallel_env"):
        make("arm", "--count", 2)


@pytest.mark.filterwarnings("ignore:.*possible_agents")
def test_agents_that_come_and_go_are_paid_for_their_own_actions():
    env = playfield.parallel_env(make_build(".", "busy"), parameters={"prize": 2, "late_after": 3})
    try:
        observations, infos = env.reset()
        rewards = []
        while env.agents:
            actions = {}
            for name in env.agents:
                seen, is_hybrid = observations[name], name.startswith("Early")
                drawn = env.action_space(name).sample(infos[name]["action_mask"])
                choices = [seen[-3:].argmax(), (drawn[1] if is_hybrid else drawn)[1]]
                actions[name] = (seen[:1], choices) if is_hybrid else choices
                assert env.observation_space(name).contains(observations[name])
            observations, paid, _, _, infos = env.step(actions)
            rewards += paid.values()
        assert set(rewards) == {0, 2}
        assert {name.partition("?")[0] for name in env.possible_agents} == {"Early", "Late"}
    finally:
        env.close()


@pytest.mark.slow
def test_groups_pass_pettingzoos_checks():
    env = playfield.parallel_env(make_build(".", "haul", "--count", 2))
    try:
        parallel_api_test(env, num_cycles=200)
    finally:
        env.close()


def test_a_script_that_fails_without_closing_exits_and_takes_its_player_along():
    make_build(".", "arm", "--count", 1)
    make = "gymnasium.make('playfield/Unity-v0', build='Game', env_args=['-logFile', 'own.log'])"
    script = subprocess.run([sys.executable, "-c", f"import gymnasium, playfield; e = {make}; 1 / 0"], timeout=60)
    assert script.returncode == 1
    assert read_log("own.log", "exit")

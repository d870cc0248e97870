import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test
from pettingzoo.utils import parallel_to_aec
from relay import Relay

import playfield
from playfield.envs.pettingzoo_games import GameParallelEnv

SHORT_GAMES = {"chase": {"time_limit": 2}, "hummingbird": {"countdown": 0.2, "match_time": 2}}
STILL = {"attacker_0": [0, 0], "defender_0": [0, 0]}


def started(game="chase", **parameters):
    env = playfield.parallel_env(game, **parameters)
    env.reset(seed=0)
    return env


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("game", SHORT_GAMES)
def test_the_games_pass_pettingzoos_checks(game):
    parallel_api_test(playfield.parallel_env(game, **SHORT_GAMES[game]))
    parallel_seed_test(lambda: playfield.parallel_env(game, **SHORT_GAMES[game]))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("game", SHORT_GAMES)
def test_the_games_convert_to_the_turn_by_turn_api(game):
    api_test(parallel_to_aec(playfield.parallel_env(game, **SHORT_GAMES[game])), num_cycles=50)


def test_agents_are_named_after_their_behaviors():
    assert started("chase").agents == ["attacker_0", "defender_0"]
    assert started("hummingbird").agents == ["hummingbird_0", "hummingbird_1"]


def test_a_seed_fixes_a_series_of_different_episodes():
    env = playfield.parallel_env("chase")
    starts = [env.reset(seed=seed)[0]["attacker_0"].tolist() for seed in (1, None, 1, None)]
    assert starts[2:] == starts[:2]
    assert starts[0] != starts[1]


def test_a_win_terminates_both_agents_with_their_rewards_measures_and_outcomes():
    env = playfield.parallel_env("chase", wall_length=1, runner_radius=0.5, goal_radius=1, defender_speed=0)
    observations, _ = env.reset(seed=0)
    while env.agents:
        attacker, _, goal = observations["attacker_0"].reshape(3, 3)[:, ::2]
        way = (goal - attacker) / np.linalg.norm(goal - attacker)
        observations, rewards, terminations, truncations, infos = env.step(STILL | {"attacker_0": way})
    attacker, _, goal = observations["attacker_0"].reshape(3, 3)[:, ::2]
    assert np.linalg.norm(goal - attacker) <= 1.5  # so it is the final observation
    assert rewards == pytest.approx({"attacker_0": 1, "defender_0": -1.005})
    assert (terminations, truncations) == (dict.fromkeys(STILL, True), dict.fromkeys(STILL, False))
    assert [(info["won"], info["outcome"]) for info in infos.values()] == [(1, 1), (0, -1)]


def test_the_time_limit_truncates_and_then_a_reset_is_needed():
    env = started(time_limit=0.2, decision_ticks=5)
    assert env.step(STILL)[4] == {"attacker_0": {}, "defender_0": {}}
    _, _, terminations, truncations, infos = env.step(STILL)
    assert (terminations, truncations) == (dict.fromkeys(STILL, False), dict.fromkeys(STILL, True))
    assert [info["outcome"] for info in infos.values()] == [0, 0]
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step({})


def test_unlike_players_get_their_own_spaces():
    env = GameParallelEnv("relay", Relay())
    observations, _ = env.reset(seed=0)
    assert [len(each) for each in observations.values()] == [7, 7, 7, 2]
    assert env.action_space("runner_2") == spaces.Tuple([spaces.Box(-1, 1, (1,)), spaces.MultiDiscrete([3])])
    actions = {"runner_0": ([0.5], [2]), "runner_1": ([-7], [1]), "runner_2": ([0], [0]), "judge_0": [0]}
    assert env.step(actions)[1] == {"runner_0": 20.5, "runner_1": 9, "runner_2": 0, "judge_0": 0}
    with pytest.raises(ValueError, match="runner_1: An action is outside"):
        env.step(actions | {"runner_1": ([0], [3])})


@pytest.mark.parametrize("bad", [[np.nan, 0], [0, np.inf], [-np.inf, np.inf], [0, 0, 0], None])
def test_a_bad_action_is_refused_by_its_agents_name_and_changes_nothing(bad):
    env, untroubled = started(), started()
    with pytest.raises(ValueError, match=r"defender_0: .*(finite|shape)"):
        env.step({"attacker_0": [1, 0], "defender_0": bad})
    np.testing.assert_equal(env.step(STILL), untroubled.step(STILL))


def test_misuse_is_explained():
    with pytest.raises(gymnasium.error.ResetNeeded):
        playfield.parallel_env("chase").step(STILL)
    for actions in {"attacker_0": [0, 0]}, STILL | {"referee_0": [0, 0]}:
        with pytest.raises(ValueError, match="an action for each of"):
            started().step(actions)
    with pytest.raises(ValueError, match="rgb_array"):
        playfield.parallel_env("chase", render_mode="human")
    with pytest.raises(playfield.PlayfieldError, match="Did you mean 'chase'"):
        playfield.parallel_env("chaser")
    with pytest.raises(playfield.PlayfieldError, match="Did you mean 'sight'"):
        playfield.parallel_env("chase", site=True)


def test_without_pettingzoo_the_call_names_the_command_that_installs_it():
    program = "import sys; sys.modules['pettingzoo'] = None; from playfield import parallel_env; print('imported');"
    result = subprocess.run([sys.executable, "-c", program + "parallel_env('chase')"], capture_output=True, text=True)
    assert result.stdout.strip() == "imported"
    assert 'pip install "playfield[pettingzoo]"' in result.stderr.splitlines()[-1]

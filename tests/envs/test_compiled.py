import numpy as np
import pytest
from relay import Relay

from playfield.envs.catalog import open_environment
from playfield.envs.compiled import CompiledEnvironment
from playfield.kit.game import Player
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Actions


def relay(count=2, **parameters):
    return CompiledEnvironment("relay", Relay(**parameters), count)


def answers(whistles=(0, 0)):
    """Runner a is paid a / 8 + 10 (a % 3)."""
    runners = np.arange(3 * len(whistles))[:, None]
    return {
        "Runner": Actions(np.float32(runners / 8), runners % 3),
        "Judge": Actions(np.zeros((len(whistles), 0), np.float32), np.array(whistles)[:, None]),
    }


def test_each_behavior_gets_its_own_agents_sensors_and_teams():
    steps = relay(levels=1, first_level=5).reset(0)
    runners, judges = steps["Runner"].decisions, steps["Judge"].decisions
    clocks, lucks = runners.observations
    assert runners.agents.tolist() == [0, 1, 2, 3, 4, 5]
    assert runners.teams.tolist() == [0, 0, 0, 0, 1, 1]
    assert clocks.tolist() == [[0, 0, 0, 0, 1, player] for player in (0, 0, 1, 1, 2, 2)]
    assert lucks[0] == lucks[2] == lucks[4] != lucks[1]
    assert [each.tolist() for each in judges.observations] == [[[0, 5], [0, 5]]]
    assert steps["Runner"].endings is steps["Judge"].endings is None


def test_a_group_has_one_number_across_behaviors_and_another_in_each_instance():
    steps = relay(3).reset(0)
    first, second, rivals = steps["Runner"].decisions.groups.reshape(3, 3).tolist()
    assert first == second == steps["Judge"].decisions.groups.tolist()
    assert len({0, *first, *rivals}) == 7


def test_actions_reach_their_agents_and_decisions_are_not_copied():
    env = relay()
    env.reset(0)
    runners = env.step(answers())["Runner"].decisions
    assert runners.rewards.tolist() == [0, 10.125, 20.25, 0.375, 10.5, 20.625]
    assert np.shares_memory(runners.rewards, env.batch.buffers.rewards)
    assert all(np.shares_memory(each, env.batch.buffers.observations) for each in runners.observations)


def test_endings_hold_the_final_observation_and_tell_a_time_limit_from_a_result():
    env = relay(limit=2)
    old_luck = env.reset(0)["Runner"].decisions.observations[1].copy()
    assert env.step(answers())["Runner"].endings is None
    steps = env.step(answers((0, 1)))
    decisions, endings = steps["Runner"]
    assert endings.truncated.tolist() == [True, False] * 3
    assert endings.outcomes.tolist() == [0, 1, 0, 1, 0, -1]
    assert steps["Judge"].endings.outcomes.tolist() == [0, 1]
    assert endings.observations[0][3].tolist() == [1, 1, 2, 1, 3, 1]
    assert decisions.observations[0][3].tolist() == [0, 0, 0, 0, 1, 1]
    assert (endings.observations[1] == old_luck).all()
    assert (decisions.observations[1] != old_luck).all()


def test_endings_name_only_the_agents_of_the_instances_that_ended():
    env = relay()
    env.reset(0)
    decisions, endings = env.step(answers((0, 1)))["Runner"]
    assert endings.agents.tolist() == [1, 3, 5]
    assert endings.rewards.tolist() == [10.125, 0.375, 20.625]
    assert endings.teams.tolist() == [0, 0, 1]
    assert endings.groups.tolist() == decisions.groups[1::2].tolist()
    assert endings.measures["calls"].tolist() == [1, 1, 1]


def test_scripted_actions_are_split_by_behavior_and_kind():
    env = relay(1)
    env.reset(0)
    assert [each.tolist() for each in env.scripted_actions("Runner")] == [[[0], [0.25], [0.5]], [[0], [1], [2]]]
    assert [each.tolist() for each in env.scripted_actions("Judge")] == [[[]], [[1]]]


def test_a_snapshot_goes_on_exactly_in_another_environment():
    def play(env):
        return [np.hstack(env.step(answers())["Runner"].decisions.observations).tolist() for _ in range(10)]

    original, other = relay(), relay()
    original.reset(0)
    waiting = np.hstack(original.step(answers((1, 0)))["Runner"].decisions.observations)
    snapshot, future = original.snapshot(), play(original)
    np.testing.assert_array_equal(np.hstack(other.restore(snapshot)["Runner"].decisions.observations), waiting)
    assert play(other) == future
    assert relay(3).restore(snapshot) is None


def test_a_game_must_list_a_behaviors_players_together():
    class Mixed(Relay):
        players = (Player("Runner"), Player("Judge"), Player("Runner"))

    with pytest.raises(ValueError, match="players of Runner together"):
        CompiledEnvironment("mixed", Mixed(), 1)


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("racr", {}, "no environment called 'racr'. Did you mean 'racer'"),
        ("CartPole-v1", {}, "Did you mean 'gym:CartPole-v1'"),
        ("racer", {"obstacle": 1}, "line 7: unknown key 'obstacle'. Did you mean 'obstacles'"),
        ("racer", {"timeout": 0}, "line 7: timeout must be"),
    ],
)
def test_a_wrong_name_or_parameter_is_explained(name, parameters, message):
    with pytest.raises(PlayfieldError, match=message):
        open_environment(name, parameters=parameters, locate=lambda key: "line 7")

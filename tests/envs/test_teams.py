import numpy as np
from relay import Relay

from playfield.envs.compiled import CompiledEnvironment
from playfield.envs.teams import SplitEnvironment


def split(behaviors):
    return SplitEnvironment(CompiledEnvironment("relay", Relay(), 2), behaviors)


def test_only_the_behaviors_asked_for_that_have_several_teams_are_split():
    assert list(split(["Runner", "Judge"]).behaviors) == ["Runner?team=0", "Runner?team=1", "Judge"]
    assert list(split([]).behaviors) == ["Runner", "Judge"]


def test_each_side_acts_for_and_hears_about_its_own_agents():
    env = split(["Runner"])
    steps = env.reset(0)
    assert [step.decisions.agents.tolist() for step in steps.values()] == [[0, 1, 2, 3], [4, 5], [0, 1]]
    steps = env.step({name: env.scripted_actions(name) for name in reversed(env.behaviors)})
    first, second = steps["Runner?team=0"].endings, steps["Runner?team=1"].endings
    assert (first.rewards.tolist(), second.rewards.tolist()) == ([0, 0, 10.25, 10.25], [20.5, 20.5])
    assert (first.outcomes.tolist(), second.outcomes.tolist()) == ([1] * 4, [-1] * 2)
    np.testing.assert_array_equal(second.observations[0][:, -1], [2, 2])
    assert second.measures["calls"].tolist() == [1, 1]

"""`start_trials` and `cut_short`, which compiled games and Gymnasium's must do alike."""

import numpy as np
import pytest
from lamps import GYM_LAMP, SENSING
from probes import Crowd

from playfield.envs.catalog import open_environment
from playfield.learn.actors import ScriptedActor
from playfield.learn.collector import Actor, Collector
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Actions

pytestmark = pytest.mark.usefixtures("lamps")
STARTS = np.array([0, 1, 2, 3, 3, 2, 1, 0])


class Witness(Actor):
    """Always says left, and keeps each agent's pictures."""

    def __init__(self, spec):
        self.spec, self.seen = spec, {}

    def act(self, decisions):
        for agent, image in zip(decisions.agents.tolist(), decisions.observations[0], strict=True):
            self.seen.setdefault(agent, []).append(image.tobytes())
        return Actions(np.zeros((len(decisions), self.spec.continuous), "f4"), np.zeros((len(decisions), 1), int))


@pytest.fixture(params=[("lamps", None), (GYM_LAMP, None), ("lamps", SENSING)], ids=["compiled", "gym", "sensed"])
def env(request, lamps):
    return open_environment(request.param[0], len(STARTS), sensing=request.param[1])


def play(env, seed, starts=STARTS, steps=20, cut=()):
    """Each agent's pictures, and the episodes by agent. `cut` are cut short in their second step."""
    ((name, spec),) = env.behaviors.items()
    collector = Collector(env, {name: Witness(spec.actions)})
    collector.reset(seed, starts)
    for step in range(steps):
        if step == 1 and cut:
            env.cut_short(np.array(cut))
        if collector.steps[name].decisions:
            collector.step()
    return collector.actors[name].seen, sorted(collector.episodes[name].take(), key=lambda episode: episode.agent)


def test_each_game_plays_once_and_those_with_one_start_play_alike(env):
    seen, episodes = play(env, 0)
    assert [episode.agent for episode in episodes] == list(range(8))
    assert [seen[agent] for agent in range(4)] == [seen[7 - agent] for agent in range(4)]
    assert len({tuple(each) for each in seen.values()}) >= 3
    assert [len(seen[agent]) for agent in range(8)] == [episode.length for episode in episodes]


def test_trials_depend_on_their_seed_and_not_on_what_came_before(env):
    first = play(env, 0)
    assert play(env, 1) != first
    play(env, 2, steps=1)
    env.cut_short(np.arange(8))
    assert play(env, 0) == first


def test_after_trials_a_reset_plays_for_ever_and_begins_as_they_did(env):
    _, once = play(env, 0, np.arange(8))
    _, endless = play(env, 0, None)
    assert len(endless) >= 16
    assert [next(each for each in endless if each.agent == agent) for agent in range(8)] == once


@pytest.mark.parametrize("starts", [STARTS, None])
def test_cut_short_truncates_those_games_after_one_more_step(env, starts):
    _, whole = play(env, 0, starts)
    _, episodes = play(env, 0, starts, cut=[1, 6])
    for agent in (1, 6):
        first, *later = [episode for episode in episodes if episode.agent == agent]
        assert (first.length, first.truncated) == (2, True)
        assert bool(later) == (starts is None)
        assert all(episode.length > 2 for episode in later)
    assert [each for each in episodes if each.agent not in (1, 6)] == [e for e in whole if e.agent not in (1, 6)]


def test_a_true_ending_is_not_made_a_truncation():
    _, episodes = play(open_environment(GYM_LAMP, 8, {"length": 2}), 0, cut=[1])
    assert not any(episode.truncated for episode in episodes)


def test_cutting_one_player_ends_its_game_for_the_other_too():
    _, episodes = play(open_environment("lamps", 8, {"players": 2}), 0, cut=[8 + 3])
    assert [episode.agent for episode in episodes if episode.length == 2] == [3, 8 + 3]


def test_the_scripted_player_answers_only_for_the_games_still_on_trial():
    env = open_environment("lamps", 8, {"players": 2})
    collector = Collector(env, {"Watcher": ScriptedActor(env, "Watcher")})
    collector.reset(0, STARTS)
    while collector.steps["Watcher"].decisions:
        collector.step()
    episodes = collector.episodes["Watcher"].take()
    assert [episode.reward for episode in episodes] == [episode.length for episode in episodes]
    assert {episode.length for episode in episodes} == {5, 6, 7, 8}


def test_an_environment_that_cannot_says_so():
    with pytest.raises(PlayfieldError, match="crowd can't start several games alike"):
        Crowd().start_trials(0, STARTS)

"""The hard case of the contract: agents that decide at different times, vanish, reuse numbers and form groups."""

from collections import defaultdict

import numpy as np
import pytest
from probes import Crowd, collector_for, trained

from playfield.learn.episodes import EpisodeTracker
from playfield.learn.updates import ClippedUpdate
from playfield.spec.steps import Decisions, Endings, Step


def transitions(rollout):
    identities, links = rollout.inputs[0].numpy(), rollout.links
    for row in rollout.transition_rows():
        link, (life, decision, cue) = links[row], identities[row].tolist()
        assert identities[link["following"], :2].tolist() == [life, decision + 1]
        assert link["reward"] == (rollout.chosen[row, 0, 0] == cue)
        fate = "ended" if link["terminal"] else "truncated" if links["final"][link["following"]] else ""
        yield life, decision, link["reward"], link["group_reward"], fate


@pytest.mark.parametrize("seed", range(3))
def test_every_transition_is_learnt_from_exactly_once(seed, monkeypatch):
    learnt = defaultdict(list)
    monkeypatch.setattr(ClippedUpdate, "run", lambda own, rollout, _: learnt[own].extend(transitions(rollout)) or {})
    env = Crowd()
    collector = collector_for(env, "hyperparameters.buffer_size=50", seed=seed)
    for _ in range(300):
        collector.step()
    for name, trainer in collector.actors.items():
        assert env.vanished[name] == 3
        assert trainer.steps == len(env.truth[name]) > 1000
        assert sorted(learnt[trainer._update]) == sorted(env.truth[name][: trainer.updated_at])
        assert len(trainer._rollout.links) < 200  # those that vanished leave nothing to pile up


def test_episodes_add_up_each_life_and_only_its_own_rewards():
    env = Crowd()
    collector = collector_for(env, "hyperparameters.buffer_size=10000")
    for _ in range(200):
        collector.step()
    for name, truth in env.truth.items():
        expected = []
        for life, decision, _, shared, fate in truth:
            if fate:
                reward = sum(earned for other, _, earned, _, _ in truth if other == life)
                expected.append((reward, decision + 1, shared * (decision + 1) if shared else None))
        assert len(expected) > 100
        episodes = collector.episodes[name].take()
        assert [(e.reward, e.length) for e in episodes] == [each[:2] for each in expected]
        assert all(e.group_reward in (None, each[2]) for e, each in zip(episodes, expected, strict=True))


def test_a_groups_reward_is_counted_for_those_who_see_the_group_end():
    def batch(kind, agents, groups, shared, **more):
        columns = {"groups": np.array(groups, int), "group_rewards": np.full(len(agents), shared), **more}
        return kind(agents=np.array(agents, int), observations=(), rewards=np.zeros(len(agents)), **columns)

    def ending(agents, groups, shared):
        return batch(Endings, agents, groups, shared, truncated=np.zeros(len(agents), bool))

    tracker = EpisodeTracker()
    tracker.record(Step(batch(Decisions, [0, 1, 2, 3], [7, 7, 7, 8], 0.0)))
    tracker.record(Step(batch(Decisions, [1, 2], [7, 7], 1.0), ending([0], [7], 1.0)))
    tracker.record(Step(batch(Decisions, [0, 1, 2], [7, 7, 7], 0.0), ending([1, 2], [7, 7], 4.0)))
    assert [(e.agent, e.group_reward) for e in tracker.take()] == [(0, None), (1, 5), (2, 5)]


def test_both_behaviors_learn_though_one_finishes_first():
    env = Crowd()
    settings = "network_settings.normalize=true", "reward_signals.extrinsic.gamma=0", "behaviors.Red.max_steps=4000"
    red, blue = trained(env, *settings).actors.values()
    assert 4000 <= red.steps < 4000 + env.size
    assert blue.steps >= 12_000
    for truth in env.truth.values():
        assert np.mean([reward for _, _, reward, _, _ in truth[-500:]]) > 0.95
    # With gamma 0 the value is the reward: 1 of their own, and 0.25 for the two thirds that are in a group.
    assert blue.statistics["Policy/Extrinsic Value Estimate"][-1] == pytest.approx(1 + 0.25 * 2 / 3, abs=0.05)

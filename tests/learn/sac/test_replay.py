from collections import Counter

import numpy as np
import pytest
from exports import BRANCHED, vectors
from probes import Crowd, Probe, zeros
from replays import Static, collector_for, trained

from playfield.learn.sac.replay import Replay
from playfield.spec.behavior import Sensor

NO_LEARNING = ["hyperparameters.buffer_init_steps=1000000", "max_steps=1000000"]


def transitions(sample):
    """As Crowd's `truth` lists them."""
    seen, links, found = sample.inputs[0].numpy(), sample.links, []
    for row in sample.transition_rows():
        (life, decision, cue), after = seen[row], links["following"][row]
        assert seen[after, :2].tolist() == [life, decision + 1]
        assert links["reward"][row] == (sample.chosen[row, 0, 0] == cue)
        fate = "ended" if links["terminal"][row] else "truncated" if links["final"][after] else ""
        found.append((life, decision, links["reward"][row], links["group_reward"][row], fate))
    return found


@pytest.mark.parametrize("capacity", [1, 7, 100, 100_000])
def test_it_holds_the_newest_transitions_of_agents_that_come_and_go(capacity):
    collector = collector_for(Crowd(), *NO_LEARNING, f"hyperparameters.buffer_size={capacity}")
    trainer, truth, arrivals = collector.actors["Red"], collector.env.truth["Red"], {}
    for _ in range(150):
        if step := collector.steps.get("Red"):
            for identity in step.decisions.observations[0].tolist():
                arrivals[tuple(identity)] = len(arrivals)
        collector.step()
        newest = sorted(truth, key=lambda each: arrivals[each[:2]])[-capacity:]
        assert transitions(trainer.replay.since(0)) == newest
        assert trainer.steps == len(truth)
    assert len(truth) > 500
    assert len(trainer.replay.links) <= 2 * (len(newest) + 100)


@pytest.mark.parametrize("longest", [1, 3])
def test_every_transition_is_sampled_as_often_and_in_its_own_sequence(longest):
    collector = collector_for(Crowd(), *NO_LEARNING, "hyperparameters.buffer_size=50")
    for _ in range(60):
        collector.step()
    replay, random, counts = collector.actors["Red"].replay, np.random.default_rng(0), Counter()
    held = transitions(replay.since(0))
    for _ in range(150):
        sample = replay.sample(60, longest, random)
        counts.update(drawn := transitions(sample))
        assert 60 - longest < len(drawn) == sample.transitions <= 60
        for row in np.flatnonzero(sample.links["following"][: len(drawn)] < len(drawn)):
            assert drawn[row + 1][1] % longest
    assert counts.keys() == set(held)
    assert list(counts.values()) == pytest.approx([counts.total() / 50] * 50, rel=0.3)


def test_a_snapshot_of_a_ring_that_has_wrapped_fits_a_smaller_one():
    collector = collector_for(Crowd(), *NO_LEARNING, "hyperparameters.buffer_size=50")
    for _ in range(60):
        collector.step()
    trainer = collector.actors["Red"]
    smaller = Replay(trainer.policy, 20)
    smaller.restore(trainer.replay.snapshot())
    assert transitions(smaller.since(0)) == transitions(trainer.replay.since(0))[-20:]


def test_old_rows_are_normalised_as_new_ones_are():
    climbing = Probe(zeros, lambda seen, _: (seen + 1, 0.0), length=1000, count=4)
    trainer = trained(climbing, NO_LEARNING[0], "max_steps=400", "network_settings.normalize=true")
    (normalizer,) = trainer.policy.normalizers
    assert 40 < normalizer.mean.item() < 50.1
    wanted = (np.arange(101).repeat(4) - normalizer.mean.item()) / normalizer.variance.sqrt().item()
    assert trainer.replay.since(0).inputs[0][:, 0].numpy() == pytest.approx(wanted, abs=1e-4)


def test_images_are_stored_once_as_bytes_and_only_if_they_are_read():
    sensors = (*vectors(2), Sensor("eye", (20, 20, 3), "image"), Sensor("map", (50, 50, 3), "image"))
    settings = "max_steps=400", "network_settings.sensors=[sensor 0, eye]", "hyperparameters.buffer_size=2000000"
    replay = trained(Static(sensors, BRANCHED), NO_LEARNING[0], *settings).replay
    stored = sum(column.nbytes for column in replay.snapshot()["rows"].values())
    assert 400 * 1200 < stored < 400 * 1200 * 1.4
    assert len(replay.links) < 1000


def test_abandoned_episodes_lead_nowhere():
    collector = collector_for(Probe(zeros, lambda seen, _: (seen + 1, 0.0), length=1000, count=4), *NO_LEARNING)
    trainer = collector.actors["Probe"]
    for _ in range(2):
        for _ in range(3):
            collector.step()
        trainer.abandon_episodes(collector.steps["Probe"])
        collector.reset(0)
    held = trainer.replay.since(0)
    seen, rows = held.inputs[0][:, 0].numpy(), held.transition_rows()
    assert (seen[held.links["following"][rows]] - seen[rows]).tolist() == [1] * 24
    assert trainer.steps == 24


def test_growing_never_holds_more_than_a_full_ring(monkeypatch):
    copied = []

    def move_to(replay, length, real=Replay._move_to):
        copied.append(replay.end - replay.first)
        real(replay, length)

    monkeypatch.setattr(Replay, "_move_to", move_to)
    env = Probe(zeros, lambda seen, _: (seen, 0.0), length=20, count=10)
    replay = trained(env, NO_LEARNING[0], "max_steps=3000", "hyperparameters.buffer_size=1000").replay
    assert replay.transitions == 1000
    assert 2 * max(copied) <= len(replay.links) < 1200

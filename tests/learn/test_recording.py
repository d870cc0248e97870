import numpy as np
import pytest
from demonstrations import contents
from probes import Crowd, Probe, zeros
from relay import Relay

from playfield.envs.compiled import CompiledEnvironment
from playfield.learn import recording
from playfield.learn.actors import RandomActor, ScriptedActor
from playfield.learn.collector import Actor
from playfield.learn.recording import record
from playfield.spec.behavior import ActionSpec
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Actions


class FirstChoice(Actor):
    def act(self, decisions):
        return Actions(np.zeros((len(decisions), 0), np.float32), np.zeros((len(decisions), 1), np.int64))


def at_random(env):
    return {name: RandomActor(spec.actions, 0) for name, spec in env.behaviors.items()}


def test_agents_that_come_and_go_are_recorded_as_it_happened():
    env = Crowd()
    reset = env.reset

    def reset_with_nobody_vanishing(seed):
        steps = reset(seed)
        env.vanished = dict.fromkeys(env.behaviors, 3)
        return steps

    env.reset = reset_with_nobody_vanishing
    shown = record(env, "Red", at_random(env), episodes=40, seed=0)
    assert shown.finished().tolist() == [True] * 40
    truth = {(life, decision): (reward, fate) for life, decision, reward, _, fate in env.truth["Red"]}
    identities, cues = shown.observations
    for row in np.flatnonzero(shown.acted):
        life, decision = identities[row].tolist()
        fate = "ended" if shown.terminal[row] else "truncated" if shown.truncated[row] else ""
        assert truth[life, decision] == (shown.rewards[row], fate)
        assert shown.rewards[row] == (shown.actions.discrete[row, 0] == cues[row, 0])
        assert identities[row + 1].tolist() == [life, decision + 1]


def test_each_game_has_a_quota_however_short_its_episodes():
    env = CompiledEnvironment("relay", Relay(), 3)

    class EndsTheFirstGame(FirstChoice):
        def act(self, decisions):
            return super().act(decisions)._replace(discrete=(decisions.agents == 0)[:, None].astype(np.int64))

    shown = record(env, "Judge", {"Runner": ScriptedActor(env, "Runner"), "Judge": EndsTheFirstGame()}, 7, seed=0)
    assert np.bincount(shown.episodes, shown.acted).tolist() == [1, 1, 1, 4, 4, 4, 4]
    assert (shown.terminal.sum(), shown.truncated.sum()) == (3, 4)


def test_noise_changes_what_is_done_and_not_what_is_recorded():
    def masks(seen):
        return np.tile([True, False, True], (len(seen), 1))

    env = Probe(zeros, lambda seen, actions: (actions.discrete[:, 0], 0), ActionSpec(0, (3,)), length=20, masks=masks)
    shown = record(env, "Probe", {"Probe": FirstChoice()}, episodes=100, seed=0, noise=0.4)
    done = shown.observations[0][np.flatnonzero(shown.acted) + 1, 0]
    assert not shown.actions.discrete.any()
    assert set(done.tolist()) == {0, 2}
    assert np.mean(done == 2) == pytest.approx(0.2, abs=0.03)
    assert (shown.masks[shown.acted] == [True, False, True]).all()


def test_the_same_seed_records_the_same():
    env = CompiledEnvironment("relay", Relay(), 2)
    first, again, other = (contents(record(env, "Runner", at_random(env), 9, seed, 0.5)) for seed in (1, 1, 2))
    assert first == again != other


def test_recording_stops_at_the_size_that_a_file_can_hold(monkeypatch):
    def recorded():
        env = Probe(zeros, lambda seen, _: (seen, 0.0), length=4)
        return record(env, "Probe", at_random(env), episodes=3, seed=0)

    size = sum(values.nbytes for values in recorded().observations)
    monkeypatch.setattr(recording, "MAX_BYTES", size)
    assert recorded().episode_count == 3
    monkeypatch.setattr(recording, "MAX_BYTES", size // 2)
    with pytest.raises(PlayfieldError, match=r"with 3 episodes to go\. Record fewer"):
        recorded()

"""SAC on probes whose right answers are known."""

from pathlib import Path

import numpy as np
import pytest
from duels import Duel
from probes import Crowd, Probe, observing, signs, zeros
from replays import arena_for, collector_for, finish, likeliest, q_values, trained

from playfield.formats.demo_writing import write_demo
from playfield.learn.actors import PolicyActor
from playfield.learn.collector import Actor, Collector
from playfield.learn.recording import record
from playfield.spec.behavior import ActionSpec
from playfield.spec.steps import Actions

NO_CHOICE = ActionSpec(branches=(1,))  # so there is no entropy in its values
SIGNS = observing(-1, 1)


@pytest.mark.parametrize(("truncates", "value"), [(True, 5), (False, 1)])
def test_a_time_limit_is_not_death(truncates, value):
    endless = Probe(zeros, lambda seen, _: (seen, 1.0), NO_CHOICE, truncates=truncates)
    trainer = trained(endless, "reward_signals.extrinsic.gamma=0.8")
    assert q_values(trainer, observing(0)).item() == pytest.approx(value, abs=0.05)


def test_a_time_limit_is_valued_from_the_final_observation():
    # Each episode is one step, and ends on 1 wherever it starts. Only 1 pays, so Q(1) = 2 and Q(-1) = 0.5 Q(1).
    probe = Probe(signs, lambda seen, _: (np.ones_like(seen), seen == 1), NO_CHOICE, truncates=True)
    trainer = trained(probe, "reward_signals.extrinsic.gamma=0.5")
    assert q_values(trainer, SIGNS)[0] == pytest.approx([1, 2], abs=0.05)


@pytest.mark.parametrize("setting", ["network_settings.normalize=true", "torch_settings.precision=bf16"])
def test_continuous_actions_follow_the_observation(setting):
    probe = Probe(signs, lambda seen, actions: (seen, -4 * (actions.continuous[:, 0] - seen / 2) ** 2), ActionSpec(1))
    assert likeliest(trained(probe, setting), SIGNS).continuous[:, 0] == pytest.approx([-0.5, 0.5], abs=0.1)


def test_hybrid_actions_follow_the_observation():
    def rule(seen, actions):
        right = actions.discrete == np.where(seen[:, None] > 0, [2, 0], [1, 1])
        return seen, right.sum(1) - 4 * (actions.continuous[:, 0] - seen / 2) ** 2

    trainer = trained(Probe(signs, rule, ActionSpec(1, (3, 2))), "hyperparameters.init_entcoef=1", "max_steps=8000")
    actions = likeliest(trainer, SIGNS)
    assert actions.continuous[:, 0] == pytest.approx([-0.5, 0.5], abs=0.1)
    assert actions.discrete.tolist() == [[1, 1], [2, 0]]


def test_a_masked_choice_is_never_taken_or_counted_on():
    # Choice 2 pays most, but is forbidden after the first step. So that step is worth its choice + 0.5 x 1.
    def masks(seen):
        return np.column_stack([np.ones((len(seen), 2), bool), seen == 0])

    def rule(seen, actions):
        assert not (actions.discrete[seen > 0] == 2).any()
        return seen + 1, actions.discrete[:, 0]

    probe = Probe(zeros, rule, ActionSpec(branches=(3,)), length=2, masks=masks)
    trainer = trained(probe, "reward_signals.extrinsic.gamma=0.5", "hyperparameters.learning_rate=0.005")
    assert q_values(trainer, observing(0))[:, 0] == pytest.approx([0.5, 1.5, 2.5], abs=0.08)
    assert likeliest(trainer, observing(0)).discrete.item() == 2


def test_the_entropy_settles_at_its_target():
    probe = Probe(zeros, lambda seen, actions: (seen, actions.discrete[:, 0] == 1), ActionSpec(branches=(4,)))
    entropies = trained(probe, "hyperparameters.init_entcoef=1", "max_steps=8000").statistics["Policy/Entropy"]
    assert np.mean(entropies[-100:]) == pytest.approx(0.2 * np.log(4), abs=0.03)


def test_agents_that_come_and_go_learn_with_their_group_s_reward():
    settings = "network_settings.sensors=[cue]", "reward_signals.extrinsic.gamma=0", "max_steps=2000"
    trainer = trained(Crowd(), *settings, "hyperparameters.learning_rate=0.003")
    cues = [np.zeros((2, 2), np.float32), *observing(0, 1)]
    assert likeliest(trainer, cues).discrete.tolist() == [[0], [1]]
    assert q_values(trainer, cues) == pytest.approx(np.eye(2) + 0.25 * 2 / 3, abs=0.08)


class Cue(Probe):
    """A sign is shown at an episode's start, and then only zeros. Naming it at the fourth step earns 1."""

    def __init__(self, actions):
        super().__init__(self.show, self.hide, actions, length=4, count=16)

    def show(self, random, count):
        self.cue = signs(random, count)
        return self.cue

    def hide(self, seen, actions):
        named = np.hstack([actions.continuous, actions.discrete - 0.5])[:, 0]
        return np.zeros_like(seen), (self.age % 4 == 3) * np.clip(0.5 + named * self.cue, 0, 1)


@pytest.mark.parametrize("actions", [ActionSpec(branches=(2,)), pytest.param(ActionSpec(1), marks=pytest.mark.slow)])
def test_a_cue_is_remembered(actions):
    memory = "network_settings.memory={memory_size: 16, sequence_length: 8}"
    policy = trained(Cue(actions), memory, "max_steps=3000", "hyperparameters.init_entcoef=0.1").policy
    collector = Collector(Cue(actions), {"Probe": PolicyActor(policy, 0, deterministic=True)})
    collector.reset(99)
    for _ in range(20):
        collector.step()
    assert np.mean([episode.reward for episode in collector.episodes["Probe"].take()]) > 0.95


def test_self_play_finds_the_winning_move():
    league, trainers = arena_for(Duel(), "self_play={save_steps: 500, team_change: 1000}", "max_steps=3000")
    league.reset()
    while not trainers["Duellist"].finished:
        league.step()
    assert likeliest(trainers["Duellist"], observing(0, 1)).discrete.tolist() == [[2], [2]]


class Shower(Actor):
    def act(self, decisions):
        (seen,) = decisions.observations
        return Actions(seen / 2, (seen > 0).astype(np.int64))


GAIL = "{demo_path: shown.demo, use_actions: true, learning_rate: 0.01, gamma: 0, network_settings: {hidden_units: 16}}"


@pytest.mark.usefixtures("in_tmp_path")
@pytest.mark.parametrize(
    ("setting", "tag"),
    [
        ("behavioral_cloning={demo_path: shown.demo, samples_per_update: 64}", "Losses/Pretraining Loss"),
        (f"reward_signals={{gail: {GAIL}}}", "Policy/Gail Reward"),
    ],
    ids=["cloning", "gail"],
)
def test_it_imitates(setting, tag):
    probe = Probe(signs, lambda seen, _: (seen, 0.0), ActionSpec(1, (2,)))
    write_demo(Path("shown.demo"), record(probe, "Probe", {"Probe": Shower()}, 64, seed=0))
    trainer = trained(probe, setting, "max_steps=2500", "hyperparameters.learning_rate=0.003")
    actions = likeliest(trainer, SIGNS)
    assert actions.continuous[:, 0] == pytest.approx([-0.5, 0.5], abs=0.25)
    assert actions.discrete.tolist() == [[0], [1]]
    assert trainer.statistics[tag]


@pytest.mark.parametrize("name", ["curiosity", "rnd"])
def test_a_stored_step_s_intrinsic_reward_fades_as_it_becomes_familiar(name):
    own = "{strength: 0.1, gamma: 0, learning_rate: 0.003, network_settings: {hidden_units: 8}}"
    probe = Probe(signs, lambda seen, _: (-seen, 1.0), NO_CHOICE, count=16)
    collector = collector_for(probe, f"reward_signals={{extrinsic: {{}}, {name}: {own}}}", "max_steps=1500")
    for _ in range(5):
        collector.step()
    trainer = collector.actors["Probe"]
    early = trainer.replay.since(0)
    first = trainer.signals[name].replayed(early).sum()
    finish(collector)
    assert 0 < trainer.signals[name].replayed(early).sum() < first / 5
    assert q_values(trainer, SIGNS) == pytest.approx(np.array([[1, 1], [0, 0]]), abs=0.05)
    assert trainer.statistics[f"Policy/{name.capitalize()} Reward"]

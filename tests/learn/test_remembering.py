import numpy as np
import pytest
from probes import Crowd, Probe, collector_for, signs, trained

from playfield.learn.actors import PolicyActor
from playfield.learn.collector import Collector
from playfield.learn.optimizer import Optimizer

CELLS = pytest.mark.parametrize("cell", ["gru", "lstm"])


def with_memory(cell, length=8):
    return f"network_settings.memory={{cell: {cell}, memory_size: 16, sequence_length: {length}}}"


class Cue(Probe):
    """A sign is shown at an episode's start, and then only zeros. Naming it at the sixth step earns 1."""

    def __init__(self):
        super().__init__(self.show, self.hide, length=6)

    def show(self, random, count):
        self.cue = signs(random, count)
        return self.cue

    def hide(self, seen, actions):
        return np.zeros_like(seen), (self.age % 6 == 5) * (actions.discrete[:, 0] == (self.cue > 0))


def score(policy, deterministic=False):
    collector = Collector(Cue(), {"Probe": PolicyActor(policy, 0, deterministic)})
    collector.reset(99)
    for _ in range(60):
        collector.step()
    return np.mean([episode.reward for episode in collector.episodes["Probe"].take()])


# An update comes every 8 steps, so most episodes straddle one.
CUE = ["max_steps=40000", "hyperparameters.buffer_size=512"]


@CELLS
@pytest.mark.parametrize("trainer", ["ppo", "a2c"])
def test_a_cue_is_remembered(cell, trainer):
    policy = trained(Cue(), *CUE, with_memory(cell), f"trainer_type={trainer}").actors["Probe"].policy
    assert score(policy) > 0.95
    assert score(policy, deterministic=True) == 1


def test_without_memory_it_can_only_guess():
    assert score(trained(Cue(), *CUE).actors["Probe"].policy) == pytest.approx(0.5, abs=0.06)


@CELLS
@pytest.mark.parametrize("shared_critic", ["true", "false"])
def test_learning_sees_the_probabilities_and_values_that_acting_did(cell, shared_critic, monkeypatch):
    """With weights that never change. Agents decide at any times, end and come back, and sequences are short."""
    monkeypatch.setattr(Optimizer, "_step", lambda *_: None)
    collector = collector_for(Crowd(), with_memory(cell, 3), f"hyperparameters.shared_critic={shared_critic}")
    trainer, checked = collector.actors["Red"], []
    rollout, update = trainer._rollout, trainer._update
    real_policy_loss, real_value_loss = update._policy_loss, update._value_loss

    def policy_loss(outputs, log_std, branches, batch, *others):
        log_softmax = outputs - np.log(np.exp(outputs).sum(0))
        actions, log_probabilities = batch.chosen[batch.rows, :, 0].T
        again = log_softmax[actions.astype(int), np.arange(len(actions))]
        np.testing.assert_allclose(again, log_probabilities, atol=1e-5)
        return real_policy_loss(outputs, log_std, branches, batch, *others)

    def value_loss(values, batch, weight):
        np.testing.assert_allclose(values.T, rollout.values[batch.rows], atol=1e-5)
        # An agent sees how many decisions it has made, and only before the first is its memory blank.
        is_first = rollout.inputs[0][batch.rows, 1].numpy() == 0
        assert (~rollout.states[batch.rows].any(2) == is_first[:, None]).all()
        checked.append(len(batch.rows))
        return real_value_loss(values, batch, weight)

    update._policy_loss, update._value_loss = policy_loss, value_loss
    while trainer.steps < 1100:
        collector.step()
    assert sum(checked) >= 3 * 1024


def test_an_episodes_final_observation_is_valued_with_its_memory():
    """Episodes are cut short after one step, whose cue is gone by then. Every step pays 1 if the cue was positive."""

    class Grudge(Cue):
        def hide(self, seen, actions):
            return np.zeros_like(seen), self.cue > 0

    env = Grudge()
    env.truncates = True
    collector = trained(env, *CUE, with_memory("gru"), "reward_signals.extrinsic.gamma=0.5")
    trainer = collector.actors["Probe"]
    trainer.settings.max_steps *= 2
    while env.age % 6 != 5:
        collector.step()
    collector.step()
    trainer._explorer.finish_inputs(collector.steps["Probe"].decisions)
    trainer._update.critic.estimate(trainer._rollout)
    finals = np.flatnonzero(trainer._rollout.links["final"][: trainer._rollout.size])[-64:]
    values = trainer._rollout.values[finals, 0]
    assert np.minimum(abs(values), abs(values - 2)).max() < 0.4
    assert values.max() - values.min() > 1.5

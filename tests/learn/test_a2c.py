import copy

import numpy as np
import pytest
import torch
from probes import Probe, collector_for, observing, signs, trained

from playfield.learn.optimizer import Optimizer
from playfield.spec.behavior import ActionSpec


def test_an_update_is_one_step_down_the_textbook_loss(monkeypatch):
    gradients = []
    monkeypatch.setattr(Optimizer, "_step", lambda _, gradient, rate: gradients.append(gradient.clone()))
    probe = Probe(signs, lambda seen, actions: (seen, seen * actions.discrete.sum(1)), ActionSpec(branches=(2, 2)))
    collector = collector_for(probe, "trainer_type=a2c", "hyperparameters.beta=0.1", "hyperparameters.epsilon=1e-9")
    trainer, seen, actions = collector.actors["Probe"], [], []
    policy = copy.deepcopy(trainer.policy)
    for _ in range(4):
        seen.append(probe.seen)
        actions.append(collector.step()["Probe"].discrete)
    seen, actions = torch.tensor(np.concatenate(seen)).float(), torch.tensor(np.concatenate(actions))

    log_softmax, values = policy([seen[:, None]])[0].log_softmax, policy.critic(seen[:, None])[0]
    errors = seen * actions.sum(1) - values
    advantages = ((errors - errors.mean()) / errors.std(correction=0)).detach()
    log_probabilities = log_softmax.gather(1, actions.T[:, None]).sum((0, 1))
    entropy = -(log_softmax.exp() * log_softmax).sum((0, 1))
    loss = (-advantages * log_probabilities + 0.5 * errors.square() - 0.1 * entropy).mean()
    expected = torch.cat([each.flatten() for each in torch.autograd.grad(loss, list(policy.parameters()))])
    assert len(gradients) == 1
    torch.testing.assert_close(gradients[0], expected, atol=1e-5, rtol=1e-4)


def test_it_learns_continuous_actions():
    probe = Probe(signs, lambda seen, actions: (seen, -abs(actions.continuous[:, 0] - seen / 2)), ActionSpec(1))
    policy = trained(probe, "trainer_type=a2c", "max_steps=40000").actors["Probe"].policy
    means = policy(policy.prepare(observing(-1, 1)))[0].mode().detach().numpy().T
    assert policy.to_actions(means).continuous[:, 0] == pytest.approx([-0.5, 0.5], abs=0.08)


def test_it_says_which_of_ppos_settings_it_leaves_unused(caplog):
    collector_for(Probe(signs, None), "trainer_type=a2c", "hyperparameters.num_epoch=5")
    assert "no use for batch_size, num_epoch." in caplog.text

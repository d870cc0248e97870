import math

import numpy as np
import pytest
import torch
from torch.distributions import Categorical, Normal

from playfield.kit.compiling import compiled
from playfield.learn.losses import Minibatch, clipped_surrogate, policy_loss, scheduled, value_loss

ROWS, COUNT = 300, 200


@pytest.mark.parametrize(
    ("ratio", "advantage", "expected"),
    [(1.1, 2, (-2.2, -2.2)), (1.5, 2, (-2.4, 0)), (0.5, 2, (-1, -1)), (0.5, -2, (1.6, 0)), (1.5, -2, (3, 3))],
)
def test_the_surrogate_stops_rewarding_a_ratio_past_the_clip(ratio, advantage, expected):
    assert clipped_surrogate(math.log(ratio), advantage, 0.2) == pytest.approx(expected)


@pytest.mark.parametrize("joint", [False, True])
@pytest.mark.parametrize(("continuous", "branches", "masked"), [(2, (3, 4), True), (0, (5,), False), (3, (), False)])
def test_the_policy_loss_and_its_gradient_match_autograd(continuous, branches, masked, joint):
    torch.manual_seed(0)
    outputs = torch.randn(continuous + sum(branches), ROWS, requires_grad=True)
    log_std = (0.3 * torch.randn(continuous)).requires_grad_()
    allowed = (torch.rand(sum(branches), ROWS) < 0.7) | (not masked)
    allowed[np.cumsum(branches, dtype=int) - 1] = True
    logits = outputs[continuous:].masked_fill(~allowed, -1e8).split(branches) if branches else []
    parts = [Normal(outputs[part], log_std[part].exp()) for part in range(continuous)]
    parts += [Categorical(logits=each.T) for each in logits]
    actions = [part.sample() for part in parts]
    log_probs = torch.stack([part.log_prob(action) for part, action in zip(parts, actions, strict=True)])
    old, advantages = log_probs.detach() + 0.3 * torch.randn(log_probs.shape), torch.randn(ROWS)
    rows = torch.randperm(ROWS)[:COUNT]

    ratios = ((log_probs - old).sum(0, keepdim=True) if joint else log_probs - old).exp()
    surrogate = -torch.minimum(ratios * advantages, ratios.clamp(0.8, 1.2) * advantages).mean(0)[rows].sum()
    entropy = sum(part.entropy()[rows].sum() / (continuous if i < continuous else 1) for i, part in enumerate(parts))
    expected = torch.autograd.grad(surrogate - 0.1 * entropy, [outputs, log_std], materialize_grads=True)

    chosen = torch.stack([torch.stack([action.float() for action in actions]), old]).permute(2, 0, 1).contiguous()
    masks = allowed.T.contiguous().numpy()[: ROWS * masked]
    batch = Minibatch(rows.numpy(), chosen.numpy(), masks, advantages.numpy(), np.zeros((ROWS, 1), np.float32))
    slopes = outputs.detach()[:, rows].contiguous().numpy()
    found = compiled(policy_loss)(slopes, log_std.detach().numpy(), np.array(branches, int), batch, 0.2, 0.1, joint)
    assert found[:2] == pytest.approx((surrogate.item(), entropy.item()), rel=1e-4)
    np.testing.assert_allclose(slopes, expected[0][:, rows], atol=1e-4)
    np.testing.assert_allclose(found[2], expected[1], atol=1e-3)


def test_the_value_loss_averages_over_signals():
    values, returns = np.array([[1.0, 2.0], [0.0, 5.0]]), np.array([[4.0, 4.0], [9.0, 9.0], [0.0, 2.0]])
    assert value_loss(values, Minibatch(np.array([2, 0]), None, None, None, returns), 0.5) == (1 + 4 + 4 + 1) / 2
    assert values.tolist() == [[0.5, -1.0], [-1.0, 0.5]]


@pytest.mark.parametrize(
    ("start", "schedule", "progress", "expected"),
    [(0.3, "linear", 0.25, 0.25), (0.3, "linear", 2, 0.1), (0.3, "constant", 0.5, 0.3), (0.05, "linear", 0.5, 0.05)],
)
def test_schedules(start, schedule, progress, expected):
    assert scheduled(start, 0.1, schedule, progress) == pytest.approx(expected)

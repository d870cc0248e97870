"""`learn.losses` in tensor operations, for each row. The tests hold their gradients to the compiled ones."""

import torch
from torch import Tensor

from playfield.nets.actions import Distribution
from playfield.nets.sampling import LOG_ROOT_TAU


def policy_losses(
    distribution: Distribution, chosen: Tensor, advantages: Tensor, epsilon: Tensor, joint: bool
) -> tuple[Tensor, Tensor]:
    """The clipped surrogate and the entropy, each [rows]. `chosen` is [(actions, log-probabilities), parts, rows]."""
    (actions, before), (mean, log_std, log_softmax) = chosen, distribution
    continuous, log_probs, entropies = 0 if mean is None else len(mean), [], []
    if mean is not None and log_std is not None:
        noise = (actions[:continuous] - mean) / log_std.exp()
        log_probs.append(torch.addcmul(-LOG_ROOT_TAU - log_std, noise, noise, value=-0.5))
        entropies.append((log_std.mean() + (0.5 + LOG_ROOT_TAU)).expand_as(advantages))
    if log_softmax is not None:
        log_probs.append(log_softmax.gather(1, actions[continuous:, None].long()).squeeze(1))
        entropies.append(-(log_softmax.exp() * log_softmax).sum((0, 1)))
    log_ratios = torch.cat(log_probs) - before
    ratios = (log_ratios.sum(0, keepdim=True) if joint else log_ratios).exp()
    gains = (ratios * advantages).clamp(max=torch.addcmul(advantages, epsilon, advantages.abs()))
    return -gains.mean(0), sum(entropies[1:], entropies[0])


def value_losses(values: Tensor, returns: Tensor) -> Tensor:
    """The signals' mean squared error, from [signals, rows]."""
    return (values - returns).square().mean(0)

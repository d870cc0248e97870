"""Losses with their gradients, and schedules, as pure functions.

The losses are compiled: as tensor operations PPO's took some eighty calls, and longer than a small network does.
The tests hold them to autograd.
"""

from typing import NamedTuple

import numpy as np

from playfield.nets.sampling import LOG_ROOT_TAU, branch_probabilities, normal_log_prob
from playfield.spec.steps import Array


class Minibatch(NamedTuple):
    """Rows of a rollout, with what is known about all of its rows."""

    rows: Array
    chosen: Array  # [all rows, (actions, their log-probabilities), parts]
    allowed: Array  # [all rows, choices], or with no rows if all are allowed
    advantages: Array  # [all rows]
    returns: Array  # [all rows, signals]


class Weights(NamedTuple):
    """What shapes the policy's loss in one update."""

    epsilon: float
    joint_ratio: bool
    beta: float
    taught: float  # the share that is imitation of a teacher


def clipped_surrogate(log_ratio: float | np.float32, advantage: float, epsilon: float) -> tuple[float, float]:
    """-min(r A, clip(r, 1 - epsilon, 1 + epsilon) A) for r = exp(`log_ratio`), and its derivative by `log_ratio`."""
    # The minimum is r A with r held below 1 + epsilon where A is positive, and above 1 - epsilon where it is negative.
    gain, limit = np.exp(np.float32(log_ratio)) * advantage, advantage + epsilon * abs(advantage)
    return (-limit, 0.0) if gain > limit else (-gain, -gain)


def policy_loss(
    outputs: Array, log_std: Array, branches: Array, batch: Minibatch, epsilon: float, beta: float, joint: bool
) -> tuple[float, float, Array]:
    """Sums over the batch of the surrogate and of the entropy, and the gradient of surrogate - beta x entropy.

    `outputs`, [means then logits, batch], is overwritten with its gradient, and that of `log_std` is returned.
    Unless `joint`, each part of an action is clipped by itself and their losses are averaged. As in ML-Agents, the
    entropy is averaged over continuous values and summed over branches.
    """
    continuous, parts = len(log_std), len(log_std) + len(branches)
    log_ratios, slopes, entropies, noise = np.zeros((4, parts), np.float32)
    log_probs, probabilities = np.empty((2, len(outputs)), np.float32)
    precision, std_slopes = np.exp(-log_std), np.zeros(continuous, np.float32)
    surrogate, entropy = 0.0, len(batch.rows) * (log_std.mean() + 0.5 + LOG_ROOT_TAU) if continuous else 0.0
    for column, row in enumerate(batch.rows):
        for part in range(continuous):
            noise[part] = (batch.chosen[row, 0, part] - outputs[part, column]) * precision[part]
            log_ratios[part] = normal_log_prob(noise[part], log_std[part]) - batch.chosen[row, 1, part]
        first = continuous
        for part in range(continuous, parts):
            end = first + branches[part - continuous]
            branch_probabilities(outputs, column, first, end, batch.allowed, row, continuous, log_probs, probabilities)
            log_ratios[part] = log_probs[first + int(batch.chosen[row, 0, part])] - batch.chosen[row, 1, part]
            entropies[part] = 0.0
            for choice in range(first, end):
                entropies[part] -= probabilities[choice] * log_probs[choice]
            entropy, first = entropy + entropies[part], end

        for part in range(1 if joint else parts):
            log_ratio, share = (log_ratios.sum(), 1.0) if joint else (log_ratios[part], 1.0 / parts)
            loss, slope = clipped_surrogate(log_ratio, batch.advantages[row], epsilon)
            surrogate, slopes[part] = surrogate + share * loss, share * slope
        if joint:
            slopes[:] = slopes[0]

        for part in range(continuous):
            outputs[part, column] = slopes[part] * noise[part] * precision[part]
            std_slopes[part] += slopes[part] * (noise[part] ** 2 - 1.0) - beta / continuous
        first = continuous
        for part in range(continuous, parts):
            end, picked = first + branches[part - continuous], first + int(batch.chosen[row, 0, part])
            for choice in range(first, end):
                spread = np.float32(beta) * (log_probs[choice] + entropies[part]) - slopes[part]
                outputs[choice, column] = probabilities[choice] * spread
            outputs[picked, column] += slopes[part]
            first = end
    return surrogate, entropy, std_slopes


def value_loss(values: Array, batch: Minibatch, weight: float) -> float:
    """The sum over the batch of the signals' mean squared error. `values` becomes the gradient of `weight` x that."""
    total, signals = 0.0, len(values)
    for signal in range(signals):
        for column, row in enumerate(batch.rows):
            error = values[signal, column] - batch.returns[row, signal]
            total += error * error / signals
            values[signal, column] = 2.0 * weight * error / signals
    return total


def scheduled(start: float, floor: float, schedule: str, progress: float) -> float:
    """A setting's value at `progress` from 0 to 1. A linear one moves from `start` to `floor`, if that is lower."""
    if schedule == "constant" or start <= floor:
        return start
    return start + (floor - start) * min(progress, 1.0)

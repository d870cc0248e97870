"""SAC's losses with their gradients, compiled. The tests hold them to autograd.

A critic's outputs `q` are [signals x choices, batch], with one "choice" if there are no branches. An action's value
is the mean over the branches of its choices' outputs, and their entropies are averaged to match. `temperatures` weigh
the entropies: the continuous actions' first, then each branch's.
"""

from typing import NamedTuple

import numpy as np

from playfield.nets.actions import LOG_STD_RANGE
from playfield.nets.dense import tanh
from playfield.nets.sampling import LOG_ROOT_TAU, branch_probabilities
from playfield.spec.steps import Array

_BRANCH_TARGET = 0.2  # of the largest entropy
_LOWEST, _HIGHEST = map(np.float32, LOG_STD_RANGE)


class Draw(NamedTuple):
    """What the actor would do now: a sample of its continuous actions, and all its choices at once."""

    actions: Array  # [continuous, batch], after tanh
    offsets: Array  # [continuous, batch], from the means and before tanh
    shares: Array  # [batch, choices]: probabilities over the number of branches, so that a row sums to 1
    log_probs: Array  # [batch, choices]
    entropies: Array  # [1 + branches, batch]. The continuous actions' is the sample's -log density


def draw(outputs: Array, noise: Array, branches: Array, allowed: Array) -> Draw:
    """`outputs` is [means, logits, log-deviations; batch], `noise` [continuous, batch], `allowed` [batch, choices]."""
    (continuous, batch), choices = noise.shape, max(allowed.shape[1], 1)
    actions, offsets = np.empty((continuous, batch), np.float32), np.empty((continuous, batch), np.float32)
    shares, log_probs = np.ones((batch, choices), np.float32), np.zeros((batch, choices), np.float32)
    entropies = np.zeros((1 + len(branches), batch), np.float32)
    for part in range(continuous):
        for row in range(batch):
            log_std = min(max(outputs[part - continuous, row], _LOWEST), _HIGHEST)
            offsets[part, row] = np.exp(log_std) * noise[part, row]
            entropies[0, row] += 0.5 * noise[part, row] ** 2 + log_std + LOG_ROOT_TAU
        for row in range(batch):
            actions[part, row] = tanh(outputs[part, row] + offsets[part, row])
        for row in range(batch):  # ln(1 - tanh(x)^2), in a form that survives a tanh of 1
            size = abs(outputs[part, row] + offsets[part, row])
            entropies[0, row] += 2 * (np.log(np.float32(1) + abs(actions[part, row])) - size)
    first, logits = 0, outputs[continuous:]
    for branch, size in enumerate(branches):
        for row in range(batch):
            branch_probabilities(logits, row, first, first + size, allowed, row, 0, log_probs[row], shares[row])
            for choice in range(first, first + size):
                entropies[1 + branch, row] -= shares[row, choice] * log_probs[row, choice]
                shares[row, choice] /= len(branches)
        first += size
    return Draw(actions, offsets, shares, log_probs, entropies)


def soft_values(q: Array, twin_q: Array, drawn: Draw, temperatures: Array) -> Array:
    """V = the lower of two critics' expected values + the weighted entropies. [signals, batch]."""
    batch, choices = drawn.shares.shape
    values = np.empty((len(q) // choices, batch), np.float32)
    for row in range(batch):
        bonus = _bonus(drawn, temperatures, row)
        for signal in range(len(values)):
            values[signal, row] = min(_expected(q, drawn, signal, row), _expected(twin_q, drawn, signal, row)) + bonus
    return values


def critic_loss(q: Array, picks: Array, branches: Array, targets: Array) -> float:
    """The sum over the batch of half the signals' mean squared error. `q` becomes its gradient.

    `picks` [batch, branches] are the choices that were made, and `targets` is [signals, batch].
    """
    signals, batch = targets.shape
    choices, total = len(q) // signals, 0.0
    picked = np.zeros(max(len(branches), 1), np.int64)
    for row in range(batch):
        first = 0
        for branch, size in enumerate(branches):
            picked[branch], first = first + int(picks[row, branch]), first + size
        for signal in range(signals):
            error = -targets[signal, row]
            for choice in picked:
                error += q[signal * choices + choice, row] / len(picked)
            total += 0.5 * error * error / signals
            for output in range(signal * choices, (signal + 1) * choices):
                q[output, row] = 0.0
            for choice in picked:
                q[signal * choices + choice, row] = error / signals / len(picked)
    return total


def actor_loss(
    outputs: Array, drawn: Draw, q: Array, action_slopes: Array, branches: Array, temperatures: Array
) -> tuple[float, float]:
    """Sums over the batch of -V, by one critic and as a mean over signals, and of the entropy that ML-Agents reports.

    `action_slopes` [batch, continuous] is the gradient of the critic's part of V. `outputs` becomes that of -V.
    """
    (continuous, batch), choices = drawn.actions.shape, drawn.shares.shape[1]
    signals, loss, entropy = len(q) // choices, 0.0, drawn.entropies[1:].sum()
    for part in range(continuous):
        for row in range(batch):
            action, log_std = drawn.actions[part, row], outputs[part - continuous, row]
            slope = 2 * temperatures[0] * action - action_slopes[row, part] * (1 - action * action)
            is_free = _LOWEST <= log_std <= _HIGHEST
            outputs[part, row] = slope
            outputs[part - continuous, row] = is_free * (slope * drawn.offsets[part, row] - temperatures[0])
            entropy += (min(max(log_std, _LOWEST), _HIGHEST) + 0.5 + LOG_ROOT_TAU) / continuous
    costs = np.empty(choices, np.float32)
    for row in range(batch):
        loss -= _bonus(drawn, temperatures, row)
        for signal in range(signals):
            loss -= _expected(q, drawn, signal, row) / signals
        first = 0
        for branch, size in enumerate(branches):
            mean_cost = 0.0
            for choice in range(first, first + size):
                costs[choice] = temperatures[1 + branch] * drawn.log_probs[row, choice]
                for signal in range(signals):
                    costs[choice] -= q[signal * choices + choice, row] / signals
                mean_cost += drawn.shares[row, choice] * len(branches) * costs[choice]
            for choice in range(first, first + size):
                outputs[continuous + choice, row] = drawn.shares[row, choice] * (costs[choice] - mean_cost)
            first += size
    return loss, entropy


def surplus_entropies(drawn: Draw, branches: Array, allowed: Array) -> Array:
    """Sums over the batch of each entropy less its target: the gradients of the temperatures' logarithms.

    A branch's target counts only the choices that are allowed, or its temperature could rise for ever.
    """
    surplus, first = np.zeros(len(drawn.entropies), np.float32), 0
    surplus[0] = drawn.entropies[0].sum() + drawn.actions.size
    for branch, size in enumerate(branches):
        for row in range(len(allowed)):
            target = _BRANCH_TARGET * np.log(max(allowed[row, first : first + size].sum(), 1))
            surplus[1 + branch] += drawn.entropies[1 + branch, row] - target
        first += size
    return surplus


def _expected(q: Array, drawn: Draw, signal: int, row: int) -> float:
    choices, total = drawn.shares.shape[1], 0.0
    for choice in range(choices):
        total += drawn.shares[row, choice] * q[signal * choices + choice, row]
    return total


def _bonus(drawn: Draw, temperatures: Array, row: int) -> float:
    total: float = temperatures[0] * drawn.entropies[0, row]
    for index in range(1, len(temperatures)):
        total += temperatures[index] * drawn.entropies[index, row] / (len(temperatures) - 1)
    return total

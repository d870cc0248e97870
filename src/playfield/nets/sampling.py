"""Draw actions from a network's outputs.

This is one compiled call and not thirty tensor operations, because threads wait on each other between any two of those.
"""

import math

import numpy as np

from playfield.spec.behavior import ActionSpec
from playfield.spec.steps import Array

FORBIDDEN = -1e8  # the logit of a masked choice; finite, so that probability x log-probability is 0
LOG_ROOT_TAU = 0.5 * math.log(math.tau)


def draw_noise(spec: ActionSpec, count: int, random: np.random.Generator) -> Array:
    """The randomness for `count` actions. Drawn beforehand, it doesn't depend on the device or the threads."""
    noise = random.random((count, spec.parts), np.float32)
    if spec.continuous:
        noise[:, : spec.continuous] = random.standard_normal((count, spec.continuous), np.float32)
    return noise


def normal_log_prob(noise: float, log_std: float) -> float:
    """Of the value `noise` deviations from the mean."""
    return -0.5 * noise * noise - log_std - LOG_ROOT_TAU


def branch_probabilities(
    outputs: Array,
    column: int,
    first: int,
    end: int,
    masks: Array,
    row: int,
    continuous: int,
    log_probs: Array,
    probabilities: Array,
) -> None:
    """The softmax of `outputs[first:end, column]` under `masks[row]`, into the same places of the last two."""
    largest, total = np.float32(-np.inf), np.float32(0.0)
    for choice in range(first, end):
        allowed = len(masks) == 0 or masks[row, choice - continuous]
        log_probs[choice] = outputs[choice, column] if allowed else np.float32(FORBIDDEN)
        largest = max(largest, log_probs[choice])
    for choice in range(first, end):
        log_probs[choice] -= largest
        probabilities[choice] = np.exp(log_probs[choice])
        total += probabilities[choice]
    log_total = np.log(total)
    for choice in range(first, end):
        log_probs[choice] -= log_total
        probabilities[choice] /= total


def sample(outputs: Array, log_std: Array, branches: Array, masks: Array, noise: Array, chosen: Array) -> bool:
    """Fill `chosen`, [batch, (actions, their log-probabilities), parts]. Returns whether all of those are finite.

    `outputs` is [means then logits, batch]. `masks` is [batch, choices], or has no rows if all are allowed.
    """
    continuous, std, finite = len(log_std), np.exp(log_std), True
    log_probs, probabilities = np.empty((2, len(outputs)), np.float32)
    for row in range(len(noise)):
        for part in range(continuous):
            chosen[row, 0, part] = outputs[part, row] + std[part] * noise[row, part]
            chosen[row, 1, part] = normal_log_prob(noise[row, part], log_std[part])
            finite &= math.isfinite(chosen[row, 0, part])
        first = continuous
        for part in range(continuous, continuous + len(branches)):
            end = first + branches[part - continuous]
            branch_probabilities(outputs, row, first, end, masks, row, continuous, log_probs, probabilities)
            picked, passed = first, np.float32(0.0)
            for choice in range(first, end):  # by the last possible choice, in case rounding leaves the sum under 1
                picked = choice if (passed <= noise[row, part]) & (probabilities[choice] > 0.0) else picked
                passed += probabilities[choice]
            chosen[row, 0, part], chosen[row, 1, part] = picked - first, log_probs[picked]
            finite &= math.isfinite(passed)
            first = end
    return finite

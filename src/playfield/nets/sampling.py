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


def sample(outputs: Array, log_std: Array, branches: Array, masks: Array, noise: Array, chosen: Array) -> bool:
    """Fill `chosen`, [batch, (actions, their log-probabilities), parts]. Returns whether all of those are finite.

    `outputs` is [means then logits, batch]. `masks` is [batch, choices], or has no rows if all are allowed.
    """
    continuous, finite = len(log_std), True
    logits = np.empty(len(outputs), np.float32)
    cumulative = np.empty(len(outputs), np.float32)
    for row in range(len(noise)):
        for part in range(continuous):
            chosen[row, 0, part] = outputs[part, row] + math.exp(log_std[part]) * noise[row, part]
            chosen[row, 1, part] = -0.5 * noise[row, part] ** 2 - log_std[part] - LOG_ROOT_TAU
            finite &= math.isfinite(chosen[row, 0, part])
        first = 0
        for branch, size in enumerate(branches):
            largest, total = np.float32(-np.inf), np.float32(0.0)
            for choice in range(size):
                allowed = len(masks) == 0 or masks[row, first + choice]
                logits[choice] = outputs[continuous + first + choice, row] if allowed else np.float32(FORBIDDEN)
                largest = max(largest, logits[choice])
            for choice in range(size):
                total += np.exp(logits[choice] - largest)
                cumulative[choice] = total
            threshold, picked = noise[row, continuous + branch] * total, 0
            for choice in range(size - 1):
                picked += cumulative[choice] <= threshold
            chosen[row, 0, continuous + branch] = picked
            chosen[row, 1, continuous + branch] = logits[picked] - largest - np.log(total)
            finite &= math.isfinite(total)
            first += size
    return finite

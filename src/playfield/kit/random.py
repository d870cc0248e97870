"""Random numbers (SplitMix64) whose state is the `random` field of a game's record.

So an instance plays the same whatever the batch size or the threads, and a checkpoint can hold its luck.
"""

import math
from typing import Any

import numpy as np

_INCREMENT = np.uint64(0x9E3779B97F4A7C15)


def scramble(bits: Any) -> Any:
    """A well-mixed uint64 for each uint64 given."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


def uniform(state: Any, low: float, high: float) -> float:
    """A number in [low, high)."""
    state.random += _INCREMENT
    return low + (high - low) * ((scramble(state.random) >> np.uint64(11)) * 2.0**-53)


def integer(state: Any, count: int) -> int:
    """A whole number in [0, count)."""
    return int(uniform(state, 0.0, count))


def normal(state: Any, mean: float, deviation: float) -> float:
    """A number from a Gaussian, by Box and Muller's method."""
    radius = math.sqrt(-2.0 * math.log(1.0 - uniform(state, 0.0, 1.0)))
    return mean + deviation * radius * math.cos(uniform(state, 0.0, math.tau))


def draw_from_level(state: Any) -> Any:
    """Make the numbers that follow depend on `state.level` alone. Put the result back in `state.random` afterwards."""
    own, state.random = state.random, scramble(np.uint64(state.level))
    return own

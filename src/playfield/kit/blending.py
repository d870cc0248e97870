"""States between two steps, so that a game with few steps a second still moves smoothly on screen."""

import math
from functools import reduce
from typing import NamedTuple

import numpy as np

from playfield.spec.steps import Array


class Motion(NamedTuple):
    """Which of a state's fields move. A field of a nested record is named as in "birds.position"."""

    places: tuple[str, ...] = ()
    angles: tuple[str, ...] = ()  # in radians, which turn the short way round
    cuts: tuple[str, ...] = ()  # when one of these changes, the scene is another, and nothing is blended

    def blend(self, before: Array, after: Array, share: float) -> Array:
        """A copy of `before`, an array of states, with its moving fields this share of the way to `after`."""
        between = before.copy()
        if all(np.array_equal(_field(before, name), _field(after, name)) for name in self.cuts):
            for name in self.places + self.angles:
                change = _field(after, name) - _field(before, name)
                change = (change + math.pi) % math.tau - math.pi if name in self.angles else change
                _field(between, name)[...] += share * change
        return between


def _field(states: Array, name: str) -> Array:
    return reduce(lambda values, part: values[part], name.split("."), states)

"""Check the actions that a Gymnasium or PettingZoo user passes in, and write them where a game reads them."""

import math
from functools import cache
from typing import Any

import numpy as np

from playfield.envs.spaces import action_space
from playfield.kit.compiling import compiled
from playfield.spec.behavior import ActionSpec
from playfield.spec.steps import Array

_FINE, _NOT_FINITE, _NOT_A_CHOICE = 0, 1, 2
_AS_THEY_ARE = frozenset(map(np.dtype, (np.float32, np.float64, np.int64)))  # each other type would be compiled apart


class ActionWriter:
    """Compiled, since the same checks in NumPy take longer than a step of a few games."""

    def __init__(self, spec: ActionSpec) -> None:
        self.space = action_space(spec)
        self._is_pair = bool(spec.continuous and spec.branches)
        self._choices = np.array([0] * spec.continuous + list(spec.branches), np.int64)
        self._write = compiled(_write)

    def write(self, actions: Any, target: Array) -> None:
        """Into `target`, [..., parts]. Continuous ones are clipped, and any other outside the space is refused."""
        actions = np.concatenate(actions, axis=-1) if self._is_pair else np.asarray(actions)
        if actions.shape != target.shape:
            raise ValueError(f"Expected the shape {target.shape} for actions in {self.space}, got {actions.shape}.")
        if actions.dtype in _AS_THEY_ARE:
            fault = self._write(actions, self._choices, target)
        elif actions.dtype.kind in "fiub":
            fault = self._write(actions.astype(np.float64), self._choices, target)
        else:
            fault = _NOT_FINITE
        if fault == _NOT_FINITE:
            raise ValueError(f"Actions in {self.space} must be finite numbers, got {actions}.")
        if fault:
            raise ValueError(f"An action is outside {self.space}.")


@cache
def writer_for(spec: ActionSpec) -> ActionWriter:
    """A shared one, for callers that don't hand its `space` out."""
    return ActionWriter(spec)


def _write(actions: Array, choices: Array, target: Array) -> int:
    """`choices` is the size of each part's branch, or 0 for a continuous one."""
    given, written = np.atleast_2d(actions), np.atleast_2d(target)
    for row in range(len(given)):
        for part in range(len(choices)):
            value = float(given[row, part])
            if not math.isfinite(value):
                return _NOT_FINITE
            if not choices[part]:
                value = min(max(value, -1.0), 1.0)
            elif not 0 <= value < choices[part] or value != math.floor(value):
                return _NOT_A_CHOICE
            written[row, part] = value
    return _FINE

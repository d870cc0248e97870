"""A Gymnasium action space as continuous actions and branches."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from playfield.envs.outside.parts import Path, Space, assemble, leaves, pick, spelt
from playfield.spec.behavior import ActionSpec
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Actions, Array

_MOST_CHOICES = 64  # an integer Box with more is steered, and rounded
_REACH = math.atan(10)  # without a bound, actions follow a tangent: fine near 0, and 10 at the most
_FAR = 1e18  # a bound beyond this stands for none


class _Choices:
    """A branch for each number of a part."""

    def __init__(self, space: Space, starts: Any, sizes: Any, first: int) -> None:
        self.space, self._shape = space, space.shape or ()
        self.branches: list[int] = np.broadcast_to(sizes, self._shape).ravel().tolist()
        self._starts, self._columns = np.asarray(starts, np.int64), slice(first, first + len(self.branches))

    def decode(self, actions: Actions) -> Array:
        return (actions.discrete[:, self._columns].reshape(-1, *self._shape) + self._starts).astype(self.space.dtype)

    def encode(self, values: Array, actions: Actions) -> None:
        actions.discrete[:, self._columns] = (values - self._starts).reshape(len(values), len(self.branches))

    def allowed(self, mask: Any) -> Array:
        """From a mask as the space's `sample` takes it."""
        if mask is None:
            return np.ones(sum(self.branches), np.bool_)
        if isinstance(self.space, spaces.MultiBinary):  # 0 or 1 forces that value, and 2 leaves it free
            return (np.reshape(mask, (-1, 1)) != [1, 0]).ravel()
        return _joined(mask)


class _Range:
    """A continuous action for each number of a Box."""

    def __init__(self, space: spaces.Box, first: int) -> None:
        self.space, self._columns = space, slice(first, first + math.prod(space.shape))
        self._low, self._high = low, high = space.low.astype(np.float64).ravel(), space.high.astype(np.float64).ravel()
        has_low, has_high = space.bounded_below.ravel() & (low > -_FAR), space.bounded_above.ravel() & (high < _FAR)
        low, high, bounded = np.where(has_low, low, 0), np.where(has_high, high, 0), has_low & has_high
        # A value is `offset + scale * action`, or where it is open, `offset + tan(scale * (action + shift))`.
        self._open, self._shift = np.flatnonzero(~bounded), has_low * 1.0 - has_high
        self._scale = np.where(bounded, (high - low) / 2, _REACH / (1 + abs(self._shift)))
        self._offset = np.where(bounded, (low + high) / 2, low + high)
        self._is_whole = not np.issubdtype(space.dtype, np.floating)

    def decode(self, actions: Actions) -> Array:
        values = actions.continuous[:, self._columns] * self._scale
        if len(self._open):
            angles = (actions.continuous[:, self._columns].clip(-1, 1) + self._shift) * self._scale
            values[:, self._open] = np.tan(angles[:, self._open])
        values = np.minimum(np.maximum(values + self._offset, self._low), self._high)
        return (values.round() if self._is_whole else values).astype(self.space.dtype).reshape(-1, *self.space.shape)

    def encode(self, values: Array, actions: Actions) -> None:
        values = values.reshape(len(values), len(self._offset)) - self._offset
        values[:, self._open] = np.arctan(values[:, self._open])
        shares = np.divide(values, self._scale, out=np.zeros_like(values), where=self._scale > 0)
        actions.continuous[:, self._columns] = (shares - self._shift).clip(-1, 1)


class ActionCodec:
    """A batch is as a vector environment takes it."""

    def __init__(self, space: Space, owner: str = "The environment") -> None:
        self.space, self._owner, continuous, branches = space, owner, 0, list[int]()
        self._parts: dict[Path, _Choices | _Range] = {}
        for path, part in leaves(space):
            if choices := _choices_of(part):
                self._parts[path] = own = _Choices(part, *choices, len(branches))
                branches += own.branches
            elif isinstance(part, spaces.Box):
                self._parts[path] = _Range(part, continuous)
                continuous += math.prod(part.shape)
            else:
                raise PlayfieldError(
                    f"{owner} takes a {type(part).__name__} as {spelt('action', path)}. Playfield plays Box, Discrete, "
                    "MultiDiscrete and MultiBinary spaces, and a Dict or Tuple of them."
                )
        self.spec, self.choices = ActionSpec(continuous, tuple(branches)), sum(branches)
        if not self.spec.parts:
            raise PlayfieldError(f"{owner} acts in {space}, which leaves nothing to choose.")

    def blank(self, count: int) -> Actions:
        spec = self.spec
        return Actions(np.zeros((count, spec.continuous), np.float32), np.zeros((count, len(spec.branches)), np.int64))

    def decode(self, actions: Actions) -> Any:
        """The batch that these stand for."""
        return assemble(self.space, {path: part.decode(actions) for path, part in self._parts.items()})

    def decode_each(self, actions: Actions) -> Sequence[Any]:
        """An action of the space for each row."""
        columns = [_each(part.decode(actions), part.space) for part in self._parts.values()]
        if () in self._parts:
            return columns[0]
        return [assemble(self.space, dict(zip(self._parts, row, strict=True))) for row in zip(*columns, strict=True)]

    def encode(self, batch: Any) -> Actions:
        """Continuous values beyond reach are clipped."""
        actions = self.blank(len(pick(batch, next(iter(self._parts)))))
        for path, part in self._parts.items():
            part.encode(np.asarray(pick(batch, path)), actions)
        return actions

    def allowed(self, mask: Any) -> Array:
        """One agent's `action_mask` as a row of `Decisions.masks`. It is such a row already, or nested as the space."""
        if isinstance(mask, np.ndarray) and mask.shape == (self.choices,) and mask.dtype != object:
            return mask
        parts = {path: part for path, part in self._parts.items() if isinstance(part, _Choices)}
        row = np.concatenate([part.allowed(_part_of(mask, path)) for path, part in parts.items()])
        if len(row) != self.choices:
            raise PlayfieldError(f"{self._owner} gave an action_mask of {len(row)} values for {self.choices} choices.")
        return row


def _choices_of(space: Space) -> tuple[Any, Any] | None:
    """The first value of each number of a part, and how many it can have."""
    if isinstance(space, spaces.Discrete):
        return space.start, space.n
    if isinstance(space, spaces.MultiDiscrete):
        return space.start, space.nvec
    if isinstance(space, spaces.MultiBinary):
        return 0, 2
    if isinstance(space, spaces.Box) and not np.issubdtype(space.dtype, np.floating):
        sizes = space.high.astype(np.float64) - space.low + 1
        return (space.low, sizes.astype(np.int64)) if (sizes <= _MOST_CHOICES).all() else None
    return None


def _each(batch: Array, space: Space) -> Any:
    if isinstance(space, spaces.Discrete):
        return batch.tolist()
    return batch if batch.ndim > 1 else [np.asarray(value) for value in batch]


def _part_of(mask: Any, path: Path) -> Any:
    for key in path:
        mask = mask.get(key) if isinstance(mask, Mapping) else None if mask is None else mask[key]
    return mask


def _joined(mask: Any) -> Array:
    return np.concatenate([_joined(part) for part in mask]) if isinstance(mask, tuple | list) else np.ravel(mask)

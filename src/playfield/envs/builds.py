"""All that a game works out from its parameters in Python, so that two builds of it can be compared."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from playfield.kit.game import Game, GameParameters

_DEEPEST = 32  # objects may refer to each other
_PLAIN = (int, float, str, bytes, set, frozenset, type, CodeType, np.generic, np.dtype)


class Build:
    def __init__(self, kind: type[Game], parameters: GameParameters) -> None:
        game = kind(parameters)
        world = game.build_world()
        self._rules = {name: world.rules[name] for name in world.rules.dtype.names}
        self._parts = {
            "sensors or actions": game.behaviors(),
            **vars(game),
            **{
                name: getattr(game, name) for name in ("players", "frame_skip", "steps_per_second")
            },  # may be properties
            "state": game.state_dtype(),
            "level data": world.levels,
        }

    def difference(self, other: Build, changed: Collection[str]) -> str | None:
        """The name of a part that differs, other than the `changed` rules themselves."""
        own, others = (
            each._parts | {f"rule {name}": value for name, value in each._rules.items() if name not in changed}
            for each in (self, other)
        )
        return next((name for name in own | others if not _is_same(own.get(name), others.get(name))), None)


def _is_same(one: Any, other: Any, depth: int = 0) -> bool:
    """What can't be compared counts as different."""
    if one is other or isinstance(one, GameParameters):
        return True
    if type(one) is not type(other) or depth > _DEEPEST:
        return False
    if isinstance(one, np.ndarray):
        return np.array_equal(one, other, equal_nan=one.dtype.kind == "f")
    if isinstance(one, _PLAIN):
        return bool(one == other)
    try:
        return all(_is_same(*pair, depth + 1) for pair in zip(_parts(one), _parts(other), strict=True))
    except TypeError, ValueError:
        return False


def _parts(value: Any) -> Iterable[Any]:
    if isinstance(value, tuple | list | Iterator):
        return value
    if isinstance(value, Mapping):
        return value.items()
    if isinstance(value, FunctionType):
        return [value.__code__, value.__defaults__, *(cell.cell_contents for cell in value.__closure__ or ())]
    return value.__reduce_ex__(2)  # what `copy` would make it from

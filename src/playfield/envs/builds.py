"""All that a game works out from its parameters in Python, so that two builds of it can be compared."""

from collections.abc import Collection, Mapping
from types import FunctionType
from typing import Any

import numpy as np

from playfield.kit.game import Game, GameParameters

_DEEPEST = 16  # objects may refer to each other


class Build:
    def __init__(self, game: Game) -> None:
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

    def difference(self, other: "Build", changed: Collection[str]) -> str | None:
        """The name of a part that differs, other than the `changed` rules themselves."""
        own, others = (
            each._parts | {f"rule {name}": value for name, value in each._rules.items() if name not in changed}
            for each in (self, other)
        )
        return next((name for name in own | others if not _is_same(own.get(name), others.get(name))), None)


def _is_same(one: Any, other: Any, depth: int = 0) -> bool:
    if one is other or isinstance(one, GameParameters) or depth > _DEEPEST:
        return True
    if type(one) is not type(other):
        return False
    if isinstance(one, np.ndarray):
        return np.array_equal(one, other, equal_nan=one.dtype.kind == "f")
    if (parts := _parts(one)) is None or (other_parts := _parts(other)) is None:
        return bool(one == other)
    return len(parts) == len(other_parts) and all(
        _is_same(a, b, depth + 1) for a, b in zip(parts, other_parts, strict=True)
    )


def _parts(value: Any) -> list[Any] | None:
    if isinstance(value, tuple | list):
        return list(value)
    if isinstance(value, Mapping):
        return list(value.items())
    if isinstance(value, FunctionType):
        return [value.__code__, value.__defaults__, *(cell.cell_contents for cell in value.__closure__ or ())]
    return list(vars(value).items()) if hasattr(value, "__dict__") and type(value).__eq__ is object.__eq__ else None

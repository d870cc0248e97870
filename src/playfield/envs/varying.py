"""From samplers to what a compiled game draws, refusing any value that the game can't take in a running batch."""

import itertools
import math
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from pydantic import ValidationError

from playfield.config.parameters import Constant, Gaussian, Uniform, Value, distribution_of
from playfield.config.reading import validate
from playfield.envs.builds import Build
from playfield.envs.environment import located
from playfield.kit.game import Game, GameParameters
from playfield.kit.sampling import Spread
from playfield.spec.errors import PlayfieldError

_REACH = 6  # deviations: a Gaussian goes farther twice in a billion draws
_MOST_COMBINATIONS = 256
_MOST_PROBES = 101  # of an interval


def combinations[Option](options: Sequence[Sequence[Option]]) -> Iterator[tuple[Option, ...]]:
    """All ways to take one of each. Of too many, those in which at most two aren't the first."""
    if math.prod(map(len, options)) <= _MOST_COMBINATIONS:
        yield from itertools.product(*options)
        return
    for pair in itertools.combinations(range(len(options)), min(2, len(options))):
        yield from itertools.product(*(each if index in pair else each[:1] for index, each in enumerate(options)))


class Variation:
    """No game has to say which of its parameters can vary: one can if the game is built the same whatever it is."""

    def __init__(self, name: str, game: Game, rules: np.dtype[Any]) -> None:
        self._name, self._game, self._rules = name, game, rules
        self._given = game.parameters.model_dump(exclude_unset=True)
        self._harmless: set[tuple[str, float]] = set()

    def spreads(self, values: Mapping[str, Value], locate: Callable[[str], str]) -> dict[str, Spread]:
        spreads = {name: self._spread(name, value) for name, value in values.items()}
        for name in spreads:
            self._require_number(name, locate)
        self._require_valid(spreads, locate)
        for name, spread in spreads.items():
            if spread.st_dev:
                spreads[name] = spread._replace(
                    intervals=[(self._limit(name, spreads, -1), self._limit(name, spreads, 1))]
                )
        self._require_valid(spreads, locate)
        for name, spread in spreads.items():
            for value in _ends(spread):
                self._require_same_build(name, value, spreads, locate)
        return spreads

    def _is_whole(self, name: str) -> bool:
        return name in (self._rules.names or ()) and self._rules[name].kind == "i"

    def _spread(self, name: str, value: Value) -> Spread:
        """A Gaussian is still clipped to its mean."""
        own = distribution_of(value)
        seed = max(own.seed, 0)
        if isinstance(own, Constant):
            return Spread([(own.value, own.value)])
        if isinstance(own, Uniform):
            return Spread([(own.min_value, own.max_value)], seed)
        if isinstance(own, Gaussian):
            middle = math.floor(own.mean + 0.5) if self._is_whole(name) else own.mean
            return Spread([(middle, middle)], seed, own.mean, own.st_dev)
        return Spread([(low, high) for low, high in own.intervals], seed)

    def _require_number(self, name: str, locate: Callable[[str], str]) -> None:
        if name in GameParameters.model_fields:
            raise self._cannot_vary(name, "it says which levels there are", locate)
        if name in type(self._game.parameters).model_fields and (
            name not in (self._rules.names or ()) or isinstance(getattr(self._game.parameters, name), str)
        ):
            raise self._cannot_vary(name, "it isn't a number", locate)

    def _require_valid(self, spreads: Mapping[str, Spread], locate: Callable[[str], str]) -> None:
        for values in itertools.chain(_corners(spreads), self._insides(spreads)):
            self._parameters(values, locate)

    def _insides(self, spreads: Mapping[str, Spread]) -> Iterator[dict[str, float]]:
        """The whole numbers between the ends, since a game may take only some, such as the even ones."""
        first = next(_corners(spreads))
        for name in filter(self._is_whole, spreads):
            for low, high in spreads[name].intervals:
                yield from (first | {name: value} for value in range(int(low), int(high))[1:_MOST_PROBES])

    def _limit(self, name: str, spreads: Mapping[str, Spread], direction: int) -> float:
        """The farthest that a Gaussian can go that way, whatever the other parameters draw."""
        spread, others = spreads[name], list(_corners({key: each for key, each in spreads.items() if key != name}))
        digits = 0 if self._is_whole(name) else min(4 - math.floor(math.log10(spread.st_dev)), 40)
        middle, step = spread.intervals[0][0], 10.0**-digits

        def value(steps: int) -> float:  # in round numbers, so that a limit such as 0.5 is met exactly
            return round(middle + direction * steps * step, digits) if steps else middle

        def is_refused(steps: int) -> bool:
            return not all(self._is_valid(corner | {name: value(steps)}) for corner in others)

        most = math.ceil(min(_REACH * spread.st_dev / step, 2**52))
        return value(bisect_left(range(1, most + 1), True, key=is_refused))

    def _is_valid(self, values: Mapping[str, float]) -> bool:
        try:
            self._game.Parameters.model_validate(self._with(values))
        except ValidationError:
            return False
        return True

    def _with(self, values: Mapping[str, float]) -> dict[str, Any]:
        return self._given | {
            name: int(each) if self._is_whole(name) and each % 1 == 0 else each for name, each in values.items()
        }

    def _parameters(self, values: Mapping[str, float], locate: Callable[[str], str]) -> GameParameters:
        try:
            return validate(self._game.Parameters, self._with(values), lambda _: "")
        except PlayfieldError as error:  # a check of several parameters says only in words which it is about
            problem = str(error).partition("\n")[0]
            blamed = next(word for word in [*re.findall(r"\w+", problem), *values] if word in values)
            raise located(locate(blamed), problem) from None

    def _require_same_build(
        self, name: str, value: float, spreads: Mapping[str, Spread], locate: Callable[[str], str]
    ) -> None:
        if (name, value) in self._harmless:
            return
        changes = {name: value} if self._is_valid({name: value}) else next(_corners(spreads)) | {name: value}
        parameters = self._parameters(changes, locate)
        try:
            build = Build(type(self._game), parameters)
        except PlayfieldError as error:
            raise located(locate(name), str(error)) from None
        if part := build.difference(self._build, changes):
            raise self._cannot_vary(name, f"it changes the game's {part}", locate)
        self._harmless.add((name, value))

    @cached_property
    def _build(self) -> Build:
        return Build(type(self._game), self._game.parameters)

    def _cannot_vary(self, name: str, reason: str, locate: Callable[[str], str]) -> PlayfieldError:
        return located(locate(name), f"{name} can't vary in {self._name}: {reason}. Give it one value.")


def _ends(spread: Spread) -> list[float]:
    return sorted({end for interval in spread.intervals for end in interval})


def _corners(spreads: Mapping[str, Spread]) -> Iterator[dict[str, float]]:
    for values in combinations([_ends(spread) for spread in spreads.values()]):
        yield dict(zip(spreads, values, strict=True))

"""Draw an instance's own rules for an episode, in compiled code, from a table that can change between steps."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from playfield.kit.game import Record
from playfield.kit.random import scramble
from playfield.spec.steps import Array

# One row for each interval of each parameter. It is taken when the parameter's luck is from `start` up to `stop`.
_NUMBERS = ("start", "stop", "low", "high", "mean", "st_dev")
_ROW = np.dtype([("offset", "i8"), ("key", "u8"), ("is_whole", "?"), *((name, "f8") for name in _NUMBERS)], align=True)


class Spread(NamedTuple):
    """Even over the `intervals`, or with a `st_dev` Gaussian, and clipped to the only one."""

    intervals: list[tuple[float, float]]
    seed: int = 0
    mean: float = 0.0
    st_dev: float = 0.0


def draw_table(spreads: Mapping[str, Spread], rules: np.dtype[Any]) -> Array:
    assert rules.fields
    rows = []
    for name, spread in spreads.items():
        offset, is_whole = rules.fields[name][1], rules[name].kind == "i"
        key = np.random.SeedSequence(spread.seed).generate_state(1, np.uint64)[0]
        sizes = np.array([high - low + is_whole for low, high in spread.intervals])
        totals = np.cumsum([0, *(sizes if sizes.any() else sizes + 1)])
        for start, stop, ends in zip(totals[:-1] / totals[-1], totals[1:] / totals[-1], spread.intervals, strict=True):
            rows.append((offset, key, is_whole, start, stop, *ends, spread.mean, spread.st_dev))
    return np.array(rows, _ROW)


def draw_rules(rules: Array, instance: int, table: Array, random: Any) -> None:
    """`random` is read and not advanced, so the levels and the game's own luck are the same whatever is drawn."""
    for index in range(len(table)):
        row = table[index]
        bits = scramble(random ^ row.key)
        if row.start <= _share(bits) < row.stop:
            place = instance * rules.itemsize + row.offset  # compiled code can't choose a field by its name
            value = _value(row, bits)
            if row.is_whole:
                rules.view(np.int64)[place // 8] = math.floor(value)
            else:
                rules.view(np.float32)[place // 4] = value


def _value(row: Record, bits: Any) -> float:
    """A whole number is still to be rounded down."""
    if row.st_dev > 0:
        normal = math.sqrt(-2 * math.log(1 - _share(bits))) * math.cos(math.tau * _share(scramble(bits)))
        value = row.mean + row.st_dev * normal + 0.5 * row.is_whole
    else:
        value = row.low + (row.high - row.low + row.is_whole) * (_share(bits) - row.start) / (row.stop - row.start)
    return row.low if value < row.low else row.high if value > row.high else value


def _share(bits: Any) -> float:
    return (bits >> np.uint64(11)) * 2.0**-53

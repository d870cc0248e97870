"""The values that a sweep may give a key, as `--vary` and a space's file write them."""

import math
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from playfield.config.document import log_warning, read_word, read_yaml
from playfield.config.fields import KeyPath
from playfield.config.files import read_sections
from playfield.spec.errors import PlayfieldError

_NUMBER = r"[-+]?(?:\d[\d_]*(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?"
_RANGE = re.compile(rf"({_NUMBER})\s*\.\.\s*({_NUMBER})\s*(?::\s*(.*))?")
_FORMS = "Write a range, as 1..4 or 1e-4..1e-2:log, or choices, as adam,muon."


class Range(BaseModel):
    """It includes both ends."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    low: float
    high: float
    log: bool = False
    whole: bool = False

    @property
    def examples(self) -> list[Any]:
        return [int(end) if self.whole else end for end in (self.low, self.high)]

    def __contains__(self, value: object) -> bool:
        number = float(str(value)) if is_number(value) else math.nan
        return self.low <= number <= self.high and (number.is_integer() or not self.whole)

    def rounded(self, value: float) -> float:
        """To three digits that matter, since it may end up in a config that people read."""
        scale = min(value, self.high - self.low) if self.log else self.high - self.low
        value = min(max(round(value, 2 - math.floor(math.log10(scale))), self.low), self.high)
        return round(value) if self.whole else value

    def __str__(self) -> str:
        return "..".join(map(show_value, self.examples)) + ":log" * self.log


class Choices(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    values: list[Any] = Field(min_length=2)

    @property
    def examples(self) -> list[Any]:
        return self.values

    @property
    def is_ordered(self) -> bool:
        return all(map(is_number, self.values))

    def __contains__(self, value: object) -> bool:
        return value in self.values

    def __str__(self) -> str:
        has_lists = any(isinstance(value, list) for value in self.values)
        return show_value(self.values) if has_lists else ",".join(map(show_value, self.values))


type Values = Range | Choices


class Varied(NamedTuple):
    """A key as the user wrote it, and where."""

    name: str
    values: Values
    place: str


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def show_value(value: object) -> str:
    """As `--set` would take it."""
    if isinstance(value, list):
        return f"[{','.join(map(show_value, value))}]"
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def read_flag(text: str) -> Varied:
    name, equals, values = (part.strip() for part in text.partition("="))
    if not (name and equals):
        raise PlayfieldError(f"--vary {text}: expected KEY=VALUES. {_FORMS}")
    return Varied(name, _read_values(values, place := f"--vary {text}"), place)


def read_mapping(
    space: Mapping[str, Any], places: Mapping[KeyPath, str] = {}, above: tuple[str, ...] = ()
) -> Iterator[Varied]:
    """Its keys are dotted or nested."""
    for key, values in space.items():
        path = (*above, key)
        if isinstance(values, Mapping):
            yield from read_mapping(values, places, path)
        else:
            place = places.get(path, f"vary {'.'.join(path)}")
            yield Varied(".".join(path), _read_values(values, place), place)


def read_file(path: Path) -> Iterator[Varied]:
    return read_mapping(*read_sections(path, log_warning, start="a key, as in 'learning_rate: 1e-4..1e-2:log'"))


def _read_values(written: Any, place: str) -> Values:
    if isinstance(written, str) and (match := _RANGE.fullmatch(written)):
        return _read_range(match[1], match[2], match[3], place)
    if isinstance(written, str) and written.startswith("["):
        written, _ = read_yaml(written, lambda _: place)
    elif isinstance(written, str):
        written = [read_word(word.strip()) for word in written.split(",") if word.strip()]
    listed = written if isinstance(written, list) else []
    values = [value for index, value in enumerate(listed) if value not in listed[:index]]
    if len(values) < 2:
        raise PlayfieldError(f"{place}: this leaves nothing to choose from. {_FORMS}")
    return Choices(values=sorted(values) if all(map(is_number, values)) else values)


def _read_range(first: str, last: str, scale: str | None, place: str) -> Range:
    low, high = (float(end.replace("_", "")) for end in (first, last))
    if scale not in (None, "log"):
        raise PlayfieldError(f"{place}: only ':log' may follow a range, not ':{scale}'.")
    if not 0 < high - low < math.inf:
        raise PlayfieldError(f"{place}: a range goes from a lower number to a higher one.")
    if scale and low <= 0:
        raise PlayfieldError(f"{place}: a :log range must start above 0.")
    return Range(low=low, high=high, log=bool(scale), whole=not set(first + last) & set(".eE"))

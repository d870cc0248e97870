"""How a person plays a game, and what the parts of its action are called."""

import itertools
from collections.abc import Mapping
from typing import NamedTuple

from playfield.spec.behavior import ActionSpec

Keys = tuple[str, ...]  # as browsers name them by their place on the keyboard: "KeyW", "ArrowUp", "Space"

LEFT, RIGHT = ("ArrowLeft", "KeyA"), ("ArrowRight", "KeyD")
DOWN, UP = ("ArrowDown", "KeyS"), ("ArrowUp", "KeyW")

_PAIRS = [
    ("ArrowLeft", "ArrowRight"),
    ("ArrowDown", "ArrowUp"),
    *((f"Key{a}", f"Key{b}") for a, b in ("AD", "SW", "QE", "FR")),
]
_SINGLES = [*(f"Digit{digit}" for digit in "1234567890"), *(f"Key{letter}" for letter in "ZXCVBNMGHJKLTYUIO")]


class Control(NamedTuple):
    """It is 1 while one of `more` is held, and -1 for `less`. A button has no `less`."""

    name: str
    less: Keys
    more: Keys


class Label(NamedTuple):
    """For a continuous value, or for a branch and its choices."""

    name: str
    choices: tuple[str, ...] = ()


def plain_labels(spec: ActionSpec) -> list[Label]:
    values = [Label(f"Value {index}") for index in range(spec.continuous)]
    return values + [Label(f"Branch {index}", tuple(map(str, range(size)))) for index, size in enumerate(spec.branches)]


def plain_controls(spec: ActionSpec, labels: list[Label]) -> list[Control]:
    """While the keys last: a pair for each continuous value, and one for each choice but a branch's first."""
    axes = [
        Control(label.name, (less,), (more,))
        for label, (less, more) in zip(labels[: spec.continuous], _PAIRS, strict=False)
    ]
    names = itertools.chain.from_iterable(_choice_names(label)[1:] for label in labels[spec.continuous :])
    return axes + [Control(name, (), (key,)) for name, key in zip(names, _SINGLES, strict=False)]


def plain_action(spec: ActionSpec, labels: list[Label], held: Mapping[str, int]) -> list[float]:
    values: list[float] = [held.get(label.name, 0) for label in labels[: spec.continuous]]
    for label in labels[spec.continuous :]:
        values.append(next((choice for choice, name in enumerate(_choice_names(label)) if held.get(name)), 0))
    return values


def _choice_names(label: Label) -> list[str]:
    return [f"{label.name}: {choice}" for choice in label.choices]

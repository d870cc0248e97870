"""How a person plays a game, and what the parts of its action are called."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from playfield.spec.behavior import ActionSpec
from playfield.spec.errors import PlayfieldError

Keys = tuple[str, ...]  # as browsers name them by their place on the keyboard: "KeyW", "ArrowUp", "Space"

LEFT, RIGHT = ("ArrowLeft", "KeyA"), ("ArrowRight", "KeyD")
DOWN, UP = ("ArrowDown", "KeyS"), ("ArrowUp", "KeyW")

_ARROWS = {"left": LEFT, "right": RIGHT, "down": DOWN, "up": UP}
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


def continuous(name: str) -> Label:
    """A part of an action that is a number from -1 to 1."""
    return Label(name)


def discrete(name: str, *choices: str) -> Label:
    """A part of an action that is the number of one of these choices. A person who holds no key takes the first."""
    if len(choices) < 2:
        raise PlayfieldError(f'{name} needs two or more choices, as in discrete("Move", "Stay", "Left", "Right").')
    return Label(name, choices)


def action_spec(parts: Sequence[Label], game: str) -> ActionSpec:
    if not (isinstance(parts, Sequence) and parts and all(isinstance(part, Label) for part in parts)):
        raise PlayfieldError(f'{game} needs `actions`: a list such as [continuous("Steer"), discrete("Fire", ...)].')
    branches = tuple(len(part.choices) for part in parts if part.choices)
    values = len(parts) - len(branches)
    if any(part.choices for part in parts[:values]):
        raise PlayfieldError(f"{game} must list its continuous `actions` before the discrete ones.")
    return ActionSpec(values, branches)


def plain_labels(spec: ActionSpec) -> list[Label]:
    values = [Label(f"Value {index}") for index in range(spec.continuous)]
    return values + [Label(f"Branch {index}", tuple(map(str, range(size)))) for index, size in enumerate(spec.branches)]


def plain_controls(spec: ActionSpec, labels: list[Label]) -> list[Control]:
    """While the keys last: a pair for each continuous value, and one for each choice but a branch's first.

    A choice that is named after an arrow gets that one, if it is free.
    """
    axes = [
        Control(label.name, (less,), (more,))
        for label, (less, more) in zip(labels[: spec.continuous], _PAIRS, strict=False)
    ]
    taken = {key for axis in axes for key in axis.less + axis.more}
    arrows = {word: keys for word, keys in _ARROWS.items() if taken.isdisjoint(keys)}
    singles = ((key,) for key in _SINGLES)
    return axes + [
        Control(name, (), keys)
        for label in labels[spec.continuous :]
        for name, choice in zip(_choice_names(label)[1:], label.choices[1:], strict=True)
        if (keys := arrows.pop(choice.lower(), None) or next(singles, None))
    ]


def plain_action(spec: ActionSpec, labels: list[Label], held: Mapping[str, int]) -> list[float]:
    values: list[float] = [held.get(label.name, 0) for label in labels[: spec.continuous]]
    for label in labels[spec.continuous :]:
        values.append(next((choice for choice, name in enumerate(_choice_names(label)) if held.get(name)), 0))
    return values


def _choice_names(label: Label) -> list[str]:
    return [f"{label.name}: {choice}" for choice in label.choices]

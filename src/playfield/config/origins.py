"""Where and how each key of a config was written, for errors to cite."""

import re
from dataclasses import dataclass, field
from typing import Literal

from playfield.config.fields import KeyPath

Layout = Literal["modern", "0.17", "flat"]


@dataclass
class Origins:
    """Left out of comparisons: configs that say the same are equal wherever they came from."""

    places: dict[KeyPath, str] = field(default_factory=dict, compare=False)
    spellings: dict[KeyPath, str] = field(default_factory=dict, compare=False)  # of keys that were written otherwise
    layout: Layout = field(default="modern", compare=False)
    refusals: dict[str, str] = field(default_factory=dict, compare=False)  # why a listed behavior can't be trained

    def find(self, path: KeyPath) -> str:
        inherited = ("default_settings", *path[2:]) if path[:1] == ("behaviors",) and path[1:] else path
        return self.places.get(path) or self.places.get(inherited, "")

    def replace(self, path: KeyPath, places: dict[KeyPath, str]) -> None:
        """Records that the value at `path` is now one whose keys, itself as (), were written at `places`."""
        self.places = {key: place for key, place in self.places.items() if key[: len(path)] != path}
        self.spellings = {key: name for key, name in self.spellings.items() if key[: len(path)] != path}
        self.places |= {(*path, *key): place for key, place in places.items()}
        for length in range(1, len(path)):
            self.places.setdefault(path[:length], places[()])


def cited(place: str, text: str) -> str:
    return f"{place}: {text}" if place else text


def cited_line(message: str) -> tuple[str, int]:
    """The file and the line that a message begins with, or "" and 0."""
    found = re.match(r"(.*?), line ([0-9]{1,9}):", message)
    return (found[1], int(found[2])) if found else ("", 0)

"""Values that remember where and under what name they were written, however they are moved about."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from playfield.config.fields import KeyPath
from playfield.config.origins import Origins, cited


@dataclass(frozen=True)
class Entry:
    value: Any  # a section or a list holds more entries, and may hold plain data among them
    place: str = ""
    name: str = ""

    @classmethod
    def of(cls, data: Any, places: Mapping[KeyPath, str], path: KeyPath = (), name: str = "") -> Self:
        if isinstance(data, Mapping):
            data = {str(key): cls.of(item, places, (*path, key), str(key)) for key, item in data.items()}
        elif isinstance(data, list):
            data = [cls.of(item, places, (*path, i), f"item {i + 1} of {name}") for i, item in enumerate(data)]
        return cls(data, places.get(path, ""), name)

    @property
    def section(self) -> dict[str, Entry]:
        """A copy of the entries inside, by key. There are none unless this is a section."""
        return dict(self.value) if isinstance(self.value, dict) else {}

    def holding(self, value: Any) -> Self:
        return replace(self, value=value)

    def says(self, text: str) -> str:
        return cited(self.place, text)


def unwrap(tree: Any, origins: Origins, path: KeyPath = ()) -> Any:
    """The plain data in a tree of entries. Where each came from goes into `origins`."""
    if isinstance(tree, Entry):
        if tree.place:
            origins.places[path] = tree.place
        if tree.name and path and isinstance(path[-1], str) and tree.name != path[-1]:
            origins.spellings[path] = tree.name
        tree = tree.value
    if isinstance(tree, dict):
        return {key: unwrap(item, origins, (*path, key)) for key, item in tree.items()}
    if isinstance(tree, list):
        return [unwrap(item, origins, (*path, index)) for index, item in enumerate(tree)]
    return tree

"""Where each key of a config was written, for errors to cite."""

from dataclasses import dataclass, field

from playfield.config.fields import KeyPath


@dataclass
class Origins:
    """Left out of comparisons: configs that say the same are equal wherever they came from."""

    places: dict[KeyPath, str] = field(default_factory=dict, compare=False)

    def find(self, path: KeyPath) -> str:
        inherited = ("default_settings", *path[2:]) if path[:1] == ("behaviors",) and path[1:] else path
        return self.places.get(path) or self.places.get(inherited, "")

    def replace(self, path: KeyPath, places: dict[KeyPath, str]) -> None:
        """Records that the value at `path` is now one whose keys, itself as (), were written at `places`."""
        self.places = {key: place for key, place in self.places.items() if key[: len(path)] != path}
        self.places |= {(*path, *key): place for key, place in places.items()}
        for length in range(1, len(path)):
            self.places.setdefault(path[:length], places[()])

"""From a person's keys, which change at any time, to one value of each control for a step."""

from collections.abc import Collection, Sequence

from playfield.kit.controls import Control


class Keyboard:
    """A step counts a key that is pressed during it, however briefly, or that is still held halfway through it."""

    def __init__(self, controls: Sequence[Control]) -> None:
        self.controls = controls
        self._held = {control.name: 0 for control in controls}
        self._counted = dict(self._held)

    @property
    def values(self) -> dict[str, int]:
        return {name: held or self._counted[name] for name, held in self._held.items()}

    def hold(self, keys: Collection[str]) -> None:
        for name, less, more in self.controls:
            value = any(key in keys for key in more) - any(key in keys for key in less)
            if value and value != self._held[name]:
                self._counted[name] = value
            self._held[name] = value

    def pass_halfway(self) -> None:
        self._counted = self.values

    def next_step(self) -> None:
        self._counted = dict.fromkeys(self._counted, 0)

"""A sheet to paint a texture on, measured in the world's units so that ornament can be placed on a wall by eye."""

import numpy as np

from playfield.games.tower.layout import CELL, ROOM_HEIGHT
from playfield.kit.meshes import shares_of
from playfield.spec.steps import Array


class Sheet:
    """`x` runs right from 0 to `width`, and `y` up from 0 to `height`. Whatever is painted wraps round at the edges."""

    def __init__(self, side: int, width: float, height: float, colour: int) -> None:
        steps = (np.arange(side, dtype=np.float32) + 0.5) / side
        self.x, self.y = steps[None, :] * width, (1 - steps[:, None]) * height
        self._steps, self._size, self._random = steps, (width, height), np.random.default_rng(colour)
        self._channels = np.tile(_channels_of(colour), (1, side, side))

    def paint(self, where: Array, colour: int, opacity: float = 1.0) -> None:
        """`where` is a mask, or shares that are kept from 0 to 1."""
        self._channels += (_channels_of(colour) - self._channels) * (_shares(where) * opacity)

    def shade(self, where: Array, factor: float) -> None:
        self._channels *= 1 + _shares(where) * (factor - 1)

    def mottle(self, blotches: int, amount: float) -> None:
        self._channels *= 1 + amount * (2 * self.noise(blotches) - 1)

    def noise(self, blotches: int) -> Array:
        """Smooth, from 0 to 1, with so many blotches across."""
        values = self._random.random((blotches, blotches), np.float32)
        whole, shares = np.divmod(self._steps * blotches, 1)
        before, after = whole.astype(int), (whole.astype(int) + 1) % blotches
        for _ in range(2):
            values = (values[:, before] * (1 - shares) + values[:, after] * shares).T
        return values

    def lay(self, width: float, height: float, joint: float, stagger: float = 0.0, variety: float = 0.1) -> None:
        """Cut it into bricks or tiles, each of its own shade, with dark joints and a lit upper edge."""
        rows, up = np.divmod(self.y, np.float32(height))
        columns, along = np.divmod((self.x + rows % 2 * stagger * width) % self._size[0], np.float32(width))
        shades = self._random.uniform(1 - variety, 1 + variety, (int(rows.max()) + 1, int(columns.max()) + 1))
        self._channels *= shades.astype(np.float32)[rows.astype(int), columns.astype(int)]
        self.shade((up > height - joint) | (along > width - joint), 1.12)
        self.shade((up < joint) | (along < joint), 0.62)

    def from_centre(self) -> tuple[Array, Array]:
        """How far each place is from the middle, across and up, without a sign."""
        return np.abs(self.x - self._size[0] / 2), np.abs(self.y - self._size[1] / 2)

    def texture(self) -> Array:
        return self._channels.transpose(1, 2, 0)


def blank_wall(colour: int) -> tuple[Sheet, Array, Array, Array, Array]:
    """Two bays, each a cell wide. The top of the first is also what is above a door, so leave it bare.

    It comes with the distances from the middle of any bay, of the first and of the second, and with the heights.
    """
    sheet = Sheet(256, 2 * CELL, ROOM_HEIGHT, colour)
    return sheet, from_repeats(sheet.x, CELL), np.abs(sheet.x - CELL / 2), np.abs(sheet.x - 1.5 * CELL), sheet.y


def blank_cell(colour: int, side: int = 128) -> tuple[Sheet, Array, Array, Array]:
    """With the distances from its middle across and along, and the greater of the two."""
    sheet = Sheet(side, CELL, CELL, colour)
    x, y = sheet.from_centre()
    return sheet, x, y, np.maximum(x, y)


def finished_wall(sheet: Sheet) -> Array:
    sheet.shade(1 - sheet.y / 0.9, 0.62)  # corners catch less light
    sheet.shade((sheet.y - 8.2) / 1.8, 0.7)
    return sheet.texture()


def near(values: Array, middle: float, reach: float) -> Array:
    return np.asarray(np.abs(values - middle) < reach)


def from_repeats(values: Array, period: float) -> Array:
    """How far each value is from the middle of its period."""
    return np.asarray(np.abs(values % period - period / 2))


def _channels_of(colour: int) -> Array:
    return 255 * np.array(shares_of(colour), np.float32)[:, None, None]


def _shares(where: Array) -> Array:
    return where.astype(np.float32) if where.dtype == bool else np.clip(where, 0, 1).astype(np.float32)

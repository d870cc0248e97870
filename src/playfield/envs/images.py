"""Grey, flatten, resize and stack uint8 images, in one compiled pass over each."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from playfield.config.sensing import Sensing
from playfield.kit.compiling import compiled
from playfield.kit.threads import map_slices
from playfield.spec.behavior import Sensor
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Array

MAX_IMAGE_BYTES = 2**24
_PIXELS_PER_THREAD = 400_000  # fewer take about as long as waking a thread
_RED, _GREEN, _BLUE = np.uint16(77), np.uint16(150), np.uint16(29)  # Rec. 601's luma, in 256ths


class ImageFilter:
    """Makes `sensor` out of `source`."""

    def __init__(self, source: Sensor, sensing: Sensing, threads: int = 1) -> None:
        height, width, channels = source.shape
        if sensing.grey and channels not in (1, 3):
            raise PlayfieldError(f"Only RGB can be turned grey, and '{source.name}' has {channels} channels.")
        rows, columns = sensing.size or (height, width)
        kept = 1 if sensing.grey else channels
        shape = rows, columns, kept * sensing.stack
        self.sensor = replace(source, shape=shape, stack=source.stack * sensing.stack, is_raw=False)
        if self.sensor.size > MAX_IMAGE_BYTES:
            raise PlayfieldError(f"sensing makes '{source.name}' {list(self.sensor.shape)}; the limit is 16M values.")
        self._taps = (*_area_taps(height, rows), *_area_taps(width, columns))
        self._shades = np.array(sensing.flatten or (0, 0), np.uint8)
        self._push = compiled(_pusher(source.shape, (rows, columns, kept), sensing.stack, self._taps[3].shape[1]))
        self._threads, self._fewest = threads, 1 + _PIXELS_PER_THREAD // (height * width)

    def push(self, images: Array, stacks: Array, rows: Array) -> None:
        """Make `images[i]` the newest frame of `stacks[rows[i]]`."""
        images = self.sensor.converted(images)
        flat, targets = np.ascontiguousarray(images).reshape(len(images), -1), stacks.reshape(len(stacks), -1)

        def push(part: slice) -> None:
            self._push(flat[part], targets, rows[part], self._shades, *self._taps)

        map_slices(push, len(images), self._threads, self._fewest)


def _area_taps(before: int, after: int) -> tuple[Array, Array]:
    """For each new pixel along one side: the first old pixel under it, and the share of it that each covers."""
    edges = np.arange(after + 1) * before / after
    count = int((np.ceil(edges[1:]) - np.floor(edges[:-1])).max())
    firsts = np.minimum(edges[:-1].astype(np.int64), before - count)
    old = firsts[:, None] + np.arange(count)
    overlaps = np.minimum(old + 1, edges[1:, None]) - np.maximum(old, edges[:-1, None])
    return firsts.astype(np.uint64), (overlaps.clip(0) * after / before).astype(np.float32)


def _pusher(before: tuple[int, ...], after: tuple[int, ...], stack: int, column_taps: int) -> Callable[..., None]:
    """Sizes are compiled in as constants, which turns the loops into vector operations."""
    (height, width, channels), (new_height, new_width, kept) = before, after
    resizes, line, new_line = before[:2] != after[:2], width * kept, new_width * kept
    step = width // new_width if width % new_width == 0 else 0  # between the columns' first taps, if that is even

    def push(
        images: Array,
        stacks: Array,
        rows: Array,
        shades: Array,
        first_rows: Array,
        row_shares: Array,
        first_columns: Array,
        column_shares: Array,
    ) -> None:
        full, sums = np.empty(height * line, np.uint8), np.empty(line, np.float32)
        frame = np.empty(new_height * new_line, np.uint8) if resizes else full
        low, high = shades[0], shades[1]
        for index in range(len(images)):
            image, target = images[index], stacks[rows[index]]
            for i in range(height * line):
                shade = image[i]
                if kept != channels:
                    luma = _RED * image[3 * i] + _GREEN * image[3 * i + 1] + _BLUE * image[3 * i + 2]
                    shade = np.uint8(np.uint16(luma + np.uint16(128)) >> np.uint16(8))
                full[i] = low if (low <= shade) & (shade <= high) else shade
            for row in range(new_height if resizes else 0):
                sums[:] = 0.5  # rounds, since the shares add up to 1
                for tap in range(row_shares.shape[1]):
                    old, share = full[(int(first_rows[row]) + tap) * line :], row_shares[row, tap]
                    for i in range(line):
                        sums[i] += share * np.float32(old[i])
                new = frame[row * new_line :]
                for column in range(new_width):
                    first = column * step if step else int(first_columns[column])
                    for channel in range(kept):
                        total = np.float32(0)
                        for tap in range(column_taps):
                            share = np.float32(1 / column_taps) if step else column_shares[column, tap]
                            total += share * sums[(first + tap) * kept + channel]
                        new[column * kept + channel] = np.int32(total)
            for pixel in range(new_height * new_width):
                for channel in range(kept * (stack - 1)):
                    target[pixel * kept * stack + channel] = target[pixel * kept * stack + channel + kept]
                for channel in range(kept):
                    target[(pixel * stack + stack - 1) * kept + channel] = frame[pixel * kept + channel]

    return push

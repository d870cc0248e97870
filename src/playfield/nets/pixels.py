"""Turn uint8 images into bfloat16 blocks of pixels, in one compiled pass.

A first convolution has two or three channels, which leave a processor's vectors nearly empty. Taking each block of
stride x stride pixels as one, with that many times the channels, is the same sum in about half the time.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
import torch
from torch import Tensor

from playfield.kit.compiling import compiled
from playfield.spec.steps import Array


def as_blocks(images: Tensor, side: int, zero: int) -> Tensor:
    """[batch, height // side, width // side, side x side x channels], less `zero`. Pixels left over are dropped."""
    count, height, width, channels = images.shape
    rows, columns = height // side, width // side
    blocks = images.new_empty((count, rows, columns, side * side * channels), dtype=torch.bfloat16)
    if not images.is_cpu:
        whole = images[:, : rows * side, : columns * side].unflatten(2, (columns, side)).unflatten(1, (rows, side))
        blocks.view(count, rows, columns, side, side, channels).copy_(whole.transpose(2, 3))
        return blocks.sub_(zero) if zero else blocks
    if count:
        source, target = images.contiguous().numpy(), blocks.view(torch.uint16).numpy()
        _kernel(height, width, channels, side)(source.reshape(count, -1), zero, target.reshape(count, -1))
    return blocks


@cache
def _kernel(height: int, width: int, channels: int, side: int) -> Callable[[Array, int, Array], None]:
    """Sizes are compiled in as constants, which turns the loops into vector operations."""
    line, run, columns = width * channels, side * channels, width // side

    def convert(images: Array, zero: int, blocks: Array) -> None:
        values, halves = np.empty(side * line, np.float32), np.empty(side * line, np.uint16)
        bits = values.view(np.uint32)
        for index in range(len(images)):
            for band in range(height // side):
                source, target = images[index, band * side * line :], blocks[index, band * columns * side * run :]
                for i in range(side * line):
                    values[i] = np.float32(source[i]) - np.float32(zero)
                for i in range(side * line):
                    halves[i] = bits[i] >> 16  # exact, since bfloat16 holds whole numbers up to 256
                for column in range(columns):
                    for row in range(side):
                        for i in range(run):
                            target[(column * side + row) * run + i] = halves[row * line + column * run + i]

    return compiled(convert)

"""The letters that rasterisers stamp, drawn once from the typeface that comes with Pillow."""

import string
from functools import cache
from typing import NamedTuple

import numpy as np

from playfield.spec.steps import Array

# In a glyph's cells: a capital's height, the row that its middle is on, and the column that the pen starts in.
CAPITAL, MIDDLE, MARGIN = 46, 44, 4
ROWS, COLUMNS = 96, 80
_SIZE, _BOLDNESS = 64, 1


class Font(NamedTuple):
    glyphs: Array  # [128, ROWS, COLUMNS]: coverage, from 0 to 255
    inked: Array  # [128, ROWS]: whether a row has any
    widths: Array  # [128]: how many columns the pen moves on


class SummedFont(NamedTuple):
    """Gives the ink in any rectangle of a glyph from its corners."""

    sums: Array  # [128, ROWS + 1, COLUMNS + 1]: how many cells are inked above and to the left
    boxes: Array  # [128, (left, top, right, bottom)] of the ink
    widths: Array


def summed(font: Font) -> SummedFont:
    sums, boxes = np.zeros((128, ROWS + 1, COLUMNS + 1), np.float32), np.zeros((128, 4))
    for code in np.flatnonzero(font.inked.any(axis=1)):
        rows, columns = np.nonzero(font.glyphs[code])
        sums[code, 1:, 1:] = font.glyphs[code].cumsum(axis=0).cumsum(axis=1) / 255
        boxes[code] = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
    return SummedFont(sums, boxes, font.widths)


def blank_font() -> Font:
    """For pictures that need no text, and so no Pillow."""
    return Font(np.zeros((128, ROWS, COLUMNS), np.uint8), np.zeros((128, ROWS), np.bool_), np.zeros(128))


@cache
def default_font() -> Font:
    from PIL import Image, ImageDraw, ImageFont

    typeface, font = ImageFont.load_default(_SIZE), blank_font()
    for code in range(32, 127):
        letter, image = chr(code), Image.new("L", (COLUMNS, ROWS))
        # Digits share one width, so that a changing number stays still.
        width = max(map(typeface.getlength, string.digits if letter.isdigit() else letter)) + 2 * _BOLDNESS
        pen = (MARGIN + width / 2, MIDDLE + CAPITAL / 2 - _BOLDNESS)
        ImageDraw.Draw(image).text(pen, letter, 255, typeface, anchor="ms", stroke_width=_BOLDNESS)
        font.glyphs[code], font.widths[code] = np.asarray(image), width
    font.inked[:] = font.glyphs.any(axis=2)
    return font

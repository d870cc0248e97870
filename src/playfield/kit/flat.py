"""The flat rasteriser: turns a scene into pixels, from Python by way of `compiled` or from inside compiled code.

Each row of pixels is several rows of samples, each shifted sideways by a different part of a pixel. A convex shape
covers one run of each row, so painting is vector stores. A sample is on exactly one side of an edge that two shapes
share, which leaves no seam. The picture is made in bands of rows that stay in the processor's cache.
"""

import math
from typing import NamedTuple

import numpy as np

from playfield.kit.compiling import borrowed
from playfield.kit.font import CAPITAL, COLUMNS, MARGIN, MIDDLE, ROWS, Font, blank_font
from playfield.kit.geometry import turned
from playfield.kit.scene import SCREEN_SPAN, Scene
from playfield.spec.steps import Array

_BAND_SAMPLES = 96 * 1024
_RED_BLUE, _GREEN = np.uint32(0xFF00FF), np.uint32(0x00FF00)  # far enough apart to add and multiply in one word


class Canvas(NamedTuple):
    """Working space for one thread. Positions are in pixels from the top left, before the scene's stretch."""

    samples: int  # in a pixel
    band: Array  # [rows of samples, width] colours
    shifts: Array  # [rows of samples]: where in its pixel each of the row's samples is
    lefts: Array  # [rows of samples]: the current shape's outline
    rights: Array
    runs: Array  # [(first column, end column), rows of samples]
    sums: Array  # [(red and blue, green), width]
    points: Array  # the scene's, [points, 2]
    sizes: Array  # the scene's, [shapes]
    visible: Array  # [shapes, (shape, first row of samples, end row)]
    font: Font


def new_canvas(
    scene: Scene, width: int, samples: int = 1, font: Font | None = None, band_samples: int = _BAND_SAMPLES
) -> Canvas:
    """For pictures of this width. One sample gives hard edges, and 5, 8 or 13 spread evenly over a pixel."""
    if not 1 <= samples <= 256:
        raise ValueError(f"A pixel takes 1 to 256 samples, not {samples}.")
    pixel_rows = max(band_samples // (width * samples), 1)
    rows, shapes = pixel_rows * samples, len(scene.colours)
    golden_steps = np.arange(samples) * (math.sqrt(5) - 1) / 2 % 1
    return Canvas(
        samples=samples,
        band=np.zeros((rows, width), np.uint32),
        shifts=np.tile((golden_steps.argsort().argsort() + 0.5) / samples, pixel_rows),
        lefts=np.zeros(rows),
        rights=np.zeros(rows),
        runs=np.zeros((2, rows), np.int32),
        sums=np.zeros((2, width), np.uint32),
        points=np.zeros(scene.points.shape),
        sizes=np.zeros(shapes),
        visible=np.zeros((shapes, 3), np.int64),
        font=font or blank_font(),
    )


def rasterise(scene: Scene, canvas: Canvas, pixels: Array) -> None:
    """Paint uint8 [height, width, 3] `pixels`. A shape with a negative size, a NaN or an infinity is left out."""
    canvas = borrowed(canvas)
    band, all_rows, count = canvas.band, len(pixels) * canvas.samples, project(scene, canvas, pixels)
    for top in range(0, all_rows, len(band)):
        rows = min(len(band), all_rows - top)
        for row in range(rows):
            _fill(band, row, 0, band.shape[1], scene.background)
        finish_band(scene, canvas, count, top, rows, pixels)


def finish_band(scene: Scene, canvas: Canvas, count: int, top: int, rows: int, pixels: Array) -> None:
    """Paint the `count` projected shapes over the band, which starts at row `top` of samples, and make its pixels."""
    visible, samples = canvas.visible, canvas.samples
    for index in range(count):
        shape, first, end = visible[index, 0], max(visible[index, 1] - top, 0), min(visible[index, 2] - top, rows)
        if first >= end:
            continue
        if is_text(scene, shape):
            _paint_text(scene, canvas, shape, top, first, end)
        else:
            _paint_polygon(scene, canvas, shape, top, first, end)
    for row in range(0, rows, samples):
        _average(canvas.band, row, samples, canvas.sums, pixels[(top + row) // samples])


def is_text(scene: Scene, shape: int) -> bool:
    return scene.first_letter[shape + 1] > scene.first_letter[shape]


def next_index(position: float, low: int, high: int) -> int:
    """The first whole number at or after `position`, kept from `low` to `high` even if that is huge or NaN."""
    position = position if position > low else low
    return int(np.int32(np.ceil(position if position < high else high)))


def project(scene: Scene, canvas: Canvas, pixels: Array) -> int:
    """Move the shapes to pixels, list those that touch the picture, and return how many do."""
    points, sizes, visible, samples = canvas.points, canvas.sizes, canvas.visible, canvas.samples
    height, width, channels = pixels.shape
    if width != canvas.band.shape[1] or channels != 3 or len(scene.colours) != len(visible):
        raise ValueError("The canvas was made for another picture or scene.")
    count = 0
    for shape in range(scene.count):
        sizes[shape], left, top, right, bottom = project_shape(scene, shape, width, height, points)
        first = next_index(top * samples - 0.5, 0, height * samples)
        end = next_index(bottom * samples - 0.5, 0, height * samples)
        if sizes[shape] >= 0 and first < end and right >= 0 and left * scene.stretch <= width:
            visible[count, 0], visible[count, 1], visible[count, 2] = shape, first, end
            count += 1
    return count


def project_shape(
    scene: Scene, shape: int, width: int, height: int, points: Array
) -> tuple[float, float, float, float, float]:
    """Write its `points` in pixels. Return its size, which is -1 if any of it isn't finite, and its four bounds."""
    view = scene.camera
    centre_x, centre_z, span, cosine, sine = view[0], view[1], view[2], view[3], view[4]
    if scene.on_screen[shape]:
        centre_x, centre_z, span, cosine, sine = 0.0, 0.0, SCREEN_SPAN, 1.0, 0.0
    scale, middle = min(width, height) / span, width / 2 / scene.stretch
    size = scene.sizes[shape] * scale
    left, right, top, bottom, total = math.inf, -math.inf, math.inf, -math.inf, size
    for index in between(scene.first_point[shape], scene.first_point[shape + 1]):
        x, z = turned(scene.points[index, 0] - centre_x, scene.points[index, 1] - centre_z, cosine, -sine)
        x, y = middle + x * scale, height / 2 - z * scale
        points[index, 0], points[index, 1] = x, y
        left, right, top, bottom, total = min(left, x), max(right, x), min(top, y), max(bottom, y), total + x + y
    if is_text(scene, shape):
        left, right = -math.inf, math.inf
    return size if abs(total) < math.inf else -1.0, left - size, top - size, right + size, bottom + size


def _paint_polygon(scene: Scene, canvas: Canvas, shape: int, top: int, first: int, end: int) -> None:
    """Paint rows `first` to `end` of the band, which starts at the picture's row `top`."""
    band, lefts, rights, points, samples = canvas.band, canvas.lefts, canvas.rights, canvas.points, canvas.samples
    for row in between(first, end):
        lefts[row], rights[row] = math.inf, -math.inf
    radius, start, stop = canvas.sizes[shape], scene.first_point[shape], scene.first_point[shape + 1]
    for corner in range(start, stop):
        other = corner + 1 if corner + 1 < stop else start
        x0, y0, x1, y1 = points[corner, 0], points[corner, 1], points[other, 0], points[other, 1]
        if radius > 0:
            _add_disc(lefts, rights, x0, y0 * samples - 0.5 - top, radius, samples, first, end)
        if y0 == y1:
            continue
        if y0 > y1:  # the same arithmetic for both shapes that share an edge
            x0, y0, x1, y1 = x1, y1, x0, y0
        outwards = radius / math.sqrt((x1 - x0) ** 2 + (y1 - y0) ** 2)
        for side in range(-1, 2 if radius > 0 else 0, 2):
            x, y = side * outwards * (y1 - y0), side * outwards * (x0 - x1)
            row0, row1 = (y0 + y) * samples - 0.5 - top, (y1 + y) * samples - 0.5 - top
            _add_edge(lefts, rights, x0 + x, row0, x1 + x, row1, first, end)

    colour, runs, width = scene.colours[shape], canvas.runs, band.shape[1]
    opacity, stretch = opacity_of(colour), scene.stretch
    for row in between(first, end):  # a loop of its own, which becomes vector operations
        runs[0, row] = next_index(lefts[row] * stretch - canvas.shifts[row], 0, width)
        runs[1, row] = next_index(rights[row] * stretch - canvas.shifts[row], 0, width)
    for row in range(first, end):
        if opacity == 256:
            _fill(band, row, runs[0, row], runs[1, row], colour)
        else:
            for column in between(runs[0, row], runs[1, row]):
                band[row, column] = blend(band[row, column], colour, opacity)


def _add_edge(
    lefts: Array, rights: Array, x0: float, row0: float, x1: float, row1: float, first: int, end: int
) -> None:
    slope = (x1 - x0) / (row1 - row0)
    for row in between(next_index(row0, first, end), next_index(row1, first, end)):
        x = x0 + (np.int32(row) - row0) * slope  # only int32 converts in vectors before AVX-512
        lefts[row], rights[row] = min(lefts[row], x), max(rights[row], x)


def _add_disc(
    lefts: Array, rights: Array, x: float, middle: float, radius: float, samples: int, first: int, end: int
) -> None:
    reach = radius * samples
    for row in between(next_index(middle - reach, first, end), next_index(middle + reach, first, end)):
        half = math.sqrt(abs(reach * reach - (np.int32(row) - middle) ** 2)) / samples
        lefts[row], rights[row] = min(lefts[row], x - half), max(rights[row], x + half)


def _paint_text(scene: Scene, canvas: Canvas, shape: int, top: int, first: int, end: int) -> None:
    band, (glyphs, inked, widths) = canvas.band, canvas.font
    colour, start, stop = scene.colours[shape], scene.first_letter[shape], scene.first_letter[shape + 1]
    cell = canvas.sizes[shape] / CAPITAL  # in pixels
    pen, middle = text_start(scene, shape, canvas.points, widths, cell), canvas.points[scene.first_point[shape], 1]
    for index in range(start, stop):
        letter = scene.letters[index]
        left = next_index((pen - MARGIN * cell) * scene.stretch - 1, 0, band.shape[1])
        right = next_index((pen + (widths[letter] + MARGIN) * cell) * scene.stretch, 0, band.shape[1])
        for row in range(first, end):
            glyph_row = next_index(((top + row + 0.5) / canvas.samples - middle) / cell + MIDDLE - 1, 0, ROWS - 1)
            for column in range(left, right if inked[letter, glyph_row] else left):
                x = (column + canvas.shifts[row]) / scene.stretch
                glyph_column = next_index((x - pen) / cell + MARGIN - 1, 0, COLUMNS - 1)
                coverage = glyphs[letter, glyph_row, glyph_column]
                if coverage > 0:
                    opacity = np.uint32(opacity_of(colour) * coverage // 255)
                    band[row, column] = blend(band[row, column], colour, opacity)
        pen += widths[letter] * cell


def text_start(scene: Scene, shape: int, points: Array, widths: Array, cell: float) -> float:
    """Where the pen begins a projected text, if a glyph's cell is this many pixels wide."""
    pen: float = points[scene.first_point[shape], 0]
    for index in range(scene.first_letter[shape], scene.first_letter[shape + 1]):
        pen -= widths[scene.letters[index]] * cell * (scene.aligns[shape] + 1) / 2
    return pen


def between(start: int, stop: int) -> range:
    """Unsigned, which spares each index a check for wrapping round and lets the loop become vector operations."""
    return range(np.uint64(start), np.uint64(stop))


def opacity_of(colour: np.uint32) -> np.uint32:
    """From 0 to 256."""
    return np.uint32(((255 - (colour >> 24)) * 256 + 127) // 255)


def blend(under: np.uint32, over: np.uint32, opacity: np.uint32) -> np.uint32:
    rest = np.uint32(256 - opacity)
    red_blue = np.uint32((under & _RED_BLUE) * rest + (over & _RED_BLUE) * opacity + np.uint32(0x800080))
    green = np.uint32((under & _GREEN) * rest + (over & _GREEN) * opacity + np.uint32(0x008000))
    return np.uint32(red_blue >> np.uint32(8) & _RED_BLUE | green >> np.uint32(8) & _GREEN)


def _fill(band: Array, row: int, left: int, right: int, colour: np.uint32) -> None:
    for column in between(left, right):
        band[row, column] = colour


def _average(band: Array, first: int, samples: int, sums: Array, pixels: Array) -> None:
    """Make a row of pixels from the rows of samples that start at `first`."""
    values = pixels.reshape(-1)
    if samples == 1:
        for column in range(len(pixels)):
            colour = band[first, column]
            values[3 * column], values[3 * column + 1], values[3 * column + 2] = colour >> 16, colour >> 8, colour
        return
    for column in range(len(pixels)):
        sums[0, column] = sums[1, column] = 0
    for row in range(first, first + samples):
        for column in range(len(pixels)):
            sums[0, column] += band[row, column] & _RED_BLUE
            sums[1, column] += band[row, column] & _GREEN
    share, half = np.float32(1 / samples), np.float32(0.5)
    for column in range(len(pixels)):
        red_blue, green = sums[0, column], sums[1, column]
        values[3 * column] = np.int32(np.float32(np.uint16(red_blue >> 16)) * share + half)
        values[3 * column + 1] = np.int32(np.float32(np.uint16(green >> 8)) * share + half)
        values[3 * column + 2] = np.int32(np.float32(np.uint16(red_blue)) * share + half)

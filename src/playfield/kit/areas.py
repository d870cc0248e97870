"""The flat rasteriser for image sensors: a shape takes the exact area that it covers of each pixel.

Each edge notes how the covered area changes from a pixel to the one below, and sums down the columns give the areas.
Shapes go from front to back, and each takes its area out of what is left of a pixel, so those that adjoin leave no
seam. The picture is kept in narrow upright strips, which makes a shape's rows one short loop of vector operations.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba.core import cgutils, types
from numba.extending import intrinsic

from playfield.kit.compiling import borrowed
from playfield.kit.flat import between, is_text, next_index, opacity_of, project_shape, text_start
from playfield.kit.font import CAPITAL, COLUMNS, MARGIN, MIDDLE, ROWS, Font, SummedFont, blank_font, summed
from playfield.kit.scene import Scene
from playfield.spec.steps import Array

EXACT = 0  # as a game's `camera_samples`, chooses this rasteriser

_LANES = 16  # pixels across a strip
_SPARE_ROWS = 4  # of a strip: one above the picture, and three below
_WHOLE = 256  # a pixel's area, for colours
_ARC_ERROR, _MOST_ARCS = 0.01, 256  # pixels between a round corner and its chords, and the most in a circle
_BITS = 16
_ONE = 1 << _BITS  # a pixel's side or area, for edges: whole numbers are quicker, and cancel exactly
_U32, _U64 = np.uint32, np.uint64

Bounds = tuple[int, int, int, int]  # the first column and row, and the end ones


class Canvas(NamedTuple):
    """Working space for one thread. The first three are [strips x rows x lanes], and are zero between pictures."""

    changes: Array  # in the current shape's area, from the pixel above
    red_blue: Array  # the sums of colour times area, in 16 bits each
    taken_green: Array  # the sum of the areas, and of green times area
    strips: Array  # [strips x rows x lanes x 3]: the finished pixels
    columns: Array  # [width + 2]: where each one's first pixel is in those; the spare two are only ever given 0
    points: Array  # the scene's, [points, 2], in pixels from the top left, before the scene's stretch
    outline: Array  # of a shape with round corners
    font: SummedFont
    height: int


def new_canvas(scene: Scene, width: int, height: int, font: Font | None = None) -> Canvas:
    strip, columns = (height + _SPARE_ROWS) * _LANES, np.minimum(np.arange(width + 2), width - 1)
    size = -(-width // _LANES) * strip
    return Canvas(
        changes=_aligned_zeros(size, np.int32),
        red_blue=_aligned_zeros(size, _U32),
        taken_green=_aligned_zeros(size, _U32),
        strips=_aligned_zeros(3 * size, np.uint8),
        columns=(columns // _LANES * strip + _LANES + columns % _LANES).astype(_U64),
        points=np.zeros(scene.points.shape),
        outline=np.zeros((2 * len(scene.points) + _MOST_ARCS, 2)),
        font=summed(font or blank_font()),
        height=height,
    )


def _aligned_zeros(size: int, kind: type) -> Array:
    """Starting on a cache line, so that no row of a strip straddles two."""
    spare: Array = np.zeros(size + 64, kind)
    return spare[-spare.ctypes.data % 64 // spare.itemsize :][:size]


def rasterise(scene: Scene, canvas: Canvas, pixels: Array) -> None:
    """Paint uint8 [height, width, 3] `pixels`. A shape with a negative size, a NaN or an infinity is left out."""
    canvas, (height, width, channels) = borrowed(canvas), pixels.shape
    if (height, width + 2, channels, len(scene.points)) != (canvas.height, len(canvas.columns), 3, len(canvas.points)):
        raise ValueError("The canvas was made for another picture or scene.")
    for shape in range(scene.count - 1, -1, -1):
        size, left, top, right, bottom = project_shape(scene, shape, width, height, canvas.points)
        bounds = (
            _cell(left * scene.stretch, 0, width),
            _cell(top, 0, height),
            next_index(right * scene.stretch, 0, width),
            next_index(bottom, 0, height),
        )
        if size >= 0 and bounds[0] < bounds[2] and bounds[1] < bounds[3]:
            if is_text(scene, shape):
                bounds = _add_text(scene, canvas, shape, size, bounds)
            else:
                _add_polygon(scene, canvas, shape, size, bounds)
            _paint(canvas, bounds, scene.colours[shape])
    _finish(canvas, scene.background, pixels)


def _within(position: float, low: float, high: float) -> float:
    """Kept from `low` to `high`, even if it is NaN."""
    position = position if position > low else low
    return position if position < high else high


def _cell(position: float, low: int, high: int) -> int:
    return int(_within(position, low, high))


def _add_polygon(scene: Scene, canvas: Canvas, shape: int, radius: float, bounds: Bounds) -> None:
    corners = canvas.points[scene.first_point[shape] : scene.first_point[shape + 1]]
    if radius > 0:
        corners = canvas.outline[: _round_corners(corners, radius, canvas.outline)]
    x0, y0 = corners[-1, 0] * scene.stretch, corners[-1, 1]
    for corner in between(0, len(corners)):
        x1, y1 = corners[corner, 0] * scene.stretch, corners[corner, 1]
        _add_edge(canvas, x0, y0, x1, y1, bounds)
        x0, y0 = x1, y1


def _add_edge(canvas: Canvas, x0: float, y0: float, x1: float, y1: float, bounds: Bounds) -> None:
    """Add what is below an edge that goes right, and take away what is below one that goes left."""
    (left, top, right, bottom), sign = bounds, 1 if x0 < x1 else -1
    x0, y0, x1, y1 = (x0, y0, x1, y1) if x0 < x1 else (x1, y1, x0, y0)
    if not min(x1, right) - max(x0, left) > 2 / _ONE:
        return
    if x0 < left or x1 > right or min(y0, y1) < top or max(y0, y1) > bottom:
        x0, y0, x1, y1 = _clip(canvas, x0, y0, x1, y1, sign, bounds)
    start_x, start_y, end_x, end_y = _fixed(x0), _fixed(y0), _fixed(x1), _fixed(y1)
    if start_x == end_x:
        return
    if abs(end_y - start_y) <= end_x - start_x:
        _add_by_columns(canvas, start_x, start_y, end_x, end_y, sign)
    else:
        _add_by_rows(canvas, start_x, start_y, end_x, end_y, sign)


def _fixed(value: float) -> int:
    return int(value * _ONE)


def _clip(
    canvas: Canvas, x0: float, y0: float, x1: float, y1: float, sign: int, bounds: Bounds
) -> tuple[float, float, float, float]:
    """Add the part of an edge that passes above the bounds, and return the part within them."""
    (left, top, right, bottom), slope = bounds, (y1 - y0) / (x1 - x0)
    first, last, run = max(x0, left), min(x1, right), 1 / math.copysign(max(abs(slope), 1e-100), slope)
    at_top, at_bottom = _within(x0 + (top - y0) * run, first, last), _within(x0 + (bottom - y0) * run, first, last)
    start, end = (first, at_top) if run > 0 else (at_top, last)
    for column in between(int(start), math.ceil(end)):
        width = _fixed(min(column + 1.0, end)) - _fixed(max(column + 0.0, start))
        canvas.changes[canvas.columns[column] + _U64(top * _LANES)] += sign * width
    start, end = min(at_top, at_bottom), max(at_top, at_bottom)
    return start, _within(y0 + (start - x0) * slope, top, bottom), end, _within(y0 + (end - x0) * slope, top, bottom)


def _add_by_columns(canvas: Canvas, x0: int, y0: int, x1: int, y1: int, sign: int) -> None:
    """An edge that crosses at most two pixels of a column."""
    changes, lanes, x, y = canvas.changes, _U64(_LANES), x0, y0
    slope = int((y1 - y0) / (x1 - x0) * _ONE**2)
    spread = int(sign * (x1 - x0) / max(abs(y1 - y0), 1) * _ONE / 2)  # a triangle's area, over its height squared
    for column in range(x0 >> _BITS, (x1 + _ONE - 1) >> _BITS):
        next_x = min((column + 1) << _BITS, x1)
        next_y = y0 + ((next_x - x0) * slope >> (2 * _BITS))
        level, width = min(y, next_y) & -_ONE, sign * (next_x - x)
        above = width * (y + next_y - 2 * level) >> (_BITS + 1)  # the area above the edge, in both pixels
        beyond = max(max(y, next_y) - level - _ONE, 0)
        spilt = beyond * beyond * spread >> (2 * _BITS)  # the triangle of that in the lower one
        place = canvas.columns[_U64(column)] + _U64(level >> _BITS) * lanes
        changes[place] += width - above + spilt
        changes[place + lanes] += above - 2 * spilt
        changes[place + lanes + lanes] += spilt
        x, y = next_x, next_y


def _add_by_rows(canvas: Canvas, x0: int, y0: int, x1: int, y1: int, sign: int) -> None:
    """An edge that crosses at most two pixels of a row."""
    changes, lanes, falls = canvas.changes, _U64(_LANES), y0 < y1
    slope, run = int((y1 - y0) / (x1 - x0) * _ONE), int((x1 - x0) / (y1 - y0) * _ONE**2)
    x, y, end = x0 if falls else x1, min(y0, y1), max(y0, y1)
    for row in range(y >> _BITS, (end + _ONE - 1) >> _BITS):
        next_y = min((row + 1) << _BITS, end)
        next_x = x0 + ((next_y - y0) * run >> (2 * _BITS))
        start, stop, depth = min(x, next_x), max(x, next_x), (y if falls else next_y) - (row << _BITS)
        split = min((start & -_ONE) + _ONE, stop)
        for column, width in ((start >> _BITS, split - start), ((start >> _BITS) + 1, stop - split)):
            next_depth = depth + (slope * width >> _BITS)
            place = canvas.columns[_U64(column)] + _U64(row) * lanes
            above = sign * width * (depth + next_depth) >> (_BITS + 1)
            changes[place] += sign * width - above
            changes[place + lanes] += above
            depth = next_depth
        x, y = next_x, next_y


def _round_corners(corners: Array, radius: float, outline: Array) -> int:
    """Write the outline of a convex polygon grown by `radius`, and return how many points it has."""
    area, way_x, way_y = 0.0, 0.0, 0.0
    for corner in range(len(corners)):
        x, y = corners[corner, 0] - corners[corner - 1, 0], corners[corner, 1] - corners[corner - 1, 1]
        area += y * (corners[corner, 0] + corners[corner - 1, 0])
        if x != 0 or y != 0:
            way_x, way_y = x, y
    side, is_disc = math.copysign(1.0, area), way_x == 0 and way_y == 0
    widest, count = _within(math.sqrt(8 * _ARC_ERROR / radius), math.tau / _MOST_ARCS, math.tau / 16), 0
    for corner in range(1 if is_disc else len(corners)):
        x, y = corners[corner, 0] - corners[corner - 1, 0], corners[corner, 1] - corners[corner - 1, 1]
        if x != 0 or y != 0 or is_disc:
            turn = math.tau if is_disc else abs(math.atan2(way_x * y - way_y * x, way_x * x + way_y * y))
            arcs, start = next_index(turn / widest, 1, _MOST_ARCS), math.atan2(-side * way_x, side * way_y)
            for arc in range(min(arcs + 1, len(outline) - count)):
                angle = start + side * turn * arc / arcs
                outline[count, 0] = corners[corner - 1, 0] + radius * math.cos(angle)
                outline[count, 1] = corners[corner - 1, 1] + radius * math.sin(angle)
                count += 1
            way_x, way_y = x, y
    return count


def _add_text(scene: Scene, canvas: Canvas, shape: int, height: float, bounds: Bounds) -> Bounds:
    """Return the part of `bounds` that its letters touch."""
    changes, (sums, boxes, widths), (left, top, right, bottom) = canvas.changes, canvas.font, bounds
    cell, middle = height / CAPITAL, canvas.points[scene.first_point[shape], 1]
    pen, cell_width = text_start(scene, shape, canvas.points, widths, cell) * scene.stretch, cell * scene.stretch
    touched = right, bottom, left, top
    for index in range(scene.first_letter[shape], scene.first_letter[shape + 1]):
        letter = scene.letters[index]
        x, y, box = pen - MARGIN * cell_width, middle - MIDDLE * cell, boxes[letter]
        first, end = _cell(x + box[0] * cell_width, left, right), next_index(x + box[2] * cell_width, left, right)
        first_row, end_row = _cell(y + box[1] * cell, top, bottom), next_index(y + box[3] * cell, top, bottom)
        for column in range(first, end):
            start, stop = (column - x) / cell_width, (column + 1 - x) / cell_width
            place, above, area = canvas.columns[column] + _U64(first_row * _LANES), 0.0, 0
            for row in range(first_row, end_row + 1):
                total = _ink(sums, letter, stop, (row - y) / cell) - _ink(sums, letter, start, (row - y) / cell)
                if row > first_row:
                    next_area = _fixed(_within((total - above) * cell * cell_width, 0.0, 1.0))
                    changes[place] += next_area - area
                    area, place = next_area, place + _U64(_LANES)
                above = total
            changes[place] -= area
            touched = min(touched[0], first), min(touched[1], first_row), max(touched[2], end), max(touched[3], end_row)
        pen += widths[letter] * cell_width
    return touched


def _ink(sums: Array, letter: int, x: float, y: float) -> float:
    """How many of a glyph's cells are inked to the left of x and above y."""
    column, row = _U64(_cell(x, 0, COLUMNS - 1)), _U64(_cell(y, 0, ROWS - 1))
    across, down, one = min(max(x - column, 0.0), 1.0), min(max(y - row, 0.0), 1.0), _U64(1)
    upper = sums[letter, row, column] * (1 - across) + sums[letter, row, column + one] * across
    lower = sums[letter, row + one, column] * (1 - across) + sums[letter, row + one, column + one] * across
    return upper + (lower - upper) * down


def _paint(canvas: Canvas, bounds: Bounds, colour: np.uint32) -> None:
    """Sum the changes into areas, give them the colour, and leave the changes zero again."""
    changes, red_blue, taken_green = canvas.changes, canvas.red_blue, canvas.taken_green
    (left, top, right, bottom), (own_red_blue, own_green), opacity = bounds, _parts(colour), opacity_of(colour)
    for column in range(left - left % _LANES, right, _LANES):
        start = canvas.columns[_U64(column)] - _U64(_LANES)
        last = start + _U64(bottom * _LANES)
        for above in between(start + _U64(top * _LANES), last):
            place = above + _U64(_LANES)
            area = np.int32(changes[above] + changes[place])  # negative if the corners go anticlockwise
            changes[above], changes[place] = 0, area
            share = _over_256(min(_over_256(abs(area)), _untaken(taken_green[place])) * opacity)
            red_blue[place] += _U32(share * own_red_blue)
            taken_green[place] += _U32(share * own_green)
        for lane in between(0, _SPARE_ROWS * _LANES):
            changes[last + lane] = 0


def _over_256(value: Any) -> np.uint32:
    return _U32(_U32(_U32(value) + _U32(128)) >> _U32(8))  # the casts keep vectors from widening to 64 bits


def _untaken(taken_green: np.uint32) -> np.uint32:
    return _U32(_WHOLE - (taken_green >> _U32(16)))


def _parts(colour: np.uint32) -> tuple[np.uint32, np.uint32]:
    """What a unit of area adds to `red_blue` and to `taken_green`."""
    return _U32(colour & 0xFF00FF), _U32(colour >> 8 & 0xFF | 0x10000)


def _finish(canvas: Canvas, background: np.uint32, pixels: Array) -> None:
    """Give the background what is left of each pixel."""
    red_blue, taken_green, strips, (height, width, _) = canvas.red_blue, canvas.taken_green, canvas.strips, pixels.shape
    own_red_blue, own_green = _parts(background)
    for place in range(len(red_blue)):
        share = _untaken(taken_green[place])
        both = _U32(red_blue[place] + share * own_red_blue + _U32(0x800080))
        green = _U32(taken_green[place] + share * own_green + _U32(0x80))
        strips[3 * place], strips[3 * place + 1], strips[3 * place + 2] = both >> 24, green >> 8, both >> 8
        red_blue[place] = taken_green[place] = 0
    values = pixels.reshape(-1)
    for column in range(0, width, _LANES):
        for row in range(height):
            source, target = 3 * (np.int64(canvas.columns[column]) + row * _LANES), 3 * (row * width + column)
            if column + _LANES <= width:  # a constant length becomes a few vector moves
                _copy(strips, source, values, target, 3 * _LANES)
            else:
                _copy(strips, source, values, target, 3 * (width - column))


@intrinsic  # type: ignore[untyped-decorator]
def _copy(typing_context: Any, source: Any, start: Any, target: Any, place: Any, count: Any) -> Any:
    """In compiled code, `target[place:][:count] = source[start:][:count]`, without checks that dwarf a short copy."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        origin = builder.gep(context.make_array(source)(context, builder, arguments[0]).data, [arguments[1]])
        goal = builder.gep(context.make_array(target)(context, builder, arguments[2]).data, [arguments[3]])
        cgutils.raw_memcpy(builder, goal, origin, arguments[4], 1)

    return types.void(source, types.intp, target, types.intp, types.intp), generate

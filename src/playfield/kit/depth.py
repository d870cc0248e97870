"""The 3D rasteriser: turns a scene into pixels, from Python by way of `compiled` or from inside compiled code.

It lists the faces in view (`kit.faces`), finds the nearest at each sample, and shades only that one (`kit.shading`).
Samples and bands are those of the flat rasteriser, which then paints the flat shapes on top.
"""

from typing import NamedTuple

import numpy as np

from playfield.kit import flat
from playfield.kit.art import PackedArt
from playfield.kit.compiling import borrowed
from playfield.kit.faces import FACE, LINES, SKY, list_faces
from playfield.kit.flat import between, next_index
from playfield.kit.font import Font
from playfield.kit.game import Record
from playfield.kit.scene import MAX_SIDE, Scene
from playfield.kit.shading import IN_SHADOW, ROW, SURFACE_BITS, light_sky, shade_row, shadow_tint
from playfield.kit.vectors import scaled, vector
from playfield.spec.steps import Array

_BAND_SAMPLES = 32 * 1024
_FACES_PER_SHAPE = 8
_NEAREST = 2.0 ** (62 - SURFACE_BITS)  # in a key, the nearness of the near plane
_LANES = 4

# For each of a band's rows of samples. One record, so the compiler knows that its arrays don't overlap.
_ROWS = _BAND_SAMPLES + 4 * _LANES
_SPANS = np.dtype(
    [
        ("x", "f8", (_ROWS,)),  # where its first sample is, in pixels from the band's top left
        ("y", "f8", (_ROWS,)),
        ("nearness", "f8", (_ROWS,)),  # the current face's, at the first column that it covers
        ("firsts", "i8", (_ROWS,)),
        ("ends", "i8", (_ROWS,)),
    ]
)


class Canvas(NamedTuple):
    """Working space for one thread."""

    flat: flat.Canvas
    art: PackedArt
    points: Array  # the current solid's, projected
    faces: Array
    queues: Array  # [bands, (solids, shadows)]: the first face that waits for each band. Each names the next
    keys: Array  # the band's depth buffer
    spans: Array  # one record
    row: Array  # one record, for shading


def new_canvas(scene: Scene, art: PackedArt, width: int, samples: int = 1, font: Font | None = None) -> Canvas:
    """For pictures of this width. One sample gives hard edges, and 5, 8 or 13 spread evenly over a pixel."""
    if not 1 <= width <= MAX_SIDE:
        raise ValueError(f"A picture is 1 to {MAX_SIDE} pixels wide, not {width}.")
    under, spans = flat.new_canvas(scene, width, samples, font, _BAND_SAMPLES), np.zeros(1, _SPANS)
    rows = len(under.band)
    spans["x"][0, :rows], spans["y"][0, :rows] = under.shifts, (np.arange(rows) + 0.5) / samples
    return Canvas(
        flat=under,
        art=art,
        points=np.zeros((np.diff(art.models["points"]).max(), 3), np.float32),
        faces=np.zeros(min(_FACES_PER_SHAPE * len(scene.meshes) + 1, 1 << SURFACE_BITS - 1), FACE),
        queues=np.zeros((MAX_SIDE, 2), np.int64),
        keys=np.zeros(under.band.shape, np.int64),
        spans=spans,
        row=np.zeros(1, ROW),
    )


def rasterise(scene: Scene, canvas: Canvas, pixels: Array) -> None:
    """Paint uint8 [height, width, 3] `pixels`. A face with a NaN or an infinity is left out."""
    canvas, (height, width, _) = borrowed(canvas), pixels.shape
    under, faces, keys, queues, samples = canvas.flat, canvas.faces, canvas.keys, canvas.queues, canvas.flat.samples
    if height > len(queues):
        raise ValueError("The picture is too tall.")
    shapes, tint, bands = flat.project(scene, under, pixels), shadow_tint(scene), -(-height * samples // len(keys))
    spans, row_space, all_keys = canvas.spans[0], canvas.row[0], keys.reshape(-1)
    for band in range(bands):
        queues[band, 0] = queues[band, 1] = SKY
    for index in range(SKY + 1, list_faces(scene, canvas.art, canvas.points, faces, width, height, samples)):
        _queue(queues[faces[index].first_row // len(keys)], faces, index)
    light_sky(scene, faces, width, height)

    for band in range(bands):
        top = band * len(keys)
        rows = min(len(keys), height * samples - top)
        for index in between(0, rows * width):
            all_keys[index] = SKY
        for kind in range(2):  # shadows come last, as they mark what is already there
            index = queues[band, kind]
            while index != SKY:
                face = faces[index]
                first, end, following = max(face.first_row - top, 0), face.end_row - top, face.following
                _cover(scene, keys, spans, face, index << 1, top // samples, first, min(end, rows))
                if end > rows:
                    _queue(queues[band + 1], faces, index)
                index = following
        for row in range(rows):
            x, y = spans.x[row], top // samples + spans.y[row]
            shade_row(scene, canvas.art, faces, row_space, keys[row], x, y, row % samples == 0, tint)
            for column in between(0, width):
                under.band[row, column] = row_space.colours[column]
        flat.finish_band(scene, under, shapes, top, rows, pixels)


def _queue(queues: Array, faces: Array, index: int) -> None:
    kind = int(faces[index].is_shadow)
    faces[index].following, queues[kind] = queues[kind], index


def _cover(
    scene: Scene, keys: Array, spans: Record, face: Record, surface: int, top: int, first: int, end: int
) -> None:
    """Claim the samples where the face is nearest, in rows `first` to `end` of the band that starts at pixel `top`."""
    across, down, rest = scaled(vector(face.nearness), scene.near * _NEAREST)
    width, opacity = keys.shape[1], 1 - (scene.tints[face.solid] >> 24) / 255
    slopes, lefts, rights = _each_line(face.slopes), _each_line(face.lefts), _each_line(face.rights)
    for row in between(first, first + ((end - first + _LANES - 1) & -_LANES)):  # in whole vectors
        x, y, left, right = spans.x[row], top + spans.y[row], -np.inf, np.inf
        for line in range(LINES):
            left = max(left, slopes[line] * y + lefts[line])
            right = min(right, slopes[line] * y + rights[line])
        right = right if x <= opacity else 0.0  # a faded solid takes only some of each pixel's samples
        column = spans.firsts[row] = next_index(left - x, 0, width)
        spans.ends[row] = next_index(right - x, 0, width)
        spans.nearness[row] = _in_range(across * (np.int32(column) + x) + down * y + rest)

    # Only the high bits of a key change, so whatever the numbers, it names a face that exists.
    step, is_shadow = int(_in_range(across)) << SURFACE_BITS, face.is_shadow
    for row in between(first, end):
        key = int(spans.nearness[row]) << SURFACE_BITS | surface
        if is_shadow:
            for column in between(spans.firsts[row], spans.ends[row]):
                keys[row, column] |= IN_SHADOW if key > keys[row, column] else 0
                key += step
        else:
            for column in between(spans.firsts[row], spans.ends[row]):
                # The bit is clear anyway. Saying so keeps LLVM from using masked stores, which are slow on AMD.
                keys[row, column] = max(keys[row, column] & ~IN_SHADOW, key)
                key += step


def _each_line(values: Array) -> tuple[float, ...]:
    """As a tuple, which stays in registers while the spans are written."""
    return values[0], values[1], values[2], values[3], values[4]


def _in_range(nearness: float) -> float:
    """Even if it is NaN."""
    nearness = nearness if nearness > -_NEAREST else -_NEAREST
    return nearness if nearness < _NEAREST else _NEAREST

"""What stands still in the racer's pictures: grass, the road, and the objects scattered beside it."""

import math

import numpy as np

from playfield.kit.geometry import turned
from playfield.kit.random import scramble
from playfield.kit.scene import Scene, background, box, disc, faded, in_view, polygon, view_radius
from playfield.spec.steps import Array

SHADOW = faded(0x0B1F1A, 0.28)
WHITE = 0xF4F4EE
_WALL_THICKNESS = 0.6
_GRASS, _MOWN_GRASS, _STRIPE_WIDTH = 0x6DB04F, 0x75B856, 5.0
_ASPHALT, _SAND, _RED = 0x3B414D, 0xE3D2A0, 0xE0453A
_VERGE, _GUTTER = 1.6, 0.3
_BORDER = ((_VERGE, _SAND), (_WALL_THICKNESS + 0.22, 0xB9A878), (_WALL_THICKNESS, WHITE))  # how far out, and colour


def _on_both_sides(inner: float, outer: float, colour: int, dash: int = 0) -> list[tuple[float, ...]]:
    return [(-1, -outer, -1, -inner, colour, dash), (1, inner, 1, outer, colour, dash)]


# Strips along the road. Their left and right borders are each a number of half widths plus a distance; then come
# colour and dash length. Each covers the earlier ones, which tidies tight bends and the gaps between close lanes.
_STRIPS = np.array(
    [
        *[strip for depth, colour in _BORDER for strip in _on_both_sides(0.0, depth, colour)],
        *_on_both_sides(0.0, _WALL_THICKNESS, _RED, dash=2),
        *_on_both_sides(-_GUTTER - 0.1, 0.0, 0x272B34),
        (-1, _GUTTER, 1, -_GUTTER, _ASPHALT, 0),
        (0, -0.09, 0, 0.09, 0x8A909C, 2),
    ]
)
_LONGEST_SECTION, _STRAIGHT = 6, math.cos(math.radians(2.0))

TREE, AUTUMN_TREE, BUSH, FLOWERS, ROCK, TYRES = range(6)
_CELL = 3.6  # each square of this size holds at most one object
_LARGEST = 2.6
_WOODS = 5.0  # trees grow thicker up to this far from the verge


def _crown(dark: int, middle: int, light: int) -> list[tuple[float, float, float, int]]:
    lobes = [(0.48 * math.sin(turn), 0.48 * math.cos(turn), 0.5, dark) for turn in np.arange(5) * math.tau / 5 + 0.3]
    lit = [(-0.3, 0.12, 0.52, middle), (0.16, 0.3, 0.46, middle), (0.08, -0.14, 0.44, middle)]
    return [(0.2, -0.24, 0.95, SHADOW), *lobes, *lit, (-0.26, 0.3, 0.3, light)]


def _tyre(x: float, z: float, colour: int) -> list[tuple[float, float, float, int]]:
    return [(x, z, 0.47, 0x23262D), (x, z, 0.36, colour), (x, z, 0.19, 0x14161A)]


# Each kind of object as discs of (x, z, radius, colour), for a size of 1 and lit from the top left.
_MODELS = [
    _crown(0x2A6E3F, 0x38884A, 0x4FA258),
    _crown(0xC4702B, 0xE08F35, 0xF2B34C),
    [(0.2, -0.2, 0.9, SHADOW), (-0.35, -0.1, 0.62, 0x3F8F45), (0.3, 0.1, 0.7, 0x3F8F45), (0.0, 0.2, 0.48, 0x5CAD52)],
    [(-0.6, 0.3, 0.17, WHITE), (0.5, 0.55, 0.15, 0xFFE27A), (0.1, -0.5, 0.17, WHITE)],
    [
        (0.2, -0.2, 0.85, SHADOW),
        (0.55, -0.4, 0.42, 0x7C8590),
        (-0.1, 0.1, 0.75, 0x8E97A1),
        (-0.25, 0.27, 0.45, 0xB0B8C0),
    ],
    [(0.15, -0.2, 0.95, SHADOW), *_tyre(-0.46, -0.27, WHITE), *_tyre(0.46, -0.27, 0x3A7BD5), *_tyre(0.0, 0.52, _RED)],
]
_DISCS = np.concatenate(_MODELS)
_FIRST_DISC = np.cumsum([0, *map(len, _MODELS)])


def draw_grass(scene: Scene, x: float, z: float) -> None:
    """Mown in diagonal stripes, all round (x, z)."""
    background(scene, _GRASS)
    reach, diagonal = view_radius(scene), math.sqrt(0.5)
    across, along = turned(x, z, diagonal, -diagonal)
    for stripe in range(int((across - reach) / _STRIPE_WIDTH / 2) - 1, int((across + reach) / _STRIPE_WIDTH / 2) + 2):
        middle_x, middle_z = turned(2 * stripe * _STRIPE_WIDTH, along, diagonal, diagonal)
        box(scene, middle_x, middle_z, _STRIPE_WIDTH, 2 * reach, _MOWN_GRASS, math.pi / 4, 0.0)


def draw_road(scene: Scene, stations: Array, width: float, closed: bool) -> None:
    edge = width / 2
    for end, outwards in ((0, -1.0), (len(stations) - 1, 1.0)):
        if not closed:
            pose = (stations[end, 0], stations[end, 1], math.atan2(stations[end, 2], stations[end, 3]))
            for depth, colour in _BORDER:
                right, beyond = edge + depth, outwards * depth
                polygon(scene, ((-right, 0.0), (right, 0.0), (right, beyond), (-right, beyond)), colour, 0.0, pose)
    for strip in _STRIPS:
        left, right = strip[0] * edge + strip[1], strip[2] * edge + strip[3]
        _draw_strip(scene, stations, left, right, int(strip[4]), int(strip[5]))


def draw_objects(scene: Scene, stations: Array, width: float, x: float, z: float) -> None:
    """Those that the camera at (x, z) sees."""
    reach = view_radius(scene) + _LARGEST + _CELL
    for tall in (False, True):
        for row in range(int((z + reach) / _CELL), int((z - reach) / _CELL), -1):
            for column in range(int((x - reach) / _CELL), int((x + reach) / _CELL)):
                if not in_view(scene, (column + 0.3) * _CELL, (row + 0.3) * _CELL, _LARGEST + _CELL / 2):
                    continue
                kind, at_x, at_z, size = object_in_cell(stations, width, column, row)
                if size > 0.0 and (kind <= AUTUMN_TREE) == tall:
                    for part in range(_FIRST_DISC[kind], _FIRST_DISC[kind + 1]):
                        part_x, part_z = at_x + _DISCS[part, 0] * size, at_z + _DISCS[part, 1] * size
                        disc(scene, part_x, part_z, _DISCS[part, 2] * size, int(_DISCS[part, 3]))


def object_in_cell(stations: Array, width: float, column: int, row: int) -> tuple[int, float, float, float]:
    """Its kind, x, z and radius, which is 0 if there is none. It depends on nothing but the cell and the road."""
    bits = np.int64(scramble(np.uint64(column * 1_000_003 + row + 2**40)))
    luck, growth = (bits & 255) / 256, (bits >> 8 & 255) / 256
    x, z = (column + (bits >> 16 & 255) / 400) * _CELL, (row + (bits >> 24 & 255) / 400) * _CELL
    room = _distance_to_stations(stations, x, z, width / 2 + _VERGE + _WOODS) - width / 2 - _VERGE
    if room < 1.9 and luck < 0.4:
        kind, size = TYRES, 0.95
    elif luck < 0.45 * room / _WOODS:
        kind, size = AUTUMN_TREE if bits >> 32 & 7 == 0 else TREE, _LARGEST - 1.1 * growth
    elif luck < 0.57:
        kind, size = BUSH, 0.7 + 0.5 * growth
    elif luck < 0.65:
        kind, size = ROCK, 0.5 + 0.5 * growth
    else:
        kind, size = FLOWERS, 0.6 + 0.4 * growth
    return kind, x, z, size if size < room and luck < 0.85 else 0.0


def _distance_to_stations(stations: Array, x: float, z: float, limit: float) -> float:
    nearest, index = limit, 0
    while index < len(stations):
        distance = math.sqrt((stations[index, 0] - x) ** 2 + (stations[index, 1] - z) ** 2)
        nearest = min(nearest, distance)
        index += max(int(distance - nearest), 1)  # stations are at most 1 apart, so those skipped are no nearer
    return nearest


def _draw_strip(scene: Scene, stations: Array, left: float, right: float, colour: int, dash: int) -> None:
    """Between two offsets to the right of the centre line: whole, or else on and off for `dash` stations each."""
    start, last = 0, len(stations) - 1
    while start < last:
        x0, z0, ahead_x0, ahead_z0 = stations[start, 0], stations[start, 1], stations[start, 2], stations[start, 3]
        end, limit = start + 1, min(start + (dash - start % dash if dash else _LONGEST_SECTION), last)
        while end < limit and ahead_x0 * stations[end + 1, 2] + ahead_z0 * stations[end + 1, 3] > _STRAIGHT:
            end += 1
        if (dash == 0 or start // dash % 2 == 0) and in_view(scene, x0, z0, max(-left, right) + end - start + 1):
            corners = (
                _beside(stations, start, left),
                _beside(stations, start, right),
                _beside(stations, end, right),
                _beside(stations, end, left),
            )
            polygon(scene, corners, colour)
        start = end


def _beside(stations: Array, index: int, right: float) -> tuple[float, float]:
    return stations[index, 0] + right * stations[index, 3], stations[index, 1] - right * stations[index, 2]

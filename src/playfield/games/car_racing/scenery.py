"""The field, the road and the car, which the observation and the picture for people share.

Gymnasium paints a window of whole pixels, edges included, and then shrinks it. That makes each shape half a pixel
fatter all round. `grain` is the side of such a pixel in the world, and a tiny one gives the true shapes.
"""

import math

import numpy as np

from playfield.kit.game import Record
from playfield.kit.geometry import turned
from playfield.kit.scene import Scene, background, box, in_view, polygon, view_radius

BOUND, HALF_WIDTH, KERB_WIDTH, TILE_LENGTH = 2000 / 6, 40 / 6, 8 / 6, 3.5
WHEEL_HALF_WIDTH, WHEEL_RADIUS = 0.28, 0.54
WHEELS = 0.02 * np.array([(-55, 80), (55, 80), (-55, -82), (55, -82)])
HULL = tuple(
    0.02 * np.array(part)
    for part in (
        [(-60, 130), (60, 130), (60, 110), (-60, 110)],
        [(-15, 120), (15, 120), (20, 20), (-20, 20)],
        [(25, 20), (50, -10), (50, -40), (20, -90), (-20, -90), (-50, -40), (-50, -10), (-25, 20)],
        [(-50, -120), (50, -120), (50, -90), (-50, -90)],
    )
)

# As they reach the observation: Gymnasium's shrinking takes 2 from every channel.
BLACK, WHITE, RED = 0x000000, 0xFDFDFD, 0xFD0000
GRASS, LIGHT_GRASS, PAINT, TREAD = 0x64CA64, 0x64E464, 0xCA0000, 0x4B4B4B
_ROAD = (0x646464, 0x666666, 0x696969)  # in turn, until a visit gives a tile the first

_SQUARES = 20  # light ones along a side of the field
_SQUARE = BOUND / _SQUARES
_TREAD_ARC = 1.2  # radians of a wheel that are grey
_HULL_CORNERS = np.array([np.resize(part, (8, 2)) for part in HULL])
_HULL_OUTWARDS = np.array([np.resize(np.sign(part - part.mean(axis=0)), (8, 2)) for part in HULL])
_HULL_COUNTS = np.array([len(part) for part in HULL])


def draw_field(scene: Scene, x: float, y: float, grain: float) -> None:
    """What a camera centred on (x, y) sees of it."""
    background(scene, GRASS)
    reach, side = view_radius(scene), _SQUARE + grain
    for column in _squares_between(x - reach, x + reach):
        for row in _squares_between(y - reach, y + reach):
            middle_x, middle_y = (2 * column + 0.5) * _SQUARE - BOUND, (2 * row + 0.5) * _SQUARE - BOUND
            if in_view(scene, middle_x, middle_y, 0.71 * side):
                box(scene, middle_x, middle_y, side, side, LIGHT_GRASS, 0.0, 0.0)
    if max(abs(x), abs(y)) + reach > BOUND:
        for way_x, way_y in ((1.0, 0.0), (0.0, 1.0), (-1.0, 0.0), (0.0, -1.0)):
            away = 4 * BOUND + grain / 2
            box(scene, away * way_x, away * way_y, 6 * BOUND, 6 * BOUND, BLACK, 0.0, 0.0)


def _squares_between(low: float, high: float) -> range:
    first, last = (low + BOUND + _SQUARE) / (2 * _SQUARE), (high + BOUND) / (2 * _SQUARE)
    return range(max(int(first), 0), min(int(last) + 1, _SQUARES))


def draw_road(scene: Scene, state: Record, x: float, y: float, grain: float) -> None:
    """What a camera centred on (x, y) sees of it."""
    track, edge, size = state.track, HALF_WIDTH + grain / 2, HALF_WIDTH + KERB_WIDTH + TILE_LENGTH + grain
    reach, tile = view_radius(scene) + size, 0
    while tile < state.tile_count:
        here, before = track[tile], track[tile - 1 if tile else state.tile_count - 1]
        if in_view(scene, here[0], here[1], size if tile else 3 * size):  # the tile that closes the loop is longer
            _draw_band(scene, here, before, -edge, edge, _ROAD[0 if state.visited[tile] else tile % 3])
            if state.kerbs[tile]:
                inner, outer = state.kerbs[tile] * (edge - grain), state.kerbs[tile] * (edge + KERB_WIDTH)
                _draw_band(scene, here, before, inner, outer, RED if tile % 2 else WHITE)
        tile += max(int((math.sqrt((here[0] - x) ** 2 + (here[1] - y) ** 2) - reach) / TILE_LENGTH), 1)


def _draw_band(scene: Scene, here: Record, before: Record, start: float, end: float, colour: int) -> None:
    """Between two points of the track, and two distances to their right."""
    corners = _aside(here, start), _aside(here, end), _aside(before, end), _aside(before, start)
    polygon(scene, corners, colour)


def _aside(point: Record, distance: float) -> tuple[float, float]:
    return point[0] + distance * point[2], point[1] + distance * point[3]


def draw_car(scene: Scene, state: Record, grain: float) -> None:
    pose = (np.float64(state.x), np.float64(state.y), -np.float64(state.angle))
    for wheel in range(len(WHEELS)):
        back, front = _tread(state.wheel_phases[wheel])
        _draw_tyre(scene, state, wheel, -1.0, 1.0, BLACK, grain, pose)
        if back < front:
            _draw_tyre(scene, state, wheel, back, front, TREAD, grain, pose)
    for part in range(len(_HULL_COUNTS)):
        corners = np.empty((_HULL_COUNTS[part], 2))
        for corner in range(len(corners)):
            for axis in range(2):
                corners[corner, axis] = snapped(
                    _HULL_CORNERS[part, corner, axis], _HULL_OUTWARDS[part, corner, axis], grain
                )
        polygon(scene, corners, PAINT, 0.0, pose)


def _tread(phase: float) -> tuple[float, float]:
    """Where the grey part of a wheel begins and ends, seen from above, in radii ahead of the axle."""
    start, end = math.cos(phase), math.cos(phase + _TREAD_ARC)
    start_hidden, end_hidden = math.sin(phase) > 0, math.sin(phase + _TREAD_ARC) > 0
    if start_hidden and end_hidden:
        return 1.0, 1.0
    start, end = -1.0 if start_hidden else start, 1.0 if end_hidden else end
    return min(start, end), max(start, end)


def _draw_tyre(scene, state, wheel, back, front, colour, grain, pose) -> None:
    cosine, sine = math.cos(state.wheel_angles[wheel]), -math.sin(state.wheel_angles[wheel])

    def corner(right, ahead, outwards):
        x, y = turned(right * WHEEL_HALF_WIDTH, ahead * WHEEL_RADIUS, cosine, sine)
        return snapped(WHEELS[wheel, 0] + x, right, grain), snapped(WHEELS[wheel, 1] + y, outwards, grain)

    polygon(
        scene, (corner(-1, back, -1), corner(1, back, -1), corner(1, front, 1), corner(-1, front, 1)), colour, 0.0, pose
    )


def snapped(place: float, outwards: float, grain: float) -> float:
    """The far side of the pixel that holds `place`, going `outwards`, which is 1 or -1."""
    return (math.floor(place / grain) + (outwards + 1) / 2) * grain

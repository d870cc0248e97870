"""The field, the road and the car, which the observation and the picture for people share.

Gymnasium paints a window of whole pixels, edges included, and then shrinks it. That makes each shape half a pixel
fatter all round. `grain` is the side of such a pixel in the world, and a tiny one gives the true shapes.
"""

import math

import numpy as np

from playfield.games.car_racing.car import HULL_POLYGONS, WHEEL_HALF_WIDTH, WHEEL_PLACES, WHEEL_RADIUS
from playfield.games.car_racing.track import HALF_WIDTH, KERB_WIDTH, PLAYFIELD, TILE_LENGTH, ahead_of
from playfield.kit.game import TICK, Record
from playfield.kit.geometry import turned
from playfield.kit.scene import Pose, Scene, background, box, in_view, polygon, view_radius
from playfield.spec.steps import Array

# As they reach the observation: Gymnasium's shrinking takes 2 from every channel.
BLACK, WHITE, RED = 0x000000, 0xFDFDFD, 0xFD0000
GRASS, LIGHT_GRASS, PAINT, _TREAD = 0x64CA64, 0x64E464, 0xCA0000, 0x4B4B4B
_ROAD = (0x646464, 0x666666, 0x696969)  # in turn, until the car's touch gives a tile the first

_SQUARES = 20  # light ones along a side of the field
_SQUARE = PLAYFIELD / _SQUARES
_TREAD_ARC = 1.2  # radians of a wheel that are grey
# Rows of x, y, and the signs of the way out from the corner's part of the hull.
_HULL = np.vstack([np.hstack([part, np.sign(part - part.mean(axis=0))]) for part in HULL_POLYGONS])
_WING_X, _WING_Y = HULL_POLYGONS[0].max(axis=0)
_HULL_STARTS = np.cumsum([0, *map(len, HULL_POLYGONS)])


def draw_field(scene: Scene, x: float, y: float, grain: float, grass: int, squares: int) -> None:
    """What a camera centred on (x, y) sees of it, in these two colours."""
    background(scene, grass)
    reach, side = view_radius(scene), _SQUARE + grain
    for column in _squares_between(x - reach, x + reach):
        for row in _squares_between(y - reach, y + reach):
            middle_x, middle_y = (2 * column + 0.5) * _SQUARE - PLAYFIELD, (2 * row + 0.5) * _SQUARE - PLAYFIELD
            if in_view(scene, middle_x, middle_y, 0.71 * side):
                box(scene, middle_x, middle_y, side, side, squares, 0.0, 0.0)
    if max(abs(x), abs(y)) + reach > PLAYFIELD:
        for way_x, way_y in ((1.0, 0.0), (0.0, 1.0), (-1.0, 0.0), (0.0, -1.0)):
            away = 4 * PLAYFIELD + grain / 2
            box(scene, away * way_x, away * way_y, 6 * PLAYFIELD, 6 * PLAYFIELD, BLACK, 0.0, 0.0)


def _squares_between(low: float, high: float) -> range:
    first, last = (low + PLAYFIELD + _SQUARE) / (2 * _SQUARE), (high + PLAYFIELD) / (2 * _SQUARE)
    return range(max(int(first), 0), min(int(last) + 1, _SQUARES))


def draw_road(scene: Scene, state: Record, x: float, y: float, grain: float) -> None:
    """What a camera centred on (x, y) sees of it."""
    track, edge, size = state.track, HALF_WIDTH + grain / 2, HALF_WIDTH + KERB_WIDTH + TILE_LENGTH + grain
    reach, tile = view_radius(scene) + size, 0
    wing_left, wing_right = _wing_tip(state, -1.0), _wing_tip(state, 1.0)
    while tile < state.tile_count:
        here, before = track[tile], track[tile - 1 if tile else state.tile_count - 1]
        if in_view(scene, here[0], here[1], size if tile else 3 * size):  # the tile that closes the loop is longer
            kerb = state.kerbs[tile]
            left, right = grain * (kerb < 0) - edge, edge - grain * (kerb > 0)  # a kerb is fatter too
            is_plain = state.visited[tile] or _holds(here, before, wing_left) or _holds(here, before, wing_right)
            _draw_band(scene, here, before, left, right, _ROAD[0 if is_plain else tile % 3])
            if kerb:
                inner, outer = kerb * (edge - grain), kerb * (edge + KERB_WIDTH)
                _draw_band(scene, here, before, inner, outer, RED if tile % 2 else WHITE)
        tile += max(int((math.sqrt((here[0] - x) ** 2 + (here[1] - y) ** 2) - reach) / TILE_LENGTH), 1)


def _wing_tip(state: Record, side: float) -> tuple[float, float]:
    """A tick ago, when Box2D looked for contacts. It reaches a tile before the wheel whose visit counts."""
    x, y = on_car(state, side * _WING_X, _WING_Y)
    return x - state.velocity[0] * TICK, y - state.velocity[1] * TICK


def _holds(here: Array, before: Array, place: tuple[float, float]) -> bool:
    """Whether a place is on the tile between two points of the track."""
    right = (place[0] - here[0]) * here[2] + (place[1] - here[1]) * here[3]
    return abs(right) < HALF_WIDTH and ahead_of(before, place) >= 0 > ahead_of(here, place)


def _draw_band(scene: Scene, here: Array, before: Array, start: float, end: float, colour: int) -> None:
    """Between two points of the track, and two distances to their right."""
    corners = _aside(here, start), _aside(here, end), _aside(before, end), _aside(before, start)
    polygon(scene, corners, colour)


def _aside(point: Array, distance: float) -> tuple[float, float]:
    return point[0] + distance * point[2], point[1] + distance * point[3]


def pose_of(state: Record) -> Pose:
    return state.x, state.y, -state.angle  # the kit's angles are clockwise


def on_car(state: Record, right: float, ahead: float) -> tuple[float, float]:
    x, y = turned(right, ahead, math.cos(state.angle), -math.sin(state.angle))
    return state.x + x, state.y + y


def draw_wheels(scene: Scene, state: Record, grain: float) -> None:
    """Each is three pieces that adjoin, because shapes that overlap within a pixel would count twice."""
    for wheel in range(len(WHEEL_PLACES)):
        way = math.cos(state.wheel_angles[wheel]), -math.sin(state.wheel_angles[wheel])
        back, front = _tread(state.wheel_phases[wheel])
        left, right = _across_wheel(wheel, way, -1.0, -1.0, grain)
        for end, outwards, colour in (
            (back, -1.0 if back < front else 1.0, BLACK),
            (front, 1.0, _TREAD),
            (1.0, 1.0, BLACK),
        ):
            next_left, next_right = _across_wheel(wheel, way, end, outwards, grain)
            if next_left != left:
                polygon(scene, (left, right, next_right, next_left), colour, 0.0, pose_of(state))
            left, right = next_left, next_right


def _tread(phase: float) -> tuple[float, float]:
    """Where the grey part of a wheel begins and ends, seen from above, in radii ahead of the axle."""
    start, end = math.cos(phase), math.cos(phase + _TREAD_ARC)
    start_hidden, end_hidden = math.sin(phase) > 0, math.sin(phase + _TREAD_ARC) > 0
    if start_hidden and end_hidden:
        return 1.0, 1.0
    start, end = -1.0 if start_hidden else start, 1.0 if end_hidden else end
    return min(start, end), max(start, end)


def _across_wheel(
    wheel: int, way: tuple[float, float], ahead: float, outwards: float, grain: float
) -> tuple[tuple[float, float], tuple[float, float]]:
    """The ends of a line across a wheel, in the car's frame. `way` is the cosine and sine of its clockwise turn."""
    forward_x, forward_y = turned(0.0, ahead * WHEEL_RADIUS, *way)
    half_x, half_y = turned(WHEEL_HALF_WIDTH, 0.0, *way)
    x, y = WHEEL_PLACES[wheel, 0] + forward_x, WHEEL_PLACES[wheel, 1] + forward_y
    left = _snapped(x - half_x, -1.0, grain), _snapped(y - half_y, outwards, grain)
    return left, (_snapped(x + half_x, 1.0, grain), _snapped(y + half_y, outwards, grain))


def draw_hull(scene: Scene, pose: Pose, colour: int, grain: float) -> None:
    """From the front to the back, with each part cut off where the one before it ends."""
    corners, limit = np.empty((len(_HULL), 2)), math.inf
    for part in range(len(_HULL_STARTS) - 1):
        start, stop, end = _HULL_STARTS[part], _HULL_STARTS[part + 1], limit
        for corner in range(start, stop):
            y = min(_snapped(_HULL[corner, 1], _HULL[corner, 3], grain), limit)
            corners[corner, 0], corners[corner, 1] = _snapped(_HULL[corner, 0], _HULL[corner, 2], grain), y
            end = min(end, y)
        polygon(scene, corners[start:stop], colour, 0.0, pose)
        limit = end


def _snapped(place: float, outwards: float, grain: float) -> float:
    """The side of the pixel that holds `place`, going `outwards`, which is 1 or -1. The car is on a pixel's corner."""
    return (math.floor(place / grain) + (outwards + 1) / 2) * grain

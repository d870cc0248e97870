"""Which tiles the wheels touch."""

import math

import numpy as np

from playfield.games.car_racing.car import WHEEL_HALF_WIDTH, WHEEL_PLACES, WHEEL_RADIUS, wheel_axle
from playfield.games.car_racing.track import HALF_WIDTH, MAX_TILES, TILE_LENGTH, ahead_of
from playfield.kit.game import Record
from playfield.kit.geometry import turned
from playfield.spec.steps import Array

_SKIN = 0.02  # Box2D's polygons touch when they are this near
_WHEEL_REACH = math.hypot(WHEEL_RADIUS, WHEEL_HALF_WIDTH) + _SKIN
_CAR_REACH = float(np.hypot(*WHEEL_PLACES.T).max()) + _WHEEL_REACH
_TILE_REACH = HALF_WIDTH + TILE_LENGTH  # from its track point
_ROAM = 10.0  # how far the car may go before the tiles near it are listed again

FIELDS = [
    ("visited", "u1", (MAX_TILES,)),
    ("visited_count", "i4"),
    ("near_count", "i4"),
    ("near_tiles", "i2", (MAX_TILES,)),
    ("listed_at", "f8", (2,)),
]

Pair = tuple[float, float]


def touch_tiles(state: Record, cosine: float, sine: float) -> None:
    """Set `on_road` and `visited`, for wheels that are placed as on a car whose angle has this cosine and sine."""
    if (state.x - state.listed_at[0]) ** 2 + (state.y - state.listed_at[1]) ** 2 > _ROAM**2:
        list_near_tiles(state)
    own_cosine, own_sine = math.cos(state.angle), math.sin(state.angle)
    state.on_road[:] = 0
    for index in range(state.near_count):
        tile = state.near_tiles[index]
        front, back = state.track[tile], state.track[tile - 1 if tile else state.tile_count - 1]
        seam = tile == 0  # it joins the track's ends, so it can have any shape
        if not seam and _beyond_ends(front, back, (state.x, state.y), _CAR_REACH):
            continue
        for wheel in range(4):
            if state.visited[tile] and state.on_road[wheel]:
                continue
            x, y = WHEEL_PLACES[wheel, 0], WHEEL_PLACES[wheel, 1]
            centre = state.x + cosine * x - sine * y, state.y + sine * x + cosine * y
            if not seam and _beyond_ends(front, back, centre, _WHEEL_REACH):
                continue
            if _touches(front, back, centre, wheel_axle(state, wheel, own_cosine, own_sine), seam):
                state.visited_count += not state.visited[tile]
                state.visited[tile] = state.on_road[wheel] = 1


def list_near_tiles(state: Record) -> None:
    """List every tile that the car could touch before it has gone `_ROAM` from here."""
    x, y, count = state.x, state.y, 0
    state.listed_at[0], state.listed_at[1] = x, y
    for tile in range(state.tile_count):
        reach = _TILE_REACH + _CAR_REACH + _ROAM
        if tile == 0:
            last = state.track[state.tile_count - 1]
            reach += abs(last[0] - state.track[0, 0]) + abs(last[1] - state.track[0, 1])
        if (state.track[tile, 0] - x) ** 2 + (state.track[tile, 1] - y) ** 2 < reach * reach:
            state.near_tiles[count] = tile
            count += 1
    state.near_count = count


def _beyond_ends(front: Array, back: Array, point: Pair, margin: float) -> bool:
    return ahead_of(front, point) > margin or ahead_of(back, point) < -margin


def _touches(front: Array, back: Array, centre: Pair, axle: Pair, seam: bool) -> bool:
    """Whether a wheel touches the tile between two track points: none of their sides' directions separates them."""
    front_left, front_right = _corners(front, centre, axle)
    back_left, back_right = _corners(back, centre, axle)
    corners = (front_left, front_right, back_right, back_left)
    if _separates(corners, 1.0, 0.0) or _separates(corners, 0.0, 1.0):
        return False
    for side in range(6 if seam else 4):  # a twisted tile counts as its convex hull, whose sides may be its diagonals
        start, end = corners[side % 4], corners[(side + 1 + side // 4) % 4]
        if _separates(corners, end[1] - start[1], start[0] - end[0]):
            return False
    return True


def _corners(track_point: Array, centre: Pair, axle: Pair) -> tuple[Pair, Pair]:
    """The road's left and right edges at a track point, in a wheel's own axes."""
    x, y = turned(track_point[0] - centre[0], track_point[1] - centre[1], axle[0], axle[1])
    across_x, across_y = turned(HALF_WIDTH * track_point[2], HALF_WIDTH * track_point[3], axle[0], axle[1])
    return (x - across_x, y - across_y), (x + across_x, y + across_y)


def _separates(corners: tuple[Pair, Pair, Pair, Pair], x: float, y: float) -> bool:
    """Whether, along the direction (x, y), all the corners are to one side of the wheel."""
    low, high = math.inf, -math.inf
    for corner in corners:
        along = corner[0] * x + corner[1] * y
        low, high = min(low, along), max(high, along)
    gap = max(low, -high) - WHEEL_HALF_WIDTH * abs(x) - WHEEL_RADIUS * abs(y)
    return gap > 0.0 and gap * gap > _SKIN**2 * (x * x + y * y)

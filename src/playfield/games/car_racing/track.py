"""Tracks: a pen chases twelve random waypoints round the origin, and the last lap it draws is the road.

A track point is x, y, and the unit vector across the road to its right. Tile i spans points i - 1 and i.
"""

import math

import numpy as np

from playfield.kit.game import Record
from playfield.kit.geometry import clamped
from playfield.kit.random import draw_from_level, uniform
from playfield.spec.steps import Array

MAX_TILES = 512
HALF_WIDTH = 40 / 6  # of the road
KERB_WIDTH = 8 / 6
PLAYFIELD = 2000 / 6  # the field reaches this far from the origin, along both axes
TILE_LENGTH = 3.5

WAYPOINTS = 12
_SECTOR = math.tau / WAYPOINTS
_NEAREST, _FARTHEST, _START_RADIUS = 50.0, 150.0, 225.0  # of a waypoint, from the origin
_START_BEARING = -_SECTOR / 2
_LAPS, _MAX_STROKES = 5, 2500
_TURN_GAIN, _MAX_TURN, _DEAD_ZONE = 0.006, 0.31, 0.05  # the pen turns by how far its waypoint is to one side
_KERB_RUN, _KERB_TURN = 4, 0.2 * _MAX_TURN  # a kerb takes so many tiles in a row that each turn so much

FIELDS = [
    ("tile_count", "i4"),
    ("track", "f4", (MAX_TILES, 4)),
    ("kerbs", "i1", (MAX_TILES,)),  # 1 on the right, -1 on the left, 0 for none
]


def generate_track(state: Record) -> float:
    """Lay the track of `state.level`, and return the angle of the road at its start."""
    own_random, draws, angle = draw_from_level(state), np.empty((WAYPOINTS, 2)), 0.0
    state.tile_count = 0
    while state.tile_count == 0:
        for waypoint in range(WAYPOINTS):
            draws[waypoint, 0] = uniform(state, 0.0, 1.0)
            draws[waypoint, 1] = uniform(state, 0.0, 1.0)
        angle = try_track(state, draws)
    state.random = own_random
    return angle


def try_track(state: Record, draws: Array) -> float:
    """Lay the track that these [WAYPOINTS, 2] numbers in [0, 1) give, and return the angle of the road at its start.

    If its ends don't meet, `state` is left as it is.
    """
    strokes = np.empty((_MAX_STROKES, 3))
    first, stop = _trace(_waypoints(draws), strokes)
    if first < 0 or not _KERB_RUN < stop - first <= MAX_TILES:
        return 0.0
    lap = strokes[first:stop]
    angle, gap_x, gap_y = lap[0, 2], lap[0, 0] - lap[-1, 0], lap[0, 1] - lap[-1, 1]
    if (gap_x * math.cos(angle)) ** 2 + (gap_y * math.sin(angle)) ** 2 <= TILE_LENGTH**2:
        lay_track(state, lap)
    return angle


def lay_track(state: Record, lap: Array) -> None:
    """Make the track from rows of x, y and the road's angle."""
    count = state.tile_count = len(lap)
    for tile in range(count):
        point = state.track[tile]
        point[0], point[1], point[2], point[3] = (
            lap[tile, 0],
            lap[tile, 1],
            math.cos(lap[tile, 2]),
            math.sin(lap[tile, 2]),
        )
    _lay_kerbs(state.kerbs[:count], lap[:, 2])


def ahead_of(track_point: Array, place: tuple[float, float]) -> float:
    """How far a place is past the line across the road at a track point."""
    return (place[1] - track_point[1]) * track_point[2] - (place[0] - track_point[0]) * track_point[3]


def _waypoints(draws: Array) -> Array:
    """Rows of x, y and bearing: one in each sector. The first and the last are fixed, either side of the start."""
    waypoints = np.empty((WAYPOINTS, 3))
    for index in range(WAYPOINTS):
        bearing, radius = index * _SECTOR, _START_RADIUS
        if 0 < index < WAYPOINTS - 1:
            bearing += draws[index, 0] * _SECTOR
            radius = _NEAREST + draws[index, 1] * (_FARTHEST - _NEAREST)
        waypoints[index, 0], waypoints[index, 1] = radius * math.cos(bearing), radius * math.sin(bearing)
        waypoints[index, 2] = bearing
    return waypoints


def _trace(waypoints: Array, strokes: Array) -> tuple[int, int]:
    """Fill `strokes` with the pen's x, y and angle. Returns the range of its last lap, which starts below 0 if none.

    The pen settles into a loop as it goes round, so that a late lap nearly meets itself.
    """
    x, y, angle, last_bearing = _START_RADIUS, 0.0, 0.0, 0.0
    target, laps, below_axis, lap_start, lap_stop = 0, 0, False, -1, -1
    for stroke in range(len(strokes)):
        bearing = math.atan2(y, x)
        if bearing < 0.0:
            bearing, below_axis = bearing + math.tau, True
        elif below_axis and bearing > 0.0:
            laps, below_axis = laps + 1, False
        while bearing > waypoints[target, 2]:
            target += 1
            if target == WAYPOINTS:
                target, bearing = 0, bearing - math.tau
        if last_bearing <= _START_BEARING < bearing:
            lap_start, lap_stop = lap_stop, stroke
        last_bearing = bearing

        right_x, right_y = math.cos(angle), math.sin(angle)
        aside = (waypoints[target, 0] - x) * right_x + (waypoints[target, 1] - y) * right_y
        turn = clamped(-_TURN_GAIN * aside, _MAX_TURN) if abs(aside) > _DEAD_ZONE else 0.0
        while abs(angle - bearing) > 0.75 * math.tau:
            angle -= math.copysign(math.tau, angle - bearing)
        x, y = x - TILE_LENGTH * right_y, y + TILE_LENGTH * right_x
        strokes[stroke, 0], strokes[stroke, 1], strokes[stroke, 2] = x, y, angle + turn / 2
        angle += turn
        if laps == _LAPS:
            break
    return lap_start, lap_stop - 1


def _lay_kerbs(kerbs: Array, angles: Array) -> None:
    """Put kerbs on the outside of sharp bends. Indices below 0 wrap round, as the track does."""
    run = 0  # of sharp turns the same way: positive to the left
    for tile in range(1 - _KERB_RUN, len(kerbs)):
        turn = angles[tile] - angles[tile - 1]
        run = max(run, 0) + 1 if turn > _KERB_TURN else min(run, 0) - 1 if turn < -_KERB_TURN else 0
        kerbs[tile] = abs(run) >= _KERB_RUN
    for tile in range(len(kerbs)):
        for back in range(1, _KERB_RUN):
            kerbs[tile - back] |= kerbs[tile]
    for tile in range(len(kerbs)):
        kerbs[tile] *= int(np.sign(angles[tile - 1] - angles[tile]))

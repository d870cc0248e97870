"""The walls, and the shortest ways round them."""

import math
from typing import NamedTuple

import numpy as np

from playfield.games.chase.parameters import ChaseParameters
from playfield.kit.geometry import crosses_box
from playfield.spec.steps import Array

WALL_RADIUS = 0.25  # an inner wall is a segment, this thick on either side
# A pinwheel: each wall's middle, as a share of the arena's half size, and the axis that it lies along.
_MIDDLES = np.array([(-0.45, 0.45), (0.45, -0.45), (0.4, 0.4), (-0.4, -0.4)])
_AXES = np.array([(1.0, 0.0), (1.0, 0.0), (0.0, 1.0), (0.0, 1.0)])


class Arena(NamedTuple):
    walls: Array  # [4, (left, bottom, right, top)]
    margin: float  # routes keep out of the walls' boxes grown by this, where no runner's or goal's centre can be
    corners: Array  # [16, (x, z)]: where a shortest route may bend
    routes: Array  # [16, 16]: the length of the shortest between two corners


def build_arena(parameters: ChaseParameters) -> Arena:
    middles, reach = _MIDDLES * (parameters.width / 2, parameters.depth / 2), _AXES * parameters.wall_length / 2
    walls = np.hstack([middles - reach, middles + reach])
    clearance = parameters.runner_radius + WALL_RADIUS
    grown = walls + 0.9 * clearance * np.array([-1, -1, 1, 1])
    corners = grown[:, [0, 1, 0, 3, 2, 1, 2, 3]].reshape(-1, 2)
    margin = 0.7 * (min(parameters.runner_radius, parameters.goal_radius) + WALL_RADIUS)
    arena = Arena(walls, margin, corners, np.zeros(0))
    routes = np.array([[_straight(arena, *start, *end) for end in corners] for start in corners])
    for via in range(len(corners)):  # Floyd-Warshall
        routes = np.minimum(routes, routes[:, via, None] + routes[via])
    return arena._replace(routes=routes)


def is_blocked(arena: Arena, x0: float, z0: float, x1: float, z1: float, margin: float) -> bool:
    blocked = False
    for wall in range(len(arena.walls)):
        blocked |= crosses_box(x0, z0, x1, z1, arena.walls[wall], margin)
    return blocked


def next_waypoint(arena: Arena, x: float, z: float, to_x: float, to_z: float) -> tuple[float, float]:
    """Where the shortest route from (x, z) first bends, or else its end."""
    if not is_blocked(arena, x, z, to_x, to_z, arena.margin):
        return to_x, to_z
    corners, shortest, best = arena.corners, math.inf, 0
    last_legs = np.empty(len(corners))
    for last in range(len(corners)):
        last_legs[last] = _straight(arena, corners[last, 0], corners[last, 1], to_x, to_z)
    for first in range(len(corners)):
        first_leg = _straight(arena, x, z, corners[first, 0], corners[first, 1])
        for last in range(len(corners)):
            total = first_leg + arena.routes[first, last] + last_legs[last]
            if total < shortest and first_leg > 0.1:  # it has reached a corner that is nearer
                shortest, best = total, first
    return corners[best, 0], corners[best, 1]


def _straight(arena: Arena, x0: float, z0: float, x1: float, z1: float) -> float:
    return math.inf if is_blocked(arena, x0, z0, x1, z1, arena.margin) else math.hypot(x1 - x0, z1 - z0)

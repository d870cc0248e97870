"""Where to head next, to get to a place in the climber's room.

LOW blocks and platforms are jumped onto, and trenches over. Everything else is a square to go round by its corners.
"""

import math

import numpy as np

from playfield.games.tower import layout
from playfield.games.tower.layout import CELL, HIGH, PIT, SIDES
from playfield.games.tower.machinery import ENEMY_TOUCH, SPINNER_TOUCH
from playfield.games.tower.motion import STEP_UP, beyond_wall
from playfield.kit.game import Record
from playfield.kit.geometry import clamped, crosses_box
from playfield.spec.steps import Array

_MOST_OBSTACLES = layout.MOST_CELLS
_CLEARANCE, _BERTH = 0.6, 1.6  # what a straight line must leave round an obstacle, and how wide corners are taken
_RUN_UP = 4.0  # before a trench
_FAR = 1e9


def waypoint(state: Record, x: float, z: float) -> tuple[float, float]:
    """The place to make straight for, on the way to (x, z)."""
    room = state.rooms[state.room]
    if room.contents == layout.TRENCH:
        return _over_trench(state, room, x, z)
    squares = np.empty((_MOST_OBSTACLES, 3))
    count = _list_obstacles(state, room, squares)
    if _is_clear(squares, count, state.x, state.z, x, z, True):
        return x, z
    return _first_corner(state, room, squares, count, x, z)


def doorway_side(state: Record, depth: float) -> int:
    """The side whose doorway the climber is in, or less than `depth` inside of; otherwise NONE."""
    room = state.rooms[state.room]
    for side in range(4):
        if room.doors[side] != layout.NONE and beyond_wall(state, room, side) > -depth:
            door = state.doors[room.doors[side]]
            if abs((state.x - door.x) * SIDES[side][1] - (state.z - door.z) * SIDES[side][0]) < layout.DOOR_WIDTH / 2:
                return side
    return layout.NONE


def _over_trench(state: Record, room: Record, x: float, z: float) -> tuple[float, float]:
    """Near the trench, go square to it, towards the goal's bank."""
    way_x, way_z = SIDES[state.doors[state.room].side]
    if (x - room.barrier_x) * way_x + (z - room.barrier_z) * way_z < 0.0:
        way_x, way_z = -way_x, -way_z
    past = (state.x - room.barrier_x) * way_x + (state.z - room.barrier_z) * way_z
    if -CELL / 2 - _RUN_UP < past < CELL / 2:
        return state.x + way_x * CELL, state.z + way_z * CELL
    return x, z


def _list_obstacles(state: Record, room: Record, squares: Array) -> int:
    """Write each one's x, z and half side, and return how many there are."""
    count = 0
    for column in range(state.cells):
        for row in range(state.cells):
            height = room.heights[column, row]
            if height == PIT or (height == HIGH and state.y + STEP_UP < HIGH):
                squares[count, 0], squares[count, 1] = layout.centre_of(room, column, row)
                squares[count, 2] = CELL / 2
                count += 1
    if room.spinner.present:
        squares[count, 0], squares[count, 1] = room.spinner.x, room.spinner.z
        squares[count, 2] = room.spinner.reach + SPINNER_TOUCH
        count += 1
    if room.enemy.present:
        squares[count, 0], squares[count, 1], squares[count, 2] = room.enemy.x, room.enemy.z, ENEMY_TOUCH + _CLEARANCE
        count += 1
    if room.puzzle.present:
        squares[count, 0], squares[count, 1] = room.puzzle.block_x, room.puzzle.block_z
        squares[count, 2] = layout.BLOCK_SIDE / 2
        count += 1
    return count


def _is_clear(squares: Array, count: int, x0: float, z0: float, x1: float, z1: float, is_lenient: bool) -> bool:
    """If lenient, a line may come as near to an obstacle as its start already is."""
    for index in range(count):
        x, z, half = squares[index, 0], squares[index, 1], squares[index, 2]
        reach = half + _CLEARANCE
        if is_lenient:
            reach = min(reach, max(abs(x0 - x), abs(z0 - z)) - 0.01)
        if crosses_box(x0, z0, x1, z1, (x, z, x, z), reach):  # type: ignore[arg-type]
            return False
    return True


def _first_corner(state: Record, room: Record, squares: Array, count: int, x: float, z: float) -> tuple[float, float]:
    """An A* search from the goal, over the obstacles' corners, until one is in a clear line from the climber."""
    half = state.cells * CELL / 2
    middle_x, middle_z, limit = room.x + half, room.z + half, half - _CLEARANCE
    goal = 4 * count
    nodes = np.empty((goal + 1, 3))  # x, z, and the length of the shortest known way on to the goal
    for node in range(goal):
        square = squares[node // 4]
        out = square[2] + _BERTH
        nodes[node, 0] = middle_x + clamped(square[0] + (out if node & 1 else -out) - middle_x, limit)
        nodes[node, 1] = middle_z + clamped(square[1] + (out if node & 2 else -out) - middle_z, limit)
        nodes[node, 2] = _FAR
    nodes[goal, 0], nodes[goal, 1], nodes[goal, 2] = x, z, 0.0

    done = 0
    while True:
        best, shortest = layout.NONE, _FAR
        for node in range(goal + 1):
            length = nodes[node, 2] + math.hypot(nodes[node, 0] - state.x, nodes[node, 1] - state.z)
            if not done >> node & 1 and length < shortest:
                best, shortest = node, length
        if best == layout.NONE:
            return x, z
        done |= 1 << best
        from_x, from_z = nodes[best, 0], nodes[best, 1]
        if best != goal and _is_clear(squares, count, state.x, state.z, from_x, from_z, True):
            return from_x, from_z
        for node in range(goal):
            length = nodes[best, 2] + math.hypot(nodes[node, 0] - from_x, nodes[node, 1] - from_z)
            if length < nodes[node, 2] and _is_clear(
                squares, count, from_x, from_z, nodes[node, 0], nodes[node, 1], best == goal
            ):
                nodes[node, 2] = length

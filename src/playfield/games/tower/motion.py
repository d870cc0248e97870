"""One tick of the climber's body: walking, jumping, landing and sliding along what is solid.

From above the body is a circle, and every solid is a square that stands on the ground.
"""

import math

from playfield.games.tower import layout
from playfield.games.tower.layout import BLOCK_SIDE, BODY_RADIUS, CELL, GROUND, PLATFORM_SIDE, SIDES, cell_of, centre_of
from playfield.kit.game import TICK, Record
from playfield.kit.geometry import clamped

GRAVITY = 20.0  # a jump to 3.2 lasts 1.13 s, and a running one covers 6.8
STEP_UP = 0.3  # a ledge this high is walked onto
FOOTING = 0.45  # how far the body's centre can overhang an edge
_HEADROOM = layout.DOOR_HEIGHT - layout.BODY_HEIGHT
_WIDE_OPEN = 0.6  # a door's opening that lets the climber through


def takeoff_speed(rules: Record) -> float:
    return math.sqrt(2 * GRAVITY * rules.jump_height)


def offset_from_square(x: float, z: float, side: float) -> tuple[float, float]:
    """The vector to (x, z) from the nearest point of a square about the origin."""
    return x - clamped(x, side / 2), z - clamped(z, side / 2)


def is_near_square(x: float, z: float, side: float, distance: float) -> bool:
    away_x, away_z = offset_from_square(x, z, side)
    return away_x * away_x + away_z * away_z < distance * distance


def top_at(state: Record, room: Record, x: float, z: float, limit: float) -> float:
    """The highest surface, up to `limit`, that a body here could stand on. A doorway counts as its cell."""
    top = layout.PIT
    west, south = cell_of(state, room, x - FOOTING, z - FOOTING)
    east, north = cell_of(state, room, x + FOOTING, z + FOOTING)
    is_alone = west == east and south == north
    for column in range(west, east + 1):
        for row in range(south, north + 1):
            centre_x, centre_z = centre_of(room, column, row)
            height = room.heights[column, row]
            if top < height <= limit and (is_alone or is_near_square(x - centre_x, z - centre_z, CELL, FOOTING)):
                top = height
    platform, puzzle = room.platform, room.puzzle
    if platform.present and top < platform.y <= limit:
        top = platform.y if is_near_square(x - platform.x, z - platform.z, PLATFORM_SIDE, FOOTING) else top
    if puzzle.present and limit >= BLOCK_SIDE:
        top = BLOCK_SIDE if is_near_square(x - puzzle.block_x, z - puzzle.block_z, BLOCK_SIDE, FOOTING) else top
    return top


def walk(state: Record, room: Record, x: float, z: float) -> None:
    """Move by (x, z), as far as the solids allow."""
    from_x, from_z, knees = state.x, state.z, state.y + STEP_UP
    state.x += x
    state.z += z
    if room.platform.present and room.platform.y > knees:
        _keep_out(state, room.platform.x, room.platform.z, PLATFORM_SIDE)
    if room.puzzle.present and knees < BLOCK_SIDE:
        _keep_out(state, room.puzzle.block_x, room.puzzle.block_z, BLOCK_SIDE)
    west, south = cell_of(state, room, state.x - BODY_RADIUS, state.z - BODY_RADIUS)
    east, north = cell_of(state, room, state.x + BODY_RADIUS, state.z + BODY_RADIUS)
    for column in range(west, east + 1):
        for row in range(south, north + 1):
            if room.heights[column, row] > knees:
                centre_x, centre_z = centre_of(room, column, row)
                _keep_out(state, centre_x, centre_z, CELL)
    _keep_within_walls(state, room)
    if state.grounded:
        state.stride += math.sqrt((state.x - from_x) ** 2 + (state.z - from_z) ** 2)


def rise_and_fall(state: Record, room: Record, takeoff: float) -> None:
    """`takeoff` is the speed of the jump that is asked for, or 0."""
    if state.grounded:
        state.rise = takeoff
    top = top_at(state, room, state.x, state.z, state.y + STEP_UP)
    state.y += (state.rise - GRAVITY * TICK / 2) * TICK
    state.rise -= GRAVITY * TICK
    state.grounded = state.y <= top and state.rise <= 0.0
    state.y = max(state.y, top)
    state.riding = state.grounded and room.platform.present and top == room.platform.y and top > GROUND
    if state.grounded:
        state.rise = 0.0


def beyond_wall(state: Record, room: Record, side: int) -> float:
    """How far the body's centre is past the inner face of a wall: negative inside the room."""
    half = state.cells * CELL / 2
    return (state.x - room.x - half) * SIDES[side][0] + (state.z - room.z - half) * SIDES[side][1] - half


def _keep_out(state: Record, x: float, z: float, side: float) -> None:
    away_x, away_z = offset_from_square(state.x - x, state.z - z, side)
    squared = away_x * away_x + away_z * away_z
    if 0.0 < squared < BODY_RADIUS * BODY_RADIUS:
        push = BODY_RADIUS / math.sqrt(squared) - 1.0
        state.x += away_x * push
        state.z += away_z * push


def _keep_within_walls(state: Record, room: Record) -> None:
    for side in range(4):
        depth = beyond_wall(state, room, side) + BODY_RADIUS
        if depth <= 0.0:
            continue
        out_x, out_z = SIDES[side]
        if room.doors[side] != layout.NONE:
            door = state.doors[room.doors[side]]
            aside = (state.x - door.x) * out_z - (state.z - door.z) * out_x
            is_inside = depth > BODY_RADIUS  # and so it has already passed under the lintel
            fits = abs(aside) < layout.DOOR_WIDTH / 2 and state.y <= _HEADROOM
            if door.opening >= _WIDE_OPEN and (fits or is_inside):
                jamb = math.copysign((layout.DOOR_WIDTH + layout.WALL) / 2, aside)
                _keep_out(state, door.x + out_z * jamb, door.z - out_x * jamb, layout.WALL)
                state.y = min(state.y, _HEADROOM)
                continue
        state.x -= out_x * depth
        state.z -= out_z * depth

"""What the scripted climber and the teacher can set out to do in a room. Each errand gives a goal for `steering`."""

import math

from playfield.games.tower import layout
from playfield.games.tower.layout import BLOCK_SIDE, CELL, HIGH, NONE, SIDES
from playfield.games.tower.machinery import ON_PLATE
from playfield.games.tower.motion import FOOTING, STEP_UP, is_near_square
from playfield.games.tower.routes import doorway_side
from playfield.kit.game import Record
from playfield.kit.geometry import clamped

ROUND_OBSTACLES, STRAIGHT, LOOK_ROUND = range(3)
Goal = tuple[float, float, int]  # a place, and one of those manners

_LINED_UP = 0.75 * ON_PLATE
_STAND_OFF = 3.8  # from the block's centre, before a push
_ROOM_TO_PUSH = _STAND_OFF + 0.6


def go_to(state: Record, x: float, z: float) -> Goal:
    side = doorway_side(state, 0.3)
    return (x, z, ROUND_OBSTACLES) if side == NONE else _step_inside(state, side)


def look_round(state: Record) -> Goal:
    side = doorway_side(state, 1.5)
    return (state.x, state.z, LOOK_ROUND) if side == NONE else _step_inside(state, side)


def _step_inside(state: Record, side: int) -> Goal:
    return state.x - SIDES[side][0] * CELL, state.z - SIDES[side][1] * CELL, STRAIGHT


def fetch(state: Record, item: Record) -> Goal:
    """A prize on a HIGH block is reached from the step or the lift beside it."""
    room = state.rooms[state.room]
    if item.y < HIGH:
        return go_to(state, item.x, item.z)
    step_top = room.platform.y if room.platform.present else layout.LOW
    step_side = layout.PLATFORM_SIDE if room.platform.present else CELL
    is_on_step = is_near_square(state.x - room.step_x, state.z - room.step_z, step_side, FOOTING)
    if state.y + STEP_UP >= (step_top if is_on_step else HIGH):
        return item.x, item.z, STRAIGHT
    return go_to(state, room.step_x, room.step_z)


def go_through(state: Record, side: int) -> Goal:
    """From one side, aim before the door; from in front, beyond it."""
    door = state.doors[state.rooms[state.room].doors[side]]
    out_x, out_z = SIDES[side]
    aside = abs((state.x - door.x) * out_z - (state.z - door.z) * out_x)
    short = clamped(aside - 1.8, 1.8)
    x, z = door.x - out_x * short, door.z - out_z * short
    return (x, z, STRAIGHT) if doorway_side(state, 0.3) == side else go_to(state, x, z)


def solve_puzzle(state: Record) -> Goal:
    """Push east or west, then north or south. A block too near a wall to get behind is put back with the pad."""
    room, half = state.rooms[state.room], state.cells * CELL / 2
    puzzle = room.puzzle
    east, north = _way_to(puzzle.plate_x - puzzle.block_x), _way_to(puzzle.plate_z - puzzle.block_z)
    space = half + min((puzzle.block_x - room.x - half) * east, (puzzle.block_z - room.z - half) * north)
    if space < _ROOM_TO_PUSH:
        return go_to(state, puzzle.pad_x, puzzle.pad_z)
    north = 0.0 if east else north
    x, z = puzzle.block_x - state.x, puzzle.block_z - state.z
    gap, aside = x * east + z * north - BLOCK_SIDE / 2, abs(x * north - z * east)
    if gap > 0.0 and aside < 1.2 + 0.4 * gap:
        return puzzle.block_x, puzzle.block_z, STRAIGHT
    return go_to(state, puzzle.block_x - east * _STAND_OFF, puzzle.block_z - north * _STAND_OFF)


def _way_to(offset: float) -> float:
    return math.copysign(1.0, offset) if abs(offset) > _LINED_UP else 0.0


def junction_of(state: Record, room: int) -> int:
    """The room itself if it is on the main way, and otherwise the one that it is off."""
    return room if room < state.main_rooms else state.doors[room].before


def side_towards(state: Record, target: int) -> int:
    """Where the door is that leads from the climber's room towards another."""
    here, junction = state.room, junction_of(state, target)
    if here >= state.main_rooms or junction < here:
        return (state.doors[here].side + 2) % 4
    return state.doors[target if junction == here else here + 1].side

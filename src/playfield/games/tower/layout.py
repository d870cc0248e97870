"""The tower's sizes, and the records that hold a floor and its climber.

A floor is square rooms on a grid, each `cells` x `cells` cells with a wall between neighbours. Places are in the
floor's own space: x east, y up from the ground, z north. Angles are radians clockwise from north.
"""

from typing import Any

import numpy as np

CELL, WALL, ROOM_HEIGHT = 5.0, 1.0, 10.0
DOOR_WIDTH, DOOR_HEIGHT = 3.6, 5.5
MOST_CELLS, MOST_ROOMS, MOST_FLOORS = 5, 10, 100
GROUND, LOW, HIGH, PIT = 0.0, 2.0, 4.0, -9.0  # a cell's height. A jump reaches LOW, and HIGH only from something else
BODY_RADIUS, BODY_HEIGHT = 0.5, 2.0
PLATFORM_SIDE, PLATFORM_THICKNESS = 4.6, 0.6
BLOCK_SIDE, PLATE_SIDE, PAD_SIDE = 3.6, 4.0, 2.0
SPINNER_HEIGHT, SPINNER_THICKNESS = 0.7, 0.5  # of its bar's axis above the ground, and of the bar
ENEMY_RADIUS, ENEMY_HEIGHT = 0.8, 1.8

SIDES = ((0.0, 1.0), (1.0, 0.0), (0.0, -1.0), (-1.0, 0.0))  # north, east, south and west, as (x, z)
NONE = -1  # as the number of a door or a room
ENTRANCE, PLAIN, LOCKED, PUZZLE, EXIT = range(5)  # kinds of door
CLIMBING, OUT_OF_TIME, FELL, STRUCK, CAUGHT, AT_THE_TOP = range(6)  # fates

# What a room is built around.
BARE, BLOCKS, RIDGE, KEY_ROOM, PLATFORM_ROOM, PUZZLE_ROOM, PITS, TRENCH, SPINNER_ROOM, ENEMY_ROOM = range(10)
# The floor that introduces each feature.
FIRST_BLOCKS, FIRST_KEY, FIRST_PERCH, FIRST_PLATFORM, FIRST_PUZZLE = 3, 5, 6, 7, 10
FIRST_HAZARDS, FIRST_BRANCH, FIRST_ENEMY = 15, 20, 30


def _record(*fields: tuple[Any, ...]) -> np.dtype[np.void]:
    return np.dtype(list(fields), align=True)


def _floats(*names: str) -> list[tuple[str, str]]:
    return [(name, "f8") for name in names]


DOOR = _record(
    *_floats("x", "z"),  # the middle of the doorway, halfway through the wall. Its sill is on the ground
    ("opening", "f8"),  # from 0, shut, to 1. An opened door stays open
    ("kind", "i8"),
    ("side", "i8"),  # which of SIDES one faces when going onward through it
    ("before", "i8"),  # the room that it leads on from; NONE for the entrance
    ("after", "i8"),  # NONE for the exit
    ("passed", "u1"),
)
ITEM = _record(*_floats("x", "y", "z"), ("present", "u1"))  # its centre
PLATFORM = _record(
    *_floats("x", "y", "z"),  # the middle of its top
    *_floats("swing_x", "swing_y", "swing_z"),  # it is this x cos(phase) from the middle of its run
    *_floats("phase", "rate"),  # radians, and radians a second
    ("present", "u1"),
    ("bears_prize", "u1"),  # the room's key or orb rides on it
)
SPINNER = _record(*_floats("x", "z", "reach", "angle", "rate"), ("present", "u1"))  # a bar, `reach` each way of a post
ENEMY = _record(*_floats("x", "z", "yaw"), ("present", "u1"))  # it keeps to the ground
PUZZLE_PARTS = _record(
    *_floats("block_x", "block_z", "plate_x", "plate_z"),
    *_floats("pad_x", "pad_z"),  # stepping on it puts the block back where it began
    *_floats("home_x", "home_z"),
    ("present", "u1"),
    ("solved", "u1"),
)
NOTES = _record(  # the teacher's, on what has been in view. The rules never read them
    ("headings", "i8"),  # a bit for each that has been looked along
    ("walls", "i8"),  # a bit for each stretch of wall that could hold a door
    ("orb_until", "i8"),  # the step at which a glimpsed orb is forgotten
    *((name, "u1") for name in ("visited", "key", "block", "plate")),
)
ROOM = _record(
    *_floats("x", "z"),  # its south-west corner, inside the walls
    ("heights", "f4", (MOST_CELLS, MOST_CELLS)),  # [column from the west, row from the south]
    ("doors", "i8", (4,)),  # on each of SIDES, or NONE
    ("key", ITEM),
    ("orb", ITEM),
    ("platform", PLATFORM),
    ("spinner", SPINNER),
    ("enemy", ENEMY),
    ("puzzle", PUZZLE_PARTS),
    ("contents", "i8"),
    *_floats("step_x", "step_z"),  # the middle of the LOW block or the lift beside a prize on a HIGH block
    *_floats("barrier_x", "barrier_z"),  # a point along the middle of a ridge or trench, which faces the way in
    ("notes", NOTES),
)
FIELDS: list[tuple[Any, ...]] = [
    ("floor", "i8"),
    ("look", "u8"),  # random bits that depend only on the tower and the floor, for its lighting and ornament
    ("cells", "i8"),
    ("room_count", "i8"),
    ("rooms", ROOM, (MOST_ROOMS,)),
    ("doors", DOOR, (MOST_ROOMS + 1,)),  # door i leads into room i, and door `room_count` is the exit
    ("room", "i8"),  # the one that the climber is in. It changes halfway through a doorway
    *_floats("x", "y", "z", "yaw"),  # of its feet
    ("stride", "f8"),  # the distance that it has walked, which swings its legs
    ("grounded", "u1"),
    ("keys", "i8"),
    ("time_left", "i8"),  # in steps
    ("fate", "i8"),
    ("main_rooms", "i8"),  # the first so many lead from the entrance to the exit, and the rest are side rooms
    ("rise", "f8"),  # its upward speed
    ("riding", "u1"),  # on a platform
    ("time_granted", "i8"),
    ("searches", "i8"),  # the teacher's count of those that found nothing
]


def centre_of(room: Any, column: int, row: int) -> tuple[float, float]:
    return room.x + (column + 0.5) * CELL, room.z + (row + 0.5) * CELL


def cell_of(state: Any, room: Any, x: float, z: float) -> tuple[int, int]:
    """The room's column and row that are nearest to a place."""
    last = state.cells - 1
    return min(max(int((x - room.x) / CELL), 0), last), min(max(int((z - room.z) / CELL), 0), last)


def doorway_at(state: Any, room: Any, side: int, slot: int) -> tuple[float, float]:
    """Where a door would be in a room's wall, beside the cell that is `slot` from the west or the south."""
    out_x, out_z = SIDES[side]
    half = state.cells * CELL / 2
    out, along = half + WALL / 2, (slot + 0.5) * CELL - half
    return room.x + half + out_x * out + abs(out_z) * along, room.z + half + out_z * out + abs(out_x) * along

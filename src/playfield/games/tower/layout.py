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
PLATFORM = _record(*_floats("x", "y", "z"), ("present", "u1"))  # the middle of its top
SPINNER = _record(*_floats("x", "z", "reach", "angle"), ("present", "u1"))  # a bar through a post, `reach` each way
ENEMY = _record(*_floats("x", "z", "yaw"), ("present", "u1"))  # it keeps to the ground
PUZZLE_PARTS = _record(
    *_floats("block_x", "block_z", "plate_x", "plate_z"),
    *_floats("pad_x", "pad_z"),  # stepping on it puts the block back where it began
    ("present", "u1"),
    ("solved", "u1"),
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
]

"""Generates a floor: what each room is for, and how the rooms and doors lie."""

import math

import numpy as np

from playfield.games.tower import layout
from playfield.games.tower.furnishing import furnish
from playfield.games.tower.layout import BARE, CELL, KEY_ROOM, NONE, PUZZLE_ROOM, RIDGE, SIDES, TRENCH, WALL
from playfield.kit.game import Record
from playfield.kit.random import draw_from_level, integer, scramble, uniform

_BLANK_ROOM, _BLANK_DOOR = np.zeros(1, layout.ROOM), np.zeros(1, layout.DOOR)
_LONGEST_WAY = 25  # in cells, across all the main rooms. With more, a few floors outlast the starting clock
_START_DEPTH = 3.5  # from the middle of the entrance
# What a room with no other purpose may hold: the contents, their first floor, and their weight in the draw.
_EXTRAS = (
    (BARE, 0, 2),
    (layout.BLOCKS, layout.FIRST_BLOCKS, 4),
    (RIDGE, layout.FIRST_BLOCKS, 3),
    (layout.PLATFORM_ROOM, layout.FIRST_PLATFORM, 1),
    (layout.PITS, layout.FIRST_HAZARDS, 2),
    (TRENCH, layout.FIRST_HAZARDS, 2),
    (layout.SPINNER_ROOM, layout.FIRST_HAZARDS, 3),
    (layout.ENEMY_ROOM, layout.FIRST_ENEMY, 3),
)


def build_floor(state: Record) -> None:
    """Build floor `state.floor` of tower `state.level`, and stand the climber inside its entrance."""
    own = draw_from_level(state)
    state.random = scramble(state.random + np.uint64(state.floor + 1))
    state.look = scramble(state.random)
    for index in range(layout.MOST_ROOMS):
        state.rooms[index] = _BLANK_ROOM[0]
    for index in range(layout.MOST_ROOMS + 1):
        state.doors[index] = _BLANK_DOOR[0]
    _choose_sizes(state)
    _plan(state)
    while not _lay_out(state):
        pass
    for index in range(state.room_count):
        furnish(state, index)
    state.random = own

    entrance = state.doors[0]
    in_x, in_z = SIDES[entrance.side]
    state.x, state.y, state.z = entrance.x + in_x * _START_DEPTH, 0.0, entrance.z + in_z * _START_DEPTH
    state.yaw, state.rise = entrance.side * math.pi / 2, 0.0
    state.room, state.keys, state.grounded, state.riding, state.searches = 0, 0, 1, 0, 0


def _choose_sizes(state: Record) -> None:
    floor, larger, longer = state.floor, integer(state, 2), integer(state, 2)
    if floor < layout.FIRST_KEY:
        state.cells = 3
    else:
        state.cells = (3 if floor < layout.FIRST_HAZARDS else 4) + larger
    if floor < layout.FIRST_PLATFORM:
        state.main_rooms = min(floor + 1, 3)
    elif floor < layout.FIRST_HAZARDS:
        state.main_rooms = 4 if floor == layout.FIRST_PUZZLE else 3 + longer
    else:
        state.main_rooms = min(4 + floor // layout.FIRST_ENEMY + longer, _LONGEST_WAY // state.cells)
    side_rooms = 1 + integer(state, 1 + (floor - layout.FIRST_BRANCH) // 20) if floor >= layout.FIRST_BRANCH else 0
    state.room_count = state.main_rooms + side_rooms


def _plan(state: Record) -> None:
    """Choose each room's contents, and each door's kind and rooms."""
    floor, main, count = state.floor, state.main_rooms, state.room_count
    for index in range(count + 1):
        door = state.doors[index]
        door.kind, door.before, door.after = layout.PLAIN, index - 1 if index < main else NONE, index
    state.doors[0].kind = layout.ENTRANCE
    state.doors[count].kind, state.doors[count].before, state.doors[count].after = layout.EXIT, main - 1, NONE

    # Each lock has a stretch of the way to itself, with its key in it, so no key can be spent on the wrong door.
    locks = 0 if floor < layout.FIRST_KEY else 1 if floor < layout.FIRST_ENEMY else 2
    for lock in range(locks):
        first, stop, back = (main - 1) * lock // locks, (main - 1) * (lock + 1) // locks, integer(state, 2)
        room = first + back + integer(state, stop - first - back)
        state.doors[room + 1].kind = layout.LOCKED
        state.rooms[room - back].contents = KEY_ROOM
    if floor == layout.FIRST_PUZZLE or (floor > layout.FIRST_PUZZLE and uniform(state, 0.0, 1.0) < 0.45):
        _add_puzzle(state)
    for side_room in range(main, count):
        _add_side_room(state, side_room)
    _fill_bare_rooms(state)


def _add_puzzle(state: Record) -> None:
    choices = state.main_rooms - 1
    first = integer(state, choices)
    for offset in range(choices):
        index = (first + offset) % choices
        if state.rooms[index].contents == BARE and state.doors[index + 1].kind == layout.PLAIN:
            state.rooms[index].contents, state.doors[index + 1].kind = PUZZLE_ROOM, layout.PUZZLE
            return


def _add_side_room(state: Record, side_room: int) -> None:
    """Off a room that has none yet. If that was to hold a key, the side room holds it instead."""
    host = NONE
    while host == NONE or state.rooms[host].contents == PUZZLE_ROOM or _has_side_room(state, host):
        host = integer(state, state.main_rooms)
    state.doors[side_room].before = host
    if state.rooms[host].contents == KEY_ROOM:
        state.rooms[host].contents, state.rooms[side_room].contents = BARE, KEY_ROOM


def _has_side_room(state: Record, host: int) -> bool:
    found = False
    for index in range(state.main_rooms, state.room_count):
        found = found or state.doors[index].before == host
    return found


def _fill_bare_rooms(state: Record) -> None:
    floor, main = state.floor, state.main_rooms
    first, filled = integer(state, main), 0
    for turn in range(state.room_count):
        index = (first + turn) % main if turn < main else turn
        if state.rooms[index].contents != BARE:
            continue
        contents = _drawn_contents(state)
        if index >= main:
            contents = layout.PLATFORM_ROOM if contents == layout.PLATFORM_ROOM else layout.BLOCKS
        elif floor == layout.FIRST_BLOCKS and filled == 0:
            contents = RIDGE
        elif floor == layout.FIRST_HAZARDS and filled < 2:
            contents = layout.SPINNER_ROOM if filled else layout.PITS + integer(state, 2)
        elif floor == layout.FIRST_ENEMY and filled == 0:
            contents = layout.ENEMY_ROOM
        elif contents == TRENCH and _has_side_room(state, index):
            contents = layout.PITS  # a trench could run into the side room's door
        state.rooms[index].contents = contents
        filled += 1


def _drawn_contents(state: Record) -> int:
    chosen, total = BARE, 0
    for contents, first_floor, weight in _EXTRAS:
        if state.floor >= first_floor:
            total += weight
            chosen = contents if integer(state, total) < weight else chosen
    return chosen


def _lay_out(state: Record) -> bool:
    """Place each door and the room beyond it. It fails if the way winds into itself."""
    pitch, count = state.cells * CELL + WALL, state.room_count
    for index in range(count):
        for side in range(4):
            state.rooms[index].doors[side] = NONE
    entrance = state.doors[0]
    entrance.side = integer(state, 4)
    behind = (entrance.side + 2) % 4
    entrance.x, entrance.z = layout.doorway_at(state, state.rooms[0], behind, integer(state, state.cells))
    state.rooms[0].doors[behind] = 0

    for index in range(1, count + 1):
        door = state.doors[index]
        room, way_in = state.rooms[door.before], state.doors[door.before]
        door.side = (way_in.side + 3 + integer(state, 3)) % 4
        x, z = room.x + SIDES[door.side][0] * pitch, room.z + SIDES[door.side][1] * pitch
        is_taken = abs(x - SIDES[behind][0] * pitch) + abs(z - SIDES[behind][1] * pitch) < 1.0
        for other in range(index):
            is_taken = is_taken or abs(x - state.rooms[other].x) + abs(z - state.rooms[other].z) < 1.0
        if is_taken:
            return False
        door.x, door.z = layout.doorway_at(state, room, door.side, _door_slot(state, room, way_in.side, door.side))
        room.doors[door.side] = index
        if index < count:
            beyond = state.rooms[index]
            beyond.x, beyond.z, beyond.doors[(door.side + 2) % 4] = x, z, index
    return True


def _door_slot(state: Record, room: Record, heading: int, side: int) -> int:
    """A door to the left or right isn't in the first row, and leaves room for a ridge or trench before it."""
    if side == heading:
        return integer(state, state.cells)
    nearest = 2 if room.contents in (RIDGE, TRENCH) else 1
    depth = nearest + integer(state, state.cells - nearest)
    return depth if heading < 2 else state.cells - 1 - depth

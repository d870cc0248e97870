"""Fills a room whose doors are in place. A set of its cells is an integer, with a bit for each."""

import math

from playfield.games.tower import layout
from playfield.games.tower.layout import CELL, GROUND, HIGH, LOW, MOST_CELLS, NONE, PIT, SIDES, cell_of, centre_of
from playfield.kit.game import Record
from playfield.kit.geometry import offset_from_segment
from playfield.kit.random import integer, uniform

ITEM_HEIGHT = 1.2  # of a key's or an orb's centre, above what it is on
OFF_ROUTE = 4.1  # the least distance from a prize to the straight line between its room's doors
_ON_GROUND, _ON_BLOCK, _ON_PERCH, _ON_SHUTTLE, _BY_LIFT = range(5)
_ORB_CHANCE = 0.65
_LIFT_BOTTOM, _LIFT_TOP, _LIFT_PERIOD = 0.2, 2.5, 4.0  # never high enough to walk under, so it crushes no one
_SHUTTLE_SPEED = 2.5  # in the middle of its run
_SPINNER_REACH, _SPINNER_RATES = 3.2, (1.5, 2.5)
_PAD_INSET = 1.5


def furnish(state: Record, index: int) -> None:
    room = state.rooms[index]
    contents, taken = room.contents, 0
    for side in range(4):
        if room.doors[side] != NONE:
            door = state.doors[room.doors[side]]
            taken |= _bit(*cell_of(state, room, door.x, door.z))

    has_prize = contents in (layout.KEY_ROOM, layout.PLATFORM_ROOM)
    if has_prize:
        taken |= _place_prize(state, index, taken)
    elif contents in (layout.RIDGE, layout.TRENCH):
        taken |= _lay_barrier(state, index, taken)
    elif contents == layout.PUZZLE_ROOM:
        _set_puzzle(state, room, taken)
    elif contents == layout.SPINNER_ROOM:
        taken |= _set_spinner(state, room)
    elif contents == layout.ENEMY_ROOM:
        enemy, half = room.enemy, state.cells * CELL / 2
        enemy.x, enemy.z, enemy.yaw, enemy.present = room.x + half, room.z + half, uniform(state, 0.0, math.tau), 1

    if contents in (layout.BLOCKS, layout.PITS):
        count = state.cells - 1 if contents == layout.PITS else integer(state, state.cells - 1)
        taken |= _scatter(state, room, taken, PIT if contents == layout.PITS else HIGH, count)
    if has_prize or contents == layout.BLOCKS:
        _scatter(state, room, taken, LOW, integer(state, state.cells - 1) + (0 if has_prize else 1))
    if state.floor >= layout.FIRST_BLOCKS and not has_prize and contents not in (layout.PUZZLE_ROOM, layout.ENEMY_ROOM):
        is_certain = index >= state.main_rooms or (state.floor == layout.FIRST_BLOCKS and contents == layout.RIDGE)
        if is_certain or uniform(state, 0.0, 1.0) < _ORB_CHANCE:
            column, row = _free_cell(state, taken)
            _put(room.orb, room, column, row)


def _bit(column: int, row: int) -> int:
    return 1 << (column * MOST_CELLS + row)


def _is_free(state: Record, taken: int, column: int, row: int) -> bool:
    return 0 <= column < state.cells and 0 <= row < state.cells and not taken & _bit(column, row)


def _free_cell(state: Record, taken: int) -> tuple[int, int]:
    while True:
        column, row = integer(state, state.cells), integer(state, state.cells)
        if not taken & _bit(column, row):
            return column, row


def _inner_cell(state: Record) -> tuple[int, int]:
    return 1 + integer(state, state.cells - 2), 1 + integer(state, state.cells - 2)


def _put(item: Record, room: Record, column: int, row: int) -> None:
    item.x, item.z = centre_of(room, column, row)
    item.y, item.present = room.heights[column, row] + ITEM_HEIGHT, 1


def _scatter(state: Record, room: Record, taken: int, height: float, count: int) -> int:
    """Give up to `count` cells this height. Only LOW ones may touch, even at a corner, so none cuts off a way."""
    placed, crowded = 0, 0
    for _ in range(count):
        column, row = _free_cell(state, taken)
        if not crowded & _bit(column, row):
            room.heights[column, row] = height
            placed |= _bit(column, row)
            for near in range(9 if height != LOW else 0):
                if _is_free(state, 0, column + near // 3 - 1, row + near % 3 - 1):
                    crowded |= _bit(column + near // 3 - 1, row + near % 3 - 1)
    return placed


def _way_on(state: Record, index: int) -> Record:
    """The door that leads towards the exit. A side room has only its way in."""
    last = state.main_rooms - 1
    return state.doors[index + 1 if index < last else state.room_count if index == last else index]


def _lay_barrier(state: Record, index: int, taken: int) -> int:
    """A ridge or a trench from wall to wall, between the way in and the way on."""
    room, way_in, way_on = state.rooms[index], state.doors[index], _way_on(state, index)
    axis = 1 - way_in.side % 2
    start, end = cell_of(state, room, way_in.x, way_in.z)[axis], cell_of(state, room, way_on.x, way_on.z)[axis]
    line = min(start, end) + 1 + integer(state, abs(end - start) - 1)
    room.barrier_x, room.barrier_z = centre_of(room, line, line)
    gap, placed = integer(state, state.cells), 0
    for along in range(state.cells):
        column, row = (along, line) if axis else (line, along)
        if not taken & _bit(column, row):  # by a side room's door
            is_wall = state.floor > layout.FIRST_BLOCKS and along != gap and integer(state, 3) == 0
            room.heights[column, row] = PIT if room.contents == layout.TRENCH else HIGH if is_wall else LOW
            placed |= _bit(column, row)
    return placed


def _place_prize(state: Record, index: int, taken: int) -> int:
    """Put the room's key or orb off the route, and build what bears it or leads to it."""
    room, way_in, way_on = state.rooms[index], state.doors[index], _way_on(state, index)
    near = taken
    for column in range(state.cells):
        for row in range(state.cells):
            x, z = centre_of(room, column, row)
            if math.hypot(*offset_from_segment(x, z, way_in.x, way_in.z, way_on.x, way_on.z)) < OFF_ROUTE:
                near |= _bit(column, row)

    is_key = room.contents == layout.KEY_ROOM
    if not is_key or state.floor == layout.FIRST_PLATFORM:
        mount = _ON_SHUTTLE + integer(state, 2)
    else:
        most = 5 if state.floor > layout.FIRST_PLATFORM else 3 if state.floor >= layout.FIRST_PERCH else 2
        mount = max(integer(state, most + 1) - 1, _ON_GROUND)
    while True:
        column, row = _free_cell(state, near)
        way_x, way_z = SIDES[integer(state, 4)]
        east, north = int(way_x), int(way_z)
        if _is_free(state, near if mount == _ON_SHUTTLE else taken, column + east, row + north):
            break
        if mount == _ON_SHUTTLE and integer(state, 16) == 0:  # there may be no lane for one
            mount = _BY_LIFT

    item, used = room.key if is_key else room.orb, _bit(column, row) | _bit(column + east, row + north)
    room.heights[column, row] = HIGH if mount in (_ON_PERCH, _BY_LIFT) else LOW if mount == _ON_BLOCK else GROUND
    _put(item, room, column, row)
    room.step_x, room.step_z = centre_of(room, column + east, row + north)
    if mount == _ON_PERCH:
        room.heights[column + east, row + north] = LOW
    elif mount == _BY_LIFT:
        room.platform.swing_y, room.platform.rate = (_LIFT_TOP - _LIFT_BOTTOM) / 2, math.tau / _LIFT_PERIOD
        _start_platform(state, room.platform, room.step_x, (_LIFT_TOP + _LIFT_BOTTOM) / 2, room.step_z)
    elif mount == _ON_SHUTTLE:
        length = 2 if _is_free(state, near, column + 2 * east, row + 2 * north) else 1
        used |= _bit(column + length * east, row + length * north)
        shuttle, swing = room.platform, length * CELL / 2
        shuttle.swing_x, shuttle.swing_z, shuttle.rate = way_x * swing, way_z * swing, _SHUTTLE_SPEED / swing
        _start_platform(state, shuttle, item.x + shuttle.swing_x, LOW, item.z + shuttle.swing_z)
        item.x, item.y, item.z, shuttle.bears_prize = shuttle.x, LOW + ITEM_HEIGHT, shuttle.z, 1
    return used


def _start_platform(state: Record, platform: Record, x: float, y: float, z: float) -> None:
    """Anywhere along the run whose middle is given."""
    platform.phase, platform.present = uniform(state, 0.0, math.tau), 1
    out = math.cos(platform.phase)
    platform.x, platform.z = x + platform.swing_x * out, z + platform.swing_z * out
    platform.y = y + platform.swing_y * out


def _set_puzzle(state: Record, room: Record, taken: int) -> None:
    """The block starts clear of the walls, so it can go any way. At first the plate is one straight push from it."""
    puzzle, side = room.puzzle, state.cells * CELL
    while True:
        column, row = _inner_cell(state)
        plate_column, plate_row = _free_cell(state, taken | _bit(column, row))
        east, north = abs(plate_column - column), abs(plate_row - row)
        if east + north <= 3 and (state.floor > layout.FIRST_PUZZLE + 1 or east == 0 or north == 0):
            break
    puzzle.home_x, puzzle.home_z = centre_of(room, column, row)
    puzzle.block_x, puzzle.block_z, puzzle.present = puzzle.home_x, puzzle.home_z, 1
    puzzle.plate_x, puzzle.plate_z = centre_of(room, plate_column, plate_row)
    # In the corner farthest from the plate, where no one treads on it while pushing.
    puzzle.pad_x = room.x + (_PAD_INSET if 2 * plate_column >= state.cells else side - _PAD_INSET)
    puzzle.pad_z = room.z + (_PAD_INSET if 2 * plate_row >= state.cells else side - _PAD_INSET)


def _set_spinner(state: Record, room: Record) -> int:
    spinner = room.spinner
    column, row = _inner_cell(state)
    spinner.x, spinner.z = centre_of(room, column, row)
    spinner.reach, spinner.angle, spinner.present = _SPINNER_REACH, uniform(state, 0.0, math.tau), 1
    spinner.rate = uniform(state, *_SPINNER_RATES) * (2 * integer(state, 2) - 1)
    return (
        _bit(column, row)
        | _bit(column - 1, row)
        | _bit(column + 1, row)
        | _bit(column, row - 1)
        | _bit(column, row + 1)
    )

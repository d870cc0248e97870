"""The teacher, which chooses where to go only from what has been in view, so that a pupil can copy it.

It relies on its notes and the state alone, never on its last action having been taken.
"""

import math

from playfield.games.tower import errands, layout, sight
from playfield.games.tower.layout import EXIT, LOCKED, NONE
from playfield.games.tower.rules import can_open
from playfield.games.tower.steering import steer
from playfield.kit.game import Record, World
from playfield.spec.steps import Array

_NOTHING, _UNSEARCHED, _PROMISING, _SURE = range(4)  # what a room offers
_ARRIVED, _BESIDE = 2.0, 4.5  # near enough to a place, and to the middle of a cell that can't be walked onto


def teach(state: Record, world: World, player: int, action: Array) -> None:
    sight.take_notes(state, world)
    steer(state, world.rules, _goal(state), action)


def _goal(state: Record) -> errands.Goal:
    room = state.rooms[state.room]
    notes = room.notes
    if (room.key.present and notes.key) or (room.orb.present and state.steps < notes.orb_until):
        return errands.fetch(state, room.key if room.key.present else room.orb)
    if _has_seen_puzzle(room):
        return errands.solve_puzzle(state)
    target = _best_room(state)
    if target == NONE:
        return _search_again(state, room)
    side = _best_door(state, room) if target == state.room else errands.side_towards(state, target)
    return _search(state, room) if side == NONE else errands.go_through(state, side)


def _has_seen_puzzle(room: Record) -> bool:
    return room.notes.block != 0 and room.notes.plate != 0 and not room.puzzle.solved


def _best_door(state: Record, room: Record) -> int:
    """The side of a seen door that leads somewhere new and will open: an exit or a lock, or else the nearest."""
    chosen, least = NONE, 1e9
    for side in range(4):
        door = state.doors[room.doors[side]]
        if sight.has_seen_door(state, room, side) and not door.passed and can_open(state, door):
            cost = math.hypot(door.x - state.x, door.z - state.z) if door.kind == layout.PLAIN else 0.0
            if cost < least:
                chosen, least = side, cost
    return chosen


def _best_room(state: Record) -> int:
    """The nearest of the visited rooms that offer most, or NONE."""
    needs_key = False
    for index in range(1, state.main_rooms):
        door = state.doors[index]
        if door.kind == LOCKED and not can_open(state, door):
            needs_key = needs_key or sight.has_seen_door(state, state.rooms[door.before], door.side)
    chosen, best, here = NONE, 0, errands.junction_of(state, state.room)
    for index in range(state.room_count):
        if state.rooms[index].notes.visited:
            doors_away = abs(errands.junction_of(state, index) - here) + (index >= state.main_rooms)
            merit = 2 * layout.MOST_ROOMS * _offer(state, index, needs_key) - (index != state.room) * (1 + doors_away)
            if merit > best:
                chosen, best = index, merit
    return chosen


def _offer(state: Record, index: int, needs_key: bool) -> int:
    room = state.rooms[index]
    if needs_key and room.key.present and room.notes.key:
        return _SURE
    side = _best_door(state, room)
    if side != NONE:
        return _SURE if state.doors[room.doors[side]].kind in (LOCKED, EXIT, layout.PUZZLE) else _PROMISING
    if _has_seen_puzzle(room):
        return _PROMISING
    if room.notes.headings == sight.ALL_HEADINGS and sight.unseen_wall(state, room)[0] == NONE:
        return _NOTHING
    has_been_left = False
    for side in range(4):
        has_been_left = has_been_left or (room.doors[side] > index and state.doors[room.doors[side]].passed != 0)
    return _UNSEARCHED if has_been_left and not needs_key else _PROMISING


def _search(state: Record, room: Record) -> errands.Goal:
    """Look all round, then go and see any stretch of wall that a block hid."""
    if room.notes.headings == sight.ALL_HEADINGS:
        side, slot = sight.unseen_wall(state, room)
        if side != NONE:
            x, z = layout.doorway_at(state, room, side, slot)
            x, z = x - layout.SIDES[side][0] * 1.5, z - layout.SIDES[side][1] * 1.5
            if math.hypot(x - state.x, z - state.z) > _ARRIVED:
                return errands.go_to(state, x, z)
    return errands.look_round(state)


def _search_again(state: Record, room: Record) -> errands.Goal:
    """Something was missed, so start afresh from another corner."""
    last = state.cells - 1
    column, row = last * (state.searches % 2), last * (state.searches // 2 % 2)
    x, z = layout.centre_of(room, column, row)
    is_open = room.heights[column, row] == layout.GROUND and not room.puzzle.present
    if is_open:  # right into it, since the climber's own eyes see the top of a HIGH block only from far off
        x, z = x + (_ARRIVED if column else -_ARRIVED), z + (_ARRIVED if row else -_ARRIVED)
    if math.hypot(x - state.x, z - state.z) < (_ARRIVED if is_open else _BESIDE):
        state.searches += 1
        for index in range(state.room_count):
            state.rooms[index].notes.headings = 0
    return errands.go_to(state, x, z)

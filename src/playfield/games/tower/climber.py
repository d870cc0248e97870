"""The scripted climber, which knows the whole floor."""

from playfield.games.tower import errands
from playfield.games.tower.layout import NONE
from playfield.games.tower.steering import steer
from playfield.kit.game import Record, World
from playfield.spec.steps import Array


def climb(state: Record, world: World, player: int, action: Array) -> None:
    steer(state, world.rules, _goal(state, world.rules), action)


def _goal(state: Record, rules: Record) -> errands.Goal:
    room = state.rooms[state.room]
    if room.key.present or (room.orb.present and rules.orb_time > 0):
        return errands.fetch(state, room.key if room.key.present else room.orb)
    if room.puzzle.present and not room.puzzle.solved:
        return errands.solve_puzzle(state)
    target = _next_key_room(state)
    if target == NONE and state.room == state.main_rooms - 1:
        side = state.doors[state.room_count].side
    else:
        side = errands.side_towards(state, state.main_rooms - 1 if target == NONE else target)
    return errands.go_through(state, side)


def _next_key_room(state: Record) -> int:
    found, earliest = NONE, state.main_rooms
    for index in range(state.room_count):
        junction = errands.junction_of(state, index)
        if state.rooms[index].key.present and junction < earliest:
            found, earliest = index, junction
    return found

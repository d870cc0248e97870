"""Where the tower is seen from. The picture and the teacher share it, so the teacher knows only what was shown."""

import math

from playfield.games.tower.layout import CELL, DOOR_HEIGHT, DOOR_WIDTH, LOW, NONE, ROOM_HEIGHT, SIDES, WALL
from playfield.games.tower.parameters import FIRST_PERSON
from playfield.kit.game import Record, World
from playfield.kit.poses import Pose, posed

_BOOM, _ABOVE, _PITCH = 5.5, 4.6, math.radians(17)
_EYE_HEIGHT, _EYE_PITCH = 1.8, math.radians(4)
_CLEARANCE = 0.3


def is_first_person(world: World) -> bool:
    return world.rules["view"] == FIRST_PERSON  # Numba takes `.view` for the method


def eye_of(state: Record, world: World) -> Pose:
    return _eye(state, is_first_person(world))


def _eye(state: Record, first_person: bool) -> Pose:
    """Behind the climber, the camera draws nearer to stay inside its room."""
    if first_person:
        return posed((state.x, state.y + _EYE_HEIGHT, state.z), state.yaw, _EYE_PITCH)
    room, side = state.rooms[state.room], state.cells * CELL
    back_x, back_z = -math.sin(state.yaw), -math.cos(state.yaw)
    boom = min(_BOOM, _room_behind(state.x - room.x, back_x, side), _room_behind(state.z - room.z, back_z, side))
    x = min(max(state.x + back_x * boom, room.x + _CLEARANCE), room.x + side - _CLEARANCE)
    z = min(max(state.z + back_z * boom, room.z + _CLEARANCE), room.z + side - _CLEARANCE)
    return posed((x, min(max(state.y, 0.0) + _ABOVE, ROOM_HEIGHT - _CLEARANCE), z), state.yaw, _PITCH)


def spectator_of(state: Record, first_person: bool) -> tuple[Pose, int]:
    """The camera for people, and the room that it is in. It follows through doors, where the agent's jumps ahead."""
    room, size = state.rooms[state.room], state.cells * CELL
    back_x, back_z = -_BOOM * math.sin(state.yaw), -_BOOM * math.cos(state.yaw)
    x, y, z = state.x + back_x, min(max(state.y, 0.0) + _ABOVE, DOOR_HEIGHT - _CLEARANCE), state.z + back_z
    for side in range(4 if not first_person and state.y < 2 * LOW else 0):
        door, (out_x, out_z) = state.doors[max(room.doors[side], 0)], SIDES[side]
        beyond = door.before if door.after == state.room else door.after
        # Along the way out through the door, and across it.
        start, way = (state.x - door.x) * out_x + (state.z - door.z) * out_z, back_x * out_x + back_z * out_z
        aside, drift = (state.x - door.x) * out_z - (state.z - door.z) * out_x, back_x * out_z - back_z * out_x
        if room.doors[side] == NONE or beyond == NONE or door.opening < 1 or way <= 0:
            continue
        entering, leaving = max((-WALL / 2 - start) / way, 0.0), min((WALL / 2 - start) / way, 1.0)
        fits = max(abs(aside + entering * drift), abs(aside + leaving * drift)) < DOOR_WIDTH / 2 - _CLEARANCE
        is_inside = _CLEARANCE < (x - room.x if out_x == 0 else z - room.z) < size - _CLEARANCE
        if entering < 1 and fits and is_inside:
            return posed((x, y, z), state.yaw, _PITCH), beyond if start + way > 0 else state.room
    return _eye(state, first_person), state.room


def _room_behind(place: float, way: float, side: float) -> float:
    gap = (side - place if way > 0 else place) - _CLEARANCE
    return max(gap, 0.0) / max(abs(way), 1e-9)

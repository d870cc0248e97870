"""Where the tower is seen from. The picture and the teacher share it, so the teacher knows only what was shown."""

import math

from playfield.games.tower.layout import CELL, ROOM_HEIGHT
from playfield.games.tower.parameters import FIRST_PERSON
from playfield.kit.game import Record, World
from playfield.kit.poses import Pose, posed

_BOOM, _ABOVE, _PITCH = 5.5, 4.6, math.radians(17)
_EYE_HEIGHT, _EYE_PITCH = 1.8, math.radians(4)
_CLEARANCE = 0.3


def eye_of(state: Record, world: World) -> Pose:
    """Behind the climber, the camera draws nearer to stay inside its room."""
    if world.rules["view"] == FIRST_PERSON:  # Numba takes `.view` for the method
        return posed((state.x, state.y + _EYE_HEIGHT, state.z), state.yaw, _EYE_PITCH)
    room, side = state.rooms[state.room], state.cells * CELL
    back_x, back_z = -math.sin(state.yaw), -math.cos(state.yaw)
    boom = min(_BOOM, _room_behind(state.x - room.x, back_x, side), _room_behind(state.z - room.z, back_z, side))
    x = min(max(state.x + back_x * boom, room.x + _CLEARANCE), room.x + side - _CLEARANCE)
    z = min(max(state.z + back_z * boom, room.z + _CLEARANCE), room.z + side - _CLEARANCE)
    return posed((x, min(max(state.y, 0.0) + _ABOVE, ROOM_HEIGHT - _CLEARANCE), z), state.yaw, _PITCH)


def _room_behind(place: float, way: float, side: float) -> float:
    gap = (side - place if way > 0 else place) - _CLEARANCE
    return max(gap, 0.0) / max(abs(way), 1e-9)

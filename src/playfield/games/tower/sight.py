"""The teacher's notes on what the camera has shown of the climber's room."""

import math

from playfield.games.tower import layout
from playfield.games.tower.camera import eye_of
from playfield.games.tower.layout import CELL, HIGH, MOST_CELLS, NONE
from playfield.kit.game import Record, World
from playfield.kit.geometry import crosses_box, wrapped
from playfield.kit.poses import Pose
from playfield.kit.vectors import dot

_HEADINGS = 20
ALL_HEADINGS = (1 << _HEADINGS) - 1
_FRAME = 0.92  # the share of the picture's width within which a thing is plain to see
_DOOR_MARKS = (2.0, 4.8)  # heights: seeing either is seeing the door
_ITEM_MARK = 0.5  # above its centre: its top shows over the edge of a block
_ORB_MEMORY = 20  # steps, which is enough to get round a block that hides it


def take_notes(state: Record, world: World) -> None:
    room, eye = state.rooms[state.room], eye_of(state, world)
    notes, puzzle, half_angle = room.notes, room.puzzle, math.radians(world.rules.field_of_view) / 2
    spread = _FRAME * math.tan(half_angle)
    notes.visited = 1
    for heading in range(_HEADINGS):
        if abs(wrapped(heading * math.tau / _HEADINGS - state.yaw)) <= _FRAME * half_angle:
            notes.headings |= 1 << heading
    for side in range(4):
        for slot in range(state.cells):
            x, z = layout.doorway_at(state, room, side, slot)
            for y in _DOOR_MARKS:
                if not notes.walls & _wall_bit(side, slot) and _shows(state, eye, spread, x, y, z):
                    notes.walls |= _wall_bit(side, slot)

    item = room.key if room.key.present else room.orb  # no room has both
    if item.present and _shows(state, eye, spread, item.x, item.y + _ITEM_MARK, item.z):
        if room.key.present:
            notes.key = 1
        else:
            notes.orb_until = state.steps + _ORB_MEMORY
    if puzzle.present:
        notes.block |= _is_in_frame(eye, spread, puzzle.block_x, layout.BLOCK_SIDE * 0.75, puzzle.block_z)
        notes.plate |= _is_in_frame(eye, spread, puzzle.plate_x, layout.GROUND, puzzle.plate_z)


def has_seen_door(state: Record, room: Record, side: int) -> bool:
    if room.doors[side] == NONE:
        return False
    door = state.doors[room.doors[side]]
    slot = layout.cell_of(state, room, door.x, door.z)[side % 2]
    return door.passed != 0 or room.notes.walls & _wall_bit(side, slot) != 0


def unseen_wall(state: Record, room: Record) -> tuple[int, int]:
    """The side and slot of a stretch of wall that has stayed hidden and could hold a door; NONE if there is none."""
    for side in range(4):
        for slot in range(state.cells):
            if not room.notes.walls & _wall_bit(side, slot) and not has_seen_door(state, room, side):
                column, row = layout.cell_of(state, room, *layout.doorway_at(state, room, side, slot))
                if room.heights[column, row] == layout.GROUND:
                    return side, slot
    return NONE, NONE


def _wall_bit(side: int, slot: int) -> int:
    return 1 << (side * MOST_CELLS + slot)


def _is_in_frame(eye: Pose, spread: float, x: float, y: float, z: float) -> bool:
    offset = x - eye[0][0], y - eye[0][1], z - eye[0][2]
    return max(abs(dot(offset, eye[1])), abs(dot(offset, eye[2]))) < spread * dot(offset, eye[3])


def _shows(state: Record, eye: Pose, spread: float, x: float, y: float, z: float) -> bool:
    """Whether a point of the room is in the picture, with no HIGH block before it."""
    if not _is_in_frame(eye, spread, x, y, z):
        return False
    room, (eye_x, eye_y, eye_z) = state.rooms[state.room], eye[0]
    if min(y, eye_y) >= HIGH:
        return True
    if max(y, eye_y) > HIGH:  # only the part of the line that is below their tops can be blocked
        share = (HIGH - eye_y) / (y - eye_y)
        level_x, level_z = eye_x + (x - eye_x) * share, eye_z + (z - eye_z) * share
        eye_x, eye_z, x, z = (level_x, level_z, x, z) if eye_y > HIGH else (eye_x, eye_z, level_x, level_z)
    for column in range(state.cells):
        for row in range(state.cells):
            if room.heights[column, row] == HIGH:
                centre_x, centre_z = layout.centre_of(room, column, row)
                if crosses_box(eye_x, eye_z, x, z, (centre_x, centre_z, centre_x, centre_z), CELL / 2):  # type: ignore[arg-type]
                    return False
    return True

"""Lists what moves: the things in a room, and the climber."""

import math

from playfield.games.tower import catalogue, layout
from playfield.games.tower.layout import BLOCK_SIDE, CELL, GROUND, PLATFORM_SIDE, PLATFORM_THICKNESS
from playfield.games.tower.models import HIP, SHOULDER
from playfield.kit.art import PLAIN
from playfield.kit.game import Record
from playfield.kit.poses import Pose, point_of
from playfield.kit.scene import Scene, faded
from playfield.kit.solids import WHITE, solid
from playfield.kit.vectors import Vector, length, minus, moved, scaled, vector

_SHADOW, _SOLVED = faded(WHITE, 0.55), 0x70FF90
_LIFT = 0.03  # of what lies flat on something else
_STRIDE = 3.6  # the distance walked in a swing of both legs


def _standing(place: Vector, yaw: float, width: float, height: float, depth: float) -> Pose:
    sine, cosine = math.sin(yaw), math.cos(yaw)
    return place, (cosine * width, 0.0, -sine * width), (0.0, height, 0.0), (sine * depth, 0.0, cosine * depth)


def _farness(scene: Scene, place: Vector) -> float:
    """From 0 to 1.3. Small things grow with it, or they could fall between the pixels of a small frame."""
    return min(max(length(minus(place, vector(scene.eye[0]))) / 14.0 - 1.0, 0.0), 1.3)


def list_things(scene: Scene, room: Record, steps: float, detail: int) -> None:
    for is_key, item in ((True, room.key), (False, room.orb)):
        if item.present:
            place = item.x, item.y + 0.12 * math.sin(0.3 * steps), item.z
            far = _farness(scene, place)
            size = 1.0 + 0.3 * far
            pose = _standing(place, 0.22 * steps, size, size, size + (0.9 * far if is_key else 0.0))
            solid(scene, (catalogue.KEY if is_key else catalogue.ORB) + detail, pose, WHITE, PLAIN, 0.0)
    platform, spinner, enemy, puzzle = room.platform, room.spinner, room.enemy, room.puzzle
    if platform.present:
        height = max(platform.y - GROUND, PLATFORM_THICKNESS)  # it is solid down to the ground
        pose = _standing((platform.x, platform.y - height / 2, platform.z), 0.0, PLATFORM_SIDE, height, PLATFORM_SIDE)
        solid(scene, catalogue.LIT_CUBE, pose, WHITE, catalogue.PLATFORM, 0.0)
    if spinner.present:
        centre, stripe = (spinner.x, layout.SPINNER_HEIGHT, spinner.z), 2 * spinner.reach / catalogue.BAR_STRIPES
        thickness = layout.SPINNER_THICKNESS * (1.0 + 0.6 * _farness(scene, centre))
        pose = _standing(centre, spinner.angle - math.pi / 2, stripe, thickness, thickness)
        solid(scene, catalogue.BAR, pose, WHITE, catalogue.HAZARD_STRIPES, 0.0)
        pose = _standing((spinner.x, GROUND, spinner.z), spinner.angle, 1.0, 1.0, 1.0)
        solid(scene, catalogue.POST + detail, pose, WHITE, PLAIN, 0.0)
    if enemy.present:
        pose = _standing((enemy.x, GROUND, enemy.z), enemy.yaw, 1.0, 1.0 + 0.05 * math.sin(0.9 * steps), 1.0)
        solid(scene, catalogue.ENEMY + detail, pose, WHITE, PLAIN, 0.0)
    if puzzle.present:
        pose = _standing((puzzle.block_x, BLOCK_SIDE / 2, puzzle.block_z), 0.0, BLOCK_SIDE, BLOCK_SIDE, BLOCK_SIDE)
        solid(scene, catalogue.LIT_CUBE, pose, WHITE, catalogue.PUSH_BLOCK, 0.0)
        for x, z, side, colour, texture in (
            (puzzle.plate_x, puzzle.plate_z, layout.PLATE_SIDE, _SOLVED if puzzle.solved else WHITE, catalogue.PLATE),
            (puzzle.pad_x, puzzle.pad_z, layout.PAD_SIDE, WHITE, catalogue.RESET_PAD),
        ):
            pose = (x, GROUND + _LIFT, z), (side, 0.0, 0.0), (0.0, 0.0, side), (0.0, -1.0, 0.0)
            solid(scene, catalogue.LIT_SQUARE, pose, colour, texture, 0.0)


def list_climber(scene: Scene, state: Record, detail: int) -> None:
    beneath = _height_beneath(state)
    radius = 0.65 / (1.0 + 0.06 * max(state.y - beneath, 0.0))
    shadow = _standing((state.x, beneath + 2 * _LIFT, state.z), 0.0, radius, 1.0, radius)
    solid(scene, catalogue.BLOB_SHADOW + detail, shadow, _SHADOW, PLAIN, 0.0)

    body = _standing((state.x, state.y, state.z), state.yaw, 1.0, 1.0, 1.0)
    solid(scene, catalogue.TORSO + detail, body, WHITE, PLAIN, 0.0)
    swing = 0.7 * math.sin(2 * math.pi / _STRIDE * state.stride) if state.grounded else 0.9
    for limb in range(4):
        side, is_leg = 1.0 - 2 * (limb % 2), limb < 2
        joint = HIP if is_leg else SHOULDER
        ahead = side * swing if is_leg else -side * swing * state.grounded
        aside = 0.0 if is_leg else side * (0.15 if state.grounded else 2.0)  # in the air, the arms fly up
        right = moved(scaled(body[1], math.cos(aside)), body[2], math.sin(aside))
        above = moved(scaled(body[2], math.cos(aside)), body[1], -math.sin(aside))
        up = moved(scaled(above, math.cos(ahead)), body[3], -math.sin(ahead))
        forward = moved(scaled(body[3], math.cos(ahead)), above, math.sin(ahead))
        pose = point_of(body, (side * joint[0], joint[1], joint[2])), right, up, forward
        solid(scene, (catalogue.LEG if is_leg else catalogue.ARM) + detail, pose, WHITE, PLAIN, 0.0)


def _height_beneath(state: Record) -> float:
    """Of what the climber would land on."""
    room = state.rooms[state.room]
    column, row = math.floor((state.x - room.x) / CELL), math.floor((state.z - room.z) / CELL)
    height = 1.0 * room.heights[column, row] if 0 <= column < state.cells and 0 <= row < state.cells else GROUND
    platform, puzzle = room.platform, room.puzzle
    for present, x, z, side, top in (
        (platform.present, platform.x, platform.z, PLATFORM_SIDE, platform.y),
        (puzzle.present, puzzle.block_x, puzzle.block_z, BLOCK_SIDE, BLOCK_SIDE),
    ):
        if present and max(abs(state.x - x), abs(state.z - z)) < side / 2 and top <= state.y:
            height = max(height, top)
    return float(state.y if state.grounded else height)

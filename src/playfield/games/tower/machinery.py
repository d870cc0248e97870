"""One tick of what moves in a room: its platform, its block, its spinner and its enemy."""

import math

from playfield.games.tower import layout
from playfield.games.tower.layout import BLOCK_SIDE, BODY_RADIUS, CELL, PAD_SIDE, PLATFORM_SIDE
from playfield.games.tower.motion import STEP_UP, is_near_square, offset_from_square
from playfield.kit.game import TICK, Record
from playfield.kit.geometry import clamped, offset_from_segment, wrapped

ON_PLATE = 1.2  # the block is on its plate within this distance along each axis
ENEMY_SPEED, ENEMY_TOUCH = 2.5, layout.ENEMY_RADIUS + BODY_RADIUS
SPINNER_TOUCH = layout.SPINNER_THICKNESS / 2 + BODY_RADIUS
_PUSHING_PACE = 0.5  # of the walking speed
_SETTLING_SPEED = 3.0
_SQUARELY = math.cos(math.radians(50))  # a walk at a wider angle to the block's face slides along it
_ENEMY_TURN = math.radians(120)  # a second
_SANCTUARY = 5.5  # enemies keep this far from doors


def move_platform(state: Record, room: Record) -> None:
    """It carries the climber and its prize, and waits for a climber who is in its way."""
    platform = room.platform
    phase = platform.phase + platform.rate * TICK
    change = math.cos(phase) - math.cos(platform.phase)
    x, y, z = platform.swing_x * change, platform.swing_y * change, platform.swing_z * change
    if state.riding:
        state.x, state.y, state.z = state.x + x, state.y + y, state.z + z
    elif state.y + STEP_UP < platform.y:
        away_x, away_z = offset_from_square(state.x - platform.x - x, state.z - platform.z - z, PLATFORM_SIDE)
        if away_x * away_x + away_z * away_z < BODY_RADIUS * BODY_RADIUS and away_x * x + away_z * z > 0.0:
            return
    platform.x, platform.y, platform.z, platform.phase = platform.x + x, platform.y + y, platform.z + z, phase
    if platform.bears_prize:
        prize = room.key if room.contents == layout.KEY_ROOM else room.orb
        prize.x, prize.z = platform.x, platform.z


def work_puzzle(state: Record, room: Record, x: float, z: float) -> tuple[float, float]:
    """Let a climber who means to move by (x, z) push the block or tread on the pad. Return its move."""
    puzzle = room.puzzle
    if puzzle.solved:
        _settle(state, puzzle)
        return x, z
    if not state.grounded or state.y > layout.GROUND:
        return x, z
    if is_near_square(state.x - puzzle.pad_x, state.z - puzzle.pad_z, PAD_SIDE, BODY_RADIUS):
        puzzle.block_x, puzzle.block_z = puzzle.home_x, puzzle.home_z
    away_x, away_z = offset_from_square(state.x - puzzle.block_x, state.z - puzzle.block_z, BLOCK_SIDE)
    gap, length = abs(away_x) + abs(away_z), math.sqrt(x * x + z * z)
    is_at_a_face = (away_x == 0.0 or away_z == 0.0) and 0.0 < gap < BODY_RADIUS + 0.01
    if not is_at_a_face or -(away_x * x + away_z * z) <= _SQUARELY * gap * length:
        return x, z
    push_x, push_z = -away_x / gap * length * _PUSHING_PACE, -away_z / gap * length * _PUSHING_PACE
    if not _has_room_for_block(state, room, puzzle.block_x + push_x, puzzle.block_z + push_z):
        return x, z
    puzzle.block_x += push_x
    puzzle.block_z += push_z
    puzzle.solved = max(abs(puzzle.block_x - puzzle.plate_x), abs(puzzle.block_z - puzzle.plate_z)) < ON_PLATE
    return push_x, push_z


def _has_room_for_block(state: Record, room: Record, x: float, z: float) -> bool:
    """It stops at the pad as at a wall, since a covered pad could never bring it back."""
    half = state.cells * CELL / 2
    is_inside = max(abs(x - room.x - half), abs(z - room.z - half)) <= half - BLOCK_SIDE / 2
    return is_inside and max(abs(x - room.puzzle.pad_x), abs(z - room.puzzle.pad_z)) >= (BLOCK_SIDE + PAD_SIDE) / 2


def _settle(state: Record, puzzle: Record) -> None:
    x = puzzle.block_x + clamped(puzzle.plate_x - puzzle.block_x, _SETTLING_SPEED * TICK)
    z = puzzle.block_z + clamped(puzzle.plate_z - puzzle.block_z, _SETTLING_SPEED * TICK)
    if not is_near_square(state.x - x, state.z - z, BLOCK_SIDE, BODY_RADIUS):
        puzzle.block_x, puzzle.block_z = x, z


def spin(state: Record, spinner: Record) -> bool:
    """Return whether the bar strikes the climber."""
    spinner.angle = wrapped(spinner.angle + spinner.rate * TICK)
    if state.y >= layout.SPINNER_HEIGHT + layout.SPINNER_THICKNESS / 2:
        return False
    tip_x, tip_z = math.sin(spinner.angle) * spinner.reach, math.cos(spinner.angle) * spinner.reach
    away_x, away_z = offset_from_segment(state.x - spinner.x, state.z - spinner.z, -tip_x, -tip_z, tip_x, tip_z)
    return away_x * away_x + away_z * away_z < SPINNER_TOUCH * SPINNER_TOUCH


def hunt(state: Record, room: Record) -> bool:
    """Return whether the enemy has caught the climber. It backs off from one by a door, and so can't bar the way."""
    enemy, half = room.enemy, state.cells * CELL / 2
    middle_x, middle_z, reach = room.x + half, room.z + half, half - layout.ENEMY_RADIUS
    to_x, to_z = (middle_x, middle_z) if _is_by_a_door(state, room, state.x, state.z) else (state.x, state.z)
    bearing = math.atan2(to_x - enemy.x, to_z - enemy.z)
    enemy.yaw = wrapped(enemy.yaw + clamped(wrapped(bearing - enemy.yaw), _ENEMY_TURN * TICK))
    x = middle_x + clamped(enemy.x + math.sin(enemy.yaw) * ENEMY_SPEED * TICK - middle_x, reach)
    z = middle_z + clamped(enemy.z + math.cos(enemy.yaw) * ENEMY_SPEED * TICK - middle_z, reach)
    if not _is_by_a_door(state, room, x, z):
        enemy.x, enemy.z = x, z
    return state.y < layout.ENEMY_HEIGHT and (state.x - enemy.x) ** 2 + (state.z - enemy.z) ** 2 < ENEMY_TOUCH**2


def _is_by_a_door(state: Record, room: Record, x: float, z: float) -> bool:
    for side in range(4):
        if room.doors[side] != layout.NONE:
            door = state.doors[room.doors[side]]
            if (x - door.x) ** 2 + (z - door.z) ** 2 < _SANCTUARY**2:
                return True
    return False

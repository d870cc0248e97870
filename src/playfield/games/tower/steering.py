"""Turns a goal into an action: face the way, walk, and jump at what is just ahead. It sidesteps only from danger."""

import math

from playfield.games.tower import errands, layout, machinery, motion
from playfield.games.tower.layout import BODY_RADIUS, CELL, PIT
from playfield.games.tower.routes import waypoint
from playfield.games.tower.rules import TICKS, write_action
from playfield.kit.game import TICK, Record
from playfield.kit.geometry import clamped, wrapped
from playfield.spec.steps import Array

_WALKING_ANGLE = math.radians(40)  # it stands to turn until it is this near to its way
_SLACK = math.radians(3)  # beyond half a turn, so that it doesn't swing to and fro
_LEDGE_AHEAD, _BRINK_AHEAD = 2.2, 2.0  # how far before each it jumps
_SPARE = 0.3  # of distance from any danger
_MOVES = ((1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1))  # forward and right, clockwise
_STAND = -1  # in place of one of those


def steer(state: Record, rules: Record, goal: errands.Goal, action: Array) -> None:
    x, z, manner = goal
    if manner == errands.ROUND_OBSTACLES:
        x, z = waypoint(state, x, z)
    swing = math.radians(rules.turn) * rules.frame_skip
    error = wrapped(math.atan2(x - state.x, z - state.z) - state.yaw)
    if manner == errands.LOOK_ROUND:
        turn, move = 1, _STAND
    else:
        turn = 0 if abs(error) <= swing / 2 + _SLACK else 1 if error > 0.0 else -1
        move = 0 if abs(error - turn * swing / 2) < _WALKING_ANGLE or turn == 0 else _STAND
    # Each step turns before it moves, so this is the mean heading during the action.
    heading = state.yaw + turn * (swing + math.radians(rules.turn)) / 2
    room = state.rooms[state.room]
    jump = state.grounded != 0 and move == 0 and _needs_jump(state, rules, room, heading)
    if room.contents >= layout.PITS:
        safe = _safest_move(state, rules, room, heading, state.yaw + error, move, turn != 0, jump)
        jump, move = jump and safe == move, safe
    forward, right = (0, 0) if move == _STAND else _MOVES[move]
    write_action(rules, action, forward, right, turn, jump)


def _needs_jump(state: Record, rules: Record, room: Record, heading: float) -> bool:
    way_x, way_z = math.sin(heading), math.cos(heading)
    is_trench = room.contents == layout.TRENCH
    for share in (0.15, 0.55, 1.0):
        ahead = share * (_BRINK_AHEAD if is_trench else _LEDGE_AHEAD)
        top = motion.top_at(state, room, state.x + way_x * ahead, state.z + way_z * ahead, layout.ROOM_HEIGHT)
        if (is_trench and top == PIT) or state.y + motion.STEP_UP < top <= state.y + rules.jump_height:
            return True
    return False


def _safest_move(
    state: Record, rules: Record, room: Record, heading: float, way: float, move: int, turns: bool, jumps: bool
) -> int:
    """The move it meant to make if that is safe, or else the safe one that goes most nearly its way."""
    seconds = rules.frame_skip * TICKS * TICK
    rise = motion.takeoff_speed(rules) if jumps else state.rise
    flight = (rise + math.sqrt(rise * rise + 2 * motion.GRAVITY * max(state.y, 0.0))) / motion.GRAVITY
    chosen, best = move, -1e9
    for other in range(_STAND, len(_MOVES)):
        angle = heading + other * math.pi / 4
        is_airborne = not state.grounded or (jumps and other == move)
        span = max(seconds, flight) if is_airborne else seconds
        length = 0.0 if other == _STAND else rules.speed * span
        danger = _danger(state, room, math.sin(angle), math.cos(angle), length, span, is_airborne)
        progress = (0.99 if turns else -0.5) if other == _STAND else math.cos(angle - way)
        merit = (2.0 if other == move else progress) - (10.0 + 10.0 * danger if danger > 0.0 else 0.0)
        if merit > best:
            chosen, best = other, merit
    return chosen


def _danger(
    state: Record, room: Record, way_x: float, way_z: float, length: float, seconds: float, is_airborne: bool
) -> float:
    """How far into harm's way a straight move leads; 0 or less if it is safe."""
    half = state.cells * CELL / 2
    middle_x, middle_z, worst = room.x + half, room.z + half, 0.0
    for share in (0.5, 1.0):
        # A jump must land with some way to spare, and only its landing matters.
        reach = max(length - 2 * _SPARE * (1.0 - share), 0.0) if is_airborne else length * share
        x = middle_x + clamped(state.x + way_x * reach - middle_x, half - BODY_RADIUS)
        z = middle_z + clamped(state.z + way_z * reach - middle_z, half - BODY_RADIUS)
        if room.spinner.present:
            sweep = room.spinner.reach + machinery.SPINNER_TOUCH + _SPARE
            worst = max(worst, sweep - math.hypot(x - room.spinner.x, z - room.spinner.z))
        elif room.enemy.present:
            lunge = machinery.ENEMY_TOUCH + machinery.ENEMY_SPEED * seconds * share + 2 * _SPARE
            worst = max(worst, lunge - math.hypot(x - room.enemy.x, z - room.enemy.z))
        elif motion.top_at(state, room, x, z, layout.GROUND) == PIT:
            worst += 1.0
    return worst

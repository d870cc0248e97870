"""How a climb starts, is controlled, scores and ends. Only the climber's own room is simulated."""

import math

from playfield.games.tower import layout, machinery, motion
from playfield.games.tower.floors import build_floor
from playfield.games.tower.layout import CLIMBING, NONE
from playfield.games.tower.parameters import UNITY_REWARDS
from playfield.kit.game import ENDED, PLAYING, TICK, Record, World
from playfield.kit.geometry import turned, wrapped
from playfield.spec.steps import Array

TICKS = 5
BRANCHES = (3, 3, 3, 2)  # none, forward, back; none, left, right; none, turn left, turn right; none, jump
_TIME_SCALE = 600.0
_DOOR_RANGE, _DOOR_STEPS = 4.0, 3
_GRASP = 1.4  # how far from the body an item is picked up
_FATAL_DEPTH = -4.0


def reset(state: Record, world: World) -> None:
    state.floor = world.rules.starting_floor
    state.time_left = state.time_granted = world.rules.starting_time
    build_floor(state)


def step(state: Record, world: World, actions: Array, rewards: Array) -> int:
    rules = world.rules
    forward, right, turn, jump = _controls(rules, actions[0])
    state.time_left -= 1
    state.yaw = wrapped(state.yaw + turn * math.radians(rules.turn))
    pace = rules.speed * TICK * (math.sqrt(0.5) if forward and right else 1.0)
    x, z = turned(right * pace, forward * pace, math.cos(state.yaw), math.sin(state.yaw))
    takeoff = motion.takeoff_speed(rules) if jump else 0.0
    _open_doors(state)
    for _ in range(TICKS):
        room = state.rooms[state.room]
        state.fate = _tick(state, room, x, z, takeoff)
        if state.fate != CLIMBING:
            return ENDED
        _pick_up(state, rules, room, rewards)
        if _pass_doors(state, rules, room, rewards):
            state.floor += 1
            if state.floor == rules.floors:
                state.fate = layout.AT_THE_TOP
                return ENDED
            _grant(state, rules.floor_time)
            build_floor(state)
            break
    if state.time_left <= 0:
        state.fate = layout.OUT_OF_TIME
        return ENDED
    return PLAYING


def observe(state: Record, world: World, player: int, frame: Array) -> None:
    frame[0], frame[1] = state.time_left / _TIME_SCALE, state.keys


def write_action(rules: Record, action: Array, forward: int, right: int, turn: int, jump: bool) -> None:
    """The first three are -1, 0 or 1, and a positive turn is to the right."""
    choices = forward % 3, -right % 3, -turn % 3, int(jump)
    if rules.flat_actions:
        action[0] = ((choices[0] * 3 + choices[1]) * 3 + choices[2]) * 2 + choices[3]
    else:
        action[0], action[1], action[2], action[3] = choices


def _controls(rules: Record, action: Array) -> tuple[int, int, int, bool]:
    """What `write_action` was given."""
    if rules.flat_actions:
        index = int(action[0])
        along, aside, turn, jump = index // 18, index // 6 % 3, index // 2 % 3, index % 2
    else:
        along, aside, turn, jump = int(action[0]), int(action[1]), int(action[2]), int(action[3])
    return _sign(along), -_sign(aside), -_sign(turn), jump == 1


def _sign(choice: int) -> int:
    return 1 if choice == 1 else -1 if choice == 2 else 0


def _tick(state: Record, room: Record, x: float, z: float, takeoff: float) -> int:
    """Return the climber's fate."""
    if room.platform.present:
        machinery.move_platform(state, room)
    if room.puzzle.present:
        x, z = machinery.work_puzzle(state, room, x, z)
    motion.walk(state, room, x, z)
    motion.rise_and_fall(state, room, takeoff)
    if room.spinner.present and machinery.spin(state, room.spinner):
        return layout.STRUCK
    if room.enemy.present and machinery.hunt(state, room):
        return layout.CAUGHT
    return layout.FELL if state.y < _FATAL_DEPTH else CLIMBING


def can_open(state: Record, door: Record) -> bool:
    if door.opening > 0.0:
        return True
    if door.kind == layout.LOCKED:
        return state.keys > 0
    if door.kind == layout.PUZZLE:
        return state.rooms[door.before].puzzle.solved != 0
    return door.kind != layout.ENTRANCE


def _open_doors(state: Record) -> None:
    for side in range(4):
        index = state.rooms[state.room].doors[side]
        if index == NONE:
            continue
        door = state.doors[index]
        is_near = (state.x - door.x) ** 2 + (state.z - door.z) ** 2 < _DOOR_RANGE**2
        if door.opening > 0.0 or (is_near and can_open(state, door)):
            if door.opening == 0.0 and door.kind == layout.LOCKED:
                state.keys -= 1
            door.opening = min(door.opening + 1 / _DOOR_STEPS, 1.0)


def _pick_up(state: Record, rules: Record, room: Record, rewards: Array) -> None:
    if _grasps(state, room.key):
        room.key.present = 0
        state.keys += 1
        if rules.reward == UNITY_REWARDS:
            rewards[0] += rules.key_reward
    if _grasps(state, room.orb):
        room.orb.present = 0
        _grant(state, rules.orb_time)


def _grasps(state: Record, item: Record) -> bool:
    if not item.present:
        return False
    is_level = -_GRASP < item.y - state.y < layout.BODY_HEIGHT + _GRASP / 2
    return is_level and (state.x - item.x) ** 2 + (state.z - item.z) ** 2 < _GRASP**2


def _grant(state: Record, steps: int) -> None:
    state.time_left += steps
    state.time_granted += steps


def _pass_doors(state: Record, rules: Record, room: Record, rewards: Array) -> bool:
    """Return whether the climber has gone through the exit."""
    for side in range(4):
        if motion.beyond_wall(state, room, side) <= layout.WALL / 2:
            continue
        door = state.doors[room.doors[side]]
        is_exit = door.kind == layout.EXIT
        if not door.passed:
            door.passed = 1
            if rules.reward == UNITY_REWARDS:
                rewards[0] += rules.floor_reward if is_exit else rules.door_reward
            else:
                rewards[0] += state.time_left / state.time_granted
        if not is_exit:
            state.room = door.after if state.room == door.before else door.before
        return is_exit
    return False

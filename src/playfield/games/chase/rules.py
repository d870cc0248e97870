"""How the runners start, move, see and score."""

import math

import numpy as np

from playfield.games.chase.arena import WALL_RADIUS, is_blocked
from playfield.kit.game import ENDED, PLAYING, TICK, TRUNCATED, Record, World
from playfield.kit.geometry import clamped, offset_from_segment
from playfield.kit.random import uniform
from playfield.spec.steps import Array

ATTACKER, DEFENDER, GOAL = 0, 1, 2
BY_THE_GOAL, FAR_FROM_THE_GOAL = 5.0, 10.0  # a defender camps when it is the first and the attacker is the second
_SPAWN_GAP = 0.5

PIECE = np.dtype(
    [
        ("x", "f8"),
        ("z", "f8"),
        ("heading_x", "f8"),  # the way it last tried to move
        ("heading_z", "f8"),
        ("seen_x", "f8"),  # where the runners' opponent takes it to be
        ("seen_z", "f8"),
        ("touching", "?"),  # a wall, during this step
    ],
    align=True,
)
FIELDS = [
    ("pieces", PIECE, (3,)),
    ("won", "u1", (2,)),
    ("far_steps", "i4"),  # that ended with the attacker far from the goal
    ("camped_steps", "i4"),  # those of them with the defender by it
    ("camping", "f4"),  # their share
]


def reset(state: Record, world: World) -> None:
    rules, pieces = world.rules, state.pieces
    attacker, defender, goal = pieces[ATTACKER], pieces[DEFENDER], pieces[GOAL]
    off_goal, off_runner = rules.runner_radius + rules.goal_radius + _SPAWN_GAP, 2 * rules.runner_radius + _SPAWN_GAP
    placed = 0
    while placed < 3:
        piece = pieces[(GOAL + placed) % 3]
        radius = rules.runner_radius if placed else rules.goal_radius
        piece.x = piece.seen_x = uniform(state, -1.0, 1.0) * (rules.width / 2 - radius)
        piece.z = piece.seen_z = uniform(state, -1.0, 1.0) * (rules.depth / 2 - radius)
        piece.heading_z = 1.0
        fits = not is_blocked(world.levels, piece.x, piece.z, piece.x, piece.z, radius + WALL_RADIUS)
        if placed == 1:
            fits &= distance(attacker, goal) >= max(rules.goal_distance, off_goal)
        elif placed == 2:
            fits &= distance(defender, goal) >= off_goal
            fits &= distance(defender, attacker) >= max(rules.head_start, off_runner)
        placed += fits


def step(state: Record, world: World, actions: Array, rewards: Array) -> int:
    rules, attacker, defender, goal = world.rules, state.pieces[ATTACKER], state.pieces[DEFENDER], state.pieces[GOAL]
    from_x, from_z, to_goal, to_attacker = (
        attacker.x,
        attacker.z,
        distance(attacker, goal),
        distance(defender, attacker),
    )
    winner = _run(state, world, actions)

    gain = to_goal - distance(attacker, goal)
    rewards[ATTACKER] += (
        rules.attacker_step_reward
        + _by_sign(gain, rules.attacker_towards_reward, rules.attacker_away_reward)
        + attacker.touching * rules.attacker_wall_reward
        + _by_sign(state.outcomes[ATTACKER], rules.attacker_win_reward, rules.attacker_lose_reward)
    )
    gain = to_attacker - _length(defender.x - from_x, defender.z - from_z)  # by its own move, not the attacker's
    rewards[DEFENDER] += (
        rules.defender_step_reward
        + _by_sign(gain, rules.defender_towards_reward, rules.defender_away_reward)
        + defender.touching * rules.defender_wall_reward
        + _by_sign(state.outcomes[DEFENDER], rules.defender_win_reward, rules.defender_lose_reward)
    )

    if distance(attacker, goal) > FAR_FROM_THE_GOAL:
        state.far_steps += 1
        state.camped_steps += distance(defender, goal) <= BY_THE_GOAL
        state.camping = state.camped_steps / state.far_steps
    if not (rules.sight and is_blocked(world.levels, attacker.x, attacker.z, defender.x, defender.z, WALL_RADIUS)):
        attacker.seen_x, attacker.seen_z = attacker.x, attacker.z
        defender.seen_x, defender.seen_z = defender.x, defender.z
    if winner >= 0:
        return ENDED
    return TRUNCATED if state.steps * rules.decision_ticks >= round(rules.time_limit / TICK) else PLAYING


def observe(state: Record, world: World, player: int, frame: Array) -> None:
    for index in range(3):
        piece = state.pieces[index]
        frame[3 * index] = piece.x if index == player else piece.seen_x
        frame[3 * index + 1] = 0.0  # all three stand on the floor
        frame[3 * index + 2] = piece.z if index == player else piece.seen_z


def distance(one: Record, other: Record) -> float:
    return _length(one.x - other.x, one.z - other.z)


def _length(x: float, z: float) -> float:
    return math.sqrt(x * x + z * z)  # several times quicker than `math.hypot`


def _by_sign(value: float, positive: float, negative: float) -> float:
    return (value > 1e-9) * positive + (value < -1e-9) * negative


def _run(state: Record, world: World, actions: Array) -> int:
    """Move both runners for a step, or until one wins. Returns that one, or else -1."""
    rules, pieces = world.rules, state.pieces
    for tick in range(rules.decision_ticks):
        for player in range(2):
            runner, size = pieces[player], _length(1.0 * actions[player, 0], 1.0 * actions[player, 1])
            runner.touching &= tick > 0
            if size > 0.0:
                runner.heading_x, runner.heading_z = actions[player, 0] / size, actions[player, 1] / size
                _move(runner, world, TICK * (rules.defender_speed if player == DEFENDER else rules.attacker_speed))
        scored = distance(pieces[ATTACKER], pieces[GOAL]) <= rules.runner_radius + rules.goal_radius
        if scored or distance(pieces[ATTACKER], pieces[DEFENDER]) <= 2 * rules.runner_radius:
            winner = ATTACKER if scored else DEFENDER
            state.won[winner], state.outcomes[winner], state.outcomes[1 - winner] = True, 1.0, -1.0
            return winner
    return -1


def _move(runner: Record, world: World, stride: float) -> None:
    """A stride is shorter than the clearance, so no runner's centre gets to the far side of a wall."""
    rules, walls = world.rules, world.levels.walls
    x, z, clearance = runner.x + runner.heading_x * stride, runner.z + runner.heading_z * stride, rules.runner_radius
    runner.x, runner.z = clamped(x, rules.width / 2 - clearance), clamped(z, rules.depth / 2 - clearance)
    runner.touching |= runner.x != x or runner.z != z
    clearance += WALL_RADIUS
    for wall in range(len(walls)):
        x, z = offset_from_segment(runner.x, runner.z, walls[wall, 0], walls[wall, 1], walls[wall, 2], walls[wall, 3])
        if x * x + z * z < clearance * clearance:
            push = clearance / _length(x, z) - 1.0
            runner.x, runner.z, runner.touching = runner.x + x * push, runner.z + z * push, True

"""The scripted runners. Each takes the shortest way round the walls, and knows only what it observes."""

import math

from playfield.games.chase.arena import WALL_RADIUS, is_blocked, next_waypoint
from playfield.games.chase.rules import ATTACKER, BY_THE_GOAL, DEFENDER, GOAL, distance
from playfield.kit.game import TICK, Record, World
from playfield.kit.geometry import turned
from playfield.spec.steps import Array

_WARY_DISTANCE = 8.0  # the attacker swerves round a defender nearer than this
_BERTH, _LEAST_BERTH = 2.0, 0.7  # how widely, against the distance at which it would be caught
_PATIENCE = 6.0  # seconds, after which it takes as long again to come down to the least


def run(state: Record, world: World, player: int, action: Array) -> None:
    runner, opponent, goal = state.pieces[player], state.pieces[1 - player], state.pieces[GOAL]
    chasing = player == DEFENDER
    if chasing and world.rules.camper:
        chasing = math.hypot(opponent.seen_x - goal.x, opponent.seen_z - goal.z) < BY_THE_GOAL
        if not chasing and distance(runner, goal) < 1.0:
            action[0] = action[1] = 0.0
            return
    to_x, to_z = (opponent.seen_x, opponent.seen_z) if chasing else (goal.x, goal.z)
    x, z = next_waypoint(world.levels, runner.x, runner.z, to_x, to_z)
    x, z = x - runner.x, z - runner.z
    if player == ATTACKER:
        x, z = _swerve(state, world, x, z)
    size = math.hypot(x, z) + 1e-9
    action[0], action[1] = x / size, z / size


def _swerve(state: Record, world: World, x: float, z: float) -> tuple[float, float]:
    """The way (x, z), turned as far as it takes to give the defender a wide berth."""
    attacker, defender = state.pieces[ATTACKER], state.pieces[DEFENDER]
    threat_x, threat_z = defender.seen_x - attacker.x, defender.seen_z - attacker.z
    gap = math.hypot(threat_x, threat_z) + 1e-9
    hidden = is_blocked(world.levels, attacker.x, attacker.z, defender.seen_x, defender.seen_z, WALL_RADIUS)
    last_dash = distance(attacker, state.pieces[GOAL]) - world.rules.goal_radius < gap / 2
    if gap > _WARY_DISTANCE or hidden or last_dash:
        return x, z
    berth = _BERTH + (_LEAST_BERTH - _BERTH) * min(
        max(state.steps * world.rules.decision_ticks * TICK / _PATIENCE - 1, 0), 1
    )
    needed = min(2 * math.atan(berth * 2 * world.rules.runner_radius / gap), 2.5)
    apart = math.atan2(x * threat_z - z * threat_x, x * threat_x + z * threat_z)  # clockwise from the threat
    if abs(apart) >= needed:
        return x, z
    leaning = (attacker.heading_x * threat_z - attacker.heading_z * threat_x) / gap
    first = math.copysign(1.0, leaning if abs(leaning) > 0.5 else apart)  # it keeps to a side, once it has chosen one
    for side in (first, -first):
        way_x, way_z = turned(threat_x / gap, threat_z / gap, math.cos(needed), side * math.sin(needed))
        ahead_x, ahead_z = attacker.x + way_x * gap, attacker.z + way_z * gap
        is_inside = abs(ahead_x) < world.rules.width / 2 and abs(ahead_z) < world.rules.depth / 2
        if is_inside and not is_blocked(world.levels, attacker.x, attacker.z, ahead_x, ahead_z, world.levels.margin):
            return way_x, way_z
    return x, z

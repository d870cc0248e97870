"""The scripted runners. Each takes the shortest way round the walls, and knows only what it observes."""

import math

from playfield.games.chase.arena import WALL_RADIUS, is_blocked, next_waypoint
from playfield.games.chase.rules import ATTACKER, BY_THE_GOAL, DEFENDER, GOAL, distance
from playfield.kit.game import Record, World
from playfield.kit.geometry import turned
from playfield.spec.steps import Array

_WARY_DISTANCE = 8.0  # the attacker swerves round a defender nearer than this
_BERTH = 2.0  # and tries to pass at this many times the distance at which it would be caught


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
    apart = math.atan2(x * threat_z - z * threat_x, x * threat_x + z * threat_z)  # clockwise from the threat
    needed = min(2 * math.atan(_BERTH * 2 * world.rules.runner_radius / gap), 2.5)
    if abs(apart) >= needed:
        return x, z
    return turned(threat_x, threat_z, math.cos(needed), math.copysign(math.sin(needed), apart))

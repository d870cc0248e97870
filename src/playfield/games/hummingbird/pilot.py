"""The scripted pilot: put the beak's tip in the target's nectar, going round what is in the way, and turn to face it."""

import math

from playfield.games.hummingbird.island import BALLS, CROWN, TRUNK_RADIUS, petals_of
from playfield.games.hummingbird.rules import remembered
from playfield.kit.game import TICK, Record, World
from playfield.kit.geometry import clamped, wrapped
from playfield.kit.vectors import Vector, dot, flattened, length, minus, moved, scaled, unit, vector, yaw_and_pitch
from playfield.spec.steps import Array

_GAIN, _BRAKE, _RESP, _LAG_A, _LAG_B, _TURN = 0.55, 1.0, 1.0, 2.0, 2.0, 1.0


def steer(state: Record, world: World, player: int, action: Array) -> None:
    rules = world.rules
    bird = remembered(state, rules, player)
    flower, position = state.flowers[bird.target], vector(bird.position)
    centre, axis = vector(flower.centre), vector(flower.axis)
    perch = moved(centre, vector(bird.forward), -rules.beak_length)
    # Until it faces the flower, the body would be in the petals.
    perch = moved(perch, axis, max(rules.bird_radius - rules.petal_setback - dot(minus(perch, centre), axis), 0.0))
    waypoint = _way_round(state, rules, player, position, perch)

    # The later its news, the more gently it must correct, or it would swing to and fro.
    period = rules.decision_ticks * TICK
    response = _RESP * period + _LAG_A * rules.reaction_time
    settling = period / _GAIN + _LAG_B * rules.reaction_time
    distance = length(minus(waypoint, position)) + length(minus(perch, waypoint))
    speed = min(distance / settling, math.sqrt(2.0 * _BRAKE * rules.force * distance))
    wanted = scaled(unit(minus(waypoint, position)), speed)
    for part in range(3):
        needed = (wanted[part] - bird.velocity[part]) / response + rules.damping * bird.velocity[part]
        action[part] = clamped(needed / rules.force, 1.0)

    yaw, pitch = yaw_and_pitch(scaled(axis, -1.0))
    pitching = _turning(pitch - bird.pitch, bird.pitching, rules)
    action[3], action[4] = (
        -pitching if world.levels else pitching,
        _turning(wrapped(yaw - bird.yaw), bird.yawing, rules),
    )


def _turning(angle: float, command: float, rules: Record) -> float:
    """The fastest command from which the turn can still be stopped within `angle`."""
    rate = math.radians(rules.turn_rate)
    seconds = angle / rate - command * (_TURN * rules.decision_ticks * TICK + rules.reaction_time)
    gentle = abs(seconds) / (1.5 * rules.decision_ticks * TICK + 2.0 * rules.reaction_time)
    return math.copysign(min(math.sqrt(2.0 * rules.turn_slew * abs(seconds)), gentle, 1.0), seconds)


def _way_round(state: Record, rules: Record, player: int, start: Vector, end: Vector) -> Vector:
    """`end`, or else a point beside the first thing between `start` and there."""
    waypoint, first = end, length(minus(end, start))
    way = unit(minus(end, start))
    for index in range(BALLS):
        centre, radius = vector(state.balls[index].centre), 1.0 * state.balls[index].radius
        if index == CROWN:
            centre, radius = (centre[0], start[1], centre[2]), TRUNK_RADIUS
        ahead, berth = dot(minus(centre, start), way), radius + 3.0 * rules.bird_radius
        miss = minus(moved(start, way, ahead), centre)
        if 0.0 < ahead < first and length(miss) < berth:
            waypoint, first = moved(centre, unit(miss), 1.1 * berth), ahead

    near, berth = state.surroundings[player], rules.petal_radius + rules.bird_radius
    for index in range(near.count):
        flower = state.flowers[near.flowers[index]]
        centre, axis = petals_of(flower, rules), vector(flower.axis)
        before, after = dot(minus(start, centre), axis), dot(minus(end, centre), axis)
        if flower.nectar == 0.0 or before * after >= 0.0:
            continue
        ahead = length(minus(end, start)) * before / (before - after)
        miss = flattened(minus(moved(start, way, ahead), centre), axis)
        if ahead < first and length(miss) < berth:
            waypoint, first = moved(centre, unit(miss), 1.1 * berth), ahead
    return waypoint

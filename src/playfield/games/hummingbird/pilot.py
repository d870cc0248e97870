"""The scripted pilot: put the beak in the target's nectar, going round what is in the way, and turn to face it."""

import math

from playfield.games.hummingbird.island import BALLS, CROWN, TRUNK_RADIUS, petals_of
from playfield.games.hummingbird.rules import remembered
from playfield.kit.game import TICK, Record, World
from playfield.kit.geometry import clamped, wrapped
from playfield.kit.vectors import Vector, dot, flattened, length, minus, moved, scaled, unit, vector, yaw_and_pitch
from playfield.spec.steps import Array

# The later its news, the more gently it must correct, or it would swing to and fro. Each time is so many steps plus
# so many reaction times, chosen for the most nectar with and without one.
_SPEED_TIME = 1.0, 0.5  # in which it tries to reach the speed that it wants
_APPROACH_TIME = 1.8, 2.0  # to close the last of the distance
_TURN_TIME = 1.5, 2.0  # to close the last of the angle
_NEWS_TIME = 1.0, 1.0  # for which it takes its present turn to go on


def steer(state: Record, world: World, player: int, action: Array) -> None:
    rules = world.rules
    bird = remembered(state, rules, player)
    flower, position = state.flowers[bird.target], vector(bird.position)
    centre, axis = vector(flower.centre), vector(flower.axis)
    perch = moved(centre, vector(bird.forward), -rules.beak_length)
    # Until it faces the flower, the body would be in the petals.
    perch = moved(perch, axis, max(rules.bird_radius - rules.petal_setback - dot(minus(perch, centre), axis), 0.0))
    if len(state.outcomes) > 1 and _must_give_way(bird, remembered(state, rules, 1 - player), centre, rules):
        perch = moved(centre, axis, 5.0 * rules.bird_radius)
    waypoint = _way_round(state, rules, player, position, perch)

    distance = length(minus(waypoint, position)) + length(minus(perch, waypoint))
    speed = min(distance / _seconds(_APPROACH_TIME, rules), math.sqrt(2.0 * rules.force * distance))
    wanted = scaled(unit(minus(waypoint, position)), speed)
    for part in range(3):
        needed = (wanted[part] - bird.velocity[part]) / _seconds(_SPEED_TIME, rules) + rules.damping * bird.velocity[
            part
        ]
        action[part] = clamped(needed / rules.force, 1.0)

    yaw, pitch = yaw_and_pitch(scaled(axis, -1.0))
    pitching = _turning(pitch - bird.pitch, bird.pitching, rules)
    action[3], action[4] = (
        -pitching if world.levels else pitching,
        _turning(wrapped(yaw - bird.yaw), bird.yawing, rules),
    )


def _seconds(time: tuple[float, float], rules: Record) -> float:
    return time[0] * rules.decision_ticks * TICK + time[1] * rules.reaction_time


def _must_give_way(bird: Record, rival: Record, nectar: Vector, rules: Record) -> bool:
    """Two birds that push at one flower would keep each other from it."""
    own, its = length(minus(vector(bird.position), nectar)), length(minus(vector(rival.position), nectar))
    return rival.target == bird.target and its < min(own, 3.0 * rules.bird_radius)


def _turning(angle: float, command: float, rules: Record) -> float:
    """The fastest command from which the turn can still be stopped within `angle`."""
    rate = math.radians(rules.turn_rate)
    seconds = angle / rate - command * _seconds(_NEWS_TIME, rules)
    gentle = abs(seconds) / _seconds(_TURN_TIME, rules)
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

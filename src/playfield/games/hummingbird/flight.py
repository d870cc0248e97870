"""How a bird turns, flies and collides."""

import math

import numpy as np

from playfield.games.hummingbird.island import (
    BALLS,
    CEILING,
    CLUSTER_REACH,
    CROWN,
    MAX_FLOWERS,
    TRUNK_RADIUS,
    petals_of,
)
from playfield.kit.game import TICK, Record
from playfield.kit.geometry import clamped, wrapped
from playfield.kit.vectors import Vector, dot, facing, length, minus, moved, offset_from_disc, scaled, store, vector

MAX_BIRDS = 2
_ROAM = 0.25  # how far a bird may fly before its surroundings are listed again
_CONTACT = 0.001

BIRD = np.dtype(
    [
        ("position", "f4", (3,)),
        ("velocity", "f4", (3,)),
        ("forward", "f4", (3,)),
        ("yaw", "f4"),  # radians clockwise from +z
        ("pitch", "f4"),  # radians above the horizon
        ("yawing", "f4"),  # the commands that it is following, from -1 to 1
        ("pitching", "f4"),
        ("target", "i4"),  # a flower
        ("contacts", "u1"),  # a bit each for the ground, the ceiling and the boundary's wall
        ("drinking", "?"),
    ],
    align=True,
)
# What a bird can touch while it stays within `_ROAM` of `centre`.
SURROUNDINGS = np.dtype(
    [("centre", "f4", (3,)), ("has_scenery", "?"), ("count", "i2"), ("flowers", "i2", (MAX_FLOWERS,))], align=True
)
FIELDS = [("birds", BIRD, (MAX_BIRDS,)), ("surroundings", SURROUNDINGS, (MAX_BIRDS,))]


def beak_tip(bird: Record, rules: Record) -> Vector:
    return moved(vector(bird.position), vector(bird.forward), rules.beak_length)


def face(bird: Record, yaw: float, pitch: float) -> None:
    bird.yaw, bird.pitch = wrapped(yaw), pitch
    store(bird.forward, facing(bird.yaw, bird.pitch))


def turn(bird: Record, rules: Record, pitching: float, yawing: float) -> None:
    slew, rate = rules.turn_slew * TICK, math.radians(rules.turn_rate) * TICK
    bird.pitching += clamped(pitching - bird.pitching, slew)
    bird.yawing += clamped(yawing - bird.yawing, slew)
    pitch = clamped(bird.pitch + bird.pitching * rate, math.radians(rules.max_pitch))
    face(bird, bird.yaw + bird.yawing * rate, pitch)


def fly(state: Record, rules: Record, player: int, push: Vector) -> int:
    """Move for a tick, sliding along whatever is in the way. Returns the new hits of the ground or the boundary."""
    bird = state.birds[player]
    velocity = scaled(moved(vector(bird.velocity), push, rules.force * TICK), 1.0 - rules.damping * TICK)
    store(bird.velocity, velocity)
    # Each move is shorter than the radius, so the bird's centre never crosses a disc.
    moves = int(length(velocity) * TICK / (0.9 * rules.bird_radius)) + 1
    for _ in range(moves):
        before = vector(bird.position)
        store(bird.position, moved(before, vector(bird.velocity), TICK / moves))
        pushes = 0
        while pushes < 4 and push_out(state, rules, player):
            pushes += 1
        if pushes == 4:  # it is wedged between two things
            store(bird.position, before)
            store(bird.velocity, (0.0, 0.0, 0.0))

    x, y, z = vector(bird.position)
    reach = rules.bird_radius + _CONTACT
    contacts = (y < reach) + 2 * (y > CEILING - reach) + 4 * (x * x + z * z > (rules.diameter / 2 - reach) ** 2)
    new, bird.contacts = contacts & ~bird.contacts, contacts
    return (new & 1) + (new >> 1 & 1) + (new >> 2 & 1)


def push_out(state: Record, rules: Record, player: int) -> bool:
    """Move a bird out of whatever it is deepest in. Returns whether there was anything."""
    bird = state.birds[player]
    gap, away = _nearest_surface(state, rules, player)
    depth = rules.bird_radius - gap
    if depth <= 1e-5:
        return False
    store(bird.position, moved(vector(bird.position), away, depth))
    store(bird.velocity, moved(vector(bird.velocity), away, -min(dot(vector(bird.velocity), away), 0.0)))
    return True


def _nearest_surface(state: Record, rules: Record, player: int) -> tuple[float, Vector]:
    """How far the bird's centre is from the nearest thing that it could touch, and the way out."""
    position, near = vector(state.birds[player].position), state.surroundings[player]
    roamed = minus(position, vector(near.centre))
    if dot(roamed, roamed) > _ROAM**2:
        _list_surroundings(state, rules, near, position)
    nearest = _nearest_scenery(state, rules, position) if near.has_scenery else (math.inf, position)
    for index in range(near.count):
        flower = state.flowers[near.flowers[index]]
        offset = minus(position, vector(flower.centre))
        if (
            flower.nectar > 0.0
            and dot(offset, offset) < (rules.petal_setback + rules.petal_radius + rules.bird_radius) ** 2
        ):
            offset = offset_from_disc(position, petals_of(flower, rules), vector(flower.axis), rules.petal_radius)
            nearest = _nearer(nearest, offset, 0.0)
    if len(state.outcomes) == MAX_BIRDS:
        nearest = _nearer(nearest, minus(position, vector(state.birds[1 - player].position)), rules.bird_radius)
    return nearest


def _nearest_scenery(state: Record, rules: Record, position: Vector) -> tuple[float, Vector]:
    x, y, z = position
    nearest = (y, (0.0, 1.0, 0.0)) if y < CEILING / 2 else (CEILING - y, (0.0, -1.0, 0.0))
    out = math.sqrt(x * x + z * z)
    if rules.diameter / 2 - out < nearest[0]:
        nearest = rules.diameter / 2 - out, (-x / out, 0.0, -z / out)
    crown = vector(state.balls[CROWN].centre)
    nearest = _nearer(nearest, (x - crown[0], max(y - crown[1], 0.0), z - crown[2]), TRUNK_RADIUS)
    for index in range(BALLS):
        nearest = _nearer(nearest, minus(position, vector(state.balls[index].centre)), state.balls[index].radius)
    return nearest


def _nearer(nearest: tuple[float, Vector], offset: Vector, radius: float) -> tuple[float, Vector]:
    """`nearest`, or else the surface at `radius` round the point that `offset` starts from."""
    distance = length(offset)
    return (distance - radius, scaled(offset, 1.0 / (distance + 1e-30))) if distance - radius < nearest[0] else nearest


def _list_surroundings(state: Record, rules: Record, near: Record, position: Vector) -> None:
    store(near.centre, position)
    near.has_scenery, near.count = _nearest_scenery(state, rules, position)[0] < _ROAM + rules.bird_radius, 0
    solid = rules.petal_setback + rules.petal_radius + rules.bird_radius
    reach = _ROAM + max(solid, rules.nectar_radius + rules.beak_reach + rules.beak_length)
    for index in range(rules.clusters):
        cluster = state.clusters[index]
        apart = minus(position, vector(cluster.centre))
        if dot(apart, apart) < (CLUSTER_REACH + reach) ** 2:
            for flower in range(cluster.first_flower, cluster.end_flower):
                apart = minus(position, vector(state.flowers[flower].centre))
                if dot(apart, apart) < reach * reach:
                    near.flowers[near.count] = flower
                    near.count += 1

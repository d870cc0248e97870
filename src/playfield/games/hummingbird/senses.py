"""What a bird observes: its rotation and its target, and in Unity's layout three ray sensors before those."""

import math

import numpy as np

from playfield.games.hummingbird.flight import beak_tip
from playfield.games.hummingbird.island import BALLS, CEILING, CLUSTER_REACH, CROWN, TRUNK_RADIUS, petals_of
from playfield.kit.game import Record, World
from playfield.kit.vectors import (
    Vector,
    cross,
    dot,
    flattened,
    length,
    minus,
    moved,
    ray_to_disc,
    ray_to_sphere,
    scaled,
    unit,
    vector,
)
from playfield.spec.steps import Array

VALUES = 10
RAY_SENSORS = {"rays_down": 1, "rays_forward": 7, "rays_up": 1}
RAY_VALUES = 4  # hit something else, hit the boundary, hit nothing, distance
_RAYS = sum(RAY_SENSORS.values())
_FAN = np.radians([0, 20, -20, 40, -40, 60, -60])  # clockwise, in ML-Agents' order
# Each ray along the bird's right, up and forward axes.
_DIRECTIONS = np.array([(0, -1, 0), *zip(np.sin(_FAN), 0 * _FAN, np.cos(_FAN), strict=True), (0, 1, 0)])
_DISTANCE = 3  # the place of a ray's distance among its values


def observe(state: Record, world: World, player: int, frame: Array) -> None:
    rules, bird = world.rules, state.birds[player]
    if world.levels:
        _cast_rays(state, rules, player, frame)
        frame = frame[_RAYS * RAY_VALUES :]
    # Unity's Euler x lowers the beak.
    sine_x, cosine_x = math.sin(-bird.pitch / 2), math.cos(bird.pitch / 2)
    sine_y, cosine_y = math.sin(bird.yaw / 2), math.cos(bird.yaw / 2)
    frame[0], frame[1], frame[2], frame[3] = cosine_y * sine_x, sine_y * cosine_x, -sine_y * sine_x, cosine_y * cosine_x
    flower = state.flowers[bird.target]
    way, inward = minus(vector(flower.centre), beak_tip(bird, rules)), scaled(vector(flower.axis), -1.0)
    frame[4], frame[5], frame[6] = unit(way)
    frame[7] = min(max(dot(unit(way), inward), -1.0), 1.0)
    frame[8] = min(max(dot(vector(bird.forward), inward), -1.0), 1.0)
    frame[9] = length(way) / rules.diameter


def _cast_rays(state: Record, rules: Record, player: int, frame: Array) -> None:
    """Until the last loop, each ray's place in `frame` holds its direction and the distance to its nearest hit."""
    bird = state.birds[player]
    origin, forward = vector(bird.position), vector(bird.forward)
    right = unit((forward[2], 0.0, -forward[0]))
    up = cross(forward, right)
    for ray in range(_RAYS):
        along = _DIRECTIONS[ray]
        direction = moved(moved(scaled(right, along[0]), up, along[1]), forward, along[2])
        values = frame[RAY_VALUES * ray :]
        values[0], values[1], values[2] = direction
        values[_DISTANCE] = _to_trunk(origin, direction, vector(state.balls[CROWN].centre))

    for index in range(BALLS + len(state.outcomes) - 1):
        is_bird = index == BALLS
        centre = minus(vector(state.birds[1 - player].position if is_bird else state.balls[index].centre), origin)
        radius = rules.bird_radius if is_bird else state.balls[index].radius
        for ray in range(_RAYS if _may_meet_a_ray(centre, radius, up, forward) else 0):
            values = frame[RAY_VALUES * ray :]
            values[_DISTANCE] = min(values[_DISTANCE], ray_to_sphere(vector(values), centre, radius))

    for index in range(rules.clusters):
        cluster = state.clusters[index]
        if not _may_meet_a_ray(minus(vector(cluster.centre), origin), CLUSTER_REACH, up, forward):
            continue
        for which in range(cluster.first_flower, cluster.end_flower):
            flower = state.flowers[which]
            centre = minus(petals_of(flower, rules), origin)
            for ray in range(
                _RAYS if _may_meet_a_ray(centre, rules.petal_radius, up, forward) and flower.nectar else 0
            ):
                values = frame[RAY_VALUES * ray :]
                distance = ray_to_disc(vector(values), centre, vector(flower.axis), rules.petal_radius)
                values[_DISTANCE] = min(values[_DISTANCE], distance)

    for ray in range(_RAYS):
        values = frame[RAY_VALUES * ray :]
        other, boundary = values[_DISTANCE], _to_boundary(origin, vector(values), rules.diameter / 2)
        share = min(other, boundary) / rules.ray_length
        values[0], values[1] = share <= 1.0 and other < boundary, share <= 1.0 and other >= boundary
        values[2], values[_DISTANCE] = share > 1.0, min(share, 1.0)


def _may_meet_a_ray(centre: Vector, radius: float, up: Vector, forward: Vector) -> bool:
    """Whether a ball reaches the half plane of the forward rays, or the line of the other two."""
    aside = flattened(centre, up)
    return ((abs(dot(centre, up)) <= radius) & (dot(centre, forward) > -radius)) | (
        dot(aside, aside) <= radius * radius
    )


def _to_trunk(origin: Vector, direction: Vector, crown: Vector) -> float:
    level = (direction[0], 0.0, direction[2])
    distance = ray_to_sphere(unit(level), (crown[0] - origin[0], 0.0, crown[2] - origin[2]), TRUNK_RADIUS)
    distance /= length(level) + 1e-30
    return distance if origin[1] + distance * direction[1] < crown[1] else math.inf


def _to_boundary(origin: Vector, direction: Vector, radius: float) -> float:
    """From inside, to the ground, the ceiling or the wall."""
    to_level = (CEILING - origin[1] if direction[1] > 0.0 else origin[1]) / (abs(direction[1]) + 1e-30)
    level = direction[0] ** 2 + direction[2] ** 2 + 1e-30
    outward = origin[0] * direction[0] + origin[2] * direction[2]
    room = max(radius * radius - origin[0] ** 2 - origin[2] ** 2, 0.0)
    return min(to_level, (math.sqrt(outward * outward + level * room) - outward) / level)

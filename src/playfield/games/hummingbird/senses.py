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
RAYS = sum(RAY_SENSORS.values())
_FAN = np.radians([0, 20, -20, 40, -40, 60, -60])  # clockwise, in ML-Agents' order
_LANES = 12  # the rays and a few copies, so that loops over them become whole vector operations
_DIRECTIONS = [(0, -1, 0), *zip(np.sin(_FAN), 0 * _FAN, np.cos(_FAN), strict=True), (0, 1, 0)]
_RIGHT, _UP, _FORWARD = np.resize(_DIRECTIONS, (_LANES, 3)).T.copy()  # each ray along the bird's own axes

# Room to work in: each ray's direction, and its distance to the boundary and to anything else.
FIELDS = [
    ("rays", np.dtype([(name, "f8", (_LANES,)) for name in ("x", "y", "z", "boundary", "other")], align=True), (1,))
]


def observe(state: Record, world: World, player: int, frame: Array) -> None:
    rules, bird = world.rules, state.birds[player]
    if world.levels:
        _cast_rays(state, rules, player, frame)
        frame = frame[RAYS * RAY_VALUES :]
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
    bird, rays = state.birds[player], state.rays[0]
    origin, forward = vector(bird.position), vector(bird.forward)
    right = unit((forward[2], 0.0, -forward[0]))
    up, crown, radius = cross(forward, right), vector(state.balls[CROWN].centre), rules.diameter / 2
    for ray in range(_LANES):
        direction = moved(moved(scaled(right, _RIGHT[ray]), up, _UP[ray]), forward, _FORWARD[ray])
        rays.x[ray], rays.y[ray], rays.z[ray] = direction
        rays.other[ray], rays.boundary[ray] = (
            _to_trunk(origin, direction, crown),
            _to_boundary(origin, direction, radius),
        )

    for index in range(BALLS + len(state.outcomes) - 1):
        is_bird = index == BALLS
        centre = minus(vector(state.birds[1 - player].position if is_bird else state.balls[index].centre), origin)
        radius = 1.0 * (rules.bird_radius if is_bird else state.balls[index].radius)
        if _is_near_fan(centre, radius, up, forward) | _is_near_line(centre, radius, up):
            for ray in range(_LANES):
                _meet(rays, ray, ray_to_sphere((rays.x[ray], rays.y[ray], rays.z[ray]), centre, radius))

    radius, reach = 1.0 * rules.petal_radius, rules.petal_radius + rules.petal_setback
    for index in range(rules.clusters):
        cluster = state.clusters[index]
        centre = minus(vector(cluster.centre), origin)
        is_near_line = _is_near_line(centre, CLUSTER_REACH, up)
        if not (is_near_line | _is_near_fan(centre, CLUSTER_REACH, up, forward)):
            continue
        for which in range(cluster.first_flower, cluster.end_flower):
            flower = state.flowers[which]
            centre = minus(vector(flower.centre), origin)
            is_near = _is_near_fan(centre, reach, up, forward) or (is_near_line and _is_near_line(centre, reach, up))
            if is_near and flower.nectar > 0.0:
                centre, axis = minus(petals_of(flower, rules), origin), vector(flower.axis)
                for ray in range(_LANES):
                    _meet(rays, ray, ray_to_disc((rays.x[ray], rays.y[ray], rays.z[ray]), centre, axis, radius))

    for ray in range(RAYS):
        is_other, first = rays.other[ray] < rays.boundary[ray], RAY_VALUES * ray
        share = (rays.other[ray] if is_other else rays.boundary[ray]) / rules.ray_length
        frame[first], frame[first + 1] = (share <= 1.0) & is_other, (share <= 1.0) & (not is_other)
        frame[first + 2], frame[first + 3] = share > 1.0, min(share, 1.0)


def _meet(rays: Record, ray: int, distance: float) -> None:
    rays.other[ray] = min(rays.other[ray], distance)


def _is_near_fan(centre: Vector, radius: float, up: Vector, forward: Vector) -> bool:
    """Whether a ball reaches the half plane of the forward rays."""
    return (abs(dot(centre, up)) <= radius) & (dot(centre, forward) > -radius)


def _is_near_line(centre: Vector, radius: float, up: Vector) -> bool:
    """Whether it reaches the line of the other two."""
    return dot(centre, centre) - dot(centre, up) ** 2 <= radius * radius


def _to_trunk(origin: Vector, direction: Vector, crown: Vector) -> float:
    x, z = crown[0] - origin[0], crown[2] - origin[2]
    level, towards = direction[0] ** 2 + direction[2] ** 2, x * direction[0] + z * direction[2]
    inside = towards * towards - level * (x * x + z * z - TRUNK_RADIUS**2)
    distance = (towards - math.sqrt(abs(inside))) / (level + 1e-30)
    return distance if (inside > 0.0) & (towards > 0.0) & (origin[1] + distance * direction[1] < crown[1]) else math.inf


def _to_boundary(origin: Vector, direction: Vector, radius: float) -> float:
    """From inside, to the ground, the ceiling or the wall."""
    to_level = (CEILING - origin[1] if direction[1] > 0.0 else origin[1]) / (abs(direction[1]) + 1e-30)
    level = direction[0] ** 2 + direction[2] ** 2 + 1e-30
    outward = origin[0] * direction[0] + origin[2] * direction[2]
    room = max(radius * radius - origin[0] ** 2 - origin[2] ** 2, 0.0)
    return min(to_level, (math.sqrt(outward * outward + level * room) - outward) / level)

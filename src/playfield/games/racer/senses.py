"""What the car observes: its bearing, wall rays and checkpoint rays."""

import math
from typing import Any

import numpy as np

from playfield.games.racer.rules import HALF_LENGTH, RAYS, obstacle_side, obstacle_within
from playfield.games.racer.tracks import CHECKPOINTS
from playfield.kit.game import Record, World
from playfield.kit.geometry import turned
from playfield.kit.rays import cast_fan, nearby
from playfield.spec.steps import Array

FRAME_SIZES = {"default": 1 + RAYS * 2 + RAYS * 3, "unity": 1 + RAYS * 2 + RAYS * 3 + 12}
_ANGLES = np.linspace(-np.pi, np.pi, RAYS)
_COSINES, _SINES = np.cos(_ANGLES).astype(np.float32), np.sin(_ANGLES).astype(np.float32)
_ONE = np.float32(1.0)


def observe(car: Record, world: World, player: int, frame: Array) -> None:
    _cast_rays(car, world)
    frame[0] = _bearing(car, world)
    length = world.rules.ray_length
    for ray in range(RAYS):
        wall = car.wall_nearness[ray] * length
        frame[1 + 2 * ray] = wall > _ONE
        frame[2 + 2 * ray] = _ONE / (wall if wall > _ONE else _ONE)
    for ray in range(RAYS):
        wanted, other = car.wanted_nearness[ray] * length, car.other_nearness[ray] * length
        nearest = wanted if wanted > other else other
        frame[1 + 2 * RAYS + 3 * ray] = nearest > _ONE
        frame[2 + 2 * RAYS + 3 * ray] = _ONE / (nearest if nearest > _ONE else _ONE)
        frame[3 + 2 * RAYS + 3 * ray] = (wanted > _ONE) & (wanted > other)
    frame[1 + 5 * RAYS :] = 0.0  # the Unity layout's padding


def _bearing(car: Record, world: World) -> float:
    """The heading's dot product with the way to the next checkpoint; in Unity's layout, with the last one's tangent."""
    checkpoints, first = world.levels.checkpoints.segments, car.track * CHECKPOINTS
    if world.levels.unity_layout:
        line = checkpoints[first + max(car.checkpoints - 1, 0)]
        x, z = line[1] - line[3], line[2] - line[0]
    else:
        line = checkpoints[first + min(car.checkpoints, CHECKPOINTS - 1)]
        x, z = (line[0] + line[2]) / 2 - car.x, (line[1] + line[3]) / 2 - car.z
    return min(max((car.heading_x * x + car.heading_z * z) / (math.sqrt(x * x + z * z) + 1e-9), -1.0), 1.0)


def _cast_rays(car: Record, world: World) -> None:
    tracks, x, z = world.levels, car.x, car.z
    for ray in range(RAYS):
        car.rays_x[ray], car.rays_z[ray] = turned(car.heading_x, car.heading_z, _COSINES[ray], _SINES[ray])
        car.wall_nearness[ray] = car.wanted_nearness[ray] = car.other_nearness[ray] = 0.0

    for index in nearby(tracks.walls, car.track, x, z):
        wall = tracks.walls.segments[index]
        cast_fan(car.rays_x, car.rays_z, car.wall_nearness, wall[0] - x, wall[1] - z, wall[2] - x, wall[3] - z)
    for index in range(world.rules.obstacles):
        if obstacle_within(car, car.obstacles[index], world.rules.ray_length):
            for side in range(4):
                x0, z0, x1, z1 = obstacle_side(car.obstacles[index], side)
                cast_fan(car.rays_x, car.rays_z, car.wall_nearness, x0 - x, z0 - z, x1 - x, z1 - z)

    for index in nearby(tracks.checkpoints, car.track, x, z):
        line = tracks.checkpoints.segments[index]
        x0, z0, x1, z1 = line[0] - x, line[1] - z, line[2] - x, line[3] - z
        if tracks.unity_layout:
            x0, z0, x1, z1 = _near_face(x0, z0, x1, z1, world.rules.checkpoint_reach - np.float32(HALF_LENGTH))
        ahead = np.int64(index) - car.track * CHECKPOINTS - car.checkpoints
        if ahead == 0 or (ahead > 0 and not tracks.unity_layout):
            cast_fan(car.rays_x, car.rays_z, car.wanted_nearness, x0, z0, x1, z1)
        else:
            cast_fan(car.rays_x, car.rays_z, car.other_nearness, x0, z0, x1, z1)


def _near_face(x0: float, z0: float, x1: float, z1: float, depth: float) -> tuple[float, float, float, float]:
    """The side facing the origin of a slab that reaches `depth` either way from a segment. From inside, none shows."""
    length = math.hypot(x1 - x0, z1 - z0)
    away = (x0 * z1 - z0 * x1) / length
    if abs(away) < depth:
        return x0, z0, x0, z0
    share: Any = np.float32(max(depth, 0.0) / math.copysign(length, away))
    shift_x, shift_z = (z1 - z0) * share, (x0 - x1) * share
    return x0 - shift_x, z0 - shift_z, x1 - shift_x, z1 - shift_z

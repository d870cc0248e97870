"""Poses, which place a model in the world. They are tuples of vectors, and their angles turn as Unity's do."""

import math

from playfield.kit.vectors import Vector, cross, moved, scaled, unit

Pose = tuple[Vector, Vector, Vector, Vector]  # a model's origin, and where its unit x, y and z axes point

ZERO, X, Y, Z = (0.0, 0.0, 0.0), (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)


def combined(a: Vector, b: Vector, c: Vector, shares: Vector) -> Vector:
    """So much of each of three vectors."""
    i, j, k = shares
    return a[0] * i + b[0] * j + c[0] * k, a[1] * i + b[1] * j + c[1] * k, a[2] * i + b[2] * j + c[2] * k


def posed(position: Vector, yaw: float = 0.0, pitch: float = 0.0, roll: float = 0.0) -> Pose:
    """Positive yaw turns to the right, positive pitch lowers the nose, and positive roll raises the right side."""
    level, aside = (math.sin(yaw), 0.0, math.cos(yaw)), (math.cos(yaw), 0.0, -math.sin(yaw))
    down, ahead = math.sin(pitch), math.cos(pitch)
    above, forward = (level[0] * down, ahead, level[2] * down), (level[0] * ahead, -down, level[2] * ahead)
    right = moved(scaled(aside, math.cos(roll)), above, math.sin(roll))
    return position, right, cross(forward, right), forward


def aimed(position: Vector, way: Vector) -> Pose:
    """With its z axis along `way` and its x axis level."""
    forward = unit(way)
    right = unit((forward[2], 0.0, -forward[0])) if abs(forward[0]) + abs(forward[2]) > 1e-9 else X
    return position, right, cross(forward, right), forward


def stretched(pose: Pose, x: float, y: float, z: float) -> Pose:
    """Stretched along its own axes. A negative factor mirrors the model."""
    return pose[0], scaled(pose[1], x), scaled(pose[2], y), scaled(pose[3], z)


def point_of(pose: Pose, point: Vector) -> Vector:
    """Where a point of the model is."""
    return moved(pose[0], combined(pose[1], pose[2], pose[3], point), 1.0)


def within(parent: Pose, child: Pose) -> Pose:
    """The pose of a part, given its pose in its parent's model."""
    _, x, y, z = parent
    origin = point_of(parent, child[0])
    return origin, combined(x, y, z, child[1]), combined(x, y, z, child[2]), combined(x, y, z, child[3])

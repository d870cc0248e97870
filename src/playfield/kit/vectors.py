"""Vectors in space, as tuples, which compiled code keeps in registers. x is right, y up and z forward."""

import math

from playfield.spec.steps import Array

Vector = tuple[float, float, float]


def vector(values: Array) -> Vector:
    """The vector that a record's field holds."""
    return 1.0 * values[0], 1.0 * values[1], 1.0 * values[2]  # `float` would leave a float32 as it is


def store(values: Array, v: Vector) -> None:
    values[0], values[1], values[2] = v


def minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


def scaled(v: Vector, factor: float) -> Vector:
    return v[0] * factor, v[1] * factor, v[2] * factor


def moved(point: Vector, direction: Vector, distance: float) -> Vector:
    return point[0] + direction[0] * distance, point[1] + direction[1] * distance, point[2] + direction[2] * distance


def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


def length(v: Vector) -> float:
    return math.sqrt(dot(v, v))


def unit(v: Vector) -> Vector:
    """Of length 1, unless it has none."""
    return scaled(v, 1.0 / (length(v) + 1e-30))


def flattened(v: Vector, normal: Vector) -> Vector:
    """Without its part along the unit vector `normal`."""
    return moved(v, normal, -dot(v, normal))


def facing(yaw: float, pitch: float) -> Vector:
    """The unit vector `yaw` radians clockwise from +z, seen from above, and `pitch` above the horizon."""
    level = math.cos(pitch)
    return math.sin(yaw) * level, math.sin(pitch), math.cos(yaw) * level


def yaw_and_pitch(v: Vector) -> tuple[float, float]:
    """The inverse of `facing`."""
    return math.atan2(v[0], v[2]), math.atan2(v[1], math.sqrt(v[0] * v[0] + v[2] * v[2]))


def rotated(v: Vector, axis: Vector, angle: float) -> Vector:
    """Turned about the unit vector `axis`, clockwise as seen from its tip."""
    cosine = math.cos(angle)
    return moved(moved(scaled(v, cosine), cross(axis, v), math.sin(angle)), axis, dot(axis, v) * (1.0 - cosine))


def ray_to_sphere(direction: Vector, centre: Vector, radius: float) -> float:
    """How far a unit ray from the origin goes before it enters the sphere. Infinite if it never does."""
    nearest = dot(direction, centre)
    inside = radius * radius - dot(centre, centre) + nearest * nearest
    distance = nearest - math.sqrt(abs(inside))
    return distance if (inside >= 0.0) & (distance >= 0.0) else math.inf  # `and` would branch, and not be vectorised


def ray_to_disc(direction: Vector, centre: Vector, normal: Vector, radius: float) -> float:
    """How far a unit ray from the origin goes before it meets either face of the disc. Infinite if it never does."""
    slope = dot(direction, normal)
    distance = dot(centre, normal) / (slope + math.copysign(1e-30, slope))
    miss = moved(centre, direction, -distance)
    return distance if (distance >= 0.0) & (dot(miss, miss) <= radius * radius) else math.inf


def offset_from_disc(point: Vector, centre: Vector, normal: Vector, radius: float) -> Vector:
    """The vector from the disc's nearest point to `point`."""
    offset = minus(point, centre)
    sideways = flattened(offset, normal)
    return moved(offset, sideways, -radius / max(length(sideways), radius))

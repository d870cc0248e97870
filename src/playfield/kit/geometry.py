"""Plane geometry. Points are (x, z), seen from above with x to the right, and a segment is (x0, z0, x1, z1)."""

import math
from typing import Any

import numpy as np

from playfield.spec.steps import Array


def offset_from_segment(x: float, z: float, x0: float, z0: float, x1: float, z1: float) -> tuple[float, float]:
    """The vector from the segment's nearest point to (x, z)."""
    along_x, along_z = x1 - x0, z1 - z0
    share: Any = ((x - x0) * along_x + (z - z0) * along_z) / (along_x * along_x + along_z * along_z + np.float32(1e-20))
    share = min(max(share, np.float32(0.0)), np.float32(1.0))
    return x - x0 - share * along_x, z - z0 - share * along_z


def squared_distance_to_segment(x: float, z: float, segment: Array) -> float:
    offset_x, offset_z = offset_from_segment(x, z, segment[0], segment[1], segment[2], segment[3])
    return offset_x * offset_x + offset_z * offset_z


def turned(x: float, z: float, cosine: float, sine: float) -> tuple[float, float]:
    """The vector (x, z) turned clockwise by the angle with this cosine and sine."""
    return x * cosine + z * sine, z * cosine - x * sine


def wrapped(angle: float) -> float:
    """The same angle, in [-pi, pi)."""
    return angle - math.tau * math.floor(angle / math.tau + 0.5)  # quicker than %


def clamped(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)


def crosses_box(x0: float, z0: float, x1: float, z1: float, box: Array, margin: float) -> bool:
    """Whether a segment meets the box (left, bottom, right, top), grown all round by `margin`."""
    half_x, half_z = (box[2] - box[0]) / 2 + margin, (box[3] - box[1]) / 2 + margin
    along_x, along_z = (x1 - x0) / 2, (z1 - z0) / 2
    x, z = x0 + along_x - (box[0] + box[2]) / 2, z0 + along_z - (box[1] + box[3]) / 2
    return (  # none of the three axes separates them
        abs(x) <= half_x + abs(along_x)
        and abs(z) <= half_z + abs(along_z)
        and abs(x * along_z - z * along_x) <= half_x * abs(along_z) + half_z * abs(along_x)
    )


def simplify(points: Array, tolerance: float) -> Array:
    """A mask of the points to keep, so that the line through them passes within `tolerance` of all the others."""
    keep = np.zeros(len(points), np.bool_)
    keep[0] = keep[-1] = True
    start = 0
    for end in range(2, len(points)):
        for skipped in range(start + 1, end):
            x, z = offset_from_segment(
                points[skipped, 0],
                points[skipped, 1],
                points[start, 0],
                points[start, 1],
                points[end, 0],
                points[end, 1],
            )
            if x * x + z * z > tolerance * tolerance:
                start = end - 1
                keep[start] = True
                break
    return keep


def spline(points: Array, closed: bool, samples: int = 48) -> Array:
    """Points along the centripetal Catmull-Rom spline through `points`, `samples` for each span.

    It is the curve of Unity's auto-smooth knots. A closed one ends with its first point again.
    """
    before, after = points - np.roll(points, 1, axis=0), np.roll(points, -1, axis=0) - points
    root_before, root_after = (np.sqrt(np.linalg.norm(chord, axis=1, keepdims=True)) for chord in (before, after))
    if not closed:  # the chord between the ends isn't part of it, and may have no length
        root_before[0] = root_after[-1] = 1.0
    tangents = (root_before**2 * after + root_after**2 * before) / (3 * (root_before + root_after))
    handles_out, handles_in = tangents / root_before, tangents / root_after
    if not closed:
        handles_out[0], handles_in[-1] = after[0] / 10, before[-1] / 10
    ends = points + after
    controls = np.stack([points, points + handles_out, ends - np.roll(handles_in, -1, axis=0), ends], axis=1)
    controls = controls if closed else controls[:-1]
    t = np.arange(samples)[:, None] / samples
    bernstein = np.hstack([(1 - t) ** 3, 3 * (1 - t) ** 2 * t, 3 * (1 - t) * t**2, t**3])
    return np.vstack([(bernstein @ controls).reshape(-1, 2), controls[-1, -1]])


def distances_along(line: Array) -> Array:
    """How far along a line each of its points is."""
    return np.concatenate([[0.0], np.cumsum(np.linalg.norm(np.diff(line, axis=0), axis=1))])


def points_along(line: Array, distances: Array) -> Array:
    """The points at these distances along a line."""
    along = distances_along(line)
    return np.stack([np.interp(distances, along, coordinate) for coordinate in line.T], axis=1)

"""Where a small map of a track goes, in the picture's top right corner."""

import math

from playfield.spec.steps import Array

_SIZE, _MARGIN, _INSET = 24.0, 3.5, 3.0


def corner_map(points: Array) -> tuple[float, float, float, float, float]:
    """For rows that start with (x, z): where the world's origin is from the corner, the scale, and the panel's size."""
    left, right, bottom, top = math.inf, -math.inf, math.inf, -math.inf
    for point in points:
        left, right, bottom, top = min(left, point[0]), max(right, point[0]), min(bottom, point[1]), max(top, point[1])
    scale, edge = _SIZE / max(right - left, top - bottom), -_INSET - _MARGIN
    width, height = (right - left) * scale + 2 * _MARGIN, (top - bottom) * scale + 2 * _MARGIN
    return edge - right * scale, edge - top * scale, scale, width, height

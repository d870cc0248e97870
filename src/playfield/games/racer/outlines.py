"""Where tracks come from: the seven built-in outlines, and random composites of their parts."""

from typing import NamedTuple

import numpy as np

from playfield.spec.steps import Array


class Outline(NamedTuple):
    """The points that a track's centre line passes through."""

    name: str
    points: Array
    closed: bool = True
    width: float = 10.0


def _ring(side: float, turn: int) -> list[tuple[float, float]]:
    """A square with its corners cut off, turning left (1) or right (-1)."""
    far = side + 20
    corners = [(0, 0), (side, 0), (side + 10, 10), (side + 10, far - 10), (side, far), (0, far), (-10, far - 10)]
    return [(x, turn * z) for x, z in [*corners, (-10, 10)]]


# fmt: off
_SERPENTINE = [
    (0, 0), (20, 0), (20, 30), (40, 30), (40, -30), (60, -30), (60, 30),
    (80, 30), (80, -30), (100, -30), (100, 30), (120, 30), (120, 0), (140, 0),
]
_TEST = [
    (0, 0), (100, 0), (120, 20), (120, 80), (100, 80), (100, 40), (80, 40),
    (80, 80), (60, 80), (60, 40), (40, 40), (40, 100), (-20, 100), (-20, 20),
]
# fmt: on

BUILT_IN = {
    name: Outline(name, np.array(points, np.float64), closed)
    for name, points, closed in [
        ("circle-right", _ring(20, -1), True),
        ("circle-left", _ring(20, 1), True),
        ("straight", [(0, 0), (100, 0)], False),
        ("rectangle-right", _ring(120, -1), True),
        ("rectangle-left", _ring(120, 1), True),
        ("serpentine", _SERPENTINE, False),
        ("test", _TEST, True),
    ]
}
TRAINING = tuple(name for name in BUILT_IN if name != "test")


def random_outline(name: str, random: np.random.Generator) -> Outline:
    """A loop round a row of columns of random widths and heights.

    Its base is a straight, a narrow column makes a hairpin, several make a serpentine, and a cut corner is a sweeping
    bend. The road may run into itself, in which case the caller draws another.
    """
    columns = random.integers(3, 7)
    edges = np.cumsum([0, *random.choice([20, 20, 20, 30, 40, 60], columns)])
    tall = (np.arange(columns) + random.integers(2)) % 2 == 0
    heights = np.where(tall, random.integers(7, 12, columns), random.integers(3, 6, columns)) * 10
    skyline = np.column_stack([np.repeat(edges, 2)[1:-1], np.repeat(heights, 2)])
    corners = np.vstack([(0, 0), skyline, (edges[-1], 0)]).astype(np.float64)

    points = []
    for before, corner, after in zip(np.roll(corners, 1, axis=0), corners, np.roll(corners, -1, axis=0), strict=True):
        sides = np.array([before - corner, after - corner])
        lengths = np.linalg.norm(sides, axis=1, keepdims=True)
        cut = random.choice([10, 20])
        if lengths.min() >= 2 * cut + 20 and random.random() < 0.6:
            points.extend(corner + sides / lengths * cut)
        else:
            points.append(corner)
    mirror = (random.choice([-1, 1]), 1)
    return Outline(name, np.roll(points, random.integers(len(points)), axis=0) * mirror)

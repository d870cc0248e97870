"""Pieces of a HUD that several games pin over their pictures."""

import math

from playfield.kit.scene import LEFT, RIGHT, Scene, box, faded, text
from playfield.spec.steps import Array

PANEL, DIM = faded(0x10151F, 0.78), 0xB7C6D6
_SIZE, _MARGIN, _INSET = 24.0, 3.5, 3.0  # of a map


def readout(
    scene: Scene,
    name: str,
    x: float,
    z: float,
    size: tuple[float, float],
    number: float,
    decimals: int,
    label: int,
    colour: int,
) -> None:
    """A panel of this width and height, whose first line, a name and a number, is centred on (x, z)."""
    width, height = size
    box(scene, x, z + 4.0 - height / 2, width, height, PANEL, 0.0, 2.2)
    for words, side, tall, ink in ((name, LEFT, 2.0, label), ("{}", RIGHT, 3.4, colour)):
        text(scene, words, x + side * (width / 2 - 2.8), z, tall, ink, side, number, decimals)


def corner_map(points: Array) -> tuple[float, float, float, float, float]:
    """For rows that start with (x, z): the world's origin from the top right corner, the scale, and the map's size."""
    left, right, bottom, top = math.inf, -math.inf, math.inf, -math.inf
    for point in points:
        left, right, bottom, top = min(left, point[0]), max(right, point[0]), min(bottom, point[1]), max(top, point[1])
    scale, edge = _SIZE / max(right - left, top - bottom), -_INSET - _MARGIN
    width, height = (right - left) * scale + 2 * _MARGIN, (top - bottom) * scale + 2 * _MARGIN
    return edge - right * scale, edge - top * scale, scale, width, height

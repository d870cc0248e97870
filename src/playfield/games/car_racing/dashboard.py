"""Gymnasium's dashboard: the score, and bars for the speed, the wheels' speeds, the steering and the spin.

Places are in pixels of Gymnasium's window, from its bottom left. `unit` is such a pixel in screen units.
A bar fills whole pixels, those at both of its ends included.
"""

import math

import numpy as np

from playfield.games.car_racing.scenery import BLACK, RED, WHITE
from playfield.kit.game import Record
from playfield.kit.scene import CENTRE, Scene, polygon, text

WIDTH, _HEIGHT = 1000, 100
LABELS = (("SCORE", 57.0), ("SPEED", 141.0), ("WHEELS", 232.0), ("STEERING", 500.0), ("SPIN", 750.0))
_BLUE, _VIOLET, _GREEN = 0x0000FD, 0x3100FD, 0x00FD00
_AT_REST = 1e-4  # a smaller reading has no bar
_DIGIT_WIDTH, _ONE_WIDTH, _MINUS_WIDTH = 25.0, 21.5, 13.5


def draw_backing(scene: Scene, unit: float) -> None:
    _draw_block(scene, 0.0, 0.0, float(WIDTH), float(_HEIGHT), BLACK, unit)


def draw_readings(scene: Scene, state: Record, unit: float) -> None:
    _draw_column(scene, 125.0, 26.0, math.hypot(state.velocity[0], state.velocity[1]), 0.4, WHITE, unit)
    for wheel in range(4):
        width, colour = 25.0 if wheel < 3 else 26.0, _BLUE if wheel < 2 else _VIOLET  # each hides its neighbour's edge
        _draw_column(scene, 175.0 + 25 * wheel, width, state.wheel_speeds[wheel], 0.2, colour, unit)
    _draw_row(scene, 500.0, state.wheel_angles[0], -250.0, _GREEN, unit)
    _draw_row(scene, 750.0, state.spin, -20.0, RED, unit)
    _draw_score(scene, state.shown_score, unit)


def _draw_column(
    scene: Scene, left: float, width: float, reading: float, scale: float, colour: int, unit: float
) -> None:
    if abs(reading) > _AT_REST:
        tip = np.ceil(20 + scale * reading)
        _draw_block(scene, left, min(tip, 20.0) - 1, left + width, max(tip, 20.0), colour, unit)


def _draw_row(scene: Scene, start: float, reading: float, scale: float, colour: int, unit: float) -> None:
    if abs(reading) > _AT_REST:
        tip = np.floor(start + scale * reading)
        _draw_block(scene, min(tip, start), 39.0, max(tip, start) + 1, 80.0, colour, unit)


def _draw_block(scene: Scene, left: float, bottom: float, right: float, top: float, colour: int, unit: float) -> None:
    left, bottom, right, top = left * unit, bottom * unit, right * unit, top * unit
    polygon(scene, ((left, bottom), (right, bottom), (right, top), (left, top)), colour)


def _draw_score(scene: Scene, score: float, unit: float) -> None:
    """Padded with zeros to four letters, of which a minus sign is one."""
    number, negative = int(np.rint(min(abs(score), 1e9))), int(score < 0)
    digits, width, rest = 0, _MINUS_WIDTH * negative, number
    while rest > 0 or digits < 4 - negative:
        digits, width, rest = digits + 1, width + _width_of(rest % 10), rest // 10
    right = 59.5 + width / 2
    for _ in range(digits):
        digit, number = number % 10, number // 10
        text(scene, "{}", (right - _width_of(digit) / 2) * unit, 54.5 * unit, 30 * unit, WHITE, CENTRE, digit)
        right -= _width_of(digit)
    if negative:
        _draw_block(scene, right - 12, 47.5, right - 1, 54.5, WHITE, unit)


def _width_of(digit: int) -> float:
    return _ONE_WIDTH if digit == 1 else _DIGIT_WIDTH

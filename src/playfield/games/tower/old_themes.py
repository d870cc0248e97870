"""The textures of the ancient and moorish themes. All themes are muted, since strong colours have meanings."""

import numpy as np

from playfield.games.tower.layout import CELL, ROOM_HEIGHT
from playfield.games.tower.painting import blank_cell, blank_wall, finished_wall, from_repeats, near
from playfield.spec.steps import Array


def _arch(across: Array, y: Array, sill: float, spring: float) -> Array:
    """The distance from the middle line of a round-headed window, or a large one under its sill."""
    return np.asarray(np.hypot(across, np.maximum(y - spring, 0)) + 9 * (y < sill))


def _star(x: Array, y: Array) -> Array:
    """A distance whose contours are eight-pointed stars."""
    return np.asarray(np.minimum(np.maximum(x, y), (x + y) * 0.7071))


def ancient_wall() -> Array:
    sheet, bay, first, second, y = blank_wall(0x85898A)
    sheet.lay(CELL / 3, ROOM_HEIGHT / 12, 0.05, 0.5, 0.13)
    sheet.paint(3 * (sheet.noise(14) + 0.5 * sheet.noise(50) - 0.72 - 0.07 * y), 0x5C6B48, 0.7)  # moss
    sheet.paint(bay > 2.05, 0xB5AE9C)
    sheet.shade((bay > 2.05) & (bay % 0.2 < 0.06), 0.78)
    sheet.shade(near(bay, 1.98, 0.07), 0.62)
    sheet.paint((bay > 1.88) & ((y < 0.8) | near(y, 8.55, 0.25)), 0xC2BBA8)
    sheet.paint(y > 8.8, 0xA9A290)
    sheet.shade(near(y, 8.78, 0.05) | (near(y, 9.3, 0.2) & (sheet.x % 0.625 < 0.3)), 0.62)
    window = _arch(second, y, 3.9, 6.6)
    sheet.paint((window < 1.2) | ((second < 1.4) & near(y, 3.75, 0.16)), 0xC2BBA8)
    sheet.paint(window < 0.95, 0x45423C)
    sheet.paint(window < 0.82, 0xE9EEF0)
    sheet.paint((window < 0.82) * (y - 4.2) / 4, 0xB4CBDD)
    sheet.paint((window < 0.82) & (y < 4.5 + 0.2 * np.sin(3 * sheet.x)), 0x93A59B)  # far hills
    sheet.paint((window < 0.82) & ((second < 0.05) | near(y, 5.4, 0.04) | near(y, 6.6, 0.04)), 0x45423C)
    shield = np.hypot(first, y - 4.4)
    for radius, colour in ((1.08, 0x4C4840), (1.0, 0x8A7557), (0.82, 0x5E5040), (0.74, 0x7A684E)):
        sheet.paint(shield < radius, colour)
    sheet.paint(_star(first, np.abs(y - 4.4)) < 0.36, 0xB5A482)
    sheet.paint(shield < 0.16, 0x5E5040)
    sheet.mottle(90, 0.07)
    return finished_wall(sheet)


def ancient_floor() -> Array:
    sheet, _, _, edge = blank_cell(0x7D6C56)
    sheet.lay(CELL / 2, CELL / 4, 0.05, 0.5, 0.1)
    sheet.paint(4 * (sheet.noise(7) + 0.4 * sheet.noise(30) - 1.02), 0x566044, 0.6)
    sheet.shade(edge > 2.42, 0.8)
    sheet.mottle(48, 0.08)
    return sheet.texture()


def ancient_ceiling() -> Array:
    sheet, _, _, edge = blank_cell(0x6B5844, 64)
    sheet.lay(CELL, CELL / 8, 0.08)
    sheet.shade((edge - 1.4) / 0.7, 0.6)
    sheet.paint(edge > 2.1, 0x57432F)
    return sheet.texture()


def ancient_block() -> Array:
    sheet, x, y, edge = blank_cell(0xF4EBD2)
    sheet.shade(near(edge, 1.9, 0.07) | near(x + y, 1.1, 0.09), 0.7)
    sheet.shade(edge < 1.83, 0.92)
    sheet.shade(edge > 2.38, 0.62)
    sheet.mottle(9, 0.06)
    sheet.mottle(48, 0.05)
    return sheet.texture()


def moorish_wall() -> Array:
    sheet, bay, first, second, y = blank_wall(0xBBA088)
    sheet.shade(near(from_repeats(sheet.x, 0.625) + from_repeats(y, 0.625), 0.31, 0.035), 0.9)
    tiles = _star(from_repeats(sheet.x, 1.25), from_repeats(y - 0.2, 1.25))
    for reach, colour in ((9.0, 0x35595F), (0.44, 0xD9D2C0), (0.35, 0x2C3A55), (0.14, 0xA9805E)):
        sheet.paint((y < 2.7) & (tiles < reach), colour)
    sheet.paint(near(y, 2.8, 0.13) | (y < 0.2), 0x5A4034)
    sheet.paint((bay > 2.28) & (y > 2.93), 0xE0D6C4)
    sheet.shade(near(bay, 2.24, 0.05) & (y > 2.93), 0.7)
    sheet.paint(y > 8.9, 0x6B4C3D)
    sheet.paint((y > 9.05) & (y < 9.75 - 1.6 * from_repeats(sheet.x, 0.625)), 0xD9CBB4)
    horseshoe = np.hypot(second, y - 6.6)
    stripes = np.arctan2(second, y - 6.6) % 0.5 < 0.25
    sheet.paint((horseshoe < 1.7) & (y > 5.8), 0xE6DCCA)
    sheet.paint((horseshoe < 1.7) & (y > 5.8) & stripes, 0x93604B)
    sheet.paint((second < 1.15) & near(y, 4.7, 1.15), 0xE6DCCA)
    window = (horseshoe < 1.12) | ((second < 0.88) & near(y, 4.9, 1.15))
    sheet.paint(window, 0x4A372E)
    sheet.paint(window & (_star(from_repeats(second + 0.22, 0.44), from_repeats(y, 0.44)) < 0.13), 0xF4F1E6)
    rosette = _star(first, np.abs(y - 4.7))
    for reach, colour in ((0.95, 0x5A4034), (0.87, 0xE6DCCA), (0.7, 0x35595F), (0.45, 0xE6DCCA), (0.3, 0x2C3A55)):
        sheet.paint(rosette < reach, colour)
    sheet.mottle(60, 0.04)
    return finished_wall(sheet)


def moorish_floor() -> Array:
    sheet, x, y, edge = blank_cell(0x5F7677)
    sheet.lay(CELL / 4, CELL / 4, 0.04, 0.0, 0.06)
    for reach, colour in ((1.45, 0x9AA097), (1.3, 0x4B5A68), (0.7, 0x9AA097), (0.58, 0x7A675A)):
        sheet.paint(_star(x, y) < reach, colour)
    sheet.paint(x + y > 4.3, 0x9AA097)
    sheet.shade(edge > 2.44, 0.7)
    sheet.mottle(40, 0.05)
    return sheet.texture()


def moorish_ceiling() -> Array:
    sheet, x, y, edge = blank_cell(0x333D55, 64)
    sheet.paint(near(_star(x, y), 1.3, 0.12) | (_star(x, y) < 0.4), 0xB9A582)
    sheet.paint(edge > 2.2, 0x5A4034)
    return sheet.texture()


def moorish_block() -> Array:
    sheet, x, y, edge = blank_cell(0xFAF3E6)
    sheet.paint(near(edge, 1.95, 0.14) | near(_star(x, y), 0.9, 0.1), 0x93604B)
    sheet.paint(_star(x, y) < 0.4, 0x35595F)
    sheet.shade(edge > 2.38, 0.6)
    sheet.mottle(40, 0.04)
    return sheet.texture()

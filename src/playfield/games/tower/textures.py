"""The textures that mean something, and so are the same in every theme: doors, signs, pits and moving things."""

import numpy as np

from playfield.games.tower.layout import CELL, DOOR_HEIGHT, DOOR_WIDTH, ENTRANCE, EXIT, LOCKED, PIT, PLAIN
from playfield.games.tower.painting import Sheet, from_repeats, near
from playfield.spec.steps import Array

PURPLE, GOLD, ORB_BLUE = 0xB040FF, 0xFFA514, 0x1E78FF
DOOR_COLOURS = (0x666A73, 0x1FE04A, 0xFF1F24, PURPLE, 0xFFF41C)  # for each kind

_INK = 0x17161C


def _paint_symbol(sheet: Sheet, kind: int, across: Array, up: Array) -> None:
    """It reaches to 1 either way."""
    if kind in (ENTRANCE, EXIT):
        up = up if kind == EXIT else -up
        symbol = ((up > 0) & (across + up < 1)) | ((across < 0.32) & near(up, -0.4, 0.5))
    elif kind == LOCKED:
        symbol = (np.hypot(across, up - 0.42) < 0.48) | (near(up, -0.35, 0.55) & (across < 0.2 - 0.25 * up))
    elif kind == PLAIN:
        symbol = near(across + np.abs(up), 0.7, 0.2)
    else:
        symbol = near(np.maximum(across, np.abs(up)), 0.68, 0.12) | (np.maximum(across, np.abs(up)) < 0.3)
    sheet.paint(symbol, _INK if kind in (LOCKED, EXIT) else 0xF4F4F4, 0.9)


def sign(kind: int) -> Array:
    sheet = Sheet(128, 2.8, 2.8, DOOR_COLOURS[kind])
    x, y = sheet.from_centre()
    sheet.shade(near(np.maximum(x, y), 1.28, 0.04), 0.6)
    _paint_symbol(sheet, kind, x, sheet.y - 1.4)
    return sheet.texture()


def leaf(kind: int) -> Array:
    sheet = Sheet(128, DOOR_WIDTH, DOOR_HEIGHT, DOOR_COLOURS[kind])
    x, y = sheet.from_centre()
    inset, boss = np.minimum(DOOR_WIDTH / 2 - x, DOOR_HEIGHT / 2 - y), np.hypot(x, sheet.y - 3.0)
    sheet.shade((inset > 0.3) & (boss > 1.15), 0.8)
    sheet.shade((inset > 0.3) & (boss > 1.15) & (from_repeats(sheet.y, 0.55) < 0.04), 0.75)
    sheet.shade((inset < 0.06) | near(inset, 0.3, 0.03) | near(boss, 1.15, 0.04), 0.55)
    _paint_symbol(sheet, kind, x / 0.85, (sheet.y - 3.0) / 0.85)
    return sheet.texture()


def stairs() -> Array:
    """Going up into the light, behind an exit."""
    sheet = Sheet(64, DOOR_WIDTH, DOOR_HEIGHT, DOOR_COLOURS[EXIT])
    sheet.shade((sheet.y < 3.8) * (sheet.y**1.3 % 0.7 / 0.7), 0.6)
    sheet.shade(sheet.from_centre()[0] > 1.8 - 0.16 * np.minimum(sheet.y, 3.8), 0.75)
    sheet.paint((sheet.y - 2.0) / 5.0, 0xFFFFE0)
    return sheet.texture()


def pit_side() -> Array:
    sheet = Sheet(128, CELL, -PIT, 0x4A4542)
    sheet.lay(CELL / 4, 0.6, 0.07, 0.5, 0.2)
    sheet.shade((-PIT - sheet.y) / 3.5, 0.02)
    sheet.paint(sheet.y > -PIT - 0.22, 0xC9C2B4)
    return sheet.texture()


def hazard_stripes() -> Array:
    sheet = Sheet(64, 1.0, 1.0, 0xFF4A14)
    sheet.paint((sheet.x + sheet.y) % 1 < 0.3, _INK)
    return sheet.texture()


def platform() -> Array:
    sheet = Sheet(128, 2.0, 2.0, 0xA9F0EA)
    x, y = sheet.from_centre()
    sheet.shade(((x + y) % 0.36 < 0.1) & (np.maximum(x, y) < 0.8), 0.78)
    sheet.paint(near(np.maximum(x, y), 0.83, 0.03), 0x1E6F78)
    sheet.paint(np.maximum(x, y) > 0.86, 0xFFFFFF)
    return sheet.texture()


def push_block() -> Array:
    sheet = Sheet(128, 2.0, 2.0, PURPLE)
    x, y = sheet.from_centre()
    sheet.shade(np.maximum(x, y) < 0.84, 0.82)
    sheet.shade(near(np.maximum(x, y), 0.84, 0.02) | (np.maximum(x, y) > 0.97), 0.6)
    sheet.paint(near(np.maximum(x, y), 0.42, 0.05) | (np.maximum(x, y) < 0.18), 0xF0DCFF)
    return sheet.texture()


def plate() -> Array:
    """Mostly white, so that it isn't taken for the block."""
    sheet = Sheet(64, 2.0, 2.0, 0xFFE4FF)
    edge = np.maximum(*sheet.from_centre())
    sheet.paint((edge > 0.8) | near(edge, 0.42, 0.05) | (edge < 0.18), 0xFF40E0)
    return sheet.texture()


def reset_pad() -> Array:
    """An arrow that goes round."""
    sheet = Sheet(64, 2.0, 2.0, 0x4A1C70)
    x, y = sheet.x - 1, sheet.y - 1
    sheet.paint(near(np.hypot(x, y), 0.52, 0.09) & ((x < 0) | (y < 0)), 0xF0DCFF)
    sheet.paint(((x > 0) & (x + np.abs(y - 0.52) < 0.3)) | (np.maximum(np.abs(x), np.abs(y)) > 0.9), 0xF0DCFF)
    return sheet.texture()

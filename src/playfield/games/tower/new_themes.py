"""The textures of the industrial, modern and future themes."""

import numpy as np

from playfield.games.tower.layout import CELL, ROOM_HEIGHT
from playfield.games.tower.painting import blank_cell, blank_wall, finished_wall, from_repeats, near
from playfield.spec.steps import Array


def industrial_wall() -> Array:
    sheet, bay, first, second, y = blank_wall(0x7D5F52)
    sheet.lay(CELL / 6, ROOM_HEIGHT / 28, 0.04, 0.5, 0.16)
    sheet.mottle(8, 0.14)
    sheet.paint(y < 1.5, 0x62666A)
    sheet.paint(near(y, 2.2, 0.22), 0x8D9698)  # a pipe, and its collars
    sheet.paint(near(y, 2.2, 0.29) & near(bay, 1.3, 0.1), 0xA5ADAE)
    sheet.shade(near(y, 2.0, 0.12) | near(y, 1.5, 0.04), 0.6)
    girders = (bay > 2.1) | (y > 9.1)
    sheet.paint(girders, 0x474E55)
    sheet.shade(near(bay, 2.13, 0.05) | near(y, 9.12, 0.05), 0.65)
    sheet.paint(np.hypot(bay - 2.33, from_repeats(y, 0.625)) < 0.07, 0x8D9698)
    sheet.paint((second < 1.6) & near(y, 6.1, 1.9), 0x2F3438)
    panes = (second < 1.5) & near(y, 6.1, 1.8) & (second % 0.75 > 0.05) & ((y - 4.3) % 0.9 > 0.08)
    sheet.paint(panes, 0xD5DEDA)
    sheet.paint(panes * sheet.noise(12), 0x8FA3A3, 0.8)
    fan = np.hypot(first, y - 4.6)
    sheet.paint(fan < 1.15, 0x8D9698)
    sheet.paint(fan < 1.0, 0x1E2124)
    blades = (np.arctan2(sheet.x - CELL / 2, y - 4.6) + 0.5 * fan) % (np.pi / 3) < 0.55
    sheet.paint((fan < 0.22) | ((fan < 0.92) & blades), 0x6A7276)
    sheet.mottle(80, 0.06)
    return finished_wall(sheet)


def industrial_floor() -> Array:
    sheet, x, y, _ = blank_cell(0x6C7278)
    sheet.lay(CELL / 2, CELL / 2, 0.05, 0.0, 0.08)
    sheet.shade(from_repeats(sheet.x, CELL / 16) + from_repeats(sheet.y, CELL / 16) < 0.09, 1.2)
    sheet.paint(3 * (sheet.noise(6) + 0.4 * sheet.noise(32) - 1.0), 0x6B5140, 0.6)  # rust
    sheet.shade(np.hypot(from_repeats(x, 2.5) - 1.0, from_repeats(y, 2.5) - 1.0) < 0.08, 0.55)
    return sheet.texture()


def industrial_ceiling() -> Array:
    sheet, x, y, _ = blank_cell(0x4C5156, 64)
    sheet.shade(sheet.x % 0.625 < 0.3, 0.8)
    sheet.paint(y > 2.15, 0x33383D)
    sheet.paint(np.hypot(x, y) < 0.5, 0xFFF6DC)
    return sheet.texture()


def industrial_block() -> Array:
    sheet, x, y, edge = blank_cell(0xB9A283)
    sheet.lay(CELL / 8, CELL, 0.05)
    sheet.shade((edge > 1.95) | (np.abs(x - y) < 0.38), 0.6)
    sheet.paint((edge > 2.05) | (np.abs(x - y) < 0.28), 0xCDB999)
    sheet.paint((np.minimum(x, y) > 1.85) | (edge > 2.43), 0x565C61)
    sheet.mottle(40, 0.06)
    return sheet.texture()


def modern_wall() -> Array:
    sheet, bay, first, second, y = blank_wall(0xCFD0CE)
    sheet.lay(CELL / 2, ROOM_HEIGHT / 4, 0.035, 0.0, 0.025)
    sheet.paint(y < 2.3, 0x94795E)
    sheet.shade((y < 2.3) & (sheet.x % 0.3125 < 0.06), 0.65)
    sheet.paint((y < 0.3) | near(y, 2.33, 0.05) | (bay > 2.4), 0x3D4146)
    sheet.paint((second < 2.0) & near(y, 5.8, 2.8), 0x3D4146)
    glass = (second < 1.9) & near(y, 5.8, 2.7) & (second > 0.04)
    sheet.paint(glass, 0xEEF2F4)
    sheet.paint(glass * (y - 4.0) / 4.5, 0xA9C6DE)
    for width, lowest, colour in ((0.37, 4.4, 0xA7B5C2), (0.55, 3.5, 0x748496)):  # the skyline, far and near
        towers = glass & (y < lowest + sheet.x // width * 0.618 % 1 * 2.0)
        sheet.paint(towers, colour)
    sheet.paint(towers & (sheet.x % 0.183 < 0.07) & (y % 0.25 < 0.1), 0xD5DDE3)
    sheet.paint((first < 1.4) & near(y, 4.6, 1.15), 0x2B2E32)
    sheet.paint((first < 1.32) & near(y, 4.6, 1.07), 0xF3F0E8)
    sheet.paint(np.hypot(sheet.x - 2.1, y - 4.8) < 0.6, 0xB98F7A)
    sheet.paint(near(sheet.x, 2.9, 0.55) & near(y, 4.35, 0.5), 0x55687A, 0.85)
    return finished_wall(sheet)


def modern_floor() -> Array:
    sheet, _, _, edge = blank_cell(0x5C636C)
    sheet.lay(CELL / 2, CELL / 2, 0.04, 0.0, 0.09)
    sheet.paint(edge > 2.45, 0x8E959C)
    sheet.mottle(64, 0.06)
    return sheet.texture()


def modern_ceiling() -> Array:
    sheet, x, y, _ = blank_cell(0xB4B6B8, 64)
    sheet.lay(CELL / 4, CELL / 4, 0.08, 0.0, 0.02)
    sheet.paint((x < 1.2) & (y < 0.6), 0xFFFFFF)
    return sheet.texture()


def modern_block() -> Array:
    sheet, _, _, edge = blank_cell(0xD9BF9B)
    sheet.lay(CELL, CELL / 8, 0.04, 0.0, 0.06)
    sheet.paint(edge > 2.2, 0xF1F1EE)
    sheet.shade(near(edge, 2.2, 0.04) | (edge > 2.44), 0.6)
    return sheet.texture()


def future_wall() -> Array:
    sheet, bay, first, second, y = blank_wall(0x47526B)
    sheet.lay(CELL / 2, ROOM_HEIGHT / 6, 0.04, 0.5, 0.1)
    ribs = bay + 0.5 * np.clip(np.abs(y - 5.0) - 3.0, 0, 1)
    sheet.paint(ribs > 2.15, 0x8C98AE)
    sheet.shade(near(ribs, 2.12, 0.05), 0.5)
    for distance in (np.abs(y - 1.1), np.abs(y - 9.4), 2.5 - bay + 9 * ~near(y, 5.0, 2.6)):  # strips of light
        sheet.paint(1 - distance / 0.45, 0x7FD6DE, 0.45)
        sheet.paint(distance < 0.07, 0xE2FFFF)
    port = np.maximum(second, 0.5 * second + 0.72 * np.abs(y - 5.6))
    for reach, colour in ((1.65, 0x9AA6BA), (1.47, 0xC9F4F6), (1.41, 0x0C1024)):
        sheet.paint(port < reach, colour)
    sheet.paint((port < 1.41) & (sheet.noise(128) > 0.93), 0xFFFFFF)
    planet = (port < 1.41) & (np.hypot(sheet.x - 8.1, y - 4.4) < 1.25)
    sheet.paint(planet * (y - 3.6 + 0.5 * sheet.noise(24)) / 2.2, 0xA5BCCB)
    sheet.paint((first < 1.25) & near(y, 4.2, 0.95), 0x9AA6BA)
    sheet.paint((first < 1.15) & near(y, 4.2, 0.85), 0x16202F)
    bars = (sheet.x % 0.25 < 0.16) & (y > 3.55) & (y < 3.8 + sheet.x // 0.25 * 0.618 % 1 * 1.1)
    sheet.paint((first < 1.0) & bars, 0x7FC4CC)
    return finished_wall(sheet)


def future_floor() -> Array:
    sheet, x, y, edge = blank_cell(0x59647C)
    octagon = np.maximum(edge, (x + y) * 0.64)
    sheet.shade(octagon < 1.9, 1.14)
    sheet.shade(near(octagon, 1.9, 0.04) | near(octagon, 0.8, 0.03), 0.65)
    sheet.paint((edge - 2.2) / 0.3, 0x7FD6DE, 0.35)
    sheet.paint(edge > 2.46, 0xB9EEF2)
    return sheet.texture()


def future_ceiling() -> Array:
    sheet, x, y, edge = blank_cell(0x2E3649, 64)
    sheet.paint(near(np.hypot(x, y), 1.1, 0.12), 0xE2FFFF)
    sheet.paint(edge > 2.3, 0x59647C)
    return sheet.texture()


def future_block() -> Array:
    sheet, x, y, edge = blank_cell(0xDDE4EE)
    octagon = np.maximum(edge, (x + y) * 0.6)
    sheet.paint(near(octagon, 1.75, 0.1), 0x5FB4C0)
    sheet.shade(octagon < 1.65, 0.9)
    sheet.paint(octagon > 2.36, 0x39435A)
    return sheet.texture()

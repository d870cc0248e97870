"""The tower's meshes. Most come in two forms: a few faces for an agent's frame, and `fine` for people."""

import numpy as np

from playfield.games.tower.layout import CELL, DOOR_HEIGHT, DOOR_WIDTH, ENEMY_HEIGHT, ENEMY_RADIUS, WALL
from playfield.games.tower.textures import GOLD, ORB_BLUE
from playfield.kit.meshes import Mesh, cube, joined, lathe, new_mesh, sphere, square
from playfield.kit.poses import ZERO, X, Y, Z
from playfield.kit.solids import WHITE
from playfield.kit.vectors import Vector

OVERLAP = 0.004  # of faces that meet, so that rounding opens no crack between them
FRAME_WIDTH, FRAME_HEIGHT = CELL, DOOR_HEIGHT + 0.7
HIP, SHOULDER = (0.17, 0.78, 0.0), (0.4, 1.36, 0.0)  # the right ones

_UPRIGHT = (ZERO, X, (0.0, 0.0, -1.0), Y)  # stands a lathe's axis up
_JACKET, _TROUSERS, _PACK, _SKIN, _HAIR = 0xF4F6F8, 0x232B45, 0x10B5B0, 0xE8B48C, 0x4A2C1A


def _box(size: Vector, centre: Vector, colour: int, glow: float = 0.0) -> Mesh:
    return cube().stretched(*size, centre).painted(colour, glow=glow)


def _blob(size: Vector, centre: Vector, colour: int, glow: float = 0.2) -> Mesh:
    return sphere(14).stretched(*size, centre).painted(colour, 0.15, glow)


def _turned(outline: list[tuple[float, float]], sides: int, smooth: bool = False) -> Mesh:
    """An outline of (radius, y) turned round the upright axis."""
    return lathe(outline, sides, smooth).placed(_UPRIGHT)


def lit_square() -> Mesh:
    return square().painted(WHITE, glow=1.0)


def lit_cube() -> Mesh:
    return cube().painted(WHITE, glow=0.55)


def raised_block(storeys: int) -> Mesh:
    """On the origin, with a unit, and so a repeat of its texture, for each storey. Its top is the brightest."""
    points, faces = cube().points * (1, storeys, 1) + (0, storeys / 2 - 0.5, 0), cube().faces
    sides, top = new_mesh(points, faces[[0, 1, 4, 5]]), new_mesh(points, faces[[3]])
    return joined(sides.painted(0xDADADA, glow=0.6), top.painted(WHITE, glow=0.6))


def door_frame(fine: bool) -> Mesh:
    """Seen along z, on the wall's face at z = 0. It lines the doorway to halfway through the wall."""
    inner, outer, top, depth = DOOR_WIDTH / 2, FRAME_WIDTH / 2 + OVERLAP, FRAME_HEIGHT + OVERLAP, WALL / 2 + OVERLAP
    outlines = (outer, top, 0.0), (inner, DOOR_HEIGHT, 0.0), (inner, DOOR_HEIGHT, depth)
    points = [p for x, y, z in outlines for p in ((-x, 0.0, z), (-x, y, z), (x, y, z), (x, 0.0, z))]
    front = new_mesh(points[:8], [(0, 1, 5, 4), (1, 2, 6, 5), (2, 3, 7, 6)])
    lining = new_mesh(points[4:], [(0, 1, 5, 4), (1, 2, 6, 5), (2, 3, 7, 6), (3, 0, 4, 7)])
    if not fine:
        return joined(front.painted(WHITE, glow=1.0), lining.painted(0x9A9A9A, glow=1.0))
    band, course = outer - inner, DOOR_HEIGHT / 6
    stones = [(side * (inner + band / 2), (row + 0.5) * course, band, course) for side in (-1, 1) for row in range(6)]
    stones += [(column * FRAME_WIDTH / 5, DOOR_HEIGHT + band / 2, FRAME_WIDTH / 5, band) for column in range(-2, 3)]
    face = lit_square().tinged(0xC4C4C4, 0.5 - square().points[:, 1])
    faces = [face.stretched(width - 0.07, height - 0.07, 1.0, (x, y, -0.02)) for x, y, width, height in stones]
    lining = lining.painted(0xC0C0C0, glow=1.0).tinged(0x787878, lining.points[:, 2] / depth)
    return joined(front.painted(0x808080, glow=1.0), lining, *faces)


def key(fine: bool) -> Mesh:
    """Upright and about 2 tall. It is thick, so that it shows even edge on."""
    if fine:
        angles = np.linspace(0, 2 * np.pi, 9)
        bow = lathe(np.column_stack([0.5 + 0.22 * np.sin(angles), -0.26 * np.cos(angles)]), 18)
        shaft = _turned([(0.0, -1.2), (0.18, -1.12), (0.18, -0.2), (0.3, -0.12), (0.18, 0.0), (0.18, 0.1)], 10, True)
        teeth = [_box((0.55, 0.22, 0.22), (0.38, y, 0.0), GOLD) for y in (-0.95, -0.58)]
    else:
        bow = lathe([(0.28, -0.26), (0.8, -0.26), (0.8, 0.26), (0.28, 0.26)], 5, False)
        shaft, teeth = (
            _box((0.46, 1.3, 0.46), (0.0, -0.55, 0.0), GOLD),
            [_box((0.5, 0.5, 0.3), (0.45, -0.8, 0.0), GOLD)],
        )
    return joined(bow.stretched(1.0, 1.0, 1.0, (0.0, 0.5, 0.0)), shaft, *teeth).painted(
        GOLD, 0.5 * fine, 0.7 if fine else 1.0
    )


def orb(fine: bool) -> Mesh:
    ball = sphere(20) if fine else _turned([(0.0, -1.15), (1.15, 0.0), (0.0, 1.15)], 5)
    ball = ball.painted(ORB_BLUE, 0.7 * fine, 0.85)
    ball = ball.tinged(0x70E0FF, ball.points[:, 1] * 0.7 + 0.1).stretched(0.7, 0.7, 0.7)
    if not fine:
        return ball
    ring = lathe([(0.92, -0.04), (1.0, 0.0), (0.92, 0.04), (0.92, -0.04)], 24).painted(0xBFF0FF, glow=1.0)
    return joined(ball, ring)


def bar(stripes: int) -> Mesh:
    """Along x, with a unit for each of its stripes."""
    return cube().stretched(stripes, 1.0, 1.0).painted(WHITE, glow=0.7)


def post(fine: bool) -> Mesh:
    if fine:
        return _turned([(0.6, 0.0), (0.6, 0.2), (0.36, 0.3), (0.36, 1.1), (0.0, 1.3)], 12).painted(0x50545C, 0.3)
    return _turned([(0.6, 0.0), (0.0, 1.4)], 4).painted(0x50545C)


def enemy(fine: bool) -> Mesh:
    """A dark, horned thing with a burning visor."""
    radius, height = ENEMY_RADIUS, ENEMY_HEIGHT
    if not fine:
        body = _turned([(0.5 * radius, 0.0), (1.2 * radius, 0.55 * height), (0.0, height)], 5)
        band = _turned([(1.2 * radius, 0.42 * height), (1.2 * radius, 0.68 * height)], 5)
        return joined(body.painted(0x2A1420), band.painted(0xFF2A6A, glow=1.0))
    parts = [_blob((radius, 0.45 * height, radius), (0.0, 0.5 * height, 0.0), 0x2A1420)]
    parts.append(_turned([(0.98 * radius, 0.36 * height), (1.06 * radius, 0.5 * height)], 14).painted(0xFF2A6A, glow=1))
    horn = _turned([(0.17, 0.0), (0.0, 0.6)], 8, True).painted(0xFF2A6A, glow=0.7)
    for side in (-1.0, 1.0):
        parts.append(_blob((0.17, 0.12, 0.1), (0.26 * side, 0.66 * height, 0.82 * radius), 0xFFE8E8, 1.0))
        parts.append(horn.placed(((0.4 * side, 0.8 * height, 0.1), X, (0.4 * side, 1.0, 0.0), Z)))
    return joined(*parts)


def torso(fine: bool) -> Mesh:
    """The climber from the hips up, with its feet at the origin."""
    if not fine:
        pack = square().stretched(0.42, 0.46, 1.0, (0.0, 1.12, -0.24)).painted(_PACK, glow=0.5)
        return joined(
            _box((0.64, 0.72, 0.44), (0.0, 1.1, 0.0), _JACKET, 0.4), pack, _box((0.46,) * 3, (0.0, 1.72, 0.0), _HAIR)
        )
    return joined(
        _blob((0.36, 0.45, 0.27), (0.0, 1.1, 0.0), _JACKET),
        _blob((0.31, 0.2, 0.24), (0.0, 0.8, 0.0), _TROUSERS),
        _blob((0.26, 0.3, 0.18), (0.0, 1.12, -0.27), _PACK),
        _blob((0.3, 0.09, 0.1), (0.0, 1.42, -0.27), 0xC9A66B),
        _blob((0.25, 0.26, 0.25), (0.0, 1.7, 0.03), _SKIN),
        _blob((0.28, 0.25, 0.28), (0.0, 1.77, -0.03), _HAIR),
    )


def leg(fine: bool) -> Mesh:
    """Hanging from its joint, as the arm does."""
    if not fine:
        return _box((0.26, HIP[1], 0.28), (0.0, -HIP[1] / 2, 0.0), _TROUSERS)
    boot = _blob((0.13, 0.11, 0.21), (0.0, 0.11 - HIP[1], 0.05), 0x9A6A3C)
    return joined(_blob((0.15, 0.42, 0.16), (0.0, -0.3, 0.0), _TROUSERS), boot)


def arm(fine: bool) -> Mesh:
    if not fine:
        return square().stretched(0.18, 0.62, 1.0, (0.0, -0.27, 0.0)).painted(_JACKET, glow=0.2)
    return joined(_blob((0.11, 0.32, 0.12), (0.0, -0.22, 0.0), _JACKET), _blob((0.09,) * 3, (0.0, -0.56, 0.0), _SKIN))


def blob_shadow(fine: bool) -> Mesh:
    """A level disc of radius 1. With one sample a pixel it is opaque, so the coarse one isn't quite black."""
    if fine:
        return _turned([(1.0, 0.0), (0.0, 0.0)], 20).painted(0x000000)
    points = [(np.sin(angle), 0.0, np.cos(angle)) for angle in np.arange(6) * np.pi / 3]
    return new_mesh(points, [(0, 1, 2, 3), (3, 4, 5, 0)]).painted(0x26242A, glow=1.0)

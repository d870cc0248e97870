"""The meshes and textures of chase. The runners and the goal have a radius of 1, and stand on y = 0 facing +z."""

import numpy as np

from playfield.kit.meshes import Mesh, cube, joined, lathe, new_mesh, sphere, tube
from playfield.kit.poses import ZERO, Y, aimed
from playfield.spec.steps import Array

ATTACKER_COLOUR, DEFENDER_COLOUR, GOAL_COLOUR = 0xFF6A2B, 0x2F8CFF, 0x2EE06E

_UPRIGHT = aimed(ZERO, Y)
_INK = 0x161A24


def attacker() -> Mesh:
    """A fox: round, with a snout, ears and a brush."""
    fur, white = sphere().painted(ATTACKER_COLOUR, gloss=0.2), sphere(12).painted(0xFFF6EA, glow=0.3)
    snout = lathe([(0.45, 0.0), (0.28, 0.4), (0.1, 0.7)]).painted(0xFFF6EA, glow=0.3)
    ear = tube(0.0).placed(_UPRIGHT).painted(ATTACKER_COLOUR)
    ear = ear.tinged(_INK, 0.7 * ear.points[:, 1])
    brush = fur.tinged(0xFFFFFF, -6 * fur.points[:, 2] - 2)
    return joined(
        fur.stretched(0.85, 0.8, 0.95, (0, 1.0, -0.05)),
        fur.stretched(0.8, 0.7, 0.72, (0, 2.0, 0.25)),
        white.stretched(0.55, 0.55, 0.4, (0, 1.1, 0.58)),
        snout.stretched(1, 0.8, 1, (0, 1.85, 0.7)),
        sphere(8).painted(_INK).stretched(0.16, 0.15, 0.15, (0, 1.87, 1.42)),
        brush.stretched(0.42, 0.42, 0.85).placed(aimed((0, 1.2, -1.4), (0, -0.5, 1))),
        *(ear.stretched(0.33, 0.85, 0.25, (side * 0.47, 2.42, 0.1)) for side in (-1, 1)),
        *(sphere(8).painted(_INK).stretched(0.13, 0.15, 0.13, (side * 0.36, 2.28, 0.78)) for side in (-1, 1)),
    )


def defender() -> Mesh:
    """A robot: square, with a visor, a beacon and arms held out."""
    plate, steel = cube().painted(DEFENDER_COLOUR, glow=0.2), cube().painted(0xDDE6F2)
    return joined(
        plate.stretched(1.5, 1.3, 1.25, (0, 1.05, 0)),
        plate.stretched(1.3, 0.9, 1.15, (0, 2.25, 0.05)),
        cube().painted(_INK).stretched(1.1, 0.55, 0.2, (0, 2.3, 0.58)),
        cube().painted(0x9CFFFF, glow=1.0).stretched(0.85, 0.24, 0.2, (0, 2.3, 0.62)),
        steel.stretched(0.9, 0.8, 0.3, (0, 1.15, -0.72)),
        sphere(10).painted(0xFFFFFF, glow=0.7).stretched(0.25, 0.3, 0.25, (0, 2.78, 0)),
        *(steel.stretched(0.36, 0.38, 1.3, (side * 0.9, 1.4, 0.45)) for side in (-1, 1)),
    )


def foot() -> Mesh:
    return sphere(8).painted(0x2A3040).stretched(0.32, 0.25, 0.48, (0, 0.2, 0))


def gem() -> Mesh:
    return (
        lathe([(0, 0.5), (0.95, 1.9), (0.55, 2.5), (0, 2.5)], 6, smooth=False)
        .placed(_UPRIGHT)
        .painted(GOAL_COLOUR, gloss=0.35, glow=0.15)
    )


def ring() -> Mesh:
    return lathe([(1.0, 0), (0.84, 0)], 32).placed(_UPRIGHT).painted(0xFFFFFF, glow=1.0)


def pointer() -> Mesh:
    """A ring on the floor, with an arrowhead."""
    arrowhead = new_mesh([(-0.5, 0, 1.0), (0, 0, 1.65), (0.5, 0, 1.0)], [(0, 1, 2)]).painted(0xFFFFFF, glow=1.0)
    return joined(ring(), arrowhead)


def tiles() -> Array:
    """Two by two, in two shades."""
    rows, columns = np.indices((128, 128))
    joint = ((rows + 1) % 64 < 2) | ((columns + 1) % 64 < 2)
    return np.where(joint, 222, np.where(rows // 64 == columns // 64, 255, 244))[..., None].repeat(3, axis=2)

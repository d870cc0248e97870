"""The meshes and textures of the island and what grows on it."""

import numpy as np

from playfield.kit.meshes import Mesh, joined, lathe, new_mesh, sheet, sphere
from playfield.kit.poses import ZERO, Y, aimed, posed, stretched
from playfield.spec.steps import Array

SEA_LEVEL = -0.22
STEM_HEIGHT = 1.95
CALYX = 0.55  # from the petals back to the stalk, in petal radii
STEM_GREEN = 0x4E9A35
GOLDEN_ANGLE = 2.39996  # turning by it again and again spreads things evenly

_UPRIGHT = aimed(ZERO, Y)  # stands a lathe's z axis up
_COAST_POINTS = 96


def grass() -> Array:
    patches, blades = _noise(1024, 60.0, 1)[..., None], _noise(1024, 1.1, 2)[..., None]
    return (np.array([138, 190, 78]) + patches * (11, 5, 3)) * (
        1 + 0.045 * blades + 0.02 * _noise(1024, 7, 3)[..., None]
    )


def waves() -> Array:
    crests = np.exp(-6 * _noise(256, 6.0, 4) ** 2) * np.clip(0.6 + 0.4 * _noise(256, 14.0, 5), 0, 1)
    return np.array([205, 226, 238]) + crests[..., None] * (50, 29, 17)


def lawn() -> Mesh:
    """Of radius 1: all the ground that a bird can reach."""
    return lathe([(1, 0), (0, 0)], _COAST_POINTS).placed(_UPRIGHT)


def shore() -> Mesh:
    """Round the lawn, and down into the sea."""
    beach = _wavy_rings([(1.0, 0.0), (1.025, -0.02), (1.04, -0.05), (1.13, -0.15), (1.2, SEA_LEVEL)])
    depth = -beach.points[:, 1]
    return beach.painted(0x88BC4C).tinged(0xFBE9B4, 34 * depth - 0.6).tinged(0xDDC58C, 14 * depth - 2.1)


def sea() -> Mesh:
    """From the foam on the shore to the horizon."""
    radii = [1.2, 1.215, 1.235, 1.4, 1.9, 4.0, 80.0]
    water = _wavy_rings([(radius, SEA_LEVEL) for radius in radii]).painted(0xFFFFFF, glow=0.8)
    distances = np.hypot(water.points[:, 0], water.points[:, 2]) / _coast(water.points)
    ring = np.interp(distances, radii, range(len(radii)))
    return water.tinged(0x8FF2E0, ring - 1).tinged(0x3CD2DC, ring - 2).tinged(0x1C8FE0, (ring - 3) / 2)


def crown() -> Mesh:
    """Tufts of foliage that fill a ball of radius 1."""
    return _foliage(30, 0.36, 0x358A36, 0xA5DC52, seed=6)


def bush() -> Mesh:
    return _foliage(18, 0.42, 0x2A7D42, 0x7FCF58, seed=7)


def rock() -> Mesh:
    ball = sphere(10)
    points = ball.points + np.random.default_rng(8).uniform(-0.17, 0.17, ball.points.shape)
    stone = new_mesh(1.03 * points / np.linalg.norm(points, axis=1, keepdims=True), ball.faces).placed(_UPRIGHT)
    return stone.painted(0x8A8C96).tinged(0xC4C2BC, 0.3 + 0.6 * stone.points[:, 1])


def trunk() -> Mesh:
    """Of radius 1, from z = 0 to 1, and spreading at the foot."""
    wood = lathe([(1.5, 0), (1.15, 0.025), (1.0, 0.09), (0.95, 0.6), (1.1, 1)], 14).painted(0x6B4429)
    return wood.tinged(0xA2764B, np.random.default_rng(9).uniform(0, 1, len(wood.points)))


def cloud() -> Mesh:
    puffs = [(0, 0.35, 0, 1.0), (1.1, 0.15, 0.2, 0.75), (-1.1, 0.1, -0.2, 0.7), (2, 0, 0, 0.45), (-1.9, 0, 0.1, 0.42)]
    puff = sphere(14).painted(0xFFFFFF, glow=0.8)
    return joined(*(puff.stretched(size, 0.62 * size, size, (x, y, z)) for x, y, z, size in puffs))


def tuft() -> Mesh:
    blade = new_mesh([(-0.012, 0, 0.02), (0, 0.17, 0.08), (0.012, 0, 0.02)], [(0, 1, 2)]).painted(0x529A35, glow=0.6)
    blade = blade.tinged(0xA5D95C, blade.points[:, 1] * 6).two_sided()
    sizes = enumerate([1.0, 0.7, 0.9, 0.6, 0.8])
    return joined(*(blade.placed(stretched(posed(ZERO, GOLDEN_ANGLE * turn), 1, size, 1)) for turn, size in sizes))


def plant(detailed: bool) -> Mesh:
    """A stem up the y axis. Its leaves are broad near the ground, and keep clear of the flowers."""
    outline = [(0.012, 0), (0.003, STEM_HEIGHT), (0, STEM_HEIGHT)] if detailed else [(0.017, 0), (0, STEM_HEIGHT + 0.1)]
    stem = lathe(outline, 6 if detailed else 3).placed(_UPRIGHT).painted(STEM_GREEN, glow=0.2)
    heights = [0.03, 0.06, 0.1, 0.25, 0.4, 0.55, 0.7, 0.85, 1.0, 1.13, 1.26, STEM_HEIGHT - 0.02, STEM_HEIGHT]
    leaf, leaves = _leaf(detailed), []
    for turn, height in enumerate(heights):
        size = max(0.42 - 0.2 * height, 0.06)
        leaves.append(leaf.placed(stretched(posed((0, height, 0), GOLDEN_ANGLE * turn, -0.7), size, size, size)))
    return joined(stem, *leaves)


def petals(detailed: bool) -> Mesh:
    """Six of them, facing +z in a disc of radius 1. They are pale, to be tinted."""
    if detailed:
        shape = [(0.0, 0.0, -0.15), (0.2, 0.22, -0.08), (0.45, 0.35, 0.06), (0.68, 0.35, 0.13), (0.85, 0.28, 0.13)]
        petal = _blade([*shape, (0.97, 0.17, 0.09), (1.03, 0, 0.05)], 0.2)
    else:
        petal = _blade([(0.0, 0.0, -0.2), (0.72, 0.36, 0.12), (1.05, 0, 0.05)], 0.0)
    petal = petal.painted(0x8C8C8C, glow=0.45).tinged(
        0xFFFFFF, 1.5 * petal.points[:, 2] - 0.15 + petal.points[:, 0] ** 2
    )
    petal = petal.placed(aimed(ZERO, Y)).stretched(1, 1, -1).two_sided()
    return joined(*(petal.placed(posed((0, 0, -0.015 * (turn % 2)), roll=turn * np.pi / 3)) for turn in range(6)))


def calyx() -> Mesh:
    return lathe([(0.05, -CALYX), (0.15, -0.42), (0.2, -0.28), (0.24, -0.2), (0, -0.2)], 10).painted(
        STEM_GREEN, glow=0.2
    )


def nectar(sides: int) -> Mesh:
    return sphere(sides).painted(0xFFC426, gloss=0.7, glow=0.5)


def stalk() -> Mesh:
    return lathe([(1, 0), (1, 1)], 4).painted(0xFFFFFF, glow=0.2)


def _leaf(detailed: bool) -> Mesh:
    """From the origin to z = 1, drooping."""
    shape = [(0, 0, 0), (0.15, 0.1, 0.04), (0.35, 0.18, 0.06), (0.6, 0.17, 0.02), (0.82, 0.09, -0.07), (1, 0, -0.19)]
    leaf = _blade(shape if detailed else [shape[0], (0.45, 0.2, 0.06), shape[-1]], 0.35 * detailed)
    x, _, z = leaf.points.T
    return leaf.painted(0x2F8A38, glow=0.3).tinged(0x86CC4C, 0.6 * z + 0.3 * (x == 0)).two_sided()


def _blade(shape: list[tuple[float, float, float]], fold: float) -> Mesh:
    """Facing up, from (z, half width, y) along its midrib. Its sides rise by `fold` of their width."""
    z, half_width, y = np.array(shape, float).T[:, :, None]
    x = half_width * ((-1, 0, 1) if fold else (-1, 1))
    return sheet(np.stack(np.broadcast_arrays(x, y + fold * abs(x), z), axis=-1))


def _foliage(count: int, size: float, dark: int, bright: int, seed: int) -> Mesh:
    random, ball, tufts = np.random.default_rng(seed), sphere(8), []
    for index in range(count):
        pitch = np.arcsin(2 * (index + 0.5) / count - 1)
        way = np.array(posed(ZERO, GOLDEN_ANGLE * index, pitch)[3])
        lumps = ball.points @ np.array(posed(ZERO, *random.uniform(0, 6, 3))[1:])
        lumps *= random.uniform(0.9, 1.1, (len(lumps), 1))
        tufts.append(new_mesh(size * lumps + (1.02 - size) * way, ball.faces))
    mass = joined(ball.stretched(0.75, 0.75, 0.75), *tufts).painted(dark, glow=0.25)
    return mass.tinged(bright, 0.5 * mass.points[:, 1] + 2 * np.linalg.norm(mass.points, axis=1) - 1.5)


def _coast(points: Array) -> Array:
    """How far the beach bulges in the direction of each point."""
    angles = np.arctan2(points[..., 0], points[..., 2])
    return 1 + 0.045 * np.sin(3 * angles) + 0.03 * np.sin(7 * angles + 1) + 0.012 * np.sin(16 * angles)


def _wavy_rings(outline: list[tuple[float, float]]) -> Mesh:
    """Facing up, through rings of (radius, y) that follow the coast more closely the farther out they are."""
    radii, y = np.array(outline).T[:, :, None]
    angles = np.linspace(0, 2 * np.pi, _COAST_POINTS + 1)
    ways = np.stack([np.sin(angles), 0 * angles, np.cos(angles)], axis=-1)
    radii = radii * (1 + (_coast(ways) - 1) * np.clip(5 * (radii - 1), 0, 1))
    return sheet(radii[..., None] * ways + y[..., None] * Y)


def _noise(side: int, blur: float, seed: int) -> Array:
    """Smooth, with a deviation of 1, and with no seam where it repeats."""
    spectrum = np.fft.rfft2(np.random.default_rng(seed).standard_normal((side, side)))
    frequencies = np.hypot(np.fft.fftfreq(side)[:, None], np.fft.rfftfreq(side))
    values = np.fft.irfft2(spectrum * np.exp(-((4 * blur * frequencies) ** 2)))
    return (values - values.mean()) / values.std()

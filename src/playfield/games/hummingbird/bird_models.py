"""The bird's meshes, in units of its radius. Each faces +z, and has its origin at the joint that it turns on."""

from typing import NamedTuple

import numpy as np

from playfield.kit.meshes import Mesh, joined, lathe, sheet, sphere, tube
from playfield.kit.poses import posed

BEAK_TIP = 0.95  # ahead of the head's centre
SHOULDER = (0.17, 0.2, -0.42)  # the right one, in the body's model
RUMP = (0.0, -0.01, -1.08)


class Plumage(NamedTuple):
    back: int
    sheen: int  # what the back shades into
    throat: int
    belly: int
    quills: int


RUBY_THROAT = Plumage(back=0x00A868, sheen=0x5CEB3C, throat=0xFF1444, belly=0xF4F1E4, quills=0x4A5668)
VIOLET_EAR = Plumage(back=0x6D3BE8, sheen=0x35B6FF, throat=0xFFA51F, belly=0xE9E2FA, quills=0x37315C)

_HORN = 0x1C1A20


def head(plumage: Plumage) -> Mesh:
    outline = [(0, -0.27), (0.13, -0.24), (0.22, -0.15), (0.26, -0.03), (0.245, 0.08), (0.19, 0.18), (0.11, 0.26)]
    skull = lathe(_rounded([*outline, (0.045, 0.34)]), 24).painted(plumage.back, gloss=0.35, glow=0.45)
    _, y, z = skull.points.T
    skull = skull.tinged(plumage.sheen, 3 * y + 2 * z - 0.55).tinged(plumage.throat, 0.1 - 22 * y)
    beak = lathe([(0.055, 0.28), (0.034, 0.42), (0.024, 0.7), (0.016, 0.88), (0, BEAK_TIP)], 8).painted(_HORN, 0.3)
    eye, spot = sphere(10).painted(0x060608, gloss=1.0), sphere(6).painted(0xFFFFFF, glow=0.6)
    eyes = [eye.stretched(0.05, 0.06, 0.06, (side * 0.195, 0.065, 0.09)) for side in (-1, 1)]
    spots = [spot.stretched(0.02, 0.026, 0.04, (side * 0.238, 0.06, 0.0)) for side in (-1, 1)]
    return joined(skull, beak, *eyes, *spots)


def body(plumage: Plumage) -> Mesh:
    outline = [(0, -1.25), (0.1, -1.15), (0.19, -0.95), (0.29, -0.7), (0.335, -0.48), (0.3, -0.27), (0.23, -0.08)]
    trunk = lathe(_rounded([*outline, (0.17, 0.08), (0, 0.14)]), 24).painted(plumage.back, gloss=0.35, glow=0.45)
    x, y, z = trunk.points.T
    feathers = np.random.default_rng(0).uniform(-0.25, 0.25, len(x))
    trunk = trunk.tinged(plumage.sheen, 2.6 * y - 0.45 + 0.2 * np.sin(5 * z) + feathers)
    trunk = trunk.tinged(plumage.belly, -9 * y - 0.5).tinged(
        plumage.belly, np.minimum(1 - abs(z + 0.25) * 9, 1.5 - 9 * y)
    )
    trunk = trunk.tinged(plumage.throat, np.minimum(14 * z + 2.9, 0.8 - 14 * y))
    foot = sphere(6).painted(_HORN)
    return joined(trunk, *(foot.stretched(0.03, 0.06, 0.07, (side * 0.08, -0.27, -0.8)) for side in (-1, 1)))


def tail(plumage: Plumage) -> Mesh:
    """A fan, whose outer feathers have pale tips."""
    feathers = []
    for place in range(-3, 4):
        feather = _feather(
            0.62 + 0.03 * abs(place), 0.075, plumage, plumage.belly if abs(place) > 1 else plumage.quills
        )
        feathers.append(feather.placed(posed((0.0, -0.006 * abs(place), 0.0), np.pi + 0.17 * place)))
    return joined(*feathers)


def wing(plumage: Plumage) -> Mesh:
    """The right one, reaching along +x. Its feathers lengthen towards the leading edge."""
    feathers = []
    for index, share in enumerate(np.linspace(0, 1, 10)):
        feather = _feather(1.35 - 0.95 * share**0.9, 0.085, plumage, 0x9AA5A8)
        root = (0.2 * (1 - share), -0.004 * index, -0.08 * share)
        feathers.append(feather.placed(posed(root, np.pi / 2 + 1.0 * share**1.5)))
    coverts = sphere(10).painted(plumage.back, gloss=0.3, glow=0.2).stretched(0.3, 0.05, 0.13, (0.17, 0.0, -0.04))
    return joined(*feathers, coverts)


def marker() -> Mesh:
    """A bright cone, to point a bird out from afar."""
    return tube(0.0).painted(0xFFFFFF, glow=0.8)


def _feather(length: float, half_width: float, plumage: Plumage, tip: int) -> Mesh:
    """Flat, from the origin along +z."""
    z, widths = np.array([(0, 0.35), (0.3, 0.8), (0.7, 1), (0.86, 0.9), (0.96, 0.5), (1, 0)]).T
    grid = np.stack(np.broadcast_arrays(np.outer(widths, (-half_width, 0, half_width)), 0, length * z[:, None]), -1)
    vane = sheet(grid).painted(plumage.quills, glow=0.35)
    x, _, z = vane.points.T
    vane = vane.tinged(0xB5C2BD, 0.3 * (x > 0)).tinged(plumage.back, 1.3 - 3.2 * z / length)
    return vane.tinged(tip, 5 * z / length - 3.7).two_sided()


def _rounded(outline: list[tuple[float, float]]) -> list[tuple[float, float]]:
    """With its corners cut, which doubles its points."""
    points = np.array(outline)
    cuts = np.stack([3 * points[:-1] + points[1:], points[:-1] + 3 * points[1:]], axis=1).reshape(-1, 2) / 4
    return [outline[0], *cuts.tolist(), outline[-1]]

"""Meshes, and NumPy functions that make them. They are built once, in ordinary Python, for a game's `Art`."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from playfield.kit.poses import ZERO, Pose, posed, stretched
from playfield.kit.vectors import Vector
from playfield.spec.steps import Array


@dataclass(frozen=True)
class Mesh:
    """A face is a triangle or a flat, convex quad, seen only from the side where its corners go clockwise."""

    points: Array  # [points, 3]
    faces: Array  # [faces, 4] indices of points; a triangle repeats its last
    # At each face's first three corners, which settle a quad's fourth:
    normals: Array  # [faces, 3, 3]
    colours: Array  # [faces, 3, 3], from 0 to 1
    finishes: Array  # [faces, (gloss, glow)]

    def placed(self, pose: Pose) -> Mesh:
        origin, axes = np.array(pose[0]), np.array(pose[1:])
        normals = _unit(self.normals @ np.linalg.inv(axes).T)
        mesh = replace(self, points=self.points @ axes + origin, normals=normals)
        return mesh._rewound() if np.linalg.det(axes) < 0 else mesh

    def stretched(self, x: float, y: float, z: float, centre: Vector = ZERO) -> Mesh:
        """Scaled about the origin, which then moves to `centre`."""
        return self.placed(stretched(posed(centre), x, y, z))

    def painted(self, colour: int, gloss: float = 0.0, glow: float = 0.0) -> Mesh:
        """`gloss` is the strength of the sun's highlight, and `glow` the share of the colour that needs no light."""
        colours = np.broadcast_to(shares_of(colour), self.colours.shape)
        return replace(self, colours=colours, finishes=np.broadcast_to((gloss, glow), self.finishes.shape))

    def tinged(self, colour: int, amounts: Array) -> Mesh:
        """Blended towards a colour by an amount at each point, which is kept from 0 to 1."""
        shares = np.clip(amounts, 0, 1)[self.faces[:, :3], None]
        return replace(self, colours=self.colours * (1 - shares) + shares_of(colour) * shares)

    def two_sided(self) -> Mesh:
        back = self._rewound()
        return joined(self, replace(back, normals=-back.normals))

    def _rewound(self) -> Mesh:
        triangles = self.faces[:, 2:3] == self.faces[:, 3:]
        faces = np.where(triangles, self.faces[:, [2, 1, 0, 0]], self.faces[:, [2, 1, 0, 3]])
        return replace(self, faces=faces, normals=self.normals[:, ::-1], colours=self.colours[:, ::-1])


def shares_of(colour: int) -> Vector:
    """Its red, green and blue, from 0 to 1."""
    return (colour >> 16 & 255) / 255, (colour >> 8 & 255) / 255, (colour & 255) / 255


def new_mesh(points: Any, faces: Any, smooth: bool = False) -> Mesh:
    """A white mesh from [n, 3] points and [n, 3] or [n, 4] indices. Smooth triangles share a normal at each point."""
    points, faces = np.asarray(points, float), np.asarray(faces, int)
    if points.shape[1:] != (3,) or faces.shape[1:] not in ((3,), (4,)) or not len(faces):
        raise ValueError("A mesh takes [n, 3] points, and at least one face of 3 or 4 indices.")
    if faces.min() < 0 or faces.max() >= len(points):
        raise ValueError(f"A face's indices must be 0 to {len(points) - 1}.")
    faces = faces[:, [0, 1, 2, -1]]
    corners = faces[:, :3]
    sides = _unit(points[np.roll(corners, -1, axis=1)] - points[corners])
    normals = np.repeat(_unit(np.cross(sides[:, 0], sides[:, 1]))[:, None], 3, axis=1)
    if smooth:  # weighted by angle, so that it doesn't matter how a surface was cut into triangles
        sums, cosines = np.zeros_like(points), -(sides * np.roll(sides, 1, axis=1)).sum(axis=2)
        np.add.at(sums, corners, normals * np.arccos(cosines.clip(-1, 1))[..., None])
        normals = sums[corners]
    return Mesh(points, faces, _unit(normals), np.ones_like(normals), np.zeros((len(faces), 2)))


def joined(*meshes: Mesh) -> Mesh:
    starts = np.cumsum([0, *(len(mesh.points) for mesh in meshes[:-1])])
    parts = [replace(mesh, faces=mesh.faces + start) for mesh, start in zip(meshes, starts, strict=True)]
    return Mesh(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(Mesh)))


def sheet(grid: Array, smooth: bool = True) -> Mesh:
    """Triangles over [rows, columns, 3] points, seen from where rows go up and columns go right.

    Points that coincide become one, so a sheet may wrap round or close to a tip.
    """
    points = grid.reshape(-1, 3)
    _, firsts, welded = np.unique(points.round(9) + 0.0, axis=0, return_index=True, return_inverse=True)
    index = welded.reshape(grid.shape[:2])
    a, b, c, d = index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]
    faces = np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
    return new_mesh(points[firsts], faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)], smooth)


def lathe(outline: Sequence[tuple[float, float]] | Array, sides: int = 16, smooth: bool = True) -> Mesh:
    """An outline of (radius, z) turned round the z axis. Its outside is seen if z rises along it."""
    radii, z = np.asarray(outline, float).T[:, :, None]
    angles = np.linspace(0, 2 * np.pi, sides + 1)
    return sheet(np.stack(np.broadcast_arrays(radii * np.sin(angles), radii * np.cos(angles), z), axis=-1), smooth)


def sphere(sides: int = 20, smooth: bool = True) -> Mesh:
    """Of radius 1."""
    angles = np.linspace(0, np.pi, sides // 2 + 1)
    return lathe(np.stack([np.sin(angles), -np.cos(angles)], axis=1), sides, smooth)


def tube(end_radius: float = 1.0, sides: int = 16) -> Mesh:
    """Closed, from radius 1 at z = 0 to `end_radius` at z = 1."""
    parts = [[(0.0, 0.0), (1.0, 0.0)], [(1.0, 0.0), (end_radius, 1.0)], [(end_radius, 1.0), (0.0, 1.0)]]
    return joined(*(lathe(part, sides) for part in parts if part[0] != part[1]))


def cube() -> Mesh:
    """Of side 1, round the origin."""
    points = [(x, y, z) for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)]
    return new_mesh(points, [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])


def square() -> Mesh:
    """Of side 1, round the origin, and seen by looking along z."""
    return new_mesh([(-0.5, -0.5, 0), (-0.5, 0.5, 0), (0.5, 0.5, 0), (0.5, -0.5, 0)], [(0, 1, 2, 3)])


def _unit(vectors: Array) -> Array:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-300)

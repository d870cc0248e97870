"""A game's meshes and textures. `draw` names them by number, so a scene stays small and holds no references."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from playfield.kit import meshes
from playfield.kit.meshes import Mesh
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Array

CUBE, SQUARE, SPHERE, CYLINDER, CONE = range(5)  # the meshes that all art starts with
PLAIN = 0  # and its texture: one white texel

_LARGEST_TEXTURE = 2048  # texels are counted in float32, which is exact up to 2 ** 24
_MODEL = np.dtype([("points", "i8", (2,)), ("faces", "i8", (2,)), ("centre", "f8", (3,)), ("reach", "f8", (3,))])
_FACE = np.dtype(
    [
        ("normals", "f4", (3, 3)),
        ("colours", "f4", (3, 3)),
        ("places", "f4", (2, 3)),  # how far across and down a texture its first three corners are
        ("axes", "i4", (2,)),  # the model's axes that those are measured along
        ("gloss", "f4"),
        ("glow", "f4"),
        ("is_smooth", "?"),  # whether its corners may differ in colour
    ],
    align=True,
)


class PackedArt(NamedTuple):
    """As the rasteriser reads it."""

    models: Array  # for each mesh, the start and end of its points and its faces, and the box round it
    points: Array  # [points, 3]
    corners: Array  # [faces, 4], counted from the mesh's first point
    faces: Array
    textures: Array  # [textures, (first texel, side)]
    texels: Array  # colours. A texture's copy of side s starts s * s after its first texel


class Art:
    """Each piece is given as a function, so that nothing is built until the first picture."""

    def __init__(self) -> None:
        cone = partial(meshes.tube, 0.0)
        self._meshes: list[Callable[[], Mesh]] = [meshes.cube, meshes.square, meshes.sphere, meshes.tube, cone]
        self._textures: list[Callable[[], Array]] = [lambda: np.full((1, 1, 3), 255)]

    def mesh(self, build: Callable[..., Mesh], *arguments: Any) -> int:
        """The number of the mesh that `build(*arguments)` returns."""
        self._meshes.append(partial(build, *arguments))
        return len(self._meshes) - 1

    def texture(self, build: Callable[..., Array], *arguments: Any) -> int:
        """The number of the [side, side, 3] picture, of values from 0 to 255, that `build(*arguments)` returns."""
        self._textures.append(partial(build, *arguments))
        return len(self._textures) - 1

    def pack(self) -> PackedArt:
        built, images = [build() for build in self._meshes], [np.asarray(build()) for build in self._textures]
        models, points, faces = np.zeros(len(built), _MODEL), 0, 0
        for index, mesh in enumerate(built):
            low, high = mesh.points.min(axis=0), mesh.points.max(axis=0)
            spans = (points, points + len(mesh.points)), (faces, faces + len(mesh.faces))
            models[index] = *spans, (high + low) / 2, (high - low) / 2
            points, faces = spans[0][1], spans[1][1]
        texels = [_with_smaller_copies(image) for image in images]
        return PackedArt(
            models=models,
            points=np.concatenate([mesh.points for mesh in built]),
            corners=np.concatenate([mesh.faces for mesh in built]).astype(np.uint32, order="C"),
            faces=np.concatenate([_describe_faces(mesh) for mesh in built]),
            textures=np.column_stack([np.cumsum([0, *map(len, texels[:-1])]), [*map(len, images)]]).astype(np.int32),
            texels=np.concatenate(texels),
        )


def _describe_faces(mesh: Mesh) -> Array:
    """A texture is cast onto a face along the axis that it most nearly faces: upright, and never mirrored."""
    faces, corners = np.zeros(len(mesh.faces), _FACE), mesh.points[mesh.faces[:, :3]]
    outwards = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    axis, each = np.abs(outwards).argmax(axis=1), np.arange(len(faces))
    across, up = np.array([2, 0, 0])[axis], np.array([1, 2, 1])[axis]
    way = np.sign(outwards[each, axis]) * np.array([1, 1, -1])[axis]
    faces["places"] = np.stack([corners[each, :, across] * way[:, None], -corners[each, :, up]], axis=1) + 0.5
    faces["axes"] = np.column_stack([across, up])
    faces["normals"], faces["colours"] = mesh.normals, mesh.colours
    faces["gloss"], faces["glow"] = mesh.finishes.T
    differences = np.ptp(np.concatenate([mesh.normals, mesh.colours], axis=2), axis=1).max(axis=1)
    faces["is_smooth"] = (differences > 1e-6) | (faces["gloss"] > 0)
    return faces


def _with_smaller_copies(image: Array) -> Array:
    """Each is half as wide as the last. Distant faces read those, and so don't shimmer."""
    side = len(image)
    if image.shape != (side, side, 3) or side.bit_count() != 1 or side > _LARGEST_TEXTURE:
        raise PlayfieldError(
            f"A texture must be [side, side, 3], with a side of 1, 2, 4 ... {_LARGEST_TEXTURE}, not {image.shape}."
        )
    texels, copy = np.zeros(2 * side * side, np.uint32), np.clip(image, 0, 255)
    while side:
        copy = copy.reshape(side, len(copy) // side, side, -1, 3).mean(axis=(1, 3))
        texels[side * side : 2 * side * side] = copy.round().reshape(-1, 3) @ (65536, 256, 1)
        side //= 2
    return texels

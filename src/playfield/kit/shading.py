"""The 3D rasteriser's last stage: from the face that each sample sees to its colour.

Light is worked out at a face's corners. A sample that sees the same face as the one above it in its pixel takes the
same colour, so smooth edges cost little more than hard ones. The rest are shaded in runs, by vector operations.
"""

import math

import numpy as np

from playfield.kit.art import PackedArt
from playfield.kit.faces import SKY, pose_of
from playfield.kit.flat import between, blend
from playfield.kit.game import Record
from playfield.kit.meshes import shares_of
from playfield.kit.poses import combined, point_of
from playfield.kit.scene import MAX_SIDE, Scene
from playfield.kit.vectors import Vector, cross, dot, length, minus, moved, scaled, store, unit, vector
from playfield.spec.steps import Array

# A sample's key is its nearness above its surface, so the greatest key wins. A surface is a face and a shadow bit.
SURFACE_BITS, IN_SHADOW = 22, 1

_LANES = 8  # a run is shaded in whole vectors, and the next one overwrites the excess
# One record, so the compiler knows that its arrays don't overlap.
_ROW_FIELDS = ("surfaces", "above", "changes", "starts", "texels", "lights", "colours")
ROW = np.dtype([(name, "u4", (MAX_SIDE + 16 * _LANES,)) for name in _ROW_FIELDS])

_SURFACE, _UNCHANGED = (1 << SURFACE_BITS) - 1, 1 << SURFACE_BITS
_RED, _GREEN, _BLUE, _FOG, _NEARNESS, _ACROSS, _DOWN = range(7)  # a face's planes, each of a value over depth
_HAZE = 0.45  # how far up the horizon's colour reaches, as a slope
_WHITE_TEXEL = 1
_Place = tuple[np.float32, np.float32]


def light_sky(scene: Scene, faces: Array, width: int, height: int) -> None:
    """The sky is a face at depth 1, in fog that thins with height."""
    face, focal, eye = faces[SKY], scene.focal_length * min(width, height), scene.eye
    for channel, share in enumerate(shares_of(scene.background)):
        store(face.planes[_RED + channel], (0.0, 0.0, 255 * share))
    right, down = eye[1, 1] / focal, -eye[2, 1] / focal
    rise = (right, down, eye[3, 1] - right * width / 2 - down * height / 2)
    store(face.planes[_FOG], moved((0.0, 0.0, 255.0), rise, -255 / _HAZE))
    store(face.planes[_NEARNESS], (0.0, 0.0, 1.0))
    face.is_lit, face.side = True, 0


def shadow_tint(scene: Scene) -> Vector:
    """The share of a level floor's light that is not the sun's."""
    sun, above = scaled(vector(scene.lights[0]), scene.to_sun[1]), moved(vector(scene.lights[1]), (1.0, 1.0, 1.0), 1e-9)
    return above[0] / (above[0] + sun[0]), above[1] / (above[1] + sun[1]), above[2] / (above[2] + sun[2])


def shade_row(
    scene: Scene, art: PackedArt, faces: Array, row: Record, keys: Array, x: float, y: float, fresh: bool, tint: Vector
) -> None:
    """Bring `row.colours` up to date for the samples that start at (x, y), which are `fresh` if first in a pixel."""
    width, runs, count = len(keys), 1, 0
    for column in between(0, width):
        surface = np.uint32(keys[column] & _SURFACE)
        row.surfaces[column] = surface if fresh or surface != row.above[column] else np.uint32(_UNCHANGED)
        row.above[column] = surface
    for column in between(1, width):
        row.changes[column] = row.surfaces[column] != row.surfaces[column - np.uint64(1)]
    for column in between(1, width):  # with no branch to mispredict
        row.starts[np.uint64(runs)] = column
        runs += row.changes[column]
    row.starts[runs] = width

    for run in between(0, runs):
        start, end, surface = row.starts[run], row.starts[run + np.uint64(1)], row.surfaces[row.starts[run]]
        if surface == _UNCHANGED:
            continue
        face, size = faces[surface >> 1], int(np.int32(end - start))
        if not face.is_lit:
            _light(scene, art, face)
        place = (np.float32(x + start), np.float32(y))
        shaded = surface & IN_SHADOW and surface >> 1 != SKY
        shade = tint if shaded else (1.0, 1.0, 1.0)
        # Each call is inlined, and loses the work that it doesn't need.
        if face.side == 0:
            _interpolate(face, row, count, size, place, shade, True, False)
        elif face.is_smooth or shaded:
            _interpolate(face, row, count, size, place, shade, True, True)
        else:
            _interpolate(face, row, count, size, place, shade, False, True)
        count += size

    for index in between(0, count):
        row.texels[index] = art.texels[row.texels[index]]
    horizon = scene.horizon
    for index in _in_vectors(count):
        row.texels[index] = _mix(row.texels[index], row.lights[index], horizon)
    if fresh:
        for column in between(0, width):
            row.colours[column] = row.texels[column]
        return
    count = 0
    for run in between(0, runs):
        if row.surfaces[row.starts[run]] != _UNCHANGED:
            for column in between(row.starts[run], row.starts[run + np.uint64(1)]):
                row.colours[column] = row.texels[np.uint64(count)]
                count += 1


def _light(scene: Scene, art: PackedArt, face: Record) -> None:
    """Work out the planes of a face."""
    source, pose = art.faces[face.source], pose_of(scene, face.solid)
    a, b, c = vector(face.corners[0]), vector(face.corners[1]), vector(face.corners[2])
    scale = 1.0 / dot(cross(a, b), c)
    weights = scaled(cross(b, c), scale), scaled(cross(c, a), scale), scaled(cross(a, b), scale)
    x, y, z = cross(pose[2], pose[3]), cross(pose[3], pose[1]), cross(pose[1], pose[2])
    outwards, to_sun = math.copysign(1.0, dot(z, pose[3])), vector(scene.to_sun)
    red = green = blue = (0.0, 0.0, 0.0)
    tint, nearness, face.is_smooth = shares_of(scene.tints[face.solid]), vector(face.nearness), source.is_smooth
    for corner in range(3 if source.is_smooth else 1):
        normal = unit(scaled(combined(x, y, z, vector(source.normals[corner])), outwards))
        sunny, upward = max(dot(normal, to_sun), 0.0), 0.5 + 0.5 * normal[1]
        shares = scaled((sunny, upward, 1.0 - upward), 1.0 - source.glow)
        lit = combined(vector(scene.lights[0]), vector(scene.lights[1]), vector(scene.lights[2]), shares)
        shine, paint = 0.0, source.colours[corner]
        if source.gloss > 0:
            first_point = art.models[scene.meshes[face.solid]].points[0]
            point = point_of(pose, vector(art.points[first_point + art.corners[face.source, corner]]))
            halfway = unit(moved(to_sun, unit(minus(vector(scene.eye[0]), point)), 1.0))
            shine = source.gloss * max(dot(normal, halfway), 0.0) ** 16
        reds = 255 * ((lit[0] + source.glow) * paint[0] * tint[0] + shine)
        greens = 255 * ((lit[1] + source.glow) * paint[1] * tint[1] + shine)
        blues = 255 * ((lit[2] + source.glow) * paint[2] * tint[2] + shine)
        weight = weights[corner] if source.is_smooth else nearness
        red, green, blue = moved(red, weight, reds), moved(green, weight, greens), moved(blue, weight, blues)
        face.light = _byte(np.float32(reds)) << 16 | _byte(np.float32(greens)) << 8 | _byte(np.float32(blues))
    fog = scaled(moved((0.0, 0.0, 1.0), nearness, -scene.fog[0]), 255 * scene.fog[1])
    for index, plane in enumerate((red, green, blue, fog, nearness)):
        store(face.planes[index], plane)

    texture, tile = scene.textures[face.solid], scene.tiles[face.solid]
    face.is_lit, face.first_texel, face.side = True, art.textures[texture, 0], art.textures[texture, 1] * (texture > 0)
    if texture > 0:
        for way in range(2):
            repeats = length(vector(scene.poses[face.solid, 1 + source.axes[way]])) / tile if tile > 0 else 1.0
            places = scaled(vector(source.places[way]), repeats)
            store(face.planes[_ACROSS + way], combined(weights[0], weights[1], weights[2], places))
        face.spread = 1.0 / abs(dot(cross(vector(face.planes[_ACROSS]), vector(face.planes[_DOWN])), nearness))


def _in_vectors(count: int) -> range:
    return between(0, (count + _LANES - 1) & -_LANES)


def _on_row(face: Record, plane: int, place: _Place) -> tuple[np.float32, np.float32]:
    """The slope and offset of a plane along the row of a place."""
    return face.planes[plane, 0], face.planes[plane, 1] * place[1] + face.planes[plane, 2]


def _interpolate(
    face: Record, row: Record, first: int, size: int, place: _Place, shade: Vector, smooth: bool, textured: bool
) -> None:
    """Write the light, fog and texel of each sample of a run."""
    red, green, blue = _on_row(face, _RED, place), _on_row(face, _GREEN, place), _on_row(face, _BLUE, place)
    fog, nearness = _on_row(face, _FOG, place), _on_row(face, _NEARNESS, place)
    across, down = _on_row(face, _ACROSS, place), _on_row(face, _DOWN, place)
    first_texel, full_side, spread, light = face.first_texel, face.side, face.spread, face.light
    for step in _in_vectors(size):
        x, index = place[0] + np.float32(np.int32(step)), np.uint64(first) + step
        near = nearness[0] * x + nearness[1]
        depth = np.float32(1) / near
        if smooth:
            light = np.uint32(
                _byte((red[0] * x + red[1]) * depth * np.float32(shade[0])) << 16
                | _byte((green[0] * x + green[1]) * depth * np.float32(shade[1])) << 8
                | _byte((blue[0] * x + blue[1]) * depth * np.float32(shade[2]))
            )
        row.lights[index], texel = _byte((fog[0] * x + fog[1]) * depth) << 24 | light, np.int32(_WHITE_TEXEL)
        if textured:
            # The largest copy whose texels are no smaller than a pixel.
            side = _power_under_root(_within(spread * near * near * near, np.float32(1), full_side * full_side))
            whole_side, scale = np.int32(side), depth * side
            column = np.int32(np.floor((across[0] * x + across[1]) * scale)) & whole_side - 1
            line = np.int32(np.floor((down[0] * x + down[1]) * scale)) & whole_side - 1
            texel = np.int32(first_texel + (whole_side + line) * whole_side + column)
        row.texels[index] = texel


def _within(value: np.float32, low: np.float32, high: np.float32) -> np.float32:
    """Even if it is NaN."""
    value = value if value > low else low
    return value if value < high else high


def _power_under_root(value: np.float32) -> np.float32:
    """The greatest power of 2 whose square is at most `value`: half its exponent, and none of its mantissa."""
    return np.int32((np.float32(value).view(np.int32) + (127 << 23)) >> 24 << 23).view(np.float32)


def _byte(value: np.float32) -> np.int32:
    return np.int32(_within(value + np.float32(0.5), np.float32(0), np.float32(255)))


def _mix(texel: np.uint32, light: np.uint32, horizon: np.uint32) -> np.uint32:
    red = (texel >> 16 & 255) * ((light >> 16 & 255) + 1) << 8 & 0xFF0000
    green = (texel >> 8 & 255) * ((light >> 8 & 255) + 1) & 0xFF00
    blue = (texel & 255) * ((light & 255) + 1) >> 8
    return blend(np.uint32(red | green | blue), horizon, np.uint32((light >> 24) + (light >> 31)))

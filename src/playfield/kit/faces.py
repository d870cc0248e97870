"""The 3D rasteriser's first stage: from a scene's solids to the faces that the camera may see.

A point is projected to (x * depth, y * depth, depth), where x and y are in pixels from the top left. The cross product
of two such points is then the line between them in the picture, even if one is behind the camera. So nothing is cut
up: a face is where a sample is on the inner side of five lines, its four edges and the near plane.
"""

import math

import numpy as np

from playfield.kit.art import PackedArt
from playfield.kit.flat import between, next_index
from playfield.kit.game import Record
from playfield.kit.poses import Pose, X, Y, Z, combined, point_of, within
from playfield.kit.scene import FULL, Scene
from playfield.kit.vectors import Vector, cross, dot, minus, moved, scaled, store, vector
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Array

SKY = 0  # the face that is seen where no other is
LINES = 5

# A plane is (a, b, c), for the value a * x + b * y + c at a place in the picture.
FACE = np.dtype(
    [
        # A line is at x = slope * y + offset. It bounds the face on one side, and its other offset is infinite.
        ("slopes", "f8", (LINES,)),
        ("lefts", "f8", (LINES,)),
        ("rights", "f8", (LINES,)),
        ("nearness", "f8", (3,)),  # the plane of 1 / depth
        ("first_row", "i4"),  # of samples
        ("end_row", "i4"),
        ("following", "i4"),  # the next face in its band's queue
        ("solid", "i4"),
        ("source", "i4"),  # which of the art's faces it is
        ("corners", "f4", (3, 3)),  # the first three, projected
        ("is_shadow", "?"),
        # Left to `kit.shading`, as many faces turn out to be hidden:
        ("is_lit", "?"),
        ("is_smooth", "?"),
        ("light", "u4"),  # all over it, if it isn't smooth
        ("first_texel", "i4"),
        ("side", "f4"),  # of its texture
        ("spread", "f4"),  # a repeat of its texture covers spread / depth ** 3 pixels
        ("planes", "f4", (7, 3)),
    ],
    align=True,
)

_ROUNDING = 1e-3  # of a row. The lines, not the rows listed for a face, must decide who gets a sample on an edge


def projection(scene: Scene, width: int, height: int) -> Pose:
    """The pose that takes the world's points to projected ones."""
    focal, forward = scene.focal_length * min(width, height), vector(scene.eye[3])
    x = moved(scaled(forward, width / 2), vector(scene.eye[1]), focal)
    y = moved(scaled(forward, height / 2), vector(scene.eye[2]), -focal)
    axes = (x[0], y[0], forward[0]), (x[1], y[1], forward[1]), (x[2], y[2], forward[2])
    return scaled(combined(axes[0], axes[1], axes[2], vector(scene.eye[0])), -1.0), axes[0], axes[1], axes[2]


def pose_of(scene: Scene, solid: int) -> Pose:
    pose = scene.poses[solid]
    return vector(pose[0]), vector(pose[1]), vector(pose[2]), vector(pose[3])


def list_faces(scene: Scene, art: PackedArt, points: Array, faces: Array, width: int, height: int, samples: int) -> int:
    """Fill in `faces`, and return how many there are. A shadow's are its solid's sunny side, flattened."""
    view, count = projection(scene, width, height), SKY + 1
    for turn in range(2 * scene.solid_count):
        is_shadow = turn >= scene.solid_count
        solid = turn - is_shadow * scene.solid_count
        if is_shadow and not (scene.to_sun[1] > 0 and abs(scene.shadow_heights[solid]) < math.inf):
            continue
        if not (0 <= scene.meshes[solid] < len(art.models) and 0 <= scene.textures[solid] < len(art.textures)):
            raise PlayfieldError("A solid's mesh or texture isn't in the game's `art`.")
        model, pose = art.models[scene.meshes[solid]], pose_of(scene, solid)
        winding = 1.0 if dot(cross(pose[1], pose[2]), pose[3]) >= 0 else -1.0
        if is_shadow:
            pose = _flattened(pose, vector(scene.to_sun), scene.shadow_heights[solid])
        pose = within(view, pose)
        if not _may_show(pose, model, width, height, scene.near):
            continue
        first = model.points[0]
        for index in between(0, model.points[1] - first):
            store(points[index], point_of(pose, vector(art.points[first:][index])))
        for source in between(model.faces[0], model.faces[1]):
            corners = art.corners[source]
            a, b, c = vector(points[corners[0]]), vector(points[corners[1]]), vector(points[corners[2]])
            volume = dot(cross(a, b), c)
            if not 0 < volume * winding < math.inf:
                continue
            d = vector(points[corners[3]])
            left, right, top, bottom = _bounds((a, b, c, d), scene.near)
            first_row = next_index(top * samples - 0.5 - _ROUNDING, 0, height * samples)
            end_row = next_index(bottom * samples - 0.5 + _ROUNDING, 0, height * samples)
            if first_row >= end_row or right < 0 or left > width:
                continue
            if count == len(faces):
                raise PlayfieldError(FULL)
            face = faces[count]
            face.first_row, face.end_row = first_row, end_row
            face.solid, face.source, face.is_shadow, face.is_lit = solid, source, is_shadow, False
            _outline(face, (a, b, c, d), volume, scene.near)
            count += 1
    return count


def _flattened(pose: Pose, to_sun: Vector, height: float) -> Pose:
    fall = scaled(to_sun, -1.0 / to_sun[1])
    return within((scaled(fall, -height), X, moved(Y, fall, 1.0), Z), pose)


def _may_show(pose: Pose, model: Record, width: int, height: int, near: float) -> bool:
    """Whether the box round a mesh reaches inside every wall of the camera's view."""
    centre, reach, inside = point_of(pose, vector(model.centre)), model.reach, True
    for wall, least in (
        ((0.0, 0.0, 1.0), near),
        ((1.0, 0.0, 0.0), 0.0),
        ((0.0, 1.0, 0.0), 0.0),
        ((-1.0, 0.0, 1.0 * width), 0.0),
        ((0.0, -1.0, 1.0 * height), 0.0),
    ):
        x, y, z = abs(dot(wall, pose[1])), abs(dot(wall, pose[2])), abs(dot(wall, pose[3]))
        inside &= dot(wall, centre) + x * reach[0] + y * reach[1] + z * reach[2] >= least
    return inside


def _bounds(corners: Pose, near: float) -> tuple[float, float, float, float]:
    """The left, right, top and bottom in the picture of what is beyond the near plane."""
    left, right, top, bottom, before = math.inf, -math.inf, math.inf, -math.inf, corners[3]
    for corner in corners:
        if corner[2] >= near:
            x, y = corner[0] / corner[2], corner[1] / corner[2]
            left, right, top, bottom = min(left, x), max(right, x), min(top, y), max(bottom, y)
        if (corner[2] >= near) != (before[2] >= near):
            share = (near - corner[2]) / (before[2] - corner[2])
            x, y, _ = scaled(moved(corner, minus(before, corner), share), 1 / near)
            left, right, top, bottom = min(left, x), max(right, x), min(top, y), max(bottom, y)
        before = corner
    return left, right, top, bottom


def _outline(face: Record, corners: Pose, volume: float, near: float) -> None:
    """Points are float32, so products of two are exact: faces that share an edge get the very same line."""
    a, b, c, d = corners
    nearness = scaled(cross(minus(b, a), minus(c, a)), 1.0 / volume)
    store(face.nearness, nearness)
    for index, corner in enumerate((a, b, c)):
        store(face.corners[index], corner)
    winding = 1.0 if volume > 0 else -1.0
    beyond = scaled(moved((0.0, 0.0, 1.0), nearness, -near), winding)
    for index, line in enumerate((cross(a, b), cross(b, c), cross(c, d), cross(d, a), beyond)):
        x, y, rest = scaled(line, winding)
        x = x if x != 0 else 1e-100 if y >= 0 else -1e-100  # a level line is taken to lean a little
        face.slopes[index] = -y / x
        face.lefts[index], face.rights[index] = (-rest / x, math.inf) if x > 0 else (-math.inf, -rest / x)

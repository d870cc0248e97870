"""What a 3D game's `draw` lists in its scene: a camera, light, and solids in any order.

Points are (x, y, z) tuples of floats, and poses come from `kit.poses`.
"""

import math

from playfield.kit.art import CUBE, CYLINDER, PLAIN, SPHERE, SQUARE
from playfield.kit.meshes import shares_of
from playfield.kit.poses import Pose, aimed, posed, stretched
from playfield.kit.scene import FULL, Scene
from playfield.kit.vectors import Vector, cross, dot, length, minus, store, unit, vector
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Array

WHITE = 0xFFFFFF
NO_SHADOWS = math.nan

_FIELD_OF_VIEW = math.radians(60)


def perspective(scene: Scene, eye: Pose, field_of_view: float = _FIELD_OF_VIEW, near: float = 0.05) -> None:
    """Start a 3D scene, in plain daylight under a black sky. Call it first.

    The camera looks along the z axis of `eye`, with `field_of_view` across the picture's shorter side.
    """
    scene.in_perspective, scene.focal_length, scene.near = True, 0.5 / math.tan(field_of_view / 2), near
    _store_pose(scene.eye, eye)
    scene.horizon, scene.fog[0], scene.fog[1], scene.shadow_height = 0, 0.0, 0.0, NO_SHADOWS
    light(scene, (-0.4, 0.8, -0.45), 0x808080, 0x999999, 0x666666)


def light(scene: Scene, to_sun: Vector, sun: int, above: int, below: int) -> None:
    """The way to the sun, and the colours of the light from it, from the sky and from the ground."""
    store(scene.to_sun, unit(to_sun))
    store(scene.lights[0], shares_of(sun))
    store(scene.lights[1], shares_of(above))
    store(scene.lights[2], shares_of(below))


def sky(scene: Scene, high: int, horizon: int) -> None:
    scene.background, scene.horizon = high, horizon


def fog(scene: Scene, start: float, end: float) -> None:
    """Between these depths, solids fade to the horizon's colour."""
    scene.fog[0], scene.fog[1] = start, 1.0 / max(end - start, 1e-6)


def shadows(scene: Scene, height: float) -> None:
    """The solids that follow cast shadows on whatever is just under this height: a little above the floor."""
    scene.shadow_height = height


def solid(scene: Scene, mesh: int, pose: Pose, colour: int = WHITE, texture: int = PLAIN, tile: float = 0.0) -> None:
    """A mesh of the game's `art`, with its colours multiplied by `colour` and by the texture.

    The texture repeats every `tile` units of the world or, by default, every unit of the mesh.
    """
    index = scene.solid_count
    if index == len(scene.meshes):
        raise PlayfieldError(FULL)
    _store_pose(scene.poses[index], pose)
    scene.meshes[index], scene.tints[index], scene.textures[index], scene.tiles[index] = mesh, colour, texture, tile
    scene.shadow_heights[index], scene.solid_count = scene.shadow_height, index + 1


def cuboid(
    scene: Scene, centre: Vector, size: Vector, colour: int, yaw: float = 0.0, texture: int = PLAIN, tile: float = 0.0
) -> None:
    solid(scene, CUBE, stretched(posed(centre, yaw), size[0], size[1], size[2]), colour, texture, tile)


def quad(
    scene: Scene, centre: Vector, right: Vector, up: Vector, colour: int, texture: int = PLAIN, tile: float = 0.0
) -> None:
    """A parallelogram with these two sides, seen only from where they point right and up."""
    solid(scene, SQUARE, (centre, right, up, unit(cross(right, up))), colour, texture, tile)


def ball(scene: Scene, centre: Vector, radius: float, colour: int) -> None:
    solid(scene, SPHERE, stretched(posed(centre), radius, radius, radius), colour)


def rod(scene: Scene, start: Vector, end: Vector, radius: float, colour: int, mesh: int = CYLINDER) -> None:
    """A cylinder between two points; or a `CONE`, or any other mesh of radius 1 from z = 0 to z = 1."""
    way = minus(end, start)
    solid(scene, mesh, stretched(aimed(start, way), radius, radius, length(way)), colour)


def apparent_size(scene: Scene, centre: Vector, radius: float) -> float:
    """About what share of the picture's shorter side a ball spans, or 0 if it is out of sight.

    It is for choosing how much detail to list.
    """
    offset, focal = minus(centre, vector(scene.eye[0])), scene.focal_length
    depth = dot(offset, vector(scene.eye[3]))
    for axis in range(2):
        aside, half = abs(dot(offset, vector(scene.eye[1 + axis]))), scene.half_size[axis]
        if aside * focal - depth * half > radius * math.sqrt(focal * focal + half * half):
            return 0.0
    return 2 * radius * focal / max(depth, radius)


def _store_pose(place: Array, pose: Pose) -> None:
    store(place[0], pose[0])
    store(place[1], pose[1])
    store(place[2], pose[2])
    store(place[3], pose[3])

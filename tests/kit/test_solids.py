"""What a 3D scene is made of: poses, meshes, art and solids."""

import math

import numpy as np
import pytest

from playfield.kit import meshes
from playfield.kit.art import Art
from playfield.kit.poses import ZERO, X, Y, Z, aimed, point_of, posed, stretched, within
from playfield.kit.scene import clear, new_scene
from playfield.kit.solids import apparent_size, ball, perspective
from playfield.spec.errors import PlayfieldError

QUARTER = math.pi / 2


@pytest.mark.parametrize(
    ("angles", "axes"),
    [
        ((QUARTER, 0, 0), [(0, 0, -1), Y, X]),
        ((0, QUARTER, 0), [X, Z, (0, -1, 0)]),
        ((0, 0, QUARTER), [Y, (-1, 0, 0), Z]),
        ((QUARTER, QUARTER, QUARTER), [X, Z, (0, -1, 0)]),
    ],
)
def test_angles_turn_as_in_unity(angles, axes):
    np.testing.assert_allclose(posed(ZERO, *angles)[1:], axes, atol=1e-12)


@pytest.mark.parametrize("way", [(3.0, -4.0, 12.0), (0.0, 2.0, 0.0), (0.0, -2.0, 0.0)])
def test_an_aimed_pose_is_a_level_rotation(way):
    axes = np.array(aimed(ZERO, way)[1:])
    np.testing.assert_allclose(axes[2] * np.linalg.norm(way), way)
    np.testing.assert_allclose(axes @ axes.T, np.eye(3), atol=1e-12)
    assert (axes[0, 1], np.linalg.det(axes)) == pytest.approx((0, 1))


def test_a_part_moves_with_its_parent():
    parent, child = stretched(posed((1.0, 2.0, 3.0), QUARTER), 2.0, 2.0, 2.0), posed(Z, 0.0, QUARTER)
    assert point_of(within(parent, child), Z) == pytest.approx((3, 0, 3))


@pytest.mark.parametrize(
    ("mesh", "volume"),
    [
        (meshes.cube(), 1),
        (meshes.sphere(100), 4 * math.pi / 3),
        (meshes.tube(1.0, 100), math.pi),
        (meshes.tube(0.0, 100), math.pi / 3),
        (meshes.joined(meshes.cube().stretched(-2, 1, 3), meshes.tube(1.0, 100).stretched(1, -1, 1)), 6 + math.pi),
    ],
)
def test_closed_meshes_face_outwards_even_when_mirrored(mesh, volume):
    a, b, c, d = mesh.points[mesh.faces.T]
    areas = np.cross(c - a, d - b) / 2
    assert (areas * a).sum() / 3 == pytest.approx(volume, rel=0.003)
    assert ((mesh.normals * areas[:, None]).sum(axis=2) > 0).all()


def test_tingeing_blends_by_point_and_both_sides_keep_it():
    square = meshes.square().painted(0xFF0000)
    square = square.tinged(0x0000FF, 0.5 + 9 * square.points[:, 1] * (square.points[:, 0] > 0)).two_sided()
    assert square.colours[0].tolist() == [[0.5, 0, 0.5], [0.5, 0, 0.5], [0, 0, 1]] == square.colours[1, ::-1].tolist()
    assert square.normals[:, 0, 2].tolist() == [-1, 1]


@pytest.mark.parametrize("faces", [[(0, 1, 3)], [(0, 1, -1)], [(0, 1)], []])
def test_a_mesh_with_impossible_faces_is_an_error(faces):
    with pytest.raises(ValueError, match="face"):
        meshes.new_mesh([X, Y, Z], faces)


@pytest.mark.parametrize("shape", [(3, 3, 3), (4, 8, 3), (4, 4), (4, 4, 4), (0, 0, 3)])
def test_a_texture_of_the_wrong_shape_is_an_error_once_it_is_needed(shape):
    art = Art()
    art.texture(np.zeros, shape)
    with pytest.raises(PlayfieldError, match="A texture must be"):
        art.pack()


@pytest.mark.parametrize(
    ("centre", "size"),
    [((0, 0, 10), 0.1), ((21, 0, 10), 0.1), ((23, 0, 10), 0), ((0, -12, 10), 0), ((0, 0, -3), 0), (ZERO, 1)],
)
def test_apparent_size_is_a_share_of_the_shorter_side(centre, size):
    scene = new_scene()
    clear(scene, 200, 100)
    perspective(scene, posed(ZERO), QUARTER)
    assert apparent_size(scene, centre, 1.0) == pytest.approx(size)


def test_too_many_solids_are_an_error():
    scene = new_scene(1)
    ball(scene, ZERO, 1.0, 0)
    with pytest.raises(PlayfieldError, match="max_shapes"):
        ball(scene, ZERO, 1.0, 0)

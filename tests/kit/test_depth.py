"""The 3D rasteriser, against worked numbers and a ray caster."""

import math

import numpy as np
import pytest

from playfield.kit import meshes
from playfield.kit.art import CONE, CUBE, CYLINDER, SPHERE, SQUARE, Art
from playfield.kit.compiling import compiled
from playfield.kit.depth import new_canvas, rasterise
from playfield.kit.poses import ZERO, X, Y, Z, posed, stretched
from playfield.kit.scene import LEFT, TOP, box, clear, faded, new_scene, pin
from playfield.kit.solids import WHITE, ball, cuboid, fog, light, perspective, quad, rod, shadows, sky, solid
from playfield.spec.errors import PlayfieldError

RED, GREEN, BLUE = 0xFF0000, 0x00FF00, 0x0000FF
SIDE, NEAR = 100, 0.5


def coordinates():
    """Red counts a texel's column, and green its row."""
    rows, columns = np.indices((8, 8))
    return np.stack([32 * columns, 32 * rows, 0 * rows], axis=-1)


def crumpled():
    grid = np.stack([*np.meshgrid(np.linspace(-9, 9, 37), np.linspace(-9, 9, 37)), np.zeros((37, 37))], axis=-1)
    return meshes.sheet(grid + np.random.default_rng(0).uniform(-0.1, 0.1, grid.shape) * (1, 1, 0))


ART = Art()
COORDINATES = ART.texture(coordinates)
CHEQUERS = ART.texture(lambda: 255 * (np.indices((64, 64, 3))[:2].sum(axis=0) % 2))
CRUMPLED = ART.mesh(crumpled)
GLOWING = ART.mesh(lambda: meshes.square().painted(0x804020, glow=1.0))
GLOSSY = ART.mesh(lambda: meshes.sphere(40).painted(0x000000, gloss=1.0))
PACKED = ART.pack()


def start(eye=(ZERO, X, Y, Z), width=SIDE, height=SIDE):
    """Colours show as they are. At depth 50 in a picture of 100 x 100, one unit is one pixel."""
    scene = new_scene()
    clear(scene, width, height)
    perspective(scene, eye, math.pi / 2, NEAR)
    light(scene, Y, 0, WHITE, WHITE)
    return scene


def paint(scene, width=SIDE, height=SIDE, samples=1):
    pixels = np.empty((height, width, 3), np.uint8)
    compiled(rasterise)(scene, new_canvas(scene, PACKED, width, samples), pixels)
    return pixels


def colours(scene, *size):
    return paint(scene, *size) @ (65536, 256, 1)


def rays(eye, width=SIDE, height=SIDE):
    """Through the pixels' centres, of depth 1."""
    rows, columns = np.indices((height, width)) + 0.5
    focal = min(width, height) / 2
    return np.stack([(columns - width / 2) / focal, (height / 2 - rows) / focal, 1 + 0 * rows], axis=-1) @ eye[1:]


def cast(eye, ways, pose):
    """The depth at which each ray enters a posed cube, or infinity; and where in the cube's model that is."""
    inverse = np.linalg.inv(pose[1:])
    origin, ways = np.subtract(eye[0], pose[0]) @ inverse, ways @ inverse
    slabs = np.sort([(-0.5 - origin) / ways, (0.5 - origin) / ways], axis=0)
    enters, leaves = slabs[0].max(axis=-1), slabs[1].min(axis=-1)
    return np.where((enters < leaves) & (enters >= NEAR), enters, np.inf), origin + enters[..., None] * ways


def any_pose(random, reach):
    return posed(tuple(random.uniform(-reach, reach, 3)), *random.uniform(-math.pi, math.pi, 3))


def test_a_quad_lands_on_the_pixels_worked_out_for_it():
    scene = start()
    quad(scene, (20.0, 40.0, 100.0), (40.0, 0.0, 0.0), (0.0, 20.0, 0.0), RED)
    expected = np.zeros((SIDE, SIDE), int)
    expected[25:35, 50:70] = RED
    np.testing.assert_array_equal(colours(scene), expected)


def test_a_quad_has_no_back_and_the_inside_of_a_cuboid_is_not_seen():
    scene = start()
    quad(scene, (0.0, 0.0, 5.0), (-1.0, 0.0, 0.0), Y, RED)
    cuboid(scene, ZERO, (9.0, 9.0, 9.0), RED)
    assert not paint(scene).any()


@pytest.mark.parametrize("size", [(100, 100), (333, 251), (31, 90)])
@pytest.mark.parametrize("seed", range(5))
def test_cuboids_that_cross_each_other_and_the_near_plane_match_a_ray_caster(seed, size):
    random = np.random.default_rng(seed)
    eye = any_pose(random, 1)
    scene, depths = start(eye, *size), [np.full(size[::-1], 1e9)]
    for colour in range(1, 60):
        pose = stretched(any_pose(random, 5), *random.uniform(0.2, 4, 3) * random.choice([-1, 1], 3))
        solid(scene, CUBE, pose, colour)
        depths.append(cast(eye, rays(eye, *size), pose)[0])
    assert (colours(scene, *size) != np.argmin(depths, axis=0)).sum() <= 2


def test_the_near_plane_cuts_a_floor_where_worked_out():
    scene = start()
    quad(scene, (0.0, -0.2, 0.0), (1e4, 0.0, 0.0), (0.0, 0.0, 1e4), RED)
    assert np.flatnonzero((colours(scene) == RED).all(axis=1)).tolist() == list(range(50, 70))


def test_depth_tells_apart_faces_a_ten_thousandth_of_their_distance_apart():
    for order in (1, -1):
        scene = start()
        for depth, colour in [(1000.0, RED), (1000.1, BLUE)][::order]:
            quad(scene, (0.0, 0.0, depth), (9e3, 0.0, 900.0), (0.0, 9e3, 0.0), colour)
        assert (colours(scene) == RED).all()


@pytest.mark.parametrize("samples", [1, 5])
@pytest.mark.parametrize("seed", range(6))
def test_faces_that_share_edges_leave_no_cracks(seed, samples):
    random = np.random.default_rng(seed)
    scene = start(posed((0.0, 0.0, -1.7 - 0.1 * seed), *random.uniform(-0.2, 0.2, 3)))
    solid(scene, CRUMPLED, posed(ZERO))
    assert (paint(scene, samples=samples) == 255).all()


@pytest.mark.parametrize("roll", [0.0, math.pi / 4, math.pi / 2])
def test_tiles_whose_edges_run_through_samples_leave_no_cracks(roll):
    scene = start(posed(ZERO, roll=roll))
    for x, y in np.ndindex(31, 31):
        quad(scene, (5.0 * x - 75, 5.0 * y - 75, 50.0), (5.0, 0.0, 0.0), (0.0, 5.0, 0.0), WHITE)
    assert (paint(scene) == 255).all()


def test_edges_are_smoothed_to_the_true_area():
    scene = start()
    solid(scene, SQUARE, stretched(posed((3.3, 1.7, 50.0), roll=0.3), 30.0, 20.0, 1.0))
    pixels = paint(scene, samples=8)[..., 0]
    assert pixels.sum() / 255 == pytest.approx(600, abs=1)
    assert len(np.unique(pixels)) == 9


@pytest.mark.parametrize(
    ("draw", "area"),
    [
        (lambda scene: ball(scene, (0.0, 0.0, 5.0), 3.0, WHITE), math.pi * (50 * 3 / 4) ** 2),
        (lambda scene: rod(scene, (0.0, 0.0, 50.0), (0.0, 0.0, 90.0), 30.0, WHITE), math.pi * 30**2),
        (lambda scene: rod(scene, (-30.0, 0.0, 50.0), (30.0, 0.0, 50.0), 1.0, WHITE, CYLINDER), 120),
        (lambda scene: rod(scene, (0.0, -30.0, 50.0), (0.0, 30.0, 50.0), 1.0, WHITE, CONE), 60),
    ],
)
def test_round_solids_cover_their_outlines(draw, area):
    scene = start()
    draw(scene)
    assert paint(scene, samples=8)[..., 0].sum() / 255 == pytest.approx(area, rel=0.04)


@pytest.mark.parametrize("seed", range(5))
def test_textures_are_in_perspective(seed):
    random, eye = np.random.default_rng(seed), posed(ZERO)
    scene = start(eye)
    pose = stretched(posed((0.0, 0.0, 2.5), *random.uniform(-0.7, 0.7, 3)), 6.0, 4.0, 1e-6)
    solid(scene, SQUARE, pose, WHITE, COORDINATES, 2.0)
    depths, places = cast(eye, rays(eye), pose)
    texels = np.floor((places[..., :2] * (1, -1) + 0.5) * (3, 2) % 1 * 8)
    close = depths < 2.5  # farther off, a smaller copy of the texture may show
    assert close.sum() > 1000
    assert (paint(scene)[close][:, :2] != 32 * texels[close]).mean() < 0.002


@pytest.mark.parametrize("quarter_turns", range(4))
def test_a_texture_is_upright_and_unmirrored_on_each_side_of_a_cuboid(quarter_turns):
    scene = start()
    cuboid(scene, (0.0, 0.0, 2.0), (2.0, 2.0, 2.0), WHITE, quarter_turns * math.pi / 2, COORDINATES)
    assert paint(scene)[[1, 1, 98], [1, 98, 1], :2].tolist() == [[0, 0], [224, 0], [0, 224]]


def test_a_distant_texture_is_averaged():
    scene = start()
    quad(scene, (0.0, 0.0, 50.0), (20.0, 0.0, 0.0), (0.0, 20.0, 0.0), WHITE, CHEQUERS)
    assert np.unique(paint(scene)[41:59, 41:59]).tolist() == [128]


def test_an_ellipsoid_is_lit_as_a_ray_caster_lights_it():
    scene, to_sun, radii, centre = start(), np.array([0.6, 0.0, -0.8]), np.array([3.0, 1.5, 2.0]), (0.0, 0.0, 5.0)
    light(scene, tuple(to_sun), RED, GREEN, BLUE)
    solid(scene, SPHERE, stretched(posed(centre), *radii))
    origin, ways = -np.array(centre) / radii, rays(posed(ZERO)) / radii
    ways /= np.linalg.norm(ways, axis=-1, keepdims=True)
    inside = (ways @ origin) ** 2 - origin @ origin + 1
    hit = inside > 0.2
    normals = (origin - (ways[hit] @ origin + np.sqrt(inside[hit]))[:, None] * ways[hit]) / radii
    normals /= np.linalg.norm(normals, axis=-1, keepdims=True)
    expected = np.stack([(normals @ to_sun).clip(0), (1 + normals[:, 1]) / 2, (1 - normals[:, 1]) / 2], axis=-1)
    assert np.abs(paint(scene)[hit] - 255 * expected).mean() < 3


def test_glow_needs_no_light_and_gloss_reflects_the_sun():
    scene = start()
    light(scene, (0.0, 0.0, -1.0), 0, 0, 0)
    solid(scene, GLOWING, posed((-2.0, 0.0, 3.0)))
    solid(scene, GLOSSY, posed((0.0, 0.0, 3.0)))
    pixels = paint(scene)
    assert pixels[50, 17].tolist() == [128, 64, 32]
    assert pixels[50, 50, 0] > 230 > 10 > pixels[50, 65, 0]


@pytest.mark.parametrize(("depth", "expected"), [(5, [200, 0, 0]), (15, [150, 0, 25]), (40, [0, 0, 100])])
def test_fog_thickens_to_the_horizons_colour(depth, expected):
    scene = start()
    sky(scene, 0, 100)
    fog(scene, 10.0, 30.0)
    quad(scene, (0.0, 0.0, depth), (9.0, 0.0, 0.0), (0.0, 9.0, 0.0), 200 << 16)
    assert paint(scene)[50, 50].tolist() == expected


def test_the_sky_shades_up_from_the_horizon():
    scene = start()
    sky(scene, BLUE, RED)
    pixels = paint(scene)[:, 0].astype(int)
    assert (pixels[0].tolist(), pixels[50].tolist()) == ([0, 0, 255], [255, 0, 0])
    assert (np.diff(pixels[30:50, 0]) > 0).all()


def test_shadows_fall_where_a_ray_to_the_sun_is_blocked_and_never_darken_twice():
    random, eye, to_sun = np.random.default_rng(0), posed((0.0, 9.0, 0.0), 0.3, 1.2), np.array([0.6, 0.8, 0.0])
    scene, ways = start(eye), rays(eye)
    light(scene, tuple(to_sun), 0x646464, 0x505050, 0)
    quad(scene, ZERO, (999.0, 0.0, 0.0), (0.0, 0.0, 999.0), BLUE)
    shadows(scene, 1e-3)
    floor, hidden, shaded = eye[0] - 9 / ways[..., 1:2] * ways, False, False
    for _ in range(12):
        pose = stretched(posed(tuple(random.uniform((-3, 3, 0), (6, 5, 7))), *random.uniform(0, 6, 3)), 2.0, 1.0, 3.0)
        solid(scene, CUBE, pose, RED)
        hidden |= cast(eye, ways, pose)[0] < np.inf
        shaded |= cast([floor], np.broadcast_to(to_sun, ways.shape), pose)[0] < np.inf
    assert (shaded & ~hidden).sum() > 300
    assert (paint(scene)[..., 2] != np.where(hidden, 0, np.where(shaded, 80, 160))).sum() <= 2


def test_a_faded_solid_shows_what_is_behind_it_and_flat_shapes_go_on_top():
    scene = start()
    quad(scene, (0.0, 0.0, 1.0), (9.0, 0.0, 0.0), (0.0, 9.0, 0.0), faded(RED, 0.4))
    quad(scene, (0.0, 0.0, 2.0), (9.0, 0.0, 0.0), (0.0, 9.0, 0.0), BLUE)
    pin(scene, LEFT, TOP)
    box(scene, 5.0, -5.0, 10.0, 10.0, GREEN)
    assert paint(scene, samples=5)[[9, 10], 5].tolist() == [[0, 255, 0], [102, 0, 153]]


BAD = [math.nan, math.inf, -math.inf, 1e308, -1e38, 1e19, 1e-300, 0.0]


@pytest.mark.parametrize("bad", BAD[:3])
def test_a_solid_that_is_not_finite_is_left_out(bad):
    scene = start()
    shadows(scene, -1.0)
    ball(scene, (bad, 0.0, 3.0), 1.0, RED)
    cuboid(scene, (0.0, 0.0, 3.0), (1.0, bad, 1.0), RED)
    assert not paint(scene).any()


def test_bad_numbers_anywhere_write_only_the_picture_and_spoil_no_later_one():
    random, scene = np.random.default_rng(0), start()
    canvas, guarded = new_canvas(scene, PACKED, 40, 5), np.full((32, 40, 3), 7, np.uint8)

    def paint_some(bad_share):
        clear(scene, 40, 30)
        perspective(scene, any_pose(random, 1))
        shadows(scene, -2.0)
        for mesh in range(GLOSSY + 1):
            solid(scene, mesh, stretched(any_pose(random, 2), 3.0, 2.0, 1.0), WHITE, mesh % 3, 1.0)
        for name in ("poses", "tiles", "shadow_heights", "eye", "to_sun", "lights", "fog"):
            values = scene[name][: GLOSSY + 1]
            values[:] = np.where(random.random(values.shape) < bad_share, random.choice(BAD, values.shape), values)
        for name in ("near", "focal_length"):
            scene[name] = random.choice([*BAD, -1.0]) if random.random() < bad_share else scene[name]
        compiled(rasterise)(scene, canvas, guarded[1:-1])

    for bad_share in random.uniform(0, 0.1, 200):
        paint_some(bad_share)
    paint_some(0.0)
    assert (guarded[[0, -1]] == 7).all()
    np.testing.assert_array_equal(guarded[1:-1], paint(scene, 40, 30, 5))


@pytest.mark.parametrize(("mesh", "texture"), [(-1, 0), (99, 0), (CUBE, -1), (CUBE, 99)])
def test_a_mesh_or_texture_that_is_not_in_the_art_is_an_error(mesh, texture):
    scene = start()
    solid(scene, mesh, posed(Z), WHITE, texture)
    with pytest.raises(PlayfieldError, match="isn't in the game's `art`"):
        paint(scene)


def test_too_many_faces_in_view_are_an_error():
    scene = start()
    for _ in range(60):
        solid(scene, CRUMPLED, posed((0.0, 0.0, 10.0)))
    with pytest.raises(PlayfieldError, match="max_shapes"):
        paint(scene, samples=8)

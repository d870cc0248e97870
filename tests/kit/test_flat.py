import math

import numpy as np
import pytest

from playfield.kit.compiling import compiled
from playfield.kit.flat import new_canvas, rasterise
from playfield.kit.font import default_font
from playfield.kit.scene import (
    BOTTOM,
    CENTRE,
    LEFT,
    RIGHT,
    TOP,
    background,
    box,
    camera,
    clear,
    disc,
    faded,
    in_view,
    line,
    new_scene,
    pin,
    polygon,
    rgba,
    stretch,
    text,
)

WHITE = 0xFFFFFF


@pytest.fixture
def scene():
    """In a picture of 100 x 100, one unit is one pixel."""
    return new_scene()


def paint(scene, width=100, height=100, samples=8):
    pixels = np.empty((height, width, 3), np.uint8)
    compiled(rasterise)(scene, new_canvas(scene, width, samples, default_font()), pixels)
    return pixels


def bounds(pixels):
    """The left, top, right and bottom of what is bright."""
    rows, columns = np.nonzero(pixels[..., 0] > 127)
    return columns.min(), rows.min(), columns.max() + 1, rows.max() + 1


@pytest.mark.parametrize(
    ("draw", "area"),
    [
        (lambda scene: disc(scene, 3.3, -7.1, 20, WHITE), math.pi * 400),
        (lambda scene: polygon(scene, ((-30, -20), (40, -20), (7, 35)), WHITE), 70 * 55 / 2),
        (lambda scene: polygon(scene, ((7, 35), (40, -20), (-30, -20)), WHITE), 70 * 55 / 2),
        (lambda scene: line(scene, -15, -20, 15, 20, 6, WHITE), 50 * 6 + math.pi * 9),
        (lambda scene: line(scene, -20, 0.3, 20, 0.3, 6, WHITE), 40 * 6 + math.pi * 9),
        (lambda scene: box(scene, 1, 2, 30, 50, WHITE, 0.7), 1500),
        (lambda scene: box(scene, 1, 2, 30, 50, WHITE, 0.7, 10), 1500 - (4 - math.pi) * 100),
        (lambda scene: disc(scene, 50, 50, 30, WHITE), math.pi * 900 / 4),
        (lambda scene: disc(scene, 0, 0, 1e30, WHITE), 100 * 100),
        (lambda scene: polygon(scene, ((0, 0), (1e9, 0), (0, 1e9)), WHITE), 50 * 50),
    ],
)
def test_a_shape_covers_its_area(scene, draw, area):
    draw(scene)
    assert paint(scene)[..., 0].sum() / 255 == pytest.approx(area, rel=0.004)


def test_one_sample_covers_the_pixels_whose_centres_are_inside(scene):
    random = np.random.default_rng(0)
    x, z = np.meshgrid(np.arange(100) - 49.5, 49.5 - np.arange(100))
    for _ in range(50):
        angles = np.sort(random.uniform(0, math.tau, random.integers(3, 9)))
        corners = np.float32(random.uniform(-40, 40, 2) + 45 * np.column_stack([np.cos(angles), np.sin(angles)]))
        edges = zip(corners, np.roll(corners, -1, axis=0), strict=True)
        inside = np.all([(x1 - x0) * (z - z0) > (z1 - z0) * (x - x0) for (x0, z0), (x1, z1) in edges], axis=0)
        clear(scene, 100, 100)
        polygon(scene, corners, WHITE)
        np.testing.assert_array_equal(paint(scene, samples=1)[..., 0], 255 * inside)


def test_a_pixel_cut_by_an_edge_takes_its_share(scene):
    box(scene, 0, 0, 20.5, 21, 0xC8C8C8)
    pixels = paint(scene)[..., 0]
    assert list(pixels[50, 58:62]) == [200, 200, 50, 0]
    assert list(pixels[58:62, 50]) == [200, 200, 100, 0]


@pytest.mark.parametrize("samples", [1, 5, 8])
def test_adjoining_shapes_leave_no_seam_and_do_not_overlap(scene, samples):
    camera(scene, 0.37, 0.11, 83, 0.3)
    grid = np.mgrid[-90:91:15, -90:91:15].T + np.random.default_rng(1).uniform(-3, 3, (13, 13, 2))
    for i, j in np.ndindex(12, 12):
        polygon(scene, grid[[i, i + 1, i + 1, i], [j, j, j + 1, j + 1]], faded(0xC8C8C8, 0.5))
    assert list(np.unique(paint(scene, 640, 480, samples))) == [pytest.approx(100.4, abs=1)]


def test_later_shapes_blend_over_earlier_ones(scene):
    background(scene, 0x204060)
    box(scene, -25, 0, 50, 100, 0xC86400)
    box(scene, 0, 25, 100, 50, rgba(0, 0, 1, 0.25))
    disc(scene, 0, 0, 100, faded(WHITE, 0.0))
    pixels = paint(scene)
    assert [list(pixels[row, column]) for row in (90, 10) for column in (90, 10)] == [
        [32, 64, 96],
        [200, 100, 0],
        [24, 48, 136],
        [150, 75, 64],
    ]


@pytest.mark.parametrize(("angle", "expected"), [(0.0, (120, 20, 140, 30)), (math.pi / 2, (70, 10, 80, 30))])
def test_the_camera_centres_scales_and_turns(scene, angle, expected):
    camera(scene, 100, 200, 20, angle)  # 5 pixels a unit; at a quarter turn +x is up and +z is left
    box(scene, 106, 205, 4, 2, WHITE)
    assert bounds(paint(scene, 200, 100)) == expected


def test_whatever_shows_is_in_view(scene):
    random, seen = np.random.default_rng(2), []
    for x, z in random.uniform(-30, 30, (100, 2)):
        clear(scene, 60, 30)
        camera(scene, 3, -2, 20, 0.6)
        disc(scene, x, z, 2, WHITE)
        seen.append((paint(scene, 60, 30).any(), in_view(scene, x, z, 2)))
    assert (True, False) not in seen
    assert seen.count((False, True)) < 4 < seen.count((True, True))


@pytest.mark.parametrize(("width", "height", "scale"), [(100, 100, 1), (500, 200, 2), (300, 700, 3)])
def test_pinned_shapes_keep_to_their_corner_at_any_size(scene, width, height, scale):
    clear(scene, width, height)
    camera(scene, 55, 66, 7, 1.0)
    pin(scene, RIGHT, BOTTOM)
    box(scene, -15, 10, 20, 10, WHITE)
    expected = (width - 25 * scale, height - 15 * scale, width - 5 * scale, height - 5 * scale)
    assert bounds(paint(scene, width, height)) == expected


@pytest.mark.parametrize(("align", "share"), [(LEFT, 0.0), (CENTRE, 0.5), (RIGHT, 1.0)])
def test_text_has_its_height_and_alignment(scene, align, share):
    pin(scene, CENTRE, TOP)
    text(scene, "HH", 0, -30, 20, WHITE, align)
    left, top, right, bottom = bounds(paint(scene))
    assert (top, bottom) == (20, 40)
    assert left + share * (right - left) == pytest.approx(50, abs=3)  # letters have margins


def test_a_stretch_widens_shapes_text_and_what_is_in_view(scene):
    stretch(scene, 0.5)
    disc(scene, 80, 0, 10, WHITE)
    assert bounds(paint(scene)) == (85, 40, 95, 60)
    assert in_view(scene, 99, 0, 0)
    assert not in_view(scene, 101, 0, 0)
    inks = []
    for factor in (1, 2):
        clear(scene, 100, 100)
        stretch(scene, factor)
        pin(scene, LEFT, TOP)
        text(scene, "H", 10, -30, 20, WHITE)
        inks.append(bounds(paint(scene)))
    assert inks[1] == pytest.approx(np.multiply(inks[0], (2, 1, 2, 1)), abs=1)


def test_shapes_that_are_not_finite_are_left_out(scene):
    for bad in (math.nan, math.inf, -math.inf):
        disc(scene, bad, 0, 10, WHITE)
        disc(scene, 0, 0, bad, WHITE)
        polygon(scene, ((0, 0), (30, 0), (30, 30), (0, bad)), WHITE)
        text(scene, "lost", 0, bad, 10, WHITE)
    disc(scene, 0, 0, -10, WHITE)
    assert not paint(scene).any()


@pytest.mark.parametrize("seed", range(20))
def test_wild_shapes_stay_inside_their_arrays(scene, seed):
    random = np.random.default_rng(seed)
    extremes = [0.0, 1e-40, 1e-9, 0.5, -50.0, 50.0, 2.0**31, -(2.0**63), 3e38, -3e38, math.inf, -math.inf, math.nan]

    def wild(*shape):
        return np.where(random.random(shape) < 0.3, random.choice(extremes, shape), random.normal(0, 40, shape))

    camera(scene, *wild(3), random.normal())
    with np.errstate(all="ignore"):
        for colour in random.integers(2**32, size=40):
            polygon(scene, wild(random.integers(7), 2), colour, random.choice([0.0, *wild(1)]))
            text(scene, "W{}@", *wild(3), colour, RIGHT, *wild(1))
            if random.random() < 0.05:
                pin(scene, LEFT, TOP)
    width, height = random.integers(1, 80, 2)
    canvas = new_canvas(scene, width, 5, default_font())
    band = np.full((len(canvas.band) + 2, width), 7, np.uint32)
    pixels = np.full((height + 2, width, 3), 7, np.uint8)
    compiled(rasterise)(scene, canvas._replace(band=band[1:-1]), pixels[1:-1])
    assert (band[[0, -1]] == 7).all()
    assert (pixels[[0, -1]] == 7).all()


def test_a_canvas_for_another_width_is_refused(scene):
    with pytest.raises(ValueError, match="another picture"):
        compiled(rasterise)(scene, new_canvas(scene, 8), np.empty((8, 9, 3), np.uint8))

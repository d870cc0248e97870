import math

import numpy as np
import pytest

from playfield.kit import flat
from playfield.kit.areas import new_canvas, rasterise
from playfield.kit.compiling import compiled
from playfield.kit.font import default_font
from playfield.kit.scene import (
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


def paint(scene, width=100, height=100, font=None):
    pixels = np.empty((height, width, 3), np.uint8)
    compiled(rasterise)(scene, new_canvas(scene, width, height, font), pixels)
    return pixels.astype(int)


def sampled(scene, width=100, height=100):
    pixels = np.empty((height, width, 3), np.uint8)
    compiled(flat.rasterise)(scene, flat.new_canvas(scene, width, 233, default_font()), pixels)
    return pixels


@pytest.mark.parametrize(("width", "height", "factor"), [(100, 100, 1.0), (37, 64, 0.7), (96, 21, 1.6)])
def test_each_pixel_gets_the_area_that_many_samples_find(scene, width, height, factor):
    random = np.random.default_rng(0)
    for _ in range(40):
        angles = np.sort(random.uniform(0, math.tau, random.integers(1, 9)))[:: random.choice([1, -1])]
        corners = random.uniform(-50, 50, 2) + 10 ** random.uniform(0, 2.2) * np.c_[np.cos(angles), np.sin(angles)]
        clear(scene, width, height)
        stretch(scene, factor)
        polygon(scene, corners, WHITE, random.choice([0.0, random.uniform(0, 9)]))
        assert np.abs(paint(scene, width, height) - sampled(scene, width, height)).max() <= 7


@pytest.mark.parametrize(
    ("draw", "area"),
    [
        (lambda scene: disc(scene, 3.3, -7.1, 20, WHITE), math.pi * 400),
        (lambda scene: line(scene, -20, 0.3, 20, 0.3, 6, WHITE), 40 * 6 + math.pi * 9),
        (lambda scene: box(scene, 1, 2, 30, 50, WHITE, 0.7, 10), 1500 - (4 - math.pi) * 100),
        (lambda scene: box(scene, 1, 2, 30, 50, WHITE, 0.0, 15), 600 + math.pi * 225),
        (lambda scene: box(scene, 0.3, 0.2, 0.25, 60, WHITE, 0.4), 15),
        (lambda scene: box(scene, 0, 0, 100, 100, WHITE), 100 * 100),
        (lambda scene: disc(scene, 0, 0, 1e30, WHITE), 100 * 100),
        (lambda scene: polygon(scene, ((0, 0), (1e9, 0), (0, 1e9)), WHITE), 50 * 50),
    ],
)
def test_a_shape_covers_its_area(scene, draw, area):
    draw(scene)
    assert paint(scene)[..., 0].sum() / 255 == pytest.approx(area, rel=0.002)


def test_a_bars_length_shows_to_a_small_part_of_a_pixel(scene):
    for length in np.linspace(0, 3, 38):
        clear(scene, 100, 100)
        box(scene, 0.5, 0.3 + length / 2, 1, length, WHITE)
        assert paint(scene)[..., 0].sum() / 255 == pytest.approx(length, abs=0.008)


def test_adjoining_shapes_leave_no_seam(scene):
    background(scene, 0x646464)
    camera(scene, 0.37, 0.11, 83, 0.3)
    grid = np.mgrid[-90:91:15, -90:91:15].T + np.random.default_rng(1).uniform(-3, 3, (13, 13, 2))
    for i, j in np.ndindex(12, 12):
        polygon(scene, grid[[i, i + 1, i + 1, i], [j, j, j + 1, j + 1]], 0xC8C8C8)
    assert paint(scene).min() >= 199


def test_later_shapes_blend_over_earlier_ones(scene):
    background(scene, 0x204060)
    box(scene, -25, 0, 50, 100, 0xC86400)
    box(scene, 0, 25, 100, 50, rgba(0, 0, 1, 0.25))
    disc(scene, 0, 0, 100, faded(WHITE, 0.0))
    np.testing.assert_array_equal(paint(scene), sampled(scene))


@pytest.mark.parametrize(("height", "align", "x"), [(4, CENTRE, 0.3), (13, RIGHT, 58), (40, LEFT, -60)])
def test_text_is_where_samples_put_it(scene, height, align, x):
    stretch(scene, 0.8)
    text(scene, "Wg {}", x, 0.4, height, WHITE, align, 17)
    expected = sampled(scene)
    assert np.abs(paint(scene, font=default_font()) - expected).sum() < 0.03 * expected.sum()


def test_shapes_that_are_not_finite_are_left_out(scene):
    for bad in (math.nan, math.inf, -math.inf):
        disc(scene, bad, 0, 10, WHITE)
        disc(scene, 0, 0, bad, WHITE)
        polygon(scene, ((0, 0), (30, 0), (30, 30), (0, bad)), WHITE)
        text(scene, "lost", 0, bad, 10, WHITE)
    disc(scene, 0, 0, -10, WHITE)
    assert not paint(scene, font=default_font()).any()


@pytest.mark.parametrize("seed", range(30))
def test_wild_shapes_stay_inside_their_arrays_and_leave_nothing_for_the_next_picture(scene, seed):
    random = np.random.default_rng(seed)
    extremes = [0.0, 1e-40, 1e-9, 0.5, -50.0, 50.0, 2.0**31, -(2.0**63), 3e38, -3e38, math.inf, -math.inf, math.nan]

    def wild(*shape):
        return np.where(random.random(shape) < 0.3, random.choice(extremes, shape), random.normal(0, 40, shape))

    with np.errstate(all="ignore"):
        if seed % 2:
            stretch(scene, *wild(1))
            camera(scene, *wild(3), random.normal())
        for colour in random.integers(2**32, size=60):
            polygon(scene, wild(random.integers(7), 2), colour, random.choice([0.0, *wild(1)]))
            text(scene, "W{}@", *wild(3), colour, RIGHT, *wild(1))
            if random.random() < 0.03:
                pin(scene, LEFT, TOP)
    width, height = map(int, random.integers(1, 80, 2))
    canvas = new_canvas(scene, width, height, default_font())
    changes = np.zeros(len(canvas.changes) + 2000, np.int32)
    pixels = np.full((height + 2, width, 3), 7, np.uint8)
    compiled(rasterise)(scene, canvas._replace(changes=changes[1000:-1000]), pixels[1:-1])
    assert not np.r_[changes, canvas.red_blue, canvas.taken_green].any()
    assert (pixels[[0, -1]] == 7).all()


@pytest.mark.parametrize("shape", [(8, 9, 3), (9, 8, 3), (8, 8, 4)])
def test_a_canvas_for_another_size_is_refused(scene, shape):
    with pytest.raises(ValueError, match="another picture"):
        compiled(rasterise)(scene, new_canvas(scene, 8, 8), np.empty(shape, np.uint8))

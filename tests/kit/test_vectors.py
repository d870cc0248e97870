import math

import numpy as np
import pytest

from playfield.kit import vectors

TRIPLES = np.random.default_rng(0).uniform(-2, 2, (60, 3, 3))
ALONG = np.linspace(0, 8, 8001)[:, None]


def unit(v):
    return v / np.linalg.norm(v)


def test_the_arithmetic_matches_numpys():
    for a, b, (factor, *_) in TRIPLES:
        assert vectors.minus(a, b) == pytest.approx(a - b)
        assert vectors.scaled(a, factor) == pytest.approx(a * factor)
        assert vectors.moved(a, b, factor) == pytest.approx(a + b * factor)
        assert vectors.dot(a, b) == pytest.approx(a @ b)
        assert vectors.cross(a, b) == pytest.approx(np.cross(a, b))
        assert vectors.length(a) == pytest.approx(np.linalg.norm(a))
        assert vectors.unit(a) == pytest.approx(unit(a))
        assert vectors.flattened(a, unit(b)) == pytest.approx(np.cross(unit(b), np.cross(a, unit(b))))


def test_a_vector_without_length_has_no_direction():
    assert vectors.unit((0.0, 0.0, 0.0)) == (0, 0, 0)


def test_a_stored_vector_reads_back():
    field = np.zeros(3, np.float32)
    vectors.store(field, (1.0, -2.0, 0.5))
    assert vectors.vector(field) == (1, -2, 0.5)


@pytest.mark.parametrize(
    ("degrees", "direction"),
    [
        ((0, 0), (0, 0, 1)),
        ((90, 0), (1, 0, 0)),
        ((-90, 30), (-(0.75**0.5), 0.5, 0)),
        ((45, -45), (0.5, -(0.5**0.5), 0.5)),
    ],
)
def test_yaw_is_clockwise_from_forward_and_pitch_is_upward(degrees, direction):
    assert vectors.facing(*np.radians(degrees)) == pytest.approx(direction)
    assert np.degrees(vectors.yaw_and_pitch(3 * np.array(direction))) == pytest.approx(degrees)


def test_rotating_about_up_turns_forward_to_the_right():
    assert vectors.rotated((0, 0, 1), (0, 1, 0), math.pi / 2) == pytest.approx((1, 0, 0))


def test_a_rotation_is_the_sum_of_many_small_ones():
    for v, axis, (angle, *_) in TRIPLES:
        small = np.eye(3) + np.cross(np.eye(3), unit(axis)) * angle / 2**24
        expected = np.linalg.matrix_power(small, 2**24) @ v
        assert vectors.rotated(v, unit(axis), angle) == pytest.approx(expected, abs=1e-5)


def test_a_ray_enters_a_sphere_where_a_march_along_it_does():
    found, marched = [], []
    for centre, aside, _ in TRIPLES:
        direction = unit(centre + aside / 2)
        for way in direction, -direction:
            inside = np.linalg.norm(ALONG * way - centre, axis=1) <= 0.4 * np.linalg.norm(centre)
            marched.append(ALONG[inside, 0].min(initial=math.inf))
            found.append(vectors.ray_to_sphere(way, centre, 0.4 * np.linalg.norm(centre)))
    assert found == pytest.approx(marched, abs=1e-3)
    assert 10 < np.isfinite(marched).sum() < 55


def test_a_ray_from_inside_a_sphere_never_enters_it():
    assert vectors.ray_to_sphere((0, 0, 1), (0, 0, 1), 2) == math.inf


@pytest.mark.parametrize(
    ("direction", "normal", "radius", "distance"),
    [
        ((0, 0, 1), (0, 0, 1), 1, 4),
        ((0, 0, 1), (0, 0, -1), 1, 4),
        ((0, 0, 1), (0.6, 0, 0.8), 1, 4),
        ((0, 0, -1), (0, 0, 1), 1, math.inf),
        ((0.6, 0, 0.8), (0, 0, 1), 3.01, 5),
        ((0.6, 0, 0.8), (0, 0, 1), 2.99, math.inf),
        ((1, 0, 0), (0, 0, 1), 9, math.inf),
    ],
)
def test_a_ray_meets_either_face_of_a_disc_within_its_rim(direction, normal, radius, distance):
    assert vectors.ray_to_disc(direction, (0, 0, 4), normal, radius) == pytest.approx(distance)


def test_the_offset_from_a_disc_matches_a_search_over_it():
    spots = (np.linspace(0, 1.5, 50)[:, None] * np.exp(1j * np.linspace(0, math.tau, 300))).reshape(-1, 1)
    for point, centre, normal in TRIPLES:
        _, across, along = np.linalg.svd(normal[None])[2]
        offsets = point - (centre + spots.real * across + spots.imag * along)
        nearest = offsets[np.linalg.norm(offsets, axis=1).argmin()]
        assert vectors.offset_from_disc(point, centre, unit(normal), 1.5) == pytest.approx(nearest, abs=0.025)

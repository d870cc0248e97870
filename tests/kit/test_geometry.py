import numpy as np
import pytest
import racing

from playfield.kit import geometry


@pytest.mark.parametrize(
    ("point", "segment", "offset"),
    [
        ((1, 3), (0, 0, 4, 0), (0, 3)),
        ((-3, 4), (0, 0, 4, 0), (-3, 4)),
        ((7, -4), (0, 0, 4, 0), (3, -4)),
        ((0, 2), (0, 0, 2, 2), (-1, 1)),
        ((4, 5), (1, 1, 1, 1), (3, 4)),
    ],
)
def test_the_offset_is_from_the_nearest_point_of_a_segment(point, segment, offset):
    assert geometry.offset_from_segment(*point, *segment) == pytest.approx(offset)


def test_distances_to_segments_match_a_search_along_them():
    for x, z, *segment in np.random.default_rng(0).uniform(-10, 10, (100, 6)):
        nearest = np.linalg.norm(np.linspace(segment[:2], segment[2:], 5000) - (x, z), axis=1).min()
        assert geometry.squared_distance_to_segment(x, z, segment) ** 0.5 == pytest.approx(nearest, abs=3e-3)


def test_turning_is_clockwise_from_above():
    assert geometry.turned(0, 1, cosine=0, sine=1) == (1, 0)
    assert geometry.turned(5, 10, cosine=0.6, sine=0.8) == pytest.approx((11, 2))


def test_simplifying_keeps_only_the_ends_and_corners():
    points = np.array([(0, 0), (1, 0.01), (2, 0), (3, 0), (3, 1), (3, 2)])
    assert geometry.simplify(points, 0.05).tolist() == [True, False, False, True, False, True]


@pytest.mark.parametrize("seed", range(5))
def test_a_simplified_line_stays_within_the_tolerance(seed):
    angles = np.random.default_rng(seed).normal(0, 0.15, 150).cumsum()
    points = np.column_stack([np.cos(angles), np.sin(angles)]).cumsum(axis=0)
    kept = points[geometry.simplify(points, 0.2)]
    assert len(kept) < 50
    assert racing.distances(points, np.hstack([kept[:-1], kept[1:]])).min(axis=1).max() <= 0.2


@pytest.mark.parametrize("closed", [True, False])
def test_a_spline_passes_through_its_points_without_a_kink(closed):
    for points in np.random.default_rng(1).uniform(-50, 50, (10, 5, 2)):
        curve = geometry.spline(points, closed, samples=4000)
        np.testing.assert_allclose(curve[::4000], [*points, points[0]] if closed else points, atol=1e-9)
        steps = np.diff(curve @ (1, 1j))
        assert abs(np.angle(steps[4000::4000] / steps[3999:-1:4000])).max() < 0.1


def test_a_spline_matches_the_recursive_definition_of_catmull_rom():
    points = np.random.default_rng(2).uniform(-50, 50, (4, 2))
    knots = np.append(0, (np.linalg.norm(np.diff(points, axis=0), axis=1) ** 0.5).cumsum())
    t = np.linspace(knots[1], knots[2], 9)[:, None]

    def blend(first, second, start, end):
        return first + (second - first) * (t - knots[start]) / (knots[end] - knots[start])

    lines = [blend(points[i], points[i + 1], i, i + 1) for i in range(3)]
    expected = blend(blend(*lines[:2], 0, 2), blend(*lines[1:], 1, 3), 1, 2)
    np.testing.assert_allclose(geometry.spline(points, False, samples=8)[8:17], expected)


def test_points_are_found_by_distance_along_a_line_up_to_its_ends():
    line = np.array([(0, 0), (3, 4), (3, 10)])
    assert geometry.distances_along(line).tolist() == [0, 5, 11]
    assert geometry.points_along(line, [-1, 2.5, 8, 99]).tolist() == [[0, 0], [1.5, 2], [3, 7], [3, 10]]


def test_a_wrapped_angle_points_the_same_way_from_within_half_a_turn():
    angles = np.random.default_rng(3).uniform(-100, 100, 200)
    assert list(map(geometry.wrapped, angles)) == pytest.approx(np.angle(np.exp(1j * angles)))
    assert geometry.wrapped(np.pi) == geometry.wrapped(-np.pi) == -np.pi


def test_clamping_is_to_either_side_of_zero():
    assert [geometry.clamped(value, 2) for value in (-3, -1.5, 0, 2, 2.5)] == [-2, -1.5, 0, 2, 2]


@pytest.mark.parametrize("box", [(-1, 0, 3, 2), (1, -2, 1, 2)], ids=["box", "line"])
def test_a_segment_crosses_a_box_when_a_point_along_it_is_inside(box):
    segments = np.random.default_rng(4).uniform(-4, 4, (300, 2, 2))
    segments[:50, 1] = segments[:50, 0]  # points
    segments[50:100, 1, 0] = segments[50:100, 0, 0]  # along an axis
    points = np.linspace(segments[:, 0], segments[:, 1], 2000)
    inside = ((points >= np.subtract(box[:2], 0.5)) & (points <= np.add(box[2:], 0.5))).all(axis=2).any(axis=0)
    assert [geometry.crosses_box(*segment.ravel(), box, 0.5) for segment in segments] == inside.tolist()
    assert 50 < inside.sum() < 250

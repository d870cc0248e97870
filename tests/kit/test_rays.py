import numpy as np
import pytest
import racing

from playfield.kit.rays import build_grids, cast_fan, nearby


def nearness(directions, segments):
    result = np.zeros(len(directions), np.float32)
    for segment in np.float32(segments):
        cast_fan(*np.float32(directions).T.copy(), result, *segment)
    return result


@pytest.mark.parametrize(
    ("segments", "expected"),
    [
        ([(-1, 4, 1, 4)], [1 / 4, 0, 0]),
        ([(1, 4, -1, 4)], [1 / 4, 0, 0]),
        ([(-9, 4, 9, 4), (-1, 2, 1, 2), (-9, 8, 9, 8)], [1 / 2, 1 / 5, 0]),
        ([(-1, 4, 0, 4), (0, 4, 1, 4)], [1 / 4, 0, 0]),
        ([(0, 1, 0, 5)], [0, 0, 0]),
    ],
    ids=["ahead", "other side", "nearest wins", "no gap at a joint", "edge on"],
)
def test_rays_keep_the_nearest_hit_in_front(segments, expected):
    assert nearness([(0, 1), (0.6, 0.8), (0, -1)], segments) == pytest.approx(expected)


def test_rays_match_brute_force_on_random_segments():
    random = np.random.default_rng(0)
    for segments in random.uniform(-20, 20, (30, 5, 4)):
        angles = random.uniform(0, 7, 16)
        directions = np.column_stack([np.sin(angles), np.cos(angles)])
        expected = 1 / racing.ray_distances((0, 0), directions, segments).min(axis=1)
        np.testing.assert_allclose(nearness(directions, segments), expected, rtol=1e-3, atol=1e-6)


@pytest.mark.parametrize(("reach", "cell_size"), [(15, 4), (2, 6), (7.3, 1.1)])
def test_a_grid_lists_every_segment_within_reach_and_few_others(reach, cell_size):
    random = np.random.default_rng(1)
    levels = [random.uniform(-40, 40, (count, 4)) + shift for count, shift in [(25, 0), (1, 900), (12, -300)]]
    grids = build_grids(levels, reach, cell_size)
    for level, segments in enumerate(levels):
        points = segments.mean() + random.uniform(-70, 70, (400, 2))  # some are off the grid
        on_grid = (abs(points - segments.reshape(-1, 2).mean(axis=0)) < reach).all(axis=1)
        for point, is_on_grid, distances in zip(points, on_grid, racing.distances(points, segments), strict=True):
            listed = nearby(grids, level, *point).astype(int) - grids.first_segment[level]
            assert set(np.flatnonzero(distances <= reach)) <= set(listed) <= set(range(len(segments)))
            assert len(set(listed)) == len(listed)
            assert not is_on_grid or (distances[listed] < reach + 1.42 * cell_size).all()

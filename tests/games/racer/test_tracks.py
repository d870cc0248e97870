import json
from pathlib import Path

import numpy as np
import pytest
import racing

from playfield.games.racer.outlines import BUILT_IN
from playfield.games.racer.tracks import build_track, random_track
from playfield.kit.geometry import spline
from playfield.spec.errors import PlayfieldError

ORIGINAL_KNOTS = Path(__file__).parents[4] / "shared/samples/racer/track-knots.json"
LENGTHS = {"circle": 139.48, "straight": 100, "rectangle": 542.49, "serpentine": 454.08, "test": 636.13}


def turning(track):
    """Whole turns to the left."""
    forward = track.stations[:, 2:] @ (1, 1j)
    return round(np.angle(forward[1:] / forward[:-1]).sum() / (2 * np.pi))


def assert_is_a_road(track):
    middle = track.stations[:, :2] if track.outline.closed else track.stations[6:-6, :2]
    assert racing.enclosed(middle, track.walls).all()
    np.testing.assert_allclose(racing.distances(middle, track.walls).min(axis=1), 5, atol=0.3)
    assert sorted(track.walls[:, :2].tolist()) == sorted(track.walls[:, 2:].tolist())  # no gaps


@pytest.mark.parametrize("name", BUILT_IN)
def test_built_in_tracks_are_roads_of_the_original_length_and_direction(name):
    track, (shape, _, direction) = build_track(BUILT_IN[name]), name.partition("-")
    assert track.length == pytest.approx(LENGTHS[shape], abs=0.03)
    assert turning(track) == {"left": 1, "right": -1}.get(direction, name == "test")
    assert_is_a_road(track)


@pytest.mark.skipif(not ORIGINAL_KNOTS.exists(), reason="needs the original's knots beside the repository")
@pytest.mark.parametrize("name", BUILT_IN)
def test_built_in_tracks_follow_the_originals_curves(name):
    original = json.loads(ORIGINAL_KNOTS.read_bytes())[name]
    knots, t = original["knots_xz"], np.arange(8)[:, None] / 8
    expected = []
    for first, second in zip(knots, knots[1:] + knots[: original["closed"]], strict=False):
        points = np.array([first["pos"], first["handle_out"], second["handle_in"], second["pos"]])[:, None]
        while len(points) > 1:
            points = points[:-1] * (1 - t) + points[1:] * t
        expected.extend(points[0] - knots[0]["pos"])
    np.testing.assert_allclose(spline(BUILT_IN[name].points, BUILT_IN[name].closed, 8)[:-1], expected, atol=2e-3)


def test_an_open_tracks_checkpoints_divide_it_into_41_and_it_has_end_walls():
    track = build_track(BUILT_IN["straight"])
    np.testing.assert_allclose(track.checkpoints, [(x, 5, x, -5) for x in np.arange(1, 41) * 100 / 41], atol=1e-6)
    assert sorted(track.walls[:, :2].round(6).tolist()) == [[0, -5], [0, 5], [100, -5], [100, 5]]


def test_a_loops_checkpoints_divide_it_into_40_from_its_start():
    lines = build_track(BUILT_IN["circle-left"]).checkpoints.view(complex)
    middles = lines.mean(axis=1)
    assert middles[0] == pytest.approx(0)
    np.testing.assert_allclose(abs(middles - np.roll(middles, 1)), 139.48 / 40, rtol=0.01)
    np.testing.assert_allclose(abs(lines[:, 0] - lines[:, 1]), 10)


def test_random_tracks_are_roads_that_differ_by_level_and_turn_both_ways():
    tracks = [random_track(level) for level in range(20)]
    for track in tracks:
        assert_is_a_road(track)
    assert len({track.walls.tobytes() for track in tracks}) == 20
    assert {turning(track) for track in tracks} == {-1, 1}


def test_a_level_is_the_same_track_whatever_range_it_is_in():
    for first_level, levels in [(12, 1), (10, 5)]:
        batch = racing.start(levels, track="random", first_level=first_level, levels=levels)
        (track,) = batch.buffers.states["track"][batch.buffers.states["level"] == 12]
        walls = racing.segments_of(batch.world.levels.walls, track)
        np.testing.assert_allclose(walls, random_track(12).walls, atol=1e-4)


@pytest.mark.parametrize(
    ("track", "shares"),
    [
        ("train", {100: 1 / 6, 139: 2 / 6, 454: 1 / 6, 542: 2 / 6}),
        (["test", "straight", "straight"], {100: 2 / 3, 636: 1 / 3}),
    ],
)
def test_each_episode_draws_one_of_the_named_tracks(track, shares):
    batch = racing.start(2000, track=track)
    lengths = batch.world.levels.shapes["length"][batch.buffers.states["track"]].round()
    assert {length: np.mean(lengths == length) for length in set(lengths)} == pytest.approx(shares, abs=0.03)


@pytest.mark.parametrize(
    "parameters",
    [
        {"track": "circle-left", "obstacles": 11},
        {"track": "serpentine", "obstacles": 30},
        {"track": "random", "levels": 6, "obstacles": 20},
    ],
)
def test_obstacles_always_leave_a_way_through(parameters):
    """A disc round the car can pass unless a chain of narrower gaps joins the two sides of the road."""
    batch, count, car_size = racing.start(12, **parameters), parameters["obstacles"], np.hypot(1, 1.5)
    for car in batch.buffers.states:
        sides = racing.obstacle_sides(car["obstacles"][:count])
        walls = racing.segments_of(batch.world.levels.walls, car["track"])
        assert racing.enclosed(car["obstacles"][:count, :2], walls).all()
        outlines = np.linspace(sides[:, :2], sides[:, 2:], 6, axis=1).reshape(-1, 2)
        gaps = racing.distances(outlines, sides).reshape(count, 24, count, 4).min(axis=(1, 3))
        # A chain of two blocks would do, but none is that near another, and one alone is 3 wide on a road of 10.
        assert gaps[~np.eye(count, dtype=bool)].min() > car_size
        assert racing.distances(racing.positions(car)[None], sides).min() > 5
    assert len(np.unique(batch.buffers.states["obstacles"], axis=0)) == 12


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"track": "serpentin"}, "no track called 'serpentin'. Did you mean 'serpentine'"),
        ({"track": []}, "track must hold at least 1"),
        ({"track": 3}, "track must be a track's name"),
        ({"obstacles": 9}, "obstacles=9 is too many for straight, which has room for 8"),
    ],
)
def test_impossible_choices_are_explained(parameters, message):
    with pytest.raises(PlayfieldError, match=message):
        racing.start(**parameters)

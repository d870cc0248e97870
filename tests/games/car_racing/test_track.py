import numpy as np
import pytest
from driving import STATE, Race

from playfield.games.car_racing import contact, track
from playfield.games.car_racing.car import WHEEL_PLACES
from playfield.kit.compiling import compiled

LEVELS = [*range(200), 999_999, 2_000_999_999]


@pytest.fixture(scope="module")
def states():
    return [Race(level).state for level in LEVELS]


def lanes(state):
    """The track's points, and the unit vectors across it to the right, as complex numbers."""
    return state.track[: state.tile_count].astype(np.float64).view(np.complex128).T


def test_a_track_depends_on_its_level_alone_and_spends_none_of_the_games_luck(states):
    state = np.zeros(1, STATE).view(np.recarray)[0]
    state.level, state.random = 7, 12345
    compiled(track.generate_track)(state)
    assert np.array_equal(state.track, states[7].track)
    assert state.random == 12345
    assert len({each.track.tobytes() for each in states}) == len(LEVELS)


def test_a_track_is_one_smooth_anticlockwise_loop_inside_the_field(states):
    for points, across in map(lanes, states):
        assert abs(np.diff(points)) == pytest.approx(track.TILE_LENGTH, abs=1e-4)
        assert abs(np.angle(across[1:] / across[:-1])).max() < 0.3101
        assert abs(np.angle(np.diff(points) / across[1:]) - np.pi / 2).max() < 0.1551
        assert abs(points[0] - points[-1]) < 20
        assert np.angle(points / np.roll(points, 1)).sum() == pytest.approx(2 * np.pi)
        assert abs(points).max() + track.HALF_WIDTH + track.KERB_WIDTH < track.PLAYFIELD


def test_kerbs_line_the_outside_of_sharp_bends():
    turns = np.zeros(60)
    turns[10:15], turns[25:28], turns[35:39], turns[45:55] = 0.1, 0.3, -0.07, 0.06
    state = np.zeros(1, STATE).view(np.recarray)[0]
    angles = np.cumsum(turns)
    compiled(track.lay_track)(state, np.c_[np.zeros((60, 2)), angles])
    # Three tiles are too few for a kerb, and 0.06 a tile is too gentle.
    assert state.kerbs[:60].tolist() == [0] * 10 + [-1] * 5 + [0] * 20 + [1] * 4 + [0] * 21


def test_the_car_starts_at_rest_on_the_first_tiles(states):
    for state in states:
        points, across = lanes(state)
        assert abs(state.x + 1j * state.y - points[0]) < 0.01
        assert abs(np.angle(np.exp(1j * state.angle) / across[0])) < 0.05
        assert state.on_road.all()
        assert state.visited[:2].all()
        assert state.visited_count == state.visited.sum() <= 4


def test_wheels_find_the_tiles_under_them_however_the_car_got_there(states):
    """The car wanders round each track in strides short and long, on and off the road."""
    touch, random, seen = compiled(contact.touch_tiles), np.random.default_rng(0), np.zeros(2, int)
    for state in (each.copy() for each in states[:10]):
        points, across = lanes(state)
        sides = track.HALF_WIDTH * across
        corners = np.stack([points + sides, points - sides, np.roll(points - sides, 1), np.roll(points + sides, 1)])
        edges = np.roll(corners, -1, axis=0) - corners
        for tile in np.cumsum(random.choice([0, 1, 2, 40], 300, p=[0.3, 0.4, 0.25, 0.05])) % len(points):
            place, state.angle = points[tile] + complex(*random.uniform(-9, 9, 2)), random.uniform(0, 7)
            state.x, state.y, state.visited[:] = place.real, place.imag, 0
            touch(state, np.cos(state.angle), np.sin(state.angle))
            wheels = place + np.exp(1j * state.angle) * (WHEEL_PLACES @ [1, 1j])
            # How far inside each tile each wheel's centre is. A wheel reaches from 0.28 to 0.61 beyond that.
            depths = ((wheels[:, None, None] - corners) / edges * abs(edges)).imag.min(axis=1)
            visited, on_road = state.visited[: len(points)] > 0, state.on_road > 0
            assert visited[depths.max(axis=0) > -0.15].all()
            assert not visited[depths.max(axis=0) < -0.63].any()
            assert on_road[depths.max(axis=1) > -0.15].all()
            assert not on_road[depths.max(axis=1) < -0.63].any()
            seen += on_road.sum(), (~on_road).sum()
    assert seen.min() > 2000

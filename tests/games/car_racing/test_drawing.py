"""Our frame against Gymnasium's, from the same state. Errors are in levels of 0 to 255. `-s` prints the figures."""

import math
from functools import cache

import numpy as np
import pytest
from driving import copy_state, oracle, race_like

from playfield.games.car_racing.game import CarRacing
from playfield.kit.batch import GameBatch

FAR_OFF = 32  # in any channel
REGIONS = {  # and the most that the mean absolute error in each may be
    "frame": (np.s_[:, :], 0.25),
    "world": (np.s_[:84, :], 0.15),
    "car": (np.s_[65:79, 44:52], 2.5),
    "bars": (np.s_[84:, 11:], 0.04),
    "score": (np.s_[84:, :11], 9.0),
}
MOST_FAR_OFF = 0.002  # as a share of the pixels
BARS = {  # their columns, their channel, and how many pixels thick they are
    "speed": (np.s_[11:16], 0, 2.5),
    "wheels": (np.s_[16:28], 2, 9.7),
    "steering": (np.s_[36:60], 1, 4.9),
    "spin": (np.s_[40:], 0, 4.9),
}


def new_batch(count=1):
    batch = GameBatch(CarRacing(CarRacing.Parameters()), count)
    batch.reset(0)
    return batch


def frame_of(batch, state):
    batch.buffers.states[0] = state
    batch.cameras.photograph(batch.buffers, batch.world, slice(0, 1))
    return batch.cameras.images[0, 0].copy()


def follow(env, step):
    hull, points = env.car.hull, np.array(env.track)[:, 2:] - tuple(env.car.hull.position)
    x, y = points[(np.hypot(*points.T).argmin() + 4) % len(points)]
    return (hull.angle - math.atan2(-x, y) + math.pi) % math.tau - math.pi, 0.4 * (hull.linearVelocity.length < 50), 0


def skid(env, step):
    return 2 * follow(env, step)[0] + math.sin(step / 7), step % 80 < 65, step % 80 > 72


def leave(env, step):
    return 0, 0.3 * (env.car.hull.linearVelocity.length < 45), 0


# A driver, and the steps to compare. Driving straight on leaves the playfield within 600.
PLAYS = {
    "zoom": (follow, range(50)),
    "road": (follow, range(50, 600)),
    "skids": (skid, range(50, 400)),
    "edge": (leave, range(50, 600)),
}


@cache
def frames(play, seed, every):
    """Ours and Gymnasium's, each [frames, 96, 96, 3]."""
    (driver, steps), env, batch, pairs = PLAYS[play], oracle(seed), new_batch(), []
    state = race_like(env).state

    def render(mode):  # in mid-step, as Gymnasium does: the score on the dashboard is that moment's
        if round(env.t * 50) - 1 in steps[::every]:
            copy_state(env, state)
            state.shown_score = env.reward
            pairs.append((frame_of(batch, state), type(env)._render(env, mode)))

    env._render = render
    render("state_pixels")
    for step in range(steps.stop):
        if env.step(np.clip(np.array(driver(env, step), float), (-1, 0, 0), 1))[2]:
            break
    return np.array(pairs, np.int16).swapaxes(0, 1)


def check_errors(name, ours, theirs):
    errors = np.abs(ours - theirs)
    means = {region: errors[:, *place].mean() for region, (place, _) in REGIONS.items()}
    far_off = (errors.max(axis=3) > FAR_OFF).mean()
    print(name, len(ours), {region: f"{mean:.3f}" for region, mean in means.items()}, f"far off: {far_off:.3%}")
    assert [region for region, (_, most) in REGIONS.items() if means[region] > most] == []
    assert far_off < MOST_FAR_OFF
    assert errors.mean(axis=(1, 2, 3)).max() < 0.7


@pytest.mark.parametrize("play", PLAYS)
def test_frames_nearly_match_gymnasiums(play):
    check_errors(play, *frames(play, 2, 7))


@pytest.mark.slow
@pytest.mark.parametrize("play", PLAYS)
def test_frames_nearly_match_on_many_tracks(play):
    check_errors(play, *np.concatenate([frames(play, seed, 3) for seed in range(10)], axis=1))


def test_the_plays_meet_kerbs_and_the_edge_of_the_playfield():
    assert (frames("road", 2, 7)[1][:, :60].min(axis=3) > 240).any()
    assert (frames("edge", 2, 7)[1][-1, :30] == 0).all()


@pytest.mark.parametrize("play", ["road", "edge"])
def test_flat_colours_are_exact(play):
    ours, theirs = frames(play, 2, 7)
    is_flat = np.all([np.roll(theirs, (y, x), (1, 2)) == theirs for y in (-1, 0, 1) for x in (-1, 0, 1)], axis=(0, 4))
    assert is_flat.mean() > 0.6
    assert (ours[is_flat] != theirs[is_flat]).mean() < 3e-4  # a tile that the car grazes may change a tick apart


def test_the_roads_edges_are_neither_shifted_nor_fattened():
    ours, theirs = np.concatenate([frames(play, 2, 7) for play in ("road", "skids")], axis=1)[:, :, :64, :, 1]
    down, across = np.gradient(ours, axis=(1, 2))
    steepness = np.hypot(down, across)
    edges = steepness > 20
    offsets = np.linalg.lstsq(np.c_[down[edges], across[edges], steepness[edges]], (ours - theirs)[edges])[0]
    print("pixels down, across and outwards:", offsets.round(4))
    assert np.abs(offsets).max() < 0.025


@pytest.mark.parametrize("bar", BARS)
def test_a_bar_has_gymnasiums_length(bar):
    columns, channel, thickness = BARS[bar]
    both = np.concatenate([frames(play, 2, 7) for play in ("road", "skids")], axis=1)
    ours, theirs = both[:, :, 84:, columns, channel].sum(axis=(2, 3)) / 253 / thickness
    print(bar, f"mean {np.abs(ours - theirs).mean():.4f}, most {np.abs(ours - theirs).max():.4f} pixels")
    assert np.ptp(theirs) > 1.5
    assert np.abs(ours - theirs).mean() < 0.015
    assert np.abs(ours - theirs).max() < 0.13  # one of Gymnasium's pixels, for a reading that is on the brink


@pytest.mark.parametrize("score", [-104.2, -8.0, -0.1, 0.0, 11.0, 999.6])
def test_the_score_is_laid_out_as_gymnasiums(score):
    env = oracle(0, pictures=True)
    state = race_like(env).state
    env.reward = state.shown_score = score
    ours, theirs = frame_of(new_batch(), state)[84:, :11, 0], env._render("state_pixels")[84:, :11, 0]
    assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > 0.9
    assert ours.sum() == pytest.approx(theirs.sum(), rel=0.25)


def test_a_frame_does_not_depend_on_those_before_it():
    batch = new_batch(8)
    for _ in range(80):
        batch.buffers.actions[:] = batch.scripted_actions()
        batch.step()
    np.testing.assert_array_equal(batch.cameras.images[0, 7], frame_of(new_batch(), batch.buffers.states[7]))


@pytest.mark.parametrize(("width", "height"), [(480, 270), (200, 400)])
def test_the_picture_for_people_follows_the_car_and_leaves_the_state_alone(width, height):
    batch = new_batch()
    for _ in range(150):
        batch.buffers.actions[:] = batch.scripted_actions()
        batch.step()
    before = batch.buffers.states.tobytes()
    middle = batch.picture(0, width, height)[height // 3 : -height // 3, width // 3 : -width // 3]
    assert (middle == (202, 0, 0)).all(axis=2).sum() > 20
    assert (middle == 100).all(axis=2).mean() > 0.1
    assert batch.buffers.states.tobytes() == before

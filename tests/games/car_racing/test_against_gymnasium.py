"""Our game beside Gymnasium's CarRacing-v3. With `-s`, these tests print the figures in the game's page."""

import numpy as np
import pytest
from driving import STATE, Race, copy_state, copy_track, oracle, race_like, step_oracle

from playfield.games.car_racing import rules, track
from playfield.kit.compiling import compiled
from playfield.kit.game import ENDED

# The most by which the two may differ after a second. The car is 5 long, and a pixel about 0.6.
TOLERANCES = {"place": 0.05, "angle": 0.005, "velocity": 0.15, "spin": 0.01, "wheel_angles": 0.003, "wheel_speeds": 0.1}
MEDIAN_TOLERANCE = 0.005  # of the place
FLAT_OUT, COASTING = (0, 1, -1), (0, -1, -1)


def tiers(quick, slow):
    return pytest.mark.parametrize("count", [quick, pytest.param(slow, marks=pytest.mark.slow)])


def errors(state, env):
    theirs = np.zeros(1, STATE)[0]
    copy_state(env, theirs)
    found = {name: np.abs(state[name] - theirs[name]).max() for name in TOLERANCES if name != "place"}
    return {"place": np.hypot(state["x"] - theirs["x"], state["y"] - theirs["y"]), **found}


def throw(env, speed, position=None):
    """Set Gymnasium's car rolling straight ahead, after moving it if a position is given."""
    hull = env.car.hull
    shift = (0, 0) if position is None else np.subtract(position, hull.position)
    for body in (hull, *env.car.wheels):
        body.position = tuple(np.add(body.position, shift))
        body.linearVelocity = (-speed * np.sin(hull.angle), speed * np.cos(hull.angle))
    for wheel in env.car.wheels:
        wheel.omega = speed / wheel.wheel_rad


def held(random, low, high):
    """A second of random actions, each held for 10 ticks."""
    return np.repeat(random.uniform(low, high, (5, len(low))), 10, axis=0)


# Each is the speed to start at, whether to start on the grass in the middle of the field, and the actions' limits.
SITUATIONS = {
    "from rest": (0, False, (-1, -1, -1), (1, 1, -1)),
    "gently at speed": (60, False, (-0.05, -1, -1), (0.05, 0, -0.8)),
    "skidding": (60, False, (-1, 1, -1), (1, 1, -1)),
    "braking": (80, False, (-0.3, -1, -1), (0.3, 1, 0.7)),
    "locked brakes": (80, False, (-1, -1, 0.9), (1, 1, 1)),
    "on grass": (40, True, (-1, -1, -1), (1, 1, -0.5)),
    "at the speed limit": (100, False, (-0.05, 0, -1), (0.05, 1, -1)),
    "by choices": (50, False, (0,), (5,)),
}


@tiers(4, 100)
@pytest.mark.parametrize("situation", SITUATIONS)
def test_the_cars_stay_together_for_a_second(situation, count):
    speed, on_grass, low, high = SITUATIONS[situation]
    found = []
    for seed in range(count):
        env = oracle(seed, continuous=len(low) == 3)
        throw(env, speed, (0, 0) if on_grass else None)
        race = race_like(env)
        for action in held(np.random.default_rng(seed), low, high):
            race.step(action)
            step_oracle(env, action)
        found.append(errors(race.state, env))
    worst, median = (
        {name: sum_up([each[name] for each in found]) for name in TOLERANCES} for sum_up in (max, np.median)
    )
    print(f"\n{situation}, median / worst:", *(f"{name} {median[name]:.4f} / {worst[name]:.4f};" for name in worst))
    assert {name: error for name, error in worst.items() if not error < TOLERANCES[name]} == {}
    assert median["place"] < MEDIAN_TOLERANCE


@tiers(2, 40)
def test_from_one_state_a_tick_gives_the_same_contacts_and_reward(count):
    """The driver swerves off the road and back, so that wheels meet tiles at every angle."""
    ticks = unlike = on_the_edge = 0
    for seed in range(count):
        env, random = oracle(seed), np.random.default_rng(seed)
        race, swerve = race_like(env), 0.0
        for tick in range(600):
            copy_state(env, race.state)
            action = race.scripted_action()
            swerve = swerve if tick % 60 else random.choice([-0.4, 0.4])
            action[0] = swerve if tick % 60 < 15 else action[0]
            reward, (_, their_reward, ended, _, _) = race.step(action), step_oracle(env, action)
            on_road = [bool(wheel.tiles) for wheel in env.car.wheels]
            unlike += abs(reward - their_reward) > 1e-4 or race.state.on_road.tolist() != on_road
            ticks, on_the_edge = ticks + 1, on_the_edge + (0 < sum(on_road) < 4)
            if ended:
                break
    print(f"\n{unlike} of {ticks} ticks differ; {on_the_edge} had wheels both on and off the road")
    assert on_the_edge > 10 * count
    assert unlike <= ticks / 2000  # Box2D rounds to float32, so a wheel that just grazes a tile may go either way


@pytest.mark.parametrize("seed", [0, 6])  # the second starts at a steep angle
def test_a_race_starts_and_scores_as_theirs_does(seed):
    env, race = oracle(seed), Race()
    race.state.visited[:], race.state.visited_count = 0, 0
    copy_track(env, race.state)
    compiled(rules.start_race)(race.state, race.world, env.track[0][1])
    assert max(errors(race.state, env).values()) < 0.002
    assert race.state.shown_score == pytest.approx(env.reward)

    shown = []
    env._render = lambda mode: shown.append(env.reward)
    for _ in range(40):
        assert race.step(FLAT_OUT) == pytest.approx(step_oracle(env, FLAT_OUT)[1], abs=1e-5)
        assert (race.state.shown_score, race.state.score) == pytest.approx((shown[-1], env.reward), abs=1e-5)
    assert env.tile_visited_count > 3


def test_both_end_on_the_same_step_at_the_edge_of_the_field():
    env = oracle(0)
    throw(env, 50, (0, 320))
    race, ended = race_like(env), False
    while not ended:
        reward, (_, their_reward, ended, _, _) = race.step(COASTING), step_oracle(env, COASTING)
        assert (reward, race.status == ENDED) == (pytest.approx(their_reward), ended)
    assert reward == -100


@tiers(15, 1000)
def test_the_same_draws_give_the_same_track_and_kerbs(count):
    env, try_track, refused = oracle(0), compiled(track.try_track), 0
    for seed in {*range(count), 36}:  # whose first try doesn't meet itself
        env.reset(seed=seed)
        state, random = np.zeros(1, STATE).view(np.recarray)[0], np.random.default_rng(seed)
        while not state.tile_count:
            angle = try_track(state, random.random((track.WAYPOINTS, 2)))
            refused += not state.tile_count
        _, angles, x, y = np.transpose(env.track)
        assert state.track[: state.tile_count] == pytest.approx(np.c_[x, y, np.cos(angles), np.sin(angles)], abs=1e-4)
        assert angle == pytest.approx(angles[0])

        # Their list has each tile, followed by its kerb if it has one. A kerb's first corner is on the road's edge.
        kerbs = []
        for corners, colour in env.road_poly:
            if isinstance(colour, tuple):
                point = state.track[len(kerbs) - 1]
                kerbs[-1] = round(np.subtract(corners[0], point[:2]) @ point[2:] / track.HALF_WIDTH)
            else:
                kerbs.append(0)
        assert state.kerbs[: state.tile_count].tolist() == kerbs
    assert refused > 0


@pytest.mark.slow
def test_our_levels_are_as_long_as_their_tracks():
    env, theirs = oracle(0), []
    for _ in range(1000):
        env.reset()
        theirs.append(len(env.track))
    ours = [Race(level).state.tile_count for level in range(1000)]
    print(
        f"\ntiles: ours {np.mean(ours):.1f} +- {np.std(ours):.1f}, theirs {np.mean(theirs):.1f} +- {np.std(theirs):.1f}"
    )
    shares = [np.searchsorted(np.sort(counts), np.arange(track.MAX_TILES)) / 1000 for counts in (ours, theirs)]
    assert abs(shares[0] - shares[1]).max() < 0.087  # Kolmogorov-Smirnov, at 1 in 1,000


@tiers(2, 100)
@pytest.mark.parametrize("continuous", [True, False])
def test_the_scripted_driver_scores_the_same_in_both(continuous, count):
    scores = np.zeros((count, 2))
    for seed in range(count):
        env = oracle(seed, continuous=continuous)
        scores[seed, 0], mirror = race_like(env).play_scripted(), race_like(env)
        for _ in range(1000):
            copy_state(env, mirror.state)
            _, reward, ended, _, _ = step_oracle(env, mirror.scripted_action())
            scores[seed, 1] += reward
            if ended:
                break
    (ours, theirs), gaps = scores.mean(axis=0), abs(scores[:, 0] - scores[:, 1])
    print(f"\n{continuous=}: ours {ours:.1f}, theirs {theirs:.1f}; gap {np.median(gaps):.1f} / {gaps.max():.1f}")
    assert ours == pytest.approx(theirs, rel=0.003)
    assert theirs > 900

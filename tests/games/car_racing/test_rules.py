"""Mostly on level 0, or on the grass in the middle of its field."""

import re
from pathlib import Path

import numpy as np
import playing
import pytest
from driving import Race

from playfield.envs.catalog import load_game
from playfield.games.car_racing.parameters import CarRacingParameters
from playfield.games.car_racing.rules import BRAKE, COAST, GAS, LEFT, RIGHT
from playfield.kit.batch import GameBatch
from playfield.kit.game import ENDED, PLAYING, TRUNCATED

FLAT_OUT, COASTING = (0, 1, -1), (0, -1, -1)
MASS = 7.06 + 4 * 0.06048


def rolling(speed, x=0.0, y=0.0, **parameters):
    """A car on the grass, facing +y."""
    race = Race(**parameters)
    race.step(COASTING if race.parameters.continuous else COAST)
    car = race.state
    car.x, car.y, car.angle, car.spin, car.on_road[:] = x, y, 0, 0, 0
    car.velocity[:], car.wheel_velocities[:], car.wheel_speeds[:] = (0, speed), (0, speed), speed / 0.54
    return race


def test_the_first_step_pays_for_the_two_tiles_under_the_car():
    race = Race(lap_reward=500, step_reward=-2)
    two_tiles = 1000 / race.state.tile_count
    assert race.state.shown_score == pytest.approx(two_tiles)
    assert [race.step(COASTING), race.step(COASTING)] == pytest.approx([two_tiles - 2, -2])
    assert (race.state.score, race.state.shown_score) == pytest.approx((two_tiles - 4, two_tiles - 2))
    assert race.state.tiles == pytest.approx(2 / race.state.tile_count)


def test_a_lap_ends_the_episode_and_earns_1000_less_a_tenth_for_each_step():
    race = Race()
    assert race.play_scripted() == pytest.approx(1000 - 0.1 * race.state.steps)
    assert (race.status, race.state.tiles) == (ENDED, 1)

    just_in_time, too_slow = Race(max_steps=race.state.steps), Race(max_steps=race.state.steps - 1)
    just_in_time.play_scripted(), too_slow.play_scripted()
    assert (just_in_time.status, too_slow.status) == (ENDED, TRUNCATED)


def test_time_runs_out_after_1000_steps():
    race = Race()
    while race.status == PLAYING:
        race.step(COASTING)
    assert (race.status, race.state.steps) == (TRUNCATED, 1000)


@pytest.mark.parametrize(
    ("speed", "x", "y", "status", "reward"),
    [(50, 0, 332.3, PLAYING, -0.1), (50, 0, 332.4, ENDED, -7), (-50, 0, -332.4, ENDED, -7), (0, -334, 0, ENDED, -7)],
)
def test_leaving_the_field_ends_the_episode(speed, x, y, status, reward):
    race = rolling(speed, x, y, out_of_bounds_reward=-7)
    assert (race.step(COASTING), race.status) == (pytest.approx(reward), status)


@pytest.mark.parametrize(
    ("on_road", "parameters", "force"),
    [(1, {}, 400), (0, {}, 240), (1, {"road_grip": 100}, 100), (0, {"grass_grip": 0.25}, 100)],
)
def test_locked_wheels_skid_with_all_their_grip(on_road, parameters, force):
    race = rolling(50, **parameters)
    race.state.on_road[:] = on_road
    race.step((0, -1, 1))
    assert race.state.velocity == pytest.approx((0, 50 - 4 * force * 0.02 / MASS), abs=1e-6)
    assert race.state.skidding.all()


def test_gas_rises_by_degrees_drops_at_once_and_drives_the_rear_wheels():
    race = rolling(0, grass_grip=0, engine_power=8000)
    race.step(FLAT_OUT)
    assert race.state.wheel_speeds == pytest.approx([0, 0, 2, 2])  # 0.02 x 0.1 x 8000 / (1.6 x 5)
    gases = []
    for pedal in (1, 1, -0.9):
        race.step((0, pedal, -1))
        gases.append(race.state.gas)
    assert gases == pytest.approx([0.2, 0.3, 0.05])


def test_nothing_goes_faster_than_100():
    race = rolling(99.9)
    for _ in range(15):
        race.step(FLAT_OUT)
    assert np.hypot(*race.state.velocity) == pytest.approx(100)


def test_the_front_wheels_turn_right_at_3_radians_a_second_until_they_pass_the_lock():
    race, angles = rolling(20), []
    for _ in range(9):
        race.step((1, -1, -1))
        angles.append(race.state.wheel_angles.copy())
    assert np.array(angles) == pytest.approx(np.outer([1, 2, 3, 4, 5, 6, 7, 7, 7], [-0.06, -0.06, 0, 0]))
    assert race.state.x > 0 > race.state.angle


def test_a_wheel_overshoots_its_lock_for_one_tick():
    race, angles = rolling(20), []
    race.state.wheel_angles[:2] = 0.39
    for _ in range(3):
        race.step((-1, -1, -1))
        angles.append(race.state.wheel_angles[0])
    assert angles == pytest.approx([0.45, 0.4349, 0.4349], abs=1e-4)


@pytest.mark.parametrize(
    ("action", "same", "continuous"),
    [
        (COAST, COASTING, False),
        (RIGHT, (0.6, -1, -1), False),
        (LEFT, (-0.6, -1, -1), False),
        (GAS, (0, -0.6, -1), False),
        (BRAKE, (0, -1, 0.6), False),
        ((0, 3, -3), FLAT_OUT, True),
        ((0, -3, -1), COASTING, True),
    ],
)
def test_choices_and_values_beyond_the_limits_stand_for_plain_controls(action, same, continuous):
    one, other = rolling(30, continuous=continuous), rolling(30)
    for _ in range(15):
        one.step(action), other.step(same)
    assert (one.state.x, one.state.y) == pytest.approx((other.state.x, other.state.y), abs=1e-5)


@pytest.mark.parametrize(
    ("steering", "reversals"),
    [([0.5, 0.1, 0, 1], 0), ([0.06, 0, -0.06, 0], 1), ([1, -0.04, 1, -0.04], 0), ([0, -1, 1, -1], 2)],
)
def test_a_reversal_crosses_the_whole_dead_zone(steering, reversals):
    race = Race()
    for value in steering:
        race.step((value, -1, -1))
    assert race.state.reversals == pytest.approx(reversals / 0.08)


@pytest.mark.parametrize(("continuous", "least_mean", "least_laps"), [(True, 925, 40), (False, 905, 36)])
def test_the_scripted_driver_solves_it(continuous, least_mean, least_laps):
    races = [Race(level, continuous=continuous) for level in range(40)]
    assert np.mean([race.play_scripted() for race in races]) > least_mean
    assert sum(race.state.tiles == 1 for race in races) >= least_laps


@pytest.mark.parametrize("parameters", playing.extremes("car-racing", 8))
def test_extreme_parameters_keep_the_car_finite(parameters):
    race, random = Race(**parameters), np.random.default_rng(0)
    for action in np.repeat(random.uniform(-1, 1, (30, 3)), 10, axis=0):
        race.step(action)
        assert np.isfinite(race.scripted_action()).all()
    assert np.hypot(*race.state.velocity) <= 100.001
    assert np.isfinite(race.state.wheel_speeds).all()


def test_a_batch_sums_the_rewards_of_skipped_frames():
    batch = GameBatch(load_game("car-racing", {"levels": 1, "first_level": 3}), 1, frame_skip=4)
    batch.reset(0)
    race = Race(3)
    for _ in range(10):
        assert playing.play(batch, FLAT_OUT) == pytest.approx(sum(race.step(FLAT_OUT) for _ in range(4)), abs=1e-5)


@pytest.mark.parametrize("continuous", [True, False])
def test_demonstration_noise_fits_the_actions(continuous):
    game = load_game("car-racing", {"continuous": continuous})
    assert len(game.demo_noise) == game.behaviors()["CarRacing"].actions.parts


def test_the_games_page_gives_every_parameter_with_its_default():
    page = (Path(__file__).parents[3] / "docs/car-racing.md").read_text(encoding="utf-8")
    table = page.partition("\n## Parameters\n")[2].partition("\n## ")[0]
    documented = dict(re.findall(r"^\| `(\w+)` \| (\S+)", table, re.MULTILINE))
    assert documented.keys() == CarRacingParameters.model_fields.keys()
    assert CarRacingParameters(**documented) == CarRacingParameters()

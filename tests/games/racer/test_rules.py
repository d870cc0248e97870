"""On the straight, which runs along +x between walls at z = 5 and -5, with checkpoint i at x = (i + 1) * 100 / 41."""

import re
from pathlib import Path

import numpy as np
import pytest
import racing
from racing import drive, place

from playfield.games.racer.parameters import RacerParameters
from playfield.kit.game import ENDED, PLAYING

GAP = 100 / 41
ROCKET = {"acceleration": 10, "damping": 0.5, "turn_rate": 3600, "ray_length": 2}


def straight(x=20, z=0, degrees=90, speed=0, checkpoints=0, **parameters):
    """A batch of one, and its car."""
    batch = racing.start(track="straight", **parameters)
    place(batch, x, z, degrees, speed, checkpoints=checkpoints)
    return batch, batch.buffers.states[0]


@pytest.mark.parametrize(
    ("speed", "throttle", "parameters", "after"),
    [
        (0, 5, {}, 2 * 0.94 - 0.12),
        (10, 2, {}, 10.8 * 0.94 - 0.12),
        (10, 0, {}, 9.28),
        (0, -5, {}, -1.76),
        (0.1, 0, {}, 0),
        (10, 5, {"acceleration": 4, "damping": 10, "friction": 1}, 14 * 0.8 - 1),
    ],
)
def test_a_tick_adds_thrust_then_damps_then_takes_friction(speed, throttle, parameters, after):
    batch, car = straight(speed=speed, **parameters)
    drive(batch, throttle)
    assert (car["velocity_x"], car["x"]) == pytest.approx((after, 20 + 0.02 * after), abs=1e-5)


def test_the_top_speed_is_29():
    batch, car = straight()
    for _ in range(130):
        drive(batch, 5)
    assert car["velocity_x"] == pytest.approx(1.76 / 0.06, abs=0.02)


@pytest.mark.parametrize(
    ("speed", "steering", "parameters", "turn"),
    [
        (10, 5, {}, 3.6),
        (10, -2, {}, -1.44),
        (-10, 5, {}, 3.6),
        (0.51, 5, {}, 3.6),
        (0.49, 5, {}, 0),
        (10, 5, {"turn_rate": 500}, 10),
        (10, 5, {"turning_speed": 11}, 0),
    ],
)
def test_the_car_turns_clockwise_but_only_above_half_a_unit_a_second(speed, steering, parameters, turn):
    batch, car = straight(speed=speed, **parameters)
    drive(batch, 0, steering)
    assert np.degrees(np.arctan2(car["heading_x"], car["heading_z"])) == pytest.approx(90 + turn, abs=1e-3)
    assert car["velocity_z"] == pytest.approx(0, abs=1e-6)  # it slides on: there are no tyres


@pytest.mark.parametrize(("short_by", "reward"), [(2.11, -0.05), (2.09, 4.95), (-2.09, 4.95), (-2.11, -0.05)])
def test_a_checkpoint_pays_once_within_reach_of_its_line(short_by, reward):
    batch, car = straight(11 * GAP - short_by, z=4, checkpoints=10)
    assert drive(batch) == pytest.approx(reward)
    assert car["checkpoints"] == 10 + (reward > 0)
    place(batch, 11 * GAP - 2, 0, checkpoints=11)
    assert drive(batch) == pytest.approx(-0.05)


def test_checkpoints_count_only_in_order():
    batch, car = straight(13 * GAP, checkpoints=10)
    assert [drive(batch, 5) for _ in range(40)] == pytest.approx([-0.05] * 40)
    assert car["x"] > 18 * GAP


def test_a_fast_car_cannot_jump_a_checkpoint():
    batch, _ = straight(11 * GAP - 5, speed=500, checkpoints=10)
    assert drive(batch) == pytest.approx(4.95)


def test_the_last_checkpoint_pays_100_and_ends_the_episode():
    batch, car = straight(40 * GAP - 1, checkpoints=39)
    assert drive(batch) == pytest.approx(99.95)
    assert (batch.buffers.statuses[0], car["finished"]) == (ENDED, True)


def test_five_seconds_without_a_new_checkpoint_cost_20_and_end_the_episode():
    batch, car = straight()
    for _ in range(249):
        drive(batch)
    place(batch, GAP - 1, 0)
    assert [drive(batch) for _ in range(250)] == pytest.approx([4.95] + [-0.05] * 249)
    assert batch.buffers.statuses[0] == PLAYING
    assert drive(batch) == pytest.approx(-20.05)
    assert (batch.buffers.statuses[0], car["finished"]) == (ENDED, False)


def test_a_wall_stops_the_nose_and_costs_each_step_that_touches_it():
    batch, car = straight(z=4.2, degrees=0, speed=10)
    assert [drive(batch, 5) for _ in range(3)] == pytest.approx([-0.1] * 3)
    assert (car["z"], car["velocity_z"]) == pytest.approx((5 - 0.75, 0), abs=1e-5)
    assert drive(batch, -5) == pytest.approx(-0.05)


@pytest.mark.parametrize(("z", "reward"), [(4.49, -0.05), (4.51, -0.1)])
def test_the_car_is_1_wide_and_slides_along_a_wall(z, reward):
    batch, car = straight(z=z, speed=10)
    assert drive(batch) == pytest.approx(reward)
    assert car["velocity_x"] == pytest.approx(9.28)


def test_an_obstacle_is_a_solid_3_wide_that_costs_like_a_wall():
    batch, car = straight(40, obstacles=1)
    car["obstacles"][0, :4] = 50, 0, 1, 0
    assert [drive(batch, 5) for _ in range(40)][-1] == pytest.approx(-0.1)
    assert car["x"] == pytest.approx(50 - 1.5 - 0.75, abs=1e-4)


def test_every_reward_is_a_parameter():
    rewards = {"step_reward": 1, "wall_reward": 2, "checkpoint_reward": 4, "finish_reward": 8, "timeout_reward": 16}
    situations = [{}, {"z": 4.6}, {"x": GAP}, {"x": 40 * GAP, "checkpoints": 39}, {"timeout": 0.02}]
    assert [drive(straight(**situation, **rewards)[0]) for situation in situations] == [1, 3, 5, 9, 17]


def test_cars_start_just_behind_the_start_a_little_aside_and_askew():
    cars = racing.start(2000, track="straight").buffers.states
    for values, ends in [(cars["x"], (1, 1.5)), (cars["z"], (-2, 2)), (np.degrees(cars["angle"]), (75, 105))]:
        assert (values.min(), values.max()) == pytest.approx(ends, abs=(ends[1] - ends[0]) / 200)
    assert not cars["velocity_x"].any()


def test_on_a_loop_cars_start_behind_the_first_checkpoint():
    cars = racing.start(500, track="circle-left", spawn_aside=0).buffers.states
    behind = np.hypot(cars["x"], cars["z"])
    assert (behind.min(), behind.max()) == pytest.approx((1.5, 2), abs=0.01)
    assert (cars["x"] < 0).all()


@pytest.mark.parametrize("parameters", [{"obstacles": 30}, ROCKET], ids=["obstacles", "rocket"])
def test_wild_driving_never_takes_the_car_through_anything(parameters):
    batch, random = racing.start(24, track="serpentine", timeout=600, **parameters), np.random.default_rng(0)
    cars, paths, touched = batch.buffers.states, [], 0
    for step in range(600):
        if step % 15 == 0:
            throttle, steering = random.choice([5, 5, 5, 2, -5], 24), random.choice([-5, -1, 0, 0, 1, 5], 24)
        drive(batch, throttle, steering)
        paths.append(racing.positions(cars))
        touched += cars["touching"].sum()
    assert touched > 1000
    walls = racing.segments_of(batch.world.levels.walls, 0)
    for car, path in zip(cars, np.stack(paths, axis=1)[:, ::3], strict=True):
        blocks = racing.obstacle_sides(car["obstacles"][: parameters.get("obstacles", 0)])
        assert racing.enclosed(path, walls).all()
        assert not racing.enclosed(path, blocks).any()


@pytest.mark.parametrize("parameters", [{}, ROCKET], ids=["default", "rocket"])
def test_ramming_the_crack_between_an_obstacle_and_a_wall_gets_into_neither(parameters):
    batch, random = racing.start(500, track="straight", obstacles=1, **parameters), np.random.default_rng(0)
    cars, sides = batch.buffers.states, random.uniform(2, 3.5, 500)
    cars["obstacles"][:, 0, :4] = [(50, side, 1, 0) for side in sides]
    place(batch, *random.uniform((35, 3, 60), (45, 4.3, 100), (500, 3)).T, speed=20)
    for step in range(200):
        if step % 10 == 0:
            steering = random.integers(-5, 6, 500) * (step > 10)
        drive(batch, 5, steering)
        assert (abs(cars["z"]) < 5).all()
        assert (np.maximum(abs(cars["x"] - 50), abs(cars["z"] - sides)) > 1.5).all()


def test_the_games_page_gives_every_parameter_with_its_default():
    page = (Path(__file__).parents[3] / "docs/racer.md").read_text(encoding="utf-8")
    table = page.partition("\n## Parameters\n")[2].partition("\n## ")[0]
    documented = dict(re.findall(r"^\| `(\w+)` \| `?([^ `]+)", table, re.MULTILINE))
    assert documented.keys() == RacerParameters.model_fields.keys()
    assert RacerParameters(**documented) == RacerParameters()

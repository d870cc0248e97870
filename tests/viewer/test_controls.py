"""That each game's keys do what they say."""

import math

import numpy as np
import pytest
from viewing import Tab

from playfield.kit.controls import Control, plain_action, plain_controls, plain_labels
from playfield.kit.geometry import wrapped
from playfield.spec.behavior import ActionSpec
from playfield.viewer.keyboard import Keyboard


def test_the_racer_drives_ahead_and_steers_right():
    tab = Tab("racer", "play")
    start = tab.state
    tab.hold("ArrowUp", seconds=0.3)
    assert (tab.state["x"] - start["x"]) * start["heading_x"] + (tab.state["z"] - start["z"]) * start["heading_z"] > 2
    tab.hold("KeyW", "KeyD", seconds=0.1)
    assert wrapped(tab.state["angle"] - start["angle"]) == pytest.approx(math.radians(18), abs=1e-4)


@pytest.mark.parametrize("continuous", [True, False])
def test_the_car_speeds_up_steers_left_and_brakes(continuous):
    tab = Tab("car-racing", "play", continuous=continuous)
    angle = tab.state["angle"]
    tab.hold("ArrowUp", seconds=0.8)
    assert math.hypot(*tab.state["velocity"]) > 20
    tab.hold("ArrowLeft", seconds=0.3)
    assert tab.state["angle"] - angle > 0.1  # anticlockwise
    tab.hold("ArrowDown", seconds=1)
    assert math.hypot(*tab.state["velocity"]) < 1


def test_holding_gas_and_steering_at_speed_does_not_spin_the_car():
    tab = Tab("car-racing", "play", grass_grip=1)
    tab.hold("ArrowUp", seconds=1.5)
    for _ in range(15):
        tab.hold("ArrowUp", "ArrowLeft", seconds=0.1)
        (x, y), angle = tab.state["velocity"], tab.state["angle"]
        assert abs(wrapped(math.atan2(-x, y) - angle)) < 0.35


@pytest.mark.parametrize(("side", "player"), [("Attacker", 0), ("Defender", 1)])
def test_either_runner_follows_the_arrows_and_stands_still_without(side, player):
    tab = Tab("chase", "versus", side=side)
    start = tab.state["pieces"][player]
    tab.hold("ArrowLeft", "ArrowUp", seconds=0.1)
    tab.hold(seconds=0.2)
    moved = [tab.state["pieces"][player][axis] - start[axis] for axis in "xz"]
    assert moved == pytest.approx([-0.6 / math.sqrt(2), 0.6 / math.sqrt(2)])


@pytest.mark.parametrize("layout", ["default", "unity"])
def test_the_bird_flies_relative_to_where_it_faces(layout):
    for keys in (["KeyW"], ["KeyD"], ["Space"]):
        tab = Tab("hummingbird", "play", model="scripted", layout=layout, spawn_at_flower=0)
        forward = tab.state["birds"][0]["forward"]
        right = np.cross([0, 1, 0], forward) / math.hypot(forward[0], forward[2])
        tab.hold(*keys, seconds=0.2)
        velocity = tab.state["birds"][0]["velocity"]
        way = {"KeyW": forward, "KeyD": right, "Space": [0, 1, 0]}[keys[0]]
        assert velocity / np.linalg.norm(velocity) == pytest.approx(way, abs=1e-4)
    before = tab.state["birds"][0]
    tab.hold("ArrowUp", "ArrowRight", seconds=0.3)
    assert tab.state["birds"][0]["pitch"] > before["pitch"]
    assert wrapped(tab.state["birds"][0]["yaw"] - before["yaw"]) > 0


@pytest.mark.parametrize("flat_actions", [False, True])
def test_the_climber_turns_walks_sidesteps_and_jumps(flat_actions):
    tab = Tab("tower", "play", model="scripted", flat_actions=flat_actions, size=8)
    start = tab.state
    ahead, right = (
        np.array([math.sin(start["yaw"] + turn), math.cos(start["yaw"] + turn)]) for turn in (0, math.pi / 2)
    )
    tab.hold("ArrowUp", seconds=0.2)
    tab.hold("KeyD", seconds=0.1)
    assert [tab.state[axis] - start[axis] for axis in "xz"] == pytest.approx(1.2 * ahead + 0.6 * right)
    tab.hold("ArrowLeft", "Space", seconds=0.2)
    assert wrapped(tab.state["yaw"] - start["yaw"]) == pytest.approx(-math.radians(36))
    assert tab.state["y"] > 1


def test_a_game_with_no_keys_of_its_own_gets_plain_ones():
    spec = ActionSpec(1, (3, 2))
    labels = plain_labels(spec)
    controls = plain_controls(spec, labels)
    assert [(each.less, each.more) for each in controls] == [
        (("ArrowLeft",), ("ArrowRight",)),
        *(((), (f"Digit{digit}",)) for digit in (1, 2, 3)),
    ]
    keyboard = Keyboard(controls)
    keyboard.hold(["ArrowLeft", "Digit2"])
    assert plain_action(spec, labels, keyboard.values) == [-1, 2, 0]


def test_a_step_counts_a_tap_once_and_a_held_key_until_halfway():
    keyboard = Keyboard([Control("Turn", ("Left",), ("Right",))])
    keyboard.hold(["Right"])
    keyboard.hold([])
    assert keyboard.values == {"Turn": 1}
    keyboard.hold(["Left"])
    keyboard.next_step()
    keyboard.hold([])
    assert keyboard.values == {"Turn": 0}
    keyboard.hold(["Left"])
    keyboard.next_step()
    keyboard.pass_halfway()
    keyboard.hold([])
    assert keyboard.values == {"Turn": -1}

"""Ways to play car racing without its pictures, and to put it where Gymnasium's CarRacing is."""

import numpy as np
import pytest

from playfield.games.car_racing import contact, driver, rules, track
from playfield.games.car_racing.game import CarRacing
from playfield.games.car_racing.parameters import CarRacingParameters
from playfield.kit.compiling import compiled
from playfield.kit.game import PLAYING

STATE = CarRacing(CarRacingParameters()).state_dtype()
_reset, _step, _drive = compiled(rules.reset), compiled(rules.step), compiled(driver.drive)
_lay_track, _list_near_tiles = compiled(track.lay_track), compiled(contact.list_near_tiles)


class Race:
    """One instance. Its `state` is a record like those of a batch, so `states[0] = race.state` copies it there."""

    def __init__(self, level=0, **parameters):
        self.parameters = CarRacingParameters(**parameters)
        self.world = CarRacing(self.parameters).build_world()
        self.state, self.status = np.zeros(1, STATE).view(np.recarray)[0], PLAYING
        self.state.level = level
        _reset(self.state, self.world)

    def step(self, action):
        """Play one of our actions, and return its reward."""
        rewards = np.zeros(1, np.float32)
        self.state.steps += 1
        self.status = _step(self.state, self.world, np.array(action, np.float32).reshape(1, -1), rewards)
        return float(rewards[0])

    def scripted_action(self):
        action = np.zeros(3 if self.parameters.continuous else 1, np.float32)
        _drive(self.state, self.world, 0, action)
        return action

    def play_scripted(self):
        """Play to the end of the episode, and return the sum of the rewards."""
        total = 0.0
        while self.status == PLAYING:
            total += self.step(self.scripted_action())
        return total


def oracle(seed, pictures=False, **options):
    """Gymnasium's game, just reset and without its time limit. Its pictures take most of its time."""
    pytest.importorskip("Box2D")
    from gymnasium.envs.box2d.car_racing import CarRacing

    env = CarRacing(**options)
    if not pictures:
        env._render = lambda mode: None
    env.reset(seed=seed)
    return env


def step_oracle(env, action):
    """Play one of our actions in Gymnasium's game, and return what its `step` does."""
    action = np.array(action, np.float32).ravel()
    return env.step(np.array([action[0], *(action[1:] + 1) / 2]) if env.continuous else int(action[0]))


def race_like(env, **parameters):
    """Our game, on the track and in the state of Gymnasium's."""
    race = Race(continuous=env.continuous, **parameters)
    copy_track(env, race.state)
    copy_state(env, race.state)
    return race


def copy_track(env, state):
    _lay_track(state, np.array(env.track)[:, [2, 3, 1]].copy())
    _list_near_tiles(state)


def copy_state(env, state):
    """Everything but the track, and `skidding`, which Gymnasium doesn't keep."""
    hull, wheels = env.car.hull, env.car.wheels
    state["steps"] = round(env.t * 50) - 1
    (state["x"], state["y"]), state["angle"] = hull.position, hull.angle
    state["velocity"], state["spin"], state["gas"] = tuple(hull.linearVelocity), hull.angularVelocity, wheels[-1].gas
    state["wheel_angles"] = [wheel.joint.angle for wheel in wheels]
    state["wheel_turn_rates"] = [wheel.joint.speed for wheel in wheels]
    state["wheel_velocities"] = [tuple(wheel.linearVelocity) for wheel in wheels]
    state["wheel_speeds"] = [wheel.omega for wheel in wheels]
    state["wheel_phases"] = [wheel.phase for wheel in wheels]
    state["on_road"] = [bool(wheel.tiles) for wheel in wheels]
    state["visited"][:] = 0
    state["visited"][: len(env.road)] = [tile.road_visited for tile in env.road]
    state["visited_count"], state["tiles"] = env.tile_visited_count, env.tile_visited_count / len(env.road)
    state["score"], state["shown_score"] = env.reward, env.reward + 0.1 * (state["steps"] > 0)

"""How a race starts, is controlled, scores and ends."""

import math

import numpy as np

from playfield.games.car_racing import car, contact, track
from playfield.kit.game import ENDED, PLAYING, TICK, TRUNCATED, Record, World
from playfield.kit.geometry import clamped
from playfield.spec.steps import Array

COAST, RIGHT, LEFT, GAS, BRAKE = range(5)
CHOICES = np.array([(0, 0, 0), (0.6, 0, 0), (-0.6, 0, 0), (0, 0.2, 0), (0, 0, 0.8)])  # steering, gas and brake
_STEERING_DEAD_ZONE = 0.05  # for counting reversals

FIELDS = [
    *car.FIELDS,
    ("score", "f8"),  # the rewards so far, but for leaving the playfield
    ("shown_score", "f8"),  # on the dashboard, which is drawn before the step's cost is taken
    ("tiles", "f4"),  # the share visited
    ("steering_side", "i4"),  # where the steering last was outside its dead zone: 1, -1, or 0 if it hasn't been
    ("reversal_count", "i4"),
    ("reversals", "f4"),  # a second
    *contact.FIELDS,
    *track.FIELDS,
]


def reset(state: Record, world: World) -> None:
    start_race(state, world, track.generate_track(state))


def start_race(state: Record, world: World, angle: float) -> None:
    """Put the car at the start of the track in `state`, where the road has this angle."""
    state.x, state.y, state.angle = state.track[0, 0], state.track[0, 1], angle
    contact.list_near_tiles(state)
    contact.touch_tiles(state, 1.0, 0.0)  # before the wheels are pulled into place: see `car.park`
    car.park(state, state.x, state.y, angle)
    state.tiles = state.visited_count / state.tile_count
    state.score = state.shown_score = world.rules.lap_reward * state.visited_count / state.tile_count


def step(state: Record, world: World, actions: Array, rewards: Array) -> int:
    rules, counted = world.rules, state.visited_count
    steering, gas, brake = _controls(rules, actions[0])
    # Box2D looks for contacts after the tyres have pushed and before anything has moved, so both grip and rewards lag.
    car.push_wheels(state, rules, gas, brake)
    contact.touch_tiles(state, math.cos(state.angle), math.sin(state.angle))
    car.move(state, steering)
    _count_reversals(state, steering)

    tile_reward = np.float64(rules.lap_reward) / state.tile_count
    state.shown_score = state.score + tile_reward * (state.visited_count - counted)
    state.score = state.shown_score + rules.step_reward
    state.tiles = state.visited_count / state.tile_count
    if max(abs(state.x), abs(state.y)) > track.PLAYFIELD:
        rewards[0] += rules.out_of_bounds_reward
        return ENDED
    # The first step also pays for the tiles that the car started on.
    rewards[0] += rules.step_reward + tile_reward * (state.visited_count - (counted if state.steps > 1 else 0))
    if state.visited_count == state.tile_count:
        return ENDED
    return TRUNCATED if state.steps >= rules.max_steps else PLAYING


def _controls(rules: Record, action: Array) -> tuple[float, float, float]:
    """Steering from -1 to 1, and gas and brake from 0 to 1."""
    if rules.continuous:
        return clamped(1.0 * action[0], 1.0), _pedal(action[1]), _pedal(action[2])
    choice = min(max(int(action[0]), 0), len(CHOICES) - 1)
    return CHOICES[choice, 0], CHOICES[choice, 1], CHOICES[choice, 2]


def _pedal(value: float) -> float:
    return (1.0 + clamped(1.0 * value, 1.0)) / 2


def _count_reversals(state: Record, steering: float) -> None:
    if abs(steering) > _STEERING_DEAD_ZONE:
        side = 1 if steering > 0.0 else -1
        state.reversal_count += side == -state.steering_side
        state.steering_side = side
    state.reversals = state.reversal_count / (state.steps * TICK)

"""The scripted driver: it steers for a point up the road, as fast as the bends ahead allow. It remembers nothing."""

import math

from playfield.games.car_racing.car import MAX_SPEED, WHEEL_PLACES, WHEEL_RADIUS
from playfield.games.car_racing.rules import BRAKE, COAST, GAS, LEFT, RIGHT
from playfield.games.car_racing.track import TILE_LENGTH, ahead_of
from playfield.kit.game import Record, World
from playfield.kit.geometry import clamped
from playfield.spec.steps import Array

_WHEELBASE = float(WHEEL_PLACES[0, 1] - WHEEL_PLACES[-1, 1])
_LOOK_AHEAD, _LOOK_AHEAD_SECONDS = 8.0, 0.24
_STEERING_GAIN, _TAPPING_GAIN = 1.3, 1.8  # more than geometry asks for, since the tyres slip
_LEAST_TAP = 0.055  # it can't accelerate while it steers by choices, so it lets a smaller angle wait
_CORNERING, _BRAKING = 0.48, 0.2  # the accelerations that it plans on, for each unit of `road_grip`
_PLANNED_TILES, _BEND_TILES = 14, 5  # how far it plans, and the stretch over which it measures a bend
_GAS_GAIN, _BRAKE_GAIN, _MOST_BRAKE = 0.16, 0.035, 0.6  # for each unit a second below or above the safe speed
_LEAST_BRAKE = 0.3  # by choices it coasts, unless it wants this much
_MOST_WHEELSPIN = 20.0  # units a second
_WRONG_WAY_COST = 30.0  # as a squared distance


def drive(state: Record, world: World, player: int, action: Array) -> None:
    speed, along = math.sqrt(state.velocity[0] ** 2 + state.velocity[1] ** 2), _progress(state)
    steering = _steering_for(state, along + (_LOOK_AHEAD + _LOOK_AHEAD_SECONDS * speed) / TILE_LENGTH)
    spare_speed = _safe_speed(state, int(along), world.rules.road_grip) - speed
    brake = min(max(-_BRAKE_GAIN * spare_speed, 0.0), _MOST_BRAKE)
    if world.rules.continuous:
        gas = max(min(_GAS_GAIN * spare_speed, _traction(state, speed, world.rules.road_grip), 1.0), 0.0)
        action[0], action[1], action[2] = clamped(_STEERING_GAIN * steering, 0.4), 2 * gas - 1, 2 * brake - 1
        return
    side, turned = (RIGHT, -state.wheel_angles[0]) if steering > 0.0 else (LEFT, state.wheel_angles[0])
    if brake > _LEAST_BRAKE:
        action[0] = BRAKE
    elif _TAPPING_GAIN * abs(steering) > max(_LEAST_TAP, turned):
        action[0] = side
    else:
        action[0] = GAS if spare_speed > 0.0 else COAST


def _progress(state: Record) -> float:
    """How many tiles along the track the car is. Where two stretches are near, it is on the one that runs its way."""
    cosine, sine = math.cos(state.angle), math.sin(state.angle)
    nearest, least = 0, math.inf
    for tile in range(state.tile_count):
        point = state.track[tile]
        cost = (point[0] - state.x) ** 2 + (point[1] - state.y) ** 2
        cost -= _WRONG_WAY_COST * (point[2] * cosine + point[3] * sine)
        if cost < least:
            nearest, least = tile, cost
    return state.tile_count + nearest + clamped(ahead_of(state.track[nearest], (state.x, state.y)) / TILE_LENGTH, 1.0)


def _steering_for(state: Record, along: float) -> float:
    """The angle of the front wheels that would roll the car in an arc to the middle of the road, this far along."""
    before, after = state.track[int(along) % state.tile_count], state.track[int(along + 1) % state.tile_count]
    share = along - int(along)
    x, y = before[0] + share * (after[0] - before[0]) - state.x, before[1] + share * (after[1] - before[1]) - state.y
    return 2 * _WHEELBASE * (x * math.cos(state.angle) + y * math.sin(state.angle)) / (x * x + y * y + 1e-9)


def _safe_speed(state: Record, tile: int, grip: float) -> float:
    """The most from which it can slow down for every bend ahead."""
    square = (1.1 * MAX_SPEED) ** 2
    for ahead in range(-(_BEND_TILES // 2), _PLANNED_TILES):
        before = state.track[(tile + ahead) % state.tile_count]
        after = state.track[(tile + ahead + _BEND_TILES) % state.tile_count]
        curvature = math.sqrt((after[2] - before[2]) ** 2 + (after[3] - before[3]) ** 2) / (_BEND_TILES * TILE_LENGTH)
        square = min(square, grip * (_CORNERING / (curvature + 1e-9) + 2 * _BRAKING * TILE_LENGTH * max(ahead, 0)))
    return math.sqrt(square)


def _traction(state: Record, speed: float, grip: float) -> float:
    """The gas that the rear tyres can take: less as they spin, and as cornering uses up their grip."""
    wheelspin = WHEEL_RADIUS * max(state.wheel_speeds[2], state.wheel_speeds[3]) - speed
    return min(1.0 - wheelspin / _MOST_WHEELSPIN, 1.5 - abs(state.spin) * speed / (0.75 * _CORNERING * grip))

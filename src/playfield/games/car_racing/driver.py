"""The scripted driver: it steers for a point up the road, as fast as the bends ahead allow. It remembers nothing."""

import math

import numpy as np

from playfield.games.car_racing.car import MAX_SPEED, WHEEL_PLACES
from playfield.games.car_racing.rules import BRAKE, COAST, GAS, LEFT, RIGHT
from playfield.games.car_racing.track import TILE_LENGTH
from playfield.kit.game import Record, World
from playfield.kit.geometry import clamped
from playfield.spec.steps import Array

_WHEELBASE = float(WHEEL_PLACES[0, 1] - WHEEL_PLACES[-1, 1])
K = np.array([6.0, 0.16, 150.0, 120.0, 1.0, 0.1, 0.03, 1.0, 5.0, 0.04, 3.0, 0.0])


def drive(state: Record, world: World, player: int, action: Array) -> None:
    drive_k(state, world, action, K)


def drive_k(state: Record, world: World, action: Array, k: Array) -> None:
    speed = math.sqrt(state.velocity[0] ** 2 + state.velocity[1] ** 2)
    along = _progress(state)
    x, y = _point_at(state, along + (k[0] + k[1] * speed) / TILE_LENGTH)
    x, y = x - state.x, y - state.y
    cosine, sine = math.cos(state.angle), math.sin(state.angle)
    curvature = 2 * (x * cosine + y * sine) / (x * x + y * y + 1e-9)
    steering = clamped(k[4] * _WHEELBASE * curvature + k[11] * 0.01 * (state.spin + curvature * speed), 0.4)
    spare = _safe_speed(state, int(along), k[2], k[3]) - speed
    if world.rules.continuous:
        wheelspin = 0.54 * max(state.wheel_speeds[2], state.wheel_speeds[3]) - speed
        gas = min(spare * k[5], k[7] * (1.0 - abs(state.spin) * speed / (50 * k[10])), 1.0 - wheelspin / (2 * k[8]))
        action[0] = steering
        action[1] = 2 * min(max(gas, 0.0), 1.0) - 1
        action[2] = 2 * min(max(-spare * k[6], 0.0), 0.6) - 1
    else:
        angle = -state.wheel_angles[0]
        if spare < -k[8]:
            action[0] = BRAKE
        elif steering > k[9] and steering > angle + k[6] - 0.03:
            action[0] = RIGHT
        elif steering < -k[9] and steering < angle - k[6] + 0.03:
            action[0] = LEFT
        else:
            action[0] = GAS if spare > 0.0 else COAST


def _progress(state: Record) -> float:
    """How many tiles along the track the car is. Where two stretches are near, it is on the one that runs its way."""
    cosine, sine = math.cos(state.angle), math.sin(state.angle)
    nearest, least = 0, math.inf
    for tile in range(state.tile_count):
        point = state.track[tile]
        cost = (point[0] - state.x) ** 2 + (point[1] - state.y) ** 2 - 30.0 * (point[2] * cosine + point[3] * sine)
        if cost < least:
            nearest, least = tile, cost
    point = state.track[nearest]
    ahead = (state.y - point[1]) * point[2] - (state.x - point[0]) * point[3]
    return state.tile_count + nearest + clamped(ahead / TILE_LENGTH, 1.0)


def _point_at(state: Record, along: float) -> tuple[float, float]:
    before, after = state.track[int(along) % state.tile_count], state.track[int(along + 1) % state.tile_count]
    share = along - int(along)
    return before[0] + share * (after[0] - before[0]), before[1] + share * (after[1] - before[1])


def _safe_speed(state: Record, tile: int, cornering: float, braking: float) -> float:
    """The most from which it can slow down for every bend ahead."""
    square = (1.1 * MAX_SPEED) ** 2
    for ahead in range(16):
        before = state.track[(tile + ahead - 2) % state.tile_count]
        after = state.track[(tile + ahead + 3) % state.tile_count]
        bend = math.sqrt((after[2] - before[2]) ** 2 + (after[3] - before[3]) ** 2) / (5 * TILE_LENGTH)
        square = min(square, cornering / (bend + 1e-9) + 2 * braking * TILE_LENGTH * max(ahead - 2, 0))
    return math.sqrt(square)

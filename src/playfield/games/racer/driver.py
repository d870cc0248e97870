"""The scripted driver: flat out towards a point further up the road, pointing the car into its slide."""

import math

from playfield.games.racer.rules import NEUTRAL, OBSTACLE_HALF_SIZE
from playfield.games.racer.tracks import station_at
from playfield.kit.game import TICK, Record, World
from playfield.kit.geometry import turned
from playfield.spec.steps import Array

_LOOK_AHEAD = 12.0
_SLIDE_CORRECTION = 1.2  # how much of its velocity the car steers against
_STEERING_TICKS = 4.0  # how soon it tries to face the right way
_DODGING_LOOK_AHEAD = 4.0
_DODGING_SPEED = 12.0


def drive(car: Record, world: World, player: int, action: Array) -> None:
    rules, tracks = world.rules, world.levels
    kept = 1.0 - rules.damping * TICK
    top_speed = max((rules.acceleration * kept - rules.friction) / (1.0 - kept), 1.0)
    along = _progress(car, world)
    dodging, aside = _way_past_obstacles(car, world, along)
    look_ahead = _DODGING_LOOK_AHEAD if dodging else _LOOK_AHEAD * min(tracks.shapes[car.track].width / 10.0, 1.0)
    speed = min(_DODGING_SPEED, top_speed) if dodging else top_speed

    x, z, forward_x, forward_z = station_at(tracks, car.track, along + look_ahead)
    way_x, way_z = x + aside * forward_z - car.x, z - aside * forward_x - car.z
    scale = (1.0 + _SLIDE_CORRECTION) * speed / (math.hypot(way_x, way_z) + 1e-9)
    push_x, push_z = (
        way_x * scale - _SLIDE_CORRECTION * car.velocity_x,
        way_z * scale - _SLIDE_CORRECTION * car.velocity_z,
    )
    right, ahead = turned(push_x, push_z, car.heading_z, -car.heading_x)
    steering = math.atan2(right, ahead) / (math.radians(rules.turn_rate) * TICK * _STEERING_TICKS)
    throttle = max(ahead / top_speed, 0.2) if dodging or ahead < 0.0 else 1.0
    action[0] = NEUTRAL + round(NEUTRAL * min(throttle, 1.0))
    action[1] = NEUTRAL + round(NEUTRAL * min(max(steering, -1.0), 1.0))


def _progress(car: Record, world: World) -> float:
    """How far along the track the car is: the nearest point of the centre line round its next checkpoint."""
    distances = world.levels.checkpoint_distances[car.track]
    along = distances[max(car.checkpoints - 1, 0)] - 8.0
    best, nearest = along, math.inf
    while along < distances[min(car.checkpoints, len(distances) - 1)] + 4.0:
        x, z, forward_x, forward_z = station_at(world.levels, car.track, along)
        distance = (car.x - x) ** 2 + (car.z - z) ** 2
        if distance < nearest:
            best, nearest = along + (car.x - x) * forward_x + (car.z - z) * forward_z, distance
        along += 1.0
    return best


def _way_past_obstacles(car: Record, world: World, along: float) -> tuple[bool, float]:
    """Whether an obstacle is coming, and the middle of the wider gap beside it, measured to the right."""
    for index in range(world.rules.obstacles):
        distance, aside = car.obstacles[index, 4] - along, car.obstacles[index, 5]
        if -OBSTACLE_HALF_SIZE < distance < 16.0:
            wall = math.copysign(world.levels.shapes[car.track].width / 2, -aside)
            return True, (wall + aside + math.copysign(OBSTACLE_HALF_SIZE, wall)) / 2
    return False, 0.0

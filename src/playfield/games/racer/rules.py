"""How the car starts, moves, collides and scores."""

import math

import numpy as np

from playfield.games.racer.parameters import MAX_OBSTACLES
from playfield.games.racer.tracks import CHECKPOINTS, OBSTACLE_FREE, OPEN_START, obstacle_places, station_at
from playfield.kit.game import ENDED, PLAYING, TICK, Record, World
from playfield.kit.geometry import offset_from_segment, squared_distance_to_segment, turned, wrapped
from playfield.kit.random import integer, uniform
from playfield.kit.rays import nearby
from playfield.spec.steps import Array

NEUTRAL = 5  # each branch's choices run from full reverse or left (0) to full ahead or right (10)
RAYS = 16
HALF_WIDTH, HALF_LENGTH = 0.5, 0.75
OBSTACLE_HALF_SIZE = 1.5
_CAR_RADIUS = math.hypot(HALF_WIDTH, HALF_LENGTH)
_LONGEST_MOVE = 0.45  # under HALF_WIDTH, so the car's centre never crosses a wall

FIELDS = [
    ("track", "i4"),
    ("x", "f4"),
    ("z", "f4"),
    ("velocity_x", "f4"),
    ("velocity_z", "f4"),
    ("angle", "f4"),  # radians clockwise from +z
    ("heading_x", "f4"),
    ("heading_z", "f4"),
    ("clearance", "f4"),  # nothing solid is nearer to the centre than this
    ("touching", "?"),
    ("checkpoints", "i4"),  # collected so far
    ("waited", "i4"),  # ticks since the last
    ("finished", "?"),
    ("score", "f8"),
    # Each ray's direction, and 1 / distance to the nearest wall, wanted checkpoint and other checkpoint.
    ("rays_x", "f4", (RAYS,)),
    ("rays_z", "f4", (RAYS,)),
    ("wall_nearness", "f4", (RAYS,)),
    ("wanted_nearness", "f4", (RAYS,)),
    ("other_nearness", "f4", (RAYS,)),
    ("obstacles", "f4", (MAX_OBSTACLES, 6)),  # x, z, forward x, forward z, distance along the track, and to its right
]


def reset(car: Record, world: World) -> None:
    rules, tracks = world.rules, world.levels
    choice = tracks.choices[integer(car, len(tracks.choices))]
    car.track = choice[0] + (car.level - rules.first_level) % choice[1]
    shape = tracks.shapes[car.track]

    start = 0.0 if shape.closed else OPEN_START
    behind = uniform(car, rules.spawn_nearest, rules.spawn_farthest)
    x, z, forward_x, forward_z = station_at(tracks, car.track, start - behind)
    aside = uniform(car, -1.0, 1.0) * min(rules.spawn_aside, shape.width / 2 - 1.0)
    car.x, car.z = x + aside * forward_z, z - aside * forward_x
    _face(car, math.atan2(forward_x, forward_z) + math.radians(uniform(car, -1.0, 1.0) * rules.spawn_angle))
    _place_obstacles(car, world)


def step(car: Record, world: World, actions: Array, rewards: Array) -> int:
    rules = world.rules
    _drive(car, rules, (actions[0, 0] - NEUTRAL) / NEUTRAL, (actions[0, 1] - NEUTRAL) / NEUTRAL)
    reached = _move(car, world)

    reward, status = rules.step_reward, PLAYING
    if car.touching:
        reward += rules.wall_reward
    car.waited = 0 if reached else car.waited + 1
    car.checkpoints += reached
    if car.checkpoints == CHECKPOINTS:
        car.finished = True
        reward, status = reward + rules.finish_reward, ENDED
    elif reached:
        reward += rules.checkpoint_reward
    elif car.waited >= round(rules.timeout / TICK):
        reward, status = reward + rules.timeout_reward, ENDED
    rewards[0] += reward
    car.score += reward
    return status


def obstacle_side(obstacle: Array, side: int) -> tuple[float, float, float, float]:
    """One of an obstacle's four sides, as a segment."""
    out_x, out_z = obstacle[2] * np.float32(OBSTACLE_HALF_SIZE), obstacle[3] * np.float32(OBSTACLE_HALF_SIZE)
    for _ in range(side):
        out_x, out_z = out_z, -out_x
    x, z = obstacle[0] + out_x, obstacle[1] + out_z
    return x - out_z, z + out_x, x + out_z, z - out_x


def obstacle_within(car: Record, obstacle: Array, reach: float) -> bool:
    return (obstacle[0] - car.x) ** 2 + (obstacle[1] - car.z) ** 2 < (reach + 1.5 * OBSTACLE_HALF_SIZE) ** 2


def _face(car: Record, angle: float) -> None:
    car.angle = wrapped(angle)
    car.heading_x, car.heading_z = math.sin(car.angle), math.cos(car.angle)


def _place_obstacles(car: Record, world: World) -> None:
    shape = world.levels.shapes[car.track]
    places, placed = obstacle_places(shape.length), 0
    for place in range(places):
        if integer(car, places - place) >= world.rules.obstacles - placed:  # every set of places is as likely
            continue
        along = OBSTACLE_FREE + (place + 0.5) * (shape.length - 2 * OBSTACLE_FREE) / places
        aside = uniform(car, -1.0, 1.0) * (shape.width / 2 - OBSTACLE_HALF_SIZE)
        x, z, forward_x, forward_z = station_at(world.levels, car.track, along)
        obstacle = car.obstacles[placed]
        obstacle[0], obstacle[1] = x + aside * forward_z, z - aside * forward_x
        obstacle[2], obstacle[3], obstacle[4], obstacle[5] = forward_x, forward_z, along, aside
        placed += 1


def _drive(car: Record, rules: Record, throttle: float, steering: float) -> None:
    if car.velocity_x**2 + car.velocity_z**2 > rules.turning_speed**2:
        _face(car, car.angle + steering * math.radians(rules.turn_rate) * TICK)
    kept = 1.0 - rules.damping * TICK
    velocity_x = (car.velocity_x + rules.acceleration * throttle * car.heading_x) * kept
    velocity_z = (car.velocity_z + rules.acceleration * throttle * car.heading_z) * kept
    speed = math.sqrt(velocity_x**2 + velocity_z**2)
    kept = 1.0 - rules.friction / speed if speed > rules.friction else 0.0
    car.velocity_x, car.velocity_z = velocity_x * kept, velocity_z * kept


def _move(car: Record, world: World) -> bool:
    """Move for a tick, sliding along whatever is in the way. Returns whether the next checkpoint was reached."""
    checkpoint = world.levels.checkpoints.segments[car.track * CHECKPOINTS + car.checkpoints]
    distance = math.sqrt(car.velocity_x**2 + car.velocity_z**2) * TICK
    moves = int(distance / _LONGEST_MOVE) + 1
    car.touching = reached = False
    for _ in range(moves):
        x, z = car.x, car.z
        car.x += car.velocity_x * TICK / moves
        car.z += car.velocity_z * TICK / moves
        car.clearance -= distance / moves
        if car.clearance < _CAR_RADIUS:
            _collide(car, world)
            if car.touching and world.rules.obstacles and _is_squeezed(car, world, x, z):
                car.x, car.z, car.velocity_x, car.velocity_z = x, z, 0.0, 0.0
        reached |= squared_distance_to_segment(car.x, car.z, checkpoint) <= world.rules.checkpoint_reach**2
    return reached


def _collide(car: Record, world: World) -> None:
    walls, reach = world.levels.walls, world.rules.ray_length
    car.clearance = reach
    for index in range(world.rules.obstacles):
        if obstacle_within(car, car.obstacles[index], reach):
            for side in range(4):
                x0, z0, x1, z1 = obstacle_side(car.obstacles[index], side)
                _push_out(car, x0, z0, x1, z1)
    for index in nearby(walls, car.track, car.x, car.z):  # last, so that an obstacle can't push the car into a wall
        wall = walls.segments[index]
        _push_out(car, wall[0], wall[1], wall[2], wall[3])
    if car.touching:
        car.clearance = 0.0


def _is_squeezed(car: Record, world: World, from_x: float, from_z: float) -> bool:
    """Whether an obstacle has pushed the car through a wall, or a wall to within a move of an obstacle."""
    squeezed = math.hypot(car.x - from_x, car.z - from_z) > 2 * _LONGEST_MOVE
    for index in range(world.rules.obstacles):
        if obstacle_within(car, car.obstacles[index], _LONGEST_MOVE):
            for side in range(4):
                x0, z0, x1, z1 = obstacle_side(car.obstacles[index], side)
                away_x, away_z = offset_from_segment(car.x, car.z, x0, z0, x1, z1)
                squeezed |= math.hypot(away_x, away_z) < _LONGEST_MOVE
    return squeezed


def _push_out(car: Record, x0: float, z0: float, x1: float, z1: float) -> None:
    away_x, away_z = offset_from_segment(car.x, car.z, x0, z0, x1, z1)
    distance = math.sqrt(away_x * away_x + away_z * away_z)
    car.clearance = min(car.clearance, distance)
    if distance >= _CAR_RADIUS or distance == 0.0:
        return
    away_x, away_z = away_x / distance, away_z / distance
    sideways, lengthways = turned(away_x, away_z, car.heading_z, -car.heading_x)
    depth = HALF_WIDTH * abs(sideways) + HALF_LENGTH * abs(lengthways) - distance
    if depth > 0.0:
        car.touching = True
        car.x += away_x * depth
        car.z += away_z * depth
        closing = min(car.velocity_x * away_x + car.velocity_z * away_z, 0.0)
        car.velocity_x -= closing * away_x
        car.velocity_z -= closing * away_z

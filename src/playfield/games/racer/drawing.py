"""The racer's picture: the race seen from above the car, what the car senses, and a dashboard."""

import math

import numpy as np

from playfield.games.racer.rules import OBSTACLE_HALF_SIZE, RAYS
from playfield.games.racer.scenery import SHADOW, WHITE, draw_grass, draw_objects, draw_road
from playfield.games.racer.tracks import CHECKPOINTS, Tracks
from playfield.kit.compiling import borrowed
from playfield.kit.game import TICK, Record, World
from playfield.kit.geometry import turned
from playfield.kit.hud import corner_map
from playfield.kit.scene import LEFT, RIGHT, TOP, Scene, box, camera, disc, faded, in_view, line, pin, text, unpin
from playfield.spec.steps import Array

COLLECTED, NEXT, TO_COME = 0x4ADE80, 0xFFD23F, 0x8FB8FF
PAINT, WALL_RAY, SPARK = 0xFF4B33, 0x5EE6FF, 0xFFB02E
CAMERAS = "North up", "Turning", "Wide"
_TURNING, _WIDE = 1, 2
_GHOST = 0xE8F4FF
_INK, _GLASS, _DIM = 0x14171D, 0x16283C, 0x9FB0C3
_PANEL = faded(0x10151F, 0.93)

# Models are boxes of (x, z, width, length, colour, corner radius), facing +z.
_CAR = np.array(
    [
        *[(x, z, 0.3, 0.5, 0x0B0D11, 0.09) for x in (-0.54, 0.54) for z in (-0.6, 0.62)],
        (0.0, 0.0, 1.14, 2.2, PAINT, 0.36),
        (0.0, 0.0, 0.24, 2.18, WHITE, 0.0),
        (0.0, -0.1, 0.88, 1.16, _GLASS, 0.26),
        (0.0, -0.2, 0.8, 0.56, PAINT, 0.1),
        (0.0, -0.2, 0.24, 0.56, WHITE, 0.0),
        *[(x, 0.93, 0.22, 0.16, 0xFFF3B0, 0.07) for x in (-0.33, 0.33)],
        (0.0, -1.04, 1.3, 0.24, 0xC22A19, 0.06),
    ]
)
_SIDE = 2 * OBSTACLE_HALF_SIZE
_OBSTACLE = np.array(
    [
        (0.0, 0.0, _SIDE, _SIDE, 0x8A5226, 0.08),
        *[(x, 0.0, 0.56, _SIDE - 0.5, 0xD99A50, 0.0) for x in (-0.96, -0.32, 0.32, 0.96)],
        *[(0.0, z, _SIDE - 0.2, 0.4, 0xEDB56C, 0.04) for z in (-1.2, 0.0, 1.2)],
    ]
)
_MAP_LINES = 300
_COUNT = f"{{}}/{CHECKPOINTS}"


def draw(car: Record, world: World, scene: Scene) -> None:
    tracks, x, z = borrowed(world.levels), np.float64(car.x), np.float64(car.z)
    width, closed = np.float64(tracks.shapes[car.track].width), tracks.shapes[car.track].closed
    stations = _stations_of(car, tracks)
    checkpoints = tracks.checkpoints.segments[car.track * CHECKPOINTS : (car.track + 1) * CHECKPOINTS]

    span, angle = max(28.0, 0.9 * width) * (2.0 if scene.viewpoint == _WIDE else 1.0), 0.0
    if scene.viewpoint == _TURNING:
        angle = np.float64(car.angle)
        x, z = x + 0.25 * span * math.sin(angle), z + 0.25 * span * math.cos(angle)
    camera(scene, x, z, span, angle)
    draw_grass(scene, x, z)
    draw_road(scene, stations, width, closed)
    draw_objects(scene, stations, width, x, z)
    _draw_chequers(scene, checkpoints[0 if closed else CHECKPOINTS - 1], width)
    _draw_checkpoints(scene, checkpoints, car.checkpoints)
    for index in range(world.rules.obstacles):
        obstacle = car.obstacles[index]
        _draw_model(scene, _OBSTACLE, obstacle[0], obstacle[1], math.atan2(obstacle[2], obstacle[3]), _SIDE, _SIDE)
    if scene.senses:
        _draw_rays(scene, car, world.rules.ray_length)
    _draw_streaks(scene, car)
    _draw_model(scene, _CAR, car.x, car.z, car.angle, 1.3, 2.2)
    if car.touching:
        _draw_sparks(scene, car)
    _draw_dashboard(scene, car)
    _draw_map(scene, car, stations)


def draw_rival(car: Record, rival: Record, world: World, scene: Scene) -> None:
    unpin(scene)
    for part in _CAR:
        right, up = turned(part[0], part[1], math.cos(rival.angle), math.sin(rival.angle))
        colour = faded(_GHOST if part[4] == PAINT else int(part[4]), 0.6)
        box(scene, rival.x + right, rival.z + up, part[2], part[3], colour, rival.angle, part[5])
    x, z, scale, _, _ = corner_map(_stations_of(car, world.levels))
    pin(scene, RIGHT, TOP)
    _draw_marker(scene, x + rival.x * scale, z + rival.z * scale, 0.7, _GHOST, _INK)


def _stations_of(car: Record, tracks: Tracks) -> Array:
    return tracks.stations[tracks.first_station[car.track] : tracks.first_station[car.track + 1]]


def _draw_model(scene: Scene, parts: Array, x: float, z: float, angle: float, width: float, length: float) -> None:
    box(scene, x + width / 8, z - width / 7, width, length, SHADOW, angle, 0.3)
    for part in parts:
        right, up = turned(part[0], part[1], math.cos(angle), math.sin(angle))
        box(scene, x + right, z + up, part[2], part[3], int(part[4]), angle, part[5])


def _draw_marker(scene: Scene, x: float, z: float, radius: float, colour: int, rim: int) -> None:
    disc(scene, x, z, 1.4 * radius, rim)
    disc(scene, x, z, radius, colour)


def _draw_chequers(scene: Scene, across: Array, width: float) -> None:
    columns = int(width / 0.7)
    step_x, step_z = (across[2] - across[0]) / columns, (across[3] - across[1]) / columns
    for column in range(columns):
        for row in range(-1, 2):
            x = across[0] + (column + 0.5) * step_x - row * step_z
            z = across[1] + (column + 0.5) * step_z + row * step_x
            colour = WHITE if (row + column) % 2 else _INK
            box(scene, x, z, width / columns, width / columns, colour, np.float64(math.atan2(step_x, step_z)), 0.0)


def _draw_checkpoints(scene: Scene, checkpoints: Array, collected: int) -> None:
    for index in range(CHECKPOINTS):
        x0, z0, x1, z1 = checkpoints[index, 0], checkpoints[index, 1], checkpoints[index, 2], checkpoints[index, 3]
        if not in_view(scene, x0, z0, math.hypot(x1 - x0, z1 - z0) + 1.0):
            continue
        colour = COLLECTED if index < collected else NEXT if index == collected else TO_COME
        if colour == NEXT:
            line(scene, x0, z0, x1, z1, 1.3, faded(NEXT, 0.2))
        line(scene, x0, z0, x1, z1, 0.36 if colour == NEXT else 0.16, faded(colour, 1.0 if colour == NEXT else 0.55))
        for x, z in ((x0, z0), (x1, z1)):
            _draw_marker(scene, np.float64(x), np.float64(z), 0.36, colour, _INK)


def _draw_rays(scene: Scene, car: Record, length: float) -> None:
    """Each ray ends at its wall. A dot on its way marks the checkpoint that it sees: yellow for one that pays."""
    x, z = np.float64(car.x), np.float64(car.z)
    for ray in range(RAYS - 1):  # the last is the first again
        way_x, way_z = car.rays_x[ray], car.rays_z[ray]
        hit = car.wall_nearness[ray] * length > 1.0
        wall = 1.0 / car.wall_nearness[ray] if hit else length
        line(scene, x, z, x + way_x * wall, z + way_z * wall, 0.08, faded(WALL_RAY, 0.7 if hit else 0.3))
        if hit:
            disc(scene, x + way_x * wall, z + way_z * wall, 0.22, WALL_RAY)
        nearness = max(car.wanted_nearness[ray], car.other_nearness[ray])
        if nearness * length > 1.0:
            colour = NEXT if car.wanted_nearness[ray] > car.other_nearness[ray] else WHITE
            seen = 1.0 / nearness
            if seen > wall:  # checkpoint rays pass through walls
                line(
                    scene,
                    x + way_x * wall,
                    z + way_z * wall,
                    x + way_x * seen,
                    z + way_z * seen,
                    0.06,
                    faded(colour, 0.4),
                )
            _draw_marker(scene, x + way_x * seen, z + way_z * seen, 0.19, colour, _INK)


def _draw_streaks(scene: Scene, car: Record) -> None:
    """They trail the rear wheels, and show the car's speed and slide."""
    for side in (-0.5, 0.5):
        right, up = turned(side, -0.6, car.heading_z, car.heading_x)
        x, z = car.x + right, car.z + up
        for seconds in (0.03, 0.06, 0.1):
            line(scene, x, z, x - car.velocity_x * seconds, z - car.velocity_z * seconds, 0.22, faded(WHITE, 0.13))


def _draw_sparks(scene: Scene, car: Record) -> None:
    """Where the shortest wall ray ends."""
    ray = 0
    for other in range(RAYS):
        ray = other if car.wall_nearness[other] > car.wall_nearness[ray] else ray
    distance = 1.0 / max(car.wall_nearness[ray], 1.0)
    x, z = car.x + car.rays_x[ray] * distance, car.z + car.rays_z[ray] * distance
    disc(scene, x, z, 1.9, faded(PAINT, 0.35))
    for spark in range(11):
        angle, reach = 2.4 * spark + car.steps, 1.2 + 0.3 * ((spark + car.steps) % 5)
        way_x, way_z = reach * math.sin(angle), reach * math.cos(angle)
        line(scene, x + way_x / 2, z + way_z / 2, x + way_x, z + way_z, 0.18, SPARK if spark % 2 else NEXT)
    _draw_marker(scene, x, z, 0.3, WHITE, SPARK)


def _draw_dashboard(scene: Scene, car: Record) -> None:
    speed = np.float64(math.hypot(car.velocity_x, car.velocity_z))
    pin(scene, LEFT, TOP)
    box(scene, 27.0, -12.5, 48.0, 19.0, _PANEL, 0.0, 2.2)
    for share, colour in ((1.0, faded(WHITE, 0.18)), (car.checkpoints / CHECKPOINTS, COLLECTED)):
        box(scene, 6.0 + 21.0 * share, -19.3, 42.0 * share, 1.0, colour, 0.0, 0.5)
    for words, x, z, height, colour, align, number, decimals in (
        ("SCORE", 6.0, -6.3, 1.8, _DIM, LEFT, 0.0, 0),
        ("{}", 6.0, -10.6, 3.7, WHITE, LEFT, car.score, 1),
        ("TIME", 24.5, -6.3, 1.8, _DIM, LEFT, 0.0, 0),
        ("{}", 24.5, -10.6, 3.7, WHITE, LEFT, car.steps * TICK, 1),
        ("SPEED", 48.0, -6.3, 1.8, _DIM, RIGHT, 0.0, 0),
        ("{}", 48.0, -10.6, 3.7, SPARK if car.touching else WHITE, RIGHT, speed, 0),
        ("CHECKPOINTS", 6.0, -16.3, 1.8, _DIM, LEFT, 0.0, 0),
        (_COUNT, 48.0, -16.2, 2.3, WHITE, RIGHT, np.float64(car.checkpoints), 0),
    ):
        text(scene, words, x, z, height, colour, align, number, decimals)


def _draw_map(scene: Scene, car: Record, stations: Array) -> None:
    x, z, scale, width, height = corner_map(stations)
    pin(scene, RIGHT, TOP)
    box(scene, -3.0 - width / 2, -3.0 - height / 2, width, height, _PANEL, 0.0, 2.2)

    last = len(stations) - 1
    lines = min(last // 3, _MAP_LINES)
    for index in range(lines):
        here, ahead = stations[index * last // lines], stations[(index + 1) * last // lines]
        colour = COLLECTED if index * CHECKPOINTS < (car.checkpoints - 1) * lines else _DIM
        line(scene, x + here[0] * scale, z + here[1] * scale, x + ahead[0] * scale, z + ahead[1] * scale, 1.1, colour)
    _draw_marker(scene, x + car.x * scale, z + car.z * scale, 1.0, PAINT, WHITE)

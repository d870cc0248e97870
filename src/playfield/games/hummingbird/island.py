"""An island's scenery and plants. The level fixes where they stand, and each episode turns and tilts the plants."""

import math

import numpy as np

from playfield.games.hummingbird.parameters import MAX_CLUSTERS, MAX_PLANTS, PLANTS_IN_A_CLUSTER
from playfield.kit.game import Record
from playfield.kit.random import draw_from_level, uniform
from playfield.kit.vectors import Vector, dot, facing, minus, moved, rotated, scaled, store, vector

CEILING = 8.0
# Everything solid but the petals and the trunk is a ball. The trunk rises from the ground into the first.
CROWN, FIRST_ROCK, FIRST_BUSH, BALLS = 0, 1, 6, 14
TRUNK_RADIUS = 0.3
FLOWERS_ON_A_PLANT = 3
MAX_FLOWERS = FLOWERS_ON_A_PLANT * MAX_PLANTS
CLUSTER_REACH = 0.9  # from a cluster's centre to the farthest edge of its petals

UP = (0.0, 1.0, 0.0)
_FLOWER_HEIGHTS = (1.45, 1.65, 1.85)
_FLOWER_PITCHES = (math.radians(50), math.radians(50), math.radians(-24))
_STALK = 0.12  # from the stem to the nectar
_FLOWER_GAP = 0.2  # leaves the bird room between any two
_CLUSTER_GAP = 1.3
_TRIES = 100

BALL = np.dtype([("centre", "f4", (3,)), ("radius", "f4")], align=True)
CLUSTER = np.dtype([("centre", "f4", (3,)), ("first_flower", "i2"), ("end_flower", "i2")], align=True)
PLANT = np.dtype([("foot", "f4", (3,)), ("stem", "f4", (3,))], align=True)  # the stem is a unit vector
FLOWER = np.dtype([("centre", "f4", (3,)), ("axis", "f4", (3,)), ("nectar", "f4")], align=True)  # the axis points out
FIELDS = [
    ("balls", BALL, (BALLS,)),
    ("clusters", CLUSTER, (MAX_CLUSTERS,)),
    ("plants", PLANT, (MAX_PLANTS,)),
    ("flowers", FLOWER, (MAX_FLOWERS,)),  # plant p has 3p, 3p + 1 and 3p + 2
]


def build_island(island: Record, rules: Record) -> None:
    own = draw_from_level(island)
    _place_scenery(island, rules)
    _place_clusters(island, rules)
    island.random = own
    for plant in range(rules.plants):
        for _ in range(_TRIES):
            _turn_plant(island, rules, plant)
            if not _is_crowded(island, plant):
                break


def petals_of(flower: Record, rules: Record) -> Vector:
    """The centre of a flower's solid disc."""
    return moved(vector(flower.centre), vector(flower.axis), -rules.petal_setback)


def _anywhere(island: Record, nearest: float, farthest: float) -> Vector:
    """A point on the ground, spread evenly over a ring."""
    return scaled(facing(uniform(island, 0.0, math.tau), 0.0), math.sqrt(uniform(island, nearest**2, farthest**2)))


def _level_distance(point: Vector, other: Vector) -> float:
    return math.sqrt((point[0] - other[0]) ** 2 + (point[2] - other[2]) ** 2)


def _room_among_scenery(island: Record, place: Vector, balls: int) -> float:
    """Seen from above, how far `place` is from the trunk and the first so many balls."""
    room = math.inf
    for index in range(balls):
        radius = TRUNK_RADIUS if index == CROWN else island.balls[index].radius
        room = min(room, _level_distance(place, vector(island.balls[index].centre)) - radius)
    return room


def _place_scenery(island: Record, rules: Record) -> None:
    placed = 0
    while placed < BALLS:
        if placed == CROWN:
            radius, height = uniform(island, 1.6, 2.0), uniform(island, 4.8, 5.4)
        elif placed < FIRST_BUSH:
            radius = uniform(island, 0.5, 1.3)
            height = 0.3 * radius
        else:
            radius = uniform(island, 0.5, 0.9)
            height = 0.7 * radius
        place = _anywhere(island, 0.0, rules.diameter / 2 - radius - (2.0 if placed == CROWN else 0.3))
        if _room_among_scenery(island, place, placed) > radius + 0.3:
            store(island.balls[placed].centre, moved(place, UP, height))
            island.balls[placed].radius = radius
            placed += 1


def _place_clusters(island: Record, rules: Record) -> None:
    placed, gap = 0, _CLUSTER_GAP
    while placed < rules.clusters:
        place = _anywhere(island, 1.0, rules.diameter / 2 - 1.3)
        fits = _room_among_scenery(island, place, BALLS) > CLUSTER_REACH + 0.1
        for other in range(placed):
            fits &= _level_distance(place, vector(island.clusters[other].centre)) > gap
        gap = _CLUSTER_GAP if fits else gap - 0.001  # so that even a crowded island is finished
        if fits:
            _plant_cluster(island, rules, placed, place)
            placed += 1


def _plant_cluster(island: Record, rules: Record, index: int, place: Vector) -> None:
    cluster, turn = island.clusters[index], uniform(island, 0.0, math.tau)
    first, end = index * rules.plants // rules.clusters, (index + 1) * rules.plants // rules.clusters
    store(cluster.centre, moved(place, UP, _FLOWER_HEIGHTS[1]))
    cluster.first_flower, cluster.end_flower = FLOWERS_ON_A_PLANT * first, FLOWERS_ON_A_PLANT * end
    for plant in range(first, end):
        way = facing(turn + plant * math.tau / PLANTS_IN_A_CLUSTER + uniform(island, -0.2, 0.2), 0.0)
        store(island.plants[plant].foot, moved(place, way, uniform(island, 0.25, 0.4)))


def _turn_plant(island: Record, rules: Record, index: int) -> None:
    plant, turn = island.plants[index], uniform(island, 0.0, math.tau)
    hinge, tilt = facing(uniform(island, 0.0, math.tau), 0.0), math.radians(uniform(island, 0.0, rules.plant_tilt))
    stem = rotated(UP, hinge, tilt)
    store(plant.stem, stem)
    for which in range(FLOWERS_ON_A_PLANT):
        flower = island.flowers[FLOWERS_ON_A_PLANT * index + which]
        yaw = turn + which * math.tau / FLOWERS_ON_A_PLANT
        joint = moved(vector(plant.foot), stem, _FLOWER_HEIGHTS[which])
        store(flower.centre, moved(joint, rotated(facing(yaw, 0.0), hinge, tilt), _STALK))
        store(flower.axis, rotated(facing(yaw, _FLOWER_PITCHES[which]), hinge, tilt))
        flower.nectar = rules.flower_nectar


def _is_crowded(island: Record, plant: int) -> bool:
    """Whether one of its flowers is too near one of an earlier plant's."""
    foot, flowers = vector(island.plants[plant].foot), island.flowers
    for other in range(plant):
        apart = minus(foot, vector(island.plants[other].foot))
        if dot(apart, apart) > CLUSTER_REACH**2:
            continue
        for own in range(FLOWERS_ON_A_PLANT * plant, FLOWERS_ON_A_PLANT * (plant + 1)):
            for its in range(FLOWERS_ON_A_PLANT * other, FLOWERS_ON_A_PLANT * (other + 1)):
                apart = minus(vector(flowers[own].centre), vector(flowers[its].centre))
                if dot(apart, apart) < _FLOWER_GAP**2:
                    return True
    return False

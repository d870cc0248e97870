"""Ways to set up chase in tests, and slow, plain geometry to check it against."""

import numpy as np
import playing
import racing

from playfield.games.chase.arena import WALL_RADIUS

ATTACKER, DEFENDER, GOAL = range(3)
# A step takes the attacker 1 and the defender 0.5.
WORKED = {
    "attacker_speed": 10,
    "defender_speed": 5,
    "runner_radius": 0.5,
    "goal_radius": 1,
    "decision_ticks": 5,
    "time_limit": 30,
    "width": 40,
    "depth": 32,
    "wall_length": 10,
}


def start(count=1, seed=0, **parameters):
    return playing.start("chase", count, seed, **parameters)


def staged(attacker=(0, 0), defender=(-18, 14), goal=(18, -14), **parameters):
    """One game with the `WORKED` parameters. The middle of the arena and its edges are free of walls."""
    batch = start(**WORKED | parameters)
    place(batch, [attacker, defender, goal])
    return batch


def place(batch, points):
    pieces = batch.buffers.states["pieces"]
    pieces["x"], pieces["z"] = pieces["seen_x"], pieces["seen_z"] = np.moveaxis(points, -1, 0)


def run(batch, attacker=(0, 0), defender=(0, 0)):
    """Play one step, and return the first game's rewards."""
    return playing.play(batch, [[attacker], [defender]])[:, 0]


def positions(batch):
    """[instances, pieces, (x, z)]"""
    pieces = batch.buffers.states["pieces"]
    return np.stack([pieces["x"], pieces["z"]], axis=-1)


def apart(batch, one, other):
    points = positions(batch)
    return np.linalg.norm(points[:, one] - points[:, other], axis=1)


def room(batch, points):
    """How far each of [n, 2] points is from the nearest wall's face. Negative inside a wall or outside the arena."""
    parameters = batch.game.parameters
    to_edge = ((parameters.width / 2, parameters.depth / 2) - abs(points)).min(axis=1)
    return np.minimum(to_edge, racing.distances(points, batch.world.levels.walls).min(axis=1) - WALL_RADIUS)


def crosses_a_wall(batch, starts, ends):
    return (racing.ray_distances(starts, ends - starts, batch.world.levels.walls) <= 1).any(axis=1)


def shortest_ways(batch, starts, ends):
    """The length of the shortest way between each pair of points, for a runner and walls with no thickness."""
    walls = batch.world.levels.walls.reshape(-1, 2, 2)
    tips = (walls + 1e-6 * (walls - walls[:, ::-1])).reshape(-1, 2)
    nodes = np.concatenate([starts[:, None], ends[:, None], np.broadcast_to(tips, (len(starts), *tips.shape))], axis=1)
    first, second = np.broadcast_arrays(nodes[:, :, None], nodes[:, None])
    lengths = np.linalg.norm(first - second, axis=-1)
    lengths[crosses_a_wall(batch, first.reshape(-1, 2), second.reshape(-1, 2)).reshape(lengths.shape)] = np.inf
    for via in range(nodes.shape[1]):
        lengths = np.minimum(lengths, lengths[:, :, via, None] + lengths[:, None, via])
    return lengths[:, 0, 1]

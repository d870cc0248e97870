"""Ways to set up the hummingbird in tests, and slow, plain geometry to check it against."""

import numpy as np
import playing

from playfield.games.hummingbird.island import CEILING, CROWN, TRUNK_RADIUS

OPEN_AIR = (0.0, 4.0, 0.0)  # on a bare island


def start(count=1, seed=0, **parameters):
    return playing.start("hummingbird", count, seed, **parameters)


def bare(count=1, **parameters):
    """Islands with no scenery, and one plant whose flowers face -z from (1, 2, 0), (1, 2.3, 0) and (1, 1.6, 0)."""
    batch = start(count, clusters=1, plants=1, **parameters)
    batch.buffers.states["balls"]["centre"] = (1000, -100, 0)
    set_flowers(batch, [(1, 2, 0), (1, 2.3, 0), (1, 1.6, 0)])
    batch.buffers.states["birds"]["target"] = 0
    for player in range(len(batch.game.players)):
        place(batch, np.add(OPEN_AIR, (0, player, 0)), player=player)
    return batch


def set_flowers(batch, centres):
    states = batch.buffers.states
    states["flowers"]["centre"][:, :3], states["flowers"]["axis"][:, :3] = centres, (0, 0, -1)
    states["clusters"]["centre"][:, 0] = centres[0]


def place(batch, position, yaw=0.0, pitch=0.0, velocity=0.0, player=0):
    """Put a bird somewhere, facing `yaw` degrees clockwise from +z and `pitch` above the horizon."""
    birds, yaw, pitch = batch.buffers.states["birds"][:, player], np.radians(yaw), np.radians(pitch)
    birds["position"], birds["velocity"], birds["yaw"], birds["pitch"] = position, velocity, yaw, pitch
    birds["forward"] = axes(birds)[..., 2]
    batch.buffers.states["surroundings"]["centre"] = 1000  # so that it looks round afresh


def perch(batch, flower=0, player=0):
    """Put a bird's beak in a flower of a bare island, head on."""
    place(batch, batch.buffers.states["flowers"]["centre"][:, flower] - (0, 0, 0.04), player=player)


def fly(batch, x=0.0, y=0.0, z=0.0, pitch=0.0, yaw=0.0):
    """Play one step, and return the first bird's reward."""
    return playing.play(batch, (x, y, z, pitch, yaw))[0, 0]


def extremes(count):
    """Settings at the parameters' limits, but with no more plants than fit."""
    return [
        each | {"plants": min(each["plants"], 4 * each["clusters"])} for each in playing.extremes("hummingbird", count)
    ]


def birds_of(batch):
    return batch.buffers.states["birds"][:, : len(batch.game.players)]


def flowers_of(batch):
    return batch.buffers.states["flowers"][:, : 3 * batch.game.parameters.plants]


def petals_of(batch):
    """The centres and normals of the discs, [instances, flowers, 3]."""
    centres, normals = (flowers_of(batch)[field].astype(np.float64) for field in ("centre", "axis"))
    return centres - batch.game.parameters.petal_setback * normals, normals


def axes(birds):
    """Unity's rotation for Euler angles x (which lowers the beak) and y. Its columns are right, up and forward."""
    x, y = -birds["pitch"].astype(np.float64), birds["yaw"].astype(np.float64)
    zero, one = np.zeros_like(x), np.ones_like(x)
    about_x = [[one, zero, zero], [zero, np.cos(x), -np.sin(x)], [zero, np.sin(x), np.cos(x)]]
    about_y = [[np.cos(y), zero, np.sin(y)], [zero, one, zero], [-np.sin(y), zero, np.cos(y)]]
    return np.einsum("ij...,jk...->...ik", about_y, about_x)


def norm(vectors):
    return np.sqrt(np.einsum("...i,...i", vectors, vectors))


def room(batch, points):
    """How far each of [instances, n, 3] points is from the nearest ground, boundary or scenery. Negative inside."""
    balls, points = batch.buffers.states["balls"][:, None], points.astype(np.float64)
    to_balls = norm(points[:, :, None] - balls["centre"]) - balls["radius"]
    from_crown = points - balls["centre"][:, :, CROWN]
    to_trunk = np.where(from_crown[..., 1] < 0, norm(from_crown[..., ::2]) - TRUNK_RADIUS, np.inf)
    to_wall = batch.game.parameters.diameter / 2 - norm(points[..., ::2])
    return np.min([to_balls.min(axis=2), to_trunk, to_wall, points[..., 1], CEILING - points[..., 1]], axis=0)


def over_petals(batch, points):
    """For [instances, n, 3] points and each flower: how far before the disc's plane, and how far from its axis."""
    centres, normals = petals_of(batch)
    offsets = points[:, :, None] - centres[:, None]
    heights = (offsets * normals[:, None]).sum(axis=-1)
    return heights, np.sqrt(np.maximum(norm(offsets) ** 2 - heights**2, 0))


def clearance(batch):
    """[instances, birds]: the gap between each bird's body and the nearest solid thing."""
    parameters, positions = batch.game.parameters, birds_of(batch)["position"]
    heights, asides = over_petals(batch, positions)
    to_petals = np.hypot(heights, np.maximum(asides - parameters.petal_radius, 0))
    to_petals = np.where(flowers_of(batch)["nectar"][:, None] > 0, to_petals, np.inf).min(axis=2)
    to_rival = norm(positions - positions[:, ::-1]) - parameters.bird_radius if parameters.match else np.inf
    return np.minimum(np.minimum(room(batch, positions), to_petals), to_rival) - parameters.bird_radius

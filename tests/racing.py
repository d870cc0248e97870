"""Ways to set up and play the racer in tests, and slow, plain geometry to check it against."""

import json

import numpy as np

from playfield.envs.catalog import load_game
from playfield.kit.batch import GameBatch


def start(count=1, seed=0, **parameters):
    batch = GameBatch(load_game("racer", parameters), count)
    batch.reset(seed)
    return batch


def place(batch, x, z, degrees=90.0, speed=0.0, **fields):
    """Put every car somewhere, facing this far clockwise from +z."""
    angle = np.radians(degrees)
    heading = {"heading_x": np.sin(angle), "heading_z": np.cos(angle)}
    velocity = {"velocity_x": speed * np.sin(angle), "velocity_z": speed * np.cos(angle)}
    for name, value in {"x": x, "z": z, "angle": angle, "clearance": 0, **heading, **velocity, **fields}.items():
        batch.buffers.states[name] = value


def drive(batch, throttle=0, steering=0):
    """Play one step with controls from -5 to 5, and return the first car's reward."""
    batch.buffers.actions[0, :, 0], batch.buffers.actions[0, :, 1] = throttle + 5, steering + 5
    batch.step(restart_at_once=False)
    return batch.buffers.rewards[0, 0]


def play_scripted(batch):
    """Each car's state at the end of its first episode."""
    results, playing = batch.buffers.states.copy(), np.ones(batch.count, bool)
    while playing.any():
        batch.buffers.actions[:] = batch.scripted_actions()
        if batch.step():
            ended = playing & (batch.buffers.statuses != 0)
            results[ended] = batch.buffers.final_states[ended]
            playing &= ~ended
    return results


def write_track(folder, points, **keys):
    path = folder / "track.json"
    path.write_text(json.dumps({"points": np.asarray(points).tolist(), **keys}), encoding="utf-8")
    return str(path)


def positions(cars):
    return np.stack([cars["x"], cars["z"]], axis=-1).astype(np.float64)


def segments_of(grids, level):
    return grids.segments[grids.first_segment[level] : grids.first_segment[level + 1]].astype(np.float64)


def obstacle_sides(obstacles):
    """The [4 n, 4] sides of 3 x 3 blocks, from rows that begin with their centre and forward direction."""
    centres, forward = (obstacles[:, column] + 1j * obstacles[:, column + 1].astype(np.float64) for column in (0, 2))
    corners = centres[:, None] + 1.5 * forward[:, None] * np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j])
    return np.stack([corners, np.roll(corners, -1, axis=1)], axis=-1).view(np.float64).reshape(-1, 4)


def distances(points, segments):
    """[points, segments]: the nearer end, or the perpendicular where its foot is on the segment."""
    point = (points[:, 0] + 1j * points[:, 1])[:, None]
    first, last = segments[:, 0] + 1j * segments[:, 1], segments[:, 2] + 1j * segments[:, 3]
    local = (point - first) / (last - first)
    ends = np.minimum(abs(point - first), abs(point - last))
    return np.where((local.real > 0) & (local.real < 1), abs(local.imag * (last - first)), ends)


def ray_distances(origins, directions, segments):
    """[rays, segments]: how many of its direction's lengths each ray goes to meet each segment, or infinity."""

    def cross(a, b):
        return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]

    gap, side = segments[:, :2] - np.atleast_2d(origins)[:, None], segments[:, 2:] - segments[:, :2]
    with np.errstate(divide="ignore", invalid="ignore"):
        travel, share = (cross(gap, other) / cross(directions[:, None], side) for other in (side, directions[:, None]))
    return np.where((travel >= 0) & (share >= 0) & (share <= 1), travel, np.inf)


def enclosed(points, segments):
    """Whether each point is inside the loops that the segments make, by the even-odd rule."""
    return np.isfinite(ray_distances(points, np.array([[0.83, 0.5571]]), segments)).sum(axis=1) % 2 == 1

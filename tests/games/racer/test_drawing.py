import json

import numpy as np
import pytest

from playfield.games.racer import drawing, scenery
from playfield.games.racer.game import Racer
from playfield.games.racer.outlines import BUILT_IN
from playfield.games.racer.tracks import build_track
from playfield.kit.batch import GameBatch
from playfield.kit.compiling import compiled

WIDTH, HEIGHT = 480, 280
PIXELS_PER_UNIT = 10
ASPHALT = 0x3B414D


def race(steps, **parameters):
    batch = GameBatch(Racer(Racer.Parameters(**parameters)), 1)
    batch.reset(0)
    drive(batch, steps)
    return batch


def drive(batch, steps):
    for _ in range(steps):
        batch.buffers.actions[:] = batch.scripted_actions()
        batch.step()


def colours(batch):
    return batch.picture(0, WIDTH, HEIGHT) @ (65536, 256, 1)


def colours_near(batch, x, z):
    car = batch.buffers.states[0]
    row, column = HEIGHT / 2 - (z - car["z"]) * PIXELS_PER_UNIT, WIDTH / 2 + (x - car["x"]) * PIXELS_PER_UNIT
    return colours(batch)[int(row) - 3 : int(row) + 4, int(column) - 3 : int(column) + 4]


def test_drawing_repeats_and_leaves_the_race_alone():
    batch = race(100, track="test", obstacles=5)
    states, first = batch.buffers.states.tobytes(), batch.picture(0)
    batch.picture(0, 64, 64)
    assert first.shape == (540, 960, 3)
    np.testing.assert_array_equal(batch.picture(0), first)
    assert batch.buffers.states.tobytes() == states


def test_checkpoints_show_whether_they_are_collected():
    batch = race(60, track="straight")
    following = batch.buffers.states["checkpoints"][0]
    for offset, colour in [(-1, drawing.COLLECTED), (0, drawing.NEXT), (1, drawing.TO_COME)]:
        assert colour in colours_near(batch, *batch.world.levels.checkpoints.segments[following + offset, 2:])


def test_the_car_is_in_the_middle_and_its_rays_end_on_the_walls():
    batch = race(100, track="test")
    car = batch.buffers.states[0]
    assert drawing.PAINT in colours_near(batch, car["x"], car["z"])
    ray = car["wall_nearness"].argmax()
    x, z = (car[axis] + car[f"rays_{axis}"][ray] / car["wall_nearness"][ray] for axis in "xz")
    assert drawing.WALL_RAY in colours_near(batch, x, z)


def test_sparks_show_only_while_touching():
    batch = race(100, track="test")
    assert drawing.SPARK not in colours(batch)
    while not batch.buffers.states["touching"][0]:
        batch.buffers.actions[:] = (10, 7)
        batch.step()
    assert drawing.SPARK in colours(batch)[HEIGHT // 2 - 30 : HEIGHT // 2 + 30]


@pytest.mark.parametrize("name", ["test", "serpentine", "circle-left"])
def test_scattered_objects_keep_off_every_lane(name):
    stations = build_track(BUILT_IN[name]).stations
    cells = [(column, row) for column in range(-8, 40, 2) for row in range(-12, 30)]
    objects = np.array([compiled(scenery.object_in_cell)(stations, 10.0, *cell) for cell in cells])
    kinds, x, z, radii = objects[objects[:, 3] > 0].T
    gaps = np.hypot(x[:, None] - stations[:, 0], z[:, None] - stations[:, 1]).min(axis=1) - radii
    assert 6.0 < gaps.min() < 8.0
    assert {scenery.TREE, scenery.BUSH, scenery.ROCK, scenery.TYRES} <= set(kinds)


@pytest.mark.parametrize(
    "track",
    [
        "train",
        "random",
        "serpentine",
        {"points": [[0, 0], [21, 0]], "closed": False, "width": 3},
        {"points": [[0, 0], [1150, 0], [1150, 1150], [0, 1150]], "width": 50},
    ],
)
def test_every_kind_of_track_shows_road_at_every_shape_of_picture(track, tmp_path):
    if isinstance(track, dict):
        (tmp_path / "track.json").write_text(json.dumps(track))
        track = str(tmp_path / "track.json")
    batch = race(0, track=track, levels=2)
    for size in [(480, 270), (96, 96), (270, 480), (640, 120)]:
        drive(batch, 40)
        assert ASPHALT in batch.picture(0, *size) @ (65536, 256, 1)
    assert batch.picture(0, 1, 1).shape == (1, 1, 3)

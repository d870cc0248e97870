import copy

import numpy as np
import pytest

from playfield.kit.areas import EXACT
from playfield.kit.art import Art
from playfield.kit.batch import GameBatch
from playfield.kit.game import ENDED, PLAYING, Game, GameParameters, Player
from playfield.kit.poses import ZERO, X, Y, Z
from playfield.kit.scene import box, camera
from playfield.kit.solids import cuboid, perspective
from playfield.spec.behavior import ActionSpec, BehaviorSpec, Sensor

PIXELS = Sensor("pixels", (4, 20, 3), "image")


class Gauge(Game):
    """A bar grows by the first player's action, until it is 3 pixels long. Each player sees it in its own channel."""

    players = (Player("Gauge"), Player("Gauge"))
    fields = (("length", "f8"),)
    camera_samples = EXACT
    sensors = (PIXELS,)

    def behaviors(self):
        return {"Gauge": BehaviorSpec(self.sensors, ActionSpec(1))}

    @staticmethod
    def reset(state, world):
        state.length = 1.0

    @staticmethod
    def step(state, world, actions, rewards):
        state.length += actions[0, 0]
        return ENDED if state.length >= 3 else PLAYING

    @staticmethod
    def script(state, world, player, action):
        action[0] = 0.0

    @staticmethod
    def look(state, world, player, scene):
        camera(scene, 0.0, 0.0, 4.0)
        box(scene, state.length / 2, 0.5, state.length, 1.0, 0xFF0000 >> 8 * player)


def start(count=2, threads=1, **attributes):
    batch = GameBatch(type("Gauge", (Gauge,), attributes)(GameParameters()), count, threads)
    batch.reset(0)
    return batch


def lengths(images):
    """[players, instances, channels]"""
    return images.sum(axis=(2, 3)) / 255


@pytest.mark.parametrize(("samples", "expected"), [(EXACT, [1.3, 1.9]), (1, [1, 2]), (5, [1.2, 1.8])])
def test_each_player_of_each_instance_gets_its_own_picture(samples, expected):
    batch = start(camera_samples=samples)
    batch.buffers.actions[0, :, 0] = 0.28, 0.88
    batch.step()
    seen = np.eye(3)[:2, None] * np.array(expected)[:, None]
    np.testing.assert_allclose(lengths(batch.cameras.images), seen, atol=0.03)


def test_an_ending_is_pictured_beside_the_next_start():
    batch = start()
    batch.buffers.actions[0, :, 0] = 1.0, 0.5
    batch.step()
    batch.step()
    assert list(lengths(batch.cameras.images)[0, :, 0]) == [1, 2]
    assert list(lengths(batch.cameras.final_images)[0, :, 0]) == [3, 0]


def test_threads_paint_the_same_pictures():
    batches = start(3000), start(3000, threads=2)
    for actions in np.random.default_rng(0).random((6, 2, 3000, 1)):
        for batch in batches:
            batch.buffers.actions[:] = actions
            batch.step()
        np.testing.assert_array_equal(batches[0].cameras.images, batches[1].cameras.images)


def test_a_copy_of_a_batch_paints_its_own_pictures():
    batch = start()
    twin = copy.deepcopy(batch)
    twin.buffers.actions[:] = 1.0
    twin.step()
    assert [lengths(each.cameras.images)[0, 0, 0] for each in (batch, twin)] == [1, 2]


@pytest.mark.slow
def test_a_game_with_art_is_seen_in_3d():
    def look(state, world, player, scene):
        perspective(scene, (ZERO, X, Y, Z))
        cuboid(scene, (0.0, 0.0, 3.0), (2.0, 2.0, 2.0), 0xFF0000)

    image = start(art=Art(), camera_samples=1, look=staticmethod(look)).cameras.images[0, 0]
    assert list(np.flatnonzero(image[2, :, 0])) == [8, 9, 10, 11]


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ({"sensors": (PIXELS, Sensor("more", (4, 20, 3), "image"))}, "one image sensor"),
        ({"sensors": (Sensor("grey", (4, 20, 1), "image"),)}, "in RGB"),
        ({"art": Art()}, "can't be EXACT"),
    ],
)
def test_cameras_that_the_kit_lacks_are_refused(attributes, message):
    with pytest.raises(ValueError, match=message):
        start(**attributes)

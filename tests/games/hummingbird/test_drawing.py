import numpy as np
import pytest

from playfield.games.hummingbird import bird_models, drawing, hud
from playfield.games.hummingbird.flight import beak_tip
from playfield.games.hummingbird.game import Hummingbird
from playfield.kit.batch import GameBatch
from playfield.kit.poses import point_of

WIDTH, HEIGHT = 320, 180


def match(steps=0, **parameters):
    """Both birds start facing a flower. A lone bird's picture differs only in its HUD, and compiles apart."""
    batch = GameBatch(Hummingbird(Hummingbird.Parameters(match=True, **parameters)), 1)
    batch.reset(0)
    play(batch, steps)
    return batch


def play(batch, steps):
    for _ in range(steps):
        batch.buffers.actions[:] = batch.scripted_actions()
        batch.step(restart_at_once=False)


def picture(batch):
    return batch.picture(0, WIDTH, HEIGHT).astype(int)


def count(pixels, colour):
    return (pixels @ (65536, 256, 1) == colour).sum()


def test_drawing_repeats_and_leaves_the_island_alone():
    batch = match(50)
    states, first = batch.buffers.states.tobytes(), batch.picture(0)
    assert batch.picture(0, 1, 1).shape == (1, 1, 3)
    np.testing.assert_array_equal(batch.picture(0), first)
    assert batch.buffers.states.tobytes() == states


def test_full_flowers_are_red_and_empty_ones_blue():
    batch = match()
    full = picture(batch)
    batch.buffers.states["flowers"]["nectar"] = 0
    empty = picture(batch)
    turned_blue = (full[..., 0] > 3 * full[..., 2]) & (empty[..., 2] > 3 * empty[..., 0])
    assert turned_blue.sum() > 300


def test_the_beak_ends_at_the_tip_that_drinks():
    batch = match(60, beak_length=0.06)
    picture(batch)
    scene, birds = batch.renderer.scene, batch.buffers.states.view(np.recarray)[0].birds
    head = scene.poses[scene.meshes.tolist().index(drawing.HEADS[0])]
    tip = max(bird_models.head(bird_models.RUBY_THROAT).points, key=lambda point: point[2])
    assert point_of(head, tip) == pytest.approx(beak_tip(birds.view(np.recarray)[0], batch.world.rules), abs=1e-6)


def test_a_rock_between_the_camera_and_the_bird_does_not_hide_it():
    batch = match(plants=1)
    state = batch.buffers.states[0]
    state["birds"]["position"][0] = (0, 7, 0)
    middle = np.s_[80:130, 130:190]
    clear = picture(batch)[middle]
    state["balls"][1] = ((batch.renderer.scene.eye[0] + (0, 7, 0)) / 2, 0.08)
    assert 1 < np.abs(picture(batch)[middle] - clear).mean() < 0.3 * np.abs(clear - 150).mean()


def test_the_hud_counts_down_fills_the_bars_and_tells_the_result():
    batch, banner = match(match_nectar=0.5), np.s_[90:160, 300:660]
    assert count(batch.picture(0)[banner], 0xFFFFFF) > 50
    batch.buffers.states["nectar"][0, 1] = 0.4
    play(batch, 1)
    while not batch.ended().size:
        play(batch, 1)
    pixels = batch.picture(0)
    assert count(pixels[banner], hud.BIRD_COLOURS[1]) > 1000
    assert count(pixels[:135, :210], hud.BIRD_COLOURS[1]) > 750
    batch.buffers.states["nectar"], batch.buffers.states["won"] = 0.5, 0
    assert count(batch.picture(0)[banner], 0xFFFFFF) > 500  # a draw


@pytest.mark.slow
def test_a_lone_bird_is_drawn_drinking():
    batch = GameBatch(Hummingbird(Hummingbird.Parameters(spawn_at_flower=1)), 1)
    batch.reset(0)
    assert not count(batch.picture(0)[:60], hud.DRINKING)
    while not batch.buffers.states["birds"]["drinking"][0, 0]:
        play(batch, 1)
    assert count(batch.picture(0)[:60], hud.DRINKING)

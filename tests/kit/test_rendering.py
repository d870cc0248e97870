import subprocess
import sys

import numpy as np
import pytest

from playfield.kit.art import SQUARE
from playfield.kit.compiling import compiled
from playfield.kit.flat import new_canvas, rasterise
from playfield.kit.game import Game, GameParameters
from playfield.kit.poses import ZERO, X, Y, Z
from playfield.kit.rendering import Renderer
from playfield.kit.scene import background, camera, clear, disc, new_scene
from playfield.kit.solids import perspective, solid
from playfield.spec.errors import PlayfieldError


class Blank(Game):
    players = ()
    fields = (("dots", "i8"),)
    behaviors = reset = step = observe = script = None


class Dots(Blank):
    @staticmethod
    def draw(state, world, scene):
        background(scene, 0x000080)
        camera(scene, 0, 0, 10)
        for dot in range(state.dots):
            disc(scene, 2 * dot, 0, 0.5, 0xFF0000)


class Card(Blank):
    @staticmethod
    def draw(state, world, scene):
        if state.dots:
            perspective(scene, (ZERO, X, Y, Z))
        solid(scene, SQUARE, (Z, X, Y, Z), 0xFF0000)


def picture(dots, width=40, height=20, kind=Dots):
    game = kind(GameParameters())
    state = np.zeros(1, np.dtype(list(game.fields)))[0]
    state["dots"] = dots
    return Renderer(game, game.build_world()).picture(state, width, height)


def test_a_users_game_is_drawn_from_its_state():
    pixels = picture(2, 200, 100)
    assert (pixels.shape, pixels.dtype) == ((100, 200, 3), np.uint8)
    assert pixels[50, [100, 120, 140]].tolist() == [[255, 0, 0], [255, 0, 0], [0, 0, 128]]


def test_a_users_3d_game_needs_only_a_camera_and_a_solid():
    assert picture(1, kind=Card)[10, [0, 20]].tolist() == [[0, 0, 0], [185, 0, 0]]
    with pytest.raises(PlayfieldError, match="Call `perspective` first"):
        picture(0, kind=Card)


def test_too_many_shapes_are_an_error_in_compiled_code():
    with pytest.raises(PlayfieldError, match="scene is full"):
        picture(Dots.max_shapes + 1)


def test_a_game_without_draw_says_so():
    with pytest.raises(PlayfieldError, match="Blank can't be drawn"):
        picture(0, kind=Blank)


@pytest.mark.parametrize("size", [(0, 10), (10, -1), (100_000, 10)])
def test_an_impossible_size_is_an_error(size):
    with pytest.raises(PlayfieldError, match="sides must be"):
        picture(0, *size)


def observe_pixels(scene, canvas, frames):
    for index in range(len(frames)):
        clear(scene, 96, 96)
        disc(scene, 0.0, 0.0, 100.0, index)
        rasterise(scene, canvas, frames[index])


def test_compiled_code_can_draw_and_rasterise():
    scene, frames = new_scene(), np.empty((3, 96, 96, 3), np.uint8)
    compiled(observe_pixels)(scene, new_canvas(scene, 96), frames)
    assert [np.unique(frame[..., 2]).tolist() for frame in frames] == [[0], [1], [2]]


SECOND_PROCESS = """
import sys
from playfield.games.racer.game import Racer
from playfield.kit import depth
from playfield.kit.batch import GameBatch
from playfield.kit.compiling import compiled
from playfield.kit.flat import rasterise

batch = GameBatch(Racer(Racer.Parameters(track="test")), 1)
batch.reset(0)
assert "PIL" not in sys.modules and not compiled(Racer.draw).signatures
batch.picture(0, 32, 32)
assert not compiled(depth.rasterise).signatures
print([sum(compiled(function).stats.cache_hits.values()) for function in (Racer.draw, rasterise)])
"""


@pytest.mark.slow
def test_drawing_loads_late_and_a_second_process_finds_it_compiled():
    for _ in range(2):
        output = subprocess.check_output([sys.executable, "-c", SECOND_PROCESS], text=True)
    assert output.strip() == "[1, 1]"

"""Pictures of a game for people: its `draw` and the flat rasteriser, compiled when the first one is asked for."""

from typing import Any

import numpy as np

from playfield.kit.compiling import borrowed, compiled
from playfield.kit.flat import Canvas, new_canvas, rasterise
from playfield.kit.font import default_font
from playfield.kit.game import Game, Record, World
from playfield.kit.scene import Scene, clear, new_scene
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Array

MAX_SIDE = 8192
_SAMPLES = 8

draw_game: Any  # bound when a game's copy is compiled


class Renderer:
    """Makes one picture at a time."""

    def __init__(self, game: Game, world: World) -> None:
        if game.draw is Game.draw:
            raise PlayfieldError(f"{type(game).__name__} can't be drawn. Give it a `draw` method.")
        self.world, self.scene = world, new_scene(game.max_shapes)
        # Compiled apart, so that all games share the rasteriser, and editing `draw` doesn't compile it again.
        self._describe, self._paint = compiled(_describe, draw_game=game.draw), compiled(_paint)
        self._canvas: Canvas | None = None

    def picture(self, state: Record, width: int, height: int) -> Array:
        if not (1 <= width <= MAX_SIDE and 1 <= height <= MAX_SIDE):
            raise PlayfieldError(f"A picture's sides must be 1 to {MAX_SIDE:,} pixels, not {width} x {height}.")
        if self._canvas is None or self._canvas.band.shape[1] != width:
            self._canvas = new_canvas(self.scene, width, _SAMPLES, default_font())
        pixels = np.empty((height, width, 3), np.uint8)
        self._describe(state, self.world, self.scene, width, height)
        self._paint(self.scene, self._canvas, pixels)
        return pixels


def _describe(state: Record, world: World, scene: Scene, width: int, height: int) -> None:
    clear(scene, width, height)
    draw_game(state, borrowed(world), scene)


def _paint(scene: Scene, canvas: Canvas, pixels: Array) -> None:
    rasterise(scene, borrowed(canvas), borrowed(pixels))

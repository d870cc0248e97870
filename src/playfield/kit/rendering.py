"""Pictures of a game for people: its `draw` and the flat rasteriser, compiled when the first one is asked for."""

import numpy as np

from playfield.kit.compiling import compiled
from playfield.kit.flat import Canvas, new_canvas, rasterise
from playfield.kit.font import default_font
from playfield.kit.game import Game, Record, World
from playfield.kit.scene import clear, new_scene
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Array

MAX_SIDE = 8192


class Renderer:
    """Makes one picture at a time."""

    def __init__(self, game: Game, world: World) -> None:
        if game.draw is Game.draw:
            raise PlayfieldError(f"{type(game).__name__} can't be drawn. Give it a `draw` method.")
        self.world, self.scene = world, new_scene(game.max_shapes)
        # Compiled apart, so that all games share the rasteriser, and editing `draw` doesn't compile it again.
        self._draw, self._rasterise = compiled(game.draw), compiled(rasterise)
        self._canvas: Canvas | None = None

    def picture(self, state: Record, width: int, height: int) -> Array:
        if not (1 <= width <= MAX_SIDE and 1 <= height <= MAX_SIDE):
            raise PlayfieldError(f"A picture's sides must be 1 to {MAX_SIDE:,} pixels, not {width} x {height}.")
        if self._canvas is None or self._canvas.band.shape[1] != width:
            samples = 8 if width <= 640 else 5  # small text needs more
            self._canvas = new_canvas(self.scene, width, samples, default_font())
        pixels = np.empty((height, width, 3), np.uint8)
        clear(self.scene, width, height)
        self._draw(state, self.world, self.scene)
        self._rasterise(self.scene, self._canvas, pixels)
        return pixels

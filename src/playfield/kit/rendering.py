"""Pictures of a game for people: its `draw` and the rasteriser it needs, compiled when the first one is asked for."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from playfield.kit import depth, flat
from playfield.kit.art import Art, PackedArt
from playfield.kit.compiling import compiled
from playfield.kit.font import default_font
from playfield.kit.game import Game, Record, World
from playfield.kit.kernels import Kernel
from playfield.kit.scene import MAX_SIDE, clear, new_scene
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Array


class Framing(NamedTuple):
    """What a viewer can ask of a picture."""

    camera: int = 0
    senses: bool | None = None  # None is the game's choice
    phase: float = 0.0
    rival: Record = None


class Renderer:
    """Makes one picture at a time."""

    def __init__(self, game: Game, world: World) -> None:
        game.require_picture()
        self.game, self.world, self.scene = game, world, new_scene(game.max_shapes)
        # Compiled apart, so that all games share the rasterisers, and editing `draw` doesn't compile them again.
        self._draw, self._draw_rival = Kernel(game.draw), Kernel(game.draw_rival)
        self._prepared_for: tuple[int, bool] | None = None
        self._rasterise: Any = None
        self._canvas: Any = None

    def picture(
        self, state: Record, width: int, height: int, rules: Record = None, framing: Framing | None = None
    ) -> Array:
        """`rules` are the instance's, if it has its own."""
        self.compose(state, width, height, rules, framing)
        if self._prepared_for != (width, self.scene.in_perspective):
            self._prepare(width, self.scene.in_perspective)
        pixels = np.empty((height, width, 3), np.uint8)
        self._rasterise(self.scene, self._canvas, pixels)
        return pixels

    def compose(
        self, state: Record, width: int, height: int, rules: Record = None, framing: Framing | None = None
    ) -> None:
        """Have the game list the picture's shapes in `scene`."""
        if not (1 <= width <= MAX_SIDE and 1 <= height <= MAX_SIDE):
            raise PlayfieldError(f"A picture's sides must be 1 to {MAX_SIDE:,} pixels, not {width} x {height}.")
        clear(self.scene, width, height)
        scene, world = self.scene, self.world if rules is None else World(rules, self.world.levels)
        scene.viewpoint, senses, scene.phase, rival = framing or Framing()
        scene.senses = self.game.draws_senses if senses is None else senses
        self._draw(state, world, scene)
        if rival is not None:
            self._draw_rival(state, rival, world, scene)
        if self.scene.solid_count and not self.scene.in_perspective:
            raise PlayfieldError("A scene with solids needs a 3D camera. Call `perspective` first.")

    def _prepare(self, width: int, in_perspective: bool) -> None:
        samples = 8 if width <= 640 else 5  # small text needs more
        if in_perspective:
            self._canvas = depth.new_canvas(self.scene, self._art, width, samples, default_font())
            self._rasterise = compiled(depth.rasterise)
        else:
            self._canvas = flat.new_canvas(self.scene, width, samples, default_font())
            self._rasterise = compiled(flat.rasterise)
        self._prepared_for = width, in_perspective

    @cached_property
    def _art(self) -> PackedArt:
        return (self.game.art or Art()).pack()

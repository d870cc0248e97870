"""The image sensors of a batch: each game's `look`, turned into pixels after every step."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from playfield.kit import areas, depth, flat
from playfield.kit.compiling import borrowed
from playfield.kit.font import default_font
from playfield.kit.game import PLAYING, Game, World
from playfield.kit.kernels import Kernel
from playfield.kit.loops import RETIRED, Buffers, rules_of
from playfield.kit.scene import Scene, clear, new_scene
from playfield.spec.behavior import BehaviorSpec
from playfield.spec.steps import Array

# Replaced by a game's own when its copy is compiled.
look_game, rasterise = Game.look, flat.rasterise


class Cameras:
    """Every player has one RGB image sensor, and all are of one size. A game with `art` is seen in 3D."""

    def __init__(self, game: Game, players: Sequence[BehaviorSpec], count: int) -> None:
        shapes = {tuple(sensor.shape for sensor in spec.sensors if sensor.kind == "image") for spec in players}
        (shape, *others), *unlike = sorted(shapes, reverse=True)
        if others or unlike or shape[2:] != (3,):
            raise ValueError(f"Each player of {type(game).__name__} must have one image sensor, alike and in RGB.")
        self._game, self._art = game, game.art and game.art.pack()
        self.images = np.zeros((len(players), count, *shape), np.uint8)
        self.final_images = np.zeros_like(self.images)  # of the episodes that have just ended
        is_exact = game.camera_samples == areas.EXACT
        if is_exact and game.art:
            raise ValueError(f"{type(game).__name__} is seen in 3D, so its `camera_samples` can't be EXACT.")
        rasteriser = depth.rasterise if game.art else areas.rasterise if is_exact else flat.rasterise
        self._photograph = Kernel(_photograph, look_game=game.look, rasterise=rasteriser)
        self._idle: list[tuple[Scene, Any]] = []  # working space, taken by one thread at a time

    def photograph(self, buffers: Buffers, world: World, instances: slice) -> None:
        try:
            space = self._idle.pop()
        except IndexError:
            space = self._new_space()
        self._photograph(buffers, world, *space, self.images, self.final_images, instances.start, instances.stop)
        self._idle.append(space)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_idle": []}  # megabytes that a copy can make again

    def _new_space(self) -> tuple[Scene, Any]:
        scene, width, samples = new_scene(self._game.max_shapes), self.images.shape[3], self._game.camera_samples
        if self._art:
            return scene, depth.new_canvas(scene, self._art, width, samples, default_font())
        if samples == areas.EXACT:
            return scene, areas.new_canvas(scene, width, self.images.shape[2], default_font())
        return scene, flat.new_canvas(scene, width, samples, default_font())


def _photograph(
    buffers: Buffers, world: World, scene: Scene, canvas: Any, images: Array, final_images: Array, start: int, stop: int
) -> None:
    buffers, world, images, final_images = borrowed((buffers, world, images, final_images))
    for instance in range(start, stop):
        status = buffers.statuses[instance]
        for ending in range(0 if status == RETIRED else 1 if status == PLAYING else 2):
            state = (buffers.final_states if ending else buffers.states)[instance]
            own_world = World(rules_of(buffers, world, instance, ending > 0), world.levels)
            for player in range(len(images)):
                clear(scene, images.shape[3], images.shape[2])
                look_game(state, own_world, player, scene)
                rasterise(scene, canvas, (final_images if ending else images)[player, instance])

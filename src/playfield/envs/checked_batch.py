"""A batch as Gymnasium and PettingZoo see it: each player has a space of observations and one of actions."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np

from playfield.envs.actions import ActionWriter
from playfield.envs.spaces import observation_space
from playfield.kit.batch import GameBatch
from playfield.kit.game import ENDED, Game
from playfield.kit.loops import RETIRED
from playfield.spec.steps import Array

RENDER_MODES = ["rgb_array"]
RESET_FIRST = "Call reset() before step()."

Seeds = int | Sequence[int | None] | None


class CheckedBatch(GameBatch):
    """Call `start`, and then for each step `act` for every player and `step`. It keeps no views, so copies work."""

    def __init__(self, game: Game, count: int = 1, threads: int = 1, render_mode: str | None = None) -> None:
        if render_mode not in (None, *RENDER_MODES):
            raise ValueError(f"render_mode must be None or one of {RENDER_MODES}, not {render_mode!r}.")
        super().__init__(game, count, threads)
        specs = [self.behaviors[player.behavior] for player in game.players]
        self.writers = [ActionWriter(spec.actions) for spec in specs]
        self.observation_spaces = [observation_space(spec) for spec in specs]
        self.action_spaces = [writer.space for writer in self.writers]
        self.metadata = {"render_modes": RENDER_MODES, "render_fps": self.steps_per_second}
        self.started = False
        self._vector_sizes = [sum(each.size for each in spec.sensors if each.kind != "image") for spec in specs]
        self._action_sizes = [spec.actions.parts for spec in specs]
        self._random: np.random.Generator | None = None

    def start(self, seed: Seeds, random: np.random.Generator, chosen: Array | None = None) -> None:
        """Start the `chosen` instances, by default all. One seed stands for itself, the next number, and so on.

        Without a seed an instance goes on to the episode that it would start by itself, so that a batch plays just what
        single games do. Only its first comes from `random`, or its first since that was replaced.
        """
        if chosen is not None and not self.started:
            raise gymnasium.error.ResetNeeded("Reset all the games once, before resetting some with reset_mask.")
        chosen = np.ones(self.count, np.bool_) if chosen is None else chosen
        numbers, seeded = self._numbers(seed)
        if random is not self._random:
            numbers = np.where(seeded, numbers, random.integers(2**63, size=self.count, dtype=np.uint64))
            seeded |= seed is None or not self.started
        statuses, before = self.buffers.statuses, self.buffers.statuses.copy()
        statuses[:] = np.where(chosen, ENDED, RETIRED)
        if len(dealt := np.flatnonzero(seeded & chosen)):
            self.deal(0, numbers[dealt], dealt)
        self.step(restart_at_once=False)
        np.copyto(statuses, before, where=~chosen)
        self.started, self._random = True, random

    def act(self, player: int, actions: Any, instances: int | slice = 0) -> None:
        """Set a player's actions. Continuous ones are clipped, and any other outside its space is refused."""
        if not self.started:
            raise gymnasium.error.ResetNeeded(RESET_FIRST)
        self.writers[player].write(actions, self.buffers.actions[player, instances, : self._action_sizes[player]])

    def observation(self, player: int, instances: int | Array = 0, ending: bool = False) -> Any:
        """A copy of what a player observes, or observed when its episode ended."""
        values = (self.buffers.final_observations if ending else self.buffers.observations)[player, instances].copy()
        if not self.cameras:
            return self.joined(player, values)
        images = self.cameras.final_images if ending else self.cameras.images
        return self.joined(player, values, images[player, instances].copy())

    def joined(self, player: int, values: Array, images: Array | None = None) -> Any:
        """These, from the buffers, in the form of the player's space."""
        if values.shape[-1] != (size := self._vector_sizes[player]):
            values = values[..., :size]
        if images is None:
            return values
        return {"image": images, "vector": values} if size else images

    def final_measures(self, player: int) -> dict[str, Any]:
        """A player's measures, once the first instance has ended."""
        return {name: values[player].item() for name, values in self.measures(np.array([0])).items()}

    def _numbers(self, seed: Seeds) -> tuple[Array, Array]:
        """Each instance's seed, and whether it has one."""
        if seed is None:
            return np.zeros(self.count, np.uint64), np.zeros(self.count, np.bool_)
        if isinstance(seed, int | np.integer):
            return np.arange(self.count, dtype=np.uint64) + np.uint64(int(seed) % 2**64), np.ones(self.count, np.bool_)
        if len(seed) != self.count:
            raise ValueError(f"Expected one seed, or one for each of the {self.count} games, got {len(seed)}.")
        numbers = np.array([int(each or 0) % 2**64 for each in seed], np.uint64)
        return numbers, np.array([each is not None for each in seed])

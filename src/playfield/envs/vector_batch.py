"""A batch under the rules of Gymnasium's vector environments: the autoreset modes, partial resets and infos."""

import os
import time
from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import iterate

from playfield.envs.checked_batch import CheckedBatch, Seeds
from playfield.kit.game import ENDED, PLAYING, TRUNCATED, Game
from playfield.spec.steps import Array

# After a step this short, so many skip the sharing out between threads, which takes as long as playing a few games.
_QUICK_SECONDS, _QUICK_STEPS = 100e-6, 100
# NumPy converts a plain number on every call, which takes longer than comparing a few games.
_PLAYING, _ENDED, _TRUNCATED = (np.array(status, np.int8) for status in (PLAYING, ENDED, TRUNCATED))


class VectorBatch(CheckedBatch):
    """After `restart` or `go_on`, `values` and `images` are the observations to hand out, [players, games, ...]."""

    def __init__(
        self,
        game: Game,
        count: int,
        render_mode: str | None = None,
        autoreset_mode: str | AutoresetMode = AutoresetMode.NEXT_STEP,
        copy: bool = True,
        threads: int | None = None,
    ) -> None:
        if count < 1:
            raise ValueError(f"num_envs must be at least 1, not {count}.")
        mode = AutoresetMode(autoreset_mode)
        super().__init__(game, count, min(threads or os.cpu_count() or 1, count), render_mode)
        self.metadata["autoreset_mode"] = mode
        self._same_step, self._is_manual = mode == AutoresetMode.SAME_STEP, mode == AutoresetMode.DISABLED
        self._copy, self._awaits_reset = copy, False
        self.values, self.images = self.buffers.observations, self.cameras.images if self.cameras else None
        self._game_of_row = np.tile(np.arange(count), len(game.players))
        self._quick_steps = 0  # before the next is timed
        fields = {name: name for name in game.measures} | ({"outcome": "outcomes"} if len(game.players) > 1 else {})
        self._reported = [(name, f"_{name}", field) for name, field in fields.items()]

    def restart(self, seed: Seeds, random: np.random.Generator, chosen: Array | None) -> None:
        self._make_room()
        self.start(seed, random, chosen)
        self._awaits_reset = self._is_manual and bool(len(self.ended()))

    def go_on(self) -> int:
        """Play the actions, and return how many games ended."""
        if self._awaits_reset:
            raise gymnasium.error.ResetNeeded(
                f"Autoreset is disabled, and the games {self.ended()} have ended. "
                'Call reset(options={"reset_mask": terminated | truncated}) before step().'
            )
        if self._quick_steps:
            self._quick_steps -= 1
            ended = self.advance(self.buffers, self.world, 0, self.count, self._same_step)
            self.values = self.buffers.observations.copy() if self._copy else self.values
        else:
            self._make_room()
            start, ended = time.perf_counter(), self.step(self._same_step)
            if not self.cameras and time.perf_counter() - start < _QUICK_SECONDS:
                self._quick_steps = _QUICK_STEPS
        self._awaits_reset = self._is_manual and ended > 0
        return ended

    def play(self, part: slice, restart_at_once: bool) -> int:
        """Each thread copies its own games' observations, which are still in its cache."""
        ended = super().play(part, restart_at_once)
        if self._copy:
            self.values[:, part] = self.buffers.observations[:, part]
            if self.cameras and self.images is not None:
                self.images[:, part] = self.cameras.images[:, part]
        return ended

    def endings(self) -> tuple[Array, Array, dict[str, Any]]:
        """The last step's `terminated`, `truncated` and `info`, with a row for each game of each player in turn."""
        statuses, players = self.buffers.statuses.take(self._game_of_row), len(self.writers)
        ended, playing, info = statuses > _PLAYING, statuses == _PLAYING, dict[str, Any]()
        for name, mask_name, field in self._reported:
            values = self.buffers.final_states[field]
            values = values[:, :players].flatten("F") if values.ndim > 1 else values[self._game_of_row]
            values[playing] = 0
            info[name], info[mask_name] = values, ended
        if self._same_step:
            info = {
                "final_obs": self._final_observations(),
                "_final_obs": ended,
                "final_info": info,
                "_final_info": ended,
            }
        return statuses == _ENDED, statuses == _TRUNCATED, info

    def pictures(self) -> tuple[Array, ...]:
        return tuple(map(self.picture, range(self.count)))

    def _final_observations(self) -> Array:
        finals, games = np.empty((len(self.writers), self.count), object), self.ended()
        for player, space in enumerate(self.observation_spaces):
            observations = iterate(space, self.observation(player, games, ending=True))
            finals[player, games] = np.fromiter(observations, object, len(games))
        return finals.ravel()

    def _make_room(self) -> None:
        if self._copy:
            self.values = np.empty(self.values.shape, np.float32)
            if self.images is not None:
                self.images = np.empty_like(self.images)


def reset_mask(options: Mapping[str, Any] | None, count: int) -> Array | None:
    """Which of `count` to reset, if not all."""
    if not options or "reset_mask" not in options:
        return None
    mask = np.asarray(options["reset_mask"])
    if mask.dtype != np.bool_ or mask.shape != (count,):
        raise ValueError(f"reset_mask must be {count} booleans, got {mask.dtype} in the shape {mask.shape}.")
    return mask

"""A batch under the rules of Gymnasium's vector environments: the autoreset modes, partial resets and infos."""

import os
from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import iterate

from playfield.envs.checked_batch import CheckedBatch, Seeds
from playfield.kit.game import ENDED, PLAYING, TRUNCATED, Game
from playfield.spec.steps import Array

# NumPy converts a plain number on every call, which takes longer than comparing a few games.
_ENDED, _TRUNCATED = np.array(ENDED, np.int8), np.array(TRUNCATED, np.int8)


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
        self._reported = {name: name for name in game.measures}  # the state's field for each key of `info`
        self._reported |= {"outcome": "outcomes"} if len(game.players) > 1 else {}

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
        self._make_room()
        ended = self.step(self._same_step)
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

    def endings(self) -> tuple[Array, Array]:
        """Which games the last step terminated, and which it truncated."""
        return self.buffers.statuses == _ENDED, self.buffers.statuses == _TRUNCATED

    def infos(self, players: range) -> dict[str, Any]:
        """Of the last step's endings, with a row for each game of each of these players in turn."""
        ended = np.empty((len(players), self.count), np.bool_)
        np.greater(self.buffers.statuses, PLAYING, out=ended)
        mask, info = ended.ravel(), {}
        for name, field in self._reported.items():
            values = self.buffers.final_states[field].T
            info[name] = ((values[players.start : players.stop] if values.ndim > 1 else values) * ended).ravel()
            info[f"_{name}"] = mask
        if not self._same_step:
            return info
        finals, games = np.empty(ended.shape, object), self.ended()
        for row, player in zip(finals, players, strict=True):
            observations = iterate(self.observation_spaces[player], self.observation(player, games, ending=True))
            row[games] = np.fromiter(observations, object, len(games))
        return {"final_obs": finals.ravel(), "_final_obs": mask, "final_info": info, "_final_info": mask}

    def pictures(self) -> tuple[Array, ...]:
        return tuple(map(self.picture, range(self.count)))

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

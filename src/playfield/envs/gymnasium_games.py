"""The compiled games as Gymnasium environments, single and vector. Keyword arguments are the game's parameters."""

import os
from functools import cached_property
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from playfield.envs.catalog import load_game, name_of
from playfield.envs.checked_batch import RENDER_MODES, RESET_FIRST, CheckedBatch, Seeds
from playfield.envs.vector_batch import VectorBatch, reset_mask
from playfield.kit.game import ENDED, TRUNCATED, Game
from playfield.spec.steps import Array

AnyGame = str | os.PathLike[str] | type[Game]  # built in or installed, a file, or a class


class GameEnv(gymnasium.Env[Array, Array]):
    """One game. The last step's `info` holds the game's measures."""

    metadata: dict[str, Any] = {"render_modes": RENDER_MODES}  # noqa: RUF012  (as Gymnasium declares it)

    def __init__(self, game: AnyGame, render_mode: str | None = None, **parameters: Any) -> None:
        loaded = load_game(name_of(game), parameters)
        if len(loaded.players) > 1:
            raise ValueError(
                f"An Env has one player, and this {type(loaded).__name__} has {len(loaded.players)}. "
                "Use playfield.parallel_env, or gymnasium.make_vec for a row for each player."
            )
        self._batch = batch = CheckedBatch(loaded, render_mode=render_mode)
        self.observation_space, self.action_space = batch.observation_spaces[0], batch.action_spaces[0]
        self.metadata, self.render_mode = batch.metadata, render_mode

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        self._batch.start(seed, self.np_random)
        return self._batch.observation(0), {}

    def step(self, action: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        batch = self._batch
        batch.act(0, action)
        info = batch.final_measures(0) if batch.step(restart_at_once=False) else {}
        status = batch.buffers.statuses.item(0)
        return batch.observation(0), batch.buffers.rewards.item(0), status == ENDED, status == TRUNCATED, info

    def render(self) -> Any:
        return self._batch.picture(0) if self.render_mode else None


class GameVectorEnv(VectorEnv[Array, Array, Array]):
    """The compiled batch. With `copy=False`, observations are views that the next step overwrites.

    With several players, who must have the same spaces, each is a sub-environment: first the first player of every
    game, then the second.
    """

    metadata = GameEnv.metadata

    def __init__(
        self,
        game: AnyGame,
        num_envs: int = 1,
        render_mode: str | None = None,
        autoreset_mode: str | AutoresetMode = AutoresetMode.NEXT_STEP,
        copy: bool = True,
        threads: int | None = None,
        **parameters: Any,
    ) -> None:
        loaded = load_game(name_of(game), parameters)
        self._players = players = len(loaded.players)
        if num_envs % players:
            raise ValueError(f"Each player is a row, so num_envs must be a multiple of {players}, not {num_envs}.")
        self._batch = batch = VectorBatch(loaded, num_envs // players, render_mode, autoreset_mode, copy, threads)
        spaces = list(zip(batch.observation_spaces, batch.action_spaces, strict=True))
        if spaces.count(spaces[0]) < players:
            raise ValueError(
                f"The players of {type(loaded).__name__} have different spaces, so they can't be rows of one array. "
                "Use playfield.parallel_env with num_envs."
            )
        self.num_envs, self.metadata, self.render_mode = num_envs, batch.metadata, render_mode
        self.single_observation_space, self.single_action_space = spaces[0]
        self.observation_space, self.action_space = (batch_space(space, num_envs) for space in spaces[0])

    def reset(self, *, seed: Seeds = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        mask = reset_mask(options, self.num_envs)
        super().reset(seed=seed if isinstance(seed, int) else None)
        games = None if mask is None else np.logical_or.reduce(mask.reshape(self._players, -1))
        self._batch.restart(seed, self.np_random, games)
        return self._observations(), {}

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        batch, rows, (action_rows, reward_rows) = self._batch, self.num_envs, self._views
        if not batch.started:
            raise gymnasium.error.ResetNeeded(RESET_FIRST)
        batch.writers[0].write(actions, action_rows)
        if not batch.go_on():
            return self._observations(), reward_rows.copy(), np.zeros(rows, bool), np.zeros(rows, bool), {}
        return self._observations(), reward_rows.copy(), *batch.endings()

    def render(self) -> Any:
        return self._batch.pictures() * self._players if self.render_mode else None

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_views"}  # a copy needs its own

    @cached_property
    def _views(self) -> tuple[Array, Array]:
        buffers = self._batch.buffers
        return buffers.actions.reshape(self.num_envs, -1), buffers.rewards.reshape(self.num_envs)

    def _observations(self) -> Array:
        batch, rows = self._batch, self.num_envs
        values, images = batch.values.reshape(rows, -1), batch.images
        return values if images is None else batch.joined(0, values, images.reshape(rows, *images.shape[2:]))

"""The compiled games as Gymnasium environments, single and vector. Keyword arguments are the game's parameters."""

import os
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from playfield.envs.catalog import load_game
from playfield.envs.checked_batch import RENDER_MODES, CheckedBatch
from playfield.kit.game import ENDED, PLAYING, TRUNCATED
from playfield.spec.steps import Array


def _one_player_batch(name: str, count: int, threads: int, parameters: dict[str, Any]) -> CheckedBatch:
    game = load_game(name, parameters)
    if len(game.players) > 1:
        raise ValueError(f"Gymnasium has one player, and this {name} has more. Use playfield.parallel_env.")
    return CheckedBatch(game, count, threads)


class GameEnv(gymnasium.Env[Array, Array]):
    """One game. The last step's `info` holds the game's measures."""

    metadata: dict[str, Any] = {"render_modes": RENDER_MODES}  # noqa: RUF012  (as Gymnasium declares it)

    def __init__(self, game: str, render_mode: str | None = None, **parameters: Any) -> None:
        self._batch = _one_player_batch(game, 1, 1, parameters)
        self.observation_space, self.action_space = self._batch.observation_spaces[0], self._batch.action_spaces[0]
        self.metadata = {**self.metadata, "render_fps": self._batch.steps_per_second}
        self.render_mode = render_mode

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        self._batch.start(self.np_random)
        return self._batch.observation(0), {}

    def step(self, action: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        batch = self._batch
        batch.act(0, action)
        info = batch.final_measures(0) if batch.step(restart_at_once=False) else {}
        status = batch.buffers.statuses.item(0)
        return batch.observation(0), batch.buffers.rewards.item(0), status == ENDED, status == TRUNCATED, info

    def render(self) -> Any:
        return self._batch.picture(0) if self.render_mode == "rgb_array" else None


class GameVectorEnv(VectorEnv[Array, Array, Array]):
    """The compiled batch. With `copy=False`, observations are views that the next step overwrites."""

    metadata = GameEnv.metadata

    def __init__(
        self,
        game: str,
        num_envs: int = 1,
        render_mode: str | None = None,
        autoreset_mode: str | AutoresetMode = AutoresetMode.NEXT_STEP,
        copy: bool = True,
        threads: int | None = None,
        **parameters: Any,
    ) -> None:
        mode = AutoresetMode(autoreset_mode)
        if mode == AutoresetMode.DISABLED:
            raise ValueError("The compiled batch resets by itself: autoreset_mode must be NextStep or SameStep.")
        if num_envs < 1:
            raise ValueError(f"num_envs must be at least 1, not {num_envs}.")
        self._batch = batch = _one_player_batch(game, num_envs, threads or os.cpu_count() or 1, parameters)
        self._same_step, self._copy = mode == AutoresetMode.SAME_STEP, copy
        self.num_envs, self.render_mode = num_envs, render_mode
        self.single_observation_space, self.single_action_space = batch.observation_spaces[0], batch.action_spaces[0]
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.metadata = {**self.metadata, "render_fps": batch.steps_per_second, "autoreset_mode": mode}

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        if options and "reset_mask" in options:
            raise ValueError("The compiled batch resets all its games together: it takes no reset_mask.")
        super().reset(seed=seed)
        self._batch.start(self.np_random)
        return self._observations(), {}

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        batch, statuses = self._batch, self._batch.buffers.statuses
        batch.act(0, actions, slice(None))
        info = self._report_endings() if batch.step(self._same_step) else {}
        return self._observations(), batch.buffers.rewards[0].copy(), statuses == ENDED, statuses == TRUNCATED, info

    def render(self) -> Any:
        return tuple(map(self._batch.picture, range(self.num_envs))) if self.render_mode == "rgb_array" else None

    def _observations(self) -> Array:
        return self._batch.observation(0, slice(None), copy=self._copy)

    def _report_endings(self) -> dict[str, Any]:
        ended, info = self._batch.buffers.statuses != PLAYING, {}
        for name, values in self._batch.measures(np.arange(self.num_envs)).items():
            info[name], info[f"_{name}"] = values[0] * ended, ended
        if not self._same_step:
            return info
        final_observations = np.full(self.num_envs, None)
        for instance in np.flatnonzero(ended):
            final_observations[instance] = self._batch.observation(0, int(instance), ending=True)
        return {"final_obs": final_observations, "_final_obs": ended, "final_info": info, "_final_info": ended}

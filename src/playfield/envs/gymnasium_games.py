"""The compiled games as Gymnasium environments, single and vector. Keyword arguments are the game's parameters."""

import os
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from playfield.envs.catalog import load_game
from playfield.kit.batch import GameBatch
from playfield.kit.game import ENDED, PLAYING, TRUNCATED
from playfield.spec.steps import Array


class _OnePlayerBatch(GameBatch):
    """A batch as Gymnasium sees it: one flat observation, and one kind of action."""

    def __init__(self, name: str, count: int, threads: int, parameters: dict[str, Any]) -> None:
        super().__init__(load_game(name, parameters), count, threads)
        if len(self.game.players) > 1:
            raise ValueError(f"Gymnasium has one player, and this {name} has more. Use playfield.parallel_env.")
        (spec,) = self.behaviors.values()
        self.started = False
        self.branches = np.array(spec.actions.branches)
        self.observations, self.rewards = self.buffers.observations[0], self.buffers.rewards[0]
        bounds = [np.full((2, sensor.size), [[sensor.low], [sensor.high]], np.float32) for sensor in spec.sensors]
        self.observation_space = spaces.Box(*np.hstack(bounds))
        self.action_space: spaces.Space[Any] = (
            spaces.MultiDiscrete(self.branches) if len(self.branches) else spaces.Box(-1, 1, (spec.actions.continuous,))
        )

    def start(self, random: np.random.Generator) -> None:
        self.reset(int(random.integers(2**63)))
        self.started = True

    def play(self, actions: Array, restart_at_once: bool) -> int:
        target = self.buffers.actions[0]
        if not self.started:
            raise gymnasium.error.ResetNeeded("Call reset() before step().")
        if actions.shape != target.shape:
            raise ValueError(f"Expected {len(target)} actions in {self.action_space}, got the shape {actions.shape}.")
        if not len(self.branches):
            np.clip(actions, -1, 1, out=target)
        elif self._are_choices(actions):
            target[:] = actions
        else:
            raise ValueError(f"An action is outside {self.action_space}.")
        return self.step(restart_at_once)

    def _are_choices(self, actions: Array) -> bool:
        if actions.dtype.kind == "f" and (actions != np.floor(actions)).any():
            return False
        return actions.min() >= 0 and all(actions[:, branch].max() < size for branch, size in enumerate(self.branches))


class GameEnv(gymnasium.Env[Array, Array]):
    """One game. The last step's `info` holds the game's measures."""

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"]}  # noqa: RUF012  (as Gymnasium declares it)

    def __init__(self, game: str, render_mode: str | None = None, **parameters: Any) -> None:
        self._batch = _OnePlayerBatch(game, 1, 1, parameters)
        self.observation_space, self.action_space = self._batch.observation_space, self._batch.action_space
        self.metadata = {**self.metadata, "render_fps": self._batch.game.steps_per_second}
        self.render_mode = render_mode

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        self._batch.start(self.np_random)
        return self._batch.observations[0].copy(), {}

    def step(self, action: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        batch = self._batch
        ended = batch.play(np.asarray(action)[None], restart_at_once=False)
        status = int(batch.buffers.statuses[0])
        info = {name: values.item() for name, values in batch.measures(batch.ended()).items()} if ended else {}
        return batch.observations[0].copy(), float(batch.rewards[0]), status == ENDED, status == TRUNCATED, info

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
        self._batch = batch = _OnePlayerBatch(game, num_envs, threads or os.cpu_count() or 1, parameters)
        self._same_step, self._copy = mode == AutoresetMode.SAME_STEP, copy
        self.num_envs, self.render_mode = num_envs, render_mode
        self.single_observation_space, self.single_action_space = batch.observation_space, batch.action_space
        self.observation_space = batch_space(batch.observation_space, num_envs)
        self.action_space = batch_space(batch.action_space, num_envs)
        self.metadata = {**self.metadata, "render_fps": batch.game.steps_per_second, "autoreset_mode": mode}

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        if options and "reset_mask" in options:
            raise ValueError("The compiled batch resets all its games together: it takes no reset_mask.")
        super().reset(seed=seed)
        self._batch.start(self.np_random)
        return self._observations(), {}

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        batch, statuses = self._batch, self._batch.buffers.statuses
        info = self._report_endings() if batch.play(np.asarray(actions), self._same_step) else {}
        return self._observations(), batch.rewards.copy(), statuses == ENDED, statuses == TRUNCATED, info

    def render(self) -> Any:
        return tuple(map(self._batch.picture, range(self.num_envs))) if self.render_mode == "rgb_array" else None

    def _observations(self) -> Array:
        return self._batch.observations.copy() if self._copy else self._batch.observations

    def _report_endings(self) -> dict[str, Any]:
        buffers = self._batch.buffers
        ended, info = buffers.statuses != PLAYING, {}
        for name, values in self._batch.measures(np.arange(self.num_envs)).items():
            info[name], info[f"_{name}"] = values[0] * ended, ended
        if not self._same_step:
            return info
        final_observations = np.full(self.num_envs, None)
        for instance in np.flatnonzero(ended):
            final_observations[instance] = buffers.final_observations[0, instance].copy()
        return {"final_obs": final_observations, "_final_obs": ended, "final_info": info, "_final_info": ended}

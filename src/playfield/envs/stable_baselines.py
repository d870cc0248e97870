"""A Gymnasium vector environment as a `VecEnv` of Stable-Baselines3, whose own step one game at a time."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv

from playfield.envs.gymnasium_games import AnyGame, GameVectorEnv
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Array

try:
    from stable_baselines3.common.vec_env import VecEnv
except ModuleNotFoundError:  # `sb3_env` says so when called, since `from playfield import *` must still work
    VecEnv = object


def sb3_env(game: AnyGame, num_envs: int, **options: Any) -> GameVecEnv:
    """A compiled batch for Stable-Baselines3. Keyword arguments are those of `gymnasium.make_vec`."""
    if VecEnv is object:
        raise PlayfieldError('Stable-Baselines3 is not installed. Install it with: pip install "playfield[sb3]"')
    return GameVecEnv(GameVectorEnv(game, num_envs, autoreset_mode=AutoresetMode.SAME_STEP, **options))


class BatchVecEnv(VecEnv):  # type: ignore[misc]
    """A `VecEnv` whose games are one batch, and not objects of their own. A subclass has `reset` and `step_wait`."""

    def __init__(
        self,
        num_envs: int,
        observation_space: gymnasium.Space[Any],
        action_space: gymnasium.Space[Any],
        render_mode: str | None = None,
    ) -> None:
        self.render_mode = render_mode
        super().__init__(num_envs, observation_space, action_space)

    def step_async(self, actions: Array) -> None:
        self.actions = actions

    def close(self) -> None:
        pass

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def _refuse(self, *arguments: Any, **options: Any) -> Any:
        raise NotImplementedError("The games are one compiled batch, so there is no environment to call or change.")

    set_attr = env_method = _refuse


class GameVecEnv(BatchVecEnv):
    """An ending's `info` has the game's measures, `terminal_observation` and `TimeLimit.truncated`."""

    metadata: dict[str, Any]

    def __init__(self, envs: VectorEnv[Any, Any, Any]) -> None:
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space, envs.render_mode)
        self.envs, self.metadata = envs, {**envs.metadata, **self.metadata}

    def reset(self) -> Any:
        observations, _ = self.envs.reset(seed=self._seeds[0])  # the others are the numbers after it, here too
        self._reset_seeds()
        return observations

    def step_wait(self) -> tuple[Any, Array, Array, list[dict[str, Any]]]:
        observations, rewards, terminated, truncated, info = self.envs.step(self.actions)
        ended = terminated | truncated
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for row in np.flatnonzero(ended):
            infos[row] = {name: values[row].item() for name, values in info["final_info"].items() if name[0] != "_"}
            infos[row] |= {"terminal_observation": info["final_obs"][row], "TimeLimit.truncated": bool(truncated[row])}
        return observations, rewards, ended, infos

    def get_images(self) -> list[Any]:
        return list(self.envs.render() or [None] * self.num_envs)

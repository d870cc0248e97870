"""Train a game with Stable-Baselines3's PPO, as a batched VecEnv."""

from copy import deepcopy
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecEnv, VecNormalize
from torch import nn

from peers.adapter import Games
from peers.job import ACTIVATIONS, Job
from peers.pixel_games import PixelGames

PPO_KEYS = ("n_steps", "batch_size", "n_epochs", "gamma", "gae_lambda", "ent_coef", "vf_coef", "clip_range")
ADAM = {"eps": 1e-5, "fused": True}


class GameEnv(VecEnv):
    def __init__(self, games: Games | PixelGames, seed: int, copy: bool) -> None:
        super().__init__(games.count, games.observation_space, games.action_space)
        self.games, self.game_seed, self.copy = games, seed, copy
        self.infos: list[dict[str, Any]] = [{} for _ in range(games.count)]

    def reset(self) -> np.ndarray:
        return deepcopy(self.games.reset(self.game_seed))

    def step_async(self, actions: np.ndarray) -> None:
        self.actions = actions

    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        observations, rewards, ended = self.games.step(self.actions)
        infos = self.infos.copy()
        for game, final in self.games.cut_short().items():  # so that PPO values what would have followed
            infos[game] = {"terminal_observation": final, "TimeLimit.truncated": True}
        return deepcopy(observations) if self.copy else observations, rewards, ended, infos

    def get_attr(self, attr_name: str, indices: Any = None) -> list[None]:
        return [None] * self.num_envs  # asked only for the render mode

    def _unused(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError

    close = set_attr = env_method = env_is_wrapped = _unused


class SharedBody(BaseFeaturesExtractor):
    """In SB3, only the features extractor can be shared by actor and critic."""

    def __init__(self, observation_space: spaces.Box, job: Job) -> None:
        super().__init__(observation_space, job.settings["width"])
        self.body = job.build_body(*observation_space.shape)

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        return self.body(observations)


class Checkpoints(BaseCallback):
    def __init__(self, job: Job, games: Games) -> None:
        super().__init__()
        self.job, self.games, self.carry_on = job, games, True

    def _on_step(self) -> bool:
        return self.carry_on

    def _on_rollout_start(self) -> None:
        policy, self.carry_on = self.model.policy, not self.job.out_of_time()
        if self.num_timesteps:
            shared = getattr(policy.features_extractor, "body", [])
            actor = nn.Sequential(*shared, *policy.mlp_extractor.policy_net, policy.action_net)
            self.job.save_if_due(self.num_timesteps, actor, getattr(policy, "log_std", None), self.games)

    def _on_training_end(self) -> None:
        if self.carry_on:
            self._on_rollout_start()


def main() -> None:
    job = Job.begin()
    settings, games = job.settings, job.open_games()
    env: VecEnv = GameEnv(games, job.seed, copy=settings["observations"] == "raw")
    if settings["normalize_rewards"]:
        env = VecNormalize(env, norm_obs=False, gamma=settings["gamma"])
    policy = {"log_std_init": settings.get("log_std", 0.0), "optimizer_kwargs": ADAM}
    if settings.get("separate_critic"):
        policy["net_arch"] = [settings["width"]] * settings["layers"]
        policy["activation_fn"] = ACTIVATIONS[settings["activation"]]
    else:
        policy |= {"net_arch": [], "features_extractor_class": SharedBody, "features_extractor_kwargs": {"job": job}}

    def learning_rate(remaining: float) -> float:
        if remaining <= 0:
            return 0.0
        return settings["learning_rate"] * (1 - (1 - remaining) * job.max_steps / settings["steps"] % 1)

    PPO(
        "MlpPolicy",
        env,
        learning_rate=learning_rate,
        policy_kwargs=policy,
        seed=job.seed,
        device="cpu",
        **{key: settings[key] for key in PPO_KEYS},
    ).learn(job.max_steps, Checkpoints(job, games))


if __name__ == "__main__":
    main()

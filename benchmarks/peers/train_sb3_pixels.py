"""Time Stable-Baselines3's PPO, or sb3-contrib's recurrent one, on a game played from pixels. It saves nothing."""

from typing import Any

import torch
from gymnasium import spaces
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecTransposeImage
from torch import nn

from peers.job import ACTIVATIONS, Job
from peers.pixel_games import PixelGames
from peers.train_sb3 import ADAM, PPO_KEYS, GameEnv


class SameLayers(BaseFeaturesExtractor):
    """Playfield's encoder and hidden layers, which actor and critic share."""

    def __init__(self, observation_space: spaces.Space, settings: dict[str, Any]) -> None:
        code, *hidden = settings["dense"]
        super().__init__(observation_space, settings["features"])
        self.channels_last, self.convolutions = settings["channels_last"], nn.Sequential()
        for sizes in settings["convolutions"]:
            self.convolutions.extend([nn.Conv2d(*sizes), nn.LeakyReLU(inplace=True)])
        self.dense = nn.Sequential(nn.Flatten(), nn.Linear(*code), nn.LeakyReLU(inplace=True))
        self.hidden = nn.Sequential()
        for sizes in hidden:
            self.hidden.extend([nn.Linear(*sizes), ACTIVATIONS[settings["activation"]]()])

    def forward(self, seen: torch.Tensor | dict[str, torch.Tensor]) -> torch.Tensor:
        if isinstance(seen, dict):
            return self.hidden(torch.cat([seen["vector"], self.encode(seen["image"])], 1))
        return self.hidden(self.encode(seen))

    def encode(self, images: torch.Tensor) -> torch.Tensor:
        if self.channels_last:  # both permutations are only views
            return self.dense(self.convolutions(images.permute(0, 3, 1, 2)).permute(0, 2, 3, 1))
        return self.dense(self.convolutions(images))


class Stopwatch(BaseCallback):
    """Notes the time after each update."""

    def __init__(self, job: Job) -> None:
        super().__init__()
        self.job = job

    def _on_step(self) -> bool:
        return True

    def _on_rollout_start(self) -> None:
        if self.num_timesteps:
            self.job.record(self.num_timesteps)

    _on_training_end = _on_rollout_start


def main() -> None:
    job = Job.begin()
    settings = job.settings
    games = GameEnv(PixelGames(job.game, job.parameters, settings), job.seed, copy=True)
    policy = {"net_arch": [], "log_std_init": settings["log_std"], "optimizer_kwargs": ADAM}
    if settings["channels_last"] or not settings["is_nature_cnn"]:  # otherwise CnnPolicy has these layers already
        policy |= {"features_extractor_class": SameLayers, "features_extractor_kwargs": {"settings": settings}}
    algorithm, policy_name = PPO, "CnnPolicy"
    if settings["lstm"]:
        algorithm, policy_name = RecurrentPPO, "MultiInputLstmPolicy"
        policy |= {"lstm_hidden_size": settings["lstm"], "shared_lstm": True, "enable_critic_lstm": False}
    model = algorithm(
        policy_name,
        VecTransposeImage(games, skip=settings["channels_last"]),
        policy_kwargs=policy,
        seed=job.seed,
        device="cpu",
        **{key: settings[key] for key in (*PPO_KEYS, "learning_rate", "max_grad_norm")},
    )
    weights = sum(each.numel() for each in model.policy.parameters() if each.dim() > 1)
    if weights != settings["weights"]:
        raise RuntimeError(f"This network has {weights:,} weights, and Playfield's {settings['weights']:,}.")
    model.learn(job.max_steps, Stopwatch(job))


if __name__ == "__main__":
    main()

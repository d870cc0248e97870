"""Stable-Baselines3's PPO for `gpu.py`, on any device. It saves nothing, and prints its progress after each update."""

import json
import time
from collections import deque

import numpy as np
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecNormalize, VecTransposeImage

from peers.adapter import Games
from peers.job import Job
from peers.pixel_games import PixelGames
from peers.train_sb3 import ADAM, PPO_KEYS, GameEnv, SharedBody
from peers.train_sb3_pixels import SameLayers


class Progress(BaseCallback):
    """The reward is that of the last 100 episodes, as in Playfield."""

    def __init__(self, scored: bool, games: int) -> None:
        super().__init__()
        self.scored, self.totals, self.recent = scored, np.zeros(games), deque(maxlen=100)

    def _on_step(self) -> bool:
        if self.scored:
            self.totals += self.training_env.get_original_reward()
            self.recent.extend(self.totals[ended := self.locals["dones"]])
            self.totals[ended] = 0
        return True

    def _on_rollout_start(self) -> None:
        reward = float(np.mean(self.recent)) if len(self.recent) == self.recent.maxlen else None
        if self.num_timesteps:
            print(json.dumps({"time": time.time(), "steps": self.num_timesteps, "reward": reward}), flush=True)


def main() -> None:
    job = Job.begin()
    settings, algorithm = job.settings, PPO
    policy = {"net_arch": [], "log_std_init": settings["log_std"], "optimizer_kwargs": ADAM}
    if "convolutions" in settings:
        env = VecTransposeImage(GameEnv(PixelGames(job.game, job.parameters, settings), job.seed, copy=True), skip=True)
        name, body = "CnnPolicy", (SameLayers, {"settings": settings | {"channels_last": True}})
    else:
        env = GameEnv(Games(job.game, job.parameters, settings), job.seed, copy=True)
        name, body = "MlpPolicy", (SharedBody, {"job": job})
    if settings.get("lstm"):
        algorithm, name = RecurrentPPO, "MultiInputLstmPolicy"
        policy |= {"lstm_hidden_size": settings["lstm"], "shared_lstm": True, "enable_critic_lstm": False}
    model = algorithm(
        name,
        VecNormalize(env, norm_obs=False, gamma=settings["gamma"]) if settings["scored"] else env,
        learning_rate=lambda remaining: max(remaining, 0) * settings["learning_rate"],
        policy_kwargs=policy | {"features_extractor_class": body[0], "features_extractor_kwargs": body[1]},
        seed=job.seed,
        device=settings["device"],
        **{key: settings[key] for key in (*PPO_KEYS, "max_grad_norm")},
    )
    weights = sum(each.numel() for each in model.policy.parameters() if each.dim() > 1)
    if weights != settings["weights"]:
        raise RuntimeError(f"This network has {weights:,} weights, and Playfield's {settings['weights']:,}.")
    model.learn(settings["steps"], Progress(settings["scored"], settings["games"]))


if __name__ == "__main__":
    main()

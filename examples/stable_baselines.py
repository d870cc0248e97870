"""Train Stable-Baselines3's PPO on Playfield's racer, then drive tracks that it has never seen.

pip install "playfield[sb3]"
python examples/stable_baselines.py
"""

import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecMonitor, VecNormalize

import playfield


def score(model: PPO) -> float:
    unseen = VecMonitor(playfield.sb3_env("racer", 50, track="random"))
    unseen.seed(0)
    rewards, _ = evaluate_policy(model, unseen, n_eval_episodes=50, return_episode_rewards=True)
    return float(np.mean(rewards))


torch.set_num_threads(1)  # the network is too small to gain from more
games = playfield.sb3_env("racer", 512)  # one compiled batch, where DummyVecEnv would step 512 objects in turn
model = PPO(
    "MlpPolicy",
    VecNormalize(games, norm_obs=False, gamma=0.98, clip_reward=1.0),
    learning_rate=lambda remaining: 0.004 * remaining,
    n_steps=16,
    batch_size=1024,
    n_epochs=1,
    gamma=0.98,
    policy_kwargs={"activation_fn": torch.nn.ReLU},
    seed=1,
    device="cpu",
)
print(f"Mean reward before training: {score(model):.1f}")
model.learn(1_000_000)
print(f"Mean reward after training: {score(model):.1f}")

"""A tiny Gymnasium task with masks, quick runs on it, and a module to encode it with."""

import gymnasium
import numpy as np
import torch
from gymnasium import spaces
from torch import nn

import playfield

QUICK = {
    "game": {"count": 8, "held_out": {}, "test": None},
    "torch_settings": {"threads": 1, "precision": "fp32"},
    "hyperparameters": {"buffer_size": 128, "batch_size": 64, "num_epoch": 2, "learning_rate": 0.01},
    "network_settings": {"hidden_units": 16},
    "summary_freq": 256,
    "max_steps": 512,
}


class Coins(gymnasium.Env):
    """One of three coins is lit, and naming it earns 1. Choices count from 5, and the one after the lit is masked."""

    observation_space, action_space = spaces.Box(0, 1, (3,)), spaces.Discrete(3, start=5)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return self.toss()

    def step(self, action):
        reward, self.steps = float(action - 5 == self.lit), self.steps + 1
        observation, info = self.toss()
        return observation, reward, self.steps == 4, False, info

    def toss(self):
        self.lit = int(self.np_random.integers(3))
        mask = (np.arange(3) != (self.lit + 1) % 3).astype(np.int8)
        return np.eye(3, dtype=np.float32)[self.lit], {"action_mask": mask}


class Awkward(nn.Module):
    """It has all that could trip a trainer up."""

    def __init__(self, inputs=3):
        super().__init__()
        torch.manual_seed(0)
        self.frozen, self.unused = nn.Linear(inputs, 8).requires_grad_(False), nn.Linear(2, 2)
        self.body = nn.Sequential(nn.BatchNorm1d(8), nn.Dropout(0.5), nn.Linear(8, 12), nn.Tanh())
        self.register_buffer("scale", torch.tensor(2.0), persistent=False)

    def forward(self, values):
        return self.body(self.frozen(values.mul_(self.scale)))


def train_coins(settings=None, **options):
    return playfield.train(Coins, settings=QUICK | (settings or {}), **{"seed": 1, "progress": False, **options})

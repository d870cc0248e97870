"""The compiled batch as both peers get it, with the scaling that their users would add."""

from typing import Any

import numpy as np
from gymnasium import spaces

from playfield.envs.catalog import load_game
from playfield.kit.batch import GameBatch
from playfield.kit.game import PLAYING

_STATISTICS_INTERVAL = 16  # neighbouring steps look alike, so most can be skipped
_VARIANCE_FLOOR = 0.05


class Racers:
    """`observations` is raw, centred or standardised: by running statistics, like VecNormalize's but cheaper."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self._batch = GameBatch(load_game("racer", {}), settings["games"], settings.get("game_threads", 1))
        self._treatment, self._reward_scale = settings["observations"], np.float32(settings["reward_scale"])
        self._raw = self._batch.buffers.observations[0]
        size = self._raw.shape[1]
        self.observation_space = spaces.Box(-np.inf, np.inf, (size,), np.float32)
        self.action_space = spaces.MultiDiscrete(self._batch.behaviors["Racer"].actions.branches)
        self.mean, self.scale = np.zeros(size, np.float32), np.ones(size, np.float32)
        self._mean_square, self._steps = np.zeros(size, np.float32), 0
        self._treated = np.zeros((2, *self._raw.shape), np.float32)

    def reset(self, seed: int) -> np.ndarray:
        self._batch.reset(seed)
        return self._observe()

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Observations, rewards, and which games ended. The racer never truncates."""
        buffers = self._batch.buffers
        buffers.actions[0] = actions
        self._batch.step()
        self._steps += 1
        rewards = np.clip(buffers.rewards[0] * self._reward_scale, -1, 1)  # PufferLib always does; it helps SB3 too
        return self._observe(), rewards, buffers.statuses != PLAYING

    def _observe(self) -> np.ndarray:
        if self._treatment == "raw":
            return self._raw
        if self._steps % _STATISTICS_INTERVAL == 0:
            self._update_statistics(weight=1 / (1 + self._steps // _STATISTICS_INTERVAL))
        treated = np.subtract(self._raw, self.mean, out=self._treated[self._steps % 2])  # SB3 keeps the previous one
        if self._treatment == "standardised":
            treated *= self.scale
        return treated

    def _update_statistics(self, weight: float) -> None:
        self.mean += weight * (self._raw.mean(axis=0) - self.mean)
        if self._treatment == "standardised":
            self._mean_square += weight * (np.square(self._raw).mean(axis=0) - self._mean_square)
            self.scale[:] = (self._mean_square - self.mean**2 + _VARIANCE_FLOOR) ** -0.5

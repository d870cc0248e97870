"""A compiled game that is played from one image, with Playfield's sensing. It has the methods of `adapter.Games`."""

from typing import Any

import numpy as np
from gymnasium import spaces

from peers.adapter import action_space_of
from playfield.config.sensing import Sensing
from playfield.envs.catalog import open_environment
from playfield.spec.steps import Actions, Endings


class PixelGames:
    def __init__(self, game: str, parameters: dict[str, Any], settings: dict[str, Any]) -> None:
        self.count, sensing = settings["games"], Sensing(**settings["sensing"])
        self._env = open_environment(game, self.count, parameters, sensing, threads=settings["game_threads"])
        ((self._behavior, spec),) = self._env.behaviors.items()
        (sensor,), self._continuous = spec.sensors, spec.actions.continuous
        self.observation_space = spaces.Box(0, 255, sensor.shape, np.uint8)
        self.action_space = action_space_of(spec.actions)
        self._endings: Endings | None = None

    def reset(self, seed: int) -> np.ndarray:
        return self._env.reset(seed)[self._behavior].decisions.observations[0]

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Observations, which the next step overwrites, rewards, and which games ended."""
        chosen = Actions(actions[:, : self._continuous], actions[:, self._continuous :])
        decisions, self._endings = self._env.step({self._behavior: chosen})[self._behavior]
        rewards, ended = decisions.rewards.copy(), np.zeros(self.count, bool)
        if endings := self._endings:
            rewards[endings.agents], ended[endings.agents] = endings.rewards, True
        return decisions.observations[0], rewards, ended

    def cut_short(self) -> dict[int, np.ndarray]:
        """The final observation of each game that the last step truncated."""
        if not (endings := self._endings):
            return {}
        return {int(endings.agents[row]): endings.observations[0][row] for row in np.flatnonzero(endings.truncated)}

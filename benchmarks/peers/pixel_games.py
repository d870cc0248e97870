"""A compiled game that is played from an image, and perhaps a vector. It has the methods of `adapter.Games`."""

from collections.abc import Sequence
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
        (image, *vectors), self._continuous = spec.sensors, spec.actions.continuous
        own = _named(
            [spaces.Box(0, 255, image.shape, np.uint8), *(spaces.Box(-np.inf, np.inf, v.shape) for v in vectors)]
        )
        self.observation_space = spaces.Dict(own) if vectors else own
        self.action_space = action_space_of(spec.actions)
        self._endings: Endings | None = None

    def reset(self, seed: int) -> Any:
        return _named(self._env.reset(seed)[self._behavior].decisions.observations)

    def step(self, actions: np.ndarray) -> tuple[Any, np.ndarray, np.ndarray]:
        """Observations, which the next step overwrites, rewards, and which games ended."""
        chosen = Actions(actions[:, : self._continuous], actions[:, self._continuous :])
        decisions, self._endings = self._env.step({self._behavior: chosen})[self._behavior]
        rewards, ended = decisions.rewards.copy(), np.zeros(self.count, bool)
        if endings := self._endings:
            rewards[endings.agents], ended[endings.agents] = endings.rewards, True
        return _named(decisions.observations), rewards, ended

    def cut_short(self) -> dict[int, Any]:
        """The final observation of each game that the last step truncated."""
        if not (endings := self._endings):
            return {}
        rows = np.flatnonzero(endings.truncated)
        return {int(endings.agents[row]): _named([each[row] for each in endings.observations]) for row in rows}


def _named(sensors: Sequence[Any]) -> Any:
    return sensors[0] if len(sensors) == 1 else dict(zip(("image", "vector"), sensors, strict=True))

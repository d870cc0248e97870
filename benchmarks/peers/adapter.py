"""The compiled batch as both peers get it, with the scaling that their users would add."""

from typing import Any

import numpy as np
from gymnasium import spaces

from peers.wrapper import ObservationWrapper
from playfield.envs.catalog import load_game
from playfield.kit.batch import GameBatch
from playfield.kit.game import PLAYING, TRUNCATED
from playfield.kit.loops import RESTART
from playfield.spec.behavior import ActionSpec

_STATISTICS_INTERVAL = 16  # neighbouring steps look alike, so most can be skipped


def action_space_of(actions: ActionSpec) -> spaces.Space:
    return spaces.MultiDiscrete(actions.branches) if actions.branches else spaces.Box(-1, 1, (actions.continuous,))


class Games:
    def __init__(self, game: str, parameters: dict[str, Any], settings: dict[str, Any]) -> None:
        self.count = settings["games"]
        self._batch = GameBatch(load_game(game, parameters), self.count, settings.get("game_threads", 1))
        self._raw, self._reward_scale = self._batch.buffers.observations[0], np.float32(settings["reward_scale"])
        self._steps, self._stagger = 0, settings.get("stagger", 0)
        (spec,) = self._batch.behaviors.values()
        self.wrapper = ObservationWrapper.of(spec, settings)
        self.observation_space = spaces.Box(-np.inf, np.inf, self.wrapper.apply(self._raw).shape[1:], np.float32)
        self.action_space = action_space_of(spec.actions)

    def reset(self, seed: int) -> np.ndarray:
        self._batch.reset(seed)
        return self.wrapper.apply(self._raw)

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Observations, rewards, and which games ended. Both peers have already clipped continuous actions."""
        buffers = self._batch.buffers
        buffers.actions[0] = actions
        restarted = self._restart_a_share()
        self._batch.step()
        self._steps += 1
        if self._steps % _STATISTICS_INTERVAL == _STATISTICS_INTERVAL - 1:  # not at the start, when history is blank
            self.wrapper.update(self._raw)
        rewards = np.clip(buffers.rewards[0] * self._reward_scale, -1, 1)  # PufferLib always does; it helps SB3 too
        ended = buffers.statuses != PLAYING
        ended[restarted] = True
        return self.wrapper.apply(self._raw), rewards, ended

    def cut_short(self) -> dict[int, np.ndarray]:
        """The final observation of each game that the last step truncated."""
        buffers = self._batch.buffers
        if not len(games := np.flatnonzero(buffers.statuses == TRUNCATED)):
            return {}
        return dict(zip(games.tolist(), self.wrapper.apply(buffers.final_observations[0, games]), strict=True))

    def _restart_a_share(self) -> slice:
        """Each game restarts once in the first `stagger` steps, so that equally long episodes don't end together."""
        if self._steps >= self._stagger:
            return slice(0)
        share = slice(*(self.count * step // self._stagger for step in (self._steps, self._steps + 1)))
        self._batch.buffers.statuses[share] = RESTART
        return share

"""A Unity scene with one agent, as a Gymnasium environment."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium

from playfield.envs.unity.scene import News, Scene
from playfield.formats.side_channels import SideChannel
from playfield.spec.errors import PlayfieldError


class UnityEnv(gymnasium.Env[Any, Any]):
    """`playfield/Unity-v0`. Without a `build` it waits for the Editor. Other keywords are Unity's flags."""

    def __init__(
        self,
        build: str | os.PathLike[str] | None = None,
        parameters: Mapping[str, float] | None = None,
        side_channels: Sequence[SideChannel] = (),
        render_mode: None = None,
        **options: Any,
    ) -> None:
        self._scene = Scene(build, parameters, side_channels, options)
        self._agent: str | None = None  # while its episode is under way
        self._next: list[News] | None = None  # after an ending: the decisions that came with it
        first = self._only(self._scene.reset())
        self.observation_space = self._scene.observation_spaces[first.agent]
        self.action_space = self._scene.action_spaces[first.agent]

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        """`options` are environment parameters. After an ending Unity has begun the next episode by itself."""
        super().reset(seed=seed)
        deciding, self._next, self._agent = self._next, None, None
        if deciding is None or seed is not None or options:
            deciding = self._scene.reset(seed, options)
        news = self._only(deciding)
        self._agent = news.agent
        return news.observation, news.info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if self._agent is None:
            raise gymnasium.error.ResetNeeded("No episode is in progress: call reset() before step().")
        ended, deciding = self._scene.step({self._agent: action})
        news = self._only(ended or deciding)
        if ended:
            self._agent, self._next = None, deciding
        return news.observation, news.reward, news.terminated, news.truncated, news.info

    def close(self) -> None:
        self._scene.close()
        self._agent = self._next = None

    def _only(self, news: list[News]) -> News:
        news = news or self._scene.next_decisions()
        if len(news) > 1 or self._agent not in (None, news[0].agent):
            self.close()
            raise PlayfieldError("Gymnasium has one agent, and this scene has more. Use playfield.parallel_env.")
        return news[0]

"""A Unity scene as a PettingZoo parallel environment."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium
from pettingzoo import ParallelEnv  # type: ignore[import-untyped]

from playfield.envs.unity.scene import News, Scene
from playfield.formats.side_channels import SideChannel

Infos = dict[str, dict[str, Any]]


class UnityParallelEnv(ParallelEnv):  # type: ignore[misc]
    """Each agent plays one episode and leaves `agents`, and those that Unity spawns meanwhile join.

    Unity's agents needn't decide together. One that isn't deciding has `decides` false in its info, repeats its last
    observation, and has its action ignored.
    """

    def __init__(
        self,
        build: str | os.PathLike[str] | None = None,
        parameters: Mapping[str, float] | None = None,
        side_channels: Sequence[SideChannel] = (),
        **options: Any,
    ) -> None:
        self._scene = Scene(build, parameters, side_channels, options)
        self.metadata, self.render_mode = {"name": "unity", "render_modes": []}, None
        self.observation_spaces, self.action_spaces = self._scene.observation_spaces, self._scene.action_spaces
        self._living: dict[str, News] = {}
        self._gone: set[str] = set()

    @property
    def agents(self) -> list[str]:
        return list(self._living)

    @property
    def possible_agents(self) -> list[str]:
        """Those seen so far."""
        return list(self.action_spaces)

    def observation_space(self, agent: str) -> gymnasium.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> gymnasium.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[dict[str, Any], Infos]:
        """`options` are environment parameters."""
        deciding = self._scene.reset(seed, options)
        self._living, self._gone = {news.agent: news for news in deciding}, set()
        infos = {news.agent: {**news.info, "decides": True} for news in deciding}
        return {news.agent: news.observation for news in deciding}, infos

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[dict[str, Any], dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        if not self._living:
            raise gymnasium.error.ResetNeeded("No episode is in progress: call reset() before step().")
        if unknown := actions.keys() - self._living.keys():
            raise ValueError(f"There are actions for {sorted(unknown)}, which aren't among the agents.")
        ended, deciding = self._scene.step(actions)
        ended = [news for news in ended if news.agent in self._living]
        self._gone.update(news.agent for news in ended)
        asking = {news.agent: news for news in deciding if news.agent not in self._gone}
        idle = {agent: _without_rewards(news) for agent, news in self._living.items()}
        everyone = idle | asking | {news.agent: news for news in ended}
        self._living = {agent: news for agent, news in everyone.items() if agent not in self._gone}
        return (
            {agent: news.observation for agent, news in everyone.items()},
            {agent: news.reward for agent, news in everyone.items()},
            {agent: news.terminated for agent, news in everyone.items()},
            {agent: news.truncated for agent, news in everyone.items()},
            {agent: {**news.info, "decides": agent in asking} for agent, news in everyone.items()},
        )

    def close(self) -> None:
        self._scene.close()
        self._living = {}


def _without_rewards(news: News) -> News:
    return news._replace(reward=0.0, info=news.info | ({"group_reward": 0.0} if "group" in news.info else {}))

"""One player, agent by agent: what the Gymnasium and PettingZoo interfaces have in common."""

import os
import socket
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from playfield.envs.actions import writer_for
from playfield.envs.catalog import UNITY
from playfield.envs.environment import Steps
from playfield.envs.spaces import action_space, observation_at, observation_keys, observation_space
from playfield.envs.unity.channels import as_seed
from playfield.envs.unity.environment import UnityEnvironment
from playfield.envs.unity.launch import LOOPBACK, Launch
from playfield.formats.side_channels import SideChannel
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Actions, AgentBatch, Array


class News(NamedTuple):
    """Of one agent, which is called `Name?team=0?agent_id=N`."""

    agent: str
    observation: Any
    reward: float  # with its group's
    info: dict[str, Any]
    terminated: bool = False
    truncated: bool = False


class Scene:
    def __init__(
        self,
        build: str | os.PathLike[str] | None,
        parameters: Mapping[str, float] | None,
        side_channels: Sequence[SideChannel],
        options: Mapping[str, Any],
    ) -> None:
        """Starts the player, since only its agents' first reports tell their spaces."""
        path = None if build in (None, UNITY) else os.fspath(build or "")
        self._launch = Launch.of(path, {"base_port": _free_port(), **options})
        if self._launch.env.num_envs > 1:
            raise PlayfieldError("This is one copy of the build. For more, open it again.")
        self._parameters, self._channels = dict(parameters or {}), side_channels
        self.observation_spaces: dict[str, Any] = {}  # of every agent so far
        self.action_spaces: dict[str, Any] = {}
        self._kinds: dict[str, tuple[Any, Any, dict[str, list[int]]]] = {}  # by behavior: its spaces, and their keys
        self._env: UnityEnvironment = self._unopened()
        self._untouched: list[News] | None = None  # the first decisions since a reset, until they are answered
        try:
            self.reset()
        except BaseException:
            self.close()
            raise

    def reset(self, seed: int | None = None, parameters: Mapping[str, float] | None = None) -> list[News]:
        """Unity takes a seed only as it starts, so a build is started again for one. The Editor keeps its own."""
        if seed is not None and self._launch.env.env_path:
            self._launch = self._launch.changed({"seed": as_seed(seed)})
            self.close()
        has_messages = any(channel.message_queue for channel in self._channels)
        if self._untouched is None or parameters or has_messages:
            self._parameters.update(parameters or {})
            self._env.set_parameters(self._parameters)
            self._env.reset(0)
            self._untouched = self._wait({})[1] or self.next_decisions()
        return self._untouched

    def next_decisions(self) -> list[News]:
        """After a step that had none."""
        while not (deciding := self.step({})[1]):
            pass
        return deciding

    def step(self, actions: Mapping[str, Any]) -> tuple[list[News], list[News]]:
        """Endings, and decisions. An agent without an action gets zeros, or its first allowed choices."""
        batches = {}
        for behavior, agents in self._deciding.items():
            spec, masks = self._env.behaviors[behavior].actions, self._steps[behavior].decisions.masks
            parts = np.zeros((len(agents), spec.parts), np.float32)
            if masks is not None:
                parts[:, spec.continuous :] = np.transpose(
                    [each.argmax(1) for each in _by_branch(masks, spec.branches)]
                )
            for row, agent in enumerate(agents):
                if agent in actions:
                    writer_for(spec).write(actions[agent], parts[row])
            batches[behavior] = Actions(parts[:, : spec.continuous], parts[:, spec.continuous :].astype(np.int64))
        self._untouched = None
        return self._wait(batches)

    def close(self) -> None:
        """A `reset` opens it again."""
        self._env.close()
        self._env, self._untouched = self._unopened(), None

    def _unopened(self) -> UnityEnvironment:
        return UnityEnvironment(self._launch, by_team=True, side_channels=self._channels)

    def _wait(self, actions: Mapping[str, Actions]) -> tuple[list[News], list[News]]:
        self._steps: Steps = self._env.step(actions)
        while not self._steps:
            self._steps = self._env.step({})
        self._env.take_statistics()  # or they would pile up. A side channel with their id gets them instead
        ended, deciding = [], []
        self._deciding: dict[str, list[str]] = {}
        for behavior, (decisions, endings) in self._steps.items():
            troupe, spec = self._env.troupes[behavior], self._env.behaviors[behavior].actions
            if endings:
                cut = zip(self._news(behavior, endings, troupe.ended_ids), endings.truncated.tolist(), strict=True)
                ended += [news._replace(terminated=not is_cut, truncated=is_cut) for news, is_cut in cut]
            own = self._news(behavior, decisions, troupe.deciding_ids)
            if branches := spec.branches:
                masks = np.ones((len(own), sum(branches)), bool) if decisions.masks is None else decisions.masks
                for news, *mask in zip(own, *_by_branch(masks.astype(np.int8), branches), strict=True):
                    news.info["action_mask"] = (None, tuple(mask)) if spec.continuous else tuple(mask)
            self._deciding[behavior] = [news.agent for news in own]
            deciding += own
        return ended, deciding

    def _news(self, behavior: str, batch: AgentBatch, ids: list[int]) -> list[News]:
        if behavior not in self._kinds:
            spec = self._env.behaviors[behavior]
            self._kinds[behavior] = observation_space(spec), action_space(spec.actions), observation_keys(spec)
        assert batch.groups is not None
        assert batch.group_rewards is not None
        (sees, does, keys), found = self._kinds[behavior], []
        columns = zip(ids, batch.rewards.tolist(), batch.groups.tolist(), batch.group_rewards.tolist(), strict=True)
        for row, (number, reward, group, group_reward) in enumerate(columns):
            if (agent := f"{behavior}?agent_id={number}") not in self.action_spaces:
                self.observation_spaces[agent], self.action_spaces[agent] = sees, does
            info = {"group": group, "group_reward": group_reward} if group else {}
            found.append(News(agent, observation_at(row, batch.observations, keys), reward + group_reward, info))
        return found


def _by_branch(masks: Array, branches: Sequence[int]) -> list[Array]:
    return np.split(masks, np.cumsum(branches[:-1], dtype=int), axis=1)


def _free_port() -> int:
    """So that a vector environment can open a build many times."""
    with socket.create_server((LOOPBACK, 0)) as probe:
        return probe.getsockname()[1]

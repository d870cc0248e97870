"""The compiled games as PettingZoo parallel environments, single and vector."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector.utils import batch_space

from playfield.envs.catalog import UNITY, game_class, load_game, name_of, resolve_env
from playfield.envs.checked_batch import CheckedBatch, Seeds
from playfield.envs.gymnasium_games import AnyGame
from playfield.envs.vector_batch import VectorBatch, reset_mask
from playfield.kit.game import ENDED, TRUNCATED, Game
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Array

try:
    from pettingzoo import ParallelEnv  # type: ignore[import-untyped]
except ModuleNotFoundError:  # `parallel_env` says so when called, since `from playfield import *` must still work
    ParallelEnv = object

Infos = dict[str, dict[str, Any]]
_VECTOR_OPTIONS = ("autoreset_mode", "copy", "threads")
_ALL = slice(None)


def parallel_env(game: AnyGame, render_mode: str | None = None, **parameters: Any) -> Any:
    """A game as a PettingZoo `ParallelEnv`. Keyword arguments are the game's parameters.

    With `num_envs` it is that many games, and each agent's values are arrays with a row for each. That also takes
    `autoreset_mode`, `copy` and `threads`, as `gymnasium.make_vec` does.

    For a Unity build, or `"unity"` for the Editor, they are `parameters`, `side_channels` and Unity's flags.
    """
    if ParallelEnv is object:
        raise PlayfieldError('PettingZoo is not installed. Install it with: pip install "playfield[pettingzoo]"')
    name, build = resolve_env(name_of(game))
    if name == UNITY:
        from playfield.envs.unity.pettingzoo_scene import UnityParallelEnv

        return UnityParallelEnv(build, **parameters)
    parameters = game_class(name).match_parameters | parameters
    if (count := parameters.pop("num_envs", None)) is None:
        return GameParallelEnv(name, load_game(name, parameters), render_mode)
    options = {option: parameters.pop(option) for option in _VECTOR_OPTIONS if option in parameters}
    return GameParallelVectorEnv(name, load_game(name, parameters), count, render_mode, **options)


class _Agents(ParallelEnv):  # type: ignore[misc]
    """A batch's players, each named after its behavior."""

    def __init__(self, name: str, batch: CheckedBatch, render_mode: str | None) -> None:
        self.metadata, self.render_mode = {"name": name, **batch.metadata}, render_mode
        behaviors = [player.behavior.lower() for player in batch.game.players]
        self.possible_agents = [f"{each}_{behaviors[:player].count(each)}" for player, each in enumerate(behaviors)]
        self.agents: list[str] = []
        self.observation_spaces = dict(zip(self.possible_agents, batch.observation_spaces, strict=True))
        self.action_spaces = dict(zip(self.possible_agents, batch.action_spaces, strict=True))
        self._random = np.random.default_rng()

    def observation_space(self, agent: str) -> gymnasium.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> gymnasium.Space[Any]:
        return self.action_spaces[agent]

    def _act(self, batch: CheckedBatch, actions: Mapping[str, Any], instances: int | slice) -> None:
        if not self.agents:
            raise gymnasium.error.ResetNeeded("No episode is in progress: call reset() before step().")
        if actions.keys() != self.action_spaces.keys():
            raise ValueError(f"Expected an action for each of {self.agents}, got them for {list(actions)}.")
        for player, agent in enumerate(self.agents):
            try:
                batch.act(player, actions[agent], instances)
            except ValueError as error:
                raise ValueError(f"{agent}: {error}") from None


class GameParallelEnv(_Agents):
    """One game. Its agents all end together, and the last step's `infos` hold their measures and outcomes."""

    def __init__(self, name: str, game: Game, render_mode: str | None = None) -> None:
        self._batch = CheckedBatch(game, render_mode=render_mode)
        super().__init__(name, self._batch, render_mode)

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[dict[str, Array], Infos]:
        self._batch.start(seed, self._random)
        self.agents = self.possible_agents.copy()
        return self._observations(), {agent: {} for agent in self.agents}

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[dict[str, Array], dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        batch, agents = self._batch, self.agents
        self._act(batch, actions, 0)
        if batch.step(restart_at_once=False):
            self.agents = []
        status = batch.buffers.statuses.item(0)
        return (
            self._observations(),
            dict(zip(agents, batch.buffers.rewards[:, 0].tolist(), strict=True)),
            dict.fromkeys(agents, status == ENDED),
            dict.fromkeys(agents, status == TRUNCATED),
            {agent: {} if self.agents else self._final_info(player) for player, agent in enumerate(agents)},
        )

    def render(self) -> Array | None:
        return self._batch.picture(0) if self.render_mode else None

    def _observations(self) -> dict[str, Array]:
        return {agent: self._batch.observation(player) for player, agent in enumerate(self.possible_agents)}

    def _final_info(self, player: int) -> dict[str, Any]:
        outcome = self._batch.buffers.final_states["outcomes"].item(0, player)
        return {**self._batch.final_measures(player), "outcome": outcome}


class GameParallelVectorEnv(_Agents):
    """Many games. Each agent gives and gets what it would in a Gymnasium vector environment of its own."""

    def __init__(self, name: str, game: Game, num_envs: int, render_mode: str | None = None, **options: Any) -> None:
        self._batch, self.num_envs = VectorBatch(game, num_envs, render_mode, **options), num_envs
        super().__init__(name, self._batch, render_mode)
        self._single_observation_spaces, self._single_action_spaces = self.observation_spaces, self.action_spaces
        self.observation_spaces, self.action_spaces = (
            {agent: batch_space(space, num_envs) for agent, space in spaces.items()}
            for spaces in (self.observation_spaces, self.action_spaces)
        )

    def single_observation_space(self, agent: str) -> gymnasium.Space[Any]:
        return self._single_observation_spaces[agent]

    def single_action_space(self, agent: str) -> gymnasium.Space[Any]:
        return self._single_action_spaces[agent]

    def reset(self, seed: Seeds = None, options: dict[str, Any] | None = None) -> tuple[dict[str, Array], Infos]:
        self._batch.restart(seed, self._random, reset_mask(options, self.num_envs))
        self.agents = self.possible_agents.copy()
        observations = {agent: self._observations(player) for player, agent in enumerate(self.agents)}
        return observations, {agent: {} for agent in self.agents}

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[dict[str, Array], dict[str, Array], dict[str, Array], dict[str, Array], Infos]:
        batch = self._batch
        self._act(batch, actions, _ALL)
        endings = batch.endings() if batch.go_on() else None
        observations, rewards, terminations, truncations = {}, {}, {}, {}
        infos: Infos = {}
        earned, count = batch.buffers.rewards.copy(), self.num_envs
        for player, agent in enumerate(self.agents):
            observations[agent], rewards[agent] = self._observations(player), earned[player]
            if endings is None:
                terminations[agent], truncations[agent], infos[agent] = np.zeros(count, bool), np.zeros(count, bool), {}
            else:
                (over, cut_short, info), rows = endings, slice(player * count, (player + 1) * count)
                terminations[agent], truncations[agent], infos[agent] = over[rows], cut_short[rows], _own(info, rows)
        return observations, rewards, terminations, truncations, infos

    def render(self) -> tuple[Array, ...] | None:
        return self._batch.pictures() if self.render_mode else None

    def _observations(self, player: int) -> Any:
        batch = self._batch
        return batch.joined(player, batch.values[player], None if batch.images is None else batch.images[player])


def _own(info: dict[str, Any], rows: slice) -> dict[str, Any]:
    return {key: _own(values, rows) if isinstance(values, dict) else values[rows] for key, values in info.items()}

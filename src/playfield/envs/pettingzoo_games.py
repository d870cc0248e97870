"""The compiled games that have several players, as PettingZoo parallel environments."""

import os
from collections.abc import Mapping
from typing import Any

import gymnasium
from gymnasium.utils.seeding import np_random

from playfield.envs.catalog import UNITY, game_class, load_game, resolve_env
from playfield.envs.checked_batch import RENDER_MODES, CheckedBatch
from playfield.kit.game import ENDED, TRUNCATED, Game
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Array

try:
    from pettingzoo import ParallelEnv  # type: ignore[import-untyped]
except ModuleNotFoundError:  # `parallel_env` says so when called, since `from playfield import *` must still work
    ParallelEnv = object

Infos = dict[str, dict[str, Any]]


def parallel_env(game: str | os.PathLike[str], render_mode: str | None = None, **parameters: Any) -> Any:
    """A game with several players as a PettingZoo `ParallelEnv`. Keyword arguments are the game's parameters.

    For a Unity build, or `"unity"` for the Editor, they are `parameters`, `side_channels` and Unity's flags.
    """
    if ParallelEnv is object:
        raise PlayfieldError('PettingZoo is not installed. Install it with: pip install "playfield[pettingzoo]"')
    game, build = resolve_env(os.fspath(game))
    if game == UNITY:
        from playfield.envs.unity.pettingzoo_scene import UnityParallelEnv

        return UnityParallelEnv(build, **parameters)
    loaded = load_game(game, game_class(game).match_parameters | parameters)
    if len(loaded.players) == 1:
        raise ValueError(f"PettingZoo is for several players, and this {game} has one. Use gymnasium.make.")
    return GameParallelEnv(game, loaded, render_mode)


class GameParallelEnv(ParallelEnv):  # type: ignore[misc]
    """One game. Its agents all end together, and the last step's `infos` hold their measures and outcomes."""

    def __init__(self, name: str, game: Game, render_mode: str | None = None) -> None:
        if render_mode not in (None, *RENDER_MODES):
            raise ValueError(f"render_mode must be None or one of {RENDER_MODES}, not {render_mode!r}.")
        self._batch, self._random = CheckedBatch(game), np_random()[0]
        self.metadata = {"name": name, "render_modes": RENDER_MODES, "render_fps": self._batch.steps_per_second}
        self.render_mode = render_mode
        behaviors = [player.behavior.lower() for player in game.players]
        self.possible_agents = [f"{each}_{behaviors[:player].count(each)}" for player, each in enumerate(behaviors)]
        self.agents: list[str] = []
        self.observation_spaces = dict(zip(self.possible_agents, self._batch.observation_spaces, strict=True))
        self.action_spaces = dict(zip(self.possible_agents, self._batch.action_spaces, strict=True))

    def observation_space(self, agent: str) -> gymnasium.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> gymnasium.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[dict[str, Array], Infos]:
        if seed is not None:
            self._random = np_random(seed)[0]
        self._batch.start(self._random)
        self.agents = self.possible_agents.copy()
        return self._observations(), {agent: {} for agent in self.agents}

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[dict[str, Array], dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        batch, agents = self._batch, self.agents
        if not agents:
            raise gymnasium.error.ResetNeeded("No episode is in progress: call reset() before step().")
        if actions.keys() != self.action_spaces.keys():
            raise ValueError(f"Expected an action for each of {agents}, got them for {list(actions)}.")
        for player, agent in enumerate(agents):
            try:
                batch.act(player, actions[agent])
            except ValueError as error:
                raise ValueError(f"{agent}: {error}") from None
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
        return self._batch.picture(0) if self.render_mode == "rgb_array" else None

    def _observations(self) -> dict[str, Array]:
        return {agent: self._batch.observation(player) for player, agent in enumerate(self.possible_agents)}

    def _final_info(self, player: int) -> dict[str, Any]:
        outcome = self._batch.buffers.final_states["outcomes"].item(0, player)
        return {**self._batch.final_measures(player), "outcome": outcome}

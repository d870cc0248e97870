"""The game that a run's models are shown in."""

from dataclasses import dataclass
from typing import Any

from playfield.envs.catalog import is_compiled, is_same_game
from playfield.run.choosing import choose_game
from playfield.run.players import Player
from playfield.run.scores import TEST_LEVELS, unseen


@dataclass(frozen=True)
class Setting:
    env: str
    training: dict[str, Any]  # parameters, as the run had them
    test: dict[str, Any]  # what the config's `test` set changes

    @classmethod
    def of(cls, player: Player, env: str | None) -> Setting:
        """A report may hold several games, so `env` is only for a model that names none, or names that one."""
        named = player.origin.env if player.origin else None
        env, origin = choose_game(player, env if env and (named is None or is_same_game(env, named)) else None)
        parameters = (origin.parameters, origin.test_parameters) if origin else ({}, {})
        return cls(env, *parameters)

    @property
    def has_levels(self) -> bool:
        return is_compiled(self.env)

    def held_out(self, episodes: int) -> dict[str, Any]:
        """The parameters that `playfield eval` uses."""
        return unseen(self.env, self.training, self.test, TEST_LEVELS, episodes)

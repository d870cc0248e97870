"""One player against another: each takes a team of the same game."""

from collections.abc import Mapping
from typing import Any

from playfield.config.schema import Sensing
from playfield.envs.catalog import game_class, is_compiled, load_game, open_environment
from playfield.envs.environment import Environment
from playfield.envs.outside.names import is_outside
from playfield.envs.teams import SplitEnvironment
from playfield.learn.collector import Actor
from playfield.run.players import Player
from playfield.run.scores import Exam, Score
from playfield.spec.errors import PlayfieldError, suggest


def match_parameters(env: str) -> dict[str, Any]:
    """What gives the game opposing teams, if it has none by default."""
    if is_outside(env):
        from playfield.envs.outside import opening

        return opening.match_parameters(env)
    return dict(game_class(env).match_parameters) if is_compiled(env) else {}


def has_teams(env: str, parameters: Mapping[str, Any]) -> bool:
    if not is_outside(env):
        return len({player.team for player in load_game(env, parameters).players}) > 1
    with open_environment(env, 1, parameters) as game:
        return game.is_contest


class Match(Exam):
    """The home side is `behavior`'s first team, or else the game's first."""

    def __init__(
        self,
        env: str,
        parameters: Mapping[str, Any],
        episodes: int,
        seed: int,
        threads: int = 1,
        behavior: str | None = None,
        sensing: Sensing | None = None,
    ) -> None:
        if not has_teams(env, parameters):
            raise PlayfieldError(f"{env} has no opposing teams, so there is nobody to play against.")
        super().__init__(env, parameters, episodes, seed, threads, sensing=sensing)
        self._game, self._threads = self.env, threads
        self.env = self.split(self._game)
        self.sides, self.home = self.env.sides, behavior or next(iter(self._game.behaviors))
        if self.home not in self._game.behaviors:
            raise PlayfieldError(f"{env} has no behavior '{behavior}'. {suggest(self.home, self._game.behaviors)}")
        self._home_team = self._game.teams(self.home)[0]
        self.away = next(side.behavior for side in self.sides.values() if side.team != self._home_team)

    @staticmethod
    def split(game: Environment) -> SplitEnvironment:
        return SplitEnvironment(game, game.behaviors)

    def cast(self, env: Environment, player: Player, opponent: Player, deterministic: bool = False) -> dict[str, Actor]:
        """An actor for each side of `env`, which is this match's or another `split` of the same game."""
        return {
            name: (player if side.team == self._home_team else opponent).actor(
                env, name, self.seed + index, deterministic, self._threads
            )
            for index, (name, side) in enumerate(self.sides.items())
        }

    def scores(self, player: Player, opponent: Player, deterministic: bool = False) -> dict[str, Score]:
        """Every side's. Those of `player` go by their behavior's plain name."""
        scores = self.play(self.cast(self.env, player, opponent, deterministic))
        return {
            side.behavior if side.team == self._home_team else name: scores[name] for name, side in self.sides.items()
        }

    def between(self, player: Player, opponent: Player) -> Score:
        """The home side's score."""
        return self.scores(player, opponent)[self.home]

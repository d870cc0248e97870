"""`playfield tournament`: have a run's checkpoints play each other, and rate them."""

import itertools
import logging
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from playfield.config.reading import plain_parameters
from playfield.envs.catalog import name_of
from playfield.formats.outputs import check_output_path
from playfield.learn.ratings import bradley_terry
from playfield.run.choosing import choose_game
from playfield.run.evaluation import parameters_to_test
from playfield.run.folder import RunFolder
from playfield.run.hardware import one_torch_thread
from playfield.run.matches import Match, has_teams, match_parameters
from playfield.run.players import load_player, shared_sensing
from playfield.run.scores import check_episodes
from playfield.run.stored import Checkpoint, evenly, find_runs, kept_checkpoints
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Array

MOST_CHECKPOINTS = 11  # of each side


@dataclass(frozen=True)
class Tournament:
    """With like teams, the rows and the columns are the same checkpoints, and none plays itself."""

    run: Path
    env: str
    parameters: dict[str, Any]
    rows: list[Checkpoint] = field(repr=False)
    columns: list[Checkpoint] = field(repr=False)
    results: Array = field(repr=False)  # [rows, columns, (wins, draws, losses)], for the row
    kept: int  # the most checkpoints that a side had, before thinning

    @property
    def is_round_robin(self) -> bool:
        return self.rows == self.columns

    @property
    def points(self) -> Array:
        """[rows, columns]: what the row took from the column, a draw counting half."""
        return self.results @ (1, 0.5, 0)

    @property
    def win_rates(self) -> Array:
        """[rows, columns]: the row's share of the points, or NaN where the two didn't meet."""
        games = self.results.sum(2)
        return self.points / np.where(games, games, np.nan)

    @property
    def ratings(self) -> dict[Checkpoint, float]:
        """Both sides share one scale, so a side that the game favours is rated higher."""
        players = list(dict.fromkeys([*self.rows, *self.columns]))
        rows, columns = ([players.index(each) for each in side] for side in (self.rows, self.columns))
        points = np.zeros((len(players), len(players)))
        points[np.ix_(rows, columns)] = self.points
        points[np.ix_(columns, rows)] = (self.results.sum(2) - self.points).T
        return dict(zip(players, bradley_terry(points).tolist(), strict=True))

    @property
    def summary(self) -> str:
        shown = max(len(self.rows), len(self.columns))
        opponent = "itself at other steps" if self.is_round_robin else self.columns[0].behavior
        return (
            f"{self.rows[0].behavior}'s win rate (rows) against {opponent} (columns), by training step, over "
            f"{self.results.sum(2).max():,} episodes a pair. A draw counts half."
        ) + (f" These are {shown} of the {self.kept} checkpoints." if shown < self.kept else "")

    def as_data(self) -> dict[str, Any]:
        ratings = self.ratings
        sides = {
            side: [{"behavior": each.behavior, "steps": each.steps, "rating": ratings[each]} for each in checkpoints]
            for side, checkpoints in (("rows", self.rows), ("columns", self.columns))
        }
        rates = [[None if np.isnan(rate) else rate for rate in row] for row in self.win_rates.tolist()]
        counts = dict(zip(("wins", "draws", "losses"), np.moveaxis(self.results, 2, 0).tolist(), strict=True))
        setting = {"run": str(self.run), "env": self.env, "parameters": self.parameters}
        return {**setting, **sides, "win_rates": rates, **counts}


def tournament(
    run: str | os.PathLike[str],
    *,
    env: object = None,
    episodes: int = 100,
    seed: int = 0,
    parameters: Mapping[str, Any] | None = None,
    checkpoints: int = MOST_CHECKPOINTS,
    picture: str | os.PathLike[str] | None = None,
    results_dir: str | os.PathLike[str] = "results",
) -> Tournament:
    """Play `episodes` for each pair of a run's kept checkpoints, of which each side enters at most `checkpoints`.

    Every pair plays the same unseen levels, with the config's `test` parameters. `picture` is a .png or an .svg.
    """
    check_play(episodes, seed)
    if checkpoints < 2:
        raise PlayfieldError(f"checkpoints must be 2 or more, not {checkpoints}.")
    if picture is not None:
        check_output_path(Path(picture), "picture", (".png", ".svg"))
    folder, *others = find_runs(os.fspath(run), Path(results_dir))
    if others:
        raise PlayfieldError(f"'{run}' means {1 + len(others)} runs. Choose one, such as {folder.path}.")
    named = None if env is None else name_of(env)
    with one_torch_thread():
        result = _hold(folder, named, plain_parameters(parameters), episodes, seed, checkpoints)
    if picture is not None:
        from playfield.run.charts import draw_tournament

        draw_tournament(result, Path(picture))
    return result


def check_play(episodes: int, seed: int) -> None:
    check_episodes(episodes)
    if not 0 <= seed < 2**32:
        raise PlayfieldError(f"seed must be from 0 to {2**32 - 1:,}, not {seed}.")


def _hold(
    folder: RunFolder, env: str | None, changes: dict[str, Any], episodes: int, seed: int, most: int
) -> Tournament:
    kept = kept_checkpoints(folder)
    entered = {behavior: evenly(own, most) for behavior, own in kept.items()}
    # All at once, since a run that is still training deletes its oldest.
    players = {each: load_player(each.path) for own in entered.values() for each in own}
    env, origin = choose_game([*players.values()][-1], env)
    parameters = parameters_to_test(env, origin, match_parameters(env) | changes, episodes)
    if not has_teams(env, parameters):
        raise PlayfieldError(f"{env} has no opposing teams, so it can't hold a tournament. Use `playfield eval`.")
    # Like teams play half of their episodes from each side, in case the game favours one.
    each = episodes if len(kept) > 1 else (episodes + 1) // 2
    match = Match(env, parameters, each, seed, sensing=shared_sensing(players.values()))
    with match.env:
        if missing := {match.home, match.away} - entered.keys():
            raise PlayfieldError(f"{folder.path} has no models for {' or '.join(sorted(missing))}.")
        rows, columns = entered[match.home], entered[match.away]
        if rows == columns and len(rows) < 2:
            raise PlayfieldError(
                f"{folder.path} has kept only one checkpoint, so it has nobody to play. Train with a lower "
                "checkpoint_interval and a higher keep_checkpoints."
            )
        results = np.zeros((len(rows), len(columns), 3), np.int64)
        for (i, row), (j, column) in itertools.product(enumerate(rows), enumerate(columns)):
            if j == 0:
                logging.getLogger("playfield").info(f"Tournament: round {i + 1} of {len(rows)}.")
            if row != column:
                outcomes = np.sign([each.outcome for each in match.between(players[row], players[column]).episodes])
                results[i, j] = [(outcomes == outcome).sum() for outcome in (1, 0, -1)]
    if rows == columns:
        results = results + results.transpose(1, 0, 2)[..., ::-1]
    return Tournament(folder.path, env, parameters, rows, columns, results, max(map(len, kept.values())))

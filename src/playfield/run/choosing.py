"""Which game a model plays, and which runs belong to a user's own game."""

import logging
import os
from pathlib import Path
from typing import TYPE_CHECKING

from playfield.envs.catalog import game_class, is_compiled, is_own, is_same_game, name_of, portable, require_harmless
from playfield.envs.own_games import file_of
from playfield.run.folder import RunFolder, runs_in
from playfield.run.provenance import read_game, warn_of_edits
from playfield.spec.errors import PlayfieldError

if TYPE_CHECKING:
    from playfield.formats.models import Origin
    from playfield.run.players import Player


def choose_game(player: Player, env: str | None) -> tuple[str, Origin | None]:
    """The environment, and where the player was trained if that was the same one. `env` is the user's choice."""
    origin = player.origin
    if env is not None:
        env = name_of(env)
    elif origin and origin.env:
        env = require_harmless(origin.env, player.name)
    else:
        raise PlayfieldError(f"Say which environment {player.name} should play, with --env.")
    if not (origin and is_same_game(env, origin.env)):
        return env, None
    folders = map(RunFolder, [player.place, *player.place.parents[:2]])  # a run, its model, or a behavior's model
    if run := next(filter(RunFolder.is_run, folders), None):
        warn_of_edits(run, env)
    return env, origin


def runs_of(game: str, results_dir: Path) -> list[RunFolder]:
    """Those that trained an own game and have a model, oldest first."""

    def place(name: str) -> str:
        return file.path if (file := file_of(name)) else name

    return [
        run
        for run in runs_in(results_dir)
        if place(trained := read_game(run).name) == place(game) and is_same_game(game, trained)
        if (run.logs / "training_status.json").exists() and not RunFolder(run.path.parent).is_run()
    ]


def untrained_player(env: str) -> str:
    """The scripted player, or else chance."""
    return "scripted" if is_compiled(env) and game_class(env).has_script else "random"


def model_and_game(model: object, env: str | None, results_dir: Path = Path("results")) -> tuple[str, str | None]:
    """An own game in place of a MODEL means its latest run, or before any the `untrained_player`."""
    if isinstance(model, str | os.PathLike) and not is_own(os.fspath(model)):
        return os.fspath(model), env
    game = name_of(model)
    runs = runs_of(game, results_dir)
    chosen = str(runs[-1].path) if runs else untrained_player(game)
    reason = "its latest run" if runs else f"as {results_dir} has no run of it"
    logging.getLogger("playfield").info(f"Playing {portable(game)} with {chosen}, {reason}.")
    return chosen, env or game

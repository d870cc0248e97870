"""The settings with which a run goes on."""

from pathlib import Path
from typing import Any

from playfield.config.reading import load_config
from playfield.config.schema import Config
from playfield.envs.catalog import UNITY, is_same_game
from playfield.envs.own_games import preset_beside
from playfield.formats.mlagents_runs import is_mlagents_run
from playfield.run.folder import RunFolder
from playfield.run.provenance import Changes, read_changes
from playfield.run.request import Request, settle_env
from playfield.run.shelf import saved_models
from playfield.spec.errors import PlayfieldError

_CHOSEN = {"game": ["env", "count"], "env_settings": ["seed"], "torch_settings": ["device", "precision", "threads"]}


def earlier_changes(folder: RunFolder, inference: bool) -> Changes:
    if is_mlagents_run(folder.path):
        old = folder.path.name
        fix = f"--initialize-from {old} " + ("--inference" if inference else f"--run-id {old}-2")
        raise PlayfieldError(
            f"{folder.path} was trained by ML-Agents, so it can't be resumed. To use its weights, in place of "
            f"--resume{'' if inference else ' and --run-id'} give {fix}."
        )
    if saved_models(folder) and not folder.checkpoint.exists():
        raise PlayfieldError(f"{folder.path} has a model but no checkpoint. Start from it with --initialize-from.")
    return read_changes(folder)


def resumed_config(
    folder: RunFolder, source: Path | dict[str, Any], request: Request, changes: Changes, env: str | None
) -> Config:
    """The user's own file is read again, since they may have edited it. Otherwise the run goes on as it was set up."""
    if not folder.config.exists():
        return _read_again(source, request, changes, env)
    stored = load_config(folder.config, request.settings)
    if env and not is_same_game(env, stored.game.env):
        raise PlayfieldError(f"{folder.path} was trained on {stored.game.env}, not {env}.")
    stored.game.env = env or stored.game.env
    is_own_file = source in (Path(request.target), preset_beside(request.target)) or source is request.document
    if not is_own_file and stored.game.env != UNITY:
        return stored
    config = _read_again(source, request, changes, env)
    if not is_own_file:  # a run from a build may go on in the Editor, so Unity's flags aren't kept
        stored.env_settings = config.env_settings.model_copy(update={"seed": stored.env_settings.seed})
        stored.engine_settings = config.engine_settings
        return stored
    for section, keys in _CHOSEN.items():
        for key in keys:
            if getattr(getattr(config, section), key) in (None, -1):
                setattr(getattr(config, section), key, getattr(getattr(stored, section), key))
    return config


def _read_again(source: Path | dict[str, Any], request: Request, changes: Changes, env: str | None) -> Config:
    config = request.load(source, changes.settings)
    settle_env(config, source, env)
    return config

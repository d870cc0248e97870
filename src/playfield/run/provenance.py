"""Record how a run was set up, so that it can be repeated and resumed."""

import importlib
import logging
import platform
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from playfield.config.reading import dump_config, validate
from playfield.config.schema import Config
from playfield.envs.catalog import is_own
from playfield.envs.own_games import sources_of
from playfield.formats.files import write_file
from playfield.run.folder import RunFolder

_PACKAGES = ("playfield", "torch", "numpy", "numba", "llvmlite", "gymnasium")


class Changes(BaseModel):
    """What the user asked for beside the config, which a resumed run applies again."""

    name: str = ""  # of the run, before any number
    env: str | None = None
    settings: list[str] = []
    parameters: dict[str, Any] = {}

    def after(self, earlier: Changes) -> Changes:
        settings, parameters = [*earlier.settings, *self.settings], earlier.parameters | self.parameters
        return Changes(
            name=earlier.name or self.name, env=self.env or earlier.env, settings=settings, parameters=parameters
        )


class OwnGame(BaseModel):
    """A user's game, as it was when a run last trained on it."""

    name: str = ""
    sources: dict[str, str | None] = {}  # a hash of each file


def read_game(folder: RunFolder) -> OwnGame:
    return validate(OwnGame, folder.read_log("provenance").get("game", {}), lambda _: str(folder.logs))


def warn_of_edits(folder: RunFolder, env: str) -> None:
    if is_own(env):
        then = read_game(folder).sources
        if edits := tuple((file, now) for file, now in sources_of(env).items() if then.get(file, now) != now):
            _warn_once(folder.path.resolve(), edits)


@cache
def _warn_once(run: Path, edits: tuple[tuple[str, str | None], ...]) -> None:
    files = " and ".join(file for file, _ in edits)
    logging.getLogger("playfield").warning(f"{files} changed after the run {run.name} was trained.")


def read_changes(folder: RunFolder) -> Changes:
    return validate(Changes, folder.read_log("provenance").get("changes", {}), lambda _: str(folder.logs))


def record_setup(folder: RunFolder, config: Config, changes: Changes) -> None:
    saving = config.checkpoint_settings
    saving.run_id = folder.path.relative_to(saving.results_dir).as_posix()
    saving.resume = saving.force = False  # the file is often used again as a config, and must not replace this run
    versions = {name: importlib.import_module(name).__version__ for name in _PACKAGES}
    versions |= {"python": platform.python_version(), "system": f"{platform.system()} {platform.machine()}"}
    env = config.game.env or ""
    game = {"game": OwnGame(name=env, sources=sources_of(env)).model_dump()} if is_own(env) else {}
    folder.write_log("provenance", {"versions": versions, "changes": changes.model_dump(), **game})
    write_file(folder.config, dump_config(config))

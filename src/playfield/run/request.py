"""What the user asked `train` for, and the config and the name that it points to."""

import json
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import Any

from playfield.config.document import log_warning
from playfield.config.reading import load_config
from playfield.config.schema import Config
from playfield.envs.catalog import (
    is_environment,
    is_own,
    is_same_game,
    is_unity,
    name_of,
    resolve_env,
    title_of,
)
from playfield.envs.outside.names import GYM_PREFIX
from playfield.envs.own_games import file_of, preset_beside
from playfield.games import presets
from playfield.run.defaults import default_config
from playfield.run.folder import RunFolder, file_name, latest_run
from playfield.run.provenance import read_changes
from playfield.spec.errors import PlayfieldError, suggest


@dataclass(frozen=True)
class Request:
    target: str  # empty for ML-Agents' defaults
    env: str | None = None
    run_id: str | None = None
    results_dir: str | None = None
    settings: list[str] = field(default_factory=list)  # as `--set` takes them
    parameters: dict[str, Any] = field(default_factory=dict)
    resume: bool = False
    force: bool = False
    initialize_from: str | None = None
    demo: str | None = None
    suffix: str = ""  # tells apart the runs of several seeds
    unity: dict[str, Any] = field(default_factory=dict)  # Unity's flags, which hold for this sitting only
    curriculum: Path | None = None  # these two are the separate files of ML-Agents up to 0.16
    sampler: Path | None = None
    inference: bool = False
    document: dict[str, Any] | None = None  # a config given from Python, in place of a target
    _warn: Callable[[str], None] = field(default_factory=lambda: cache(log_warning))  # once, however often it loads

    def load(self, source: Path | dict[str, Any], settings: Sequence[str]) -> Config:
        return load_config(source, settings, curriculum=self.curriculum, sampler=self.sampler, warn=self._warn)


def spelt_out(request: Request) -> Request:
    """With its games' full names. A run's folder as the target stands for that run and its config."""
    request = replace(request, target=name_of(request.target), env=request.env and name_of(request.env))
    target = request.target
    if not target or target in presets() or is_environment(target) or not (run := RunFolder(Path(target))).is_run():
        return request
    if not request.resume:
        raise PlayfieldError(f"{target} is a run. Add --resume to continue it.")
    place = run.path if run.path.name.strip(".") else run.path.resolve()
    return replace(request, target=str(run.config), results_dir=str(place.parent), run_id=place.name)


def source_for(target: str) -> Path | None:
    """The config file of a preset, or the one beside a user's game. Any other name is a file's, or an environment's."""
    if is_own(target):
        return preset_beside(target)
    return presets().get(target) or (None if is_environment(target) else Path(target))


def settle_env(config: Config, source: object, named: str | None = None) -> None:
    """Have the config name its game's file in full. If that game, or the file beside the config, is `named`, it is."""
    game = config.game
    if game.env and is_own(game.env) and (file := file_of(game.env)):
        is_in_file = isinstance(source, Path) and not config.locate("game", "env").startswith("--set")
        game.env = str(file.resolved(Path(str(source)).parent if is_in_file else Path()))
    if named and is_own(named) and (source == preset_beside(named) or is_same_game(named, game.env)):
        game.env = named


def find_source(request: Request) -> Path | dict[str, Any]:
    target = request.target
    if request.document is not None:
        return request.document
    if not target:
        if not (request.resume or request.inference):
            logging.getLogger("playfield").warning("With no config, every behavior gets ML-Agents' PPO defaults.")
        return {"default_settings": {}}
    evolves = is_environment(target) and _asks_for_evolution(request)  # then a game's own preset, for PPO, is no use
    source = None if evolves else source_for(target)
    if (source is None or is_own(target)) and request.env not in (None, target):
        raise PlayfieldError(f"Two environments are named: {target} and --env {request.env}.")
    if source is None:
        return _defaults(request, resolve_env(target)[0], evolves)
    if source.suffix.lower() in (".yaml", ".yml") or source.is_file():
        return source
    choices = [*presets(), *(path.name for path in Path().glob("*.py") if path.stem == target)]
    raise PlayfieldError(
        f"'{target}' is no preset, config file or environment. {suggest(target, choices)} "
        f"Gymnasium's are written {GYM_PREFIX}ID."
    )


def _defaults(request: Request, env: str, evolves: bool) -> dict[str, Any]:
    """Working them out opens the environment, which a run that goes on with its own settings is spared."""
    if request.resume and not is_unity(env) and (run := _resumed_run(request)).config.exists():
        stored = load_config(run.config).model_dump(exclude={"checkpoint_settings"})
        return stored | {"game": stored["game"] | {"env": env}}
    return default_config(env, evolves, request.parameters)


def named_environment(request: Request) -> tuple[str | None, str | None]:
    """On the command line, and its build if it is one."""
    if request.env is not None:
        return resolve_env(request.env)
    return resolve_env(request.target) if is_unity(request.target) or is_own(request.target) else (None, None)


def naming(request: Request, config: Config) -> tuple[Path, str | None, str]:
    """The results folder, the run id if the user gave one, and the run's name."""
    saving = config.checkpoint_settings
    run_id = request.run_id or (saving.run_id if "run_id" in saving.model_fields_set else None)
    name = (run_id or _default_name(request)) + request.suffix
    return Path(request.results_dir or saving.results_dir), run_id, name


def _default_name(request: Request) -> str:
    target = request.target if request.document is None else request.env or "config"
    return file_name(title_of(target) if is_environment(target) else Path(target).stem)


def _asks_for_evolution(request: Request) -> bool:
    """With `--set`, now or when the run that is resumed began."""
    earlier = read_changes(_resumed_run(request)).settings if request.resume else []
    asked = _only("trainer_type", [*earlier, *request.settings])
    return any(each.trainer_type == "evolution" for each in [asked.behavior(""), *asked.behaviors.values()])


def _resumed_run(request: Request) -> RunFolder:
    results_dir, run_id, name = naming(request, _only("checkpoint_settings", request.settings))
    return RunFolder.named(results_dir, name) if run_id else latest_run(results_dir, name)


def _only(key: str, settings: Sequence[str]) -> Config:
    return load_config({"default_settings": {}}, [each for each in settings if key in each.split("=")[0]])


def demo_settings(config: Config, path: str) -> list[str]:
    """Point every `demo_path` that the config has at `path`."""
    behaviors = {f"behaviors.{name}": settings for name, settings in config.behaviors.items()}
    keys = [
        f"{prefix}.{section}.demo_path={json.dumps(path)}"
        for prefix, settings in (behaviors | {"default_settings": config.default_settings}).items()
        for section in ("behavioral_cloning", "reward_signals.gail")
        if settings and attrgetter(section)(settings)
    ]
    if not keys:
        raise PlayfieldError("--demo needs a config with behavioral_cloning or gail, and this has neither.")
    return keys

"""What the user asked `train` for, and the config and the name that it points to."""

import json
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import Any

from playfield.config.document import log_warning
from playfield.config.reading import load_config
from playfield.config.schema import Config
from playfield.envs.catalog import (
    GYM_PREFIX,
    is_environment,
    is_unity,
    resolve_env,
)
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
    _warn: Callable[[str], None] = field(default_factory=lambda: cache(log_warning))  # once, however often it loads

    def load(self, source: Path | dict[str, Any], settings: Sequence[str]) -> Config:
        return load_config(source, settings, curriculum=self.curriculum, sampler=self.sampler, warn=self._warn)


def find_source(request: Request) -> Path | dict[str, Any]:
    target, built_in = request.target, presets()
    if not target:
        if not (request.resume or request.inference):
            logging.getLogger("playfield").warning("With no config, every behavior gets ML-Agents' PPO defaults.")
        return {"default_settings": {}}
    evolves = is_environment(target) and _asks_for_evolution(request)  # then a game's own preset, for PPO, is no use
    if target in built_in and not evolves:
        return built_in[target]
    if is_environment(target):
        if request.env not in (None, target):
            raise PlayfieldError(f"Two environments are named: {target} and --env {request.env}.")
        return default_config(resolve_env(target)[0], evolves)
    if Path(target).suffix.lower() in (".yaml", ".yml") or Path(target).is_file():
        return Path(target)
    raise PlayfieldError(
        f"'{target}' is no preset, config file or environment. {suggest(target, built_in)} "
        f"Gymnasium's are written {GYM_PREFIX}ID."
    )


def named_environment(request: Request) -> tuple[str | None, str | None]:
    """On the command line, and its build if it is one."""
    if request.env is not None:
        return resolve_env(request.env)
    return resolve_env(request.target) if is_unity(request.target) else (None, None)


def naming(request: Request, config: Config) -> tuple[Path, str | None, str]:
    """The results folder, the run id if the user gave one, and the run's name."""
    saving = config.checkpoint_settings
    run_id = request.run_id or (saving.run_id if "run_id" in saving.model_fields_set else None)
    name = (run_id or _default_name(request.target)) + request.suffix
    return Path(request.results_dir or saving.results_dir), run_id, name


def _default_name(target: str) -> str:
    return file_name(target.removeprefix(GYM_PREFIX) if is_environment(target) else Path(target).stem)


def _asks_for_evolution(request: Request) -> bool:
    """With `--set`, now or when the run that is resumed began."""

    def only(key: str, settings: Sequence[str]) -> Config:
        return load_config({"default_settings": {}}, [each for each in settings if key in each.split("=")[0]])

    earlier = []
    if request.resume:
        results_dir, run_id, name = naming(request, only("checkpoint_settings", request.settings))
        earlier = read_changes(RunFolder.named(results_dir, name) if run_id else latest_run(results_dir, name)).settings
    asked = only("trainer_type", [*earlier, *request.settings])
    return any(each.trainer_type == "evolution" for each in [asked.behavior(""), *asked.behaviors.values()])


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

"""From what the user asked for to a config and a folder. Nothing here writes to disk."""

import json
import logging
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import Any

from playfield.config.document import log_warning
from playfield.config.parameters import fixed_value, lessons_of
from playfield.config.reading import load_config
from playfield.config.schema import BehaviorSettings, Config, EvolutionSettings
from playfield.envs.catalog import (
    GYM_PREFIX,
    UNITY,
    is_compiled,
    is_environment,
    is_unity,
    require_harmless,
    resolve_env,
)
from playfield.envs.environment import located
from playfield.envs.unity.launch import Launch, refuse_options
from playfield.formats.mlagents_runs import is_mlagents_run
from playfield.games import presets
from playfield.nets.policy import IMAGE_KEYS, SHAPE_KEYS
from playfield.run.defaults import default_config
from playfield.run.folder import RunFolder, already_exists, file_name, latest_run
from playfield.run.hardware import default_threads
from playfield.run.provenance import Changes, read_changes
from playfield.run.shelf import saved_models
from playfield.run.unity_planning import require_trainable, settle_launch
from playfield.spec.errors import PlayfieldError, suggest

_CHOSEN = {"game": ["env", "count"], "env_settings": ["seed"], "torch_settings": ["device", "precision", "threads"]}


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


@dataclass(frozen=True)
class Plan:
    config: Config
    env: str
    folder: RunFolder
    named: bool  # by the user; otherwise a taken name gets a number
    changes: Changes
    from_preset: bool
    launch: Launch | None = None  # if the game is Unity
    written_as: dict[str, str] = field(default_factory=dict)  # each behavior's name in the config

    def settle_behaviors(self, names: Sequence[str]) -> None:
        """List the environment's behaviors in the config, refusing settings that can't be trained."""
        self.written_as.update(name_behaviors(self.config, names))
        _name_measured_behaviors(self.config, self.written_as)
        if len({_generation(self.config.behavior(name)) for name in names}) > 1:
            raise PlayfieldError(
                "Behaviors that share a game evolve together: give them all trainer_type evolution, "
                "with the same population and episodes."
            )
        self.config.game.count = _game_count(self.config, self.env)  # a generation's size is certain only now

    def admit_behaviors(self, names: Sequence[str]) -> None:
        """Add these of Unity's to the config, where others stay since they may yet appear."""
        for name in names:
            self.config.behaviors[name] = self.config.behavior(name).model_copy(deep=True)
            self.written_as[name] = name

    def user_wrote(self, behavior: str, *keys: str) -> bool:
        place = self.config.locate("behaviors", self.written_as[behavior], *keys)
        return place.startswith("--set") if self.from_preset else bool(place)

    def locate_parameter(self, name: str) -> str:
        if name in self.changes.parameters:
            return f"--param {name}"
        return self.config.locate("game", "parameters", name) or self.config.locate("environment_parameters", name)


def make_plan(request: Request) -> Plan:
    source = _find_source(request)
    config = request.load(source, request.settings)
    if request.demo:
        request = replace(request, settings=[*_demo_settings(config, request.demo), *request.settings])
        config = request.load(source, request.settings)
    if config.first_stage:
        _check_first_stage(config, request.load(source, [*first_stage_settings(config), *request.settings]))
    saving = config.checkpoint_settings
    named_env, build = _named_environment(request)
    # As in ML-Agents, any of these on the command line overrides all three in the file.
    flagged = request.resume or request.force or request.initialize_from
    inference = request.inference or saving.inference
    resume = (
        request.resume if flagged else saving.resume or saving.load_model or (inference and not saving.initialize_from)
    )
    force = request.force if flagged else saving.force and not resume
    if resume and force:
        raise PlayfieldError("--resume continues a run and --force replaces it. Choose one.")

    results_dir, run_id, name = _naming(request, config)
    if not run_id and (named_env or config.game.env or UNITY) == UNITY:
        was_elsewhere = resume and not named_env and latest_run(results_dir, name).is_run()
        name = name if was_elsewhere else saving.run_id + request.suffix  # ML-Agents' default
    folder = latest_run(results_dir, name) if resume and not run_id else RunFolder.named(results_dir, name)
    resume = resume and (folder.is_run() or not request.suffix)  # of several seeds, some may not have begun
    changes = Changes(name=name, env=named_env, settings=request.settings, parameters=request.parameters)
    if resume:
        changes = changes.after(_earlier_changes(folder, inference))
        config = _resumed_config(folder, source, request, changes, changes.env or config.game.env)
    elif run_id and not force and not inference and not folder.is_free():
        raise already_exists(folder)

    env = _settle_game(config, changes.env or config.game.env or UNITY, changes.parameters)
    if env not in (request.env, request.target):
        require_harmless(env, request.target)
    saving = config.checkpoint_settings
    if not (resume and folder.config.exists()):
        saving.initialize_from = _starting_run(request, saving.initialize_from, results_dir)
    saving.results_dir, saving.run_id = str(results_dir), folder.path.relative_to(results_dir).as_posix()
    saving.resume, saving.force, saving.load_model, saving.inference = resume, force, False, inference
    settle_seed_and_threads(config)
    plan = Plan(config, env, folder, named=bool(run_id), changes=changes, from_preset=request.target in presets())
    if env != UNITY:
        refuse_options(env, request.unity)
        config.game.count = _game_count(config, env)
        return plan
    require_trainable(config)
    if not config.default_settings:
        _name_measured_behaviors(config, {name: name for name in config.behaviors})
    return replace(plan, launch=settle_launch(config, build, request.unity))


def _named_environment(request: Request) -> tuple[str | None, str | None]:
    """On the command line, and its build if it is one."""
    if request.env is not None:
        return resolve_env(request.env)
    return resolve_env(request.target) if is_unity(request.target) else (None, None)


def settle_seed_and_threads(config: Config) -> None:
    if config.env_settings.seed < 0:
        config.env_settings.seed = random.randrange(10_000)
    config.torch_settings.threads = config.torch_settings.threads or default_threads()


def name_behaviors(config: Config, names: Sequence[str]) -> dict[str, str]:
    """List exactly these behaviors in the config. Returns the name under which each one's settings were written."""
    written = dict(zip(names, names, strict=True))
    is_sole = len(names) == len(config.behaviors) == 1 and not (config.layout == "flat" and config.default_settings)
    if is_sole and names[0] not in config.behaviors:
        (written[names[0]],) = config.behaviors
        logging.getLogger("playfield").warning(f"Training {names[0]} with the settings for {written[names[0]]}.")
    for name in (
        config.behaviors.keys() - written.values() if config.layout != "flat" else ()
    ):  # those list every example
        logging.getLogger("playfield").warning(f"There is no behavior '{name}' to train. {suggest(name, names)}")
    config.behaviors = {name: config.behavior(own).model_copy(deep=True) for name, own in written.items()}
    return written


def _name_measured_behaviors(config: Config, written_as: dict[str, str]) -> None:
    """Have each lesson's criteria name a behavior as the environment does."""
    names = {written: name for name, written in written_as.items()} | {name: name for name in written_as}
    for parameter, own in config.environment_parameters.items():
        for number, lesson in enumerate(lessons_of(own)[:-1]):
            criteria = lesson.completion_criteria
            assert criteria
            if criteria.behavior not in names:
                keys = ("environment_parameters", parameter, "curriculum", number, "completion_criteria", "behavior")
                hint = suggest(criteria.behavior, written_as)
                raise located(config.locate(*keys), f"there is no behavior '{criteria.behavior}' to measure. {hint}")
            criteria.behavior = names[criteria.behavior]


def first_stage_settings(config: Config) -> list[str]:
    """The config's `first_stage`, as `--set` would say it."""

    def leaves(key: str, value: Any) -> list[str]:
        if isinstance(value, dict) and value:
            return [leaf for name, item in value.items() for leaf in leaves(f"{key}.{name}" if key else name, item)]
        return [f"{key}={json.dumps(value)}"]

    return leaves("", config.first_stage) if config.first_stage else []


def _naming(request: Request, config: Config) -> tuple[Path, str | None, str]:
    """The results folder, the run id if the user gave one, and the run's name."""
    saving = config.checkpoint_settings
    run_id = request.run_id or (saving.run_id if "run_id" in saving.model_fields_set else None)
    name = (run_id or _default_name(request.target)) + request.suffix
    return Path(request.results_dir or saving.results_dir), run_id, name


def _asks_for_evolution(request: Request) -> bool:
    """With `--set`, now or when the run that is resumed began."""

    def only(key: str, settings: Sequence[str]) -> Config:
        return load_config({"default_settings": {}}, [each for each in settings if key in each.split("=")[0]])

    earlier = []
    if request.resume:
        results_dir, run_id, name = _naming(request, only("checkpoint_settings", request.settings))
        earlier = read_changes(RunFolder.named(results_dir, name) if run_id else latest_run(results_dir, name)).settings
    asked = only("trainer_type", [*earlier, *request.settings])
    return any(each.trainer_type == "evolution" for each in [asked.behavior(""), *asked.behaviors.values()])


def _find_source(request: Request) -> Path | dict[str, Any]:
    target, built_in = request.target, presets()
    if not target:
        logging.getLogger("playfield").warning(
            "No config is named, so every behavior gets ML-Agents' defaults for PPO."
        )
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


def _demo_settings(config: Config, path: str) -> list[str]:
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


def _default_name(target: str) -> str:
    return file_name(target.removeprefix(GYM_PREFIX) if is_environment(target) else Path(target).stem)


def _check_first_stage(config: Config, first: Config) -> None:
    for name in [*config.behaviors] or ["default_settings"]:
        if getattr(first.behavior(name).hyperparameters, "architecture_rate", 0):
            raise PlayfieldError("first_stage needs architecture_rate 0: the second stage goes on with its weights.")
        for section, key in SHAPE_KEYS + IMAGE_KEYS:
            # Evolution has no critic, so it counts as sharing one.
            before, after = (getattr(getattr(each.behavior(name), section), key, True) for each in (first, config))
            if before != after:
                raise PlayfieldError(
                    f"first_stage can't change {section}.{key}: the second stage goes on with its weights."
                )
    if first.game.sensing != config.game.sensing:
        raise PlayfieldError("first_stage can't change game.sensing: the second stage goes on with its weights.")


def _starting_run(request: Request, written: str | None, results_dir: Path) -> str | None:
    """Each of several seeds starts from its own run, if there is one. A preset means the latest run of the name."""
    if (start := request.initialize_from or written) is None:
        return None
    own = start + request.suffix
    if not request.initialize_from and request.target in presets():
        own = latest_run(results_dir, own).path.name
    return own if RunFolder(results_dir / own).is_run() else start


def _earlier_changes(folder: RunFolder, inference: bool) -> Changes:
    if is_mlagents_run(folder.path):
        raise PlayfieldError(
            f"{folder.path} was trained by ML-Agents, whose checkpoints can't be resumed. "
            + (
                f"Play its weights with --initialize-from {folder.path.name} --inference."
                if inference
                else f"Go on from its weights with --initialize-from {folder.path.name} --run-id {folder.path.name}-2."
            )
        )
    if saved_models(folder) and not folder.checkpoint.exists():
        raise PlayfieldError(f"{folder.path} has a model but no checkpoint. Start from it with --initialize-from.")
    return read_changes(folder)


def _resumed_config(
    folder: RunFolder, source: Path | dict[str, Any], request: Request, changes: Changes, env: str | None
) -> Config:
    """The user's own file is read again, since they may have edited it. Otherwise the run goes on as it was set up."""
    if not folder.config.exists():
        return request.load(source, changes.settings)
    stored = load_config(folder.config, request.settings)
    if env not in (None, stored.game.env):
        raise PlayfieldError(f"{folder.path} was trained on {stored.game.env}, not {env}.")
    config = request.load(source, changes.settings)
    if source != Path(request.target):  # a run from a build may go on in the Editor, so Unity's flags aren't kept
        stored.env_settings = config.env_settings.model_copy(update={"seed": stored.env_settings.seed})
        stored.engine_settings = config.engine_settings
        return stored
    for section, keys in _CHOSEN.items():
        for key in keys:
            if getattr(getattr(config, section), key) in (None, -1):
                setattr(getattr(config, section), key, getattr(getattr(stored, section), key))
    return config


def _settle_game(config: Config, env: str, parameters: dict[str, Any]) -> str:
    game = config.game
    if game.env not in (None, env):  # those were another game's
        game.parameters, game.held_out, game.test = {}, {}, None
    varying = {}
    for name, parameter in config.environment_parameters.items():
        if (value := fixed_value(parameter)) is not None:
            game.parameters[name] = int(value) if value.is_integer() else value
        elif name not in parameters:
            varying[name] = parameter
    config.environment_parameters = varying
    game.env, game.parameters = env, game.parameters | parameters
    return env


def _game_count(config: Config, env: str) -> int:
    """A whole generation, or by default as many as fill a buffer in one `time_horizon` and are cheap to run."""
    settings, fitting = [*config.behaviors.values()] or [config.default_settings or BehaviorSettings()], []
    for each in settings:
        if isinstance(each.hyperparameters, EvolutionSettings):
            return each.hyperparameters.games
        fitting.append(each.hyperparameters.buffer_size // each.time_horizon)
    return config.game.count or min(max(min(fitting), 16), 1024 if is_compiled(env) else 32)


def _generation(settings: BehaviorSettings) -> tuple[int, int] | None:
    own = settings.hyperparameters
    return (own.population, own.episodes) if isinstance(own, EvolutionSettings) else None

"""From what the user asked for to a config and a folder. Nothing here writes to disk."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from playfield.config.parameters import fixed_value
from playfield.config.schema import BehaviorSettings, CheckpointSettings, Config, EvolutionSettings
from playfield.envs.catalog import (
    UNITY,
    is_compiled,
    require_harmless,
)
from playfield.envs.unity.launch import Launch, refuse_options
from playfield.games import presets
from playfield.run.behavior_names import name_behaviors, name_measured_behaviors
from playfield.run.first_stage import check_first_stage, first_stage_settings
from playfield.run.folder import RunFolder, already_exists, latest_run
from playfield.run.hardware import default_threads
from playfield.run.provenance import Changes, warn_of_edits
from playfield.run.request import Request, demo_settings, find_source, named_environment, naming, settle_env, spelt_out
from playfield.run.resuming import earlier_changes, resumed_config
from playfield.run.unity_planning import require_trainable, settle_launch
from playfield.spec.errors import PlayfieldError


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
        name_measured_behaviors(self.config, self.written_as)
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
    request = spelt_out(request)
    source = find_source(request)
    config = request.load(source, request.settings)
    if request.demo:
        request = replace(request, settings=[*demo_settings(config, request.demo), *request.settings])
        config = request.load(source, request.settings)
    if config.first_stage:
        check_first_stage(config, request.load(source, [*first_stage_settings(config), *request.settings]))
    saving = config.checkpoint_settings
    named_env, build = named_environment(request)
    settle_env(config, source, named_env)
    resume, force, inference = _modes(request, saving)
    results_dir, run_id, name = naming(request, config)
    if not run_id and (named_env or config.game.env or UNITY) == UNITY and request.target not in presets():
        was_elsewhere = resume and not named_env and latest_run(results_dir, name).is_run()
        run_id = None if was_elsewhere else saving.run_id  # ML-Agents' default
        name = run_id + request.suffix if run_id else name
    folder = latest_run(results_dir, name) if resume and not run_id else RunFolder.named(results_dir, name)
    resume = resume and (folder.is_run() or not request.suffix)  # of several seeds, some may not have begun
    changes = Changes(name=name, env=named_env, settings=request.settings, parameters=request.parameters)
    if resume:
        changes = changes.after(earlier_changes(folder, inference))
        config = resumed_config(folder, source, request, changes, changes.env or config.game.env)
    elif run_id and not force and not inference and not folder.is_free():
        raise already_exists(folder)

    env = _settle_game(config, changes.env or config.game.env or UNITY, changes.parameters)
    if env not in (request.env, request.target):
        require_harmless(env, folder.path if resume else request.target)
    if resume:
        warn_of_edits(folder, env)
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
        name_measured_behaviors(config, {name: name for name in config.behaviors})
    return replace(plan, launch=settle_launch(config, named_env, build, request.unity))


def _modes(request: Request, saving: CheckpointSettings) -> tuple[bool, bool, bool]:
    """Whether to resume, to force, and only to play."""
    inference = request.inference or saving.inference
    if request.resume and request.force:
        raise PlayfieldError("--resume continues a run and --force replaces it. Choose one.")
    if request.resume or request.force or request.initialize_from:  # as in ML-Agents, these overrule the file's three
        resume, force, start = request.resume, request.force, request.initialize_from
    else:
        resume, start = saving.resume or saving.load_model, saving.initialize_from
        force = saving.force and not resume
    return resume or (inference and not start), force, inference


def settle_seed_and_threads(config: Config) -> None:
    if config.env_settings.seed < 0:
        config.env_settings.seed = random.SystemRandom().randrange(10_000)  # the caller's generator is left alone
    config.torch_settings.threads = config.torch_settings.threads or default_threads(config.torch_settings.device)


def _starting_run(request: Request, written: str | None, results_dir: Path) -> str | None:
    """Each of several seeds starts from its own run, if there is one. A preset means the latest run of the name."""
    if (start := request.initialize_from or written) is None:
        return None
    own = start + request.suffix
    if not request.initialize_from and request.target in presets():
        own = latest_run(results_dir, own).path.name
    return own if RunFolder(results_dir / own).is_run() else start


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
        replays = each.trainer_type == "sac"  # its buffer is no rollout, and few games keep its data fresh
        fitting.append(0 if replays else each.hyperparameters.buffer_size // each.time_horizon)
    return config.game.count or min(max(min(fitting), 16), 1024 if is_compiled(env) else 32)


def _generation(settings: BehaviorSettings) -> tuple[int, int] | None:
    own = settings.hyperparameters
    return (own.population, own.episodes) if isinstance(own, EvolutionSettings) else None

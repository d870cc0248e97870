"""What a config names outside itself: the environment, demonstrations and earlier runs. Nothing here starts any."""

import os
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

from playfield.config.explaining import Topics, counted
from playfield.config.fields import KeyPath
from playfield.config.origins import cited
from playfield.config.schema import Config
from playfield.config.traps import settings_in_use
from playfield.config.validation import Complaint, Invalid, validate
from playfield.envs.catalog import UNITY, game_class, is_unity
from playfield.envs.outside.names import is_outside
from playfield.envs.unity.builds import find_program
from playfield.envs.unity.launch import EDITOR_PORT
from playfield.formats.minari_layout import dataset_exists
from playfield.spec.errors import PlayfieldError

_NO_FILES = ("scripted", "pretrained:")  # what may stand in place of a path

exists = os.path.exists  # unlike Path.exists, it takes a name that is too long or lies in a forbidden folder


def explain_environment(config: Config) -> Topics:
    game = config.game
    if game.env is None or is_unity(game.env):
        return _explain_unity(config)
    topics = {"game": [game.env + (f", {game.count:,} at once" if game.count else "")]}
    topics["parameters"] = [f"{name}: {value}" for name, value in game.parameters.items()]
    topics["sensing"] = [str(game.sensing)] if game.sensing.model_dump(exclude_defaults=True) else []
    sets = game.held_out | ({"test, at the end": game.test} if game.test else {})
    topics["evaluation"] = [f"{name}: {counted(own.episodes, 'episode')}" for name, own in sets.items()]
    return {topic: lines for topic, lines in topics.items() if lines}


def explain_run(config: Config) -> Topics:
    saving, seed = config.checkpoint_settings, config.env_settings.seed
    folder = Path(saving.results_dir, saving.run_id if "run_id" in saving.model_fields_set else "RUN-ID")
    resumes = saving.resume or saving.load_model
    earlier = "is resumed" if resumes else "is replaced if it exists" if saving.force else "must be new"
    topics = {"folder": [f"{folder}, which {earlier}"], "seed": ["random" if seed < 0 else str(seed)]}
    if saving.initialize_from and not resumes:
        topics["start"] = [f"from the weights of {saving.initialize_from}"]
    if config.first_stage:
        topics["first stage"] = [f"trains first with other {', '.join(config.first_stage)}"]
    if saving.inference:
        topics["inference"] = ["the agents play and nothing is learnt"]
    return topics


def game_errors(config: Config) -> list[Complaint]:
    """A compiled game checks its own parameters."""
    name = config.game.env
    if name is None or is_outside(name) or is_unity(name):
        return []
    try:
        parameters = game_class(name).Parameters
        validate(parameters, config.game.parameters, lambda path: config.locate("game", "parameters", *path[:1]))
    except Invalid as error:
        return [Complaint(("game", "parameters", *path), message) for path, message in error.complaints]
    except PlayfieldError as error:
        return [_at(config, ("game", "env"), str(error))]
    return []


def absent_files(config: Config) -> Iterator[Complaint]:
    """Warnings, since a config may be checked on another machine, or before the files are made."""
    for section, settings in settings_in_use(config).items():
        sources = {
            ("behavioral_cloning",): settings.behavioral_cloning,
            ("reward_signals", "gail"): settings.reward_signals.gail,
        }
        for keys, source in sources.items():
            if source and (problem := _demo_problem(source.demo_path)):
                yield _at(config, (*section, *keys, "demo_path"), problem)
        if (
            settings.init_path
            and not config.checkpoint_settings.initialize_from
            and _is_absent(config, settings.init_path)
        ):
            yield _at(config, (*section, "init_path"), f"there is no model at {settings.init_path}.")
    if (start := config.checkpoint_settings.initialize_from) and _is_absent(config, start):
        yield _at(config, ("checkpoint_settings", "initialize_from"), f"there is no run '{start}' to start from yet.")
    if config.game.env is not None and not is_unity(config.game.env):
        return
    path, build = _build(config)
    if build and not find_program(build):
        yield _at(config, path, f"there is no Unity build for this system at {build}.")
    if not build and config.env_settings.num_envs > 1:
        text = "num_envs is above 1, and there is only one Editor. Name a build with env_path or --env."
        yield _at(config, ("env_settings", "num_envs"), text)


def _explain_unity(config: Config) -> Topics:
    env, engine, (_, build) = config.env_settings, config.engine_settings, _build(config)
    speed = f"{engine.time_scale:g} x real time, at quality level {engine.quality_level}"
    areas = [f"{env.num_areas:,} training areas"] if env.num_areas > 1 else []
    if not build:
        start = f"waits on port {EDITOR_PORT} for Play in the Unity Editor, unless --env names a build or a game"
        return {"Unity": [start, *areas, speed]}
    copies = "one copy" if env.num_envs == 1 else f"{env.num_envs:,} copies"
    command = " ".join([build, *(env.env_args or [])])
    window = f"a window of {engine.width} x {engine.height}" + (" for the first copy" * engine.no_graphics_monitor)
    restarts = (
        "without limit" if env.max_lifetime_restarts < 0 else f"at most {counted(env.max_lifetime_restarts, 'time')}"
    )
    lines = [
        f"starts {copies} of {command}, from port {env.base_port}",
        *areas,
        f"{speed}, with {'no graphics' if engine.no_graphics else window}",
        f"waits {env.timeout_wait:,} s for an answer, and restarts a copy {restarts}",
    ]
    return {"Unity": lines}


def _build(config: Config) -> tuple[KeyPath, str | None]:
    """The key that names the build, and its value."""
    if config.game.env not in (None, UNITY):
        return ("game", "env"), config.game.env
    return ("env_settings", "env_path"), config.env_settings.env_path


def _demo_problem(path: str) -> str | None:
    if path in _NO_FILES or dataset_exists(path):
        return None
    if not exists(path):
        hint = "" if PureWindowsPath(path).anchor else " A relative path starts from the folder that you train in."
        return f"there is no demonstration at {path}.{hint}"
    return (
        f"there are no .demo files in {path}." if Path(path).is_dir() and not any(Path(path).glob("*.demo")) else None
    )


def _is_absent(config: Config, model: str) -> bool:
    return not (
        model.startswith(_NO_FILES) or exists(model) or exists(Path(config.checkpoint_settings.results_dir, model))
    )


def _at(config: Config, path: KeyPath, text: str) -> Complaint:
    return Complaint(path, cited(config.locate(*path), text))

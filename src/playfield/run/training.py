"""`playfield train`: set a run up, see it through, and say how it went."""

import json
import logging
import math
import os
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from playfield.config.reading import plain_parameters
from playfield.config.schema import Config, EvolutionSettings
from playfield.envs.catalog import open_environment
from playfield.envs.environment import Environment
from playfield.learn.league import self_playing_teams
from playfield.learn.trainer import Trainer
from playfield.run.evaluation import Evaluation, check_video, evaluate
from playfield.run.exporting import export
from playfield.run.folder import RunFolder, claim_folder
from playfield.run.hardware import one_torch_thread
from playfield.run.interrupts import deferred_interrupts
from playfield.run.lessons import Lessons
from playfield.run.matches import match_parameters
from playfield.run.planning import Plan, Request, first_stage_settings, make_plan
from playfield.run.players import load_player
from playfield.run.provenance import record_setup
from playfield.run.scores import TEST_LEVELS, VALIDATION_LEVELS, Exam, unseen
from playfield.run.session import Ending, Limits, Listener, Progress, Session
from playfield.run.starting import starting_policies
from playfield.run.trainers import build_arena, seed_for
from playfield.spec.errors import PlayfieldError

FIRST_STAGE = "first_stage"


@dataclass(frozen=True)
class TrainedRun:
    folder: Path
    config: Config
    ending: Ending
    progress: dict[str, Progress]
    steps: int  # taken in this sitting, by all behaviors
    seconds: float  # that they took
    has_model: bool = True  # false if it stopped in its first stage, or its auto-encoder's
    test: Evaluation | None = None  # of the run's model, on the config's `test` set


def train(
    target: str | os.PathLike[str],
    *,
    env: str | None = None,
    run_id: str | None = None,
    results_dir: str | os.PathLike[str] | None = None,
    seed: int | None = None,
    max_steps: int | None = None,
    settings: Sequence[str] = (),
    parameters: Mapping[str, Any] | None = None,
    resume: bool = False,
    force: bool = False,
    initialize_from: str | os.PathLike[str] | None = None,
    demo: str | os.PathLike[str] | None = None,
    time_limit: float | None = None,
    stop_at: float | None = None,
    video: str | os.PathLike[str] | None = None,
    suffix: str = "",
    on_progress: Listener = lambda progress: None,
) -> TrainedRun:
    """Train a preset, a YAML file or an environment, as the command does. `settings` are its `--set` strings.

    `suffix` is added to the run's id. `on_progress` hears about each behavior ten times a second.
    """
    flags = {"env_settings.seed": seed, "max_steps": max_steps}
    request = Request(
        target=os.fspath(target),
        env=env,
        run_id=run_id,
        results_dir=os.fspath(results_dir or "") or None,
        settings=[*settings, *(f"{key}={value}" for key, value in flags.items() if value is not None)],
        parameters=plain_parameters(parameters),
        resume=resume,
        force=force,
        initialize_from=os.fspath(initialize_from or "") or None,
        demo=os.fspath(demo or "") or None,
        suffix=suffix,
    )
    plan = make_plan(request)
    if video is not None:
        check_video(Path(video), plan.env, plan.config.game.parameters)
    run = _train(plan, Limits(time_limit, stop_at), on_progress)
    test_set = run.config.game.test
    if run.has_model and run.ending != "interrupted" and (test_set or video):
        episodes = test_set.episodes if test_set else 1
        return replace(run, test=evaluate(run.folder, env=run.config.game.env, episodes=episodes, video=video))
    return run


def _train(plan: Plan, limits: Limits, on_progress: Listener) -> TrainedRun:
    with ExitStack() as stack:
        session, folder, to_pretrain = _set_up(plan, stack)
        earlier = None
        if plan.config.first_stage and not folder.checkpoint.exists():
            earlier = _train_first_stage(plan, folder, limits, on_progress)
            if earlier.ending in ("interrupted", "time_limit"):
                return replace(earlier, folder=folder.path, config=plan.config, has_model=False)
            for name, model in load_player(earlier.folder).models.items():
                session.pupils[name].trainer.policy.start_from(model.policy)
            limits = limits._replace(seconds=limits.seconds and limits.seconds - earlier.seconds)

        game, hardware = plan.config.game, plan.config.torch_settings
        logging.getLogger("playfield").info(
            f"Training {', '.join(session.pupils)} into {folder.path}: {game.count} games of {plan.env}, "
            f"seed {plan.config.env_settings.seed}, {hardware.device} in {hardware.precision}."
        )
        before, start = session.progress(), time.perf_counter()
        interrupted = stack.enter_context(deferred_interrupts())
        if to_pretrain:
            deadline = start + (limits.seconds or math.inf)
            stop = _pretrain(plan.config, session, folder, to_pretrain, interrupted, deadline)
            spent = time.perf_counter() - start
            if stop:  # a half-trained encoder isn't kept, so resuming starts this stage again
                return TrainedRun(folder.path, plan.config, stop, before, 0, spent, has_model=False)
            limits = limits._replace(seconds=limits.seconds and limits.seconds - spent)
        ending = session.run(interrupted, limits, on_progress)
        progress, seconds = session.progress(), time.perf_counter() - start
        on_progress(progress)
        export(folder.path)
        ending = "interrupted" if interrupted() else ending
    steps = sum(progress[name].steps - before[name].steps for name in progress)
    if earlier:
        steps, seconds = steps + earlier.steps, seconds + earlier.seconds
    return TrainedRun(folder.path, plan.config, ending, progress, steps, seconds)


def _pretrain(
    config: Config,
    session: Session,
    folder: RunFolder,
    behaviors: list[str],
    interrupted: Callable[[], bool],
    deadline: float,
) -> Ending | None:
    """The auto-encoder stage. Returns why it stopped, if that was before its end."""
    from playfield.run.autoencoding import pretrain_encoders

    def stop() -> Ending | None:
        return "interrupted" if interrupted() else "time_limit" if time.perf_counter() >= deadline else None

    for name in behaviors:
        pretrain_encoders(config, name, session.pupils[name].trainer.policy, folder, lambda: bool(stop()))
    return stop()


def _train_first_stage(plan: Plan, folder: RunFolder, limits: Limits, on_progress: Listener) -> TrainedRun:
    """A run of its own, inside the main one's folder. What the user changed applies to both."""
    saving = plan.config.checkpoint_settings
    request = Request(
        target=str(folder.config),
        env=plan.env,
        run_id=f"{saving.run_id}/{FIRST_STAGE}",
        settings=[*first_stage_settings(plan.config), *plan.changes.settings, "first_stage=null"],
        parameters=plan.changes.parameters,
        resume=RunFolder(folder.path / FIRST_STAGE).is_run(),
    )
    return _train(make_plan(request), limits, on_progress)


def _set_up(plan: Plan, stack: ExitStack) -> tuple[Session, RunFolder, list[str]]:
    """Also returns the behaviors whose auto-encoders have yet to be trained.

    Everything that can be wrong with the request comes up before the folder is touched.
    """
    config, game, saving = plan.config, plan.config.game, plan.config.checkpoint_settings
    stack.enter_context(one_torch_thread())
    threads = config.torch_settings.threads or 1

    def opened() -> Environment:
        count, locate = game.count or 1, plan.locate_parameter
        env = open_environment(plan.env, count, game.parameters, game.sensing, threads=threads, locate=locate)
        return stack.enter_context(env)

    env, guessed_count = opened(), game.count
    plan.settle_behaviors(list(env.behaviors))
    env = env if game.count == guessed_count else opened()
    _require_opponents(config, env)
    _require_images(config, env)
    lessons, exams = Lessons(config, env), {}
    for name, held_out in game.held_out.items():
        parameters = unseen(plan.env, game.parameters, held_out.parameters, VALIDATION_LEVELS, held_out.episodes)
        locate = partial(config.locate, "game", "held_out", name, "parameters")
        seed = seed_for(config, f"held out {name}")
        exams[name] = Exam(plan.env, parameters, held_out.episodes, seed, threads, locate, game.sensing)
        stack.enter_context(exams[name].env)
    if game.test:
        parameters = unseen(plan.env, game.parameters, game.test.parameters, TEST_LEVELS, episodes=1)
        open_environment(plan.env, 1, parameters, locate=partial(config.locate, "game", "test", "parameters")).close()
    continuing = saving.resume and plan.folder.checkpoint.exists()
    starts = {} if continuing else starting_policies(plan, env)
    arena, trainers = build_arena(config, env, starts)
    is_new = not (continuing or config.first_stage)
    to_pretrain = _needing_encoders({name: trainers[name] for name in trainers if is_new and name not in starts})

    folder = plan.folder if saving.resume else claim_folder(plan.folder, plan.named, saving.force)
    stack.enter_context(folder.locked())
    session = Session(config, folder, arena, trainers, exams, lessons)
    session.start()
    record_setup(folder, config, plan.changes)
    return session, folder, to_pretrain


def _needing_encoders(untrained: Mapping[str, Trainer]) -> list[str]:
    """Those with an auto-encoder. Warns of any other whose encoder nothing will ever train."""
    for name, trainer in untrained.items():
        own, design = trainer.settings.hyperparameters, trainer.policy.design
        is_fixed = isinstance(own, EvolutionSettings) and not own.encoder_sigma
        if is_fixed and design.images and not design.network.autoencoder:
            logging.getLogger("playfield").warning(
                f"{name} will evolve behind a random encoder of its images. Set network_settings.autoencoder."
            )
    return [name for name, trainer in untrained.items() if trainer.policy.design.network.autoencoder]


def _require_images(config: Config, env: Environment) -> None:
    kinds = {sensor.kind for spec in env.behaviors.values() for sensor in spec.sensors}
    if config.game.sensing.changes_images and "image" not in kinds:
        raise PlayfieldError(f"game.sensing changes images, and {env.name} has none. Only frame_skip applies to it.")


def _require_opponents(config: Config, env: Environment) -> None:
    behaviors = [name for name in env.behaviors if config.behavior(name).self_play]
    if len(self_playing_teams(env, behaviors)) == 1:
        flags = " ".join(f"--param {name}={json.dumps(value)}" for name, value in match_parameters(env.name).items())
        hint = "Give the other side self_play too." if env.is_contest else f"Add {flags}." if flags else "Remove it."
        raise PlayfieldError(f"self_play needs two teams, and {', '.join(behaviors)} of {env.name} has one. {hint}")

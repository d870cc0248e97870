"""`playfield train`: set a run up, see it through, and say how it went."""

import logging
import os
import platform
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from playfield.config.reading import dump_config
from playfield.config.schema import Config
from playfield.envs.catalog import open_environment
from playfield.formats.files import write_file
from playfield.formats.video import check_video_path
from playfield.run.evaluation import Evaluation, evaluate
from playfield.run.folder import RunFolder, numbered_runs
from playfield.run.hardware import one_torch_thread
from playfield.run.interrupts import deferred_interrupts
from playfield.run.planning import Plan, Request, already_exists, make_plan, settle_behaviors
from playfield.run.scores import TEST_LEVELS, VALIDATION_LEVELS, Exam, unseen
from playfield.run.session import Ending, Progress, Session
from playfield.run.trainers import build_trainers, seed_for

_RECORDED_PACKAGES = ("playfield", "torch", "numpy", "numba", "llvmlite", "gymnasium")


@dataclass(frozen=True)
class TrainedRun:
    folder: Path
    config: Config
    ending: Ending
    progress: dict[str, Progress]
    steps: int  # taken in this sitting, by all behaviors
    seconds: float  # that they took
    test: Evaluation | None  # of the run's model, on the config's `test` set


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
    time_limit: float | None = None,
    stop_at: float | None = None,
    video: str | os.PathLike[str] | None = None,
    suffix: str = "",
    on_progress: Callable[[dict[str, Progress]], None] = lambda progress: None,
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
        parameters=dict(parameters or {}),
        resume=resume,
        force=force,
        initialize_from=os.fspath(initialize_from or "") or None,
        suffix=suffix,
    )
    plan = make_plan(request)
    if video is not None:
        check_video_path(Path(video))
    with ExitStack() as stack:
        session, folder = _set_up(plan, stack)
        before, start = session.progress(), time.perf_counter()
        ending = session.run(stack.enter_context(deferred_interrupts()), time_limit, stop_at, on_progress)
        progress, seconds = session.progress(), time.perf_counter() - start
        on_progress(progress)

    test, test_set = None, plan.config.game.test
    if ending != "interrupted" and (test_set or video):
        test = evaluate(folder.path.absolute(), episodes=test_set.episodes if test_set else 1, video=video)
    steps = sum(progress[name].steps - before[name].steps for name in progress)
    return TrainedRun(folder.path, plan.config, ending, progress, steps, seconds, test)


def _set_up(plan: Plan, stack: ExitStack) -> tuple[Session, RunFolder]:
    """Everything that can be wrong with the request comes up before the folder is touched."""
    config, game, hardware = plan.config, plan.config.game, plan.config.torch_settings
    stack.enter_context(one_torch_thread())
    env = open_environment(
        plan.env, game.count or 1, game.parameters, threads=hardware.threads or 1, locate=plan.locate_parameter
    )
    stack.enter_context(env)
    settle_behaviors(config, env.behaviors)
    exams = {}
    for name, held_out in game.held_out.items():
        parameters = unseen(plan.env, game.parameters, held_out.parameters, VALIDATION_LEVELS, held_out.episodes)
        locate = partial(config.locate, "game", "held_out", name, "parameters")
        exams[name] = Exam(plan.env, parameters, held_out.episodes, seed_for(config, f"held out {name}"), locate=locate)
        stack.enter_context(exams[name].env)
    if game.test:
        parameters = unseen(plan.env, game.parameters, game.test.parameters, TEST_LEVELS, episodes=1)
        open_environment(plan.env, 1, parameters, locate=partial(config.locate, "game", "test", "parameters")).close()
    resuming = config.checkpoint_settings.resume and plan.folder.checkpoint.exists()
    trainers = build_trainers(config, env, fresh=not resuming)

    folder = _claim(plan)
    stack.enter_context(folder.locked())
    session = Session(config, folder, env, trainers, exams)
    session.start()
    _record(plan, folder)
    logging.getLogger("playfield").info(
        f"Training {', '.join(trainers)} into {folder.path}: {game.count} games of {plan.env}, "
        f"seed {config.env_settings.seed}, {hardware.device} in {hardware.precision}."
    )
    return session, folder


def _claim(plan: Plan) -> RunFolder:
    folder, saving = plan.folder, plan.config.checkpoint_settings
    if saving.resume:
        return folder
    if not plan.named:
        return next(run for run in numbered_runs(folder.path.parent, folder.path.name) if run.claim())
    if saving.force and not folder.is_free():
        logging.getLogger("playfield").info(f"Moved the earlier run to {folder.set_aside()}.")
    if not folder.claim():
        raise already_exists(folder)
    return folder


def _record(plan: Plan, folder: RunFolder) -> None:
    saving = plan.config.checkpoint_settings
    saving.run_id = folder.path.relative_to(saving.results_dir).as_posix()
    saving.resume = saving.force = False  # the file is often used again as a config, and must not replace this run
    versions = {name: sys.modules[name].__version__ for name in _RECORDED_PACKAGES}
    versions |= {"python": platform.python_version(), "system": f"{platform.system()} {platform.machine()}"}
    folder.write_log("provenance", {"versions": versions, "changes": plan.changes})
    write_file(folder.config, dump_config(plan.config))

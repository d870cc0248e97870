"""`playfield train`: set a run up, see it through, and say how it went."""

import logging
import math
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from playfield.config.reading import plain_parameters
from playfield.config.schema import Config
from playfield.envs.catalog import is_environment, is_unity
from playfield.run.evaluation import Evaluation, check_video, evaluate
from playfield.run.exporting import export
from playfield.run.first_stage import FIRST_STAGE, first_stage_settings
from playfield.run.folder import RunFolder
from playfield.run.inference import play_without_learning
from playfield.run.interrupts import deferred_interrupts
from playfield.run.planning import Plan, make_plan
from playfield.run.request import Request
from playfield.run.session import Ending, Limits, Listener, Progress, Session
from playfield.run.setting_up import go_on_from, set_up
from playfield.spec.errors import PlayfieldError

logger = logging.getLogger("playfield")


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
    unity_seconds: float | None = None  # the part of `seconds` spent waiting for Unity


def train(
    target: str | os.PathLike[str] | None = None,
    *,
    env: str | os.PathLike[str] | None = None,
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
    unity: Mapping[str, Any] | None = None,
    inference: bool = False,
    curriculum: str | os.PathLike[str] | None = None,
    sampler: str | os.PathLike[str] | None = None,
    suffix: str = "",
    on_progress: Listener = lambda progress: None,
) -> TrainedRun:
    """Train a preset, a YAML file or an environment, as the command does. `settings` are its `--set` strings.

    `unity` holds Unity's flags, such as `{"num_envs": 4, "no_graphics": True}`. `suffix` is added to the run's id.
    `on_progress` hears about each behavior ten times a second.
    """
    env = None if env is None else os.fspath(env)
    if target is None and env and is_environment(env) and not is_unity(env):
        target = env
    flags = {"env_settings.seed": seed, "max_steps": max_steps}
    request = Request(
        target=os.fspath(target or ""),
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
        unity=dict(unity or {}),
        curriculum=Path(curriculum) if curriculum else None,
        sampler=Path(sampler) if sampler else None,
        inference=inference,
    )
    plan = make_plan(request)
    if video is not None:
        check_video(Path(video), plan.env, plan.config.game.parameters)
    with _debug_logging(plan.config.debug):
        if plan.config.checkpoint_settings.inference:
            ending, progress, seconds = play_without_learning(plan, time_limit)
            steps = sum(each.steps for each in progress.values())
            return TrainedRun(plan.folder.path, plan.config, ending, progress, steps, seconds, has_model=False)
        run = _train(plan, Limits(time_limit, stop_at), on_progress)
    test_set = run.config.game.test
    if run.has_model and run.ending != "interrupted" and (test_set or video):
        episodes = test_set.episodes if test_set else 1
        return replace(run, test=evaluate(run.folder, env=run.config.game.env, episodes=episodes, video=video))
    return run


def _train(plan: Plan, limits: Limits, on_progress: Listener) -> TrainedRun:
    with ExitStack() as stack:
        session, folder, to_pretrain = set_up(plan, stack)
        earlier = None
        if plan.config.first_stage and not folder.checkpoint.exists():
            earlier = _train_first_stage(plan, folder, limits, on_progress)
            if earlier.ending in ("interrupted", "time_limit", "editor_stopped"):
                return replace(earlier, folder=folder.path, config=plan.config, has_model=False)
            trainers = {name: pupil.trainer for name, pupil in session.pupils.items()}
            go_on_from(RunFolder(earlier.folder), plan.config, trainers)
            limits = limits._replace(seconds=limits.seconds and limits.seconds - earlier.seconds)

        interrupted = stack.enter_context(deferred_interrupts())
        session.wait_for_agents(interrupted)
        logger.info(f"Training {', '.join(session.pupils)} into {folder.path}: {_circumstances(plan)}.")
        before, start, waited = session.progress(), time.perf_counter(), session.env.waited
        if to_pretrain:
            deadline = start + (limits.seconds or math.inf)
            stop = _pretrain(plan.config, session, folder, to_pretrain, interrupted, deadline)
            spent = time.perf_counter() - start
            if stop:  # a half-trained encoder isn't kept, so resuming starts this stage again
                return TrainedRun(folder.path, plan.config, stop, before, 0, spent, has_model=False)
            limits = limits._replace(seconds=limits.seconds and limits.seconds - spent)
        try:
            ending = session.run(interrupted, limits, on_progress)
        except PlayfieldError as error:
            if session.env.is_remote and folder.checkpoint.exists():
                with suppress(PlayfieldError):
                    _export(folder, loudly=True)
                raise type(error)(f"{error}\nThe run is saved in {folder.path}. Go on with --resume.") from error
            raise
        progress, seconds = session.progress(), time.perf_counter() - start
        on_progress(progress)
        waited = session.env.waited - waited
        _export(folder, loudly=session.env.is_remote)
        ending = "interrupted" if interrupted() else ending
        if session.env.is_remote:
            _close_books(plan.config, folder, session, seconds, waited)
    steps = sum(own.steps - session.began_at.get(name, own.steps) for name, own in progress.items())
    if earlier:
        steps, seconds, waited = steps + earlier.steps, seconds + earlier.seconds, waited + (earlier.unity_seconds or 0)
    return TrainedRun(
        folder.path, plan.config, ending, progress, steps, seconds, unity_seconds=waited if plan.launch else None
    )


def _circumstances(plan: Plan) -> str:
    config, hardware = plan.config, plan.config.torch_settings
    games = f"{config.game.count} games of {plan.env}"
    if plan.launch:
        build, count = config.env_settings.env_path, config.env_settings.num_envs
        games = f"{count} x {build}" if build else "the Unity Editor"
    return f"{games}, seed {config.env_settings.seed}, {hardware.device} in {hardware.precision}"


def _export(folder: RunFolder, loudly: bool) -> None:
    for path in export(folder.path):
        logger.log(logging.INFO if loudly else logging.DEBUG, f"Exported {path}")


def _close_books(config: Config, folder: RunFolder, session: Session, seconds: float, waited: float) -> None:
    parts = {"unity": {"total": waited}, "trainer": {"total": seconds - waited}}
    folder.write_log("timers", {"name": "root", "total": seconds, "children": parts})
    absent = [name for name in config.behaviors if name not in session.pupils]
    if absent and config.layout != "flat":
        logger.warning(f"The config lists {', '.join(absent)}, but no such agent appeared in the scene.")


@contextmanager
def _debug_logging(wanted: bool) -> Iterator[None]:
    level = logger.level
    logger.setLevel(logging.DEBUG if wanted else level)
    try:
        yield
    finally:
        logger.setLevel(level)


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
        env=(plan.launch and plan.launch.env.env_path) or plan.env,
        unity={"listen": plan.launch.listen} if plan.launch else {},
        run_id=f"{saving.run_id}/{FIRST_STAGE}",
        settings=[*first_stage_settings(plan.config), *plan.changes.settings, "first_stage=null"],
        parameters=plan.changes.parameters,
        resume=RunFolder(folder.path / FIRST_STAGE).is_run(),
    )
    return _train(make_plan(request), limits, on_progress)

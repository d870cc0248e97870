"""`playfield train`: set a run up, see it through, and say how it went."""

import logging
import math
import os
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from playfield.config.explaining import counted
from playfield.config.reading import plain_parameters
from playfield.config.schema import Config
from playfield.envs.catalog import portable
from playfield.envs.outside.faults import EnvironmentFault
from playfield.envs.outside.workers import kept_workers
from playfield.run.callbacks import Callback, Herald
from playfield.run.cluster.contract import WorkerError
from playfield.run.evaluation import check_video, evaluate
from playfield.run.exporting import export
from playfield.run.first_stage import FIRST_STAGE, first_stage_settings
from playfield.run.folder import RunFolder
from playfield.run.inference import play_without_learning
from playfield.run.interrupts import deferred_interrupts
from playfield.run.options import Settings, Workers, assignments, named_target, workers_of
from playfield.run.own_encoders import Encoders
from playfield.run.planning import Plan, make_plan
from playfield.run.progress import Listener, Progress, logging_at, progress_display, showing_messages
from playfield.run.request import Request
from playfield.run.results import TrainedRun
from playfield.run.session import Ending, Limits, Session
from playfield.run.setting_up import go_on_from, set_up
from playfield.spec.errors import PlayfieldError

logger = logging.getLogger("playfield")


class _Hooks(NamedTuple):
    """The user's code in a run, and who else takes part."""

    encoders: Encoders
    herald: Herald
    on_progress: Listener
    workers: Workers | None


def train(
    target: object = None,
    *,
    env: object = None,
    run_id: str | None = None,
    results_dir: str | os.PathLike[str] | None = None,
    seed: int | None = None,
    max_steps: int | None = None,
    settings: Settings = (),
    parameters: Mapping[str, Any] | None = None,
    resume: bool = False,
    force: bool = False,
    initialize_from: str | os.PathLike[str] | None = None,
    demo: str | os.PathLike[str] | None = None,
    time_limit: float | None = None,
    stop_at: float | None = None,
    device: str | None = None,
    workers: int | None = None,
    address: str | None = None,
    video: str | os.PathLike[str] | None = None,
    encoder: Encoders = None,
    callback: Callback | None = None,
    progress: bool = True,
    unity: Mapping[str, Any] | None = None,
    inference: bool = False,
    curriculum: str | os.PathLike[str] | None = None,
    sampler: str | os.PathLike[str] | None = None,
    suffix: str = "",
    on_progress: Listener = lambda progress: None,
) -> TrainedRun:
    """Train a preset, a config or an environment, as the command does. An interrupt saves the run and returns it.

    `target` is a name, a file, a config as a dict, a `Game` class, an environment of Gymnasium's or PettingZoo's, or
    a function that makes one. `settings` change the config: `{"hyperparameters.beta": 0.01}`, or `--set` strings.

    `encoder` is a `torch.nn.Module` that reads the image, or else the vectors; a copy of it is trained. `callback`
    gets an `Event` after each update, summary and held-out evaluation. `progress=False` leaves only warnings.

    `workers` share the games and the updates between that many processes: here, or in the Ray cluster at `address`.

    `unity` holds Unity's flags, such as `{"num_envs": 4, "no_graphics": True}`. `suffix` is added to the run's id.
    `on_progress` hears about each behavior ten times a second.
    """
    if not (callback is None or callable(callback)):
        raise PlayfieldError(f"callback must be a function that takes an Event, not {callback!r}.")
    flags = {"env_settings.seed": seed, "max_steps": max_steps, "torch_settings.device": device and str(device)}
    name, document, env = named_target(target, env)
    request = Request(
        target=name,
        document=document,
        env=env,
        run_id=run_id,
        results_dir=os.fspath(results_dir or "") or None,
        settings=[*assignments(settings), *(f"{key}={value}" for key, value in flags.items() if value is not None)],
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
    with showing_messages(progress), progress_display(progress) as show, kept_workers():

        def report(progress: dict[str, Progress]) -> None:
            show(progress)
            on_progress(progress)

        hooks = _Hooks(encoder, Herald(callback), report, workers_of(workers, address))
        return _carry_out(make_plan(request), Limits(time_limit, stop_at), hooks, Path(video) if video else None)


def _carry_out(plan: Plan, limits: Limits, hooks: _Hooks, video: Path | None) -> TrainedRun:
    if hooks.workers and (plan.launch or plan.config.checkpoint_settings.inference):
        fix = "Unity can't use --workers. Start more copies of a build with --num-envs."
        raise PlayfieldError(fix if plan.launch else "--inference learns nothing, so it has no use for --workers.")
    if video:
        check_video(video, plan.env, plan.config.game.parameters)
    with logging_at(logging.DEBUG) if plan.config.debug else nullcontext():
        if plan.config.checkpoint_settings.inference:
            ending, progress, seconds = play_without_learning(plan, limits.seconds)
            steps = sum(each.steps for each in progress.values())
            return TrainedRun(plan.folder.path, plan.config, ending, progress, steps, seconds, has_model=False)
        run = _train(plan, limits, hooks)
    if error := hooks.herald.error:
        error.add_note(f"The run is saved in {run.folder}. Go on with resume=True.")
        raise error
    test_set = run.config.game.test
    if run.has_model and run.ending != "interrupted" and (test_set or video):
        episodes = test_set.episodes if test_set else 1
        with suppress(KeyboardInterrupt):  # the run is saved, and shouldn't be lost to its caller
            return replace(run, test=evaluate(run, env=run.config.game.env, episodes=episodes, video=video))
        return replace(run, ending="interrupted")
    return run


def _train(plan: Plan, limits: Limits, hooks: _Hooks) -> TrainedRun:
    with ExitStack() as stack:
        session, folder, to_pretrain = set_up(plan, stack, hooks.encoders, hooks.workers)
        session.herald, earlier = hooks.herald, None
        if plan.config.first_stage and not folder.checkpoint.exists():
            earlier = _train_first_stage(plan, folder, limits, hooks)
            if earlier.ending in ("interrupted", "time_limit", "callback", "editor_stopped"):
                return replace(earlier, folder=folder.path, config=plan.config, has_model=False)
            trainers = {name: pupil.trainer for name, pupil in session.pupils.items()}
            go_on_from(RunFolder(earlier.folder), plan.config, trainers)
            limits = limits._replace(seconds=limits.seconds and limits.seconds - earlier.seconds)

        interrupted = stack.enter_context(deferred_interrupts())
        session.wait_for_agents(interrupted)
        logger.info(f"Training {', '.join(session.pupils)} into {folder.path}: {_circumstances(plan, hooks)}.")
        before, start, waited = session.progress(), time.perf_counter(), session.env.waited
        if to_pretrain:
            deadline = start + (limits.seconds or math.inf)
            stop = _pretrain(plan.config, session, folder, to_pretrain, interrupted, deadline)
            spent = time.perf_counter() - start
            if stop:  # a half-trained encoder isn't kept, so resuming starts this stage again
                return TrainedRun(folder.path, plan.config, stop, before, 0, spent, has_model=False)
            limits = limits._replace(seconds=limits.seconds and limits.seconds - spent)
        try:
            ending = session.run(interrupted, limits, hooks.on_progress)
        except PlayfieldError as error:
            is_fault = isinstance(error, EnvironmentFault | WorkerError)
            if (session.env.is_remote or is_fault) and folder.checkpoint.exists():
                with suppress(PlayfieldError):
                    _export(folder, loudly=session.env.is_remote)
                kind = PlayfieldError if is_fault else type(error)
                raise kind(f"{error}\nThe run is saved in {folder.path}. Go on with --resume.") from error
            raise
        progress, seconds = session.progress(), time.perf_counter() - start
        hooks.on_progress(progress)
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


def _circumstances(plan: Plan, hooks: _Hooks) -> str:
    config, hardware = plan.config, plan.config.torch_settings
    games = f"{config.game.count} games of {portable(plan.env)}"
    if hooks.workers:
        games += f" on {counted(hooks.workers.count, 'worker')}"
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


def _train_first_stage(plan: Plan, folder: RunFolder, limits: Limits, hooks: _Hooks) -> TrainedRun:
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
    return _train(make_plan(request), limits, hooks)

"""From a plan to a session that is ready to step."""

import json
import logging
import textwrap
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from playfield.config.document import write_yaml
from playfield.config.schema import Config, EvolutionSettings
from playfield.envs.catalog import open_environment
from playfield.envs.environment import Environment
from playfield.envs.outside.names import is_outside
from playfield.learn.league import self_playing_teams
from playfield.learn.trainer import Learner, Trainer
from playfield.run.first_stage import FIRST_STAGE
from playfield.run.folder import RunFolder, claim_folder
from playfield.run.hardware import one_torch_thread
from playfield.run.lessons import Lessons
from playfield.run.matches import match_parameters
from playfield.run.options import Workers
from playfield.run.own_encoders import Encoders, require_behaviors
from playfield.run.planning import Plan
from playfield.run.players import load_player
from playfield.run.provenance import record_setup
from playfield.run.scores import TEST_LEVELS, VALIDATION_LEVELS, Exam, unseen
from playfield.run.session import Session
from playfield.run.starting import start_critics, starting_policies
from playfield.run.trainers import build_arena, build_learners, seed_for
from playfield.run.unity_planning import require_ingredients
from playfield.spec.errors import PlayfieldError


def open_game(plan: Plan, stack: ExitStack) -> Environment:
    game, threads = plan.config.game, plan.config.torch_settings.threads or 1
    if plan.launch is None:
        count, locate = game.count or 1, plan.locate_parameter
        env = open_environment(plan.env, count, game.parameters, game.sensing, threads=threads, locate=locate)
        return stack.enter_context(env)
    from playfield.envs.unity.environment import UnityEnvironment

    scene = stack.enter_context(UnityEnvironment(plan.launch, threads=threads))
    scene.set_parameters(game.parameters, plan.locate_parameter)
    return scene


def set_up(
    plan: Plan, stack: ExitStack, encoders: Encoders = None, workers: Workers | None = None
) -> tuple[Session, RunFolder, list[str]]:
    """Also returns the behaviors whose auto-encoders have yet to be trained.

    Everything that can be wrong with the request comes up before the folder is touched. Unity needs the folder for its
    logs before it shows its agents, so there the claim is undone if none of them gets a trainer.
    """
    config, game, saving = plan.config, plan.config.game, plan.config.checkpoint_settings
    stack.enter_context(one_torch_thread())
    last_of_all = stack.enter_context(ExitStack())
    threads = config.torch_settings.threads or 1

    env, guessed_count = open_game(plan, stack), game.count
    if not env.is_remote:
        plan.settle_behaviors(list(env.behaviors))
        require_behaviors(encoders, list(env.behaviors))
        env = env if game.count == guessed_count else open_game(plan, stack)
    if workers:
        from playfield.run.cluster.spreading import require_spreadable, spread

        require_spreadable(config, workers.count)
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
    if is_outside(plan.env):
        _show_as_trained(env, exams, plan.folder if continuing else None)
    arena, trainers = build_arena(config, env, starts, encoders)
    start_critics(config, {name: trainers[name] for name in starts})
    is_new = not (continuing or config.first_stage)
    to_pretrain = _needing_encoders({name: trainers[name] for name in trainers if is_new and name not in starts})
    distant = workers and spread(config, workers, arena, trainers, lessons.syllabus, encoders, stack)

    if env.is_remote and not continuing:
        require_ingredients(config)
    replaces = saving.force and not plan.folder.is_free()
    folder = plan.folder if saving.resume else claim_folder(plan.folder, plan.named, saving.force)
    stack.enter_context(folder.locked())
    recruit, record = (
        partial(_recruit, plan, env, folder, encoders),
        partial(record_setup, folder, config, plan.changes),
    )
    session = Session(config, folder, env, distant or arena, trainers, exams, lessons, recruit, record)
    if env.is_remote:
        env.keep_logs_in(folder.logs)
        if replaces and saving.initialize_from and Path(saving.results_dir, saving.initialize_from) == folder.path:
            saving.initialize_from = folder.aside.relative_to(saving.results_dir).as_posix()
        if not saving.resume:
            last_of_all.callback(_release_if_untrained, folder, session, replaces)
    try:
        session.start()
        if distant and not config.first_stage:  # whose own workers need the cores first
            distant.crew.muster()
    except Exception, KeyboardInterrupt:  # a game compiles here, and the first try that works should get the name
        if not (saving.resume or env.is_remote):
            last_of_all.callback(folder.release, replaces)
        raise
    return session, folder, to_pretrain


def _show_as_trained(env: Environment, exams: Mapping[str, Exam], resumed: RunFolder | None) -> None:
    """A model may read an outside environment's images as one vector."""
    with suppress(PlayfieldError):  # a run resumes even if its models have been deleted
        for behavior, model in load_player(resumed.checkpoint).models.items() if resumed else ():
            env.show_as(behavior, model.policy.design.spec)
    for exam in exams.values():
        for behavior, spec in env.behaviors.items():
            exam.env.show_as(behavior, spec)


def _release_if_untrained(folder: RunFolder, session: Session, replaced: bool) -> None:
    if not (session.pupils or RunFolder(folder.path / FIRST_STAGE).is_run()):
        folder.release(replaced)


def go_on_from(first_stage: RunFolder, config: Config, trainers: Mapping[str, Trainer]) -> None:
    models = load_player(first_stage.path).models
    for name in trainers.keys() & models.keys():
        trainers[name].policy.start_from(models[name].policy)
    start_critics(config, trainers, first_stage)


def _recruit(
    plan: Plan, env: Environment, folder: RunFolder, encoders: Encoders, names: Sequence[str], resumed: Sequence[str]
) -> dict[str, Learner]:
    plan.admit_behaviors(names)
    new = [name for name in names if name not in resumed]
    for name in new if resumed else ():
        logging.getLogger("playfield").warning(f"{name} is new to this run, which has trained {', '.join(resumed)}.")
    starts = starting_policies(plan, env, new)
    learners = build_learners(plan.config, env, names, starts, encoders)
    start_critics(plan.config, {name: learners[name] for name in starts})
    if plan.config.first_stage and (earlier := RunFolder(folder.path / FIRST_STAGE)).is_run():
        go_on_from(earlier, plan.config, {name: learners[name] for name in new})
    for name in names:
        settings = textwrap.indent(write_yaml(plan.config.behavior(name).model_dump(exclude_defaults=True)), "  ")
        logging.getLogger("playfield").info(f"Hyperparameters for behavior name {name}:\n{settings.rstrip()}")
    return learners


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

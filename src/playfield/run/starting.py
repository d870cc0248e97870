"""Start a run from the weights of another."""

import json
import logging
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from playfield.config.schema import BehaviorSettings, Config, Sensing
from playfield.envs.environment import Environment
from playfield.envs.teams import without_team
from playfield.formats.archive import CHECKPOINT, load_archive
from playfield.formats.mlagents_runs import CHECKPOINT_SUFFIX, is_mlagents_run, mlagents_checkpoints
from playfield.formats.models import Model, Origin
from playfield.learn.trainer import Trainer
from playfield.nets.policy import IMAGE_KEYS, SHAPE_KEYS, Policy, PolicyDesign
from playfield.run.folder import RunFolder
from playfield.run.planning import Plan
from playfield.run.players import Player, load_player
from playfield.spec.behavior import BehaviorSpec
from playfield.spec.errors import PlayfieldError, suggest

_NAMES = {"code": "autoencoder (latents, sigmoid)", "memory_shape": "memory (cell, memory_size)"}  # which are no keys
_CRITIC, _GOALS = ("hyperparameters", "shared_critic"), ("network_settings", "goal_conditioning_type")
_ACTION_SCALE = ("network_settings", "action_range"), ("network_settings", "squash_actions")


def shape_of(design: PolicyDesign) -> dict[tuple[str, str], object]:
    sections = {"network_settings": design.network, "hyperparameters": design}
    keys = SHAPE_KEYS + IMAGE_KEYS if design.images else SHAPE_KEYS
    shape: dict[tuple[str, str], object] = {(section, key): getattr(sections[section], key) for section, key in keys}
    return shape | {_GOALS: "hyper" if design.intake().goals else "none"}


def require_same_sensing(saved: Sensing, wanted: Sensing, source: object) -> None:
    if saved != wanted:
        raise PlayfieldError(f"{source} has another game.sensing than this config: {saved} there, and {wanted} here.")


def require_same_shape(saved: PolicyDesign, wanted: dict[tuple[str, str], object], source: object) -> None:
    shape = shape_of(saved)
    if changed := [
        f"{_NAMES.get(key[1], key[1])} is {shape[key]} there and {new} here"
        for key, new in wanted.items()
        if shape[key] != new
    ]:
        raise PlayfieldError(f"{source} has another network than this config: {'; '.join(changed)}.")


def starting_policies(plan: Plan, env: Environment, behaviors: Iterable[str] | None = None) -> dict[str, Policy]:
    """The policies that `init_path` and `initialize_from` name. The run takes on their networks' shapes.

    Only where the user's own file or `--set` asks for another shape is that an error.
    """
    config, policies, log = plan.config, {}, logging.getLogger("playfield")
    for behavior in env.behaviors if behaviors is None else behaviors:
        if (source := _source(config, behavior)) is None:
            continue
        if (player := _player(source, config, env, behavior)) is None:
            log.warning(f"{behavior} starts afresh: {source} has no model for it.")
            continue
        # Acting more or less often suits the same weights, and other images don't.
        sensing = config.game.sensing
        require_same_sensing(player.sensing.model_copy(update={"frame_skip": sensing.frame_skip}), sensing, player.name)
        policy = policies[behavior] = player.model_for(env, behavior).policy
        design, spec = policy.design, env.behaviors[behavior]
        _require_same_stacks(design, spec, player.name)
        _require_same_goals(design, spec, player.name)
        adopted = _adopt_shape(plan, behavior, design, spec, player.name)
        taken = "".join(f", with its {key} {value}" for (_, key), value in adopted.items())
        log.info(f"{behavior} starts from {player.name}{taken}.")
        was_clipping = spec.actions.continuous and not design.network.squash_actions
        if was_clipping and config.behavior(behavior).trainer_type == "sac":
            log.info("SAC squashes the continuous actions that this model clipped, so at first one of 1 is only 0.76.")
    return policies


def start_critics(config: Config, trainers: Mapping[str, Trainer], run: RunFolder | None = None) -> None:
    """SAC's and POCA's are in a run's checkpoint and not in its models. By default that is the run they start from."""
    for name, trainer in trainers.items():
        source = run.path if run else _source(config, name)
        if source is None or trainer.settings.trainer_type not in ("sac", "poca"):
            continue
        if (checkpoint := RunFolder(Path(source)).checkpoint).is_file():
            with suppress(KeyError):  # it has no such behavior
                trainer.start_from(load_archive(checkpoint, CHECKPOINT)["behaviors"][name]["trainer"])


def _player(source: str | Path, config: Config, env: Environment, behavior: str) -> Player | None:
    """None if it has models for others of the behaviors, and none for this."""
    results_dir, name = Path(config.checkpoint_settings.results_dir), without_team(behavior)
    others = {without_team(each) for each in (*env.behaviors, *config.behaviors)} - {name}
    path = next((path for path in (Path(source), results_dir / source) if path.exists()), Path(source))
    if is_mlagents_run(path):
        files = mlagents_checkpoints(path)
        if name not in files and others & files.keys():
            return None
        if name not in files and (len(files) > 1 or len(env.behaviors) > 1):
            raise PlayfieldError(f"{path} has no checkpoint for {name}. {suggest(name, files)}")
        path = files.get(name) or next(iter(files.values()))
    if path.suffix != CHECKPOINT_SUFFIX or path.is_dir():
        player = load_player(source, results_dir)
        return None if name not in player.behaviors and others & set(player.behaviors) else player

    from playfield.formats.mlagents_policies import import_policy

    policy = import_policy(path, env.behaviors[behavior], config.behavior(behavior).network_settings)
    return Player(str(path), {name: Model(policy, Origin.of(config, name, steps=0))})


def _adopt_shape(
    plan: Plan, behavior: str, saved: PolicyDesign, spec: BehaviorSpec, source: str
) -> dict[tuple[str, str], object]:
    """Change the behavior's settings, for resuming too, and return the changes."""
    settings = plan.config.behavior(behavior)
    moot = _moot_keys(settings, saved, spec)
    shape = {key: value for key, value in shape_of(saved).items() if key not in moot}
    wanted = {(section, key): getattr(getattr(settings, section), key) for section, key in shape}
    insisted = {key: value for key, value in wanted.items() if key[1] in _NAMES or plan.user_wrote(behavior, *key)}
    require_same_shape(saved, insisted, source)
    adopted = {key: value for key, value in shape.items() if value != wanted[key]}
    name = plan.written_as[behavior]
    scope = f"behaviors.{name}." if name == behavior and not {".", "="} & set(name) else ""  # which --set can't spell
    for (section, key), value in adopted.items():
        setattr(getattr(settings, section), key, value)
        plan.changes.settings.append(f"{scope}{section}.{key}={json.dumps(value)}")
    return adopted


def _moot_keys(settings: BehaviorSettings, saved: PolicyDesign, spec: BehaviorSpec) -> list[tuple[str, str]]:
    """Those that needn't agree, for this trainer and these sensors."""
    had_critic_apart = not (saved.signals or saved.network.deterministic)  # SAC's or POCA's; evolution is deterministic
    moot = [_CRITIC] if had_critic_apart or settings.trainer_type not in ("ppo", "a2c") else []
    if settings.trainer_type == "sac" or not spec.actions.continuous:  # SAC has a scale of its own
        moot += _ACTION_SCALE
    if not any(sensor.is_goal for sensor in spec.sensors):
        moot.append(_GOALS)
    return moot


def _require_same_goals(saved: PolicyDesign, spec: BehaviorSpec, source: str) -> None:
    there, here = ([at for at, sensor in enumerate(each.sensors) if sensor.is_goal] for each in (saved.spec, spec))
    if there != here and saved.intake().goals:
        raise PlayfieldError(f"{source} takes its goals from the sensors {there}, and here they are {here}.")


def _require_same_stacks(saved: PolicyDesign, spec: BehaviorSpec, source: str) -> None:
    """Sensors of one size may be stacked differently, which matters only to a network that reads them by the frame."""
    there, here = ([sensor.stack for sensor in each.sensors] for each in (saved.spec, spec))
    if there != here and (saved.network.frame_changes or saved.network.point_size):
        raise PlayfieldError(f"{source} reads its sensors as stacks of {there} frames, and here they have {here}.")


def _source(config: Config, behavior: str) -> str | Path | None:
    saving, init_path = config.checkpoint_settings, config.behavior(behavior).init_path
    run = RunFolder(Path(saving.results_dir, saving.initialize_from or ""))
    if saving.initialize_from and (run.is_run() or is_mlagents_run(run.path)):
        is_bare_name = init_path and Path(init_path).name == init_path
        return run.behavior(behavior) / init_path if init_path and is_bare_name else init_path or run.path
    return init_path or saving.initialize_from

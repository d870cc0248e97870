"""Start a run from the weights of another."""

import json
import logging
from pathlib import Path

from playfield.config.schema import Config, Sensing
from playfield.envs.environment import Environment
from playfield.nets.policy import IMAGE_KEYS, SHAPE_KEYS, Policy, PolicyDesign
from playfield.run.folder import RunFolder
from playfield.run.planning import Plan
from playfield.run.players import load_player
from playfield.spec.behavior import BehaviorSpec
from playfield.spec.errors import PlayfieldError

_NAMES = {"code": "autoencoder (latents, sigmoid)", "memory_shape": "memory (cell, memory_size)"}  # which are no keys


def shape_of(design: PolicyDesign) -> dict[tuple[str, str], object]:
    sections = {"network_settings": design.network, "hyperparameters": design}
    keys = SHAPE_KEYS + IMAGE_KEYS if design.images else SHAPE_KEYS
    return {(section, key): getattr(sections[section], key) for section, key in keys}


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


def starting_policies(plan: Plan, env: Environment) -> dict[str, Policy]:
    """The policies that `init_path` and `initialize_from` name. The run takes on their networks' shapes.

    Only where the user's own file or `--set` asks for another shape is that an error.
    """
    config, policies = plan.config, {}
    for behavior in env.behaviors:
        if (source := _source(config, behavior)) is None:
            continue
        player = load_player(source, Path(config.checkpoint_settings.results_dir))
        if behavior not in player.behaviors and set(player.behaviors) & env.behaviors.keys():
            logging.getLogger("playfield").info(f"{behavior} starts afresh: {player.name} has no model for it.")
            continue
        # Acting more or less often suits the same weights, and other images don't.
        sensing = config.game.sensing
        require_same_sensing(player.sensing.model_copy(update={"frame_skip": sensing.frame_skip}), sensing, player.name)
        policy = policies[behavior] = player.model_for(env, behavior).policy
        _require_same_stacks(policy.design, env.behaviors[behavior], player.name)
        settings, shape = config.behavior(behavior), shape_of(policy.design)
        if settings.trainer_type == "evolution":  # it leaves the critic behind
            del shape["hyperparameters", "shared_critic"]
        wanted = {(section, key): getattr(getattr(settings, section), key) for section, key in shape}
        insisted = {key: value for key, value in wanted.items() if key[1] in _NAMES or plan.user_wrote(behavior, *key)}
        require_same_shape(policy.design, insisted, player.name)
        adopted = {key: value for key, value in shape.items() if value != wanted[key]}
        for (section, key), value in adopted.items():
            setattr(getattr(settings, section), key, value)
            plan.changes.settings.append(f"{section}.{key}={json.dumps(value)}")
        taken = "".join(f", with its {key} {value}" for (_, key), value in adopted.items())
        logging.getLogger("playfield").info(f"{behavior} starts from {player.name}{taken}.")
    return policies


def _require_same_stacks(saved: PolicyDesign, spec: BehaviorSpec, source: str) -> None:
    """Sensors of one size may be stacked differently, which matters only to a network that reads them by the frame."""
    there, here = ([sensor.stack for sensor in each.sensors] for each in (saved.spec, spec))
    if there != here and (saved.network.frame_changes or saved.network.point_size):
        raise PlayfieldError(f"{source} reads its sensors as stacks of {there} frames, and here they have {here}.")


def _source(config: Config, behavior: str) -> str | Path | None:
    saving, init_path = config.checkpoint_settings, config.behavior(behavior).init_path
    if saving.initialize_from and (run := RunFolder(Path(saving.results_dir, saving.initialize_from))).is_run():
        is_bare_name = init_path and Path(init_path).name == init_path
        return run.behavior(behavior) / init_path if init_path and is_bare_name else init_path or run.path
    return init_path or saving.initialize_from

"""Build each behavior's trainer from a config."""

import logging
import pkgutil
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, partial

import numpy as np
from torch import nn

from playfield.config.schema import BehaviorSettings, Config, EvolutionSettings, PPOSettings, SACSettings
from playfield.config.trainers import PPO_ONLY
from playfield.envs.catalog import is_compiled, open_environment
from playfield.envs.environment import Environment
from playfield.envs.sensing import sensed_demonstration
from playfield.learn.actors import ScriptedActor
from playfield.learn.curiosity import Curiosity
from playfield.learn.evolution.generations import Generations
from playfield.learn.evolution.trainer import Evolution
from playfield.learn.gail import Gail
from playfield.learn.league import League
from playfield.learn.recording import record
from playfield.learn.rnd import RND
from playfield.learn.signals import Extrinsic, RewardSignal
from playfield.learn.trainer import Arena, Learner, Trainer
from playfield.nets.embeddings import SignalDesign
from playfield.nets.policy import Policy, PolicyDesign
from playfield.run.exporting import try_export
from playfield.run.hardware import PRECISIONS, settle_hardware, threads_for
from playfield.run.own_encoders import Encoders, encoder_for, require_same_encoder, with_encoder
from playfield.spec.behavior import BehaviorSpec
from playfield.spec.comparison import require_same_spec
from playfield.spec.demonstration import Demonstration
from playfield.spec.errors import PlayfieldError

SCRIPTED = "scripted"  # as a `demo_path`
MAX_WEIGHTS = 500_000_000
MAX_BUFFER_BYTES = 64 * 2**30
_LEARNERS = {
    "ppo": "playfield.learn.ppo:PPO",
    "a2c": "playfield.learn.ppo:A2C",
    "sac": "playfield.learn.sac.trainer:SAC",
    "poca": "playfield.learn.poca.trainer:POCA",
}


def seed_for(config: Config, purpose: str) -> int:
    """An independent seed for each use of the run's. None is a seed that `eval` takes by default."""
    sequence = np.random.SeedSequence([config.env_settings.seed, zlib.crc32(purpose.encode())])
    return int(sequence.generate_state(1, np.uint64)[0] >> np.uint64(1))


def design_for(
    spec: BehaviorSpec, settings: BehaviorSettings, encoder: nn.Module | None = None, seed: int = 0
) -> PolicyDesign:
    own, network = settings.hyperparameters, settings.network_settings
    if isinstance(own, SACSettings):  # its critics are the trainer's own, as POCA's are
        squashing = network.model_copy(update={"squash_actions": True, "action_range": 1.0})
        design = PolicyDesign(spec, squashing, (), shared_critic=True, varying_std=True)
    elif settings.trainer_type == "poca":
        design = PolicyDesign(spec, network, (), shared_critic=True)
    elif isinstance(own, PPOSettings):
        signals = tuple(name for name, signal in settings.reward_signals if signal)
        design = PolicyDesign(spec, network, signals, own.shared_critic)
    else:  # an evolved policy has no critic, and learnt nothing about noise
        plain = network.model_copy(update={"deterministic": True, "goal_conditioning_type": "none"})
        design = PolicyDesign(spec, plain, (), shared_critic=True)
    if network.autoencoder and not design.images:
        raise PlayfieldError("network_settings.autoencoder needs an image sensor, and the network reads none.")
    design = with_encoder(design, settings, encoder, seed)
    _require_room(design, settings)
    return design


def design_in(config: Config, behavior: str, spec: BehaviorSpec, encoders: Encoders) -> PolicyDesign:
    settings, seed = config.behavior(behavior), seed_for(config, f"encoder of {behavior}")
    return design_for(spec, settings, encoder_for(encoders, behavior), seed)


def _require_room(design: PolicyDesign, settings: BehaviorSettings) -> None:
    if design.weight_count > MAX_WEIGHTS:
        raise PlayfieldError(f"The network has {design.weight_count:,} weights; the limit is {MAX_WEIGHTS:,}.")
    own, others = settings.hyperparameters, [each.size * each.dtype().itemsize for each in design.others.values()]
    if isinstance(own, EvolutionSettings):
        sizes = {"population": 4 * own.population * design.weight_count}
    else:
        floats = design.input_size + 2 * design.memory_size
        sizes = {"buffer_size": (4 * floats + sum(others)) * min(own.buffer_size, settings.max_steps)}
        for name in (each for each in ("curiosity", "rnd") if getattr(settings.reward_signals, each)):
            signal = SignalDesign(name, design, getattr(settings.reward_signals, name).network_settings)
            if (weights := signal.weight_count) > MAX_WEIGHTS:
                raise PlayfieldError(f"The {name} network has {weights:,} weights; the limit is {MAX_WEIGHTS:,}.")
            sizes[f"buffer_size with {name}"] = 4 * signal.size * min(own.buffer_size, settings.max_steps)
    if autoencoder := design.network.autoencoder:
        sizes["autoencoder.frames"] = autoencoder.frames * max(others)
    for key, size in sizes.items():
        if size > MAX_BUFFER_BYTES:
            raise PlayfieldError(f"{key} needs {size / 2**30:,.0f} GB; the limit is {MAX_BUFFER_BYTES // 2**30}.")


def new_policy(config: Config, behavior: str, design: PolicyDesign, start: Policy | None = None) -> Policy:
    """A policy that is known to export, on the hardware that `settle_hardware` has chosen."""
    policy, hardware = Policy(design, seed_for(config, f"weights of {behavior}")), config.torch_settings
    try_export(policy)
    if start:
        require_same_encoder(start.design, design, f"The model that {behavior} starts from")
        policy.start_from(start)
    policy.to(hardware.device).precision = PRECISIONS[hardware.precision or "fp32"]
    return policy


def build_arena(
    config: Config, env: Environment, starts: Mapping[str, Policy], encoders: Encoders = None
) -> tuple[Arena, Mapping[str, Trainer]]:
    """`starts` holds the policies whose weights some behaviors begin with."""
    seeds = partial(seed_for, config)
    if any(config.behavior(name).trainer_type == "evolution" for name in env.behaviors):
        with _enough_memory():
            policies = _new_policies(config, env, list(env.behaviors), starts, encoders)
            threads = threads_for(config, config.torch_settings.device)
            evolving = {
                name: Evolution(policy, config.behavior(name), seeds(f"training of {name}"), threads)
                for name, policy in policies.items()
            }
            return Generations(env, evolving, seeds), evolving
    trainers = build_learners(config, env, list(env.behaviors), starts, encoders) if env.behaviors else {}
    with _enough_memory():
        return League(env, trainers, seeds, threads_for(config, config.torch_settings.device or "cpu")), trainers


def build_learners(
    config: Config, env: Environment, names: Sequence[str], starts: Mapping[str, Policy], encoders: Encoders = None
) -> dict[str, Learner]:
    with _enough_memory():
        policies = _new_policies(config, env, names, starts, encoders)
        return {name: build_learner(config, env, name, policy) for name, policy in policies.items()}


def _new_policies(
    config: Config, env: Environment, names: Sequence[str], starts: Mapping[str, Policy], encoders: Encoders
) -> dict[str, Policy]:
    designs = {name: design_in(config, name, env.behaviors[name], encoders) for name in names}
    settle_hardware(config, designs)
    return {name: new_policy(config, name, design, starts.get(name)) for name, design in designs.items()}


@contextmanager
def _enough_memory() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if "allocate" not in str(error):  # PyTorch has no class for running out of ordinary memory
            raise
        raise PlayfieldError("There isn't enough memory for this network and buffer_size.") from error


def build_learner(config: Config, env: Environment, name: str, policy: Policy) -> Learner:
    settings, hardware = config.behavior(name), config.torch_settings
    random, threads = (
        np.random.default_rng(seed_for(config, f"training of {name}")),
        threads_for(config, hardware.device),
    )
    demonstration = cache(partial(_demonstration, config, env, name))

    own, cloning, signals = settings.hyperparameters, settings.behavioral_cloning, dict[str, RewardSignal]()
    if extrinsic := settings.reward_signals.extrinsic:
        shaping = (own.reward_clip, own.scale_rewards) if isinstance(own, PPOSettings) else (None, False)
        signals["extrinsic"] = Extrinsic(extrinsic, *shaping)
    if gail := settings.reward_signals.gail:
        signals["gail"] = Gail(gail, policy, demonstration(gail.demo_path), random, threads)
    if curiosity := settings.reward_signals.curiosity:
        signals["curiosity"] = Curiosity(curiosity, policy, random, threads)
    if rnd := settings.reward_signals.rnd:
        signals["rnd"] = RND(rnd, policy, random, threads)
    cloned = demonstration(cloning.demo_path) if cloning else None
    teacher = _teacher(env, name) if settings.teacher else None
    if settings.trainer_type == "a2c" and (
        unused := [key for key in PPO_ONLY if getattr(own, key) != PPOSettings.model_fields[key].default]
    ):
        logging.getLogger("playfield").warning(
            f"a2c takes one step on each buffer: it has no use for {', '.join(unused)}."
        )
    # A game in this process leaves no idle time to learn in, and a seed must give the same run.
    threaded = settings.threaded and env.is_remote
    learner = pkgutil.resolve_name(_LEARNERS[settings.trainer_type])
    return learner(policy, settings, signals, random, threads, cloned, teacher, threaded)


def _teacher(env: Environment, behavior: str) -> ScriptedActor:
    if not is_compiled(env.name):
        raise PlayfieldError(f"teacher needs a game with a scripted player, and {env.name} has none.")
    return ScriptedActor(env, behavior, teaching=True)


def _demonstration(config: Config, env: Environment, behavior: str, path: str) -> Demonstration:
    if path == SCRIPTED:
        wanted = config.game.scripted_demo
        with open_environment(env.name, min(wanted.episodes, 1024), config.game.parameters, config.game.sensing) as own:
            actors = {name: ScriptedActor(own, name, teaching=True) for name in own.behaviors}
            noise = own.demo_noise if wanted.noise is None else wanted.noise
            demonstration = record(own, behavior, actors, wanted.episodes, seed_for(config, "demo"), noise)
    else:
        from playfield.envs.demonstrations import load_demos

        demonstration = sensed_demonstration(load_demos(path, like=env.behaviors[behavior]), config.game.sensing)
        require_same_spec(demonstration.spec, env.behaviors[behavior], path, env.name)
    if not demonstration.acted.any():
        raise PlayfieldError(f"{path} has no step with an action to learn from.")
    reward = demonstration.reward_mean()
    logging.getLogger("playfield").info(
        f"{behavior} learns from {path}: {demonstration.episode_count} episodes, {demonstration.acted.sum():,} steps"
        + ("." if reward is None else f", mean reward {reward:.1f}.")
    )
    return demonstration

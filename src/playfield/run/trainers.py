"""Build each behavior's trainer from a config."""

import zlib
from pathlib import Path

import numpy as np

from playfield.config.schema import BehaviorSettings, Config, PPOSettings
from playfield.envs.environment import Environment
from playfield.learn.ppo import PPO
from playfield.learn.signals import Extrinsic, RewardSignal
from playfield.nets.policy import Policy, PolicyDesign
from playfield.run.folder import RunFolder
from playfield.run.hardware import PRECISIONS, settle_hardware, threads_for
from playfield.run.players import load_player
from playfield.spec.behavior import BehaviorSpec
from playfield.spec.errors import PlayfieldError

MAX_WEIGHTS = 500_000_000
MAX_BUFFER_BYTES = 64 * 2**30


def seed_for(config: Config, purpose: str) -> int:
    """An independent seed for each use of the run's. None is a seed that `eval` takes by default."""
    sequence = np.random.SeedSequence([config.env_settings.seed, zlib.crc32(purpose.encode())])
    return int(sequence.generate_state(1, np.uint64)[0] >> np.uint64(1))


def design_for(spec: BehaviorSpec, settings: BehaviorSettings) -> PolicyDesign:
    ppo = settings.hyperparameters
    assert isinstance(ppo, PPOSettings)
    signals = tuple(name for name, signal in settings.reward_signals if signal)
    design = PolicyDesign(spec, settings.network_settings, signals, ppo.shared_critic)
    if design.weight_count() > MAX_WEIGHTS:
        raise PlayfieldError(f"The network has {design.weight_count():,} weights; the limit is {MAX_WEIGHTS:,}.")
    if (size := 4 * design.input_size * min(ppo.buffer_size, settings.max_steps)) > MAX_BUFFER_BYTES:
        raise PlayfieldError(f"buffer_size needs {size / 2**30:,.0f} GB; the limit is {MAX_BUFFER_BYTES // 2**30}.")
    return design


def build_trainers(config: Config, env: Environment, fresh: bool) -> dict[str, PPO]:
    """`fresh` is false when a checkpoint is about to replace the weights."""
    designs = {name: design_for(spec, config.behavior(name)) for name, spec in env.behaviors.items()}
    settle_hardware(config, designs)
    hardware, trainers = config.torch_settings, {}
    for name, design in designs.items():
        settings = config.behavior(name)
        policy = Policy(design, seed_for(config, f"weights of {name}"))
        if fresh:
            _initialize(policy, config, env, name)
        policy.to(hardware.device).precision = PRECISIONS[hardware.precision or "fp32"]
        random = np.random.default_rng(seed_for(config, f"training of {name}"))
        trainers[name] = PPO(policy, settings, _signals(settings), random, threads_for(config, hardware.device))
    return trainers


def require_same_network(saved: PolicyDesign, wanted: PolicyDesign, source: object) -> None:
    """Weights mean nothing in a network of another shape, activation or action scale."""
    keys = ("hidden_units", "num_layers", "normalize", "activation", "action_range")
    pairs = {key: (getattr(saved.network, key), getattr(wanted.network, key)) for key in keys}
    pairs["shared_critic"] = saved.shared_critic, wanted.shared_critic
    if changed := [f"{key} is {old} there and {new} here" for key, (old, new) in pairs.items() if old != new]:
        raise PlayfieldError(f"{source} has another network than this config: {'; '.join(changed)}.")


def _signals(settings: BehaviorSettings) -> dict[str, RewardSignal]:
    assert isinstance(settings.hyperparameters, PPOSettings)
    assert settings.reward_signals.extrinsic
    return {"extrinsic": Extrinsic(settings.reward_signals.extrinsic, settings.hyperparameters.scale_rewards)}


def _initialize(policy: Policy, config: Config, env: Environment, behavior: str) -> None:
    saving, init_path = config.checkpoint_settings, config.behavior(behavior).init_path
    source: str | Path | None = init_path or saving.initialize_from
    if source is None:
        return
    if saving.initialize_from and (run := RunFolder(Path(saving.results_dir, saving.initialize_from))).is_run():
        is_bare_name = init_path and Path(init_path).name == init_path
        source = run.behavior(behavior) / source if is_bare_name else init_path or run.path
    player = load_player(source, Path(saving.results_dir))
    start = player.model_for(env, behavior).policy
    require_same_network(start.design, policy.design, player.name)
    policy.start_from(start)

"""`playfield clone`: learn a policy from demonstrations alone, with no environment running."""

import itertools
import logging
import math
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch

from playfield.config.reading import load_config
from playfield.config.schema import Config, PPOSettings
from playfield.envs.catalog import name_of
from playfield.envs.demonstrations import load_demos
from playfield.envs.sensing import sensed_demonstration
from playfield.formats.events import EventWriter
from playfield.formats.models import Model, Origin, set_weights, weights_of
from playfield.learn.cloning import Cloning, Fit
from playfield.learn.optimizer import optimizer_for
from playfield.nets.policy import Policy
from playfield.run.behavior_names import name_behaviors
from playfield.run.exporting import export_model, onnx_path
from playfield.run.folder import RunFolder, already_exists, claim_folder
from playfield.run.hardware import one_torch_thread, settle_hardware, threads_for
from playfield.run.interrupts import deferred_interrupts
from playfield.run.options import Settings, assignments, plain
from playfield.run.own_encoders import Encoders, require_behaviors
from playfield.run.planning import settle_seed_and_threads
from playfield.run.progress import showing_messages
from playfield.run.provenance import Changes, record_setup
from playfield.run.request import settle_env, source_for
from playfield.run.shelf import ModelShelf, write_status
from playfield.run.trainers import design_in, new_policy, seed_for
from playfield.spec.demonstration import Demonstration, join
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Array

DEFAULT_CONFIG = {
    "default_settings": {
        "hyperparameters": {"batch_size": 256, "learning_rate": 3e-3},
        "network_settings": {"normalize": True},
    }
}
_HELD_OUT_SHARE = 10  # one in this many
_EPOCHS, _FEWEST_STEPS = 20, 600  # by default; a short demonstration gets more epochs
_REPORTS = 20
_LEAST_DEVIATION = 0.05  # of a continuous action, so that a trainer that starts from the clone can explore


@dataclass(frozen=True)
class ClonedRun:
    """What `clone` returns. It stands for its folder wherever a MODEL, a run or a path is taken."""

    folder: Path
    config: Config = field(repr=False)
    behavior: str
    training_steps: int  # of the demonstration
    held_out_steps: int
    held_out: Fit
    interrupted: bool

    def __fspath__(self) -> str:
        return os.fspath(self.folder)


def clone(
    demos: str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
    *,
    config: str | os.PathLike[str] | Mapping[str, Any] | None = None,
    run_id: str | None = None,
    results_dir: str | os.PathLike[str] = "results",
    seed: int | None = None,
    epochs: int | None = None,
    settings: Settings = (),
    force: bool = False,
    encoder: Encoders = None,
    progress: bool = True,
) -> ClonedRun:
    """Fit a policy to `.demo` files, folders of them or Minari datasets, keeping the best on a held-out tenth.

    `config` (a YAML file, a dict, a preset or a game's file) gives the network, the optimiser, the learning rate and
    the batch size. `settings`, `encoder` and `progress` are as for `train`.
    """
    folder = RunFolder.named(Path(results_dir), run_id or "clone")
    if run_id and not force and not folder.is_free():
        raise already_exists(folder)
    settings, demos = assignments(settings), [demos] if isinstance(demos, str | os.PathLike) else demos
    resolved = _load(config, [*settings, *([] if seed is None else [f"env_settings.seed={seed}"])])
    demonstration = join([load_demos(path) for path in demos], [os.fspath(path) for path in demos])
    demonstration = sensed_demonstration(demonstration, resolved.game.sensing)
    behavior = demonstration.name.partition("?")[0] or "Behavior"
    training, held_out = _split(demonstration)
    resolved.checkpoint_settings.results_dir = os.fspath(results_dir)

    with showing_messages(progress), one_torch_thread():
        cloning = _set_up(resolved, behavior, demonstration, training, encoder)
        folder = claim_folder(folder, named=bool(run_id), force=force)
        with folder.locked(), deferred_interrupts() as interrupted:
            record_setup(folder, resolved, Changes(name=run_id or "clone", settings=list(settings)))
            _train(cloning, resolved, behavior, training, held_out, epochs, folder, interrupted)
            fit = cloning.fit(held_out)
            _save(cloning.policy, fit, resolved, behavior, folder)
            return ClonedRun(folder.path, resolved, behavior, len(training), len(held_out), fit, interrupted())


def _load(config: str | os.PathLike[str] | Mapping[str, Any] | None, settings: Sequence[str]) -> Config:
    if config is None or isinstance(config, Mapping):
        return load_config(DEFAULT_CONFIG if config is None else plain(config, "A config"), settings)
    name = name_of(config)
    source = source_for(name) or DEFAULT_CONFIG
    resolved = load_config(source, settings)
    settle_env(resolved, source, name)
    return resolved


def _split(demonstration: Demonstration) -> tuple[Array, Array]:
    """Training and held-out rows. Neighbouring steps are near copies, so whole episodes are held out, or the end."""
    rows = np.flatnonzero(demonstration.acted)
    if len(rows) < _HELD_OUT_SHARE:
        raise PlayfieldError(f"There are {len(rows)} steps to learn from, and cloning needs {_HELD_OUT_SHARE}.")
    episodes = np.unique(demonstration.episodes[rows], return_inverse=True)[1]
    held = episodes % _HELD_OUT_SHARE == _HELD_OUT_SHARE - 1
    if not 0 < held.mean() < 0.5:
        held = np.arange(len(rows)) >= len(rows) - len(rows) // _HELD_OUT_SHARE
    return rows[~held], rows[held]


def _set_up(
    config: Config, behavior: str, demonstration: Demonstration, training: Array, encoders: Encoders
) -> Cloning:
    require_behaviors(encoders, [behavior])
    name_behaviors(config, [behavior])
    settings, hardware = config.behavior(behavior), config.torch_settings
    network = settings.network_settings
    if network.autoencoder or not isinstance(settings.hyperparameters, PPOSettings):
        raise PlayfieldError("This version can't clone with an autoencoder, or trainer_type sac or evolution.")
    settle_seed_and_threads(config)
    design = design_in(config, behavior, demonstration.spec, encoders)
    settle_hardware(config, {behavior: design})
    policy = new_policy(config, behavior, design)
    for rows in np.array_split(training, len(training) // 4096 + 1) if policy.normalizers else ():
        policy.update_normalizers([values[rows] for values in demonstration.observations])
    optimizer = optimizer_for(policy, settings.hyperparameters, threads_for(config, hardware.device))
    return Cloning(policy, demonstration, optimizer)


def _train(
    cloning: Cloning,
    config: Config,
    behavior: str,
    training: Array,
    held_out: Array,
    epochs: int | None,
    folder: RunFolder,
    interrupted: Callable[[], bool],
) -> None:
    own, trainers = config.behavior(behavior).behavioral_cloning, config.behavior(behavior).hyperparameters
    assert isinstance(trainers, PPOSettings)
    size = min((own and own.batch_size) or trainers.batch_size, len(training))
    per_epoch = len(training) // size
    epochs = epochs or max(_EPOCHS, math.ceil(_FEWEST_STEPS / per_epoch))
    shuffler, events = np.random.default_rng(seed_for(config, "cloning")), EventWriter(folder.behavior(behavior), 0)
    sequences = cloning.sequences(training)
    minibatches = (rows for _ in itertools.count() for rows in sequences.minibatches(size, shuffler))
    steps, best, best_weights, losses = epochs * per_epoch, math.inf, None, []
    for step, rows in enumerate(itertools.islice(minibatches, steps), 1):
        losses.append(cloning.step(sequences, rows, trainers.learning_rate * (1 - (step - 1) / steps)))
        stopping = interrupted()
        if stopping or step * _REPORTS // steps > (step - 1) * _REPORTS // steps:
            fit, loss = cloning.fit(held_out), float(np.mean(losses))
            losses.clear()
            events.scalars(step * size, {"Losses/Pretraining Loss": loss, "Held Out/Pretraining Loss": fit.loss})
            place = f"{behavior}. Epoch {step / per_epoch:.0f} of {epochs}"
            logging.getLogger("playfield").info(f"{place}. Loss: {loss:.4f}. Held-out loss: {fit.loss:.4f}.")
            if fit.loss < best:
                best, best_weights = fit.loss, weights_of(cloning.policy)
        if stopping:
            break
    if best_weights:
        set_weights(cloning.policy, best_weights)


def _save(policy: Policy, fit: Fit, config: Config, behavior: str, folder: RunFolder) -> None:
    if policy.head.log_std is not None:  # as unsure of each action as it is wrong about it
        deviation = torch.tensor(fit.error).clamp(min=_LEAST_DEVIATION) * torch.from_numpy(policy.action_range)
        policy.head.log_std.data.copy_(deviation.log()[:, None])
    model, shelf = Model(policy, Origin.of(config, behavior, steps=0)), ModelShelf(folder, behavior, keep=1)
    shelf.add(model, reward=None)
    write_status(folder, {behavior: shelf})
    export_model(model, onnx_path(folder.path, behavior))

"""The stage before training in which a policy's image encoders learn to reconstruct what they see."""

import copy
import logging
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from playfield.config.schema import AutoencoderSettings, Config
from playfield.envs.catalog import is_compiled, open_environment
from playfield.envs.sensing import SensedEnvironment
from playfield.formats.files import write_file
from playfield.formats.sheets import frame_sheet
from playfield.learn.autoencoding import Autoencoding, wander
from playfield.nets.policy import Policy
from playfield.run.folder import RunFolder
from playfield.run.hardware import threads_for
from playfield.run.trainers import seed_for
from playfield.spec.steps import Array

_GAMES = {True: 64, False: 8}  # compiled, and others
_HELD_OUT, _SHOWN = 256, 8  # frames, and how many of those are in the picture


def pretrain_encoders(
    config: Config, behavior: str, policy: Policy, folder: RunFolder, abandoned: Callable[[], bool]
) -> None:
    """Leaves a picture of reconstructions for each image sensor, of frames that the encoder didn't learn from."""
    settings, log = policy.design.network.autoencoder, logging.getLogger("playfield")
    assert settings
    threads = threads_for(config, config.torch_settings.device)
    for number, (index, sensor) in enumerate(policy.design.images.items()):
        seed = seed_for(config, f"autoencoder of {behavior}, sensor {index}")
        log.info(f"{behavior} gathers {settings.frames:,} frames of '{sensor.name}' by random play.")
        games = _GAMES[is_compiled(config.game.env or "")]
        played = _frames(config, behavior, index, settings, games, seed)
        (images,) = _take((batch[:1] for batch in played), settings.frames, abandoned)
        unseen, sources = _take(_frames(config, behavior, index, settings, _SHOWN, seed // 2), _HELD_OUT, abandoned)
        if abandoned():
            return
        # A copy, since an optimiser takes the weights into its own buffer, and so away from the trainer's.
        encoder = copy.deepcopy(policy.actor.image_encoders[number])
        learning = Autoencoding(encoder, images, policy.precision, seed, threads)
        for epoch, loss in enumerate(learning.train(settings, abandoned), 1):
            log.info(f"{behavior}. Auto-encoder epoch {epoch} of {settings.epochs}. Loss: {loss:.5f}.")
        if abandoned():
            return
        rebuilt = learning.reconstruct(unseen)
        error, spread = (np.mean(np.square((unseen - np.float32(each)) / 255)) for each in (rebuilt, unseen.mean(0)))
        log.info(f"{behavior}. Held-out loss: {error:.5f}, against {spread:.5f} for the mean frame.")
        shown = np.linspace(0, len(unseen) - 1, _SHOWN).astype(int)
        rows = {"Game": sources[shown], "Input": unseen[shown], "Reconstruction": rebuilt[shown]}
        write_file(folder.reconstructions(behavior, number), frame_sheet(rows, sensor.shape[2] // sensor.stack))
        learning.standardise_code()
        for tower in policy.towers:
            tower.image_encoders[number].load_state_dict(encoder.state_dict())


def _frames(
    config: Config, behavior: str, sensor: int, settings: AutoencoderSettings, games: int, seed: int
) -> Iterator[tuple[Array, Array]]:
    """Batches of images, as the policy sees them and as the game gave them. The next batch overwrites each."""
    game, threads = config.game, config.torch_settings.threads or 1
    assert game.env
    with open_environment(game.env, games, game.parameters, game.sensing, threads=threads) as env:
        for decisions in wander(env, behavior, settings, seed):
            source = env.unfiltered[behavior].decisions if isinstance(env, SensedEnvironment) else decisions
            yield decisions.observations[sensor], source.observations[sensor]


def _take(batches: Iterator[Sequence[Array]], count: int, abandoned: Callable[[], bool]) -> list[Array]:
    """The first `count` rows of each part of the batches."""
    tables, filled = list[Array](), 0
    while filled < count and not (tables and abandoned()):
        parts = [part[: count - filled] for part in next(batches)]
        tables = tables or [np.zeros((count, *part.shape[1:]), np.uint8) for part in parts]
        for table, part in zip(tables, parts, strict=True):
            table[filled : filled + len(part)] = part
        filled += len(parts[0])
    return tables

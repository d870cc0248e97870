"""`train --workers`: what can be spread over workers, and the arena that does it."""

import logging
from collections.abc import Mapping
from contextlib import ExitStack

from playfield.config.explaining import counted
from playfield.config.schema import BehaviorSettings, Config, EvolutionSettings
from playfield.kit.compiling import is_debugging
from playfield.learn.curriculum import Syllabus
from playfield.learn.evolution.generations import Generations
from playfield.learn.trainer import Arena, Trainer
from playfield.run.cluster.arenas import DistantArena, DistantGenerations, DistantLeague
from playfield.run.cluster.connecting import Cluster, connected
from playfield.run.cluster.luggage import Luggage, pickled
from playfield.run.cluster.shifts import Job
from playfield.run.options import Workers
from playfield.run.own_encoders import Encoders
from playfield.spec.errors import PlayfieldError


def require_spreadable(config: Config, workers: int) -> None:
    """Once its behaviors are settled. It also settles the device."""
    hardware = config.torch_settings
    hardware.device = hardware.device or "cpu"
    if hardware.device != "cpu":
        raise PlayfieldError(
            f"Workers train on CPUs, not {hardware.device}. Add --torch-device cpu, or drop --workers."
        )
    if is_debugging():
        raise PlayfieldError("--no-compile is for a debugger in this process. Drop it or --workers.")
    for name, settings in config.behaviors.items():
        if settings.trainer_type in ("sac", "poca") or settings.self_play:
            what = "self_play" if settings.self_play else f"trainer_type {settings.trainer_type}"
            raise PlayfieldError(f"{name} has {what}, which can't use --workers. PPO, A2C and evolution can.")
        for key, (size, each) in _shared_out(config, settings).items():
            if size < workers * each:
                why = f", so that each gets a whole sequence of {each}" if each > 1 else ""
                raise PlayfieldError(f"{name} has a {key} of {size}. {workers} workers need {workers * each}{why}.")


def spread(
    config: Config,
    workers: Workers,
    arena: Arena,
    trainers: Mapping[str, Trainer],
    syllabus: Syllabus,
    encoders: Encoders,
    stack: ExitStack,
) -> DistantArena:
    """Ray and the workers stay until `stack` closes."""
    logging.getLogger("playfield").info(f"Starting {counted(workers.count, 'worker')}.")
    cluster = stack.enter_context(connected(workers.address))
    from playfield.run.cluster.crew import hired

    luggage = Luggage.pack(config, with_starts=False, with_files=not cluster.is_local, with_game=not cluster.is_local)
    job = Job(luggage, dict(arena.env.behaviors), pickled(encoders, "The encoder"))
    hardware = luggage.config.torch_settings
    hardware.threads = threads = _threads_each(cluster, workers.count, hardware.threads or 1)
    kind = DistantGenerations if isinstance(arena, Generations) else DistantLeague
    hiring = hired(cluster, workers.count, threads, job)
    return kind(arena, trainers, syllabus, workers.count, lambda: stack.enter_context(hiring))


def _shared_out(config: Config, settings: BehaviorSettings) -> dict[str, tuple[int, int]]:
    """Totals, each with the least that a worker needs of it."""
    own, memory = settings.hyperparameters, settings.network_settings.memory
    if isinstance(own, EvolutionSettings):
        return {"population": (own.population, 1)}
    batch = {"batch_size": (own.batch_size, memory.sequence_length if memory else 1)}
    return {"game.count": (config.game.count or 1, 1)} | (batch if settings.trainer_type == "ppo" else {})


def _threads_each(cluster: Cluster, workers: int, most: int) -> int:
    for threads in range(most, 0, -1):
        if sum(cores // threads for cores in cluster.cores) >= workers:
            return threads
    place = "this machine" if cluster.is_local else "the cluster"
    raise PlayfieldError(f"{workers} workers need a core each, and {place} has {sum(cluster.cores)}.")

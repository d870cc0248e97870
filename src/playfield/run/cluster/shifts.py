"""A worker's share of a run, and the orders and replies that pass between the two."""

import pickle
import time
from collections.abc import Mapping
from contextlib import ExitStack
from functools import partial
from typing import Any, NamedTuple, Protocol

from playfield.config.schema import Config, EvolutionSettings
from playfield.envs.catalog import open_environment
from playfield.envs.environment import Environment
from playfield.formats.archive import Tree
from playfield.formats.models import set_weights
from playfield.learn.episodes import Episode
from playfield.learn.evolution.generations import Generations
from playfield.learn.evolution.genomes import Genome
from playfield.learn.evolution.shares import Played
from playfield.learn.peers import Peers
from playfield.learn.shared_league import SharedLeague
from playfield.run.cluster.luggage import Luggage
from playfield.run.hardware import one_torch_thread
from playfield.run.lessons import Lessons
from playfield.run.trainers import build_arena, seed_for
from playfield.spec.behavior import BehaviorSpec

COST_TAGS = "Workers/Compute Seconds", "Workers/Exchange Seconds", "Workers/Exchanges", "Workers/Exchanged Bytes"


class Job(NamedTuple):
    luggage: Luggage
    specs: Mapping[str, BehaviorSpec]
    encoders: bytes  # pickled


class Round(NamedTuple):
    """An order to play until the next update."""

    lessons: dict[str, int]
    restart: bool
    trainers: dict[str, Tree] | None  # for workers that have just begun


class RoundReport(NamedTuple):
    episodes: dict[str, list[Episode]]
    statistics: dict[str, dict[str, list[float]]]
    trainers: dict[str, Tree] | None  # from the first worker, of those that have learnt


class Trial(NamedTuple):
    """An order to play part of a generation."""

    lessons: dict[str, int]
    bases: dict[str, Tree]
    genomes: dict[str, list[Genome]]
    seed: int


class Shift(Protocol):
    def carry_out(self, order: Any) -> object: ...


def begin_shift(job: Job, peers: Peers, stack: ExitStack) -> Shift:
    config = stack.enter_context(job.luggage.unpacked())
    stack.enter_context(one_torch_thread())
    game, count = config.game, peers.share(config.game.count or 1)
    for settings in config.behaviors.values():
        if isinstance(own := settings.hyperparameters, EvolutionSettings):
            settings.hyperparameters = own.model_copy(update={"population": peers.share(own.population)})
            count = peers.share(own.population) * own.episodes
    threads = config.torch_settings.threads or 1
    env = stack.enter_context(open_environment(game.env or "", count, game.parameters, game.sensing, threads=threads))
    for behavior, spec in job.specs.items():
        env.show_as(behavior, spec)
    arena, trainers = build_arena(config, env, {}, pickle.loads(job.encoders))
    if isinstance(arena, Generations):
        return _Trials(arena, trainers, Lessons(config, env))
    return _Rounds(config, env, trainers, peers)


class _Rounds:
    def __init__(self, config: Config, env: Environment, trainers: Mapping[str, Any], peers: Peers) -> None:
        self._trainers, self._peers, self._lessons = trainers, peers, Lessons(config, env)
        self._new_league = partial(SharedLeague, env, trainers, partial(seed_for, config), peers)

    def carry_out(self, order: Round) -> RoundReport:
        trainers, before = self._trainers, self._costs()
        self._lessons.go_to(order.lessons)
        if order.trainers:
            for name, trainer in trainers.items():
                trainer.restore(order.trainers[name])
            self._league = self._new_league()
            self._league.reset()
        elif order.restart:
            self._league.restart()
        steps = {name: trainer.steps for name, trainer in trainers.items()}
        episodes = self._league.play_round()
        moved = {name: trainer for name, trainer in trainers.items() if trainer.steps > steps[name]}
        costs = {tag: [now - then] for tag, now, then in zip(COST_TAGS, self._costs(), before, strict=True)}
        statistics = {name: {**trainer.statistics, **costs} for name, trainer in moved.items()}
        for trainer in moved.values():
            trainer.statistics.clear()
        snapshots = None if self._peers.rank else {name: each.snapshot(False) for name, each in moved.items()}
        return RoundReport(episodes, statistics, snapshots)

    def _costs(self) -> tuple[float, ...]:
        peers = self._peers
        return time.perf_counter() - peers.seconds, peers.seconds, peers.exchanges, peers.bytes


class _Trials:
    def __init__(self, arena: Generations, trainers: Mapping[str, Any], lessons: Lessons) -> None:
        self._arena, self._trainers, self._lessons = arena, trainers, lessons

    def carry_out(self, order: Trial) -> dict[str, Played]:
        self._lessons.go_to(order.lessons)
        for name, trainer in self._trainers.items():
            set_weights(trainer.base, order.bases[name])
        self._arena.field(order.genomes, order.seed)
        while not (played := self._arena.play()):
            pass
        return played

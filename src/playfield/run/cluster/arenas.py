"""Arenas whose games are played by workers. The session, with its folder, exams and callbacks, stays here."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cached_property
from statistics import fmean
from typing import TYPE_CHECKING, Any

from playfield.formats.models import weights_of
from playfield.learn.curriculum import Syllabus
from playfield.learn.episodes import Episode
from playfield.learn.evolution.generations import Generations
from playfield.learn.evolution.shares import joined
from playfield.learn.peers import part_of
from playfield.learn.trainer import Arena, UnsavedGames
from playfield.run.cluster.shifts import Round, RoundReport, Trial

if TYPE_CHECKING:
    from playfield.run.cluster.crew import Crew


class DistantArena(UnsavedGames, ABC):
    """Each step takes one whole update or generation into the trainers, or else returns empty within a moment.

    So they can be saved at any time, and workers that start again lose only what they were playing.
    """

    def __init__(
        self,
        local: Arena,
        trainers: Mapping[str, Any],
        syllabus: Syllabus,
        count: int,
        hire: Callable[[], Crew],
    ) -> None:
        self.env, self.ratings, self.can_change_lesson = local.env, dict[str, float](), False
        self._local, self._trainers, self._syllabus, self._count, self._hire = local, trainers, syllabus, count, hire
        self._is_restarting = False

    @cached_property
    def crew(self) -> Crew:
        """They start, and take their cores, when they are first wanted."""
        return self._hire()

    def reset(self) -> None:
        self._local.reset()  # the game compiles, or fails to, once and here

    def restart(self) -> None:
        self._is_restarting = True

    def step(self) -> dict[str, list[Episode]]:
        replies = self.crew.ask(self._orders)
        self.can_change_lesson, self._is_restarting = bool(replies), False
        return self._take_in(replies) if replies else {name: [] for name in self._trainers}

    @abstractmethod
    def _orders(self, are_new: bool) -> list[Any]: ...

    @abstractmethod
    def _take_in(self, replies: list[Any]) -> dict[str, list[Episode]]: ...


class DistantLeague(DistantArena):
    """The workers learn, and the trainers here are copies of the first one's."""

    def _orders(self, are_new: bool) -> list[Round]:
        trainers = {name: each.snapshot(with_rollout=False) for name, each in self._trainers.items() if are_new}
        return [Round(self._syllabus.numbers, self._is_restarting, trainers or None)] * self._count

    def _take_in(self, replies: list[RoundReport]) -> dict[str, list[Episode]]:
        for name, snapshot in (replies[0].trainers or {}).items():
            trainer, figures = self._trainers[name], defaultdict[str, list[float]](list)
            trainer.restore(snapshot)
            for reply in replies:
                for tag, values in reply.statistics[name].items():
                    figures[tag] += values
            for tag, values in figures.items():
                trainer.statistics[tag].append(fmean(values))
        return {name: _interleaved([reply.episodes[name] for reply in replies]) for name in self._trainers}


class DistantGenerations(DistantArena):
    """The trainers here breed and judge, and the workers only play."""

    _local: Generations

    def _orders(self, are_new: bool) -> list[Trial]:
        genomes, seed = self._local.breed()
        bases = {name: weights_of(trainer.base) for name, trainer in self._trainers.items()}
        shares = ({name: own[part] for name, own in genomes.items()} for part in self._parts())
        return [Trial(self._syllabus.numbers, bases, share, seed) for share in shares]

    def _take_in(self, replies: list[Any]) -> dict[str, list[Episode]]:
        played = {}
        for name, trainer in self._trainers.items():
            games = [(part.stop - part.start) * trainer.own.episodes for part in self._parts()]
            played[name] = joined([reply[name] for reply in replies], games)
        return self._local.judge(played)

    def _parts(self) -> list[slice]:
        population = next(iter(self._trainers.values())).own.population
        return [part_of(population, rank, self._count) for rank in range(self._count)]


def _interleaved(lists: list[list[Episode]]) -> list[Episode]:
    """Roughly in the order in which they ended, so that the last hundred aren't all one worker's."""
    placed = (((place + 0.5) / len(own), episode) for own in lists for place, episode in enumerate(own))
    return [episode for _, episode in sorted(placed, key=lambda pair: pair[0])]

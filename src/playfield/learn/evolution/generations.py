"""The Arena of evolution: one generation after another, each as one batch of games."""

from collections.abc import Callable, Mapping

import numpy as np

from playfield.envs.environment import Environment
from playfield.learn.collector import Collector
from playfield.learn.episodes import MAX_EPISODE_STEPS, Episode, endless
from playfield.learn.evolution.genomes import Genome
from playfield.learn.evolution.shares import Played
from playfield.learn.evolution.trainer import Evolution
from playfield.learn.trainer import UnsavedGames


class Generations(UnsavedGames):
    """Every individual plays the same levels, and the next generation others.

    Where there are several behaviors, each one's individual i plays in the same games as the others'.
    """

    def __init__(self, env: Environment, trainers: Mapping[str, Evolution], seed_for: Callable[[str], int]) -> None:
        self.env, self.ratings = env, dict[str, float]()
        self._trainers, self._seed_for = trainers, seed_for
        self._collector = Collector(env, trainers)
        self._steps = 0  # into the generation

    @property
    def can_change_lesson(self) -> bool:
        """Only between generations, so that a resumed run plays an unfinished one again as it was."""
        return self._steps == 0

    def reset(self) -> None:
        self._steps = 0

    restart = reset

    def step(self) -> dict[str, list[Episode]]:
        if self._steps == 0:
            self.field(*self.breed())
        return self.judge(played) if (played := self.play()) else {name: [] for name in self._trainers}

    def breed(self) -> tuple[dict[str, list[Genome]], int]:
        """Each behavior's next generation, and the seed of its levels."""
        number = max(trainer.generation for trainer in self._trainers.values())
        return {name: each.breed() for name, each in self._trainers.items()}, self._seed_for(f"generation {number}")

    def field(self, genomes: Mapping[str, list[Genome]], seed: int) -> None:
        for name, trainer in self._trainers.items():
            trainer.field(genomes[name], self.env.cut_short)
        self._collector.reset(seed, np.arange(trainer.own.games) % trainer.own.episodes)

    def play(self) -> dict[str, Played]:
        """Take a step. Returns nothing until every episode is over."""
        collector = self._collector
        collector.step()
        self._steps += 1
        if any(step.decisions for step in collector.steps.values()):
            if self._steps > MAX_EPISODE_STEPS:
                raise endless(self.env.name)
            return {}
        self._steps = 0
        return {name: trainer.played(collector.episodes[name].take()) for name, trainer in self._trainers.items()}

    def judge(self, played: Mapping[str, Played]) -> dict[str, list[Episode]]:
        for name, trainer in self._trainers.items():
            trainer.judge_generation(played[name])
        # They ended shortest first, and whoever reports on the last hundred should get a fair sample.
        shuffled = np.random.default_rng(0).permutation
        return {name: [own.episodes[at] for at in shuffled(len(own.episodes))] for name, own in played.items()}

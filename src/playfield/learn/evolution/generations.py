"""The Arena of evolution: one generation after another, each as one batch of games."""

from collections.abc import Callable, Mapping

import numpy as np

from playfield.envs.environment import Environment
from playfield.formats.archive import Tree
from playfield.learn.collector import Collector
from playfield.learn.episodes import MAX_EPISODE_STEPS, Episode, endless
from playfield.learn.evolution.trainer import Evolution


class Generations:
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
        collector, trainers = self._collector, self._trainers
        if self._steps == 0:
            for trainer in trainers.values():
                trainer.field_generation(self.env.cut_short)
            oldest = max(trainers.values(), key=lambda trainer: trainer.generation)
            starts = np.arange(oldest.own.games) % oldest.own.episodes
            collector.reset(self._seed_for(f"generation {oldest.generation}"), starts)
        collector.step()
        self._steps += 1
        if any(step.decisions for step in collector.steps.values()):
            if self._steps > MAX_EPISODE_STEPS:
                raise endless(self.env.name)
            return {name: [] for name in trainers}
        episodes = {name: tracker.take() for name, tracker in collector.episodes.items()}
        for name, trainer in trainers.items():
            trainer.judge_generation(episodes[name])
        self._steps = 0
        # They ended shortest first, and whoever reports on the last hundred should get a fair sample.
        shuffled = np.random.default_rng(0).permutation
        return {name: [own[index] for index in shuffled(len(own))] for name, own in episodes.items()}

    def settle(self) -> None:
        pass

    def snapshot(self) -> None:
        return None

    def restore(self, snapshot: Tree | None) -> bool:
        return True

    def snapshot_games(self) -> None:
        return None

    def restore_games(self, snapshot: Tree, trainers: dict[str, Tree]) -> bool:
        return False

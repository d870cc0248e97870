"""The one loop between an environment and its actors, for training and evaluation alike."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Protocol

import numpy as np

from playfield.envs.environment import Environment, Steps
from playfield.formats.archive import Tree
from playfield.kit.threads import map_slices
from playfield.learn.episodes import EpisodeTracker
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Actions, Array, Decisions, Step


class Actor(Protocol):
    """Plays one behavior."""

    def act(self, decisions: Decisions) -> Actions: ...

    def observe(self, step: Step) -> Callable[[], None] | None:
        """Hear what came of earlier actions, before being asked to `act` on the step's decisions.

        It may return long work to be done first, which can then run beside other actors'.
        """
        return None


class Collector:
    def __init__(self, env: Environment, actors: Mapping[str, Actor], threads: int = 1) -> None:
        self.env, self.actors, self._threads = env, actors, threads
        self.episodes = _trackers(actors)
        self.steps: Steps = {}

    def reset(self, seed: int, trials: Array | None = None) -> None:
        """`trials` are the starts, if each game is to play only one episode."""
        self.episodes = _trackers(self.actors)
        self._receive(self.env.reset(seed) if trials is None else self.env.start_trials(seed, trials))

    def step(self) -> dict[str, Actions]:
        """Have the waiting agents act, and run the environment until it has news. Returns what they did."""
        actions = {name: self.actors[name].act(step.decisions) for name, step in self.steps.items() if step.decisions}
        self._receive(self.env.step(actions))
        return actions

    def snapshot(self) -> Tree | None:
        """What `restore` needs to go on exactly from here, if the environment can."""
        if (env := self.env.snapshot()) is None:
            return None
        return {"env": env, "episodes": {name: tracker.snapshot() for name, tracker in self.episodes.items()}}

    def restore(self, snapshot: Tree) -> bool:
        """False if the snapshot doesn't fit the environment, which then needs a `reset`."""
        if (steps := self.env.restore(snapshot["env"])) is None:
            return False
        self.steps = steps
        for name, tracker in self.episodes.items():
            tracker.restore(snapshot["episodes"][name])
        return True

    def _receive(self, steps: Steps) -> None:
        self.steps, jobs = steps, []
        for name, step in steps.items():
            for batch in filter(None, step):
                for rewards in (batch.rewards, batch.group_rewards):
                    if rewards is not None and not np.isfinite(rewards).all():
                        row = np.isfinite(rewards).argmin()
                        raise PlayfieldError(
                            f"{self.env.name} gave agent {batch.agents[row]} of {name} a reward of {rewards[row]}."
                        )
            self.episodes[name].record(step)
            if job := self.actors[name].observe(step):
                jobs.append(job)
        if jobs:
            map_slices(lambda part: [job() for job in jobs[part]], len(jobs), self._threads)


def _trackers(behaviors: Iterable[str]) -> dict[str, EpisodeTracker]:
    """Actors may be found for others as they appear."""
    return defaultdict(EpisodeTracker, {behavior: EpisodeTracker() for behavior in behaviors})

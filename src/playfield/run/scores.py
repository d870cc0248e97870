"""Play a fixed number of episodes on levels that training never saw, and sum them up."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from playfield.config.schema import Sensing
from playfield.envs.catalog import is_compiled, open_environment
from playfield.envs.environment import Environment
from playfield.learn.collector import Actor, Collector
from playfield.learn.episodes import MAX_EPISODE_STEPS, Episode, endless
from playfield.spec.errors import PlayfieldError

# Added to training's `first_level`. There are at most a million `levels`, so the three ranges never meet.
VALIDATION_LEVELS, TEST_LEVELS = 1_000_000, 2_000_000
MAX_EPISODES = 1_000_000
_MOST_LEVELS = 1000
_MOST_AT_ONCE = {True: 1024, False: 32}  # compiled games, and others


@dataclass(frozen=True, repr=False)
class Score:
    episodes: list[Episode]

    @property
    def reward_mean(self) -> float:
        return float(np.mean([episode.reward for episode in self.episodes]))

    @property
    def reward_std(self) -> float:
        return float(np.std([episode.reward for episode in self.episodes]))

    @property
    def length_mean(self) -> float:
        return float(np.mean([episode.length for episode in self.episodes]))

    @property
    def metrics(self) -> dict[str, float]:
        """The mean of each of the game's measures, and of any group's reward."""
        values = {name: [e.measures[name] for e in self.episodes] for name in self.episodes[0].measures}
        if shared := [e.group_reward for e in self.episodes if e.group_reward is not None]:
            values["group_reward"] = shared
        return {name: float(np.mean(each)) for name, each in values.items()}

    def as_data(self) -> dict[str, Any]:
        figures = {name: getattr(self, name) for name in ("reward_mean", "reward_std", "length_mean", "metrics")}
        return {"episodes": len(self.episodes), **figures}

    def __repr__(self) -> str:
        return f"Score({self})"

    def __str__(self) -> str:
        figures = [f"reward {self.reward_mean:.2f} +/- {self.reward_std:.2f}", f"length {self.length_mean:.0f}"]
        figures += [f"{name} {mean:.3g}" for name, mean in self.metrics.items()]
        return f"{', '.join(figures)} over {len(self.episodes)} episodes"


def unseen(
    env: str, trained: Mapping[str, Any], changes: Mapping[str, Any], offset: int, episodes: int
) -> dict[str, Any]:
    """Training's parameters, moved to other levels, with `changes` made."""
    if not is_compiled(env):
        return {**trained, **changes}
    levels = {"first_level": int(trained.get("first_level", 0)) + offset, "levels": min(episodes, _MOST_LEVELS)}
    return {**trained, **levels, **changes}


def check_episodes(episodes: int) -> None:
    if not 1 <= episodes <= MAX_EPISODES:
        raise PlayfieldError(f"episodes must be from 1 to {MAX_EPISODES:,}, not {episodes}.")


def check_seed(seed: int) -> None:
    if seed < 0:
        raise PlayfieldError(f"seed must be 0 or more, not {seed}.")


class Exam:
    """Episodes that every candidate plays from the same starts.

    Each game has a fixed quota. Taking the first episodes to end would favour short ones.
    """

    def __init__(
        self,
        env: str,
        parameters: Mapping[str, Any],
        episodes: int,
        seed: int,
        threads: int = 1,
        locate: Callable[[str], str] = lambda _: "",
        sensing: Sensing | None = None,
    ) -> None:
        check_episodes(episodes)
        check_seed(seed)
        rounds = math.ceil(episodes / _MOST_AT_ONCE[is_compiled(env)])
        count = math.ceil(episodes / rounds)  # as even as can be, since games that are done play on for nothing
        self.env: Environment = open_environment(env, count, parameters, sensing, threads=threads, locate=locate)
        self.seed, count = seed, self.env.own_count or count
        sees = any(sensor.kind == "image" for spec in self.env.behaviors.values() for sensor in spec.sensors)
        is_costly = sees or not is_compiled(env)
        self._plays_once = is_costly and count == episodes and self.env.has_trials and not self.env.is_contest
        self._quotas = [len(range(game, episodes, count)) for game in range(count)]

    def play(self, actors: Mapping[str, Actor], abandoned: Callable[[], bool] = lambda: False) -> dict[str, Score]:
        """Each behavior's score, or none if it was `abandoned`."""
        collector = Collector(self.env, actors)
        # Games that owe one episode leave after it, and cost nothing while the slowest finishes.
        collector.reset(self.seed, np.arange(len(self._quotas)) if self._plays_once else None)
        owed = {
            (behavior, agent): self._quotas[agent % len(self._quotas)]
            for behavior, step in collector.steps.items()
            for agent in step.decisions.agents.tolist()
            if self._quotas[agent % len(self._quotas)]
        }
        played: dict[str, list[Episode]] = {behavior: [] for behavior in actors}
        waited = 0
        while owed:
            if abandoned():
                return {}
            if (waited := waited + 1) > MAX_EPISODE_STEPS:
                raise endless(self.env.name)
            collector.step()
            for behavior, tracker in collector.episodes.items():
                for episode in tracker.take():
                    if left := owed.pop((behavior, episode.agent), 0):
                        played[behavior].append(episode)
                        waited = 0
                    if left > 1:
                        owed[behavior, episode.agent] = left - 1
        return {behavior: Score(sorted(own, key=lambda e: e.agent)) for behavior, own in played.items() if own}

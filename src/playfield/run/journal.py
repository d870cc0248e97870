"""Report one behavior's training, to TensorBoard and the log, under ML-Agents' names."""

import logging
import math
from collections import defaultdict, deque
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from playfield.config.document import write_yaml
from playfield.config.schema import BehaviorSettings
from playfield.formats.archive import Tree
from playfield.learn.episodes import Episode
from playfield.learn.league import ELO_TAG
from playfield.run.progress import SUMMARY_LOGGER
from playfield.run.scores import Score
from playfield.spec.steps import Statistic

if TYPE_CHECKING:
    from playfield.formats.events import EventWriter

RECENT_EPISODES = 100
_REWARD, _GROUP_REWARD = "Environment/Cumulative Reward", "Environment/Group Cumulative Reward"


def summary_line(behavior: str, step: int, seconds: float, rewards: ArrayLike, group_rewards: ArrayLike) -> str:
    """In ML-Agents' words, which tutorials quote and scripts parse."""
    own, group = np.asarray(rewards), np.asarray(group_rewards)
    if own.size:
        spread = f"Mean Group Reward: {group.mean():.3f}" if group.size else f"Std of Reward: {own.std():.3f}"
        outcome = f"Mean Reward: {own.mean():.3f}. {spread}"
    else:
        outcome = "No episode was completed since last summary"
    return f"{behavior}. Step: {step}. Time Elapsed: {seconds:.3f} s. {outcome}."


class Journal:
    def __init__(
        self,
        folder: Path,
        behavior: str,
        settings: BehaviorSettings,
        period: defaultdict[str, list[float]],
        logger: str = SUMMARY_LOGGER,
    ) -> None:
        """`period` holds each tag's values since the last summary. The trainer adds its own to it."""
        self._folder, self._behavior, self._settings, self._period = folder, behavior, settings, period
        self._logger, self._resumed_at = logging.getLogger(logger), 0
        self._histograms = {_REWARD, _GROUP_REWARD}
        self.recent: deque[float] = deque(maxlen=RECENT_EPISODES)

    @property
    def recent_reward(self) -> float | None:
        return sum(self.recent) / len(self.recent) if self.recent else None

    def add(self, episodes: Iterable[Episode]) -> None:
        period = self._period
        for episode in episodes:
            self.recent.append(episode.reward)
            period[_REWARD].append(episode.reward)
            period["Environment/Episode Length"].append(episode.length)
            if episode.group_reward is not None:
                period[_GROUP_REWARD].append(episode.group_reward)
            for name, value in episode.measures.items():
                period[f"Environment/{name}"].append(value)

    def add_statistics(self, statistics: Iterable[Statistic]) -> None:
        for tag, value, summary in statistics:
            if not math.isfinite(value):
                continue
            values = self._period[tag]
            if summary in ("latest", "sum"):
                values[:] = [value + sum(values) * (summary == "sum")]
            else:
                values.append(value)
            if summary == "histogram":
                self._histograms.add(tag)

    def summarize(self, step: int, seconds: float, latest: Mapping[str, float] = {}) -> dict[str, float]:
        """Returns what it wrote. `latest` are tags that are written as they stand, and not as means."""
        values = {tag: np.array(values, np.float64) for tag, values in self._period.items()}
        self._period.clear()
        means = {tag: float(each.mean()) for tag, each in values.items()}
        if _REWARD in means:
            means["Policy/Extrinsic Reward"] = means[_REWARD] + means.get(_GROUP_REWARD, 0.0)
        self._events.scalars(step, {**means, **latest})
        for tag in values.keys() & self._histograms:
            self._events.histogram(step, f"{tag}_hist", values[tag])
        rewards = (values.get(tag, ()) for tag in (_REWARD, _GROUP_REWARD))
        line = f"{summary_line(self._behavior, step, seconds, *rewards)} Training."
        self._logger.info(line + (f" ELO: {means[ELO_TAG]:.3f}." if ELO_TAG in means else ""))
        return {**means, **latest}

    def held_out(self, name: str, step: int, score: Score) -> dict[str, float]:
        figures = {"Cumulative Reward": score.reward_mean, "Episode Length": score.length_mean, **score.metrics}
        self._events.scalars(step, tagged := {f"Held Out/{name}/{tag}": value for tag, value in figures.items()})
        logging.getLogger("playfield").info(f"{self._behavior}. Step: {step}. Held-out {name}: {score}.")
        return tagged

    def snapshot(self) -> Tree:
        return {"recent": list(self.recent), "period": {tag: np.array(each) for tag, each in self._period.items()}}

    def restore(self, snapshot: Tree, step: int) -> None:
        self._resumed_at = step
        self.recent.extend(snapshot["recent"])
        self._period.update({tag: values.tolist() for tag, values in snapshot["period"].items()})

    @cached_property
    def _events(self) -> EventWriter:
        from playfield.formats.events import EventWriter

        events = EventWriter(self._folder, self._resumed_at)
        settings = "".join(f"    {line}\n" for line in write_yaml(self._settings.model_dump()).splitlines())
        events.text(self._resumed_at, "Hyperparameters", settings)
        return events

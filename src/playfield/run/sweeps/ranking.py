"""Order a sweep's trials, choose its finalists, and judge them on their fresh seeds."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from playfield.run.reports.intervals import CONFIDENCE, Estimate, interquartile_mean, resampled_means
from playfield.run.sweeps.record import ORIGINAL, Record, Trial


def score_of(trial: Trial, record: Record) -> float:
    """Its last. On the way to a score it is its best, which is how near it came."""
    if trial.ending == "failed":
        return -math.inf
    return trial.curve[-1].score if record.stop_at is None else max(point.score for point in trial.curve)


def seconds_of(trial: Trial) -> float:
    """To reach the score."""
    return trial.curve[-1].seconds if trial.ending == "reached" else math.inf


def ranked(record: Record) -> list[Trial]:
    """Best first. Those that were stopped early follow all that weren't, by how far they got."""

    def rank(trial: Trial) -> tuple[float, ...]:
        left = round(1 - trial.curve[-1].share, 1) + 1 if trial.ending == "stopped" else 0
        return trial.ending == "failed", left, seconds_of(trial), -score_of(trial, record), trial.number

    return sorted(record.trials, key=rank)


def finalists(record: Record) -> list[Trial]:
    """The best trials that differ from each other and from the original."""
    chosen: list[Trial] = []
    for trial in ranked(record):
        taken = [record.original, *map(record.values_of, chosen)]
        if trial.ending in ("finished", "reached") and record.values_of(trial) not in taken:
            chosen.append(trial)
    return chosen[: record.finalists]


def contenders(record: Record) -> dict[int, dict[str, Any]]:
    """The changes of the original and of each finalist, by number."""
    return {ORIGINAL: {}, **{trial.number: trial.changes for trial in finalists(record)}}


@dataclass(frozen=True)
class Standing:
    """A finalist or the original, on the fresh seeds."""

    number: int
    changes: dict[str, Any]
    values: list[float]  # scores, or seconds to the score; infinitely bad for a run that failed or never got there
    estimate: Estimate  # their interquartile mean
    score: float  # the interquartile mean of the scores
    wins: float  # the share of bootstrap samples in which it beats the original, counting a tie as half

    @property
    def name(self) -> str:
        return "original" if self.number == ORIGINAL else f"trial {self.number}"

    @property
    def is_clearly_better(self) -> bool:
        """Of fewer than four seeds, one side would often have all the best by chance."""
        return len(self.values) >= 4 and self.wins >= (1 + CONFIDENCE) / 2


def standings(record: Record) -> list[Standing]:
    """The winner first, and the original before any that ties with it. There are none until the sweep has finished."""
    if not record.is_finished:
        return []
    changes = contenders(record)
    runs = {n: [t for t in record.finals if t.number == n and t.seed in record.fresh_seeds] for n in changes}
    sign = 1 if record.stop_at is None else -1

    def values(number: int) -> list[float]:
        return [score_of(run, record) if record.stop_at is None else seconds_of(run) for run in runs[number]]

    def standing(number: int) -> Standing:
        own, original = (sign * resampled_means(values(each), seed) for seed, each in enumerate((number, ORIGINAL)))
        wins = float(np.mean(own > original) + np.mean(own == original) / 2)
        score = interquartile_mean([score_of(run, record) for run in runs[number]]).mean
        return Standing(number, changes[number], values(number), interquartile_mean(values(number)), score, wins)

    judged = map(standing, changes if all(runs.values()) else ())
    return sorted(judged, key=lambda each: (-sign * each.estimate.mean, -each.score))

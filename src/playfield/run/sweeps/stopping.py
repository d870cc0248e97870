"""When a trial ends early: it has reached the score, or Tune's median stopping rule finds it poor."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from playfield.run.sweeps.record import ORIGINAL, Point, Trial

_GRACE = 0.25  # of its own `max_steps`, before which no trial is stopped


class Rules(NamedTuple):
    """What a sweep's trials have in common."""

    stop_at: float | None
    cores: int
    unscored: Sequence[str]

    def is_reached(self, point: Point) -> bool:
        return self.stop_at is not None and point.score >= self.stop_at


def stopping_rule() -> Any:
    """It stops a trial whose best score is below the median of the others' averages up to the same `progress`."""
    from ray.tune.schedulers import MedianStoppingRule

    options = {"grace_period": 0, "min_samples_required": 3, "min_time_slice": math.inf}  # that is, never pause one
    return MedianStoppingRule("progress", "score", "max", **options)


def result_at(point: Point, rules: Rules) -> dict[str, float] | None:
    """For a score, trials are compared at the same share of their own steps, by which their schedules run. For a time
    they are compared after the same seconds, or long trials would put an end to quick ones.
    """
    progress = point.share if rules.stop_at is None else point.seconds
    return {"progress": progress, "score": point.score} if point.share >= _GRACE or rules.is_reached(point) else None


def remember(scheduler: Any, trial: Trial, rules: Rules) -> None:
    """Show the scheduler a trial that it didn't follow."""
    results = [result_at(point, rules) for point in trial.curve]
    for result in filter(None, [*results, last_result(trial) if trial.ending in ("finished", "reached") else None]):
        scheduler.on_trial_complete(None, trial.number, result)


def last_result(trial: Trial) -> dict[str, Any]:
    """The rule heeds only trials that have come as far, and one that has ended is ahead of all."""
    return {"progress": -math.inf if trial.ending == "failed" else math.inf, "score": math.nan}


def may_stop(trial: Trial) -> bool:
    return not trial.is_final and trial.number != ORIGINAL

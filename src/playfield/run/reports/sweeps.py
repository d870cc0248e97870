"""A sweep's page: the finalists against the original, the trials over time, each key against the outcome, failures."""

import math
from collections.abc import Callable
from itertools import accumulate
from typing import Any

from playfield.config.space import Choices, is_number, show_value
from playfield.run.charts import COLOURS, Dot, Scale, dot_chart
from playfield.run.reports.page import fill_template
from playfield.run.sweeps import wording
from playfield.run.sweeps.folder import SweepFolder
from playfield.run.sweeps.ranking import finalists, ranked, score_of, seconds_of, standings
from playfield.run.sweeps.record import ORIGINAL, Record, Trial

KINDS = {"original": COLOURS[1], "finalist": COLOURS[2], "other": COLOURS[0]}
_LONGEST_LABEL = 14


class _Page:
    def __init__(self, record: Record) -> None:
        self.record, self.standings, self.ranked = record, standings(record), ranked(record)
        self.is_timed = any(trial.ending == "reached" for trial in record.trials)  # or else scores say more
        self._finalists = {each.number for each in finalists(record)} if record.is_finished else set()

    def colour(self, number: int) -> str:
        return KINDS["original" if number == ORIGINAL else "finalist" if number in self._finalists else "other"]

    def percent(self, value: float) -> float:
        """How far along the finalists' scale it lies. What is infinite lies at the end."""
        known = [each for standing in self.standings for each in standing.values if math.isfinite(each)] or [0]
        low, high = min(known), max(known)
        share = 0.5 + 0.84 * (value - (low + high) / 2) / (high - low or 1)
        return round(100 * min(max(share, 0), 1), 1)

    def over_time(self) -> bytes:
        dots = self._dots(lambda trial: trial.ended_at)
        whole = [(dot.x, dot.y) for dot in dots if math.isfinite(dot.y) and not dot.hollow]
        best = accumulate((y for _, y in whole), min if self.is_timed else max)
        steps = [(x, y) for (x, _), y in zip(whole, best, strict=True)]
        return dot_chart(dots, Scale("seconds into the sweep"), self._beyond, steps, width=10, height=2.8)

    def against(self, key: str) -> bytes:
        values = self.record.space[key]

        def place(trial: Trial) -> float | None:
            value: Any = self.record.values_of(trial).get(key, math.nan)
            if isinstance(values, Choices):
                return values.values.index(value) if value in values else None
            return value if is_number(value) and value > (0 if values.log else -math.inf) else None

        if isinstance(values, Choices):
            names = [show_value(value)[-_LONGEST_LABEL:] for value in values.values]
            return dot_chart(self._dots(place), Scale(names=names), self._beyond)
        return dot_chart(self._dots(place), Scale(log=values.log, whole=values.whole), self._beyond)

    def failures(self) -> dict[str, list[Trial]]:
        by_cause: dict[str, list[Trial]] = {}
        for trial in (*self.record.trials, *self.record.finals):
            if trial.ending == "failed":
                by_cause.setdefault(trial.cause, []).append(trial)
        return by_cause

    @property
    def _beyond(self) -> str:
        return "never" if self.is_timed else "failed"

    def _dots(self, place: Callable[[Trial], float | None]) -> list[Dot]:
        dots = []
        for trial in self.record.trials:
            outcome = seconds_of(trial) if self.is_timed else score_of(trial, self.record)
            if (x := place(trial)) is not None:
                dots.append(
                    Dot(x, outcome, self.colour(trial.number), trial.ending == "stopped", trial.ending == "failed")
                )
        return dots


def render_sweep(folder: SweepFolder) -> bytes:
    page = _Page(Record.read(folder.file))
    context = {"name": folder.path.resolve().name, "kinds": KINDS, "words": wording, "show": show_value}
    return fill_template("sweep.html", page=page, record=page.record, original=ORIGINAL, **context)

"""Decide what a sweep trains next, and write down what came of it."""

import itertools
import logging
import math
import re
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass

from playfield.config.schema import Config
from playfield.run.sweeps import wording
from playfield.run.sweeps.proposals import propose
from playfield.run.sweeps.ranking import contenders
from playfield.run.sweeps.record import ORIGINAL, Record, Trial
from playfield.run.sweeps.variants import trial_config
from playfield.spec.errors import PlayfieldError

ALIKE_FAILURES = 4  # that end a sweep in which nothing has worked
_MOST_FAILURES = 50  # of any kind


@dataclass(frozen=True)
class Order:
    trial: Trial
    config: Config


class Agenda:
    """The search, then the original on fresh seeds, which fills the wait for its last trials, then the finalists."""

    def __init__(self, record: Record, save: Callable[[], None], slots: int, began: float) -> None:
        """`slots` trials train at once. `began` is when this sitting did, by `time.monotonic`."""
        self.record, self._save, self._slots, self._zero = record, save, slots, began - record.seconds
        self._under_way: dict[tuple[int, int], Trial] = {}
        self._is_searching = True

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._zero

    @property
    def is_hopeless(self) -> bool:
        """Others may fail at once while the original still trains, so it has to be among the failures."""
        trials = self.record.trials
        if self._has_a_result or all(trial.number != ORIGINAL for trial in trials):
            return False
        is_alike = len({re.sub(r"[\d.]+", "", trial.cause) for trial in trials}) == 1
        is_over = not (self._is_searching or self._under_way)
        return is_over or len(trials) >= (ALIKE_FAILURES if is_alike else _MOST_FAILURES)

    @property
    def has_more(self) -> bool:
        """Whether `next` will yet give an order, now or once some trials have ended."""
        return not self.is_hopeless and (self._may_search() or bool(self._searches() or self._owed()))

    def next(self) -> Order | None:
        while not self.is_hopeless and (
            trial := self._new_trial() if self._may_search() else next(iter(self._owed()), None)
        ):
            self._under_way[trial.number, trial.seed] = trial
            try:
                return Order(trial, trial_config(self.record, trial.changes))
            except PlayfieldError as error:  # each value is possible, but not with the others
                self.finish(trial.model_copy(update={"cause": str(error)}))
        return None

    def finish(self, trial: Trial) -> None:
        del self._under_way[trial.number, trial.seed]
        trial.ended_at = self.seconds
        (self.record.finals if trial.is_final else self.record.trials).append(trial)
        self.save()
        level = logging.WARNING if trial.ending == "failed" else logging.INFO
        logging.getLogger("playfield").log(level, wording.news(trial, self.record))

    def save(self) -> None:
        self.record.is_finished = self._has_a_result and not (self.has_more or self._under_way)
        self.record.seconds = self.seconds
        self._save()

    @property
    def _has_a_result(self) -> bool:
        return any(trial.ending != "failed" for trial in self.record.trials)

    def _searches(self) -> list[Trial]:
        return [trial for trial in self._under_way.values() if not trial.is_final]

    def _may_search(self) -> bool:
        record, begun = self.record, len(self.record.trials) + len(self._searches())
        has_time = begun < 2 or self.seconds + self._seconds_for_finals() < (record.time_limit or math.inf)
        self._is_searching &= has_time and begun < (record.most_trials or math.inf)
        return self._is_searching

    def _seconds_for_finals(self) -> float:
        """And for the trials that are under way or about to be. Each process's first is no guide, since it compiles."""
        record = self.record
        lengths = [trial.took for trial in record.trials[self._slots :] if trial.ending in ("finished", "reached")]
        return statistics.median(lengths or [0]) * ((record.finalists + 1) * record.final_seeds / self._slots + 1)

    def _new_trial(self) -> Trial:
        """The lowest free number, so that a trial which an interrupt lost is made up for."""
        taken = {trial.number for trial in (*self.record.trials, *self._searches())}
        number = next(number for number in itertools.count(ORIGINAL) if number not in taken)
        changes = {} if number == ORIGINAL else propose(self.record, self._searches(), number)
        return Trial(number=number, seed=self.record.seed_of(number), changes=changes)

    def _owed(self) -> list[Trial]:
        """Seed by seed, so that a change in the machine's load falls on all the finalists."""
        record = self.record
        if not self._has_a_result:
            return []
        known = {ORIGINAL: {}} if self._searches() else contenders(record)
        begun = {(trial.number, trial.seed) for trial in record.finals} | self._under_way.keys()
        return [
            Trial(number=number, seed=seed, changes=changes, is_final=True)
            for seed in record.fresh_seeds
            for number, changes in known.items()
            if (number, seed) not in begun
        ]

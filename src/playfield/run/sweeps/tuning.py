"""Have Ray Tune carry out a sweep's agenda. Import this only once Ray is connected."""

import gc
import math
import os
import tempfile
import time
import traceback
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any
from unittest.mock import patch

from ray import tune

from playfield.config.schema import HeldOutSettings
from playfield.run.cluster.luggage import Luggage
from playfield.run.sweeps.agenda import Agenda, Order
from playfield.run.sweeps.record import ORIGINAL, Point, Record, Trial
from playfield.run.sweeps.trial import Rules, run_trial
from playfield.run.sweeps.variants import trial_config
from playfield.spec.errors import PlayfieldError

_GRACE = 0.25  # of its own `max_steps`, before which no trial is stopped
_DIED = "Its process died. It may have been killed, or have run out of memory."
_ENVIRONMENT = {
    "RAY_CHDIR_TO_TRIAL_DIR": "0",
    "RAY_AIR_NEW_OUTPUT": "0",  # which prints even when told not to
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "TUNE_DISABLE_SIGINT_HANDLER": "1",
    "TUNE_GLOBAL_CHECKPOINT_S": "1e9",  # the record stands in for Tune's own state
}


def pack(record: Record) -> Luggage:
    """Once for all trials, with any files that are among the choices."""
    config, choices = trial_config(record, {}), {key: values.examples for key, values in record.space.items()}
    config.game.test = HeldOutSettings(parameters=choices)
    return Luggage.pack(config)


def carry_out(agenda: Agenda, resources: dict[str, int], slots: int, interrupted: Callable[[], bool]) -> None:
    """Each trial gets the `resources`. It returns when all is done, or is hopeless, or is `interrupted`."""
    record, scheduler = agenda.record, stopping_rule()
    rules = Rules(record.stop_at, record.cores, record.unscored)
    for trial in record.trials:
        remember(scheduler, trial, rules)
    work = tune.with_resources(tune.with_parameters(_work, luggage=pack(record), rules=rules), resources)
    search = tune.TuneConfig(
        search_alg=_Searcher(agenda, partial(remember, scheduler, rules=rules), interrupted),
        scheduler=scheduler,
        num_samples=-1,
        reuse_actors=True,
        trial_dirname_creator=lambda trial: trial.trial_id,
    )
    waiting = str(math.ceil(slots / 4))  # more would start sooner, but be chosen knowing less
    with (
        patch.dict(os.environ, _ENVIRONMENT, TUNE_MAX_PENDING_TRIALS_PG=waiting),
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
    ):
        stopper = _Stopper(lambda: interrupted() or agenda.is_hopeless)
        run = tune.RunConfig(name="sweep", storage_path=folder, stop=stopper, verbose=0)
        tune.Tuner(work, tune_config=search, run_config=run).fit()


def stopping_rule() -> Any:
    """It stops a trial whose best score is below the median of the others' averages up to the same `progress`."""
    options = {"grace_period": 0, "min_samples_required": 3, "min_time_slice": math.inf}  # that is, never pause one
    return tune.schedulers.MedianStoppingRule("progress", "score", "max", **options)


def result_at(point: Point, rules: Rules) -> dict[str, float] | None:
    """For a score, trials are compared at the same share of their own steps, by which their schedules run. For a time
    they are compared after the same seconds, or long trials would put an end to quick ones.
    """
    progress = point.share if rules.stop_at is None else point.seconds
    return {"progress": progress, "score": point.score} if point.share >= _GRACE or rules.is_reached(point) else None


def remember(scheduler: Any, trial: Trial, rules: Rules) -> None:
    """Show the scheduler a trial that it didn't follow."""
    results = [result_at(point, rules) for point in trial.curve]
    for result in filter(None, [*results, _last_result(trial) if trial.ending in ("finished", "reached") else None]):
        scheduler.on_trial_complete(None, trial.number, result)


def _last_result(trial: Trial) -> dict[str, Any]:
    """The rule heeds only trials that have come as far, and one that has ended is ahead of all."""
    return {"progress": -math.inf if trial.ending == "failed" else math.inf, "score": math.nan}


def _work(tuned: dict[str, Order], luggage: Luggage, rules: Rules) -> dict[str, Any]:
    os.environ["TUNE_FUNCTION_THREAD_TIMEOUT_S"] = "600"  # a stopped trial that winds up slowly would fail the next
    gc.collect()
    gc.freeze()  # sifting all that was imported would count as a trial's time
    order, began = tuned["order"], time.monotonic()
    trial = order.trial.model_copy(deep=True)

    def news() -> dict[str, str]:
        trial.took = time.monotonic() - began
        return {"trial": trial.model_dump_json()}

    def report(point: Point) -> None:
        trial.curve.append(point)
        trial.ending = "reached" if rules.is_reached(point) else "stopped"  # if it hears no more
        if _may_stop(trial) and point.share < 1 and (result := result_at(point, rules)):
            tune.report(result | news())

    try:
        with replace(luggage, config=order.config).unpacked() as config:
            run_trial(config, trial.seed, rules, report)
        trial.ending = "reached" if trial.ending == "reached" else "finished"
    except Exception as error:
        trial.ending, trial.cause = "failed", _cause(error)
    return _last_result(trial) | news() | {"done": True}


def _may_stop(trial: Trial) -> bool:
    return not trial.is_final and trial.number != ORIGINAL


def _cause(error: Exception) -> str:
    if isinstance(error, PlayfieldError):
        return str(error)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} in {os.path.basename(frame.filename)}, line {frame.lineno}: {error}"  # noqa: PTH119


class _Unsaved:
    """Tune pickles its state to resume from. A sweep resumes from its record, so none of ours goes there."""

    def __reduce__(self) -> tuple[Any, ...]:
        return object, ()


class _Searcher(_Unsaved, tune.search.Searcher):  # type: ignore[misc]
    def __init__(self, agenda: Agenda, remember: Callable[[Trial], None], interrupted: Callable[[], bool]) -> None:
        super().__init__("score", "max")
        self._agenda, self._remember, self._interrupted = agenda, remember, interrupted
        self._trials: dict[str, Trial] = {}

    def suggest(self, trial_id: str) -> object:
        if order := self._agenda.next():
            self._trials[trial_id] = order.trial
            return {"order": order}
        return None if self._agenda.has_more else self.FINISHED

    def on_trial_complete(self, trial_id: str, result: dict[str, Any] | None = None, error: bool = False) -> None:
        trial = self._trials.pop(trial_id)
        if result:
            self._agenda.finish(trial := Trial.model_validate_json(result["trial"]))
        elif not self._interrupted():  # Ctrl+C may reach the workers too
            self._agenda.finish(trial.model_copy(update={"cause": _DIED}))
        if not (trial.is_final or _may_stop(trial)):
            self._remember(trial)

    def save(self, checkpoint_path: str) -> None:
        pass


class _Stopper(_Unsaved, tune.Stopper):  # type: ignore[misc]
    def __init__(self, is_over: Callable[[], bool]) -> None:
        self.stop_all = is_over

    def __call__(self, trial_id: str, result: dict[str, Any]) -> bool:
        return False

"""Have Ray Tune carry out a sweep's agenda. Import this only once Ray is connected."""

import math
import os
import pickle
import tempfile
from collections.abc import Callable
from functools import partial
from typing import Any
from unittest.mock import patch

from ray import tune

from playfield.config.schema import HeldOutSettings
from playfield.run.cluster.connecting import Room
from playfield.run.cluster.luggage import Luggage
from playfield.run.sweeps.agenda import Agenda
from playfield.run.sweeps.record import Record, Trial
from playfield.run.sweeps.stopping import Rules, may_stop, remember, stopping_rule
from playfield.run.sweeps.variants import trial_config

_DIED = "Its process died. It may have been killed, or have run out of memory."
_ENVIRONMENT = {
    "RAY_CHDIR_TO_TRIAL_DIR": "0",
    "RAY_AIR_NEW_OUTPUT": "0",  # which prints even when told not to
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "TUNE_DISABLE_SIGINT_HANDLER": "1",
    "TUNE_GLOBAL_CHECKPOINT_S": "1e9",  # the record stands in for Tune's own state
}


def pack(record: Record, is_local: bool) -> Luggage:
    """Once for all trials, with any files that are among the choices."""
    config, choices = trial_config(record, {}), {key: values.examples for key, values in record.space.items()}
    config.game.test = HeldOutSettings(parameters=choices)
    return Luggage.pack(config, with_game=not is_local)


def carry_out(agenda: Agenda, room: Room, interrupted: Callable[[], bool]) -> None:
    """It returns when all is done, or is hopeless, or is `interrupted`."""
    resources, slots, is_local = room
    record, scheduler = agenda.record, stopping_rule()
    rules = Rules(record.stop_at, record.cores, record.unscored)
    for trial in record.trials:
        remember(scheduler, trial, rules)
    work = tune.with_resources(
        tune.with_parameters(_trainable(), luggage=pack(record, is_local), rules=rules), resources
    )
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


def _trainable() -> Callable[..., dict[str, Any]]:
    """Nested, so that it travels whole and its process is ready before Playfield and PyTorch are imported.

    Tune drops a process that is still starting whenever another falls idle, so short trials would all share one.
    """

    def trainable(tuned: dict[str, bytes], luggage: Luggage, rules: Rules) -> dict[str, Any]:
        from playfield.run.sweeps.working import work

        return work(pickle.loads(tuned["order"]), luggage, rules)

    trainable.__annotations__ = {}  # which would travel too
    return trainable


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
            return {"order": pickle.dumps(order)}
        return None if self._agenda.has_more else self.FINISHED

    def on_trial_complete(self, trial_id: str, result: dict[str, Any] | None = None, error: bool = False) -> None:
        trial = self._trials.pop(trial_id)
        if result:
            self._agenda.finish(trial := Trial.model_validate_json(result["trial"]))
        elif not self._interrupted():  # Ctrl+C may reach the workers too
            self._agenda.finish(trial.model_copy(update={"cause": _DIED}))
        if not (trial.is_final or may_stop(trial)):
            self._remember(trial)

    def save(self, checkpoint_path: str) -> None:
        pass


class _Stopper(_Unsaved, tune.Stopper):  # type: ignore[misc]
    def __init__(self, is_over: Callable[[], bool]) -> None:
        self.stop_all = is_over

    def __call__(self, trial_id: str, result: dict[str, Any]) -> bool:
        return False

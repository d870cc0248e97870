"""Carry out one order in a process of Tune's, which is kept for the next."""

import gc
import os
import time
import traceback
from dataclasses import replace
from pathlib import Path
from typing import Any

from ray import tune

from playfield.run.cluster.luggage import Luggage
from playfield.run.sweeps.agenda import Order
from playfield.run.sweeps.record import Point
from playfield.run.sweeps.stopping import Rules, last_result, may_stop, result_at
from playfield.run.sweeps.trial import run_trial
from playfield.spec.errors import PlayfieldError


def work(order: Order, luggage: Luggage, rules: Rules) -> dict[str, Any]:
    """Every result carries the trial so far, since Tune may end it after any of them."""
    os.environ["TUNE_FUNCTION_THREAD_TIMEOUT_S"] = "600"  # a stopped trial that winds up slowly would fail the next
    gc.collect()
    gc.freeze()  # sifting all that was imported would count as a trial's time
    trial, began = order.trial, time.monotonic()

    def news() -> dict[str, str]:
        trial.took = time.monotonic() - began
        return {"trial": trial.model_dump_json()}

    def report(point: Point) -> None:
        trial.curve.append(point)
        trial.ending = "reached" if rules.is_reached(point) else "stopped"  # if it hears no more
        if may_stop(trial) and point.share < 1 and (result := result_at(point, rules)):
            tune.report(result | news())

    try:
        with replace(luggage, config=order.config).unpacked() as config:
            run_trial(config, trial.seed, rules, report)
        trial.ending = "reached" if trial.ending == "reached" else "finished"
    except Exception as error:
        trial.ending, trial.cause = "failed", _cause(error)
    return last_result(trial) | news() | {"done": True}


def _cause(error: Exception) -> str:
    if isinstance(error, PlayfieldError):
        return str(error)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} in {Path(frame.filename).name}, line {frame.lineno}: {error}"

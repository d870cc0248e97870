"""A sweep's results in words, for the console, the list and the page."""

import math
from collections.abc import Mapping
from typing import Any

from playfield.config.explaining import counted
from playfield.config.space import show_value
from playfield.run.sweeps.ranking import Standing, score_of, standings
from playfield.run.sweeps.record import ORIGINAL, Record, Trial


def aim(record: Record) -> str:
    return "the validation score" if record.stop_at is None else f"the time to a validation score of {record.stop_at:g}"


def amount(value: float, record: Record) -> str:
    """A score or a time, whichever the sweep aims at."""
    if record.stop_at is None:
        return f"{value:z.5g}" if math.isfinite(value) else "failed"
    return f"{value:,.{2 if value < 10 else 1}f} s" if math.isfinite(value) else "never"


def interval(standing: Standing, record: Record) -> str:
    return " to ".join(amount(end, record) for end in standing.estimate.interval or ())


def short_key(key: str, record: Record) -> str:
    """Its last word, unless another ends alike."""
    words = [each.rpartition(".")[2] for each in record.space]
    return word if words.count(word := key.rpartition(".")[2]) == 1 else key


def changes(values: Mapping[str, Any], record: Record) -> str:
    return " ".join(f"{short_key(key, record)}={show_value(value)}" for key, value in values.items())


def outcome(trial: Trial, record: Record) -> str:
    if trial.ending == "failed":
        return "failed"
    last, score = trial.curve[-1], f"{score_of(trial, record):z.5g}"
    if trial.ending == "stopped":
        return f"stopped at {last.share:.0%} with {score}"
    if record.stop_at is None:
        return f"scored {score}"
    return f"reached it in {amount(last.seconds, record)}" if trial.ending == "reached" else f"got only to {score}"


def news(trial: Trial, record: Record) -> str:
    name = "The original" if trial.number == ORIGINAL else f"Trial {trial.number}"
    if trial.is_final:
        name += f", on fresh seed {record.fresh_seeds.index(trial.seed) + 1} of {record.final_seeds},"
    details = [changes(trial.changes, record) * (not trial.is_final), trial.cause]
    return ": ".join(filter(None, [f"{name} {outcome(trial, record)}", *details]))


def verdict(record: Record) -> str:
    if not (judged := standings(record)):
        return f"Unfinished, after {counted(len(record.trials), 'trial')}."
    winner, original = judged[0], next(each for each in judged if each.number == ORIGINAL)
    own, before = (amount(each.estimate.mean, record) for each in (winner, original))
    if own == "failed":
        return "The original and every finalist failed on fresh seeds."
    if own == "never":
        return f"None reaches {record.stop_at:g} reliably. Nearest: {winner.name}, with {winner.score:z.5g}."
    if winner is original:
        return f"Nothing beat the original's {before}."
    doubt = "" if winner.is_clearly_better else " That may be luck."
    is_lost = math.isinf(original.estimate.mean)
    rival = ", where the original fails too often" if is_lost else f" against the original's {before}"
    return f"Trial {winner.number} wins, with {own}{rival}.{doubt}"

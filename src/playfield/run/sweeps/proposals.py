"""Ask Optuna what to try next."""

import logging
from collections.abc import Iterable
from typing import Any

import optuna
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from playfield.config.space import Choices, Range, Values
from playfield.run.sweeps.ranking import ranked
from playfield.run.sweeps.record import Record, Trial

_RANDOM_TRIALS = 8


def propose(record: Record, under_way: Iterable[Trial], number: int) -> dict[str, Any]:
    """The study is made anew from the record, so a resumed sweep knows all that the stopped one did.

    Its sampler, TPE, uses only the order of the trials. It is given their ranks, by which it also shuns what failed.
    """
    optuna.logging.set_verbosity(logging.ERROR)
    seed = record.seed_of(number)
    sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=_RANDOM_TRIALS, multivariate=True)
    study, space = optuna.create_study(sampler=sampler), {key: _spread(each) for key, each in record.space.items()}
    ranks = {trial.number: rank for rank, trial in enumerate(ranked(record))}
    for trial in (*record.trials, *under_way):  # these count as the worst, which keeps the next one away from them
        values = record.values_of(trial)
        if all(key in values and values[key] in own for key, own in record.space.items()):  # the original may not be
            point = {key: _encode(own, values[key]) for key, own in record.space.items()}
            rank = ranks.get(trial.number, len(ranks))
            study.add_trial(optuna.trial.create_trial(params=point, distributions=space, value=rank))
    point = study.ask(space).params
    return {key: _decode(own, point[key]) for key, own in record.space.items()}


def _spread(values: Values) -> Any:
    if isinstance(values, Choices):
        count = len(values.values)
        return IntDistribution(0, count - 1) if values.is_ordered else CategoricalDistribution(range(count))
    return (IntDistribution if values.whole else FloatDistribution)(*values.examples, log=values.log)


def _encode(values: Values, value: Any) -> Any:
    return value if isinstance(values, Range) else values.values.index(value)


def _decode(values: Values, drawn: Any) -> Any:
    return values.rounded(drawn) if isinstance(values, Range) else values.values[drawn]

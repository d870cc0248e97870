import math

import numpy as np
import pytest
from scipy import stats
from sweeps import RATE, made_up, trial

from playfield.run.reports.intervals import interquartile_mean
from playfield.run.sweeps.ranking import finalists, ranked, standings
from playfield.run.sweeps.wording import verdict


def numbers(trials):
    return [each.number for each in trials]


def with_finals(record, results):
    """Each contender's runs: a score, a time that reached it as a tuple, or None for a failure."""
    for number, values in results.items():
        for seed, value in zip(record.fresh_seeds, values, strict=True):
            is_time = isinstance(value, tuple)
            outcome = ("failed",) if value is None else ("reached", 10) if is_time else ("finished", value)
            record.finals.append(trial(number, *outcome, seconds=value[0] if is_time else 1, seed=seed, is_final=True))
    record.is_finished = True
    return record


def test_for_a_score_the_last_counts_and_stopped_trials_follow_finished_ones():
    record = made_up([trial(1, "finished", 9, 1), trial(2, "failed"), trial(3, "stopped", 50, share=0.25)])
    record.trials += [trial(4, "finished", 2), trial(5, "stopped", -5, share=0.75)]
    assert numbers(ranked(record)) == [4, 1, 5, 3, 2]


def test_for_a_time_trials_that_never_got_there_rank_by_how_near_they_came():
    record = made_up([trial(1, "finished", 9, 1, seconds=0.1), trial(2, "reached", 10, seconds=7)], stop_at=10)
    record.trials += [trial(3, "finished", 8), trial(4, "reached", 20, seconds=8), trial(5, "failed")]
    assert numbers(ranked(record)) == [2, 4, 1, 3, 5]


def test_finalists_differ_from_each_other_and_the_original():
    record = made_up([trial(1, "finished", 9), trial(2, "finished", 8, changes={RATE: 3e-4}), trial(3, "finished", 7)])
    record.trials += [trial(4, "finished", 6, changes={RATE: 0.03}), trial(5, "finished", 5), trial(6, "stopped", 9)]
    assert numbers(finalists(record)) == [3, 5]


def test_the_interquartile_mean_and_its_interval_agree_with_scipy():
    values = np.random.default_rng(1).exponential(size=13)
    estimate = interquartile_mean(values.tolist())
    oracle = stats.bootstrap([values], lambda x, axis: stats.trim_mean(x, 0.25, axis), method="percentile", rng=0)
    assert estimate.mean == pytest.approx(stats.trim_mean(values, 0.25))
    assert estimate.interval == pytest.approx(oracle.confidence_interval, rel=0.05)
    assert interquartile_mean([1, 2, 3, 7, math.inf]).mean == 4
    assert interquartile_mean([1, 2, 3, 7, math.inf]).interval[1] == math.inf


def test_the_winner_comes_from_fresh_seeds_and_not_from_the_search():
    record = made_up([trial(1, "finished", 1), trial(2, "finished", 99), trial(3, "finished", 2)])
    assert standings(record) == []
    with_finals(record, {1: [1, 2, 3, 4, 5], 2: [0, 0, 1, 2, 99], 3: [6, 7, 8, 9, 10]})
    assert [(each.number, each.estimate.mean) for each in standings(record)] == [(3, 8), (1, 3), (2, 1)]
    assert verdict(record) == "Trial 3 wins, with 8 against the original's 3."


@pytest.mark.parametrize(
    ("original", "other", "words"),
    [
        ([(2,), (3,), (4,), (5,), (6,)], [(1,), (2,), (3,), (4,), 9], "3.00 s against the original's 4.00 s. That may"),
        ([(2,), (3,), (4,), (5,), (6,)], [(1,), (1,), (1,), 9, None], "Nothing beat the original's 4.00 s."),
        ([(4,)] * 5, [(4,)] * 5, "Nothing beat"),
        ([(1,), (1,), (1,), 9, 9], [(4,)] * 5, "wins, with 4.00 s, where the original fails too often."),
        ([5] * 5, [7] * 5, "None reaches 10 reliably. Nearest: trial 2, with 7."),
    ],
)
def test_a_time_is_won_only_by_getting_there_on_most_seeds(original, other, words):
    record = made_up([trial(1, "finished", 1), trial(2, "reached", 10)], stop_at=10)
    assert words in verdict(with_finals(record, {1: original, 2: other}))

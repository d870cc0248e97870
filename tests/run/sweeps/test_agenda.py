import math
import time
from types import SimpleNamespace

import pytest
from sweeps import RATE, made_up, trial

from playfield.config.space import Choices
from playfield.run.callbacks import Event
from playfield.run.sweeps.agenda import Agenda
from playfield.run.sweeps.ranking import standings
from playfield.run.sweeps.record import Point
from playfield.run.sweeps.stopping import Rules, remember, result_at, stopping_rule
from playfield.run.sweeps.trial import Examiner


def agenda_of(record):
    return Agenda(record, lambda: None, slots=2, began=time.monotonic())


def end(agenda, order, took=0):
    """The best rate is 0.01."""
    score = -abs(math.log10(order.config.default_settings.hyperparameters.learning_rate) + 2)
    ended = {"ending": "finished", "curve": [Point(1, 1, 1, score)], "took": took}
    agenda.finish(order.trial.model_copy(update=ended))


def carry_out(record, took=0):
    agenda = agenda_of(record)
    while order := agenda.next():
        end(agenda, order, took)
    return record


def test_the_search_begins_with_the_original_and_closes_in_on_the_best():
    record = carry_out(made_up(most_trials=24, finalists=2, final_seeds=2))
    misses = [-each.curve[-1].score for each in record.trials]
    assert (len(misses), record.trials[0].changes, len(record.finals)) == (24, {}, 6)
    assert sum(misses[-12:]) / 12 < 0.6  # drawn at random, they would average 1
    assert standings(record)[0].changes[RATE] == pytest.approx(0.01, rel=0.3)
    assert not {each.seed for each in record.trials} & {each.seed for each in record.finals}


def test_finalists_wait_for_the_last_trial_while_the_original_fills_in():
    agenda = agenda_of(made_up(most_trials=3, finalists=1, final_seeds=2))
    first, second, slow = agenda.next(), agenda.next(), agenda.next()
    end(agenda, first)
    end(agenda, second)
    assert [(order.trial.number, order.trial.is_final) for order in iter(agenda.next, None)] == [(1, True)] * 2
    assert agenda.has_more
    end(agenda, slow)
    assert len(list(iter(agenda.next, None))) == 2
    assert not agenda.has_more
    assert not agenda.record.is_finished


def test_resuming_makes_up_for_lost_trials_and_repeats_nothing():
    record = carry_out(made_up([trial(1, "finished", -9), trial(3, "finished", 0)], most_trials=4, finalists=1))
    assert [each.number for each in record.trials] == [1, 3, 2, 4]
    record.most_trials, record.final_seeds = 5, 6
    assert (len(carry_out(record).trials), len(record.finals)) == (5, 12)


def test_a_time_limit_leaves_room_for_the_finals():
    assert len(carry_out(made_up(time_limit=1000, most_trials=5), took=90).trials) == 5  # 11 rounds take 990 s
    record = carry_out(made_up(time_limit=1000, most_trials=5), took=91)
    assert (len(record.trials), record.is_finished) == (3, True)  # the first two, which compile, are no guide


def test_an_impossible_combination_is_a_failed_trial():
    space = {"network_settings.memory.sequence_length": Choices(values=[8, 64])}
    record = made_up(space=space | {"hyperparameters.batch_size": Choices(values=[32, 128])}, most_trials=12)
    failed = [each for each in carry_out(record).trials if each.ending == "failed"]
    assert {tuple(each.changes.values()) for each in failed} == {(64, 32)}
    assert "must not exceed batch_size" in failed[0].cause
    assert record.is_finished


@pytest.mark.parametrize(("causes", "trials"), [(["at step 1", "at step 22"] * 4, 4), ("abcdefgh", 8)])
def test_it_gives_up_at_once_only_if_the_first_trials_fail_alike(causes, trials):
    agenda, causes = agenda_of(made_up(most_trials=8)), iter(causes)
    while order := agenda.next():
        agenda.finish(order.trial.model_copy(update={"cause": next(causes)}))
    assert (len(agenda.record.trials), agenda.is_hopeless, agenda.record.finals) == (trials, True, [])


def test_quick_failures_end_nothing_while_the_original_still_trains():
    agenda = agenda_of(made_up(most_trials=8))
    original = agenda.next()
    while order := agenda.next():
        agenda.finish(order.trial.model_copy(update={"cause": "the same"}))
    assert (len(agenda.record.trials), agenda.is_hopeless) == (7, False)
    end(agenda, original)
    assert agenda.next().trial.is_final


@pytest.mark.parametrize(
    "updates",
    [
        [(100, 30, ["loss"]), (200, 1, ["loss"]), (300, 1, ["loss"]), (400, 1, ["loss"])],
        [(100, 30, []), (200, 1, []), (300, 20, ["loss"]), (400, 1, ["loss"])],
        [(100, 30, ["loss"]), (200, 1, ["loss"]), (100, 20, ["loss"]), (200, 1, ["loss"])],
    ],
    ids=["plain", "learning begins late", "two stages"],
)
def test_a_trials_time_leaves_out_compiling_and_evaluation(monkeypatch, updates):
    now, points, stops = [0.0], [], []

    def play(actors):
        now[0] += 50
        return {"a": SimpleNamespace(reward_mean=len(points), metrics={})}

    monkeypatch.setattr("playfield.run.sweeps.trial.PolicyActor.on_show", lambda *_: None)
    exam = SimpleNamespace(play=play, seed=0, env=SimpleNamespace(behaviors={"a": None}))
    examiner = Examiner(exam, 1600, Rules(2, 1, []), points.append, lambda: now[0])
    for steps, seconds, tags in updates:
        now[0] += seconds
        examiner.hear(Event("update", "a", steps, None, dict.fromkeys(tags, 0), None, lambda: stops.append(1)))
    examiner.finish()
    assert (points, stops) == ([(200, 0.125, 2, 0), (300, 0.1875, 3, 1), (400, 0.25, 4, 2)], [1])


def test_an_evolution_that_ends_by_its_generations_is_scored_along_the_way(monkeypatch):
    monkeypatch.setattr("playfield.run.sweeps.trial.PolicyActor.on_show", lambda *_: None)
    points, score = [], SimpleNamespace(reward_mean=0, metrics={})
    exam = SimpleNamespace(play=lambda _: {"a": score}, seed=0, env=SimpleNamespace(behaviors={"a": None}))
    examiner = Examiner(exam, 10**9, Rules(None, 1, []), points.append, lambda: 0.0, generations=8)
    for number in range(1, 9):
        examiner.hear(Event("update", "a", 100 * number, None, {"Evolution/Generation": number}, None, None))
    examiner.finish()
    assert [point.share for point in points] == [eighth / 8 for eighth in range(2, 9)]


@pytest.mark.slow
def test_early_stopping_is_fair_to_trials_of_other_lengths():
    def decision(stop_at, point):
        """Beside three trials that took 8 s to climb steadily to 80."""
        scheduler, rules = stopping_rule(), Rules(stop_at, 1, [])
        for number in (1, 2, 3):
            earlier = trial(number, "finished", 0)
            earlier.curve = [Point(1000 * n, n / 8, n, 10 * n) for n in range(1, 9)]
            remember(scheduler, earlier, rules)
        result = result_at(point, rules)
        return scheduler.on_trial_result(None, "new", result) if result else "CONTINUE"

    assert decision(None, Point(2000, 0.25, 2, 19)) == "STOP"
    assert decision(None, Point(2000, 0.02, 2, 19)) == "CONTINUE"  # as many steps, of many more
    assert decision(None, Point(8000, 0.25, 8, 21)) == "CONTINUE"
    assert decision(100, Point(2000, 0.75, 2, 21)) == "CONTINUE"  # nearly done, and ahead for its time
    assert decision(100, Point(2000, 0.25, 30, 45)) == "STOP"  # slower than any other ever was

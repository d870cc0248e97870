import numpy as np
import pytest

from playfield.run.reports.evaluations import marks_of
from playfield.run.reports.intervals import Estimate, difference_of, difference_of_shares, mean_of, share_of, t_critical
from playfield.run.reports.page import decimals_for, figure


def ones(count, among):
    return [1] * count + [0] * (among - count)


@pytest.mark.parametrize(("freedom", "t"), [(1, 12.7062), (2, 4.3027), (4, 2.7764), (99, 1.9842), (10**6, 1.9600)])
def test_critical_values_match_the_tables(freedom, t):
    assert t_critical(freedom) == pytest.approx(t, abs=1e-4)


def test_students_interval():
    assert mean_of([1, 3]).interval == pytest.approx((2 - 12.7062, 2 + 12.7062), abs=1e-3)
    assert mean_of([5]) == Estimate(5, None)


def test_intervals_of_three_seeds_hold_the_truth_95_times_in_100():
    intervals = [mean_of(seeds).interval for seeds in np.random.default_rng(0).normal(size=(3000, 3))]
    assert np.mean([low < 0 < high for low, high in intervals]) == pytest.approx(0.95, abs=0.012)


def test_welchs_interval():
    reach = 2.7764 * (2 / 3) ** 0.5  # equal spreads give 4 degrees of freedom
    assert difference_of([4, 5, 6], [1, 2, 3]).interval == pytest.approx((3 - reach, 3 + reach), abs=1e-3)
    assert difference_of([4, 6], [1, 1, 1]).interval == pytest.approx((4 - 12.7062, 4 + 12.7062), abs=1e-3)
    assert difference_of([2, 2], [1, 1]) == Estimate(1, (1, 1))
    assert difference_of([2], [1]) == Estimate(1, None)


def test_wilsons_interval_has_width_when_every_episode_agrees():
    assert share_of(ones(100, 100)).interval == pytest.approx((100 / (100 + 1.96**2), 1), abs=1e-5)
    assert share_of(ones(5, 10)).interval == pytest.approx((0.2366, 0.7634), abs=1e-4)


def test_newcombes_interval():
    assert difference_of_shares(ones(56, 70), ones(48, 80)).interval == pytest.approx((0.0524, 0.3339), abs=1e-4)


def test_a_group_is_judged_over_seeds_and_its_gap_is_paired():
    held_out = {"a": {"Reward": [9, 11] * 50}, "b": {"Reward": [19, 21] * 50}}
    marks = marks_of(held_out, training={"a": {"Reward": [13] * 100}, "b": {"Reward": [25] * 100}})
    assert marks.group["Reward"].held_out.interval == pytest.approx((15 - 63.531, 15 + 63.531), abs=1e-2)
    assert marks.group["Reward"].gap.interval == pytest.approx((4 - 12.706, 4 + 12.706), abs=1e-2)
    assert marks.runs["a"]["Reward"].held_out.interval == pytest.approx((10 - 0.1994, 10 + 0.1994), abs=1e-4)


def test_a_share_stays_between_0_and_1():
    won = marks_of({"a": {"won": ones(10, 10)}, "b": {"won": ones(5, 10)}}, training=None)
    assert won.group["won"] == (Estimate(0.75, (0, 1)), None, None)
    assert won.runs["a"]["won"].held_out == share_of(ones(10, 10))


def test_a_gap_is_clear_only_with_an_interval_to_one_side_of_zero():
    gaps = [mean_of(seeds) for seeds in ([-10, -11], [1, 3], [0.3, 0.1 + 0.2], [5])]
    assert [gap.is_clearly_not_zero for gap in gaps] == [True, False, False, False]


def test_figures_are_as_precise_as_their_intervals():
    assert decimals_for([Estimate(250, (200, 300)), Estimate(1, (0.8, 1.2)), None]) == 2
    assert decimals_for([Estimate(0, (0, 0))]) == 0
    assert decimals_for([Estimate(0.62, (0.62, 0.62)), Estimate(5, (0, 10))]) == 2
    assert [figure(-1234.5, 1), figure(-0.001, 1), figure(3, 0, True)] == ["\N{MINUS SIGN}1,234.5", "0.0", "+3"]

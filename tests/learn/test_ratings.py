import math

import numpy as np
import pytest

from playfield.learn.ratings import bradley_terry


@pytest.mark.parametrize(("won", "lost", "odds"), [(7, 2, 3), (100, 0, 201), (5, 5, 1), (0, 10**6, 1 / 2_000_001)])
def test_two_players_differ_by_their_odds_after_one_more_draw(won, lost, odds):
    lead = 400 * math.log10(odds)
    assert bradley_terry(np.array([[0, won], [lost, 0]])) == pytest.approx([1200 + lead / 2, 1200 - lead / 2])


def test_players_that_never_met_are_rated_through_a_third():
    points = np.array([[0, 9.5, 0], [0.5, 0, 9.5], [0, 0.5, 0]])  # odds of 10 to 1, twice
    assert bradley_terry(points) == pytest.approx([1600, 1200, 800])


def test_a_circle_of_wins_rates_all_alike():
    assert bradley_terry(np.array([[0, 9, 0], [0, 0, 9], [9, 0, 0]])) == pytest.approx([1200] * 3)


@pytest.mark.parametrize("seed", range(5))
def test_each_player_is_expected_to_take_the_points_that_it_took(seed):
    random = np.random.default_rng(seed)
    wins = np.triu(random.choice([0, 300, 10_000], (22, 22), p=[0.01, 0.01, 0.98]), 1)  # nearly always lopsided
    points = wins + np.triu(10_000 - wins, 1).T
    ratings = bradley_terry(points)
    expected = 10_001 / (1 + 10 ** ((ratings - ratings[:, None]) / 400))
    assert expected.sum(1) - 10_001 / 2 == pytest.approx(points.sum(1) + 21 / 2)

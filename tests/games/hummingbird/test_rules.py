"""Mostly on a bare island, whose flowers face -z from (1, 2, 0), (1, 2.3, 0) and (1, 1.6, 0)."""

import flying
import numpy as np
import playing
import pytest
from flying import bare, birds_of, flowers_of, fly, norm, perch, place

from playfield.kit.game import ENDED, PLAYING, TRUNCATED


def dip(batch, tip, yaw=0):
    """Put the beak's tip somewhere."""
    place(batch, tip - 0.04 * np.array([np.sin(np.radians(yaw)), 0, np.cos(np.radians(yaw))]), yaw)


@pytest.mark.parametrize(
    ("parameters", "yaw", "reward"),
    [
        ({}, 0, 0.1 + 0.1),
        ({}, 60, 0.1 + 0.05),
        ({}, 90, 0.1),
        ({}, 100, 0.1),
        ({"layout": "unity"}, 0, 5 * (0.01 + 0.02)),
        ({"layout": "unity"}, 60, 5 * (0.01 + 0.01)),
        ({"layout": "unity", "drink_reward": 1, "alignment_reward": 4}, 60, 5 * (1 + 2)),
    ],
)
def test_drinking_pays_each_tick_with_a_bonus_for_facing_the_flower(parameters, yaw, reward):
    batch = bare(**parameters)
    dip(batch, (1, 2, -0.027), yaw)
    assert fly(batch) == pytest.approx(reward, abs=1e-5)


@pytest.mark.parametrize(
    ("offset", "nectar"), [((0, 0, -0.0279), 0.05), ((0, 0, -0.0281), 0), ((0, 0.0279, 0), 0.05), ((0.0281, 0, 0), 0)]
)
def test_the_tip_drinks_within_8_thousandths_of_the_nectar(offset, nectar):
    batch = bare()
    dip(batch, np.add((1, 2, 0), offset))
    assert (fly(batch), batch.buffers.states["nectar"][0, 0]) == pytest.approx((4 * nectar, nectar), abs=1e-5)


def test_a_flower_lasts_100_ticks():
    batch = bare()
    perch(batch)
    assert [fly(batch) for _ in range(22)] == pytest.approx([0.2] * 20 + [0] * 2)
    assert (flowers_of(batch)["nectar"].tolist(), batch.buffers.states["nectar"][0, 0]) == ([[0, 1, 1]], 1)


def test_the_first_target_is_the_flower_nearest_to_the_beak():
    batch = flying.start(200)
    birds = birds_of(batch)
    nearest = norm(flowers_of(batch)["centre"] - birds["position"] - 0.04 * birds["forward"]).argmin(axis=1)
    assert birds["target"][:, 0].tolist() == nearest.tolist()


def test_the_target_is_chosen_again_only_when_a_flower_empties():
    batch, targets = bare(sip=0.1), []
    for flower in 2, 0, 0, 1, 1, 2:  # each step drinks half of one
        perch(batch, flower)
        fly(batch)
        targets.append(birds_of(batch)["target"].item())
    assert targets[:5] == [0, 0, 1, 1, 2]
    assert np.isfinite(batch.buffers.observations).all()  # though no flower is left


def test_emptying_another_flower_than_the_target_also_chooses_again():
    batch = bare(sip=1)
    birds_of(batch)["target"] = 2
    perch(batch, 1)
    fly(batch)
    assert birds_of(batch)["target"].item() == 0


def test_an_episode_is_truncated_after_5000_ticks():
    batch = flying.start()
    assert [batch.step() for _ in range(1000)] == [0] * 999 + [1]
    assert batch.buffers.statuses[0] == TRUNCATED


@pytest.mark.parametrize("match", [False, True])
@pytest.mark.parametrize(
    "parameters", [{}, {"sip": 0.3, "flower_nectar": 0.7, "nectar_radius": 0.1, "beak_reach": 0.1}]
)
def test_what_the_flowers_lose_is_what_the_birds_drink_and_are_paid_for(match, parameters):
    rewards = {"drink_reward": 1, "alignment_reward": 0, "hit_reward": 0}
    batch = flying.start(
        16, match=match, clusters=1, plants=2, match_time=20, episode_ticks=1000, **parameters | rewards
    )
    finals, sips = playing.play_episodes(batch)
    rules, left = batch.game.parameters, finals["flowers"]["nectar"][:, :6]
    np.testing.assert_allclose(finals["nectar"].sum(axis=1) + left.sum(axis=1), 6 * rules.flower_nectar, atol=1e-5)
    assert left.min() == 0
    emptied = (left == 0).sum(axis=1) * np.ceil(rules.flower_nectar / rules.sip)
    begun = np.where(left > 0, rules.flower_nectar - left, 0).sum(axis=1) / rules.sip
    np.testing.assert_allclose(sips.sum(axis=0), emptied + begun, atol=0.01)


def test_nothing_moves_or_drinks_during_a_matchs_countdown():
    batch = bare(match=True)
    perch(batch)
    before = birds_of(batch).copy()
    assert [fly(batch, z=1, yaw=1) for _ in range(30)] == [0] * 30
    assert (birds_of(batch) == before).all()
    assert fly(batch, z=1) > 0


@pytest.mark.parametrize("winner", [0, 1])
def test_the_first_to_8_nectar_wins(winner):
    batch = bare(match=True, countdown=0)
    batch.buffers.states["nectar"][0, [winner, 1 - winner]] = 7, 6.99
    perch(batch, 0, player=0)
    perch(batch, 1, player=1)
    assert [batch.step() for _ in range(20)] == [0] * 19 + [1]
    measures = batch.measures([0])
    assert batch.buffers.statuses[0] == ENDED
    assert measures["nectar"][[winner, 1 - winner], 0] == pytest.approx([8, 7.99])
    assert measures["won"][[winner, 1 - winner], 0].tolist() == [1, 0]
    assert batch.buffers.final_states["outcomes"][0, [winner, 1 - winner]].tolist() == [1, -1]


def test_after_60_seconds_of_flight_the_most_nectar_wins_and_equal_amounts_draw():
    batch = bare(3, match=True)
    batch.buffers.states["nectar"] = (2.01, 2), (0, 0.01), (3, 3)
    assert [batch.step() for _ in range(630)] == [0] * 629 + [3]
    assert batch.buffers.final_states["outcomes"].tolist() == [[1, -1], [-1, 1], [0, 0]]
    assert batch.measures([0, 1, 2])["won"].T.tolist() == [[1, 0], [0, 1], [0, 0]]


def test_reaching_the_goal_in_the_same_tick_is_a_draw():
    batch = bare(match=True, countdown=0, match_nectar=0.05)
    perch(batch, 0, player=0)
    perch(batch, 1, player=1)
    fly(batch)
    assert (batch.buffers.statuses[0], batch.buffers.states["outcomes"].tolist()) == (ENDED, [[0, 0]])


def test_a_sip_larger_than_a_flower_neither_ends_a_match_early_nor_hides_a_lead():
    batch = bare(match=True, countdown=0, sip=100, flower_nectar=0.5, match_nectar=0.5)
    fly(batch)
    assert batch.buffers.statuses[0] == PLAYING
    perch(batch)
    fly(batch)
    assert (batch.buffers.statuses[0], batch.buffers.states["outcomes"].tolist()) == (ENDED, [[1, -1]])


def test_two_birds_share_a_flower_evenly_and_both_turn_to_another_when_it_empties():
    batch = bare(match=True, countdown=0)
    place(batch, (0.95, 2, -0.021), yaw=90, player=0)
    place(batch, (1.05, 2, -0.021), yaw=-90, player=1)
    for _ in range(10):
        fly(batch)
    assert batch.buffers.states["nectar"][0] == pytest.approx([0.5, 0.5], abs=1e-5)
    assert birds_of(batch)["target"].tolist() == [[1, 1]]


def test_swapping_the_seats_swaps_the_result():
    batch, swapped = (flying.start(60, match=True, countdown=0, match_nectar=2) for _ in range(2))
    for field in "birds", "surroundings":
        swapped.buffers.states[field] = batch.buffers.states[field][:, ::-1]
    outcomes, swapped_outcomes = (playing.play_episodes(each)[0]["outcomes"] for each in (batch, swapped))
    assert (outcomes == swapped_outcomes[:, ::-1]).mean() > 0.95  # birds that meet take turns to move first
    assert outcomes.any(axis=1).mean() > 0.9


def test_neither_seat_gets_the_better_start():
    finals, _ = playing.play_episodes(flying.start(600, match=True, countdown=0, match_nectar=1.5))
    assert abs(finals["outcomes"][:, 0].mean()) < 0.12  # three standard errors

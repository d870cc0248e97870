import numpy as np
import pytest

from playfield.learn.advantages import generalized_advantages, returns_so_far

# Two agents, interleaved: rows 0, 2, 4 and rows 1, 3. The second's episode ends at row 1.
FOLLOWING = np.array([2, 3, 4, -1, -1])
REWARDS = np.array([1.0, 5.0, 2.0, 0.0, 0.0])
VALUES = np.array([4.0, 1.0, 8.0, 100.0, 16.0])


def advantages(terminal=False, horizon=64):
    return generalized_advantages(REWARDS, VALUES, FOLLOWING, (np.arange(5) == 1) & terminal, 0.5, 0.5, horizon)


def test_worked_numbers():
    # Errors: 1 + 4 - 4 = 1 and 2 + 8 - 8 = 2 for the first agent, and 5 + 50 - 1 for the second.
    assert advantages().tolist() == [1 + 0.25 * 2, 54, 2, 0, 0]


def test_only_a_real_ending_drops_the_next_value():
    assert advantages(terminal=True)[1] == 5 - 1


def test_the_horizon_cuts_the_sum():
    assert advantages(horizon=1).tolist() == [1, 54, 2, 0, 0]


@pytest.mark.parametrize("seed", range(5))
def test_lambda_one_gives_the_discounted_return(seed):
    rewards, values = np.random.default_rng(seed).normal(size=(2, 21))
    following = np.append(np.arange(1, 21), -1)
    result = generalized_advantages(rewards, values, following, np.zeros(21, bool), 0.9, 1.0, 64)
    assert result[0] + values[0] == pytest.approx(0.9 ** np.arange(20) @ rewards[:20] + 0.9**20 * values[20], abs=1e-5)


def test_returns_so_far_carry_over_between_rollouts():
    before = np.array([10.0, 0, 0, 0, 0])
    assert returns_so_far(REWARDS, FOLLOWING, before, 0.5).tolist() == [6, 5, 5, 0, 0]
    assert before[4] == 5

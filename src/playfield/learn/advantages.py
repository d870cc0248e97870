"""Sums along each agent's chain of rows. `following[t]` is the later row that comes after row t, or negative."""

import numpy as np

from playfield.spec.steps import Array


def generalized_advantages(
    rewards: Array, values: Array, following: Array, terminal: Array, gamma: float, lambd: float, horizon: int
) -> Array:
    """GAE: A_t = r_t + gamma V_t+1 - V_t + gamma lambda A_t+1, and 0 for a row that nothing follows. All are [rows].

    V_t+1 counts unless the episode really ended, so one that was cut short is valued from its final observation.
    No estimate sums more than `horizon` steps.
    """
    advantages = np.zeros(len(rewards), np.float32)
    spans = np.zeros(len(rewards), np.int64)
    for row in range(len(rewards) - 1, -1, -1):
        after = following[row]
        if after >= 0:
            advantages[row] = rewards[row] + (0.0 if terminal[row] else gamma * values[after]) - values[row]
            spans[row] = 1
            if spans[after] < horizon:
                advantages[row] += gamma * lambd * advantages[after]
                spans[row] += spans[after]
    return advantages


def returns_so_far(rewards: Array, following: Array, before: Array, gamma: float) -> Array:
    """R_t = gamma R_t-1 + r_t, whose deviation sets the scale of rewards.

    `before[t]` is R_t-1. It must be given for the first row of each chain, and is filled in for the others.
    """
    returns = np.zeros(len(rewards), np.float32)
    for row in range(len(rewards)):
        if following[row] >= 0:
            returns[row] = before[following[row]] = gamma * before[row] + rewards[row]
    return returns

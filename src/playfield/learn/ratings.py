"""Ratings that best explain a table of results."""

import math

import numpy as np

from playfield.spec.steps import Array

MEAN_RATING = 1200.0  # where ML-Agents starts
_ELO_PER_LOGIT = 400 / math.log(10)
_MOST_STEPS = 200


def bradley_terry(points: Array) -> Array:
    """The likeliest ratings [n] under P(i beats j) = 1 / (1 + 10^((r_j - r_i) / 400)), with a mean of 1200.

    `points` [n, n] holds what i took from j: 1 for a win and 1/2 for a draw. As a weak prior, each pair that met is
    given one more draw, which keeps a player that never lost finite.
    """
    points = points + 0.5 * (points + points.T > 0)
    games, logits = points + points.T, np.zeros(len(points))
    for _ in range(_MOST_STEPS):  # Newton's method
        chances = 1 / (1 + np.exp(logits - logits[:, None]))
        slope, weights = (points - games * chances).sum(1), games * chances * chances.T
        # Only differences matter, so the system is singular, and its shortest solution leaves the mean alone.
        step = np.linalg.lstsq(np.diag(weights.sum(1)) - weights, slope, rcond=1e-12)[0]
        if (size := np.abs(step).max()) < 1e-9:
            break
        logits += step / max(size, 1.0)  # a full step can overshoot when results are lopsided
    return MEAN_RATING + _ELO_PER_LOGIT * logits

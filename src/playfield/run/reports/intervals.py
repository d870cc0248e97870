"""Means with 95% confidence intervals."""

import math
from collections.abc import Sequence
from functools import cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from playfield.spec.steps import Array

CONFIDENCE = 0.95
_RESAMPLES = 10_000


class Estimate(NamedTuple):
    mean: float
    interval: tuple[float, float] | None = None  # one value has none

    @property
    def width(self) -> float:
        """Of the interval. Zero if there is none, or if the values were all alike."""
        return self.interval[1] - self.interval[0] if self.interval and not math.isclose(*self.interval) else 0.0

    @property
    def is_clearly_not_zero(self) -> bool:
        """Two seeds can tie by chance, so an interval with no width proves nothing."""
        return self.interval is not None and self.width > 0 and self.interval[0] * self.interval[1] > 0

    def within(self, low: float, high: float) -> Estimate:
        """Less the part of the interval where the truth can't be."""
        return Estimate(self.mean, self.interval and (max(self.interval[0], low), min(self.interval[1], high)))


@cache
def t_critical(freedom: float) -> float:
    """The t that Student's |T| stays below with the chance CONFIDENCE, for 1 or more degrees of `freedom`.

    With T = sqrt(freedom) tan(angle), the angle's density is in proportion to cos(angle)^(freedom - 1).
    """
    edges = np.linspace(0, min(math.pi / 2, 10 / math.sqrt(freedom)), 4001)  # there is nothing further out
    mass = np.cumsum(np.cos((edges[:-1] + edges[1:]) / 2) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(np.interp(CONFIDENCE * mass[-1], mass, edges[1:]))


def mean_of(values: Sequence[float]) -> Estimate:
    """Student's interval. A bootstrap of two or three seeds would be far too narrow."""
    mean = float(np.mean(values))
    return _around(mean, _variance_of_mean(values), len(values) - 1) if len(values) > 1 else Estimate(mean)


def difference_of(first: Sequence[float], second: Sequence[float]) -> Estimate:
    """Welch's interval for the first mean less the second, from independent samples."""
    difference = float(np.mean(first) - np.mean(second))
    if min(len(first), len(second)) < 2:
        return Estimate(difference)
    a, b = _variance_of_mean(first), _variance_of_mean(second)
    freedom = (a + b) ** 2 / (a**2 / (len(first) - 1) + b**2 / (len(second) - 1)) if a + b else 1
    return _around(difference, a + b, freedom)


def share_of(values: Sequence[float]) -> Estimate:
    """Wilson's interval for the mean of zeros and ones. Student's would have no width when they all agree."""
    share, pull = float(np.mean(values)), NormalDist().inv_cdf((1 + CONFIDENCE) / 2) ** 2 / len(values)
    centre, reach = share + pull / 2, math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return Estimate(share, ((centre - reach) / (1 + pull), (centre + reach) / (1 + pull))).within(0, 1)


def difference_of_shares(first: Sequence[float], second: Sequence[float]) -> Estimate:
    """Newcombe's interval, which joins the two of Wilson."""
    a, b = share_of(first), share_of(second)
    assert a.interval
    assert b.interval
    below = math.hypot(a.mean - a.interval[0], b.interval[1] - b.mean)
    above = math.hypot(a.interval[1] - a.mean, b.mean - b.interval[0])
    return Estimate(a.mean - b.mean, (a.mean - b.mean - below, a.mean - b.mean + above))


def interquartile_mean(values: Sequence[float]) -> Estimate:
    """Of all but the lowest and the highest quarter, with a percentile bootstrap's interval. Some may be infinite."""
    mean, tail = float(_middle_mean(np.array(values))), (1 - CONFIDENCE) / 2
    low, high = np.quantile(resampled_means(values), [tail, 1 - tail], method="inverted_cdf")
    return Estimate(mean, (float(low), float(high)) if len(values) > 1 else None)


def resampled_means(values: Sequence[float], seed: int = 0) -> Array:
    """The interquartile means of a bootstrap's samples."""
    return _middle_mean(np.random.default_rng(seed).choice(np.sort(values), (_RESAMPLES, len(values))))


def _middle_mean(values: Array) -> Array:
    count = values.shape[-1]
    return np.sort(values)[..., count // 4 : count - count // 4].mean(-1)


def _variance_of_mean(values: Sequence[float]) -> float:
    return float(np.var(values, ddof=1)) / len(values)


def _around(mean: float, variance: float, freedom: float) -> Estimate:
    reach = t_critical(freedom) * math.sqrt(variance)
    return Estimate(mean, (mean - reach, mean + reach))

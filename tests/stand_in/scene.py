"""What the stand-in's own scenes have in common."""

from collections import deque
from typing import ClassVar

import numpy as np

from playfield.config.parameters import Constant, Gaussian, Uniform, distribution_of
from playfield.envs.environment import Environment

_MOST_STATISTICS = 10_000  # in a trainer's own process nobody takes them


class Scene(Environment):
    """As in Unity, no two agents have one number even across behaviors, and unknown parameters are ignored."""

    count: int  # games, unless the constructor is told otherwise
    defaults: ClassVar[dict[str, float]] = {}  # the parameters that it reads

    def __init__(self, count=None, **parameters):
        self.count = count or self.count
        self._parameters, self._statistics = {}, deque(maxlen=_MOST_STATISTICS)
        self.set_parameters(self.defaults | parameters)

    def set_parameters(self, values, locate=None):
        for name, value in values.items():
            distribution = distribution_of(value)
            self._parameters[name] = distribution, np.random.default_rng(max(distribution.seed, 0))

    def parameter(self, name):
        """Each call draws again."""
        own, random = self._parameters[name]
        if isinstance(own, Constant):
            return own.value
        if isinstance(own, Uniform):
            return random.uniform(own.min_value, own.max_value)
        if isinstance(own, Gaussian):
            return random.normal(own.mean, own.st_dev)
        widths = np.diff(own.intervals)[:, 0] + 1e-9
        return random.uniform(*random.choice(own.intervals, p=widths / widths.sum()))

    def record(self, key, value, mode="mean"):
        self._statistics.append((key, value, mode))

    def take_statistics(self):
        while self._statistics:
            yield self._statistics.popleft()

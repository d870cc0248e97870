"""The randomness of a trainer's actions, which may be correlated in time."""

import math

import numpy as np

from playfield.formats.archive import Tree
from playfield.nets.sampling import draw_noise
from playfield.spec.behavior import ActionSpec
from playfield.spec.steps import Array, room_for


class Noise:
    """Each agent's keeps its direction for about `steps` decisions: z' = r z + sqrt(1 - r^2) e, r = 1 - 1 / steps.

    Taken one at a time, the draws are distributed as independent ones are, so the policy's probabilities still hold.
    """

    def __init__(self, spec: ActionSpec, random: np.random.Generator, steps: float = 1.0) -> None:
        self._spec, self._random, self._correlation = spec, random, 1 - 1 / steps
        self._latest = np.zeros((0, spec.parts), np.float32)  # each agent's z

    def draw(self, agents: Array) -> Array:
        """As `draw_noise`: normal for continuous values, and uniform for choices."""
        if not self._correlation:
            return draw_noise(self._spec, len(agents), self._random)
        from scipy.special import ndtr

        known, self._latest = len(self._latest), room_for(self._latest, agents, axis=0)
        self._latest[known:] = self._normal(len(self._latest) - known)
        fresh = math.sqrt(1 - self._correlation**2) * self._normal(len(agents))
        noise = self._latest[agents] = self._correlation * self._latest[agents] + fresh
        noise[:, self._spec.continuous :] = ndtr(noise[:, self._spec.continuous :])
        return noise

    def snapshot(self) -> Tree:
        """Entries for the trainer's."""
        return {"noise": self._latest.copy()}

    def restore(self, snapshot: Tree) -> None:
        self._latest = snapshot.get("noise", self._latest).copy()

    def _normal(self, count: int) -> Array:
        return self._random.standard_normal((count, self._spec.parts), np.float32)

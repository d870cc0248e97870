"""The task for POCA."""

from typing import ClassVar

import numpy as np

from playfield.spec.behavior import ActionSpec, BehaviorSpec, Sensor
from playfield.spec.steps import Decisions, Endings, Step
from stand_in.scene import Scene
from stand_in.tasks import MOVES, confined

CELLS, CREW, CRATES, LENGTH = 8, 3, 2, 40
_FAR = 100.0


class Haul(Scene):
    """A crew of three lifts crates on a grid. A crate takes two agents beside it, so they must pick the same one.

    All reward is the group's: 1 for a crate, and 0.1 for each cell that the best placed pair's laggard comes closer.
    Whoever steps into the pit leaves, and the game is over when only one is left.
    """

    name, count = "haul", 8
    behaviors: ClassVar = {"Haul": BehaviorSpec((Sensor("VectorSensor_size12", (12,)),), ActionSpec(0, (5,)))}

    def reset(self, seed):
        self.random, self.ages = np.random.default_rng(seed), np.zeros(self.count, int)
        self.places, self.crates, self.pits = (np.zeros((self.count, size), complex) for size in (CREW, CRATES, 1))
        self.present = np.zeros((self.count, CREW), bool)
        self._begin(np.arange(self.count))
        return {"Haul": Step(Decisions(**self._report(self.present, np.zeros(self.count))))}

    def step(self, actions):
        self.ages += 1
        played, before = self.present.copy(), self.places.copy()
        self.places[played] = confined(before[played] + MOVES[actions["Haul"].discrete[:, 0]], CELLS)
        self.present &= self.places != self.pits
        gaps = self._gaps(self.places)
        lifted = gaps <= 1
        rewards = 0.1 * (self._gaps(before).min(1) - gaps.min(1)) + lifted.sum(1)
        self.crates[lifted] = self._cells(lifted.sum())
        lost, late = self.present.sum(1) < 2, self.ages >= LENGTH
        over, endings = lost | late, None
        if (ending := played & (~self.present | over[:, None])).any():
            truncated = (self.present & ~lost[:, None])[ending]
            endings = Endings(**self._report(ending, rewards), truncated=truncated)
            self._begin(np.flatnonzero(over))
        return {"Haul": Step(Decisions(**self._report(self.present, rewards * ~over)), endings)}

    def _cells(self, *shape):
        return self.random.integers(CELLS, size=shape) + 1j * self.random.integers(CELLS, size=shape)

    def _begin(self, games):
        self.places[games], self.crates[games] = self._cells(len(games), CREW), self._cells(len(games), CRATES)
        self.pits[games], self.present[games], self.ages[games] = self._cells(len(games), 1), True, 0

    def _gaps(self, places):
        """For each crate, how many steps the second nearest agent is from it."""
        offsets = self.crates[:, :, None] - places[:, None]
        return np.sort(np.where(self.present[:, None], abs(offsets.real) + abs(offsets.imag), _FAR))[..., 1]

    def _report(self, chosen, group_rewards):
        games, seats = np.nonzero(chosen)
        mates = games[:, None], (seats[:, None] + np.arange(1, CREW)) % CREW
        offsets = np.hstack([self.crates[games], self.pits[games], self.places[mates]]) - self.places[chosen][:, None]
        offsets[:, 1 - CREW :] *= self.present[mates]
        return {
            "agents": games * CREW + seats,
            "observations": (np.hstack([offsets.view(float) / 3, self.present[mates]], dtype=np.float32),),
            "rewards": np.zeros(len(games), np.float32),
            "groups": games + 1,
            "group_rewards": group_rewards[games].astype(np.float32),
        }

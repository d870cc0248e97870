"""A scene for the stand-in in which two teams of one behavior take turns, so that the second appears late."""

from typing import ClassVar

import numpy as np
from stand_in.scene import Scene

from playfield.spec.behavior import ActionSpec, BehaviorSpec, Sensor
from playfield.spec.steps import Decisions, Endings, Step

MOVES = 6


class Turns(Scene):
    """Every move earns 1. At the end team 0 gets 1 more, and team 1 loses 5."""

    name, count = "turns", 1
    behaviors: ClassVar = {"Player": BehaviorSpec((Sensor("move", (1,)),), ActionSpec(0, (2,)))}

    def teams(self, behavior):
        return [0, 1]

    def reset(self, seed):
        self._move = -1
        return self.step({})

    def step(self, actions):
        self._move, endings = self._move + 1, None
        if self._move == MOVES:
            self._move, endings = 0, Endings(**self._report([0, 1], [2, -4]), truncated=np.zeros(2, bool))
        return {"Player": Step(Decisions(**self._report([self._move % 2], [self._move > 1])), endings)}

    def _report(self, agents, rewards):
        seen, numbers = np.full((len(agents), 1), self._move, np.float32), np.array(agents)
        return {"agents": numbers, "teams": numbers, "observations": (seen,), "rewards": np.array(rewards, np.float32)}

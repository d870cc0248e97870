"""What a recurrent policy's agents carry from one decision to the next."""

import numpy as np

from playfield.spec.steps import Array, room_for


class Memories:
    """A state for each tower and agent, which is blank at the start of an episode."""

    def __init__(self, towers: int, size: int) -> None:
        self.states = np.zeros((towers, 0, size), np.float32)

    def of(self, agents: Array) -> Array:
        """A copy, [towers, agents, size]."""
        self.states = room_for(self.states, agents, axis=1)
        return self.states.take(agents, axis=1)

    def keep(self, agents: Array, states: Array | float) -> None:
        self.states = room_for(self.states, agents, axis=1)
        self.states[:, agents] = states

    def forget(self, agents: Array | None = None) -> None:
        """By default, everyone's."""
        self.keep(np.arange(self.states.shape[1]) if agents is None else agents, 0.0)

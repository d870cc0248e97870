"""A tower's step on a GPU: one graph, and one wait for its results."""

from functools import partial

import numpy as np
import torch
from torch import Tensor

from playfield.nets.memory import Grid
from playfield.nets.replays import Replay, is_recordable, power_of_two
from playfield.nets.towers import Tower
from playfield.nets.transfers import sent
from playfield.spec.steps import Array

_FEWEST_ROWS = 64  # fewer take just as long, and each size is a graph


class QueuedTower:
    def __init__(self, tower: Tower) -> None:
        self._state_size = tower.memory.size if tower.memory else 0
        self._replay = Replay(partial(_step, tower), list(tower.parameters()), is_recordable(tower))

    def infer(self, inputs: list[Tensor], states: Array | None) -> Array:
        """The outputs [outputs, batch]. With memory, `states` [batch, size] move on a step, or else start blank."""
        count, size, arguments = len(inputs[0]), self._state_size, inputs
        if size:
            states = np.zeros((count, size), np.float32) if states is None else states
            arguments = [*inputs, sent(states, inputs[0].device)]
        if self._replay.recordable and (extra := max(power_of_two(count), _FEWEST_ROWS) - count):
            arguments = [torch.cat([each, each.new_zeros(extra, *each.shape[1:])]) for each in arguments]
        results = self._replay(*arguments)[0].numpy(force=True)[:, :count]
        if size and states is not None:
            results, states[:] = results[:-size], results[-size:].T
        return np.ascontiguousarray(results)


def _step(tower: Tower, *arguments: Tensor) -> list[Tensor]:
    if not tower.memory:
        return [tower.forward(*arguments)]
    *inputs, states = arguments
    return [torch.cat([tower.forward(*inputs, recall=Grid(states)), states.T])]

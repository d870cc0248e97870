"""The optimiser's step as a graph: whatever changes from step to step is a tensor, and nothing is read back."""

import math
from functools import cached_property, partial

import numpy as np
import torch
from torch import Tensor

from playfield.learn.optimizer import MUON_SCALE, Optimizer
from playfield.nets.replays import Lanes, Replay
from playfield.nets.transfers import sent


class QueuedOptimizer(Optimizer):
    """Make any `twin` before the first `queue`."""

    @property
    def parameters(self) -> list[torch.nn.Parameter]:
        """In the order of a flat gradient."""
        return self._parameters

    def queue(self, gradient: Tensor, rate: float) -> Tensor:
        """Take a step down a flat gradient. Returns its norm: unless that proves finite, the weights are ruined."""
        rates = np.array([rate, 1 - rate * self._weight_decay, *self._count_step(rate)], np.float32)
        (norm,) = self._replay(gradient, sent(rates, gradient.device))
        torch.autograd.graph.increment_version(self._parameters)
        return norm

    @cached_property
    def _replay(self) -> Replay:
        return Replay(partial(self._queued_step, Lanes(self._flat.device)), [self._flat])

    def _queued_step(self, lanes: Lanes, gradient: Tensor, rates: Tensor) -> list[Tensor]:
        (rate, kept, adam_rate, epsilon), norm = rates, gradient.dot(gradient).sqrt()
        if self._max_grad_norm:
            gradient = gradient * (self._max_grad_norm / norm).clamp_(max=1)
        mean, deviation = self._move_moments(gradient, slice(None), epsilon)

        def step_matrix(span: slice, shape: torch.Size) -> None:
            matrix = self._flat[span].view(shape)
            if self._weight_decay:
                matrix *= kept
            if self._muon:
                direction = self._orthogonal(gradient, span, shape)
                matrix.addcmul_(direction, rate, value=-MUON_SCALE * math.sqrt(max(shape)))

        lanes.run([partial(step_matrix, *each) for each in self._matrices])
        self._flat.addcdiv_(mean * adam_rate, deviation, value=-1)
        return [norm]

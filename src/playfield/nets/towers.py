"""A perceptron with its senses in front: the body of an actor, a critic or a discriminator."""

from collections.abc import Callable, Iterable, Sequence
from typing import cast

import numpy as np
import torch
from torch import Tensor

from playfield.config.network import MemorySettings
from playfield.nets import dense, recurrent
from playfield.nets.encoders import ImageEncoder
from playfield.nets.graph import Graph
from playfield.nets.hyper import HyperLayer
from playfield.nets.layers import ACTIVATIONS, Dense, Gradients, Perceptron, kernel
from playfield.nets.memory import Grid, Memory, Recall
from playfield.nets.senses import Intake, Senses
from playfield.spec.steps import Array


class Tower(Perceptron):
    """Any goals make the weights of its last hidden layer, and any `memory` follows that."""

    def __init__(
        self,
        intake: Intake,
        gains: Sequence[float],
        generator: torch.Generator | None = None,
        memory: MemorySettings | None = None,
    ) -> None:
        super().__init__(intake.size, intake.settings, gains, generator, memory.width if memory else None)
        widths, self._goals = [intake.size, *intake.settings.widths], intake.goals
        self.encoders = Senses(intake, generator)
        self.memory = Memory(widths[-1], memory, generator) if memory else None
        if intake.goals:
            self.hidden[-1] = HyperLayer(widths[-2], widths[-1], intake.goal_size, generator)
        self._compiles &= not (intake.goals or intake.own)
        self._encodes = len(self.encoders) > 0
        for layer in (self.memory.entering, self.memory.recurring) if self.memory else ():
            self._weights.insert(-1, layer.weight)
            self._biases.insert(-1, layer.bias)

    @property
    def image_encoders(self) -> list[ImageEncoder]:
        return self.encoders.images

    def forward(self, values: Tensor, *others: Tensor, recall: Recall | Grid | None = None) -> Tensor:
        values = self._through_hidden(self.encode(values, *others) if self._encodes else values)
        return self._through_output(self.memory.forward(values, recall) if self.memory else values)

    def run(
        self, values: Tensor, *others: Tensor, recall: Recall | None = None
    ) -> tuple[Array, Callable[[Gradients], None]]:
        if not self.memory:
            return super().run(values, *others)
        if recall and self._can_compile(values, others):
            return self._recall_compiled(values.numpy(), recall)
        return self._traced(self.forward(values, *others, recall=recall))

    def _recall_compiled(self, inputs: Array, recall: Recall) -> tuple[Array, Callable[[Gradients], None]]:
        weights, biases = self._as_arrays(lambda parameter: parameter)
        activation, states = dense.ACTIVATIONS.index(self.activation), np.ascontiguousarray(recall.states[0])
        outputs, kept = kernel(recurrent.forward)(weights, biases, activation, inputs, recall.counts, states)
        recall.states[0] = states

        def backward(gradients: Gradients) -> None:
            targets = self._as_arrays(gradients.__getitem__)
            kernel(recurrent.backward)(weights, activation, inputs, recall.counts, kept, outputs, *targets)

        return outputs, backward

    def encode(self, values: Tensor, *others: Tensor) -> Tensor:
        """What the perceptron reads, in the precision of `values`."""
        return self.encoders.forward(values, *others)

    def _through_hidden(self, values: Tensor) -> Tensor:
        if not self._goals:
            return super()._through_hidden(values)
        activate, (*plain, last) = ACTIVATIONS[self.activation].forward, cast(Iterable[Dense], self.hidden)
        goals = torch.cat([values[:, span] for span in self._goals], 1)
        for layer in plain:
            values = activate(layer.forward(values))
        return activate(cast(HyperLayer, last).given(values, goals))

    def _write_hidden(self, graph: Graph, values: str) -> str:
        goals = [graph.columns(values, span.start, span.stop) for span in self._goals]
        for layer in cast(Iterable[Dense], self.hidden):
            if isinstance(layer, HyperLayer):
                values = layer.write_given(graph, values, graph.join(goals))
            else:
                values = layer.write(graph, values)
            values = ACTIVATIONS[self.activation].write(graph, values)
        return self.memory.write(graph, values) if self.memory else values

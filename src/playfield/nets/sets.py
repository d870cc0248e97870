"""The encoder of variable-length sensors: all their entities attend to each other."""

from collections.abc import Iterable, Sequence
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from playfield.nets.attention import EntityEmbedding, SelfAttention, small_dense
from playfield.nets.graph import FLOAT, Graph
from playfield.nets.layers import ACTIVATIONS, Dense, as_type
from playfield.spec.behavior import Sensor

WIDTH = 128
_PADDING = 0.01  # a row whose squares sum to less is no entity
_SWISH = ACTIVATIONS["swish"]


class SetPlan:
    """Its sizes, when the agent's other observations are encoded in `own` values."""

    def __init__(self, sensors: Sequence[Sensor], own: int) -> None:
        self.shapes, self.own, self.size = [sensor.shape for sensor in sensors], own, WIDTH
        self.entities = n = sum(count for count, _ in self.shapes)
        once = WIDTH * (own + WIDTH * len(sensors)) if own else 0
        self.weights = once + WIDTH * (4 * WIDTH + sum(features for _, features in self.shapes))
        self.multiplications = once + WIDTH * (n * (4 * WIDTH + 2 * n) + sum(sensor.size for sensor in sensors))


class SetEncoder(nn.Module):
    """Each entity is embedded together with a code of the agent's other observations, its `own`."""

    def __init__(self, plan: SetPlan, generator: torch.Generator | None) -> None:
        super().__init__()
        self.plan, self._shared = plan, WIDTH if plan.own else 0
        self.own = EntityEmbedding(plan.own, WIDTH, generator) if plan.own else None
        self.embeddings = nn.ModuleList(
            small_dense(self._shared + features, WIDTH, WIDTH, generator) for _, features in plan.shapes
        )
        self.attention = SelfAttention(WIDTH, generator)

    def forward(self, own: Tensor, sets: Sequence[Tensor]) -> Tensor:
        """[batch, WIDTH], in the precision of `own`."""
        code, shared, embedded, presence = self.own.forward(own) if self.own else None, self._shared, [], []
        for layer, entities in zip(cast(Iterable[Dense], self.embeddings), sets, strict=True):
            present = ~(entities.detach().square().sum(2) < _PADDING)  # so a NaN is present, and gets noticed
            used = _rows_in_use(present)
            weight, bias = layer.prepared(own.dtype, layer.get_parameter, "weight")
            common = bias if code is None else functional.linear(code, weight[:, :shared], bias)[:, None]
            sums = functional.linear(as_type(entities[:, :used], own.dtype), weight[:, shared:]) + common
            embedded.append(_SWISH.forward(sums))
            presence.append(present[:, :used])
        return self.attention.forward(torch.cat(embedded, 1) if len(sets) > 1 else embedded[0], torch.cat(presence, 1))

    def write(self, graph: Graph, own: str | None, sets: Sequence[str]) -> str:
        code = _SWISH.write(graph, self.own.dense.write(graph, own)) if self.own and own else None
        shared, embedded, absence = self._shared, [], []
        for layer, entities in zip(cast(Iterable[Dense], self.embeddings), sets, strict=True):
            squares = graph.add("ReduceSum", graph.add("Mul", entities, entities), axes=[2], keepdims=0)
            absence.append(graph.add("Cast", graph.add("Less", squares, _PADDING), to=FLOAT))
            sums = graph.add("Add", graph.add("MatMul", entities, layer.weight[:, shared:].T), layer.bias)
            if code:
                common = graph.add("MatMul", code, layer.weight[:, :shared].T)
                sums = graph.add("Add", sums, graph.reshape(common, 1, WIDTH))
            embedded.append(_SWISH.write(graph, sums))
        return self.attention.write(graph, graph.join(embedded), graph.join(absence), self.plan.entities)


def _rows_in_use(present: Tensor) -> int:
    """Unity pads at the end, and a buffer is often far larger than what any agent puts in it."""
    if not present.is_cpu:
        return present.shape[1]
    used = np.flatnonzero(present.numpy().any(0))
    return int(used[-1]) + 1 if len(used) else 1

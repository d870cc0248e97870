"""ML-Agents' residual self-attention, which sums up any number of entities in one vector."""

import math
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from playfield.nets.graph import Graph
from playfield.nets.layers import Dense, as_type, layer_norm, write_layer_norm

HEADS = 4
_ABSENT = -1e6  # added to a score
_ROW_MULTIPLE = 64  # in bf16, each new number of rows costs the compiling of a kernel


def round_rows(rows: int) -> int:
    return -(-rows // _ROW_MULTIPLE) * _ROW_MULTIPLE


def small_dense(inputs: int, outputs: int, width: int, generator: torch.Generator | None) -> Dense:
    """A layer in or before an attention of this `width`. It starts as T-Fixup has it (Huang et al., 2020)."""
    return Dense(inputs, [math.sqrt(0.125 * inputs / width)] * outputs, generator)


class EntityEmbedding(nn.Module):
    """From [..., inputs] to [..., width]."""

    def __init__(self, inputs: int, width: int, generator: torch.Generator | None) -> None:
        super().__init__()
        self.dense = small_dense(inputs, width, width, generator)

    def forward(self, entities: Tensor) -> Tensor:
        return functional.silu(self.dense.forward(entities))


class Packing(NamedTuple):
    """Which of [batch, n] entities are worth computing: those present, and a few more to round their number up."""

    places: Tensor | None  # among batch x n; None is all
    batch: int
    n: int

    @classmethod
    def of(cls, present: Tensor) -> Self:
        if not present.is_cpu:  # a GPU would have to be waited for
            return cls(None, *present.shape)
        flat = present.numpy().reshape(-1)
        count = round_rows(int(np.count_nonzero(flat)))
        if not 0 < count < 0.8 * len(flat):
            return cls(None, *present.shape)
        return cls(torch.from_numpy(np.argsort(~flat, kind="stable")[:count]), *present.shape)

    def pack(self, entities: Tensor) -> Tensor:
        """From [batch, n, size] to [rows, size]."""
        rows = entities.flatten(0, 1)
        return rows if self.places is None else rows.index_select(0, self.places)

    def unpack(self, rows: Tensor) -> Tensor:
        if self.places is not None:
            rows = rows.new_zeros(self.batch * self.n, rows.shape[1]).index_copy_(0, self.places, rows)
        return rows.unflatten(0, (self.batch, self.n))


class SelfAttention(nn.Module):
    """Normalise, attend, add the result, normalise again, and take the mean of the entities that are present."""

    def __init__(self, width: int, generator: torch.Generator | None) -> None:
        super().__init__()
        self.width, self._head = width, -(-width // HEADS)
        self.asking = small_dense(width, 3 * HEADS * self._head, width, generator)  # queries, keys and values
        self.answering = small_dense(HEADS * self._head, width, width, generator)

    def forward(self, entities: Tensor, present: Tensor) -> Tensor:
        """From [batch, n, width] and bool [batch, n] to [batch, width], which is 0 where nothing is present.

        It works in the precision of `entities`. Absent ones may hold any finite values.
        """
        packing = Packing.of(present)
        rows, weights = layer_norm(packing.pack(entities)), present.to(entities.dtype)[:, None]
        asked = packing.unpack(self.asking.forward(rows)).unflatten(2, (3, HEADS, self._head))
        queries, keys, values = (each.transpose(1, 2).flatten(0, 1) for each in asked.unbind(2))
        penalties = ((1 - weights) * _ABSENT).repeat_interleave(HEADS, 0)
        # PyTorch's fused attention has no second derivative, which GAIL's penalty needs.
        scores = torch.baddbmm(penalties, queries, keys.transpose(1, 2), alpha=self.width**-0.5)
        answers = torch.bmm(scores.softmax(2), values).unflatten(0, (len(present), HEADS)).transpose(1, 2).flatten(2)
        rows = layer_norm(self.answering.forward(packing.pack(answers)) + rows)
        counts = as_type(present.sum(1, keepdim=True).clamp_(min=1), entities.dtype)
        return torch.bmm(weights, packing.unpack(rows))[:, 0] / counts

    def write(self, graph: Graph, entities: str, absent: str, n: int) -> str:
        """`absent` is [batch, n], of 0 and 1."""
        entities, inner = write_layer_norm(graph, entities, axis=2), HEADS * self._head

        def by_head(part: int) -> str:
            values = self.asking.write_for_each(graph, entities, slice(part * inner, (part + 1) * inner))
            return graph.add("Transpose", graph.reshape(values, n, HEADS, self._head), perm=[0, 2, 1, 3])

        # Unity can't do these two transpositions as one. Scaling in between keeps an importer from merging them.
        keys = graph.add("Transpose", graph.add("Mul", by_head(1), self.width**-0.5), perm=[0, 1, 3, 2])
        penalties = graph.add("Mul", graph.reshape(absent, 1, 1, n), _ABSENT)
        shares = graph.add("Softmax", graph.add("Add", graph.add("MatMul", by_head(0), keys), penalties), axis=3)
        answers = graph.add("Transpose", graph.add("MatMul", shares, by_head(2)), perm=[0, 2, 1, 3])
        answers = self.answering.write_for_each(graph, graph.reshape(answers, n, inner))
        results = write_layer_norm(graph, graph.add("Add", answers, entities), axis=2)
        present = graph.add("Add", graph.add("Mul", absent, -1.0), 1.0)  # Unity may swap the sides of 1 - x
        total = graph.add("ReduceSum", graph.add("Mul", results, graph.reshape(present, n, 1)), axes=[1], keepdims=0)
        return graph.add("Div", total, graph.add("Add", graph.add("ReduceSum", present, axes=[1], keepdims=1), 1e-7))

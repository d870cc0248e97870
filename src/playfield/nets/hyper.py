"""ML-Agents' hypernetwork: a layer whose weights are made from a goal.

With c the goal's code, output o is bias[o] + sum over i of x[i] (weight[o, i] + sum over k of c[k] basis[o, i, k]).
Making a matrix for each row costs `units` times as much as using it, so rows with one goal share one. Where goals
all differ, no matrix is made: the sum is the products x[i] c[k] times `basis`, taken a few rows at a time.
"""

from collections.abc import Iterable
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from playfield.nets.graph import Graph
from playfield.nets.layers import ACTIVATIONS, Dense, as_type, layer_norm, write_layer_norm
from playfield.spec.steps import Array

_SWISH = ACTIVATIONS["swish"]
_FEW_GOALS = 8  # sharing pays with this many, or with at most half as many goals as rows
_ROWS = 128  # whose products are held at once


def hyper_weights(inputs: int, units: int, goal: int) -> int:
    """Beyond those of a plain layer."""
    return units * (goal + units + inputs * units)


class HyperLayer(Dense):
    def __init__(self, inputs: int, units: int, goal: int, generator: torch.Generator | None) -> None:
        super().__init__(inputs, [0.0] * units, generator)
        self.coding = nn.ModuleList(Dense(size, [1.0] * units, generator) for size in (goal, units))
        basis = torch.rand(units, inputs, units, generator=generator) * 2 - 1
        self.basis = nn.Parameter(basis / (inputs * units) ** 0.5)
        self._made: tuple[object, Tensor] | None = None

    def given(self, values: Tensor, goals: Tensor) -> Tensor:
        """Before any activation, in the precision of `values`."""
        if goals.is_cpu and len(goals) and not goals.requires_grad:
            distinct, order, counts = _grouped(as_type(goals, torch.float32).numpy())
            if len(distinct) <= max(_FEW_GOALS, len(goals) // 2):
                return self._by_goal(values, distinct, order, counts)
        mixed: Tensor = _Bilinear.apply(values, self._code(goals), as_type(self.basis, values.dtype).flatten(1))
        return self.forward(values) + mixed

    def write_given(self, graph: Graph, values: str, goals: str) -> str:
        """With a matrix for each row, in the very operations that ML-Agents exports."""
        units, inputs = self.weight.shape
        for layer in cast(Iterable[Dense], self.coding):
            goals = _SWISH.write(graph, layer.write(graph, goals))
        basis, plain = self.basis.transpose(0, 1).flatten(0, 1), self.weight.T.flatten()
        matrices = graph.add("Gemm", write_layer_norm(graph, goals, axis=1), basis, plain, transB=1)
        sums = graph.add("MatMul", graph.reshape(values, 1, inputs), graph.reshape(matrices, inputs, units))
        return graph.add("Add", graph.reshape(sums, units), self.bias)

    def _code(self, goals: Tensor) -> Tensor:
        for layer in cast(Iterable[Dense], self.coding):
            goals = _SWISH.forward(layer.forward(goals))
        return layer_norm(goals)

    def _by_goal(self, values: Tensor, goals: Array, order: Array, counts: Array) -> Tensor:
        groups = values.index_select(0, torch.from_numpy(order)).split(counts.tolist())
        matrices, bias = as_type(self._matrices(goals), values.dtype).unbind(), as_type(self.bias, values.dtype)
        sums = torch.cat([functional.linear(*pair, bias) for pair in zip(groups, matrices, strict=True)])
        return sums.index_select(0, torch.from_numpy(np.argsort(order)))

    def _matrices(self, goals: Array) -> Tensor:
        """[goals, units, inputs]. For acting they are kept until the goals or the weights change."""

        def make() -> Tensor:
            flat = functional.linear(
                self._code(torch.from_numpy(goals)), self.basis.flatten(0, 1), self.weight.view(-1)
            )
            return flat.view(-1, *self.weight.shape)

        if torch.is_grad_enabled() or self.basis.is_inference():  # the latter have no version
            return make()
        key = goals.tobytes(), self.basis.data_ptr(), [parameter._version for parameter in self.parameters()]
        if not (made := self._made) or made[0] != key:
            made = self._made = key, make()
        return made[1]


def _grouped(goals: Array) -> tuple[Array, Array, Array]:
    """The distinct goals, an order of the rows that puts each one's together, and how many each has."""
    order = np.lexsort(goals.T)
    ordered = goals[order]
    starts = np.flatnonzero(np.append(True, (ordered[1:] != ordered[:-1]).any(1)))
    return ordered[starts], order, np.diff(starts, append=len(goals))


def _products(values: Tensor, codes: Tensor) -> Tensor:
    return (values[:, :, None] * codes[:, None]).flatten(1)


class _Bilinear(torch.autograd.Function):
    """`_products(values, codes) @ basis.T`. Autograd would keep every product, and memory is the bottleneck."""

    @staticmethod
    def forward(ctx: Any, values: Tensor, codes: Tensor, basis: Tensor) -> Tensor:
        ctx.save_for_backward(values, codes, basis)
        parts = zip(values.split(_ROWS), codes.split(_ROWS), strict=True)
        return torch.cat([functional.linear(_products(*part), basis) for part in parts])

    @staticmethod
    def backward(ctx: Any, *output_slopes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """In operations that autograd can follow, since GAIL's penalty needs a second derivative."""
        *inputs, basis = ctx.saved_tensors
        of_values, of_codes, of_basis = [], [], torch.zeros_like(basis)
        for values, codes, slopes in zip(*(each.split(_ROWS) for each in (*inputs, *output_slopes)), strict=True):
            of_products = (slopes @ basis).unflatten(1, (values.shape[1], codes.shape[1]))
            of_values.append(torch.bmm(codes[:, None], of_products.transpose(1, 2))[:, 0])
            of_codes.append(torch.bmm(values[:, None], of_products)[:, 0])
            of_basis.addmm_(slopes.T, _products(values, codes))
        return torch.cat(of_values), torch.cat(of_codes), of_basis

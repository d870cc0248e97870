"""The dense network that actors, critics and discriminators are made of."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from playfield.config.schema import NetworkSettings
from playfield.nets.graph import Graph


class _Activation(NamedTuple):
    forward: Callable[[Tensor], Tensor]
    write: Callable[[Graph, str], str]


_ACTIVATIONS = {
    "swish": _Activation(functional.silu, lambda graph, values: graph.add("Mul", values, graph.add("Sigmoid", values))),
    "relu": _Activation(torch.relu_, lambda graph, values: graph.add("Relu", values)),
    "tanh": _Activation(torch.tanh_, lambda graph, values: graph.add("Tanh", values)),
}


def layer_sizes(inputs: int, settings: NetworkSettings, outputs: int) -> list[tuple[int, int]]:
    """The (inputs, outputs) of each layer."""
    return list(itertools.pairwise([inputs, *[settings.hidden_units] * max(settings.num_layers, 1), outputs]))


class Dense(nn.Module):
    """Weights start as ML-Agents' do: normal with deviation gain / sqrt(inputs), with a gain for each output."""

    def __init__(self, inputs: int, gains: Sequence[float], generator: torch.Generator | None) -> None:
        super().__init__()
        weight = torch.randn(len(gains), inputs, generator=generator) * torch.tensor(gains)[:, None]
        self.weight = nn.Parameter(weight / max(inputs, 1) ** 0.5)
        self.bias = nn.Parameter(torch.zeros(len(gains)))

    def write(self, graph: Graph, values: str, outputs: slice = slice(None)) -> str:
        return graph.add("Gemm", values, self.weight[outputs], self.bias[outputs], transB=1)


class Perceptron(nn.Module):
    """From [batch, inputs] to [outputs, batch].

    The outputs come first because what follows (softmax, sums over an action's parts) reduces over a few of them,
    which PyTorch vectorises only when the batch is the inner axis.
    """

    def __init__(
        self, inputs: int, settings: NetworkSettings, gains: Sequence[float], generator: torch.Generator | None = None
    ) -> None:
        super().__init__()
        *hidden, (width, _) = layer_sizes(inputs, settings, len(gains))
        self.activation = settings.activation
        self.hidden = nn.ModuleList(Dense(size, [1.0] * units, generator) for size, units in hidden)
        self.output = Dense(width, gains, generator)

    def forward(self, values: Tensor) -> Tensor:
        """Hidden layers work in the precision of `values`; the outputs are always float32."""
        activate, dtype = _ACTIVATIONS[self.activation].forward, values.dtype
        for layer in cast(Iterable[Dense], self.hidden):
            values = activate(functional.linear(values, _as(layer.weight, dtype), _as(layer.bias, dtype)))
        output = self.output
        return torch.addmm(output.bias.unsqueeze(1), output.weight, _as(values, torch.float32).t())

    def write(self, graph: Graph, values: str, groups: Sequence[slice]) -> list[str]:
        """One [batch, outputs] value for each of the `groups` of outputs. Outputs in no group aren't written."""
        for layer in cast(Iterable[Dense], self.hidden):
            values = _ACTIVATIONS[self.activation].write(graph, layer.write(graph, values))
        return [self.output.write(graph, values, group) for group in groups]


def _as(values: Tensor, dtype: torch.dtype) -> Tensor:
    """Even a cast that does nothing would hand the GIL to another thread, and wait to get it back."""
    return values if values.dtype == dtype else values.to(dtype)

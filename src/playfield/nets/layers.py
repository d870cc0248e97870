"""The dense network that actors, critics and discriminators are made of."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from playfield.config.schema import NetworkSettings

_ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "swish": functional.silu,
    "relu": torch.relu_,
    "tanh": torch.tanh_,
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
        activate, dtype = _ACTIVATIONS[self.activation], values.dtype
        for layer in cast(Iterable[Dense], self.hidden):
            values = activate(functional.linear(values, layer.weight.to(dtype), layer.bias.to(dtype)))
        return torch.addmm(self.output.bias[:, None], self.output.weight, values.float().T)

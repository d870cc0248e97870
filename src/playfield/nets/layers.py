"""The dense network that actors, critics and discriminators are made of."""

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple, cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from playfield.config.schema import NetworkSettings
from playfield.kit.compiling import compiled
from playfield.nets import dense
from playfield.nets.graph import Graph
from playfield.nets.transfers import sent
from playfield.spec.steps import Array

Gradients = Mapping[nn.Parameter, Tensor]  # where each parameter's gradient goes
_Views = tuple[tuple[Array, ...], tuple[Array, ...]]
_MOST_COMPILED_LAYERS = 8  # each depth is compiled apart
_NORM_EPSILON = 1e-5
kernel: Callable[[Any], Any] = cache(compiled)


class Activation(NamedTuple):
    forward: Callable[[Tensor], Tensor]
    write: Callable[[Graph, str], str]


ACTIVATIONS = {
    "swish": Activation(functional.silu, lambda graph, values: graph.add("Mul", values, graph.add("Sigmoid", values))),
    "relu": Activation(torch.relu_, lambda graph, values: graph.add("Relu", values)),
    "tanh": Activation(torch.tanh_, lambda graph, values: graph.add("Tanh", values)),
    "linear": Activation(lambda values: values, lambda graph, values: values),
}


def layer_sizes(inputs: int, settings: NetworkSettings, outputs: int) -> list[tuple[int, int]]:
    """The (inputs, outputs) of each layer."""
    return list(itertools.pairwise([inputs, *settings.widths, outputs]))


class Dense(nn.Module):
    """Weights start as ML-Agents' do: normal with deviation gain / sqrt(inputs), with a gain for each output."""

    def __init__(self, inputs: int, gains: Sequence[float], generator: torch.Generator | None) -> None:
        super().__init__()
        weight = torch.randn(len(gains), inputs, generator=generator) * torch.tensor(gains)[:, None]
        self.weight = nn.Parameter(weight / max(inputs, 1) ** 0.5)
        self.bias = nn.Parameter(torch.zeros(len(gains)))
        self._kept: tuple[object, tuple[Tensor, Tensor]] | None = None

    def forward(self, values: Tensor) -> Tensor:
        """In the precision of `values`."""
        if values.dtype == torch.float32:
            return functional.linear(values, self.weight, self.bias)
        return functional.linear(values, *self.prepared(values.dtype, self.get_parameter, "weight"))

    def prepared(self, dtype: torch.dtype, arrange: Callable[..., Tensor], *how: object) -> tuple[Tensor, Tensor]:
        """The weights, as `arrange(*how)` gives them, and the biases. For acting they are kept until either changes."""
        weight, bias = self.weight, self.bias
        # Inference tensors have no version, and a CUDA graph would go on reading what was kept.
        if torch.is_grad_enabled() or weight.is_inference() or weight.is_cuda:
            return as_type(arrange(*how), dtype), as_type(bias, dtype)
        key = dtype, how, weight.data_ptr(), weight._version, bias._version
        if not self._kept or self._kept[0] != key:
            self._kept = key, (as_type(arrange(*how).detach(), dtype), as_type(bias.detach(), dtype))
        return self._kept[1]

    def write(self, graph: Graph, values: str, outputs: slice = slice(None)) -> str:
        return graph.add("Gemm", values, self.weight[outputs], self.bias[outputs], transB=1)

    def write_for_each(self, graph: Graph, entities: str, outputs: slice = slice(None)) -> str:
        """Of [batch, n, inputs], which Gemm doesn't take."""
        return graph.add("Add", graph.add("MatMul", entities, self.weight[outputs].T), self.bias[outputs])


class Perceptron(nn.Module):
    """From [batch, inputs] to [outputs, batch].

    The outputs come first because what follows (softmax, sums over an action's parts) reduces over a few of them,
    which PyTorch vectorises only when the batch is the inner axis.
    """

    def __init__(
        self,
        inputs: int,
        settings: NetworkSettings,
        gains: Sequence[float],
        generator: torch.Generator | None = None,
        last_width: int | None = None,
    ) -> None:
        """`last_width` is what the output layer reads, if a subclass puts a layer of its own before it."""
        super().__init__()
        *hidden, (width, _) = layer_sizes(inputs, settings, len(gains))
        self.activation = settings.activation
        self.hidden = nn.ModuleList(Dense(size, [1.0] * units, generator) for size, units in hidden)
        self.output = Dense(last_width or width, gains, generator)
        # Looking a parameter up through its modules takes as long as a small tensor operation.
        self._weights, self._biases = list(self.parameters())[::2], list(self.parameters())[1::2]
        self._views: dict[int, _Views] = {}
        self._compiles = len(set(settings.widths)) == 1 and len(self._weights) <= _MOST_COMPILED_LAYERS

    def forward(self, values: Tensor) -> Tensor:
        """Hidden layers work in the precision of `values`; the outputs are always float32."""
        return self._through_output(self._through_hidden(values))

    def _through_hidden(self, values: Tensor) -> Tensor:
        activate = ACTIVATIONS[self.activation].forward
        for layer in cast(Iterable[Dense], self.hidden):
            values = activate(layer.forward(values))
        return values

    def _through_output(self, values: Tensor) -> Tensor:
        output = self.output
        return torch.addmm(output.bias.unsqueeze(1), output.weight, as_type(values, torch.float32).t())

    def run(self, values: Tensor, *others: Tensor) -> tuple[Array, Callable[[Gradients], None]]:
        """The outputs, and a function that writes the gradients once the outputs have been overwritten with theirs."""
        if self._can_compile(values, others):
            return self._run_compiled(values.numpy())
        return self._traced(self.forward(values, *others))

    def _can_compile(self, values: Tensor, others: Sequence[Tensor]) -> bool:
        return self._compiles and not others and values.is_cpu and values.dtype == torch.float32

    def _traced(self, outputs: Tensor) -> tuple[Array, Callable[[Gradients], None]]:
        array = outputs.numpy(force=True)

        def backward(gradients: Gradients) -> None:
            parameters = list(self.parameters())
            found = torch.autograd.grad(outputs, parameters, torch.as_tensor(array, device=outputs.device))
            torch._foreach_copy_([gradients[parameter] for parameter in parameters], list(found))

        return array, backward

    def _run_compiled(self, inputs: Array) -> tuple[Array, Callable[[Gradients], None]]:
        weights, biases = self._as_arrays(lambda parameter: parameter)
        activation = dense.ACTIVATIONS.index(self.activation)
        outputs, hidden = kernel(dense.forward)(weights, biases, activation, inputs)

        def backward(gradients: Gradients) -> None:
            targets = self._as_arrays(gradients.__getitem__)
            kernel(dense.backward)(weights, activation, inputs, hidden, outputs, *targets)

        return outputs, backward

    def _as_arrays(self, tensor_of: Callable[[nn.Parameter], Tensor]) -> _Views:
        """Views of a tensor for each weight and bias. Kept by address, since an optimiser moves the parameters."""
        address = tensor_of(self._biases[-1]).data_ptr()
        if address not in self._views:
            weights, biases = (
                [tensor_of(each).detach().numpy() for each in kind] for kind in (self._weights, self._biases)
            )
            self._views[address] = tuple(weights), tuple(biases)
        return self._views[address]

    def write(self, graph: Graph, values: str, groups: Sequence[slice]) -> list[str]:
        """One [batch, outputs] value for each of the `groups` of outputs. Outputs in no group aren't written."""
        values = self._write_hidden(graph, values)
        return [self.output.write(graph, values, group) for group in groups]

    def _write_hidden(self, graph: Graph, values: str) -> str:
        for layer in cast(Iterable[Dense], self.hidden):
            values = ACTIVATIONS[self.activation].write(graph, layer.write(graph, values))
        return values


def layer_norm(values: Tensor) -> Tensor:
    """Over the last axis, with no weights of its own."""
    return functional.layer_norm(values, values.shape[-1:], eps=_NORM_EPSILON)


def write_layer_norm(graph: Graph, values: str, axis: int) -> str:
    deviations = graph.add("Sub", values, graph.add("ReduceMean", values, axes=[axis], keepdims=1))
    variance = graph.add("ReduceMean", graph.add("Mul", deviations, deviations), axes=[axis], keepdims=1)
    return graph.add("Div", deviations, graph.add("Sqrt", graph.add("Add", variance, _NORM_EPSILON)))


def as_type(values: Tensor, dtype: torch.dtype) -> Tensor:
    """Even a cast that does nothing would hand the GIL to another thread, and wait to get it back."""
    return values if values.dtype == dtype else values.to(dtype)


def take_rows(column: Tensor, rows: Array | Tensor | slice) -> Tensor:
    if isinstance(rows, slice):
        return column[rows]
    return column.index_select(0, rows if isinstance(rows, Tensor) else sent(rows, column.device))

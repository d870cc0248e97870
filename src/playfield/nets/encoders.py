"""Encoders of images [batch, height, width, channels], each layer with its ONNX beside it.

Everything stays channels-last, in which a processor's convolutions are fastest. A kernel is stored as a matrix in that
order, so it needs no copy and Muon can treat it as any other layer.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple, cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from playfield.config.schema import NetworkSettings
from playfield.nets.graph import Graph
from playfield.nets.layers import ACTIVATIONS, Activation, Dense
from playfield.nets.pixels import as_blocks
from playfield.spec.behavior import Sensor
from playfield.spec.errors import PlayfieldError

Shape = tuple[int, int, int]  # height, width, channels

# ML-Agents' encoders: each convolution's filters, kernel and stride.
_CONVOLUTIONS = {
    "simple": [[16, 8, 4], [32, 4, 2]],
    "nature_cnn": [[32, 8, 4], [64, 4, 2], [64, 3, 1]],
    "match3": [[35, 3, 1], [144, 3, 1]],
    "fully_connected": [],
}
_RESNET_FILTERS, _BLOCKS = (16, 32, 32), 2
_POOL, _POOL_STRIDE = 3, 2
_GAIN = math.sqrt(2)


def _leaky(leak: float) -> Activation:
    return Activation(
        lambda values: functional.leaky_relu_(values, leak), lambda graph, x: graph.add("LeakyRelu", x, alpha=leak)
    )


_LEAKY, _VERY_LEAKY = _leaky(0.01), _leaky(0.3)  # with the first, an auto-encoder's narrow layers die
_SIGMOID = Activation(torch.sigmoid, lambda graph, values: graph.add("Sigmoid", values))
_SWISH = ACTIVATIONS["swish"]


class Layer(NamedTuple):
    """A convolution's place in an encoder."""

    before: Shape
    after: Shape
    kernel: int
    stride: int = 1
    padding: int = 0

    @property
    def weights(self) -> int:
        return self.kernel**2 * self.before[2] * self.after[2]


class EncoderPlan:
    """An encoder's sizes, which are known before anything is allocated."""

    def __init__(self, sensor: Sensor, settings: NetworkSettings) -> None:
        self.shape = self.last = cast(Shape, sensor.shape)
        self.is_resnet = settings.convolutions is None and settings.vis_encode_type == "resnet"
        self.layers: list[Layer] = []
        self.size = settings.autoencoder.latents if settings.autoencoder else settings.hidden_units
        if self.is_resnet:
            for filters in _RESNET_FILTERS:
                self._add(filters, 3, padding=1)
                self.last = _shrunk(self.last, filters, _POOL, _POOL_STRIDE)
                for _ in range(2 * _BLOCKS):
                    self._add(filters, 3, padding=1)
        else:
            given = settings.convolutions
            for filters, kernel, stride in _CONVOLUTIONS[settings.vis_encode_type] if given is None else given:
                self._add(filters, kernel, stride)
        if not all(self.last):
            which = "these convolutions" if settings.convolutions else f"vis_encode_type {settings.vis_encode_type}"
            raise PlayfieldError(
                f"'{sensor.name}' is {self.shape[0]} x {self.shape[1]}, too small for {which}. The smallest side is "
                "36 for nature_cnn, 20 for simple, 15 for resnet, 5 for match3 and 1 for fully_connected."
            )
        if settings.autoencoder and sensor.is_raw:
            raise PlayfieldError(f"network_settings.autoencoder needs pixels, and '{sensor.name}' is uncompressed.")
        dense = math.prod(self.last) * self.size
        self.weights = dense + sum(layer.weights for layer in self.layers)
        self.multiplications = dense + sum(layer.weights * math.prod(layer.after[:2]) for layer in self.layers)

    def _add(self, filters: int, kernel: int, stride: int = 1, padding: int = 0) -> None:
        after = _shrunk(self.last, filters, kernel - 2 * padding, stride)
        self.layers.append(Layer(self.last, after, kernel, stride, padding))
        self.last = after


def _shrunk(shape: Shape, filters: int, kernel: int, stride: int) -> Shape:
    height, width = (max((side - kernel) // stride + 1, 0) for side in shape[:2])
    return height, width, filters


class Convolution(Dense):
    def __init__(self, layer: Layer, generator: torch.Generator | None, gain: float = _GAIN) -> None:
        super().__init__(layer.weights // layer.after[2], [gain] * layer.after[2], generator)
        self.layer = layer

    def kernels(self, scale: float = 1.0, block: int = 1) -> Tensor:
        """[filters, channels, kernel, kernel], channels-last in memory, for an image `as_blocks` of this side."""
        weight, side = self.weight if scale == 1 else self.weight * scale, self.layer.kernel // block
        if block > 1:
            weight = weight.view(len(weight), side, block, side, -1).transpose(2, 3)
        return weight.reshape(len(weight), side, side, -1).permute(0, 3, 1, 2)

    def forward(self, values: Tensor, scale: float = 1.0, block: int = 1) -> Tensor:
        """Of `values` x `scale`. Scaling the weights instead saves a pass over the image."""
        kernels, bias = self.prepared(values.dtype, self.kernels, scale, block)
        return functional.conv2d(values, kernels, bias, self.layer.stride // block, self.layer.padding)

    def write_convolution(self, graph: Graph, values: str) -> str:
        _, _, kernel, stride, padding = self.layer
        sizes = {"kernel_shape": [kernel] * 2, "strides": [stride] * 2, "pads": [padding] * 4, "dilations": [1, 1]}
        return graph.add("Conv", values, self.kernels().contiguous(), self.bias, group=1, **sizes)


class ImageEncoder(nn.Module):
    centre: Tensor | None  # taken from a code of sigmoids

    def __init__(self, sensor: Sensor, settings: NetworkSettings, generator: torch.Generator | None) -> None:
        super().__init__()
        self.plan = plan = EncoderPlan(sensor, settings)
        self._white, level = sensor.white, sensor.white / 255
        self.zero = 128 * level if settings.center_pixels else 0.0
        self.scale = 1 / (64 * level) if settings.center_pixels else 1 / sensor.white
        gain = 3**-0.5 if plan.is_resnet else _GAIN  # PyTorch's default, or each residual block would grow the values
        self.convolutions = nn.ModuleList(Convolution(layer, generator, gain) for layer in plan.layers)
        self.dense = Dense(math.prod(plan.last), [1.0 if settings.autoencoder else _GAIN] * plan.size, generator)
        self.activation = _VERY_LEAKY if settings.autoencoder else _LEAKY
        self._finish = ACTIVATIONS["relu"] if plan.is_resnet else _LEAKY
        is_squashed = settings.autoencoder and settings.autoencoder.sigmoid
        if settings.autoencoder:
            self._finish = _SIGMOID if is_squashed else ACTIVATIONS["linear"]
        self.register_buffer("centre", torch.zeros(1, plan.size) if is_squashed else None)

    def forward(self, images: Tensor, dtype: torch.dtype) -> Tensor:
        """[batch, size], in this precision."""
        layers, block = list(cast(Iterable[Convolution], self.convolutions)), 1
        if images.dtype == torch.uint8 and dtype == torch.bfloat16:
            block = math.gcd(layers[0].layer.kernel, layers[0].layer.stride) if layers else 1
            values = as_blocks(images, block, round(self.zero))
        else:
            values = images.to(dtype) - self.zero if self.zero else images.to(dtype)
        values = values.permute(0, 3, 1, 2)
        if self.plan.is_resnet:
            values = _resnet(values * self.scale, layers)
        elif layers:
            values = self.activation.forward(layers[0].forward(values, self.scale, block))
            for layer in layers[1:]:
                values = self.activation.forward(layer.forward(values))
        else:
            values = values * self.scale
        code = self._finish.forward(self.dense.forward(values.permute(0, 2, 3, 1).flatten(1)))
        return code if self.centre is None else code - self.centre.to(dtype)

    def write(self, graph: Graph, values: str) -> str:
        """`values` are as Unity gives them: [batch, channels, height, width], from 0 to 1."""
        if self.zero:
            values = graph.add("Sub", graph.add("Mul", values, self._white * self.scale), self.zero * self.scale)
        layers = list(cast(Iterable[Convolution], self.convolutions))
        if self.plan.is_resnet:
            values = _write_resnet(graph, values, layers)
        else:
            for layer in layers:
                values = self.activation.write(graph, layer.write_convolution(graph, values))
        channels_first = self.dense.weight.view(-1, *self.plan.last).permute(0, 3, 1, 2).flatten(1)
        values = graph.add("Reshape", values, np.array([-1, channels_first.shape[1]]))
        code = self._finish.write(graph, graph.add("Gemm", values, channels_first, self.dense.bias, transB=1))
        return code if self.centre is None else graph.add("Sub", code, self.centre)


def _resnet(values: Tensor, layers: list[Convolution]) -> Tensor:
    remaining, swish = iter(layers), _SWISH.forward
    for entry in remaining:
        values = functional.max_pool2d(entry.forward(values), _POOL, _POOL_STRIDE)
        for _ in range(_BLOCKS):
            change = values
            for layer in (next(remaining), next(remaining)):
                change = layer.forward(swish(change))
            values = values + change
    return swish(values)


def _write_resnet(graph: Graph, values: str, layers: list[Convolution]) -> str:
    remaining, pool = iter(layers), {"kernel_shape": [_POOL] * 2, "strides": [_POOL_STRIDE] * 2, "pads": [0] * 4}
    for entry in remaining:
        values = graph.add("MaxPool", entry.write_convolution(graph, values), **pool)
        for _ in range(_BLOCKS):
            change = values
            for layer in (next(remaining), next(remaining)):
                change = layer.write_convolution(graph, _SWISH.write(graph, change))
            values = graph.add("Add", values, change)
    return _SWISH.write(graph, values)

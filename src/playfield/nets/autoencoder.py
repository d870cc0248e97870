"""An image encoder with its mirror image behind it, which learns to turn the code back into the picture."""

import math
from collections.abc import Iterable
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from playfield.nets.encoders import Convolution, ImageEncoder, Layer
from playfield.nets.layers import Dense


class _Transposed(Convolution):
    """Goes back from a layer's `after` to its `before`."""

    def __init__(self, layer: Layer, generator: torch.Generator, is_last: bool) -> None:
        # Each output sums (kernel / stride)^2 x filters values, where the forward layer sums kernel^2 x channels.
        gain = layer.stride * math.sqrt(layer.before[2] / layer.after[2]) * (0.1 if is_last else math.sqrt(2))
        super().__init__(layer, generator, gain)
        self.bias = nn.Parameter(torch.zeros(layer.before[2]))
        self._uncovered = [(side - layer.kernel) % layer.stride for side in layer.before[:2]]

    def backwards(self, values: Tensor) -> Tensor:
        kernels, bias = self.prepared(values.dtype, self.kernels)
        return functional.conv_transpose2d(values, kernels, bias, self.layer.stride, output_padding=self._uncovered)


class Autoencoder(nn.Module):
    """It learns how an image differs from the `typical` one, so no code is spent on what never changes."""

    typical: Tensor

    def __init__(self, encoder: ImageEncoder, typical: Tensor, generator: torch.Generator) -> None:
        super().__init__()
        plan, self.encoder = encoder.plan, encoder
        self.register_buffer("typical", typical)
        self.dense = Dense(plan.size, [1.0 if plan.layers else 0.1] * math.prod(plan.last), generator)
        self.mirrored = nn.ModuleList(
            _Transposed(layer, generator, is_last=layer is plan.layers[0]) for layer in reversed(plan.layers)
        )

    def forward(self, images: Tensor, dtype: torch.dtype) -> Tensor:
        """The reconstructions, from 0 to 1 where the images are from 0 to 255."""
        values = self.dense.forward(self.encoder.forward(images, dtype))
        values = values.view(-1, *self.encoder.plan.last).permute(0, 3, 1, 2)
        for number, layer in enumerate(cast(Iterable[_Transposed], self.mirrored)):
            values = layer.backwards(self.encoder.activation.forward(values) if number else values)
        return values.permute(0, 2, 3, 1) + self.typical.to(dtype)

"""A perceptron with an encoder in front for each image: the body of an actor, a critic or a discriminator."""

from collections.abc import Iterable, Sequence
from typing import cast

import torch
from torch import Tensor, nn

from playfield.config.schema import NetworkSettings
from playfield.nets.encoders import EncoderPlan, ImageEncoder
from playfield.nets.layers import Perceptron
from playfield.spec.behavior import Sensor


class Tower(Perceptron):
    """It reads `inputs` values, followed by the code of each of the `images`."""

    def __init__(
        self,
        inputs: int,
        images: Sequence[Sensor],
        settings: NetworkSettings,
        gains: Sequence[float],
        generator: torch.Generator | None = None,
    ) -> None:
        codes = sum(EncoderPlan(sensor, settings).size for sensor in images)
        super().__init__(inputs + codes, settings, gains, generator)
        self.encoders = nn.ModuleList(ImageEncoder(sensor, settings, generator) for sensor in images)

    @property
    def image_encoders(self) -> list[ImageEncoder]:
        return list(cast(Iterable[ImageEncoder], self.encoders))

    def forward(self, values: Tensor, *images: Tensor) -> Tensor:
        return super().forward(self.encode(values, *images) if images else values)

    def encode(self, values: Tensor, *images: Tensor) -> Tensor:
        """What the perceptron reads, in the precision of `values`."""
        codes = [encoder.forward(each, values.dtype) for encoder, each in zip(self.image_encoders, images, strict=True)]
        return codes[0] if len(codes) == 1 and not values.shape[1] else torch.cat([values, *codes], 1)

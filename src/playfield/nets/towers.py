"""A perceptron with an encoder in front for each image: the body of an actor, a critic or a discriminator."""

from collections.abc import Callable, Iterable, Sequence
from typing import cast

import torch
from torch import Tensor, nn

from playfield.config.network import MemorySettings, NetworkSettings
from playfield.nets.encoders import EncoderPlan, ImageEncoder
from playfield.nets.graph import Graph
from playfield.nets.layers import Gradients, Perceptron
from playfield.nets.memory import Memory, Recall
from playfield.spec.behavior import Sensor
from playfield.spec.steps import Array


class Tower(Perceptron):
    """It reads `inputs` values, followed by the code of each of the `images`. Any `memory` follows its layers."""

    def __init__(
        self,
        inputs: int,
        images: Sequence[Sensor],
        settings: NetworkSettings,
        gains: Sequence[float],
        generator: torch.Generator | None = None,
        memory: MemorySettings | None = None,
    ) -> None:
        codes = sum(EncoderPlan(sensor, settings).size for sensor in images)
        super().__init__(inputs + codes, settings, gains, generator, memory.width if memory else None)
        self.encoders = nn.ModuleList(ImageEncoder(sensor, settings, generator) for sensor in images)
        self.memory = Memory([inputs + codes, *settings.widths][-1], memory, generator) if memory else None

    @property
    def image_encoders(self) -> list[ImageEncoder]:
        return list(cast(Iterable[ImageEncoder], self.encoders))

    def forward(self, values: Tensor, *images: Tensor, recall: Recall | None = None) -> Tensor:
        values = self._through_hidden(self.encode(values, *images) if images else values)
        return self._through_output(self.memory.forward(values, recall) if self.memory else values)

    def run(
        self, values: Tensor, *images: Tensor, recall: Recall | None = None
    ) -> tuple[Array, Callable[[Gradients], None]]:
        return (
            self._traced(self.forward(values, *images, recall=recall)) if self.memory else super().run(values, *images)
        )

    def encode(self, values: Tensor, *images: Tensor) -> Tensor:
        """What the perceptron reads, in the precision of `values`."""
        codes = [encoder.forward(each, values.dtype) for encoder, each in zip(self.image_encoders, images, strict=True)]
        return codes[0] if len(codes) == 1 and not values.shape[1] else torch.cat([values, *codes], 1)

    def _write_hidden(self, graph: Graph, values: str) -> str:
        values = super()._write_hidden(graph, values)
        return self.memory.write(graph, values) if self.memory else values

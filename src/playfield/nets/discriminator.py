"""GAIL's judge of whether a step was demonstrated."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from playfield.config.schema import NetworkSettings
from playfield.nets.layers import Dense
from playfield.nets.towers import Tower
from playfield.spec.behavior import Sensor

LATENTS = 128


class Discriminator(nn.Module):
    """With `variational`, it decides from a noisy code whose information the trainer limits (VAIL).

    Its features are `inputs` values, and then the pixels of the `images`, from 0 to 1.
    """

    def __init__(
        self,
        inputs: int,
        images: Sequence[Sensor],
        settings: NetworkSettings,
        variational: bool,
        generator: torch.Generator,
    ) -> None:
        super().__init__()
        self._images, self._sizes = images, [inputs, *(sensor.size for sensor in images)]
        self.body = Tower(inputs, images, settings, [0.1] * LATENTS if variational else [0.2], generator)
        self.decoder = Dense(LATENTS, [0.2], generator) if variational else None
        self.log_std = nn.Parameter(torch.zeros(LATENTS, 1)) if variational else None

    def forward(self, features: Tensor, noise: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The logits [batch] of "demonstrated", and the code's mean divergence from a standard normal.

        `noise` is [LATENTS, batch], for training a variational one.
        """
        values, *pixels = features.split(self._sizes, 1) if self._images else (features,)
        outputs = self.body(values, *(255 * p.view(-1, *s.shape) for p, s in zip(pixels, self._images, strict=True)))
        if self.decoder is None or self.log_std is None:
            return outputs[0], outputs.new_zeros(())
        std = self.log_std.exp()
        code = outputs if noise is None else torch.addcmul(outputs, std, noise)
        divergence = 0.5 * (outputs.square() + std.square() - 1 - 2 * self.log_std).sum(0).mean()
        return (self.decoder.weight @ code)[0] + self.decoder.bias, divergence

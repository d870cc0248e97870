"""GAIL's judge of whether a step was demonstrated."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from playfield.config.schema import NetworkSettings
from playfield.nets.layers import Dense
from playfield.nets.senses import Intake
from playfield.nets.towers import Tower
from playfield.spec.behavior import Sensor

LATENTS = 128


def flattened(others: Sequence[Tensor]) -> list[Tensor]:
    """A policy's images and sets as features, [batch, size] each, with pixels from 0 to 1."""
    return [each.flatten(1) / 255 if each.dtype == torch.uint8 else each.flatten(1) for each in others]


class Discriminator(nn.Module):
    """With `variational`, it decides from a noisy code whose information the trainer limits (VAIL).

    Its features are `inputs` values, and then what `flattened` makes of the `others`.
    """

    def __init__(
        self,
        inputs: int,
        others: Sequence[Sensor],
        settings: NetworkSettings,
        variational: bool,
        generator: torch.Generator,
        goal_columns: Sequence[slice] = (),
    ) -> None:
        super().__init__()
        self._others, self._sizes = others, [inputs, *(sensor.size for sensor in others)]
        intake = Intake(inputs, others, settings, goal_columns)
        self.body = Tower(intake, [0.1] * LATENTS if variational else [0.2], generator)
        self.decoder = Dense(LATENTS, [0.2], generator) if variational else None
        self.log_std = nn.Parameter(torch.zeros(LATENTS, 1)) if variational else None

    def forward(self, features: Tensor, noise: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The logits [batch] of "demonstrated", and the code's mean divergence from a standard normal.

        `noise` is [LATENTS, batch], for training a variational one.
        """
        values, *flat = features.split(self._sizes, 1) if self._others else (features,)
        others = (s.white * each.view(-1, *s.shape) for each, s in zip(flat, self._others, strict=True))
        outputs = self.body(values, *others)
        if self.decoder is None or self.log_std is None:
            return outputs[0], outputs.new_zeros(())
        std = self.log_std.exp()
        code = outputs if noise is None else torch.addcmul(outputs, std, noise)
        divergence = 0.5 * (outputs.square() + std.square() - 1 - 2 * self.log_std).sum(0).mean()
        return (self.decoder.weight @ code)[0] + self.decoder.bias, divergence

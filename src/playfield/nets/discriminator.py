"""GAIL's judge of whether a step was demonstrated."""

import torch
from torch import Tensor, nn

from playfield.config.schema import NetworkSettings
from playfield.nets.layers import Dense, Perceptron

LATENTS = 128


class Discriminator(nn.Module):
    """With `variational`, it decides from a noisy code whose information the trainer limits (VAIL)."""

    def __init__(self, inputs: int, settings: NetworkSettings, variational: bool, generator: torch.Generator) -> None:
        super().__init__()
        self.body = Perceptron(inputs, settings, [0.1] * LATENTS if variational else [0.2], generator)
        self.decoder = Dense(LATENTS, [0.2], generator) if variational else None
        self.log_std = nn.Parameter(torch.zeros(LATENTS, 1)) if variational else None

    def forward(self, features: Tensor, noise: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The logits [batch] of "demonstrated", and the code's mean divergence from a standard normal.

        `noise` is [LATENTS, batch], for training a variational one.
        """
        outputs = self.body(features)
        if self.decoder is None or self.log_std is None:
            return outputs[0], outputs.new_zeros(())
        std = self.log_std.exp()
        code = outputs if noise is None else torch.addcmul(outputs, std, noise)
        divergence = 0.5 * (outputs.square() + std.square() - 1 - 2 * self.log_std).sum(0).mean()
        return (self.decoder.weight @ code)[0] + self.decoder.bias, divergence

"""Standardise values by their running mean and variance."""

import torch
from torch import Tensor, nn

from playfield.nets.graph import Graph

CLIP = 5.0


class Normalizer(nn.Module):
    """Starts as ML-Agents' does, from one imagined sample of mean 0 and variance 1, so it needs no epsilon."""

    count: Tensor
    mean: Tensor
    variance: Tensor
    scale: Tensor
    shift: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("count", torch.ones((), dtype=torch.int64))
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("variance", torch.ones(size))
        self.register_buffer("scale", torch.ones(size), persistent=False)
        self.register_buffer("shift", torch.zeros(size), persistent=False)
        self.register_load_state_dict_post_hook(lambda module, _: module._derive())

    def forward(self, values: Tensor, out: Tensor | None = None) -> Tensor:
        return torch.addcmul(self.shift, values, self.scale, out=out).clamp_(-CLIP, CLIP)

    def write(self, graph: Graph, values: str) -> str:
        return graph.add(
            "Clip", graph.add("Add", graph.add("Mul", values, self.scale), self.shift), min=-CLIP, max=CLIP
        )

    def update(self, values: Tensor) -> None:
        """Take in a batch [n, size] (Chan's formula, about the current mean)."""
        self.count += len(values)
        share = len(values) / self.count
        deviations = values - self.mean
        drift = deviations.mean(0)
        spread = deviations.sub_(drift).square_().mean(0)
        self.mean += share * drift
        self.variance.lerp_(spread, share).add_(drift.square() * (share * (1 - share)))
        self._derive()

    def _derive(self) -> None:
        torch.rsqrt(self.variance, out=self.scale)
        torch.mul(self.mean, -self.scale, out=self.shift)

"""Standardise values by their running mean and variance."""

from collections.abc import Callable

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
    add_up: Callable[[Tensor], None] | None = None  # over several workers, which then all take in each one's batches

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
        deviations = values - self.mean
        if self.add_up:
            exact = deviations.double()
            sums = torch.cat([exact.new_full((1,), len(exact)), exact.sum(0), exact.square().sum(0)])
            self.add_up(sums)
            if count := int(sums[0]):
                drift, squares = (sums[1:] / count).chunk(2)
                self._take_in(count, drift.float(), (squares - drift.square()).clamp_(min=0).float())
        else:
            drift = deviations.mean(0)
            self._take_in(len(values), drift, deviations.sub_(drift).square_().mean(0))

    def _take_in(self, count: int, drift: Tensor, spread: Tensor) -> None:
        self.count += count
        share = count / self.count
        self.mean += share * drift
        self.variance.lerp_(spread, share).add_(drift.square() * (share * (1 - share)))
        self._derive()

    def _derive(self) -> None:
        torch.rsqrt(self.variance, out=self.scale)
        torch.mul(self.mean, -self.scale, out=self.shift)

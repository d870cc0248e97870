"""Parameters in one flat buffer, which a few operations can then change all at once."""

import itertools
from collections.abc import Sequence

import torch
from torch import Tensor, nn


class Follower:
    """Keeps a module's parameters at a moving average of the flat `leader`, from the same weights on."""

    def __init__(self, module: nn.Module, leader: Tensor) -> None:
        self._parameters, self._leader = list(module.parameters()), leader
        self._flat = flatten(self._parameters)
        self.follow(1.0)

    def follow(self, share: float) -> None:
        self._flat.lerp_(self._leader, share)
        torch.autograd.graph.increment_version(self._parameters)


def spans_of(parameters: Sequence[nn.Parameter]) -> dict[nn.Parameter, slice]:
    edges = itertools.accumulate((parameter.numel() for parameter in parameters), initial=0)
    return dict(zip(parameters, itertools.starmap(slice, itertools.pairwise(edges)), strict=True))


def flatten(parameters: Sequence[nn.Parameter]) -> Tensor:
    """Move them into one buffer."""
    flat = torch.cat([parameter.detach().reshape(-1) for parameter in parameters])
    for parameter, span in spans_of(parameters).items():
        parameter.data = flat[span].view_as(parameter)
    return flat

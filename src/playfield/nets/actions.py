"""Distributions over hybrid actions. An action's parts are its continuous values, then its choices: [parts, batch]."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from playfield.nets.graph import FLOAT, INT64, Graph
from playfield.nets.sampling import FORBIDDEN
from playfield.spec.behavior import ActionSpec
from playfield.spec.steps import Array


class Distribution(NamedTuple):
    """Independent Gaussians and categoricals. A kind that the behavior lacks is None."""

    mean: Tensor | None  # [continuous, batch]
    log_std: Tensor | None  # [continuous, 1]
    log_softmax: Tensor | None  # [branches, largest branch, batch]

    def mode(self) -> Tensor:
        parts = [self.mean, None if self.log_softmax is None else self.log_softmax.argmax(1).float()]
        return torch.cat([part for part in parts if part is not None])


class ActionHead(nn.Module):
    """Reads a network's outputs as a Distribution: means, then each branch's logits."""

    slots: Tensor | None

    def __init__(self, spec: ActionSpec, initial_std: float) -> None:
        super().__init__()
        self.spec = spec
        self.log_std = (
            nn.Parameter(torch.full((spec.continuous, 1), math.log(initial_std))) if spec.continuous else None
        )
        # Unequal branches are padded to the largest, so that one softmax serves them all.
        largest = max(spec.branches, default=0)
        slots = [branch * largest + choice for branch, size in enumerate(spec.branches) for choice in range(size)]
        self.register_buffer("slots", torch.tensor(slots) if len(set(spec.branches)) > 1 else None, persistent=False)

    @staticmethod
    def gains(spec: ActionSpec) -> list[float]:
        """For each output that it reads, how large its weights start."""
        return [0.2] * spec.continuous + [0.1] * sum(spec.branches)

    def forward(self, outputs: Tensor, masks: Tensor | None) -> Distribution:
        continuous, branches, batch = self.spec.continuous, self.spec.branches, outputs.shape[1]
        if not branches:
            return Distribution(outputs, self.log_std, None)
        logits = outputs[continuous:] if continuous else outputs
        if masks is not None:
            logits = torch.where(masks.T, logits, FORBIDDEN)
        if self.slots is not None:  # padding is less likely still than a masked choice, in case all are masked
            padding = logits.new_full((len(branches) * max(branches), batch), 2 * FORBIDDEN)
            logits = padding.index_copy(0, self.slots, logits)
        log_softmax = logits.reshape(len(branches), -1, batch).log_softmax(1)
        return Distribution(outputs[:continuous] if continuous else None, self.log_std, log_softmax)

    def groups(self) -> list[slice]:
        """The outputs that it reads together: the means if there are any, then each branch's logits."""
        return _slices([self.spec.continuous, *self.spec.branches])

    def write(self, graph: Graph, groups: list[str], action_range: Array, squash: bool, deterministic: bool) -> None:
        """Finish the graph with Unity's action outputs: sampled (unless `deterministic`), likeliest, and sizes."""
        if self.log_std is not None:
            _write_continuous(graph, groups[0], self.log_std, action_range, squash, deterministic)
        if branches := self.spec.branches:
            _write_discrete(graph, groups[-len(branches) :], branches, deterministic)


def _write_continuous(graph: Graph, mean: str, log_std: Tensor, limits: Array, squash: bool, exact: bool) -> None:
    sample = mean
    if not exact:
        noise = graph.add("Mul", graph.add("RandomNormalLike", mean, dtype=FLOAT), log_std.exp().T)
        sample = graph.add("Add", mean, noise)
    for name, value in (("continuous_actions", sample), ("deterministic_continuous_actions", mean)):
        scaled = graph.add("Div", value, limits[None])
        bounded = graph.add("Tanh", scaled) if squash else graph.add("Clip", scaled, min=-1.0, max=1.0)
        graph.output(name, bounded, len(log_std))
    graph.constant_output("continuous_action_output_shape", [len(log_std)])


def _write_discrete(graph: Graph, logits: list[str], branches: tuple[int, ...], exact: bool) -> None:
    masks, samples, modes = graph.input("action_masks", sum(branches)), [], []
    for branch, choices in zip(logits, _slices(branches), strict=True):
        allowed = graph.columns(masks, choices.start, choices.stop)
        penalty = graph.add("Mul", graph.add("Sub", allowed, 1.0), -FORBIDDEN)
        masked = graph.add("Add", graph.add("Mul", branch, allowed), penalty)
        if not exact:
            log_softmax = graph.add("Log", graph.add("Softmax", masked, axis=1))
            samples.append(graph.add("Multinomial", log_softmax, dtype=INT64, sample_size=1))
        modes.append(graph.add("ArgMax", masked, axis=1, keepdims=1))
    graph.output("discrete_actions", graph.join(samples or modes), len(branches), dtype=INT64)
    graph.output("deterministic_discrete_actions", graph.join(modes), len(branches), dtype=INT64)
    graph.constant_output("discrete_action_output_shape", [branches])


def _slices(sizes: Sequence[int]) -> list[slice]:
    """Consecutive slices of these sizes, without the empty ones."""
    return [slice(end - size, end) for size, end in zip(sizes, itertools.accumulate(sizes), strict=True) if size]

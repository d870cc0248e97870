"""Distributions over hybrid actions. An action's parts are its continuous values, then its choices: [parts, batch]."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from playfield.nets.graph import FLOAT, INT64, Graph
from playfield.nets.layers import kernel
from playfield.nets.sampling import FORBIDDEN, sample
from playfield.spec.behavior import ActionSpec
from playfield.spec.steps import Array

LOG_STD_RANGE = (-20.0, 2.0)  # of one that depends on the observation


class Distribution(NamedTuple):
    """Independent Gaussians and categoricals. A kind that the behavior lacks is None."""

    mean: Tensor | None  # [continuous, batch]
    log_std: Tensor | None  # [continuous, 1], or [continuous, batch] where it depends on the observation
    log_softmax: Tensor | None  # [branches, largest branch, batch]

    def mode(self) -> Tensor:
        parts = [self.mean, None if self.log_softmax is None else self.log_softmax.argmax(1).float()]
        return torch.cat([part for part in parts if part is not None])


class ActionHead(nn.Module):
    """Reads a network's outputs as a Distribution: means, each branch's logits, then any log-deviations."""

    slots: Tensor | None

    def __init__(self, spec: ActionSpec, initial_std: float, varying_std: bool = False) -> None:
        super().__init__()
        self.spec, self.std_outputs = spec, spec.continuous * varying_std
        is_free = spec.continuous and not varying_std
        self.log_std = nn.Parameter(torch.full((spec.continuous, 1), math.log(initial_std))) if is_free else None
        self.branches, self._zeros = np.array(spec.branches, np.int64), np.zeros(spec.continuous, np.float32)
        # Unequal branches are padded to the largest, so that one softmax serves them all.
        largest = max(spec.branches, default=0)
        slots = [branch * largest + choice for branch, size in enumerate(spec.branches) for choice in range(size)]
        self.register_buffer("slots", torch.tensor(slots) if len(set(spec.branches)) > 1 else None, persistent=False)

    @staticmethod
    def gains(spec: ActionSpec, varying_std: bool = False) -> list[float]:
        """For each output that it reads, how large its weights start."""
        return [0.2] * spec.continuous + [0.1] * sum(spec.branches) + [0.2] * spec.continuous * varying_std

    def forward(self, outputs: Tensor, masks: Tensor | None) -> Distribution:
        continuous, branches, batch = self.spec.continuous, self.spec.branches, outputs.shape[1]
        log_std: Tensor | None = self.log_std
        if self.std_outputs:
            outputs, log_std = outputs[:-continuous], outputs[-continuous:].clamp(*LOG_STD_RANGE)
        if not branches:
            return Distribution(outputs, log_std, None)
        logits = outputs[continuous:] if continuous else outputs
        if masks is not None:
            logits = torch.where(masks.T, logits, FORBIDDEN)
        if self.slots is not None:  # padding is less likely still than a masked choice, in case all are masked
            padding = logits.new_full((len(branches) * max(branches), batch), 2 * FORBIDDEN)
            logits = padding.index_copy(0, self.slots, logits)
        log_softmax = logits.reshape(len(branches), -1, batch).log_softmax(1)
        return Distribution(outputs[:continuous] if continuous else None, log_std, log_softmax)

    def groups(self) -> list[slice]:
        """The outputs that it reads together, without the kinds that it lacks."""
        return _slices([self.spec.continuous, *self.spec.branches, self.std_outputs])

    def draw(self, outputs: Array, masks: Array, noise: Array, chosen: Array) -> bool:
        """As `sampling.sample`. With deviations that vary, continuous actions get no true log-probability."""
        if count := self.std_outputs:
            first, noise = self.spec.continuous + sum(self.spec.branches), noise.copy()
            noise[:, :count] *= np.exp(outputs[first : first + count].T.clip(*LOG_STD_RANGE))
        return kernel(sample)(outputs, self.free_log_std, self.branches, masks, noise, chosen)

    @property
    def free_log_std(self) -> Array:
        """The log-deviations that are parameters, and 0 for those that are outputs."""
        return self._zeros if self.log_std is None else self.log_std.numpy(force=True).reshape(-1)

    def write(self, graph: Graph, groups: list[str], action_range: Array, squash: bool, deterministic: bool) -> None:
        """Finish the graph with Unity's action outputs: sampled (unless `deterministic`), likeliest, and sizes."""
        if self.spec.continuous:
            _write_continuous(
                graph, groups[0], None if deterministic else self._write_std(graph, groups), action_range, squash
            )
        if branches := self.spec.branches:
            _write_discrete(graph, groups[bool(self.spec.continuous) :][: len(branches)], branches, deterministic)

    def _write_std(self, graph: Graph, groups: list[str]) -> str | Tensor:
        if self.log_std is not None:
            return self.log_std.exp().T
        return graph.add("Exp", graph.add("Clip", groups[-1], min=LOG_STD_RANGE[0], max=LOG_STD_RANGE[1]))


def _write_continuous(graph: Graph, mean: str, std: str | Tensor | None, limits: Array, squash: bool) -> None:
    drawn = mean
    if std is not None:
        drawn = graph.add("Add", mean, graph.add("Mul", graph.add("RandomNormalLike", mean, dtype=FLOAT), std))
    for name, value in (("continuous_actions", drawn), ("deterministic_continuous_actions", mean)):
        scaled = graph.add("Div", value, limits[None])
        bounded = graph.add("Tanh", scaled) if squash else graph.add("Clip", scaled, min=-1.0, max=1.0)
        graph.output(name, bounded, len(limits))
    graph.constant_output("continuous_action_output_shape", [len(limits)])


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

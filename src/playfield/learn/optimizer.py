"""Adam and Muon on one flat buffer of parameters, with gradients computed on several threads.

`torch.optim` would take over a second to import (it loads the compiler), and several times as long a step on small
networks. The tests hold these to its results.
"""

import copy
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from playfield.config.schema import PPOSettings
from playfield.formats.archive import Tree
from playfield.kit.threads import map_slices
from playfield.learn.flat import flatten, spans_of
from playfield.learn.muon import deal_matrices, orthogonalize
from playfield.learn.peers import Peers
from playfield.nets.layers import Gradients, as_type, kernel
from playfield.nets.policy import Policy
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Array

MUON_SCALE = 0.2  # times the root of a matrix's longer side, it makes a step as large as Adam's
_BETA2, _EPSILON = 0.999, 1e-8
_MULTIPLIES_PER_THREAD = 8_000_000  # less takes about as long as waking a thread
_SMALL_SIDE = 128
_CACHED_WEIGHTS = 2**17  # Adam's passes over this many stay in the processor's cache

# For a slice of a minibatch: the loss to minimise and any figures to report, all as means.
Objective = Callable[[slice], Sequence[Tensor]]
# For a slice of a minibatch: write the gradients of its summed loss, and return the sums of any figures.
Differentiate = Callable[[slice, Gradients], Sequence[float]]


class DivergenceError(PlayfieldError):
    """The weights can no longer be trusted, so they must not replace saved ones."""


def require_finite_norm(norm: float) -> None:
    if not math.isfinite(norm):
        raise DivergenceError("Training diverged: the gradient isn't finite. Try a lower learning_rate.")


def rows_per_thread(multiplications: int) -> int:
    """The fewest rows worth a thread, when each takes this many."""
    return max(_MULTIPLIES_PER_THREAD // max(multiplications, 1), 16 if multiplications < 10**6 else 8)


def _adam(weights: Array, slopes: Array, mean: Array, square: Array, settings: Array) -> None:
    momentum, rate, epsilon = settings
    for i in range(len(weights)):
        mean[i] = slopes[i] + momentum * (mean[i] - slopes[i])
        square[i] += np.float32(1 - _BETA2) * (slopes[i] * slopes[i] - square[i])
        weights[i] -= rate * mean[i] / (np.sqrt(square[i]) + epsilon)


class Optimizer:
    """Adam. The `hidden` matrices alone decay, and with `muon` take Muon's steps, as large as Adam's."""

    def __init__(
        self,
        module: nn.Module,
        hidden: Sequence[nn.Parameter] = (),
        *,
        muon: bool = False,
        weight_decay: float = 0.0,
        momentum: float = 0.9,
        max_grad_norm: float | None = None,
        threads: int = 1,
        multiplications: int = 0,
        precision: torch.dtype = torch.float32,
        one_pass: bool = False,
    ) -> None:
        """`multiplications` are a sample's, where a convolution makes them more than the weights.

        Muon works in `precision` on large matrices, where it would otherwise take as long as the gradient.
        `one_pass` compiles plain Adam on a CPU, for steps on so few rows that it matters. It rounds differently.
        """
        self._precision = precision
        self._muon, self._weight_decay = muon, weight_decay
        self._momentum, self._max_grad_norm, self._threads = momentum, max_grad_norm, threads
        self._parameters = list(module.parameters())
        self._flat, self._spans = flatten(self._parameters), spans_of(self._parameters)
        self._one_pass = one_pass and self._flat.is_cpu and not muon
        self._fewest_rows = rows_per_thread(3 * max(len(self._flat), multiplications))
        self._matrices = [(self._spans[matrix], matrix.shape) for matrix in hidden]
        self._left_to_muon = torch.zeros_like(self._flat if muon else self._flat[:0])
        for span, _ in self._matrices:
            self._left_to_muon[span] = math.inf  # added to a deviation, it makes Adam's step nothing
        self._buffers: dict[int, tuple[Tensor, Gradients]] = {}  # a thread's gradient, flat and by parameter
        self.peers: Peers | None = None  # with whom each step is taken, on all their rows together
        self._forget()

    def twin(self, part: nn.Module | None = None) -> Self:
        """An optimiser with moments of its own: of the same parameters, or with plain Adam of a `part` of them."""
        twin = copy.copy(self)
        if part is not None:
            assert not self._matrices
            twin._parameters, twin._flat, twin._buffers = list(part.parameters()), self.weights_in(part), {}
            twin._spans = spans_of(twin._parameters)
        twin._forget()
        return twin

    def weights_in(self, part: nn.Module) -> Tensor:
        """A flat view of a submodule's parameters."""
        spans = [self._spans[parameter] for parameter in part.parameters()]
        return self._flat[spans[0].start : spans[-1].stop]

    def minimize(self, objective: Objective, count: int, rate: float, fewest_rows: int = 1) -> Array:
        """`descend`, with gradients from autograd."""

        def differentiate(rows: slice, gradients: Gradients) -> list[float]:
            sums = torch.stack(list(objective(rows))) * (rows.stop - rows.start)
            found = torch.autograd.grad(sums[0], self._parameters, materialize_grads=True)
            torch._foreach_copy_(list(gradients.values()), list(found))
            return sums.tolist()

        return self.descend(differentiate, count, rate, fewest_rows)

    def descend(self, differentiate: Differentiate, count: int, rate: float, fewest_rows: int = 1) -> Array:
        """Take one step on `count` rows, of which a thread gets `fewest_rows` or more. Returns the figures' means."""
        free = itertools.count()

        def work(rows: slice) -> tuple[Tensor, Sequence[float]]:
            flat, gradients = self._buffer(next(free))
            return flat, differentiate(rows, gradients)

        (gradient, figures), *others = map_slices(work, count, self._threads, max(self._fewest_rows, fewest_rows))
        for its_gradient, its_figures in others:
            gradient += its_gradient
            figures = np.add(figures, its_figures).tolist()
        if self.peers:
            sums = torch.cat([gradient, torch.tensor([count, *figures], dtype=gradient.dtype)])
            self.peers.add_up(sums)
            gradient, (count, *figures) = sums[: len(gradient)], sums[len(gradient) :].tolist()
        self._step(gradient.div_(count), rate)
        return np.divide(figures, count)

    def snapshot(self) -> Tree:
        moments = {"mean": self._mean, "square": self._square}
        return {"steps": self._steps} | {name: values.numpy(force=True).copy() for name, values in moments.items()}

    def restore(self, snapshot: Tree) -> None:
        self._steps = snapshot["steps"]
        self._mean.copy_(torch.tensor(snapshot["mean"]))
        self._square.copy_(torch.tensor(snapshot["square"]))

    def _buffer(self, number: int) -> tuple[Tensor, Gradients]:
        if number not in self._buffers:
            flat = torch.zeros_like(self._flat)
            self._buffers[number] = flat, {each: flat[span].view_as(each) for each, span in self._spans.items()}
        return self._buffers[number]

    def _forget(self) -> None:
        self._steps, self._mean, self._square = 0, torch.zeros_like(self._flat), torch.zeros_like(self._flat)

    def _step(self, gradient: Tensor, rate: float) -> None:
        norm = math.sqrt(gradient.dot(gradient))
        require_finite_norm(norm)
        if self._max_grad_norm and norm > self._max_grad_norm:
            gradient *= self._max_grad_norm / norm
        corrected_rate, epsilon = self._count_step(rate)

        def adam_steps(part: slice) -> None:
            for piece in range(part.start, part.stop):
                span = slice(piece * _CACHED_WEIGHTS, (piece + 1) * _CACHED_WEIGHTS)
                self._flat[span].addcdiv_(*self._move_moments(gradient, span, epsilon), value=-corrected_rate)

        def compiled_steps(part: slice) -> None:
            span = slice(part.start * _CACHED_WEIGHTS, part.stop * _CACHED_WEIGHTS)
            arrays = (each.numpy()[span] for each in (self._flat, gradient, self._mean, self._square))
            kernel(_adam)(*arrays, np.array([self._momentum, corrected_rate, epsilon], np.float32))

        for span, _ in self._matrices if self._weight_decay else ():
            self._flat[span] *= 1 - rate * self._weight_decay
        pieces = -(-len(self._flat) // _CACHED_WEIGHTS)
        map_slices(compiled_steps if self._one_pass else adam_steps, pieces, self._threads, smallest=2)
        if self._muon:
            self._muon_steps(gradient, rate)
        torch.autograd.graph.increment_version(self._parameters)  # they don't know that the flat buffer is theirs

    def _muon_steps(self, gradient: Tensor, rate: float) -> None:
        """Peers step some of the matrices each, and hand them round."""
        peers, matrices = self.peers, self._matrices
        hands = deal_matrices([shape for _, shape in matrices], peers.count) if peers else {}
        own = [matrices[number] for number in hands.get(peers.rank, ())] if peers and hands else matrices

        def orthogonal_steps(part: slice) -> None:
            for span, shape in own[part]:
                size = rate * MUON_SCALE * math.sqrt(max(shape))
                self._flat[span].view(shape).sub_(self._orthogonal(gradient, span, shape), alpha=size)

        map_slices(orthogonal_steps, len(own), self._threads)
        if peers and hands:
            peers.spread({rank: [self._flat[matrices[number][0]] for number in hand] for rank, hand in hands.items()})

    def _count_step(self, rate: float) -> tuple[float, float]:
        """Adam's rate and epsilon for it. Both corrections for bias are folded into those, which saves two passes."""
        self._steps += 1
        correction = math.sqrt(1 - _BETA2**self._steps)
        return rate * correction / (1 - self._momentum**self._steps), _EPSILON * correction

    def _move_moments(self, gradient: Tensor, span: slice, epsilon: float | Tensor) -> tuple[Tensor, Tensor]:
        """Returns the mean, and what Adam divides it by."""
        slopes, mean, square = gradient[span], self._mean[span], self._square[span]
        mean.lerp_(slopes, 1 - self._momentum)
        deviation = square.lerp_(slopes.square(), 1 - _BETA2).sqrt().add_(epsilon)
        return mean, deviation.add_(self._left_to_muon[span]) if self._muon else deviation

    def _orthogonal(self, gradient: Tensor, span: slice, shape: torch.Size) -> Tensor:
        ahead = gradient[span].lerp(self._mean[span], self._momentum).view(shape)  # Nesterov's momentum
        return orthogonalize(as_type(ahead, self._precision) if min(shape) > _SMALL_SIDE else ahead)


def optimizer_for(
    policy: Policy,
    settings: PPOSettings,
    threads: int,
    network: nn.Module | None = None,
    hidden: Sequence[nn.Parameter] = (),
    kind: type[Optimizer] = Optimizer,
) -> Optimizer:
    """For the policy, or else for a `network` that works beside it and has these `hidden` matrices."""
    return kind(
        policy if network is None else network,
        policy.hidden_weights() if network is None else hidden,
        muon=settings.optimizer == "muon",
        weight_decay=settings.weight_decay,
        momentum=settings.momentum,
        max_grad_norm=settings.max_grad_norm,
        threads=threads,
        multiplications=policy.design.multiplications,
        precision=policy.precision,
    )

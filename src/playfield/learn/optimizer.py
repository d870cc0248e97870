"""Adam and Muon on one flat buffer of parameters, with gradients computed on several threads.

`torch.optim` would take over a second to import (it loads the compiler), and several times as long a step on small
networks. The tests hold these to its results.
"""

import math
from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

from playfield.formats.archive import Tree
from playfield.kit.threads import map_slices
from playfield.spec.errors import PlayfieldError

_BETA2, _EPSILON = 0.999, 1e-8
_NEWTON_SCHULZ = 3.4445, -4.7750, 2.0315  # Jordan et al., 2024
_MULTIPLIES_PER_THREAD = 8_000_000  # less takes about as long as waking a thread

# For a slice of a minibatch: the loss to minimise and any figures to report, all as means.
Objective = Callable[[slice], Sequence[Tensor]]


class DivergenceError(PlayfieldError):
    """The weights can no longer be trusted, so they must not replace saved ones."""


def rows_per_thread(weights: int) -> int:
    """The fewest rows worth a thread, for a network with this many weights."""
    return max(_MULTIPLIES_PER_THREAD // max(weights, 1), 16)


def orthogonalize(matrix: Tensor, steps: int = 5) -> Tensor:
    """Roughly U V' of the matrix's singular value decomposition, by Newton-Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalize(matrix.T, steps).T
    a, b, c = _NEWTON_SCHULZ
    matrix = matrix / matrix.norm().clamp_(min=1e-12)
    for _ in range(steps):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix


class Optimizer:
    """Adam, except that the matrices in `orthogonal` take Muon's steps, scaled to the same size."""

    def __init__(
        self,
        module: nn.Module,
        orthogonal: Sequence[nn.Parameter] = (),
        momentum: float = 0.9,
        max_grad_norm: float | None = None,
        threads: int = 1,
    ) -> None:
        self._momentum, self._max_grad_norm, self._threads = momentum, max_grad_norm, threads
        self._parameters = list(module.parameters())
        self._flat = torch.cat([parameter.detach().reshape(-1) for parameter in self._parameters])
        self._matrices: list[tuple[slice, torch.Size]] = []
        start = 0
        for parameter in self._parameters:
            span = slice(start, start := start + parameter.numel())
            parameter.data = self._flat[span].view_as(parameter)
            if any(parameter is matrix for matrix in orthogonal):
                self._matrices.append((span, parameter.shape))
        self._mean, self._square = torch.zeros_like(self._flat), torch.zeros_like(self._flat)
        self._steps = 0

    def minimize(self, objective: Objective, count: int, rate: float) -> Tensor:
        """Take one step on a minibatch of `count` rows. Returns the objective's figures."""

        def differentiate(rows: slice) -> Tensor:
            figures = objective(rows)
            gradients = torch.autograd.grad(figures[0], self._parameters, materialize_grads=True)
            parts = [part.detach().reshape(-1) for part in (*gradients, *figures)]
            return torch.cat(parts).mul_((rows.stop - rows.start) / count)

        total, *others = map_slices(differentiate, count, self._threads, rows_per_thread(3 * len(self._flat)))
        for other in others:
            total += other
        self._step(total[: len(self._flat)], rate)
        return total[len(self._flat) :]

    def snapshot(self) -> Tree:
        moments = {"mean": self._mean, "square": self._square}
        return {"steps": self._steps} | {name: values.numpy(force=True).copy() for name, values in moments.items()}

    def restore(self, snapshot: Tree) -> None:
        self._steps = snapshot["steps"]
        self._mean.copy_(torch.tensor(snapshot["mean"]))
        self._square.copy_(torch.tensor(snapshot["square"]))

    def _step(self, gradient: Tensor, rate: float) -> None:
        norm = float(gradient.norm())
        if not math.isfinite(norm):
            raise DivergenceError("Training diverged: the gradient isn't finite. Try a lower learning_rate.")
        if self._max_grad_norm and norm > self._max_grad_norm:
            gradient *= self._max_grad_norm / norm
        self._steps += 1
        self._mean.lerp_(gradient, 1 - self._momentum)
        self._square.mul_(_BETA2).addcmul_(gradient, gradient, value=1 - _BETA2)
        deviation = (self._square / (1 - _BETA2**self._steps)).sqrt_().add_(_EPSILON)
        step = (self._mean / (1 - self._momentum**self._steps)).div_(deviation)

        def orthogonal_steps(matrices: slice) -> None:
            for span, shape in self._matrices[matrices]:
                ahead = gradient[span].lerp(self._mean[span], self._momentum).view(shape)  # Nesterov's momentum
                torch.mul(orthogonalize(ahead), 0.2 * math.sqrt(max(shape)), out=step[span].view(shape))

        map_slices(orthogonal_steps, len(self._matrices), self._threads)
        self._flat.sub_(step, alpha=rate)

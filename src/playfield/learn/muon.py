"""Muon's orthogonalisation, and who does it for which matrix."""

from collections.abc import Sequence

import torch
from torch import Tensor

_NEWTON_SCHULZ = 3.4445, -4.7750, 2.0315  # Jordan et al., 2024
_STEPS = 5
_WORTH_SHARING = 50_000_000  # multiplications; fewer take about as long as an exchange


def orthogonalize(matrix: Tensor, steps: int = _STEPS) -> Tensor:
    """Roughly U V' of the matrix's singular value decomposition, by Newton-Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalize(matrix.T, steps).T
    a, b, c = _NEWTON_SCHULZ
    matrix = matrix / matrix.norm().clamp_(min=1e-12)
    for _ in range(steps):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix


def deal_matrices(shapes: Sequence[torch.Size], workers: int) -> dict[int, list[int]]:
    """The numbers of each worker's, for even work. Empty if every worker had better do them all."""
    costs = [_STEPS * min(shape) ** 2 * (2 * max(shape) + min(shape)) for shape in shapes]
    if workers == 1 or sum(costs) < _WORTH_SHARING:
        return {}
    hands: dict[int, list[int]] = {worker: [] for worker in range(min(workers, len(shapes)))}
    for number in sorted(range(len(shapes)), key=costs.__getitem__, reverse=True):
        min(hands.values(), key=lambda hand: sum(costs[each] for each in hand)).append(number)
    return hands

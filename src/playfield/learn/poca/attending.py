"""Self-attention within sets that share their entities, compiled for a CPU. The tests hold it to `SelfAttention`.

A group's value and each member's baseline are sets of much the same few entities. Here an entity's query, key and value
are worked out once, and no set is padded.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from playfield.learn.poca.groups import Lists
from playfield.nets.attention import HEADS, SelfAttention, round_rows
from playfield.nets.layers import as_type, kernel, layer_norm, take_rows
from playfield.spec.steps import Array

_ZERO = np.float32(0)


def rounded_up(rows: int, dtype: torch.dtype) -> int:
    return rows if dtype == torch.float32 else round_rows(rows)


class SharedAttention(SelfAttention):
    def within(self, entities: Tensor, sets: Lists) -> Tensor:
        """From [entities, width] to [sets, width]. No set may be empty."""
        if not entities.is_cpu:
            return self.padded(entities, sets)
        entities, dtype = layer_norm(entities), entities.dtype
        asked = as_type(self.asking.forward(entities), torch.float32)
        answers = _Attend.apply(asked, sets, self.width**-0.5, rounded_up(len(sets.items), dtype))
        changes = as_type(self.answering.forward(as_type(answers, dtype)), torch.float32)
        return as_type(_Pool.apply(changes, as_type(entities, torch.float32), sets), dtype)

    def padded(self, entities: Tensor, sets: Lists) -> Tensor:
        """The same by PyTorch's operations, for a GPU."""
        present = np.arange(sets.sizes.max()) < sets.sizes[:, None]
        places = np.zeros(present.shape, np.int64)
        places[present] = sets.items
        gathered = take_rows(entities, places.ravel()).unflatten(0, present.shape)
        return self.forward(gathered, torch.as_tensor(present, device=entities.device))


class _Attend(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, asked: Tensor, sets: Lists, scale: float, rows: int) -> Tensor:
        parts = asked.detach().numpy().reshape(len(asked), 3, HEADS, -1)
        answers = np.zeros((rows, *parts.shape[2:]), np.float32)
        shares = kernel(_attend)(parts, *sets, np.float32(scale), answers)
        ctx.kept = parts, *sets, np.float32(scale), shares
        return torch.from_numpy(answers.reshape(rows, -1))

    @staticmethod
    def backward(ctx: Any, *slopes: Tensor) -> tuple[Tensor | None, ...]:
        found = kernel(_attend_back)(slopes[0].contiguous().numpy().reshape(len(slopes[0]), HEADS, -1), *ctx.kept)
        return torch.from_numpy(found).flatten(1), None, None, None


class _Pool(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, changes: Tensor, entities: Tensor, sets: Lists) -> Tensor:
        """It overwrites `changes`, which nothing else needs."""
        results = changes.detach().numpy()
        means, scales = kernel(_pool)(results, entities.detach().numpy(), *sets)
        ctx.kept = results, scales, len(entities), *sets
        return torch.from_numpy(means)

    @staticmethod
    def backward(ctx: Any, *slopes: Tensor) -> tuple[Tensor | None, ...]:
        return *map(torch.from_numpy, kernel(_pool_back)(slopes[0].contiguous().numpy(), *ctx.kept)), None


def _attend(parts: Array, items: Array, edges: Array, scale: np.float32, answers: Array) -> Array:
    """`parts` is [entities, (query, key, value), heads, size]. Adds to `answers`, [items, heads, size].

    Returns the softmaxes, one after another.
    """
    shares, start = np.empty(HEADS * (np.diff(edges) ** 2).sum(), np.float32), 0
    for number in range(len(edges) - 1):
        first, size = edges[number], edges[number + 1] - edges[number]
        for place in range(first, first + size):
            for head in range(HEADS):
                largest, total = np.float32(-np.inf), _ZERO
                for other in range(size):
                    score = scale * _dot(parts[items[place], 0, head], parts[items[first + other], 1, head])
                    shares[start + other], largest = score, max(largest, score)
                for other in range(start, start + size):
                    shares[other] = np.exp(shares[other] - largest)
                    total += shares[other]
                for other in range(size):
                    shares[start + other] /= total
                    _add(answers[place, head], shares[start + other], parts[items[first + other], 2, head])
                start += size
    return shares


def _attend_back(slopes: Array, parts: Array, items: Array, edges: Array, scale: np.float32, shares: Array) -> Array:
    found, of_shares, start = np.zeros_like(parts), np.empty(np.diff(edges).max(), np.float32), 0
    for number in range(len(edges) - 1):
        first, size = edges[number], edges[number + 1] - edges[number]
        for place in range(first, first + size):
            for head in range(HEADS):
                asker, mean = items[place], _ZERO
                for other in range(size):
                    of_shares[other] = _dot(slopes[place, head], parts[items[first + other], 2, head])
                    mean += shares[start + other] * of_shares[other]
                for other in range(size):
                    entity, share = items[first + other], shares[start + other]
                    of_score = scale * share * (of_shares[other] - mean)
                    _add(found[asker, 0, head], of_score, parts[entity, 1, head])
                    _add(found[entity, 1, head], of_score, parts[asker, 0, head])
                    _add(found[entity, 2, head], share, slopes[place, head])
                start += size
    return found


def _pool(changes: Array, entities: Array, items: Array, edges: Array) -> tuple[Array, Array]:
    """Add each item's entity to its change and normalise that in place. Returns each set's mean, and the scales."""
    width = np.float32(entities.shape[1])
    means, scales = np.zeros((len(edges) - 1, entities.shape[1]), np.float32), np.empty(len(items), np.float32)
    for number in range(len(means)):
        for place in range(edges[number], edges[number + 1]):
            row, entity, total = changes[place], entities[items[place]], _ZERO
            for i in range(len(row)):
                row[i] += entity[i]
                total += row[i]
            for i in range(len(row)):
                row[i] -= total / width
            scale = scales[place] = np.float32(1 / np.sqrt(_dot(row, row) / width + 1e-5))
            for i in range(len(row)):
                row[i] *= scale
            _add(means[number], np.float32(1 / (edges[number + 1] - edges[number])), row)
    return means, scales


def _pool_back(
    slopes: Array, results: Array, scales: Array, entities: int, items: Array, edges: Array
) -> tuple[Array, Array]:
    width = np.float32(slopes.shape[1])
    of_changes, of_entities = np.zeros_like(results), np.zeros((entities, slopes.shape[1]), np.float32)
    for number, own in enumerate(slopes):
        mean, size = own.sum() / width, np.float32(edges[number + 1] - edges[number])
        for place in range(edges[number], edges[number + 1]):
            result, row = results[place], of_changes[place]
            along, scale = _dot(own, result) / width, scales[place] / size
            for i in range(len(row)):
                row[i] = scale * (own[i] - mean - along * result[i])
            _add(of_entities[items[place]], np.float32(1), row)
    return of_changes, of_entities


def _dot(left: Array, right: Array) -> np.float32:
    total = _ZERO
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


def _add(total: Array, weight: np.float32, values: Array) -> None:
    for i in range(len(total)):
        total[i] += weight * values[i]

"""Deal rows of experience out into minibatches: one by one, or for a recurrent policy in sequences."""

import numpy as np

from playfield.config.network import MemorySettings
from playfield.kit.compiling import compiled
from playfield.spec.steps import Array


class Sequences:
    """`following[row]` is the later row that comes next for its agent. A sequence never runs on past an episode."""

    def __init__(self, rows: Array, following: Array, memory: MemorySettings | None) -> None:
        self.rows, self._memory = rows, memory
        self.fewest_rows = 1  # in a thread's share, so that some sequence starts there
        if memory:
            self._numbers, self._places = _cut(rows, following, memory.sequence_length)
            self.rows = rows[np.argsort(self._numbers[rows], kind="stable")]  # sequence after sequence
            self._lengths = np.bincount(self._numbers[rows])
            self.fewest_rows = int(self._lengths.max())

    def minibatches(self, size: int, random: np.random.Generator) -> list[Array]:
        """Shuffled. Those of whole sequences leave out no row, and have about `size` or more."""
        if not self._memory:
            return list(minibatches_of(self.rows, size, random))
        return self._in_turn(random.permutation(len(self._lengths)), size)

    def portions(self, parts: int, size: int, random: np.random.Generator) -> list[Array]:
        """Exactly `parts` minibatches, which must leave each `fewest_rows`. Single rows come `size` to a minibatch."""
        if not self._memory:
            return list(minibatches_of(self.rows, size, random)[:parts])
        return self._split(self._shuffled(random.permutation(len(self._lengths))), parts)

    def cut(self, minibatch: Array, part: slice) -> Array:
        """The rows of the sequences that start in this part of it."""
        if not self._memory:
            return minibatch[part]
        return minibatch[slice(*self._next_starts(minibatch, np.array([part.start, part.stop])))]

    def clustered(self, clusters: Array, size: int, random: np.random.Generator) -> list[Array]:
        """As `minibatches`, but rows stay together if their sequences start on equal `clusters[row]`."""
        turns = random.permutation(clusters.max() + 1)
        if not self._memory:
            rows, size = self.rows[np.argsort(turns[clusters[self.rows]], kind="stable")], min(size, len(self.rows))
            return list(rows[: len(rows) // size * size].reshape(-1, size))
        starts = self.rows[self._places[self.rows] == 0]
        return self._in_turn(turns[clusters[starts]], size)

    def chunks(self, size: int) -> list[Array]:
        """Every row in order, about `size` at a time."""
        return self._split(self.rows, len(self.rows) // size + 1)

    def packed(self, minibatch: Array, part: slice) -> tuple[Array, Array | None]:
        """A thread's share of a minibatch, and the `counts` of its `Recall`. It gets the sequences that start there."""
        rows = self.cut(minibatch, part)
        if not self._memory:
            return rows, None
        places, numbers = self._places[rows], self._numbers[rows]
        return rows[np.lexsort((numbers, -self._lengths[numbers], places))], np.bincount(places)

    def _in_turn(self, turns: Array, size: int) -> list[Array]:
        return self._split(self._shuffled(turns), max(len(self.rows) // size, 1))

    def _shuffled(self, turns: Array) -> Array:
        return self.rows[np.argsort(turns[self._numbers[self.rows]], kind="stable")]

    def _split(self, rows: Array, parts: int) -> list[Array]:
        if not self._memory:
            return np.array_split(rows, parts)
        edges = self._next_starts(rows, np.arange(1, parts) * len(rows) // parts)
        return [each for each in np.split(rows, edges) if len(each)]

    def _next_starts(self, rows: Array, places: Array) -> Array:
        starts = np.append(np.flatnonzero(self._places[rows] == 0), len(rows))
        return starts[np.searchsorted(starts, places)]


def minibatches_of(rows: Array, size: int, random: np.random.Generator) -> Array:
    """Shuffled rows, [minibatches, size]. What is left over is dropped: a tiny minibatch would step far on noise."""
    size = min(size, len(rows))
    return random.permutation(rows)[: len(rows) // size * size].reshape(-1, size)


def _number(rows: Array, following: Array, longest: int) -> tuple[Array, Array]:
    """For each row, the number of its sequence and its place there."""
    numbers, places, count = np.zeros(len(following), np.int64), np.zeros(len(following), np.int64), 0
    for row in rows:
        if places[row] == 0:
            numbers[row], count = count, count + 1
        numbers[following[row]], places[following[row]] = numbers[row], (places[row] + 1) % longest
    return numbers, places


_cut = compiled(_number)

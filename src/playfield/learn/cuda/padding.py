"""Give minibatches of differing sizes one shape, since a graph serves only one."""

import numpy as np

from playfield.nets.replays import power_of_two
from playfield.spec.steps import Array

_HEADROOM = 16  # when the rows outgrow their room, it gets this share more


class Padding:
    """The shape grows when it must and never shrinks, so it settles within a few updates."""

    def __init__(self, pads: bool) -> None:
        self._pads = pads
        self._rows = self._steps = self._sequences = 0

    def rows(self, rows: Array, longest: int) -> Array:
        """These, and then the first of them over again. Minibatches of sequences differ by up to the `longest`."""
        if not self._pads:
            return rows
        if len(rows) > self._rows:
            self._rows = len(rows) + self._rows // _HEADROOM + 2 * (longest - 1)
        return np.resize(rows, self._rows)

    def grid(self, counts: Array, rows: int, longest: int) -> tuple[Array, Array, Array]:
        """For a minibatch packed with these `counts` and padded to `rows`: where in it each sequence starts, and the
        `rows` and `places` of its `Grid`.
        """
        self._steps = max(self._steps, longest)
        self._sequences = max(self._sequences, power_of_two(int(counts[0])))
        places = np.flatnonzero(np.arange(self._sequences) < counts[:, None])
        cells = np.zeros(self._steps * self._sequences, np.int64)
        cells[places] = np.arange(len(places))
        return cells[: self._sequences], cells.reshape(self._steps, -1), np.resize(places, rows)

import numpy as np
import pytest

from playfield.config.network import MemorySettings
from playfield.learn.sequences import Sequences


def tangled(random):
    """Rows of several agents in any order, whose episodes end at any time."""
    following, last = np.full(300, -1), {}
    for row, agent in enumerate(random.integers(6, size=300)):
        if agent in last and random.random() < 0.9:
            following[last[agent]] = row
        last[agent] = row
    return np.flatnonzero(following >= 0), following


def unpacked(rows, counts):
    steps = np.split(rows, np.cumsum(counts)[:-1])
    return [[step[number] for step in steps if number < len(step)] for number in range(counts[0])]


def test_a_chain_is_cut_at_the_sequence_length_and_packed_longest_first():
    following = np.array([2, 3, 4, -1, 5, 6, -1])
    sequences = Sequences(np.flatnonzero(following >= 0), following, MemorySettings(sequence_length=3))
    rows, counts = sequences.packed(sequences.rows, slice(0, 5))
    assert (rows.tolist(), counts.tolist()) == ([0, 1, 5, 2, 4], [3, 1, 1])


@pytest.mark.parametrize("seed", range(10))
def test_every_row_is_learnt_from_once_and_follows_its_agents_last(seed):
    random = np.random.default_rng(seed)
    rows, following = tangled(random)
    sequences, seen = Sequences(rows, following, MemorySettings(sequence_length=7)), []
    minibatches = sequences.minibatches(40, random)
    assert len(minibatches) == len(rows) // 40
    for minibatch in minibatches:
        cut = random.integers(sequences.fewest_rows, len(minibatch) - sequences.fewest_rows + 1)
        for part in (slice(0, cut), slice(cut, len(minibatch))):
            for sequence in unpacked(*sequences.packed(minibatch, part)):
                assert len(sequence) <= 7
                assert following[sequence[:-1]].tolist() == sequence[1:]
                seen += sequence
    assert sorted(seen) == rows.tolist()

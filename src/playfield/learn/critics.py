"""The part of an on-policy update that says what each row was worth."""

from collections.abc import Mapping

import numpy as np

from playfield.formats.archive import Tree
from playfield.kit.threads import map_slices
from playfield.learn.optimizer import rows_per_thread
from playfield.learn.rollout import NO_ROWS, Rollout
from playfield.learn.sequences import Sequences
from playfield.nets.policy import Policy
from playfield.spec.steps import Array

_VALUE_CHUNK = 512


class Critic:
    """The policy's own value heads, which learn in the policy's steps. An update calls these methods in this order."""

    memory_size = 0  # of what it keeps in `Rollout.critic_states`

    def __init__(self, policy: Policy, threads: int) -> None:
        self._policy, self._threads = policy, threads

    def review(self, rollout: Rollout) -> Array:
        """Called before play goes on. Returns any completed rows that the next rollout must keep as witnesses."""
        return NO_ROWS

    def estimate(self, rollout: Rollout) -> Array:
        """The values, [rows, signals]."""
        policy, missing = self._policy, np.flatnonzero(~rollout.links["valued"][: rollout.size])
        chunk = _VALUE_CHUNK if policy.device.type == "cpu" else 4 * policy.design.chunk  # each is a wait for a GPU

        def fill_in(part: slice) -> None:
            for start in range(part.start, part.stop, chunk):
                rows = missing[start : min(start + chunk, part.stop)]
                rollout.values[rows] = policy.values(rollout.inputs_at(rows), rollout.recall_at(rows)).T

        map_slices(fill_in, len(missing), self._threads, rows_per_thread(policy.design.multiplications))
        return rollout.values[: rollout.size]

    def terminal(self, rollout: Rollout, signal: str) -> Array:
        """The transitions after which this signal has nothing more to pay."""
        return rollout.links["terminal"][: rollout.size]

    def advantages(self, over_values: Array, signal: int) -> Array:
        """For each row, given how far its return exceeds its value."""
        return over_values

    def learn(self, rollout: Rollout, sequences: Sequences, returns: Array, rate: float) -> Mapping[str, float]:
        """Train any network of its own on `returns`, [rows, signals]. Returns figures by their tag."""
        return {}

    def snapshot(self) -> Tree:
        """Entries for the trainer's."""
        return {}

    def restore(self, snapshot: Tree) -> None:
        pass

    def start_from(self, snapshot: Tree) -> None:
        """Another run's weights, if they fit."""

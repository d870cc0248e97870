"""All that an update has settled before its first step."""

from collections.abc import Sequence
from typing import NamedTuple

from playfield.learn.losses import Minibatch, Weights
from playfield.learn.rollout import Rollout
from playfield.learn.sequences import Sequences
from playfield.spec.steps import Array


class UpdatePlan(NamedTuple):
    rollout: Rollout
    everything: Minibatch  # all its transitions
    weights: Weights
    sequences: Sequences
    minibatches: Sequence[Array]
    rate: float

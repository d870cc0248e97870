"""The intrinsic curiosity module (Pathak et al., 2017): reward the steps whose outcome is a surprise."""

from collections.abc import Iterator, Sequence

import numpy as np
from torch import Tensor, nn

from playfield.config.behavior import IntrinsicSettings
from playfield.formats.archive import Tree
from playfield.learn.intrinsic import Intrinsic
from playfield.learn.links import NONE
from playfield.learn.signals import Experience
from playfield.nets.dynamics import Dynamics
from playfield.nets.embeddings import Embedding
from playfield.nets.layers import take_rows
from playfield.nets.policy import Policy
from playfield.spec.steps import Array

_FORWARD_WEIGHT, _INVERSE_WEIGHT = 10 * 0.2, 10 * 0.8


class Curiosity(Intrinsic):
    """The surprise is measured on features that are trained to tell which action was taken, and so leave out what the
    agent has no effect on.
    """

    name, _loss_tags = "curiosity", ("Losses/Curiosity Forward Loss", "Losses/Curiosity Inverse Loss")

    def __init__(
        self, settings: IntrinsicSettings, policy: Policy, random: np.random.Generator, threads: int = 1
    ) -> None:
        super().__init__(settings, policy, random, threads)
        generator = self._new_generator()
        self.embedding = Embedding(self._design, generator)
        self.dynamics = Dynamics(self._design.size, policy.design.spec.actions, generator)
        network = nn.ModuleDict({"reader": self._reader, "embedding": self.embedding, "dynamics": self.dynamics})
        self._adopt(network, multiplications=self._design.multiplications)
        self._has_learnt = False
        self._chain_ends = np.zeros(0, np.int64)

    def learn(self, experience: Experience, minibatches: Sequence[Array]) -> dict[str, float]:
        self._has_learnt, self._chain_ends = True, _chain_ends(experience.links["following"][: experience.size])
        return super().learn(experience, minibatches)

    def snapshot(self) -> Tree:
        return {**super().snapshot(), "has_learnt": self._has_learnt}

    def restore(self, snapshot: Tree) -> None:
        super().restore(snapshot)
        self._has_learnt = snapshot["has_learnt"]

    def _errors(self, experience: Experience) -> Array:
        transitions, errors = experience.transition_rows(), np.zeros(experience.size, np.float32)
        if not self._has_learnt:
            return errors
        features = experience.inputs[0].new_empty(experience.size, self._design.size)

        def encode(rows: slice) -> None:
            features[rows] = self.embedding(*self._reader(experience.inputs, rows))

        def predict(part: slice) -> None:
            rows = transitions[part]
            before, after = take_rows(features, rows), take_rows(features, experience.links["following"][rows])
            errors[rows] = self.dynamics.surprise(before, self._actions(experience, rows), after).numpy(force=True)

        self._infer(encode, experience.size)
        self._infer(predict, len(transitions))
        return errors

    def _actions(self, experience: Experience, rows: Array) -> Tensor:
        actions, design = super()._actions(experience, rows), self._policy.design
        if design.varying_std:  # such samples stray far out, where all are the same action
            actions[: design.spec.actions.continuous].tanh_()
        return actions

    def _limit(self, rewards: Array) -> None:
        if self.strength:
            rewards.clip(max=min(1 / abs(self.strength), float(np.finfo(np.float32).max)), out=rewards)

    def _samples(self, minibatches: Sequence[Array]) -> Iterator[Array]:
        """Each agent's steps side by side, so that a chunk has both uses of an observation and encodes it once."""
        return (rows[np.lexsort((rows, self._chain_ends[rows]))] for rows in super()._samples(minibatches))

    def _losses(self, experience: Experience, rows: Array) -> list[Tensor]:
        needed, places = np.unique(np.concatenate([rows, experience.links["following"][rows]]), return_inverse=True)
        before, after = take_rows(self.embedding(*self._reader(experience.inputs, needed)), places).chunk(2)
        actions = self._actions(experience, rows)
        forward = self.dynamics.surprise(before, actions, after).sum()
        inverse = self.dynamics.action_error(before, actions, after).sum()
        return [_FORWARD_WEIGHT * forward + _INVERSE_WEIGHT * inverse, forward, inverse]


def _chain_ends(following: Array) -> Array:
    """The last row that each row's links lead to. Each pass doubles the distance covered."""
    ends = np.where(following == NONE, np.arange(len(following)), following)
    while not np.array_equal(further := ends[ends], ends):
        ends = further
    return ends

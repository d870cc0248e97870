"""Reward signals: each gives every transition of a rollout a reward, and gets a value head of its own."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Protocol

import torch

from playfield.config.behavior import RewardSignalSettings
from playfield.formats.archive import Tree
from playfield.formats.models import set_weights, weights_of
from playfield.kit.compiling import compiled
from playfield.learn.advantages import returns_so_far
from playfield.learn.peers import Peers
from playfield.nets.normalizer import Normalizer
from playfield.nets.policy import Inputs
from playfield.spec.steps import Array


class Experience(Protocol):
    """Linked rows, as a Rollout describes them: a rollout, or a sample of a replay buffer."""

    size: int
    links: Array
    chosen: Array

    @property
    def inputs(self) -> Inputs: ...

    def inputs_at(self, rows: Array) -> Inputs: ...

    def transition_rows(self) -> Array: ...


class RewardSignal(ABC):
    outlasts_episodes = False  # its value is taken from the final observation even when an episode truly ends

    def __init__(self, settings: RewardSignalSettings) -> None:
        self.gamma, self.strength = settings.gamma, settings.strength

    @abstractmethod
    def rewards(self, experience: Experience) -> Array:
        """A reward for each row, before `strength`. Each transition is shown here once, and in order."""

    def replayed(self, experience: Experience) -> Array:
        """What `rewards` would give now, for transitions that come again. They leave no trace in any statistics."""
        return self.rewards(experience)

    def learn(self, experience: Experience, minibatches: Sequence[Array]) -> dict[str, float]:
        """Train on the rows that the policy has just trained on. Returns figures by their TensorBoard tag."""
        return {}

    @abstractmethod
    def join(self, peers: Peers) -> None:
        """From now on, learn and keep statistics together with the same signal of these."""

    @abstractmethod
    def snapshot(self) -> Tree: ...

    @abstractmethod
    def restore(self, snapshot: Tree) -> None: ...


class ReturnScale(Normalizer):
    """The running deviation of a signal's discounted return."""

    def __init__(self, gamma: float) -> None:
        super().__init__(1)
        self._gamma, self._returns_so_far = gamma, compiled(returns_so_far)

    def divide(self, rewards: Array, experience: Experience, before: Array) -> None:
        """Take these rewards in, and then scale them in place. `before` is as in `returns_so_far`."""
        returns = self._returns_so_far(rewards, experience.links["following"][: experience.size], before, self._gamma)
        self.update(torch.from_numpy(returns[experience.transition_rows(), None]))
        rewards *= float(self.scale)


class Extrinsic(RewardSignal):
    """The environment's reward, own and group's."""

    def __init__(self, settings: RewardSignalSettings, clip: float | None, scaled: bool) -> None:
        super().__init__(settings)
        self._clip, self._scaled, self._returns = clip, scaled, ReturnScale(self.gamma)

    def rewards(self, experience: Experience) -> Array:
        links = experience.links[: experience.size]
        rewards = links["reward"] + links["group_reward"]
        if self._clip:
            rewards.clip(-self._clip, self._clip, out=rewards)
        if self._scaled:
            self._returns.divide(rewards, experience, links["reward_so_far"])
        return rewards

    def join(self, peers: Peers) -> None:
        peers.share_normalizers(self._returns)

    def snapshot(self) -> Tree:
        return weights_of(self._returns)

    def restore(self, snapshot: Tree) -> None:
        set_weights(self._returns, snapshot)

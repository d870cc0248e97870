"""Reward signals: each gives every transition of a rollout a reward, and gets a value head of its own."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import torch

from playfield.config.behavior import RewardSignalSettings
from playfield.formats.archive import Tree
from playfield.formats.models import set_weights, weights_of
from playfield.kit.compiling import compiled
from playfield.learn.advantages import returns_so_far
from playfield.learn.rollout import Rollout
from playfield.nets.normalizer import Normalizer
from playfield.spec.steps import Array


class RewardSignal(ABC):
    outlasts_episodes = False  # its value is taken from the final observation even when an episode truly ends

    def __init__(self, settings: RewardSignalSettings) -> None:
        self.gamma, self.strength = settings.gamma, settings.strength

    @abstractmethod
    def rewards(self, rollout: Rollout) -> Array:
        """A reward for each row, before `strength`. Called once for each update."""

    def learn(self, rollout: Rollout, minibatches: Sequence[Array]) -> dict[str, float]:
        """Train on the rows that the policy has just trained on. Returns figures by their TensorBoard tag."""
        return {}

    @abstractmethod
    def snapshot(self) -> Tree: ...

    @abstractmethod
    def restore(self, snapshot: Tree) -> None: ...


class ReturnScale(Normalizer):
    """The running deviation of a signal's discounted return."""

    def __init__(self, gamma: float) -> None:
        super().__init__(1)
        self._gamma, self._returns_so_far = gamma, compiled(returns_so_far)

    def divide(self, rewards: Array, rollout: Rollout, before: Array) -> None:
        """Take these rewards in, and then scale them in place. `before` is as in `returns_so_far`."""
        returns = self._returns_so_far(rewards, rollout.links["following"][: rollout.size], before, self._gamma)
        self.update(torch.from_numpy(returns[rollout.transition_rows(), None]))
        rewards *= float(self.scale)


class Extrinsic(RewardSignal):
    """The environment's reward, own and group's."""

    def __init__(self, settings: RewardSignalSettings, clip: float | None, scaled: bool) -> None:
        super().__init__(settings)
        self._clip, self._scaled, self._returns = clip, scaled, ReturnScale(self.gamma)

    def rewards(self, rollout: Rollout) -> Array:
        links = rollout.links[: rollout.size]
        rewards = links["reward"] + links["group_reward"]
        if self._clip:
            rewards.clip(-self._clip, self._clip, out=rewards)
        if self._scaled:
            self._returns.divide(rewards, rollout, links["reward_so_far"])
        return rewards

    def snapshot(self) -> Tree:
        return weights_of(self._returns)

    def restore(self, snapshot: Tree) -> None:
        set_weights(self._returns, snapshot)

"""Reward signals: each gives every transition of a rollout a reward, and gets a value head of its own."""

from abc import ABC, abstractmethod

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
    def __init__(self, settings: RewardSignalSettings) -> None:
        self.gamma, self.strength = settings.gamma, settings.strength

    @abstractmethod
    def rewards(self, rollout: Rollout) -> Array:
        """A reward for each row, before `strength`. Called once for each update."""

    def learn(self, rollout: Rollout, minibatches: Array) -> dict[str, float]:
        """Train on the rows that the policy has just trained on. Returns figures by their TensorBoard tag."""
        return {}

    @abstractmethod
    def snapshot(self) -> Tree: ...

    @abstractmethod
    def restore(self, snapshot: Tree) -> None: ...


class Extrinsic(RewardSignal):
    """The environment's reward, own and group's."""

    def __init__(self, settings: RewardSignalSettings, clip: float | None, scaled: bool) -> None:
        super().__init__(settings)
        self._clip, self._scaled, self._returns = clip, scaled, Normalizer(1)
        self._returns_so_far = compiled(returns_so_far)

    def rewards(self, rollout: Rollout) -> Array:
        links = rollout.links[: rollout.size]
        rewards = links["reward"] + links["group_reward"]
        if self._clip:
            rewards.clip(-self._clip, self._clip, out=rewards)
        if self._scaled:
            returns = self._returns_so_far(rewards, links["following"], links["reward_so_far"], self.gamma)
            self._returns.update(torch.from_numpy(returns[rollout.transition_rows(), None]))
            rewards *= float(self._returns.scale)
        return rewards

    def snapshot(self) -> Tree:
        return weights_of(self._returns)

    def restore(self, snapshot: Tree) -> None:
        set_weights(self._returns, snapshot)

"""Rewards for what a network predicts badly: all that curiosity and RND share."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from playfield.config.behavior import IntrinsicSettings
from playfield.formats.archive import Tree
from playfield.formats.models import set_weights, weights_of
from playfield.kit.compiling import compiled
from playfield.learn.advantages import returns_so_far
from playfield.learn.learned import LearnedSignal
from playfield.learn.rollout import NONE, Rollout
from playfield.learn.signals import ReturnScale
from playfield.nets.embeddings import Reader, SignalDesign
from playfield.nets.layers import Gradients
from playfield.nets.policy import Policy
from playfield.spec.steps import Array


class Intrinsic(LearnedSignal):
    outlasts_episodes = True  # its rewards are all positive, so an ending would otherwise be a thing to avoid
    name: str
    _loss_tags: tuple[str, ...]

    def __init__(self, settings: IntrinsicSettings, policy: Policy, random: np.random.Generator, threads: int) -> None:
        super().__init__(settings, policy, random, threads)
        self._settings, self._design = settings, SignalDesign(self.name, policy.design, settings.network_settings)
        self._reader, self._scale = Reader(self._design), ReturnScale(self.gamma)
        self._sums_so_far = compiled(returns_so_far)
        self._finished_totals = np.zeros(0, np.float32)

    def rewards(self, rollout: Rollout) -> Array:
        links = rollout.links[: rollout.size]
        so_far = links[f"{self.name}_so_far"].T
        self._reader.update(rollout.inputs, rollout.transition_rows())
        rewards = self._errors(rollout)
        if self._settings.scale_rewards and rewards.any():
            self._scale.divide(rewards, rollout, so_far[0])
        self._limit(rewards)
        self._sums_so_far(rewards, links["following"], so_far[1], 1.0)
        last_steps = links["following"][links["following"] != NONE]
        self._finished_totals = so_far[1, last_steps[links["final"][last_steps]]]
        return rewards

    def learn(self, rollout: Rollout, minibatches: Sequence[Array]) -> dict[str, float]:
        rate = self._settings.learning_rate
        history = [
            self._optimizer.descend(partial(self._differentiate, rollout, rows), len(rows), rate)
            for rows in self._samples(minibatches)
        ]
        figures = dict(zip(self._loss_tags, np.mean(history, axis=0).tolist(), strict=True))
        if len(self._finished_totals):
            figures[f"Policy/{self.name.capitalize()} Reward"] = self.strength * float(self._finished_totals.mean())
        return figures

    def snapshot(self) -> Tree:
        return {**super().snapshot(), "scale": weights_of(self._scale)}

    def restore(self, snapshot: Tree) -> None:
        super().restore(snapshot)
        set_weights(self._scale, snapshot["scale"])

    @abstractmethod
    def _errors(self, rollout: Rollout) -> Array:
        """For each row, and 0 for one that isn't a transition."""

    @abstractmethod
    def _losses(self, rollout: Rollout, rows: Array) -> list[Tensor]:
        """Sums over these rows: the loss, and then a figure for each of `_loss_tags`."""

    def _limit(self, rewards: Array) -> None:
        """In place, after any scaling."""

    def _differentiate(self, rollout: Rollout, rows: Array, part: slice, gradients: Gradients) -> list[float]:
        parameters, targets, figures = list(gradients), list(gradients.values()), list[Tensor]()
        for chunk in self._chunks(part):
            loss, *sums = self._losses(rollout, rows[chunk])
            write = torch._foreach_add_ if figures else torch._foreach_copy_
            write(targets, list(torch.autograd.grad(loss, parameters, materialize_grads=True)))
            figures.append(torch.stack(sums))
        return list(torch.stack(figures).sum(0).tolist())

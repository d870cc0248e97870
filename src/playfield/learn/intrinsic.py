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
from playfield.learn.learned import LearnedSignal
from playfield.learn.peers import Peers
from playfield.learn.signals import Experience, ReturnScale
from playfield.nets.embeddings import Reader, SignalDesign
from playfield.nets.layers import Gradients
from playfield.nets.policy import Policy
from playfield.spec.steps import Array


class Intrinsic(LearnedSignal):
    outlasts_episodes = True  # its rewards are all positive, so an ending would otherwise be a thing to avoid
    _loss_tags: tuple[str, ...]

    def __init__(self, settings: IntrinsicSettings, policy: Policy, random: np.random.Generator, threads: int) -> None:
        super().__init__(settings, policy, random, threads)
        self._settings, self._design = settings, SignalDesign(self.name, policy.design, settings.network_settings)
        self._reader, self._scale = Reader(self._design), ReturnScale(self.gamma)

    def rewards(self, experience: Experience) -> Array:
        self._reader.update(experience.inputs, experience.transition_rows())
        rewards = self._errors(experience)
        peers = self._optimizer.peers
        if self._settings.scale_rewards and (peers.table([bool(rewards.any())]) if peers else rewards).any():
            self._scale.divide(rewards, experience, experience.links[f"{self.name}_so_far"][: experience.size, 0])
        self._limit(rewards)
        self._add_up(rewards, experience)
        return rewards

    def replayed(self, experience: Experience) -> Array:
        rewards = self._errors(experience) * float(self._scale.scale)
        self._limit(rewards)
        return rewards

    def learn(self, experience: Experience, minibatches: Sequence[Array]) -> dict[str, float]:
        rate = self._settings.learning_rate
        history = [
            self._optimizer.descend(partial(self._differentiate, experience, rows), len(rows), rate)
            for rows in self._samples(minibatches)
        ]
        return dict(zip(self._loss_tags, np.mean(history, axis=0).tolist(), strict=True)) | self.take_earnings()

    def join(self, peers: Peers) -> None:
        super().join(peers)
        peers.share_normalizers(self._scale)

    def snapshot(self) -> Tree:
        return {**super().snapshot(), "scale": weights_of(self._scale)}

    def restore(self, snapshot: Tree) -> None:
        super().restore(snapshot)
        set_weights(self._scale, snapshot["scale"])

    @abstractmethod
    def _errors(self, experience: Experience) -> Array:
        """For each row, and 0 for one that isn't a transition."""

    @abstractmethod
    def _losses(self, experience: Experience, rows: Array) -> list[Tensor]:
        """Sums over these rows: the loss, and then a figure for each of `_loss_tags`."""

    def _limit(self, rewards: Array) -> None:
        """In place, after any scaling."""

    def _differentiate(self, experience: Experience, rows: Array, part: slice, gradients: Gradients) -> list[float]:
        parameters, targets, figures = list(gradients), list(gradients.values()), list[Tensor]()
        for chunk in self._chunks(part):
            loss, *sums = self._losses(experience, rows[chunk])
            write = torch._foreach_add_ if figures else torch._foreach_copy_
            write(targets, list(torch.autograd.grad(loss, parameters, materialize_grads=True)))
            figures.append(torch.stack(sums))
        return list(torch.stack(figures).sum(0).tolist())

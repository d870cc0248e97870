"""Random network distillation (Burda et al., 2019): reward the observations that have seldom been seen."""

import numpy as np
import torch
from torch import Tensor, nn

from playfield.config.behavior import IntrinsicSettings
from playfield.learn.intrinsic import Intrinsic
from playfield.learn.signals import Experience
from playfield.nets.embeddings import Embedding
from playfield.nets.policy import Policy
from playfield.spec.steps import Array


class RND(Intrinsic):
    """One network learns to give the features of another, which stays random. It errs where it has had no practice."""

    name, _loss_tags = "rnd", ("Losses/RND Loss",)

    def __init__(
        self, settings: IntrinsicSettings, policy: Policy, random: np.random.Generator, threads: int = 1
    ) -> None:
        super().__init__(settings, policy, random, threads)
        generator = self._new_generator()
        self.target, self.predictor = Embedding(self._design, generator), Embedding(self._design, generator)
        network = nn.ModuleDict({"reader": self._reader, "target": self.target, "predictor": self.predictor})
        self._adopt(network, self.predictor, self._design.multiplications)
        self._rewarded: Experience | None = None
        self._targets = torch.zeros(0)  # of its rows, which `learn` may be about to use

    def _errors(self, experience: Experience) -> Array:
        transitions, errors = experience.transition_rows(), np.zeros(experience.size, np.float32)
        self._rewarded, self._targets = experience, experience.inputs[0].new_empty(experience.size, self._design.size)

        def compare(part: slice) -> None:
            rows = transitions[part]
            inputs = self._reader(experience.inputs, rows)
            self._targets[rows] = targets = self.target(*inputs)
            errors[rows] = _squared_distance(self.predictor(*inputs), targets).numpy(force=True)

        self._infer(compare, len(transitions))
        return errors

    def _losses(self, experience: Experience, rows: Array) -> list[Tensor]:
        inputs = self._reader(experience.inputs, rows)
        with torch.no_grad():
            targets = self._targets[rows] if experience is self._rewarded else self.target(*inputs)
        loss = _squared_distance(self.predictor(*inputs), targets).sum()
        return [loss, loss]


def _squared_distance(predicted: Tensor, targets: Tensor) -> Tensor:
    return (predicted.float() - targets).square().sum(1)

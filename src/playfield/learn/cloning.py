"""Behavioural cloning: fit a policy to demonstrated actions, by itself or between a trainer's updates."""

from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from playfield.config.schema import BehaviorSettings, PPOSettings
from playfield.learn.losses import scheduled
from playfield.learn.optimizer import Optimizer, minibatches_of
from playfield.nets.policy import Inputs, Policy
from playfield.spec.demonstration import Demonstration
from playfield.spec.steps import Actions, Array


def examples(policy: Policy, demonstration: Demonstration, rows: Array) -> tuple[Inputs, Tensor]:
    """These rows as the policy would have stored them: its inputs, and its actions [parts, rows].

    Continuous actions are stretched back to the range that it samples in, so that a clone acts at their size.
    """
    continuous, discrete = demonstration.actions
    actions = np.ascontiguousarray(policy.to_parts(Actions(continuous[rows], discrete[rows])).T)
    inputs = policy.prepare([values[rows] for values in demonstration.observations])
    return inputs, torch.from_numpy(actions).to(policy.device)


class Fit(NamedTuple):
    """How well a policy predicts demonstrated actions."""

    loss: float
    accuracy: list[float]  # for each branch, how often the likeliest choice is the demonstrated one
    error: list[float]  # for each continuous value, the mean action's root-mean-square error


class Cloning:
    def __init__(self, policy: Policy, demonstration: Demonstration, optimizer: Optimizer) -> None:
        self.policy, self.demonstration, self.optimizer = policy, demonstration, optimizer

    def step(self, rows: Array, rate: float) -> float:
        """Learn from one minibatch, and return its loss."""
        return float(self.optimizer.minimize(partial(self._losses, rows), len(rows), rate)[0])

    @torch.inference_mode()
    def fit(self, rows: Array) -> Fit:
        continuous, totals = self.policy.design.spec.actions.continuous, torch.zeros(())
        for chunk in np.array_split(rows, len(rows) // self.policy.design.chunk + 1):
            inputs, actions = examples(self.policy, self.demonstration, chunk)
            errors = (self.policy(inputs)[0].mode() - actions).cpu()
            loss = self._losses(chunk, slice(None))[0].cpu()[None] * len(chunk)
            totals = totals + torch.cat([loss, errors[:continuous].square().sum(1), (errors[continuous:] == 0).sum(1)])
        means = totals / len(rows)
        error = means[1 : 1 + continuous].sqrt() / torch.from_numpy(self.policy.action_range)
        return Fit(float(means[0]), means[1 + continuous :].tolist(), error.tolist())

    def _losses(self, rows: Array, part: slice) -> list[Tensor]:
        """Cross-entropy for the choices, plus the squared error to expect of a sample of the continuous values."""
        inputs, actions = examples(self.policy, self.demonstration, rows[part])
        distribution, _ = self.policy(inputs)
        continuous, terms = self.policy.design.spec.actions.continuous, []
        if distribution.mean is not None and distribution.log_std is not None:
            terms.append(
                ((distribution.mean - actions[:continuous]).square() + (2 * distribution.log_std).exp()).mean()
            )
        if distribution.log_softmax is not None:
            terms.append(-distribution.log_softmax.gather(1, actions[continuous:, None].long()).mean())
        return [sum(terms[1:], terms[0])]


class GuidedCloning:
    """ML-Agents' `behavioral_cloning`: passes over the demonstration after each update, fading out."""

    def __init__(self, cloning: Cloning, settings: BehaviorSettings, random: np.random.Generator) -> None:
        assert settings.behavioral_cloning
        assert isinstance(settings.hyperparameters, PPOSettings)
        self._cloning, self._random, self.optimizer = cloning, random, cloning.optimizer
        self._own, self._trainers = settings.behavioral_cloning, settings.hyperparameters
        self._rows = np.flatnonzero(cloning.demonstration.acted)

    def update(self, step: int) -> dict[str, float]:
        own, trainers = self._own, self._trainers
        rate = scheduled(trainers.learning_rate * own.strength, 0.0, "linear", step / own.steps if own.steps else 0.0)
        if rate <= 0:
            return {}
        losses = []
        for _ in range(own.num_epoch or trainers.num_epoch):
            minibatches = minibatches_of(self._rows, own.batch_size or trainers.batch_size, self._random)
            most = max(own.samples_per_update // minibatches.shape[1], 1) if own.samples_per_update else None
            losses += [self._cloning.step(rows, rate) for rows in minibatches[:most]]
        return {"Losses/Pretraining Loss": float(np.mean(losses))}

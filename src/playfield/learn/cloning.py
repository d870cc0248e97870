"""Behavioural cloning: fit a policy to demonstrated actions, by itself or between a trainer's updates."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from playfield.config.schema import BehaviorSettings, PPOSettings, SACSettings
from playfield.learn.losses import scheduled
from playfield.learn.optimizer import Optimizer
from playfield.learn.peers import Peers, part_of
from playfield.learn.sequences import Sequences
from playfield.nets.actions import Distribution
from playfield.nets.memory import Recall
from playfield.nets.policy import Inputs, Policy
from playfield.spec.demonstration import Demonstration
from playfield.spec.steps import Actions, Array

_SAC_EPOCHS = 3  # it has no num_epoch of its own


def examples(policy: Policy, demonstration: Demonstration, rows: Array) -> tuple[Inputs, Tensor]:
    """These rows as the policy would have stored them: its inputs, and its actions [parts, rows].

    Continuous actions are stretched back to the range that it samples in, so that a clone acts at their size.
    """
    continuous, discrete = demonstration.actions
    actions = np.ascontiguousarray(policy.to_parts(Actions(continuous[rows], discrete[rows])).T)
    inputs = policy.prepare([values[rows] for values in demonstration.observations])
    return inputs, torch.from_numpy(actions).to(policy.device)


def imitation_loss(distribution: Distribution, actions: Tensor) -> Tensor:
    """For each row: cross-entropy for the choices, plus the squared error to expect of a sample of the other values."""
    continuous, terms = 0 if distribution.mean is None else len(distribution.mean), []
    if distribution.mean is not None and distribution.log_std is not None:
        terms.append(((distribution.mean - actions[:continuous]).square() + (2 * distribution.log_std).exp()).mean(0))
    if distribution.log_softmax is not None:
        terms.append(-distribution.log_softmax.gather(1, actions[continuous:, None].long()).mean((0, 1)))
    return sum(terms[1:], terms[0])


class Fit(NamedTuple):
    """How well a policy predicts demonstrated actions."""

    loss: float
    accuracy: list[float]  # for each branch, how often the likeliest choice is the demonstrated one
    error: list[float]  # for each continuous value, the mean action's root-mean-square error


class Cloning:
    """A recurrent policy starts each sequence with a blank memory, as in ML-Agents."""

    def __init__(self, policy: Policy, demonstration: Demonstration, optimizer: Optimizer) -> None:
        self.policy, self.demonstration, self.optimizer = policy, demonstration, optimizer

    def sequences(self, rows: Array) -> Sequences:
        return Sequences(rows, np.arange(len(self.demonstration)) + 1, self.policy.design.network.memory)

    def step(self, sequences: Sequences, minibatch: Array, rate: float) -> float:
        """Learn from one of their minibatches, and return its loss. Peers must be given the same one."""
        if (peers := self.optimizer.peers) and len(minibatch) >= peers.count * sequences.fewest_rows:
            minibatch = sequences.cut(minibatch, part_of(len(minibatch), peers.rank, peers.count))

        def objective(part: slice) -> list[Tensor]:
            rows, counts = sequences.packed(minibatch, part)
            return [imitation_loss(*self._predict(rows, counts)).sum() / (part.stop - part.start)]

        return float(self.optimizer.minimize(objective, len(minibatch), rate, sequences.fewest_rows)[0])

    @torch.inference_mode()
    def fit(self, rows: Array) -> Fit:
        continuous, totals, sequences = (
            self.policy.design.spec.actions.continuous,
            torch.zeros(()),
            self.sequences(rows),
        )
        for chunk in sequences.chunks(self.policy.design.chunk):
            distribution, actions = self._predict(*sequences.packed(chunk, slice(0, len(chunk))))
            errors, loss = (
                (distribution.mode() - actions).cpu(),
                imitation_loss(distribution, actions).sum().cpu()[None],
            )
            totals = totals + torch.cat([loss, errors[:continuous].square().sum(1), (errors[continuous:] == 0).sum(1)])
        means = totals / len(rows)
        error = means[1 : 1 + continuous].sqrt() / torch.from_numpy(self.policy.action_range)
        return Fit(float(means[0]), means[1 + continuous :].tolist(), error.tolist())

    def _predict(self, rows: Array, counts: Array | None) -> tuple[Distribution, Tensor]:
        """What the policy would do in these rows, and what was done."""
        inputs, actions = examples(self.policy, self.demonstration, rows)
        size = self.policy.design.memory_size
        recall = None if counts is None else Recall(np.zeros((1, counts[0], size), np.float32), counts)
        return self.policy(inputs, None, recall)[0], actions


class GuidedCloning:
    """ML-Agents' `behavioral_cloning`: passes over the demonstration after each update, fading out."""

    def __init__(self, cloning: Cloning, settings: BehaviorSettings, random: np.random.Generator) -> None:
        assert settings.behavioral_cloning
        assert isinstance(settings.hyperparameters, PPOSettings | SACSettings)
        self._cloning, self._random, self.optimizer = cloning, random, cloning.optimizer
        self._own, self._trainers = settings.behavioral_cloning, settings.hyperparameters
        self._sequences = cloning.sequences(np.flatnonzero(cloning.demonstration.acted))

    def join(self, peers: Peers, common: np.random.Generator) -> None:
        self.optimizer.peers, self._random = peers, common

    def update(self, step: int) -> dict[str, float]:
        own, trainers = self._own, self._trainers
        rate = scheduled(trainers.learning_rate * own.strength, 0.0, "linear", step / own.steps if own.steps else 0.0)
        if rate <= 0:
            return {}
        losses = []
        for _ in range(own.num_epoch or (trainers.num_epoch if isinstance(trainers, PPOSettings) else _SAC_EPOCHS)):
            minibatches = self._sequences.minibatches(own.batch_size or trainers.batch_size, self._random)
            most = max(own.samples_per_update // len(minibatches[0]), 1) if own.samples_per_update else None
            losses += [self._cloning.step(self._sequences, rows, rate) for rows in minibatches[:most]]
        return {"Losses/Pretraining Loss": float(np.mean(losses))}

"""Curiosity's two models of a step: what an action leads to, and which action it was."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from playfield.config.schema import NetworkSettings
from playfield.nets.layers import Perceptron
from playfield.spec.behavior import ActionSpec

WIDTH = 256


def one_hot_choices(actions: Tensor, spec: ActionSpec) -> list[Tensor]:
    """[batch, choices] for each branch of `actions` [parts, batch]."""
    branches = zip(actions[spec.continuous :], spec.branches, strict=True)
    return [functional.one_hot(choices.long(), size) for choices, size in branches]


class Dynamics(nn.Module):
    """`before` and `after` are features [batch, size], `actions` are samples [parts, batch], and errors are [batch]."""

    def __init__(self, size: int, actions: ActionSpec, generator: torch.Generator) -> None:
        super().__init__()
        self._spec, action_size = actions, actions.continuous + sum(actions.branches)
        self.forward_model = _model(size + action_size, size, generator)
        self.inverse_model = _model(2 * size, action_size, generator)

    def surprise(self, before: Tensor, actions: Tensor, after: Tensor) -> Tensor:
        """Half the squared error of the predicted features."""
        taken = [actions[: self._spec.continuous].T, *one_hot_choices(actions, self._spec)]
        predicted: Tensor = self.forward_model(torch.cat([before, *(part.to(before.dtype) for part in taken)], 1))
        return 0.5 * (predicted - after.T).square().sum(0)

    def action_error(self, before: Tensor, actions: Tensor, after: Tensor) -> Tensor:
        """The squared error of the guessed continuous actions, plus the cross-entropy of each branch."""
        continuous, branches = self._spec.continuous, self._spec.branches
        guessed, *logits = self.inverse_model(torch.cat([before, after], 1)).split([continuous, *branches])
        error: Tensor = (guessed - actions[:continuous]).square().sum(0)
        for branch, choices in zip(logits, actions[continuous:].long(), strict=True):
            error = error - branch.log_softmax(0).gather(0, choices[None])[0]
        return error


def _model(inputs: int, outputs: int, generator: torch.Generator) -> Perceptron:
    glorot = math.sqrt(2 * WIDTH / (WIDTH + outputs))
    return Perceptron(inputs, NetworkSettings(hidden_units=WIDTH, num_layers=1), [glorot] * outputs, generator)

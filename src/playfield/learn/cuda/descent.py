"""An update's minibatches on a GPU. Each is gathered there, and goes through one graph for its gradient and one for
the step. Python deals the next while the GPU works, and looks at nothing until the last is done.
"""

import numpy as np
import torch
from torch import Tensor

from playfield.config.schema import BehaviorSettings, PPOSettings
from playfield.learn.cloning import imitation_loss
from playfield.learn.cuda.losses import policy_losses, value_losses
from playfield.learn.cuda.optimizer import QueuedOptimizer
from playfield.learn.cuda.padding import Padding
from playfield.learn.optimizer import require_finite_norm
from playfield.learn.plans import UpdatePlan
from playfield.nets.memory import Grid
from playfield.nets.policy import Policy
from playfield.nets.replays import Replay, is_recordable
from playfield.nets.transfers import sent
from playfield.spec.steps import Array

_FIGURES = 4  # the surrogate, the values' error, the entropy, and the loss of imitating a teacher


class QueuedDescent:
    def __init__(self, policy: Policy, optimizer: QueuedOptimizer, settings: BehaviorSettings, joint: bool) -> None:
        assert isinstance(settings.hyperparameters, PPOSettings)
        self._policy, self._optimizer, self._joint = policy, optimizer, joint
        self._value_weight, self._is_taught = settings.hyperparameters.value_weight, settings.teacher is not None
        self._replay = Replay(self._differentiate, optimizer.parameters, is_recordable(policy))
        self._padding = Padding(pads=self._replay.recordable)

    def run(self, plan: UpdatePlan) -> Array:
        """Returns the figures' means, [minibatches, figures]."""
        history = self.queue(plan).numpy(force=True)
        require_finite_norm(float(history[:, _FIGURES].max()))
        return history[:, :_FIGURES]

    def queue(self, plan: UpdatePlan) -> Tensor:
        """Each minibatch's figures, and then its gradient's norm."""
        rollout, everything, weights, sequences, minibatches, rate = plan
        device, own = self._policy.device, 1 - weights.taught
        known = [rollout.chosen, rollout.allowed, everything.advantages, everything.returns]
        known += [rollout.labels, rollout.links["labelled"]] if self._is_taught else []
        columns = [*rollout.inputs, *(sent(each[: rollout.size], device) for each in known)]
        mix = own, self._value_weight, -own * weights.beta, weights.taught  # of the figures, in the loss
        history = torch.empty((len(minibatches), _FIGURES + 1), device=device)
        for minibatch, record in zip(minibatches, history, strict=True):
            rows, counts = sequences.packed(minibatch, slice(0, len(minibatch)))
            numbers = sent(np.array([*mix, weights.epsilon, len(rows)], np.float32), device)
            padded = sent(self._padding.rows(rows, sequences.fewest_rows), device)
            arguments = [numbers, *(column.index_select(0, padded) for column in columns)]
            if counts is not None:
                starts, *grid = self._padding.grid(counts, len(padded), sequences.fewest_rows)
                arguments += [sent(each, device) for each in (rollout.states[rows[starts]].swapaxes(0, 1), *grid)]
            gradient, figures = self._replay(*arguments)
            torch.cat([figures, self._optimizer.queue(gradient, rate)[None]], out=record)
        return history

    def _differentiate(self, numbers: Tensor, *arguments: Tensor) -> list[Tensor]:
        """The flat gradient of the mean loss, and the figures' means."""
        policy, (epsilon, count), senses = self._policy, numbers[_FIGURES:], 1 + len(self._policy.design.others)
        inputs, (chosen, allowed, advantages, returns, *rest) = arguments[:senses], arguments[senses:]
        grids = [Grid(states, *rest[-2:]) for states in rest[-3]] if policy.design.memory_size else None
        outputs, values = policy.outputs(inputs, grids)
        distribution, nothing = policy.head(outputs, allowed), torch.zeros_like(advantages)
        surrogate, entropy = policy_losses(distribution, chosen.permute(1, 2, 0), advantages, epsilon, self._joint)
        value_error = value_losses(values, returns.T) if policy.design.signals else nothing
        imitation = imitation_loss(distribution, rest[0].T) * rest[1] if self._is_taught else nothing
        shares = (torch.arange(len(advantages), device=count.device) < count) / count  # padding has none
        figures = torch.stack([surrogate, value_error, entropy, imitation]).mv(shares)
        found = torch.autograd.grad(figures, self._optimizer.parameters, numbers[:_FIGURES], materialize_grads=True)
        return [torch.cat([each.flatten() for each in found]), figures.detach()]

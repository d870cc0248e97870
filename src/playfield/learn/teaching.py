"""DAgger: a teacher labels the pupil's own play as it goes, so no demonstration has to be stored."""

import numpy as np
import torch

from playfield.learn.cloning import imitation_loss
from playfield.learn.rollout import Rollout
from playfield.nets.policy import Policy
from playfield.spec.steps import Array


def teacher_loss(policy: Policy, rollout: Rollout, rows: Array, outputs: Array) -> tuple[float, Array, Array]:
    """Cloning's loss summed over these rows, and its gradients: of their `outputs`, and of `log_std`."""
    leaf = torch.tensor(outputs, device=policy.device, requires_grad=True)
    masks = torch.as_tensor(rollout.allowed[rows], device=policy.device) if rollout.has_masks else None
    labels, labelled = (
        torch.as_tensor(each, device=policy.device)
        for each in (rollout.labels[rows].T, rollout.links["labelled"][rows])
    )
    loss = (imitation_loss(policy.head(leaf, masks), labels) * labelled).sum()
    log_std = policy.head.log_std
    slopes, *std_slopes = torch.autograd.grad(loss, [leaf] if log_std is None else [leaf, log_std])
    of_std = std_slopes[0].numpy(force=True)[:, 0] if std_slopes else np.zeros(0, np.float32)
    return loss.item(), slopes.numpy(force=True), of_std

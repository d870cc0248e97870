"""Losses and schedules, as pure functions."""

import torch
from torch import Tensor


def clipped_surrogate(log_ratios: Tensor, advantages: Tensor, epsilon: float) -> Tensor:
    """PPO's policy loss: -mean(min(r A, clip(r, 1 - epsilon, 1 + epsilon) A)), r being exp(`log_ratios`).

    `log_ratios` is [parts, batch], each part clipped by itself, and `advantages` is [1, batch].
    """
    ratios = log_ratios.exp()
    # The minimum is r A with r held below 1 + epsilon where A is positive, and above 1 - epsilon where it is negative.
    limits = advantages.add(advantages.abs(), alpha=epsilon)
    return -torch.clamp(ratios * advantages, max=limits).mean()


def scheduled(start: float, floor: float, schedule: str, progress: float) -> float:
    """A setting's value at `progress` from 0 to 1. A linear one moves from `start` to `floor`, if that is lower."""
    if schedule == "constant" or start <= floor:
        return start
    return start + (floor - start) * min(progress, 1.0)

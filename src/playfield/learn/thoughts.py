"""What a policy makes of one agent's observations, for showing to people."""

from typing import NamedTuple

import numpy as np
import torch

from playfield.nets.memory import Recall
from playfield.nets.policy import Policy
from playfield.spec.steps import Array, Decisions


class Thought(NamedTuple):
    spans: Array  # [continuous values, (a deviation below the mean, a deviation above)], as the game would get them
    probabilities: list[Array]  # for each branch
    value: float | None  # of the first reward signal; an evolved policy has none


class Thinker:
    """Follows the first agent through one episode. Call it once for each decision, since its memory moves on."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._recall = Recall.one_step(np.zeros((len(policy.towers), 1, policy.design.memory_size), np.float32))

    @torch.no_grad()
    def think(self, decisions: Decisions) -> Thought:
        policy, spec = self._policy, self._policy.design.spec.actions
        inputs = policy.prepare([values[:1] for values in decisions.observations])
        masks = None if decisions.masks is None else torch.from_numpy(decisions.masks[:1])
        distribution, free = policy(inputs, masks, self._recall)
        values = policy.values(inputs, self._recall) if free is None else free.numpy()
        ends = np.repeat(distribution.mode().numpy().T, 2, 0)
        if not policy.design.network.deterministic:
            ends[:, : spec.continuous] += np.outer([-1, 1], np.exp(policy.log_std))
        shares = [] if distribution.log_softmax is None else distribution.log_softmax[..., 0].exp().numpy()
        probabilities = [each[:size] for each, size in zip(shares, spec.branches, strict=True)]
        return Thought(policy.to_actions(ends).continuous.T, probabilities, values.item(0) if len(values) else None)

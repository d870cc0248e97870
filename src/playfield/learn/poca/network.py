"""POCA's critic: attention over a group's agents, then a perceptron and any memory."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from playfield.learn.poca.attending import SharedAttention, rounded_up
from playfield.learn.poca.groups import Lists
from playfield.learn.rollout import Rollout
from playfield.nets.attention import small_dense
from playfield.nets.dynamics import one_hot_choices
from playfield.nets.layers import Dense, as_type
from playfield.nets.policy import Policy
from playfield.nets.senses import Intake, Senses
from playfield.nets.towers import Tower
from playfield.spec.steps import Array

_OUTPUT_GAIN = 0.1  # or the first advantages would be mostly the untrained value's distance from the baseline


class GroupNetwork(nn.Module):
    """A lineup's value is read from its observations. A member's baseline also has the actions of all the others."""

    def __init__(self, policy: Policy, signals: int, generator: torch.Generator) -> None:
        super().__init__()
        design, intake = policy.design, policy.design.intake()
        self._actions, width = design.spec.actions, design.network.hidden_units
        self.senses = Senses(intake, generator)
        self.seeing = small_dense(intake.size, width, width, generator)
        action_size = self._actions.continuous + sum(self._actions.branches)
        self.acting = small_dense(action_size, width, width, generator)
        self.attention = SharedAttention(width, generator)
        self.summary_size = width + 1  # with the logarithm of the number of agents
        summary, gains = Intake(self.summary_size, [], design.network), [_OUTPUT_GAIN] * signals
        self.judge = Tower(summary, gains, generator, design.network.memory)

    def hidden_weights(self) -> list[nn.Parameter]:
        return [layer.weight for layer in self.modules() if isinstance(layer, Dense) and layer is not self.judge.output]

    def summarize(self, rollout: Rollout, lineups: Lists, numbers: Array, rows: Array) -> tuple[Tensor, Array]:
        """What the `judge` reads: for the value of each of these lineups, and then for the baseline of each of these
        rows, whose lineups are the first ones. Returns the distinct summaries, and the place of each among them.
        """
        distinct, places = np.unique(numbers, return_inverse=True)
        accompanied = np.flatnonzero(lineups.sizes[distinct][places[: len(rows)]] > 1)
        baseline_places = places[: len(rows)].copy()  # for an agent that is alone, the two are the same
        baseline_places[accompanied] = len(distinct) + np.arange(len(accompanied))

        sets = lineups.take(np.concatenate([distinct, numbers[accompanied]]))
        sizes, of_values = sets.sizes, sets.edges[len(distinct)]
        members, items = np.unique(sets.items, return_inverse=True)
        entities = self._embed(rollout, members, with_actions=len(accompanied) > 0)
        is_mate = sets.items[of_values:] != np.repeat(rows[accompanied], sizes[len(distinct) :])
        items[of_values:] += is_mate * (len(entities) // 2)

        pooled = self.attention.within(entities, Lists(items, sets.edges))
        counts = torch.as_tensor(np.log(sizes)[:, None], dtype=pooled.dtype, device=pooled.device)
        summaries = torch.cat([pooled, counts], 1)
        if extra := rounded_up(len(sizes), pooled.dtype) - len(sizes):
            summaries = functional.pad(summaries, (0, 0, 0, extra))
        return summaries, np.concatenate([places, baseline_places])

    def _embed(self, rollout: Rollout, rows: Array, with_actions: bool) -> Tensor:
        """Each row without its action, and then perhaps each with it. The two share the observation's weights."""
        rows = np.resize(rows, rounded_up(len(rows), rollout.inputs[0].dtype))
        seen = self.seeing.forward(self.senses.forward(*rollout.inputs_at(rows)))
        if not with_actions:
            return functional.silu(seen)
        parts = torch.as_tensor(rollout.chosen[rows, 0].T, device=seen.device)
        actions = torch.cat([parts[: self._actions.continuous].T, *one_hot_choices(parts, self._actions)], 1)
        return functional.silu(torch.cat([seen, seen + self.acting.forward(as_type(actions, seen.dtype))]))

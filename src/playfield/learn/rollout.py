"""One behavior's experience between two updates."""

import numpy as np
import torch
from torch import Tensor

from playfield.formats.archive import Tree
from playfield.learn.episodes import room_for
from playfield.nets.policy import Policy
from playfield.spec.steps import AgentBatch, Array, Decisions, Endings

NONE = -1


class Rollout:
    """A row for each observation, in order of arrival, each linked to its agent's next.

    So agents may decide at any times, and a step's decisions are always one block of rows that the network writes in
    place. A row becomes a transition when its agent next reports, which sets `following`, `rewards` and `terminal`.
    An episode's final observation has a row too, which nothing follows.
    """

    def __init__(self, policy: Policy, capacity: int) -> None:
        self._policy = policy
        spec, device = policy.design.spec, policy.device
        parts = spec.actions.continuous + len(spec.actions.branches)

        def column(*shape: int, dtype: torch.dtype = torch.float32) -> Tensor:
            return torch.zeros((capacity, *shape), dtype=dtype, device=device)

        self.inputs = [column(*sensor.shape, dtype=policy.precision) for sensor in spec.sensors]
        self.forbidden = column(sum(spec.actions.branches), dtype=torch.bool)
        self.actions, self.log_probs = column(parts), column(parts)
        self.values = column(len(policy.design.signals))
        self.links = np.zeros(capacity, _LINKS)
        self.has_masks = False
        self.size = self.transitions = 0
        self.newest = slice(0, 0)  # the rows of the last decisions
        self._waiting = np.zeros(0, np.int64)  # each agent's row that awaits its outcome

    def add_endings(self, endings: Endings) -> None:
        rows = self._append(endings)
        self._policy.prepare(endings.observations, [column[rows] for column in self.inputs])
        self.links["final"][rows] = True
        self._close(endings, rows, terminal=~endings.truncated)
        self._waiting[endings.agents] = NONE

    def add_decisions(self, decisions: Decisions) -> None:
        """Make `newest` the rows for these. Whoever acts on them fills in their inputs, actions and values."""
        rows = self.newest = self._append(decisions)
        if decisions.masks is not None:
            self.has_masks = True
            self.forbidden[rows] = torch.from_numpy(~decisions.masks)
        elif self.has_masks:
            self.forbidden[rows] = False
        self._close(decisions, rows)
        self._waiting[decisions.agents] = np.arange(rows.start, rows.stop)

    def masks(self, rows: slice | Tensor) -> Tensor | None:
        return ~self.forbidden[rows] if self.has_masks else None

    def transition_rows(self) -> Array:
        return np.flatnonzero(self.links["following"][: self.size] != NONE)

    def clear(self) -> None:
        """Keep only the rows that still await their outcome."""
        agents = np.flatnonzero(self._waiting != NONE)
        agents = agents[np.argsort(self._waiting[agents])]
        kept = self._waiting[agents]
        for column in self._columns().values():
            column[: len(kept)] = column[torch.from_numpy(kept)]
        self.links[: len(kept)] = self.links[kept]
        self.links["valued"] = False
        self._waiting[agents] = np.arange(len(kept))
        self.size, self.transitions = len(kept), 0
        self.newest = slice(self.size - (self.newest.stop - self.newest.start), self.size)

    def snapshot(self) -> Tree:
        filled = self.newest.start  # the newest rows are still to be written, except for their masks
        columns = {
            name: column[: self.size if column is self.forbidden else filled].float().numpy(force=True).copy()
            for name, column in self._columns().items()
        }
        return {
            "columns": columns,
            "links": {name: self.links[name][: self.size].copy() for name in _LINKS.names or ()},
            "waiting": self._waiting.copy(),
            "counts": [self.size, self.transitions, filled, self.has_masks],
        }

    def restore(self, snapshot: Tree) -> None:
        size, self.transitions, filled, self.has_masks = snapshot["counts"]
        self._reserve(size)
        for name, column in self._columns().items():
            saved = snapshot["columns"][name]
            column[: len(saved)] = torch.tensor(saved)
        for name, saved in snapshot["links"].items():
            self.links[name][:size] = saved
        self.size, self.newest, self._waiting = size, slice(filled, size), snapshot["waiting"].copy()

    def _columns(self) -> dict[str, Tensor]:
        own = {"forbidden": self.forbidden, "actions": self.actions, "log_probs": self.log_probs, "values": self.values}
        return own | {f"inputs.{sensor}": column for sensor, column in enumerate(self.inputs)}

    def _reserve(self, size: int) -> None:
        if size > len(self.links):
            extra = size + size // 4 - len(self.links)
            self.links = np.concatenate([self.links, np.zeros(extra, _LINKS)], dtype=_LINKS)
            for column in self._columns().values():
                column.data = torch.cat([column, column.new_zeros(extra, *column.shape[1:])])

    def _append(self, batch: AgentBatch) -> slice:
        rows = slice(self.size, self.size + len(batch))
        self._reserve(rows.stop)
        self.size = rows.stop
        self.links[rows].view(np.uint8)[:] = 0
        self.links["following"][rows] = NONE
        if batch.groups is not None:
            self.links["group"][rows] = batch.groups
        return rows

    def _close(self, batch: AgentBatch, rows: slice, terminal: Array | None = None) -> None:
        """Complete the rows that these agents last acted on."""
        self._waiting = room_for(self._waiting, batch.agents, NONE)
        earlier = self._waiting[batch.agents]
        acted = np.flatnonzero(earlier != NONE)
        earlier = earlier[acted]
        self.links["following"][earlier] = rows.start + acted
        self.links["reward"][earlier] = batch.rewards[acted]
        if batch.group_rewards is not None:
            self.links["group_reward"][earlier] = batch.group_rewards[acted]
        if terminal is not None:
            self.links["terminal"][earlier] = terminal[acted]
        self.transitions += len(acted)


_LINKS = np.dtype(
    [
        ("following", np.int64),  # the row of the agent's next observation
        ("group", np.int64),
        ("reward", np.float32),
        ("group_reward", np.float32),
        ("reward_so_far", np.float32),  # discounted, from the episode's start; see `returns_so_far`
        ("terminal", np.bool_),  # the episode ended here, and was not merely cut short
        ("final", np.bool_),  # this is an episode's last observation
        ("valued", np.bool_),  # `values` holds the current critic's estimate
    ],
    align=True,
)

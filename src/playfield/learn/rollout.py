"""One behavior's experience between two updates."""

import numpy as np
import torch
from torch import Tensor

from playfield.formats.archive import Tree
from playfield.learn.memories import Memories
from playfield.nets.layers import take_rows
from playfield.nets.memory import Recall
from playfield.nets.policy import Policy
from playfield.spec.steps import AgentBatch, Array, Decisions, Endings, room_for

NONE = -1


class Rollout:
    """A row for each observation, in order of arrival, each linked to its agent's next.

    So agents may decide at any times, and a step's decisions are always one block of rows that the network writes in
    place. A row becomes a transition when its agent next reports, which sets `following`, `reward` and `terminal`.
    An episode's final observation has a row too, which nothing follows.
    """

    def __init__(self, policy: Policy, capacity: int) -> None:
        self._policy = policy
        spec = policy.design.spec
        self.inputs = policy.blank_inputs(capacity)
        self.allowed = np.zeros((capacity, sum(spec.actions.branches)), np.bool_)
        self.chosen = np.zeros((capacity, 2, spec.actions.parts), np.float32)  # actions, and their log-probabilities
        self.values = np.zeros((capacity, len(policy.design.signals)), np.float32)
        self.labels = np.zeros((capacity, spec.actions.parts), np.float32)  # what a teacher would have done
        self.links = np.zeros(capacity, _LINKS)
        towers, memory_size = len(policy.towers), policy.design.memory_size
        self.states = np.zeros((capacity, towers, memory_size), np.float32)  # of memory, before the row's observation
        self.memories = Memories(towers, memory_size) if memory_size else None
        self.has_masks = False
        self.size = self.transitions = 0
        self.newest = slice(0, 0)  # the rows of the last decisions
        self._waiting = np.zeros(0, np.int64)  # each agent's row that awaits its outcome

    def add_endings(self, endings: Endings) -> None:
        rows = self._append(endings)
        self._policy.prepare(endings.observations, [column[rows] for column in self.inputs])
        self.links["final"][rows], self.allowed[rows], self.chosen[rows] = True, True, 0
        self._close(endings, rows, terminal=~endings.truncated)
        self._waiting[endings.agents] = NONE
        if self.memories:
            self.memories.forget(endings.agents)

    def add_decisions(self, decisions: Decisions) -> None:
        """Make `newest` the rows for these. Whoever acts on them fills in their inputs, actions and values."""
        rows = self.newest = self._append(decisions)
        self.has_masks |= decisions.masks is not None
        self.allowed[rows] = True if decisions.masks is None else decisions.masks
        self._close(decisions, rows)
        self._waiting[decisions.agents] = np.arange(rows.start, rows.stop)

    def inputs_at(self, rows: Array) -> list[Tensor]:
        return [take_rows(column, rows) for column in self.inputs]

    def recall_at(self, rows: Array, counts: Array | None = None) -> Recall | None:
        """For rows packed with these `counts`, or else one step each."""
        if not self.memories:
            return None
        counts = np.array([len(rows)]) if counts is None else counts
        return Recall(self.states[rows[: counts[0]]].swapaxes(0, 1), counts)

    def transition_rows(self) -> Array:
        return np.flatnonzero(self.links["following"][: self.size] != NONE)

    def abandon(self) -> None:
        """Await no outcome any longer."""
        self._waiting[:], self.newest = NONE, slice(self.size, self.size)
        if self.memories:
            self.memories.forget()

    def clear(self) -> None:
        """Keep only the rows that still await their outcome."""
        agents = np.flatnonzero(self._waiting != NONE)
        agents = agents[np.argsort(self._waiting[agents])]
        kept = self._waiting[agents]
        waited = kept[kept < self.newest.start]  # the newest rows have no inputs yet, and come last
        for column, inputs in zip(self.inputs, self.inputs_at(waited), strict=True):
            column[: len(waited)] = inputs
        for table in (self.allowed, self.chosen, self.labels, self.states, self.links):
            table[: len(kept)] = table.take(kept, axis=0)
        self.links["valued"] = False
        self._waiting[agents] = np.arange(len(kept))
        self.size, self.transitions = len(kept), 0
        self.newest = slice(self.size - (self.newest.stop - self.newest.start), self.size)

    def snapshot(self) -> Tree:
        filled = self.newest.start  # the newest rows are still to be acted on
        return {
            "inputs": {"0": self.inputs[0][:filled].float().numpy(force=True).copy()},
            "images": {str(i): images[:filled].numpy(force=True).copy() for i, images in enumerate(self.inputs[1:])},
            "allowed": self.allowed[: self.size].copy(),
            "chosen": self.chosen[:filled].copy(),
            "labels": self.labels[:filled].copy(),
            "memory": self.memories
            and {"rows": self.states[: self.size].copy(), "agents": self.memories.states.copy()},
            "values": np.where(self.links["valued"][:filled, None], self.values[:filled], np.float32(0)),
            "links": {name: self.links[name][: self.size].copy() for name in _LINKS.names or ()},
            "waiting": self._waiting.copy(),
            "transitions": self.transitions,
            "has_masks": self.has_masks,
        }

    def restore(self, snapshot: Tree) -> None:
        size, filled = len(snapshot["allowed"]), len(snapshot["chosen"])
        self._reserve(size)
        self.inputs[0][:filled] = torch.tensor(np.hstack([*snapshot["inputs"].values()]))
        for index, images in enumerate(self.inputs[1:]):
            images[:filled] = torch.tensor(snapshot["images"][str(index)])
        self.allowed[:size] = snapshot["allowed"]
        self.chosen[:filled], self.values[:filled] = snapshot["chosen"], snapshot["values"]
        self.labels[:filled] = snapshot.get("labels", 0)
        if self.memories:
            self.states[:size], self.memories.states = snapshot["memory"]["rows"], snapshot["memory"]["agents"].copy()
        for name, saved in snapshot["links"].items():
            self.links[name][:size] = saved
        self.size, self.newest, self._waiting = size, slice(filled, size), snapshot["waiting"].copy()
        self.transitions, self.has_masks = snapshot["transitions"], snapshot["has_masks"]

    def _reserve(self, size: int) -> None:
        if size > len(self.links):
            extra = size + size // 4 - len(self.links)
            self.inputs = [torch.cat([column, column.new_zeros(extra, *column.shape[1:])]) for column in self.inputs]
            for name in ("allowed", "chosen", "labels", "states", "values", "links"):
                setattr(self, name, _extended(getattr(self, name), extra))

    def _append(self, batch: AgentBatch) -> slice:
        rows = slice(self.size, self.size + len(batch))
        self._reserve(rows.stop)
        self.size = rows.stop
        self.links[rows].view(np.uint8)[:] = 0
        self.links["following"][rows] = NONE
        if batch.groups is not None:
            self.links["group"][rows] = batch.groups
        if self.memories:
            self.states[rows] = self.memories.of(batch.agents).swapaxes(0, 1)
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


def _extended(table: Array, rows: int) -> Array:
    return np.concatenate([table, np.zeros((rows, *table.shape[1:]), table.dtype)], dtype=table.dtype)


_LINKS = np.dtype(
    [
        ("following", np.int64),  # the row of the agent's next observation
        ("group", np.int64),
        ("reward", np.float32),
        ("group_reward", np.float32),
        ("reward_so_far", np.float32),  # discounted, from the episode's start; see `returns_so_far`
        ("curiosity_so_far", np.float32, 2),  # the same, and undiscounted
        ("rnd_so_far", np.float32, 2),
        ("terminal", np.bool_),  # the episode ended here, and was not merely cut short
        ("final", np.bool_),  # this is an episode's last observation
        ("valued", np.bool_),  # `values` holds the current critic's estimate
        ("labelled", np.bool_),
    ],
    align=True,
)

"""One behavior's experience between two updates."""

import numpy as np
import torch
from torch import Tensor

from playfield.formats.archive import Tree
from playfield.learn.links import LINKS, NONE, RUNNING_SUMS, link_rows
from playfield.learn.memories import Memories
from playfield.nets.layers import kernel, take_rows
from playfield.nets.memory import Recall
from playfield.nets.policy import Policy
from playfield.spec.steps import AgentBatch, Array, Decisions, Endings, room_for

__all__ = ["NONE", "NO_ROWS", "Rollout"]

NO_ROWS, _NO_REWARDS, _NO_FLAGS = np.zeros(0, np.int64), np.zeros(0, np.float32), np.zeros(0, np.bool_)
_CARRIED = "allowed", "chosen", "labels", "states", "critic_states", "links"  # from one update to the next


class Rollout:
    """A row for each observation, in order of arrival, each linked to its agent's next.

    So agents may decide at any times, and a step's decisions are always one block of rows that the network writes in
    place. A row becomes a transition when its agent next reports, which sets `following`, `reward` and `terminal`.
    An episode's final observation has a row too, which nothing follows.
    """

    def __init__(self, policy: Policy, capacity: int, critic_memory: int = 0) -> None:
        """`critic_memory` is the size of the state of a critic that is no part of the policy."""
        self._policy, spec = policy, policy.design.spec
        self.inputs = policy.blank_inputs(capacity)
        self.allowed = np.zeros((capacity, sum(spec.actions.branches)), np.bool_)
        self.chosen = np.zeros((capacity, 2, spec.actions.parts), np.float32)  # actions, and their log-probabilities
        self.values = np.zeros((capacity, len(policy.design.signals)), np.float32)
        self.labels = np.zeros((capacity, spec.actions.parts), np.float32)  # what a teacher would have done
        self.links = np.zeros(capacity, LINKS)
        towers, memory_size = len(policy.towers), policy.design.memory_size
        self.states = np.zeros((capacity, towers, memory_size), np.float32)  # of memory, before the row's observation
        self.critic_states = np.zeros((capacity, critic_memory), np.float32)
        self.memories = Memories(towers, memory_size) if memory_size else None
        self.has_masks = False
        self.size = self.transitions = 0
        self.step = 0  # the number of the next one
        self.newest = slice(0, 0)  # the rows of the last decisions
        self._waiting = np.zeros(0, np.int64)  # each agent's row that awaits its outcome

    def add_endings(self, endings: Endings) -> None:
        rows = self._append(endings, endings.truncated)
        self._policy.prepare(endings.observations, [column[rows] for column in self.inputs])
        self.allowed[rows], self.chosen[rows] = True, 0
        if self.memories:
            self.memories.forget(endings.agents)

    def add_decisions(self, decisions: Decisions) -> None:
        """End the step, and make `newest` the rows for these. Whoever acts on them fills in the rest."""
        rows = self.newest = self._append(decisions)
        self.has_masks |= decisions.masks is not None
        self.allowed[rows] = True if decisions.masks is None else decisions.masks
        self.step += 1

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

    def waiting_rows(self) -> Array:
        return np.sort(self._waiting[self._waiting != NONE])

    def abandon(self) -> None:
        """Await no outcome any longer."""
        self.links["until"][self.waiting_rows()] = self.step
        self._waiting[:], self.newest, self.step = NONE, slice(self.size, self.size), self.step + 1
        if self.memories:
            self.memories.forget()

    def clear(self, witnesses: Array = NO_ROWS) -> None:
        self.continue_from(self, witnesses)

    def continue_from(self, earlier: Rollout, witnesses: Array = NO_ROWS) -> Array:
        """Hold only its rows that still await their outcome, and its `witnesses`, which are no longer transitions.

        Returns the numbers that these rows had there.
        """
        kept, newest = np.union1d(earlier.waiting_rows(), witnesses), earlier.newest
        self._reserve(len(kept))
        acted = kept[kept < newest.start]  # the newest rows have no inputs yet, and come last
        for column, inputs in zip(self.inputs, earlier.inputs_at(acted), strict=True):
            column[: len(acted)] = inputs
        for name in _CARRIED:
            getattr(self, name)[: len(kept)] = getattr(earlier, name).take(kept, axis=0)
        self.links["following"][: len(kept)] = NONE
        self._waiting = np.where(earlier._waiting == NONE, NONE, np.searchsorted(kept, earlier._waiting))
        self.memories, self.has_masks, self.step = earlier.memories, earlier.has_masks, earlier.step
        self.size, self.transitions, self.newest = len(kept), 0, slice(len(acted), len(kept))
        self.links["valued"][: self.size] = False
        return kept

    def inherit(self, earlier: Rollout, kept: Array) -> None:
        """After `continue_from`, catch up with the update that has since learnt from `earlier`."""
        for name in RUNNING_SUMS:
            self.links[name][: len(kept)] = earlier.links[name][kept]
        self.critic_states[: len(kept)] = earlier.critic_states[kept]
        self.links["valued"][: self.size] = False  # by the critic as it was before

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
            "critic_states": self.critic_states[: self.size].copy(),
            "values": np.where(self.links["valued"][:filled, None], self.values[:filled], np.float32(0)),
            "links": {name: self.links[name][: self.size].copy() for name in LINKS.names or ()},
            "waiting": self._waiting.copy(),
            "transitions": self.transitions,
            "step": self.step,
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
        self.critic_states[:size], self.step = snapshot.get("critic_states", 0), snapshot.get("step", 0)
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
            for name in (*_CARRIED, "values"):
                setattr(self, name, _extended(getattr(self, name), extra))

    def _append(self, batch: AgentBatch, truncated: Array = _NO_FLAGS) -> slice:
        """Also completes the rows that these agents last acted on."""
        rows = slice(self.size, self.size + len(batch))
        self._reserve(rows.stop)
        self.size, self._waiting = rows.stop, room_for(self._waiting, batch.agents, NONE)
        groups = NO_ROWS if batch.groups is None else batch.groups
        group_rewards = _NO_REWARDS if batch.group_rewards is None else batch.group_rewards
        news = batch.agents, batch.rewards, groups, group_rewards, truncated
        self.transitions += kernel(link_rows)(self.links, self._waiting, rows.start, self.step, *news)
        if self.memories:
            self.states[rows], self.critic_states[rows] = self.memories.of(batch.agents).swapaxes(0, 1), 0
        return rows


def _extended(table: Array, rows: int) -> Array:
    return np.concatenate([table, np.zeros((rows, *table.shape[1:]), table.dtype)], dtype=table.dtype)

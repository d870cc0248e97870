"""The batches that pass between an environment and whoever plays it. Row i of every array is about `agents[i]`."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from playfield.spec.behavior import ActionSpec

Array = NDArray[Any]


class Actions(NamedTuple):
    """One row for each agent that asked for a decision, in the same order."""

    continuous: NDArray[np.float32]
    discrete: NDArray[np.int64]


@dataclass(slots=True, kw_only=True)
class AgentBatch:
    """Agents of one behavior that report in this step.

    `agents` are small whole numbers, which the environment may reuse after an ending. `rewards` have built up since
    each agent's previous decision and belong to that decision. Group 0 is no group.
    """

    agents: NDArray[np.int64]
    observations: tuple[Array, ...]
    rewards: NDArray[np.float32]
    teams: NDArray[np.int64] | None = None
    groups: NDArray[np.int64] | None = None
    group_rewards: NDArray[np.float32] | None = None

    def __len__(self) -> int:
        return len(self.agents)

    def take(self, rows: Array) -> Self:
        """A copy of these rows."""

        def take(values: Any) -> Any:
            if isinstance(values, Mapping):
                return {name: each[rows] for name, each in values.items()}
            return tuple(map(take, values)) if isinstance(values, tuple) else None if values is None else values[rows]

        return replace(self, **{each.name: take(getattr(self, each.name)) for each in fields(self)})


@dataclass(slots=True, kw_only=True)
class Decisions(AgentBatch):
    """Agents that want an action. `masks` is [agents, sum of branches], true where a choice is allowed."""

    masks: NDArray[np.bool_] | None = None


@dataclass(slots=True, kw_only=True)
class Endings(AgentBatch):
    """Agents whose episode is over, with its final observation.

    A `truncated` episode was cut short and would have gone on. An outcome is 1 for a win, -1 for a loss, else 0.
    """

    truncated: NDArray[np.bool_]
    outcomes: NDArray[np.float32] | None = None
    measures: Mapping[str, Array] = field(default_factory=dict)


class Step(NamedTuple):
    """One behavior's news. An agent in both parts ended first, and now starts a new episode."""

    decisions: Decisions
    endings: Endings | None = None


class Statistic(NamedTuple):
    """A figure that a game records for TensorBoard."""

    tag: str
    value: float
    summary: str  # of a period's values: mean, latest, sum or histogram


def random_actions(decisions: Decisions, spec: ActionSpec, random: np.random.Generator) -> Actions:
    """Drawn evenly from what is allowed."""
    count, branches = len(decisions), spec.branches
    lots = random.random((count, sum(branches))) + (0 if decisions.masks is None else decisions.masks)
    choices = [branch.argmax(1) for branch in np.split(lots, np.cumsum(branches, dtype=int), axis=1)[:-1]]
    continuous = random.uniform(-1, 1, (count, spec.continuous)).astype(np.float32)
    return Actions(continuous, np.array(choices, np.int64).reshape(len(branches), count).T)


def room_for(table: Array, agents: Array, fill: int = 0, axis: int = -1) -> Array:
    """`table`, whose `axis` is the agent, grown if need be to hold these."""
    missing = int(agents.max(initial=-1)) + 1 - table.shape[axis]
    if missing <= 0:
        return table
    shape = list(table.shape)
    shape[axis] = max(missing, shape[axis])
    return np.concatenate([table, np.full(shape, fill, table.dtype)], axis)

"""One behavior's latest experience, to learn from again and again."""

from dataclasses import dataclass

import numpy as np
from torch import Tensor

from playfield.formats.archive import Tree
from playfield.learn.links import NONE
from playfield.learn.sac.links import LINKS, RUNNING_SUMS, gather_sequences, link, skip_transitions
from playfield.nets.layers import kernel, take_rows
from playfield.nets.policy import Inputs, Policy
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import AgentBatch, Array, Decisions, Endings, room_for

TOWERS = 3  # whose memory a row keeps: the actor and two critics
_ROWS_MOVED_AT_ONCE = 4096


@dataclass
class Sample:
    """Copies of some rows, linked among themselves: an `Experience`. Its inputs are normalised as of now.

    A random one has its transitions first, a sequence after another, and then the row that follows each sequence.
    """

    places: Array  # in the buffer
    inputs: Inputs
    links: Array
    allowed: Array
    chosen: Array
    size: int
    transitions: int

    def inputs_at(self, rows: Array | slice) -> list[Tensor]:
        return [take_rows(column, rows) for column in self.inputs]

    def transition_rows(self) -> Array:
        return np.flatnonzero(self.links["following"] != NONE)

    def sequences_of(self, rows: Array | slice) -> Array:
        """The number of each transition's sequence."""
        is_last = self.links["following"][: self.transitions] >= self.transitions
        return (is_last.cumsum() - is_last)[rows]


class Replay:
    """A ring with a row for each observation, linked to its agent's next as in a Rollout, so that each is stored once.

    Observations are kept as they came, since the normaliser moves on. Links lead from older rows to newer ones, and the
    oldest go first, so none is left dangling. The ring grows until it holds `capacity` transitions.
    """

    def __init__(self, policy: Policy, capacity: int) -> None:
        self._policy, self._capacity, design = policy, capacity, policy.design
        sensors, actions, read = design.spec.sensors, design.spec.actions, design.network.sensors
        self._sensors = [f"sensor {index}" for index in range(len(sensors))]
        self._stored = {index for index, sensor in enumerate(sensors) if not read or sensor.name in read}
        self._tables: dict[str, Array] = {
            **{
                name: np.zeros((0, *sensor.shape) if index in self._stored else (0, 0), sensor.dtype)
                for index, (name, sensor) in enumerate(zip(self._sensors, sensors, strict=True))
            },
            "links": np.zeros(0, LINKS),
            "allowed": np.zeros((0, sum(actions.branches)), np.bool_),
            "chosen": np.zeros((0, 1, actions.parts), np.float32),
            "states": np.zeros((0, TOWERS, design.memory_size), np.float32),  # from before the row's observation
        }
        self.first = self.end = self.transitions = 0  # it holds the rows from `first` up to `end`
        self._waiting = np.zeros(0, np.int64)  # each agent's row that awaits its outcome

    @property
    def links(self) -> Array:
        return self._tables["links"]

    @property
    def states(self) -> Array:
        return self._tables["states"]

    def add_endings(self, endings: Endings) -> int:
        """Returns how many steps they complete."""
        places, steps = self._add(endings, terminal=~endings.truncated)
        # An ending has no mask, and the critics know nothing of choices that are never allowed.
        previous, allowed = self.links["previous"][places], self._tables["allowed"]
        allowed[places], self.links["final"][places] = allowed[previous % len(allowed)], True
        self._waiting[endings.agents] = NONE
        return steps

    def add_decisions(self, decisions: Decisions) -> int:
        """Returns how many steps they complete."""
        places, steps = self._add(decisions, terminal=np.zeros(len(decisions), np.bool_))
        self._tables["allowed"][places] = True if decisions.masks is None else decisions.masks
        return steps

    def add_actions(self, decisions: Decisions, parts: Array, states: Array | None) -> None:
        """What was chosen for the last decisions, and the actor's memory before it chose."""
        agent = decisions.agents[0]
        if agent >= len(self._waiting) or self._waiting[agent] == NONE:  # they came before the run was resumed
            self.add_decisions(decisions)
        places = self._places(self.end - len(parts), self.end)
        self._tables["chosen"][places, 0] = parts
        if states is not None:
            self.states[places, 0] = states

    def abandon(self) -> None:
        """Await no outcome any longer."""
        self._waiting[:] = NONE

    def sample(self, size: int, longest: int, random: np.random.Generator) -> Sample:
        """`size` random transitions in sequences of up to `longest`, or a few less if another might not fit."""
        tries, count = size, 0
        while not count:
            tries *= 2
            candidates = random.integers(self.first, self.end, tries)
            places, following, count = kernel(gather_sequences)(self.links, self.first, candidates, longest, size)
        return self._copy(places, following, count)

    def since(self, row: int) -> Sample:
        """The transitions that were completed by this row and later ones, in order."""
        later = np.arange(max(row, self.first), self.end)
        earlier = self.links["previous"][later % len(self.links)]
        later, earlier = later[earlier >= self.first], earlier[earlier >= self.first]
        rows = np.union1d(earlier, later)
        following = np.full(len(rows), NONE)
        following[rows.searchsorted(earlier)] = rows.searchsorted(later)
        return self._copy(rows % len(self.links), following, len(earlier))

    def observations_since(self, row: int) -> list[Array]:
        places = self._places(max(row, self.first), self.end)
        return [self._tables[name][places] for name in self._sensors]

    def keep_sums(self, sample: Sample) -> None:
        """Take back what the reward signals have added up along its links."""
        for name in RUNNING_SUMS:
            self.links[name][sample.places] = sample.links[name]

    def snapshot(self) -> Tree:
        held = np.arange(self.first, self.end)
        rows = {name: column[held % max(len(column), 1)] for name, column in self._columns().items()}
        return {"first": self.first, "rows": rows, "waiting": self._waiting.copy()}

    def restore(self, snapshot: Tree) -> None:
        """Only into an empty one. The outcomes that it awaited are abandoned, until `await_again`."""
        rows = snapshot["rows"]
        self.first = self.end = snapshot["first"]
        places = self._extend(len(rows["following"]))
        for name, column in self._columns().items():
            column[places] = rows[name]
        self._hold(int((rows["following"] != NONE).sum()))

    def await_again(self, snapshot: Tree) -> None:
        self._waiting = snapshot["waiting"].copy()

    def _columns(self) -> dict[str, Array]:
        plain = {name: table for name, table in self._tables.items() if name != "links"}
        return plain | {name: self.links[name] for name in LINKS.names or ()}

    def _add(self, batch: AgentBatch, terminal: Array) -> tuple[Array | slice, int]:
        start, places, tables = self.end, self._extend(len(batch)), self._tables
        for index in self._stored:
            tables[self._sensors[index]][places] = batch.observations[index]
        self.links[places], tables["chosen"][places], self.states[places] = np.zeros((), LINKS), 0, 0
        rewards = np.zeros((2, len(batch)), np.float32)
        rewards[0], rewards[1] = batch.rewards, 0 if batch.group_rewards is None else batch.group_rewards
        self._waiting = room_for(self._waiting, batch.agents, NONE)
        steps, joined = kernel(link)(self.links, self.first, start, self._waiting, batch.agents, rewards, terminal)
        self._hold(joined)
        return places, steps

    def _hold(self, more: int) -> None:
        self.transitions += more
        if self.transitions > self._capacity:
            self.first = kernel(skip_transitions)(self.links, self.first, self.transitions - self._capacity)
            self.transitions = self._capacity

    def _extend(self, rows: int) -> Array | slice:
        """The places of this many new rows."""
        needed = self.end + rows - self.first
        if needed > len(self.links):
            # A move holds its rows twice, so the last one comes early. An eighth more is for final observations.
            full = max(self._capacity, needed) * 9 // 8
            self._move_to(2 * needed if 4 * needed < full else full)
        self.end += rows
        return self._places(self.end - rows, self.end)

    def _move_to(self, length: int) -> None:
        """A table at a time and a part at a time, since they may fill most of the computer's memory."""
        for name, table in self._tables.items():
            try:
                larger = np.zeros((length, *table.shape[1:]), table.dtype)
            except MemoryError as error:
                raise PlayfieldError(f"Memory ran out at {self.transitions:,} steps. Lower buffer_size.") from error
            for start in range(self.first, self.end, _ROWS_MOVED_AT_ONCE):
                rows = np.arange(start, min(start + _ROWS_MOVED_AT_ONCE, self.end))
                larger[rows % length] = table[rows % len(table)]
            self._tables[name] = larger

    def _places(self, start: int, end: int) -> Array | slice:
        length = max(len(self.links), 1)
        place = start % length
        return slice(place, place + end - start) if place + end - start <= length else np.arange(start, end) % length

    def _copy(self, places: Array, following: Array, transitions: int) -> Sample:
        inputs = self._policy.prepare([self._tables[name].take(places, 0) for name in self._sensors])
        links, allowed, chosen = (self._tables[name].take(places, 0) for name in ("links", "allowed", "chosen"))
        links["following"] = following
        return Sample(places, inputs, links, allowed, chosen, len(places), transitions)

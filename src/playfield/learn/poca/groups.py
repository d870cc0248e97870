"""Who was whose mate in a rollout, and what each is owed for what the others earned.

A decision's row stands for its agent until that agent next reports. A *moment* is a step in which a group changes, and
its *lineup* is the rows that stand afterwards. So a decision is judged beside each mate's latest observation and
action, none of which it can have influenced.
"""

from typing import NamedTuple

import numpy as np

from playfield.learn.links import NONE
from playfield.spec.steps import Array


class Lists(NamedTuple):
    """Lists of any lengths: number i is `items[edges[i] : edges[i + 1]]`."""

    items: Array
    edges: Array

    @property
    def sizes(self) -> Array:
        return np.diff(self.edges)

    def take(self, numbers: Array) -> Lists:
        places, sizes = _ranges(self.edges[numbers], self.edges[numbers + 1])
        return Lists(self.items[places], np.append(0, sizes.cumsum()))


class Groups:
    """An agent in group 0 is alone.

    - `lineups` lists rows, and `lineup_of[row]` is the one whose value is that row's.
    - `mates_rewards[row]` is what its mates reported while it stood. For an agent that left, that goes on until its
      group's next decision, whose value it then gets, and `group_rewards[row]` covers the same time.
    - `terminal[row]` is true if nobody was left by then.
    """

    def __init__(self, links: Array, now: int) -> None:
        """`links` are a rollout's, and `now` is later than all its steps."""
        self._links, self._decisions = links, np.flatnonzero(~links["final"])
        self._first, self._last, self._count = _moments(links, self._decisions, now)
        self._acted = acted = np.flatnonzero(links["following"] != NONE)
        following = links["following"][acted]
        self._ended = ended = acted[links["final"][following]]

        # A row is a veteran at a moment if its agent was in the group before.
        self._continues = np.zeros(len(links), np.bool_)
        self._continues[following] = self._first[following] == self._last[acted]
        moments, sizes = _ranges(self._first[self._decisions], self._last[self._decisions])
        members = np.repeat(self._decisions, sizes)
        is_veteran = self._continues[members] | (self._first[members] < moments)
        is_over = ~self._among(moments[is_veteran])
        is_cut = self._among(self._last[ended[~links["terminal"][ended]]])

        # Where episodes are cut short or the last ones end, a second lineup has their final observations, and none of
        # the agents that start anew.
        at = self._last[ended]
        shown, stays = np.where(is_cut[at], ~links["terminal"][ended], is_over[at]), is_veteran & is_cut[moments]
        numbers = np.concatenate([moments, self._count + moments[stays], self._count + at[shown]])
        rows = np.concatenate([members, members[stays], links["following"][ended[shown]]])
        edges = np.append(0, np.bincount(numbers, minlength=2 * self._count).cumsum())
        self.lineups = Lists(rows[np.argsort(numbers, kind="stable")], edges)

        settled = self._settlements(is_over, is_cut)
        self.lineup_of = self._first.copy()  # NONE for an agent that ended without having acted
        self.lineup_of[links["following"][ended]] = settled + self._count * (is_over | is_cut)[settled]
        self.terminal = np.zeros(len(links), np.bool_)
        self.terminal[ended] = (is_over & ~is_cut)[settled]
        self.mates_rewards, self.group_rewards = self._mates_rewards(settled), self._group_rewards(settled)

    def clusters(self) -> Array:
        """A number for each row, the same for about one decision of each mate: those that share most of a lineup."""
        shares = np.bincount(self._first[self._decisions], minlength=self._count)
        rounds = np.cumsum(shares / self.lineups.sizes[: self._count].clip(min=1))
        return np.floor(rounds - 1e-6).astype(np.int64).clip(min=0)[self._first]

    def _settlements(self, is_over: Array, is_cut: Array) -> Array:
        """For each episode's last transition, the first moment from its end on that tells how the group stands."""
        telling = np.flatnonzero(self._among(self._first[self._decisions]) | is_over | is_cut)
        settled = telling[np.searchsorted(telling, self._last[self._ended])]
        is_silence = is_over & ~self._among(self._last[self._ended])  # the rollout stops before anyone reports
        return settled - is_silence[settled]

    def _mates_rewards(self, settled: Array) -> Array:
        rewards, last = self._links["reward"][self._acted], self._last.copy()
        totals = np.bincount(last[self._acted], rewards, self._count).cumsum()
        last[self._ended] = settled
        earned = totals[last] - totals[self._first]
        earned[self._acted] -= rewards
        return earned.astype(np.float32)

    def _group_rewards(self, settled: Array) -> Array:
        """A mate's report covers the time since that mate's decision, so it replaces one that came earlier."""
        rewards, in_order = self._links["group_reward"].copy(), self._acted[self._last[self._acted].argsort()]
        latest = in_order[np.searchsorted(self._last[in_order], settled, "right") - 1]
        is_later = self._last[latest] > self._last[self._ended]
        rewards[self._ended[is_later]] = rewards[latest[is_later]]
        return rewards

    def _among(self, moments: Array) -> Array:
        return np.bincount(moments, minlength=self._count) > 0


def _moments(links: Array, decisions: Array, now: int) -> tuple[Array, Array, int]:
    """For each row the moments at which it begins and ceases to stand, and their count. They go group by group."""
    groups, began = links["group"][decisions], links["step"][decisions]
    numbers = np.where(groups == 0, len(groups) + decisions, np.unique(groups, return_inverse=True)[1])
    steps = np.stack([began, np.minimum(links["until"][decisions], now)]) - began.min()
    keys, moments = np.unique(numbers * (steps.max() + 1) + steps, return_inverse=True)
    first, last = np.full((2, len(links)), NONE)
    first[decisions], last[decisions] = moments.reshape(2, -1)
    return first, last, len(keys)


def _ranges(starts: Array, stops: Array) -> tuple[Array, Array]:
    """Each `range(start, stop)` in turn, and their sizes."""
    sizes = stops - starts
    return np.arange(sizes.sum()) + np.repeat(stops - sizes.cumsum(), sizes), sizes

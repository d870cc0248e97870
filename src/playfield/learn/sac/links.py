"""The links between a replay buffer's rows, and the compiled walks along them.

Rows are numbered from the start of the run, and row r lies at place r % len(links). Those before `first` are gone.
"""

import numpy as np

from playfield.learn.links import NONE
from playfield.spec.steps import Array

RUNNING_SUMS = ("gail_so_far", "curiosity_so_far", "rnd_so_far")  # the reward signals', as in a rollout
LINKS = np.dtype(
    [
        ("following", np.int64),  # the row of the agent's next observation
        ("previous", np.int64),
        ("age", np.int64),  # decisions since the episode began
        ("reward", np.float32),
        ("group_reward", np.float32),
        *((name, np.float32, 2) for name in RUNNING_SUMS),
        ("terminal", np.bool_),  # the episode ended here, and was not merely cut short
        ("final", np.bool_),  # this is an episode's last observation
    ],
    align=True,
)


def link(
    links: Array, first: int, start: int, waiting: Array, agents: Array, rewards: Array, terminal: Array
) -> tuple[int, int]:
    """Join blank rows, from `start` on, to those that their agents are `waiting` on, and have them wait on these.

    `rewards` is [(own, group's), agents]. Returns how many of the agents had acted, and how many in a row still held.
    """
    acted = joined = 0
    for index, agent in enumerate(agents):
        row, earlier = start + index, waiting[agent]
        own, waiting[agent] = links[row % len(links)], row
        own["following"], own["previous"] = NONE, earlier
        acted += earlier != NONE
        if earlier >= first:
            before = links[earlier % len(links)]
            before["following"], before["terminal"], own["age"] = row, terminal[index], before["age"] + 1
            before["reward"], before["group_reward"] = rewards[0, index], rewards[1, index]
            joined += 1
    return acted, joined


def skip_transitions(links: Array, first: int, count: int) -> int:
    """The row after the oldest `count` transitions."""
    while count > 0:
        count -= links[first % len(links)]["following"] != NONE
        first += 1
    return first


def gather_sequences(links: Array, first: int, candidates: Array, longest: int, size: int) -> tuple[Array, Array, int]:
    """The sequences that start at `candidates`, for as long as another is sure to fit in `size` transitions.

    An episode is cut into a sequence every `longest` steps. Returns the places of the transitions, one sequence after
    another, and then of the row that follows each sequence; the `following` of each among these; and how many are
    transitions, which is 0 if the candidates ran out.
    """
    places, following = np.empty(2 * size, np.int64), np.full(2 * size, NONE)
    ends, count, sequences = np.empty(size, np.int64), 0, 0
    for candidate in candidates:
        place = candidate % len(links)
        if links[place]["following"] == NONE or (links[place]["age"] % longest and links[place]["previous"] >= first):
            continue
        for _ in range(longest - links[place]["age"] % longest):
            if links[place]["following"] != NONE:
                places[count], following[count], count = place, count + 1, count + 1
                place = links[place]["following"] % len(links)
        ends[sequences], sequences = count - 1, sequences + 1
        if count + longest > size:
            for sequence, last in enumerate(ends[:sequences]):
                places[count + sequence] = links[places[last]]["following"] % len(links)
                following[last] = count + sequence
            return places[: count + sequences], following[: count + sequences], count
    return places, following, 0

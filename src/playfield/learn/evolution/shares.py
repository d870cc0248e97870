"""A generation that is played in parts, by several workers, and judged as if it had been played in one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from playfield.learn.episodes import Episode
from playfield.spec.steps import Array


class Sighting(NamedTuple):
    """A step's observations, for the normaliser."""

    step: int
    agents: Array
    observations: list[Array]  # with no rows for an image


class Played(NamedTuple):
    episodes: list[Episode]
    costs: Array  # of each episode's changes of action
    seen: list[Sighting]


def joined(parts: Sequence[Played], games: Sequence[int]) -> Played:
    """`games` is how many each part had. Agents are numbered, and all is ordered, as in a single batch of them."""
    costed, by_step = list[tuple[Episode, float]](), dict[int, list[Sighting]]()
    for part, count, first in zip(parts, games, np.cumsum([0, *games]), strict=False):
        numbers = _renumbered(np.array([each.agent for each in part.episodes]), count, first, sum(games)).tolist()
        episodes = (each._replace(agent=number) for each, number in zip(part.episodes, numbers, strict=True))
        costed += zip(episodes, part.costs, strict=True)
        for each in part.seen:
            agents = _renumbered(each.agents, count, first, sum(games))
            by_step.setdefault(each.step, []).append(each._replace(agents=agents))
    costed.sort(key=lambda pair: (pair[0].length, pair[0].agent))
    seen = [_merged(by_step[step]) for step in sorted(by_step)]
    return Played([episode for episode, _ in costed], np.array([cost for _, cost in costed]), seen)


def _renumbered(agents: Array, count: int, first: int, total: int) -> Array:
    return agents // count * total + first + agents % count


def _merged(parts: Sequence[Sighting]) -> Sighting:
    agents = np.concatenate([each.agents for each in parts])
    order, sensors = np.argsort(agents), map(np.concatenate, zip(*(each.observations for each in parts), strict=True))
    return Sighting(parts[0].step, agents[order], [each[order] if len(each) else each for each in sensors])

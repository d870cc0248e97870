"""Add up each agent's rewards into whole episodes."""

from typing import NamedTuple

import numpy as np

from playfield.formats.archive import Tree
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import AgentBatch, Endings, Step, room_for

MAX_EPISODE_STEPS = 100_000


class Episode(NamedTuple):
    agent: int
    reward: float
    length: int  # decisions
    group_reward: float | None  # None outside a group, or if it left while the group went on
    outcome: float
    measures: dict[str, float]
    truncated: bool = False


def endless(env: str) -> PlayfieldError:
    return PlayfieldError(
        f"An episode of {env} hasn't ended after {MAX_EPISODE_STEPS:,} steps, so it can't be scored. "
        "Set max_episode_steps in your game's class, or for Gymnasium add --param max_episode_steps=N."
    )


class EpisodeTracker:
    def __init__(self) -> None:
        self._totals = np.zeros((3, 0))  # reward, group reward and decisions, by agent
        self._groups = np.zeros(0, np.int64)  # of each agent in an episode
        self._finished: list[Episode] = []

    def record(self, step: Step) -> None:
        if endings := step.endings:
            self._add_rewards(endings)
            self._note_groups(endings, are_playing=False)
            self._finished += self._episodes(endings)
            self._totals[:, endings.agents] = 0
        self._add_rewards(step.decisions)
        self._totals[2][step.decisions.agents] += 1
        self._note_groups(step.decisions, are_playing=True)

    def take(self) -> list[Episode]:
        """The episodes that have finished since the last call."""
        finished, self._finished = self._finished, []
        return finished

    def snapshot(self) -> Tree:
        return {"totals": self._totals.copy()}

    def restore(self, snapshot: Tree) -> None:
        self._totals = snapshot["totals"].copy()

    def _episodes(self, endings: Endings) -> list[Episode]:
        """Column by column, since short episodes end by the dozen in every step."""
        rewards, group_rewards, lengths = self._totals[:, endings.agents].tolist()
        nothing = np.zeros(len(endings))
        groups, outcomes = ((nothing if each is None else each).tolist() for each in (endings.groups, endings.outcomes))
        unfinished = {0, *self._groups.tolist()}
        measures = {name: np.asarray(values, np.float64).tolist() for name, values in endings.measures.items()}
        return [
            Episode(
                agent,
                rewards[row],
                int(lengths[row]),
                None if endings.group_rewards is None or groups[row] in unfinished else group_rewards[row],
                outcomes[row],
                {name: values[row] for name, values in measures.items()},
                truncated,
            )
            for row, (agent, truncated) in enumerate(
                zip(endings.agents.tolist(), endings.truncated.tolist(), strict=True)
            )
            if lengths[row]  # an agent that ends without having acted had no episode
        ]

    def _note_groups(self, batch: AgentBatch, are_playing: bool) -> None:
        if batch.groups is not None and batch.groups.any():
            self._groups = room_for(self._groups, batch.agents)
            self._groups[batch.agents] = batch.groups * are_playing

    def _add_rewards(self, batch: AgentBatch) -> None:
        self._totals = room_for(self._totals, batch.agents)
        rewards, group_rewards, lengths = self._totals
        has_acted = lengths[batch.agents] > 0  # a reward before the first decision belongs to none
        rewards[batch.agents] += batch.rewards * has_acted
        if batch.group_rewards is not None:
            group_rewards[batch.agents] += batch.group_rewards * has_acted

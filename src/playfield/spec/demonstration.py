"""Recorded play, with each observation beside the action that was chosen for it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from playfield.spec.behavior import BehaviorSpec, Sensor
from playfield.spec.comparison import require_same_spec
from playfield.spec.steps import Actions, Array


@dataclass(frozen=True, eq=False, kw_only=True)
class Demonstration:
    """One row for each record, episode after episode. The episodes are numbered from 0.

    Where `acted`, a row is a transition: its action earned its reward and led to the next row's observation.
    Each episode's last row has only an observation, with zeros for the action and the reward. `terminal` and
    `truncated` mark the action that ended an episode, in one way or the other. An unfinished episode has neither.
    """

    name: str  # the behavior's
    spec: BehaviorSpec
    observations: tuple[Array, ...]  # [rows, *sensor.shape]
    actions: Actions  # as the environment takes them
    masks: NDArray[np.bool_] | None  # true where a choice is allowed
    rewards: NDArray[np.float32]
    acted: NDArray[np.bool_]
    terminal: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    episodes: NDArray[np.int64]

    @classmethod
    def from_records(
        cls,
        name: str,
        spec: BehaviorSpec,
        *,
        agents: Array,
        observations: Sequence[Array],
        actions: Actions,
        masks: Array | None,
        rewards: Array,
        done: Array,
        cut_short: Array,
        lagged: bool = False,
    ) -> Self:
        """Pair up reports, agent by agent, whose `rewards`, `done` and `cut_short` tell of the last action.

        If `lagged`, the `actions` are those last actions too.
        """
        acted = ~done & (agents == np.roll(agents, -1))
        acted[-1:] = False

        def kept(values: Array, ahead: bool = True) -> Array:
            values = np.roll(values, -int(ahead), axis=0)
            values[~acted] = 0
            return values

        return cls(
            name=name,
            spec=spec,
            observations=tuple(observations),
            actions=Actions(kept(actions.continuous, lagged), kept(actions.discrete, lagged)),
            masks=masks,
            rewards=kept(rewards),
            acted=acted,
            terminal=kept(done & ~cut_short),
            truncated=kept(done & cut_short),
            episodes=_number_episodes(acted),
        )

    def __len__(self) -> int:
        return len(self.acted)

    @property
    def episode_count(self) -> int:
        return int(np.count_nonzero(~self.acted))

    def episode_rewards(self) -> NDArray[np.float64]:
        return np.bincount(self.episodes, self.rewards).astype(np.float64)

    def finished(self) -> NDArray[np.bool_]:
        """For each episode, whether it was recorded to its end."""
        return np.bincount(self.episodes, self.terminal | self.truncated) > 0

    def reward_mean(self) -> float | None:
        """Over the finished episodes, if there are any."""
        rewards = self.episode_rewards()[self.finished()]
        return float(rewards.mean()) if len(rewards) else None

    def select(self, episodes: ArrayLike) -> Demonstration:
        """The episodes with these numbers, in their recorded order and numbered afresh."""
        rows = np.isin(self.episodes, episodes)
        return _combine([self], lambda columns: columns[0][rows])


def join(parts: Sequence[Demonstration], labels: Sequence[str] | None = None) -> Demonstration:
    """One after another, under the first one's name. `labels` are what an error calls them."""
    labels = labels or [part.name for part in parts]
    for part, label in zip(parts, labels, strict=True):
        require_same_spec(part.spec, parts[0].spec, label, labels[0])
    if len(parts) == 1:
        return parts[0]
    versions = zip(*(part.spec.sensors for part in parts), strict=True)  # an image stays raw if it is in any part
    spec = replace(parts[0].spec, sensors=tuple(max(each, key=lambda sensor: sensor.is_raw) for each in versions))
    converted = (tuple(map(Sensor.converted, spec.sensors, part.observations, strict=False)) for part in parts)
    parts = [replace(part, spec=spec, observations=seen) for part, seen in zip(parts, converted, strict=True)]
    return _combine(parts, np.concatenate)


def _combine(parts: Sequence[Demonstration], merge: Callable[[Sequence[Array]], Array]) -> Demonstration:
    """The first part, with each column replaced by `merge` of that column in all of them."""
    masks = None
    if any(part.masks is not None for part in parts):
        choices = sum(parts[0].spec.actions.branches)
        masks = merge([np.ones((len(part), choices), np.bool_) if part.masks is None else part.masks for part in parts])
    acted = merge([part.acted for part in parts])
    return replace(
        parts[0],
        observations=tuple(map(merge, zip(*(part.observations for part in parts), strict=True))),
        actions=Actions(*map(merge, zip(*(part.actions for part in parts), strict=True))),
        masks=masks,
        rewards=merge([part.rewards for part in parts]),
        acted=acted,
        terminal=merge([part.terminal for part in parts]),
        truncated=merge([part.truncated for part in parts]),
        episodes=_number_episodes(acted),
    )


def _number_episodes(acted: Array) -> NDArray[np.int64]:
    return np.cumsum(~acted, dtype=np.int64) - ~acted

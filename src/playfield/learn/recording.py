"""Record whole episodes of one behavior as a demonstration."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from playfield.envs.environment import Environment, Noise
from playfield.formats.demo_layout import MAX_BYTES
from playfield.learn.actors import RandomActor
from playfield.learn.collector import Actor, Collector
from playfield.spec.behavior import BehaviorSpec
from playfield.spec.demonstration import Demonstration
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Actions, AgentBatch, Array, Decisions, Step, room_for


def record(
    env: Environment, behavior: str, actors: Mapping[str, Actor], episodes: int, seed: int, noise: Noise = 0.0
) -> Demonstration:
    """Play `episodes` of `behavior`, dealt out among its first agents. The first to end would favour short ones.

    With probability `noise` a random action is taken, while the player's own is recorded. The demonstration then
    shows how to recover from mistakes without teaching them.
    """
    recorder = _Recorder(actors[behavior], env.behaviors[behavior], episodes, seed, noise)
    collector = Collector(env, {**actors, behavior: recorder})
    collector.reset(seed)
    while recorder.episodes_left:
        collector.step()
    return recorder.demonstration(behavior)


class _Reports(NamedTuple):
    agents: Array
    rewards: Array
    done: Array
    cut_short: Array
    masks: Array
    continuous: Array
    discrete: Array


class _Recorder(Actor):
    """Stands between the collector and a behavior's player, and copies what passes."""

    def __init__(self, player: Actor, spec: BehaviorSpec, episodes: int, seed: int, noise: Noise) -> None:
        self.episodes_left = episodes
        if np.shape(noise) not in ((), (spec.actions.parts,)):
            raise PlayfieldError(
                f"noise must be one number, or one for each of the action's {spec.actions.parts} parts."
            )
        self._player, self._spec, self._noise = player, spec, np.broadcast_to(noise, spec.actions.parts)
        self._random = np.random.default_rng(seed).spawn(1)[0]  # not the stream of a player with the same seed
        self._chance = RandomActor(spec.actions, int(self._random.integers(2**63)))
        self._owed = np.zeros(0, np.int64)  # episodes, by agent
        self._under_way = np.zeros(0, np.bool_)  # whether the agent has acted in an episode that it owes
        self._reports: list[_Reports] = []
        self._observations: list[list[Array]] = []
        self._bytes = 0

    def act(self, decisions: Decisions) -> Actions:
        agents, chosen = decisions.agents, self._player.act(decisions)
        if not self._reports:
            self._owed = np.bincount(np.resize(agents, self.episodes_left))
        self._owed, self._under_way = room_for(self._owed, agents), room_for(self._under_way, agents)
        self._under_way[agents] = self._owed[agents] > 0
        self._keep(decisions, chosen, decisions.masks)
        if not self._noise.any():
            return chosen
        slips = np.hsplit(self._random.random((len(agents), 1)) < self._noise, [self._spec.actions.continuous])
        chance = self._chance.act(decisions)
        return Actions(*(np.where(slips[kind], chance[kind], chosen[kind]) for kind in range(2)))

    def observe(self, step: Step) -> None:
        self._player.observe(step)
        if endings := step.endings:
            self._under_way = room_for(self._under_way, endings.agents)
            count, spec = len(endings), self._spec.actions
            nothing = Actions(
                np.zeros((count, spec.continuous), np.float32), np.zeros((count, len(spec.branches)), int)
            )
            if len(ended := endings.agents[self._under_way[endings.agents]]):
                self._keep(endings, nothing, truncated=endings.truncated)
                self._under_way[ended] = False
                self._owed[ended] -= 1
                self.episodes_left -= len(ended)

    def demonstration(self, name: str) -> Demonstration:
        order = np.argsort(np.concatenate([reports.agents for reports in self._reports]), kind="stable")
        reports = _Reports(*(np.concatenate(column)[order] for column in zip(*self._reports, strict=True)))
        return Demonstration.from_records(
            name,
            self._spec,
            agents=reports.agents,
            observations=[np.concatenate(column)[order] for column in zip(*self._observations, strict=True)],
            actions=Actions(reports.continuous, reports.discrete.astype(np.int64)),
            masks=None if reports.masks.all() else reports.masks,
            rewards=reports.rewards,
            done=reports.done,
            cut_short=reports.cut_short,
        )

    def _keep(
        self, batch: AgentBatch, actions: Actions, masks: Array | None = None, truncated: Array | None = None
    ) -> None:
        """Copy the rows of the agents that are being recorded. Only endings come with `truncated`."""
        done = np.full(len(batch), truncated is not None)
        if masks is None:
            masks = np.ones((len(batch), sum(self._spec.actions.branches)), np.bool_)
        columns = batch.agents, batch.rewards, done, done if truncated is None else truncated, masks, *actions
        rows = np.flatnonzero(self._under_way[batch.agents])
        self._reports.append(_Reports(*(column[rows] for column in columns)))
        self._observations.append([values[rows] for values in batch.observations])
        self._bytes += sum(values.nbytes for values in self._observations[-1])
        if self._bytes > MAX_BYTES:  # long episodes of images would otherwise take all the memory there is
            raise PlayfieldError(
                f"The demonstration has passed its limit of {MAX_BYTES / 2**30:g} GiB with {self.episodes_left} "
                "episodes to go. Record fewer or shorter episodes, or smaller images."
            )

"""Whoever plays one side of a game on show: an actor, or a person, whose play may be recorded."""

import itertools

import numpy as np

from playfield.formats.demo_writing import RecordEncoder
from playfield.learn.collector import Actor
from playfield.learn.thoughts import Thinker, Thought
from playfield.spec.behavior import BehaviorSpec
from playfield.spec.steps import Actions, AgentBatch, Array, Decisions, Step

_episode_numbers = itertools.count()  # shared, since several tabs may record into one file


class Seat(Actor):
    """It makes up its mind at the start of a step, so that the step can be shown before it is played.

    All that it reports is about its first agent.
    """

    def __init__(self, title: str, spec: BehaviorSpec, actor: Actor | None, thinker: Thinker | None = None) -> None:
        """Without an `actor`, its agents do as a person tells the first."""
        self.title, self.spec, self.is_person = title, spec, actor is None
        self._actor, self._thinker = actor, thinker
        self.actions = self._blank(1)
        self.observations: list[Array] = [np.zeros(sensor.shape, sensor.dtype) for sensor in spec.sensors]
        self._has_acted = False
        self.thought: Thought | None = None
        self.reward = self.last_reward = 0.0

    def decide(self, decisions: Decisions) -> None:
        self.actions = self._actor.act(decisions) if self._actor else self._blank(len(decisions))
        self.observations = [values[0].copy() for values in decisions.observations]
        self.thought, self._has_acted = self._thinker.think(decisions) if self._thinker else None, True

    def take_over(self, other: Seat) -> None:
        """Have another's player go on from here."""
        self.title, self._actor, self._thinker = other.title, other._actor, other._thinker

    def set_action(self, parts: Array) -> None:
        continuous = self.spec.actions.continuous
        self.actions.continuous[:], self.actions.discrete[:] = parts[:continuous], parts[continuous:]

    def act(self, decisions: Decisions) -> Actions:
        return self.actions

    def observe(self, step: Step) -> None:
        if self._actor:
            self._actor.observe(step)
        if self._has_acted and (step.endings or step.decisions):
            self.last_reward = (step.endings or step.decisions).rewards.item(0)
            self.reward += self.last_reward

    def _blank(self, agents: int) -> Actions:
        spec = self.spec.actions
        return Actions(
            np.zeros((agents, spec.continuous), np.float32), np.zeros((agents, len(spec.branches)), np.int64)
        )


class RecordedSeat(Seat):
    """A person's, for one episode."""

    def __init__(self, title: str, spec: BehaviorSpec) -> None:
        super().__init__(title, spec, None)
        self._encoder, self._number = RecordEncoder(spec), next(_episode_numbers)
        self.records: list[bytes] = []

    def observe(self, step: Step) -> None:
        super().observe(step)
        if endings := step.endings:
            self._keep(endings, None, done=True, cut_short=endings.truncated.item(0))
        else:
            self._keep(step.decisions, step.decisions.masks)

    def _keep(self, batch: AgentBatch, masks: Array | None, done: bool = False, cut_short: bool = False) -> None:
        seen, action = (
            [values[0] for values in batch.observations],
            (self.actions.continuous[0], self.actions.discrete[0]),
        )
        masks = None if masks is None else masks[0]
        self.records.append(self._encoder.encode(self._number, seen, masks, action, self.last_reward, done, cut_short))

"""Tasks to compare trainers on, each with a config for `mlagents-learn` in `configs`. POCA's is in haul.py."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np

from playfield.spec.behavior import ActionSpec, BehaviorSpec, Sensor
from playfield.spec.steps import Decisions, Endings, Step
from stand_in.scene import Scene

MOVES = np.array([0, 1, -1, 1j, -1j])  # places are complex numbers


def columns(*values):
    """An observation, in which each complex number becomes two."""
    parts = [part for each in values for part in ((each.real, each.imag) if np.iscomplexobj(each) else (each,))]
    return np.stack(parts, -1, dtype=np.float32)


class Lockstep(Scene):
    """One agent a game, all deciding in every step. An episode is truncated after `length` decisions."""

    length: int
    fields: ClassVar[list[tuple]]

    @abstractmethod
    def begin(self, games):
        """Set up new episodes."""

    @abstractmethod
    def advance(self, actions):
        """Returns the rewards, and which episodes ended."""

    @abstractmethod
    def observe(self): ...

    def reset(self, seed):
        self.random, self._agents = np.random.default_rng(seed), np.arange(self.count)
        self.ages = np.zeros(self.count, int)
        for name, kind, *shape in self.fields:
            setattr(self, name, np.zeros((self.count, *shape), kind))
        self.begin(self._agents)
        return self._news(np.zeros(self.count, np.float32), None)

    def step(self, actions):
        (own,) = actions.values()
        self.ages += 1
        rewards, ended = self.advance(own)
        rewards, endings = rewards.astype(np.float32), None
        if len(over := np.flatnonzero(ended | (self.ages >= self.length))):
            truncated = ~np.broadcast_to(ended, self.count)
            endings = Endings(agents=self._agents, observations=(self.observe(),), rewards=rewards, truncated=truncated)
            endings = endings.take(over)
            rewards[over], self.ages[over] = 0, 0
            self.begin(over)
        return self._news(rewards, endings)

    def scatter(self, count, low, high):
        """Places at these distances from the middle."""
        return self.random.uniform(low, high, count) * np.exp(2j * np.pi * self.random.random(count))

    def _news(self, rewards, endings):
        (behavior,) = self.behaviors
        return {
            behavior: Step(Decisions(agents=self._agents, observations=(self.observe(),), rewards=rewards), endings)
        }


class Rover(Lockstep):
    """Steer and accelerate to one flag after another, without driving off the table. For PPO.

    It sees in the table's frame and units, so it needs a normaliser and has to work out which way to turn.
    """

    name, count, length = "rover", 24, 100
    behaviors: ClassVar = {"Rover": BehaviorSpec((Sensor("VectorSensor_size9", (9,)),), ActionSpec(2))}
    fields: ClassVar = [
        ("place", complex),
        ("heading", complex),
        ("speed", float),
        ("flag", complex),
        ("next", complex),
    ]
    RADIUS, REACH = 20.0, 2.0

    def begin(self, games):
        self.place[games], self.flag[games], self.next[games] = (self.scatter(len(games), 4, 12) for _ in range(3))
        self.heading[games], self.speed[games] = self.scatter(len(games), 1, 1), 0

    def advance(self, actions):
        throttle, steering = actions.continuous.clip(-1, 1).T
        self.speed = np.maximum(0.8 * self.speed + 0.3 * throttle + 0.1, 0)
        self.heading *= np.exp(0.6j * steering)
        before = abs(self.flag - self.place)
        self.place += self.speed * self.heading
        distance, fallen = abs(self.flag - self.place), abs(self.place) > self.RADIUS
        if (reached := distance < self.REACH).any():
            self.flag[reached], self.next[reached] = self.next[reached], self.scatter(reached.sum(), 4, 12)
        return 0.1 * (before - distance) + reached - fallen, fallen

    def observe(self):
        return columns(self.flag - self.place, self.heading, self.speed, self.place, self.next - self.flag)


class Recall(Lockstep):
    """Each step shows a new symbol for one of two slots, or asks what a slot last held. For PPO with memory."""

    SLOTS, SYMBOLS = 2, 4
    name, count, length = "recall", 24, 32
    behaviors: ClassVar = {"Recall": BehaviorSpec((Sensor("VectorSensor_size10", (10,)),), ActionSpec(0, (SYMBOLS,)))}
    fields: ClassVar = [("held", int, SLOTS), ("slot", int), ("asking", bool)]

    def begin(self, games):
        self._deal(games)

    def advance(self, actions):
        games = np.arange(self.count)
        right = self.asking & (actions.discrete[:, 0] == self.held[games, self.slot])
        self._deal(games)
        return right, False

    def observe(self):
        shown = self.slot * self.SYMBOLS + self.held[np.arange(self.count), self.slot]
        return np.eye(10, dtype=np.float32)[np.where(self.asking, self.SLOTS * self.SYMBOLS + self.slot, shown)]

    def _deal(self, games):
        ages, random = self.ages[games], self.random
        self.slot[games] = np.where(ages < self.SLOTS, ages, random.integers(self.SLOTS, size=len(games)))
        self.asking[games] = (ages >= self.SLOTS) & (random.random(len(games)) < 0.7)
        shown = games[~self.asking[games]]
        self.held[shown, self.slot[shown]] = random.integers(self.SYMBOLS, size=len(shown))


class Arm(Lockstep):
    """Keep the tip of a two-jointed arm on a target that circles it, by torques. For SAC."""

    name, count, length = "arm", 16, 50
    behaviors: ClassVar = {"Arm": BehaviorSpec((Sensor("VectorSensor_size11", (11,)),), ActionSpec(2))}
    fields: ClassVar = [("angles", float, 2), ("spins", float, 2), ("target", complex), ("orbit", float)]

    def begin(self, games):
        self.angles[games], self.spins[games] = self.random.uniform(-np.pi, np.pi, (len(games), 2)), 0
        self.target[games] = self.scatter(len(games), 0.3, 0.9)
        self.orbit[games] = self.random.uniform(-0.05, 0.05, len(games))

    def advance(self, actions):
        self.spins = 0.5 * self.spins + 0.2 * actions.continuous.clip(-1, 1)
        self.angles += self.spins
        self.target *= np.exp(1j * self.orbit)
        distance = abs(self.target - self._links().sum(1))
        return 0.5 * (1 - distance) + 0.5 * np.exp(-distance / 0.15), False

    def observe(self):
        """In the upper arm's frame."""
        upper, lower = self._links().T
        target, lower = self.target * 2 * upper.conj(), lower * 2 * upper.conj()
        return columns(2 * upper, 2 * lower, target, target - 0.5 - lower, *(2.5 * self.spins.T), 20 * self.orbit)

    def _links(self):
        return 0.5 * np.exp(1j * self.angles.cumsum(1))


class Spot(Lockstep):
    """Walk a blue square to a green one on a 7 x 7 floor, seen from above in 84 x 84 pixels."""

    CELLS, CELL = 7, 12
    name, count, length = "spot", 12, 40
    behaviors: ClassVar = {"Spot": BehaviorSpec((Sensor("CameraSensor", (84, 84, 3), "image"),), ActionSpec(0, (5,)))}
    fields: ClassVar = [("place", complex), ("goal", complex)]
    FLOOR = (40 + np.indices((84, 84)).sum(0)[..., None] // (6, 7, 8)).astype(np.uint8)

    def begin(self, games):
        start = self.random.integers(self.CELLS**2, size=len(games))
        other = (start + self.random.integers(1, self.CELLS**2, len(games))) % self.CELLS**2
        self.place[games], self.goal[games] = (cell % self.CELLS + 1j * (cell // self.CELLS) for cell in (start, other))

    def advance(self, actions):
        before = abs(self.goal - self.place)
        self.place = confined(self.place + MOVES[actions.discrete[:, 0]], self.CELLS)
        reached = self.place == self.goal
        return 0.1 * (before - abs(self.goal - self.place)) + reached, reached

    def observe(self):
        images = np.tile(self.FLOOR, (self.count, 1, 1, 1))
        cells = images.reshape(self.count, self.CELLS, self.CELL, self.CELLS, self.CELL, 3)
        for places, colour in ((self.goal, (40, 230, 60)), (self.place, (60, 110, 250))):
            cells[np.arange(self.count), places.imag.astype(int), 1:-1, places.real.astype(int), 1:-1] = colour
        return images


def confined(places, cells):
    return places.view(float).clip(0, cells - 1).view(complex)

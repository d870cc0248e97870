"""For each of ML-Agents' example scenes, one with its behaviors, sensors, actions, teams and groups.

The shapes are those of the published models and demos where there are any, and otherwise of the examples' page.
Neither gives those of Match3, PushBlockCollab or DungeonEscape, which are estimates.
"""

import re
from typing import ClassVar, NamedTuple

import numpy as np

from playfield.spec.behavior import ActionSpec, BehaviorSpec, Sensor
from playfield.spec.steps import Decisions, Endings, Step
from stand_in.scene import Scene

_LONGEST = 30  # decisions in an episode


class Seat(NamedTuple):
    behaviors: tuple[str, ...]  # its agent has one of these in each episode
    team: int = 0


class Layout(NamedTuple):
    behaviors: dict[str, BehaviorSpec]
    seats: tuple[Seat, ...]  # of one game
    count: int = 8
    grouped: bool = False  # each team of a game is a group
    masked: bool = False
    leaving: bool = False  # agents may end before their game does


def _spec(*shapes, continuous=0, branches=(), raw=False, goal=None):
    shapes = [shape if isinstance(shape, tuple) else (shape,) for shape in shapes]
    kinds = {1: "vector", 2: "set", 3: "image"}
    sensors = (
        Sensor(f"Sensor{index}", shape, kinds[len(shape)], is_goal=index == goal, is_raw=raw)
        for index, shape in enumerate(shapes)
    )
    return BehaviorSpec(tuple(sensors), ActionSpec(continuous, branches))


def _alone(behavior, spec, agents=1, **facts):
    return Layout({behavior: spec}, (Seat((behavior,)),) * agents, **facts)


_MOVING = (3, 3, 3)
_WALL_JUMP = _spec(210, 210, 24, branches=(3, 3, 3, 2))
_MATCH3 = {
    **dict.fromkeys(
        ["Match3SimpleHeuristic", "Match3SmartHeuristic", "Match3VectorObs"], _spec(432, 216, branches=(127,))
    ),
    "Match3VisualObs": _spec((9, 8, 6), (9, 8, 3), branches=(127,), raw=True),
}
EXAMPLES = {
    "3DBall": _alone("3DBall", _spec(8, continuous=2), count=12),
    "3DBallHard": _alone("3DBallHard", _spec(45, continuous=2), count=12),
    "Basic": _alone("Basic", _spec(20, branches=(3,)), count=1),
    "Crawler": _alone("Crawler", _spec(172, continuous=20), count=10),
    "DungeonEscape": _alone("DungeonEscape", _spec(360, 1, branches=(7,)), 3, grouped=True, leaving=True),
    "FoodCollector": _alone("GridFoodCollector", _spec((40, 40, 5), continuous=3, branches=(2,)), 5, count=4),
    "GridWorld": _alone("GridWorld", _spec((64, 84, 3), 2, branches=(5,), goal=1), count=9, masked=True),
    "Hallway": _alone("Hallway", _spec(105, 3, branches=(5,)), count=16),
    "Match3": Layout(_MATCH3, tuple(Seat((name,)) for name in _MATCH3), count=4, masked=True),
    "PushBlock": _alone("PushBlock", _spec(105, 105, branches=(7,)), count=32),
    "PushBlockCollab": _alone("PushBlockCollab", _spec((20, 20, 6), branches=(7,)), 3, grouped=True),
    "Pyramids": _alone("Pyramids", _spec(56, 56, 56, 4, branches=(5,)), count=16),
    "SoccerTwos": Layout(
        {"SoccerTwos": _spec(264, 72, branches=_MOVING)},
        tuple(Seat(("SoccerTwos",), team) for team in (0, 0, 1, 1)),
        grouped=True,
    ),
    "Sorter": _alone("Sorter", _spec((20, 23), 10, 8, branches=_MOVING), count=16),
    "StrikersVsGoalie": Layout(
        {"Striker": _spec(231, 63, branches=_MOVING), "Goalie": _spec(738, branches=_MOVING)},
        (Seat(("Striker",), 1), Seat(("Striker",), 1), Seat(("Goalie",), 0)),
        grouped=True,
    ),
    "Visual3DBall": _alone("Visual3DBall", _spec((84, 84, 12), continuous=2)),
    "VisualFoodCollector": _alone(
        "VisualFoodCollector", _spec((84, 84, 3), 1, continuous=3, branches=(2,)), 5, count=2
    ),
    "Walker": _alone("Walker", _spec(243, continuous=39), count=10),
    "WallJump": Layout(
        {"SmallWallJump": _WALL_JUMP, "BigWallJump": _WALL_JUMP}, (Seat(("SmallWallJump", "BigWallJump")),), count=24
    ),
    "Worm": _alone("Worm", _spec(64, continuous=9), count=10),
}


def example(name):
    """The scene class for an example, or for a config's stem such as `Sorter_curriculum`."""
    layout = EXAMPLES[re.sub(r"(_\w+|RND)$", "", name)]
    return type(
        name, (Example,), {"name": name, "layout": layout, "count": layout.count, "behaviors": layout.behaviors}
    )


class Example(Scene):
    """Every sensor shows a sign amid noise, and an agent earns 0.1 if the first part of its action agrees.

    Games end at random. Groups then get 1, or in a contest 1 or -1, by who agreed more in the last step.
    """

    layout: Layout
    defaults: ClassVar = {"num_tiles": 20.0}  # the most entities in a set

    def teams(self, behavior):
        return sorted({seat.team for seat in self.layout.seats if behavior in seat.behaviors})

    def reset(self, seed):
        seats, self._random = self.layout.seats, np.random.default_rng(seed)
        self._games, self._seats = np.divmod(np.arange(self.count * len(seats)), len(seats))
        self._teams = np.array([seat.team for seat in seats])[self._seats]
        self._behaviors, self._present = np.empty(len(self._games), object), np.zeros(len(self._games), bool)
        self._ages, self._rewards, self._shared = np.zeros(self.count), *np.zeros((2, len(self._games)), np.float32)
        self._signs = np.ones(len(self._games))
        return self._news(np.ones(self.count, bool), {})

    def step(self, actions):
        random, self._ages = self._random, self._ages + 1
        for name, own in actions.items():
            agents = self._agents(name, self._present)
            says_yes = own.continuous[:, 0] > 0 if own.continuous.shape[1] else own.discrete[:, 0] % 2 == 1
            self._rewards[agents] = 0.1 * (says_yes == (self._signs[agents] > 0))
        ended, late = random.random(self.count) < 0.06, self._ages >= _LONGEST
        left = self.layout.leaving & (self._seats > 0) & (random.random(len(self._games)) < 0.05)
        self._shared[:] = ended[self._games] * self._results()
        ending, endings = self._present & (left | (ended | late)[self._games]), {}
        for name in self.behaviors:
            if len(agents := self._agents(name, ending)):
                endings[name] = Endings(**self._report(name, agents), truncated=~(left | ended[self._games])[agents])
        self._present &= ~ending
        return self._news(ended | late, endings)

    def _results(self):
        if not self.is_contest:
            return 1
        sides = 1 - 2 * self._teams
        lead = np.bincount(self._games, sides * self._rewards) + self._random.normal(0, 0.1, self.count)
        return np.sign(lead)[self._games] * sides

    def _agents(self, behavior, among):
        return np.flatnonzero(among & (self._behaviors == behavior))

    def _news(self, starting, endings):
        random, steps = self._random, {}
        self._ages[starting] = 0
        for agent in np.flatnonzero(starting[self._games]):
            self._behaviors[agent] = str(random.choice(self.layout.seats[self._seats[agent]].behaviors))
            self._present[agent], self._rewards[agent], self._shared[agent] = True, 0, 0
        self._signs = random.choice([-1.0, 1.0], len(self._games))
        for name, spec in self.behaviors.items():
            agents, masks = self._agents(name, self._present), None
            if self.layout.masked:
                masks = random.random((len(agents), sum(spec.actions.branches))) < 0.6
                masks[np.arange(len(agents)), random.integers(masks.shape[1], size=len(agents))] = True
            if len(agents) or name in endings:
                steps[name] = Step(Decisions(**self._report(name, agents), masks=masks), endings.get(name))
        return steps

    def _report(self, behavior, agents):
        report = {
            "agents": agents,
            "observations": tuple(
                self._sense(sensor, self._signs[agents]) for sensor in self.behaviors[behavior].sensors
            ),
            "rewards": self._rewards[agents],
            "teams": self._teams[agents],
        }
        if self.layout.grouped:
            report |= {
                "groups": 1 + 2 * self._games[agents] + self._teams[agents],
                "group_rewards": self._shared[agents],
            }
        return report

    def _sense(self, sensor, signs):
        random, count = self._random, len(signs)
        if sensor.kind == "image":  # the first row is noise, and the rest bright or dark
            values = np.empty((count, *sensor.shape), np.uint8)
            values[:] = (128 + 100 * signs)[:, None, None, None]
            values[:, 0] = random.integers(256, size=(count, *sensor.shape[1:]))
            return sensor.converted(values)
        values = random.random((count, *sensor.shape), np.float32)
        values.T[0] = signs
        if sensor.kind == "set":
            sizes = random.integers(self.parameter("num_tiles") + 1, size=count)
            values[np.arange(sensor.shape[0]) >= sizes[:, None]] = 0
        return values

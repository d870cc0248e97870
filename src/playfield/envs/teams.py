"""Show a behavior's teams as behaviors of their own, so that each can have another actor."""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from playfield.envs.environment import Environment, Steps, Wrapper
from playfield.spec.steps import Actions, Array, Step


class Side(NamedTuple):
    behavior: str
    team: int


def side_of(name: str) -> Side:
    """`Name?team=N`, as Unity writes it. A plain name is on team 0."""
    match = re.fullmatch(r"(.*)\?team=(-?\d{1,10})", name, re.DOTALL)
    return Side(match[1], int(match[2])) if match else Side(name, 0)


def without_team(name: str) -> str:
    return side_of(name).behavior


class SplitEnvironment(Wrapper):
    """Each of the `split` behaviors with several teams becomes `Name?team=N`, as in Unity. Agents keep their ids."""

    def __init__(self, env: Environment, split: Collection[str]) -> None:
        super().__init__(env)
        self.sides: dict[str, Side] = {}
        for behavior in env.behaviors:
            teams = env.teams(behavior)
            names = [f"{behavior}?team={team}" for team in teams] if behavior in split and teams[1:] else [behavior]
            self.sides.update({name: Side(behavior, team) for name, team in zip(names, teams, strict=False)})
        self.behaviors = {name: env.behaviors[side.behavior] for name, side in self.sides.items()}
        self._rows: dict[str, Array] = {}  # of each split side, among its behavior's waiting decisions

    def reset(self, seed: int) -> Steps:
        return self._split(self.inner.reset(seed))

    def step(self, actions: Mapping[str, Actions]) -> Steps:
        joined = {name: own for name, own in actions.items() if name not in self._rows}
        for behavior in {self.sides[name].behavior for name in actions if name in self._rows}:
            names = [name for name in actions if self.sides[name].behavior == behavior]
            order = np.concatenate([self._rows[name] for name in names]).argsort(kind="stable")
            parts = zip(*(actions[name] for name in names), strict=True)
            joined[behavior] = Actions(*(np.concatenate(each)[order] for each in parts))
        return self._split(self.inner.step(joined))

    def snapshot(self) -> dict[str, Array] | None:
        return self.inner.snapshot()

    def restore(self, snapshot: Mapping[str, Array]) -> Steps | None:
        steps = self.inner.restore(snapshot)
        return None if steps is None else self._split(steps)

    def scripted_actions(self, behavior: str, teaching: bool = False) -> Actions:
        rows, everyone = (
            self._rows.get(behavior, slice(None)),
            self.inner.scripted_actions(self.sides[behavior].behavior, teaching),
        )
        return Actions(everyone.continuous[rows], everyone.discrete[rows])

    def _split(self, steps: Steps) -> Steps:
        split = {}
        for name, (behavior, team) in self.sides.items():
            if name == behavior and behavior in steps:
                split[name] = steps[behavior]
            elif behavior in steps:
                decisions, endings = steps[behavior]
                rows = self._rows[name] = np.flatnonzero(decisions.teams == team)
                own_endings = endings.take(np.flatnonzero(endings.teams == team)) if endings else None
                split[name] = Step(decisions.take(rows), own_endings)
        return split

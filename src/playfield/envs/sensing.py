"""Show agents their images as a `Sensing` says, in an environment or in a demonstration."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from playfield.config.sensing import Sensing
from playfield.envs.environment import Environment, Steps, Wrapper
from playfield.envs.images import ImageFilter
from playfield.spec.behavior import BehaviorSpec, Sensor
from playfield.spec.demonstration import Demonstration
from playfield.spec.steps import Actions, Array, Step, room_for


class SensedEnvironment(Wrapper):
    """A stack holds zeros for the steps before its episode, as Unity's does."""

    def __init__(self, env: Environment, sensing: Sensing, threads: int = 1) -> None:
        super().__init__(env)
        self._filters = {name: _filters(spec, sensing, threads) for name, spec in env.behaviors.items()}
        self.behaviors = {name: _filtered(spec, self._filters[name]) for name, spec in env.behaviors.items()}
        self._stacks = {  # by agent
            (name, index): np.zeros((0, *each.sensor.shape), np.uint8)
            for name, filters in self._filters.items()
            for index, each in filters.items()
        }
        self.unfiltered: Steps = {}  # the last steps, as the environment gave them

    def reset(self, seed: int) -> Steps:
        return self._begin(self.inner.reset(seed))

    def start_trials(self, seed: int, starts: Array) -> Steps:
        return self._begin(self.inner.start_trials(seed, starts))

    def cut_short(self, agents: Array) -> None:
        self.inner.cut_short(agents)

    def step(self, actions: Mapping[str, Actions]) -> Steps:
        return self._filter(self.inner.step(actions))

    def teams(self, behavior: str) -> list[int]:
        return self.inner.teams(behavior)

    def scripted_actions(self, behavior: str, teaching: bool = False) -> Actions:
        return self.inner.scripted_actions(behavior, teaching)

    def snapshot(self) -> dict[str, Array] | None:
        if (inner := self.inner.snapshot()) is None:
            return None
        return inner | {f"stack {index} of {name}": values.copy() for (name, index), values in self._stacks.items()}

    def restore(self, snapshot: Mapping[str, Array]) -> Steps | None:
        inner = dict(snapshot)
        stacks = {(name, index): inner.pop(f"stack {index} of {name}") for name, index in self._stacks}
        if (steps := self.inner.restore(inner)) is None:
            return None
        self._stacks = {key: values.copy() for key, values in stacks.items()}
        return self._filter(steps, already_stacked=True)

    def _begin(self, steps: Steps) -> Steps:
        for stacks in self._stacks.values():
            stacks[:] = 0
        return self._filter(steps)

    def _filter(self, steps: Steps, already_stacked: bool = False) -> Steps:
        self.unfiltered, filtered = steps, {}
        for name, (decisions, endings) in steps.items():
            seen, last_seen = list(decisions.observations), list(endings.observations if endings else ())
            for index, each in self._filters[name].items():
                stacks = self._stacks[name, index] = room_for(self._stacks[name, index], decisions.agents, axis=0)
                if endings:
                    stacks = self._stacks[name, index] = room_for(stacks, endings.agents, axis=0)
                    each.push(last_seen[index], stacks, endings.agents)
                    last_seen[index], stacks[endings.agents] = stacks[endings.agents], 0
                if decisions and not already_stacked:
                    each.push(seen[index], stacks, decisions.agents)
                is_everyone = np.array_equal(decisions.agents, np.arange(len(stacks)))
                seen[index] = stacks if is_everyone else stacks[decisions.agents]
            filtered[name] = Step(
                replace(decisions, observations=tuple(seen)),
                replace(endings, observations=tuple(last_seen)) if endings else None,
            )
        return filtered


def sensed_demonstration(demonstration: Demonstration, sensing: Sensing) -> Demonstration:
    """Every record stays, with its stack taken `frame_skip` records apart. Images already so made are kept."""
    observations, sensors = list(demonstration.observations), list(demonstration.spec.sensors)
    rows = np.arange(len(demonstration))
    ages = rows - np.searchsorted(demonstration.episodes, demonstration.episodes)
    for index, sensor in enumerate(sensors):
        if sensor.kind != "image" or not sensing.changes_images or _is_sensed(sensor, sensing):
            continue
        one_frame = ImageFilter(sensor, sensing.model_copy(update={"stack": 1}))
        frames = np.zeros((len(rows) + 1, *one_frame.sensor.shape), np.uint8)  # the last stays blank
        one_frame.push(observations[index], frames, rows)
        lags = sensing.frame_skip * np.arange(sensing.stack)[::-1]
        observations[index] = np.concatenate([frames[np.where(ages >= lag, rows - lag, -1)] for lag in lags], -1)
        sensors[index] = ImageFilter(sensor, sensing).sensor
    spec = replace(demonstration.spec, sensors=tuple(sensors))
    return replace(demonstration, spec=spec, observations=tuple(observations))


def _is_sensed(sensor: Sensor, sensing: Sensing) -> bool:
    """Files don't say. Only stacking and resizing matter: without them, filtering twice is the same as once."""
    if sensing.stack > 1:
        return sensor.stack == sensing.stack
    return list(sensor.shape[:2]) == sensing.size and (sensor.shape[2] == 1 or not sensing.grey)


def _filters(spec: BehaviorSpec, sensing: Sensing, threads: int) -> dict[int, ImageFilter]:
    return {i: ImageFilter(each, sensing, threads) for i, each in enumerate(spec.sensors) if each.kind == "image"}


def _filtered(spec: BehaviorSpec, filters: Mapping[int, ImageFilter]) -> BehaviorSpec:
    return replace(spec, sensors=tuple(filters[i].sensor if i in filters else s for i, s in enumerate(spec.sensors)))

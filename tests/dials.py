"""A toy game that shows its rules to every one of its functions."""

from functools import partial
from types import SimpleNamespace
from typing import Literal

import numpy as np
from pydantic import Field, model_validator

from playfield.config.fields import Number, Whole
from playfield.config.parameters import Sampler
from playfield.kit.game import PLAYING, TRUNCATED, Game, GameParameters, Player
from playfield.kit.random import uniform
from playfield.kit.scene import background, rgba
from playfield.spec.behavior import ActionSpec, BehaviorSpec, Sensor

LENGTH = 3
HEIGHT, MASS, HEIGHT_AT_RESET, LUCK = range(4)


def sampler(kind, **settings):
    return Sampler(sampler_type=kind, sampler_parameters=settings)


def between(low, high, **settings):
    return sampler("uniform", min_value=low, max_value=high, **settings)


class DialsParameters(GameParameters):
    height: Whole = Field(0, ge=0, le=20)
    ceiling: Whole = 20
    mass: Number = Field(1.0, gt=0, le=10)
    pairs: Whole = Field(0, multiple_of=2)
    mood: Literal["calm", "wild"] = "calm"
    choices: Whole = 2
    slope: Number = 1.0
    tempo: Number = 50.0
    zoom: Number = 1.0

    @model_validator(mode="after")
    def _stay_under_the_ceiling(self):
        if self.height > self.ceiling:
            raise ValueError("height can't be above the ceiling")
        return self


class Dials(Game):
    """An episode pays `height` at its end. A picture's red is 10 x `height`."""

    Parameters = DialsParameters
    players = (Player("Dial"),)
    fields = [("first_height", "i8"), ("luck", "f4")]  # noqa: RUF012
    frame_skip = 2

    def __init__(self, parameters):
        super().__init__(parameters)
        self.steps_per_second = parameters.tempo
        self.lens = SimpleNamespace(scale=partial(np.multiply, np.full(2, parameters.zoom)))

    def behaviors(self):
        sensors = Sensor("dials", (4,)), Sensor("eye", (2, 2, 3), "image")
        return {"Dial": BehaviorSpec(sensors, ActionSpec(branches=(self.parameters.choices,)))}

    def build_levels(self):
        return np.arange(3) * self.parameters.slope

    @staticmethod
    def reset(state, world):
        state.first_height, state.luck = world.rules.height, uniform(state, 0.0, 1.0)

    @staticmethod
    def step(state, world, actions, rewards):
        if state.steps < 2 * LENGTH:
            return PLAYING
        rewards[0] += world.rules.height
        return TRUNCATED

    @staticmethod
    def observe(state, world, player, frame):
        frame[HEIGHT], frame[MASS] = world.rules.height, world.rules.mass
        frame[HEIGHT_AT_RESET], frame[LUCK] = state.first_height, state.luck

    @staticmethod
    def look(state, world, player, scene):
        background(scene, rgba(10 * world.rules.height / 255, 0.0, 0.0))

    @staticmethod
    def script(state, world, player, action):
        action[0] = world.rules.height

    @staticmethod
    def draw(state, world, scene):
        background(scene, rgba(10 * world.rules.height / 255, 0.0, 0.0))

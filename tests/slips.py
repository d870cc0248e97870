"""A small sound game as text, to make mistakes in."""

from pathlib import Path

from playfield.envs.catalog import load_game, name_of

WALK = """\
import enum
import math
import random
import time
from typing import NamedTuple

import numpy as np

from playfield import kit
from playfield.spec.behavior import ActionSpec, BehaviorSpec, Sensor

MOVES = (-1, 1)
# globals


class Walk(kit.Game):
    class Parameters(kit.GameParameters):
        prize: float = 2.0

    fields = [("place", "i8"), ("speed", "f4"), ("visits", "u1", (5,)), ("grid", "i4", (2, 3))]
    measures = ("place",)
    observation_size = 2
    actions = [kit.discrete("Move", "Left", "Right")]
    max_episode_steps = 20
    # attributes

    def build_levels(self):
        return np.arange(4.0)

    @staticmethod
    def reset(state, world):
        state.place = 1 + kit.integer(state, 2)

    @staticmethod
    def step(state, world, actions, rewards):
        state.place = max(state.place + MOVES[int(actions[0, 0])], 0)
        state.visits[state.place] += 1
        # step
        if state.place == 4:
            rewards[0] += world.rules.prize
            return kit.ENDED
        return kit.PLAYING

    @staticmethod
    def observe(state, world, player, frame):
        frame[0] = state.place
        frame[1] = state.steps

    @staticmethod
    def script(state, world, player, action):
        action[0] = 1

    @staticmethod
    def draw(state, world, scene):
        kit.disc(scene, state.place, 0.0, 1.0, 0xFFFFFF)
"""


def write_walk(*changes, file="walk.py"):
    """`changes` are an old text and a new one in turn."""
    source = WALK
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert source.count(old) == 1, old
        source = source.replace(old, new)
    Path(file).write_text(source, encoding="utf-8")
    return name_of(file)


def load_walk(*changes):
    return load_game(write_walk(*changes), {})


def assert_cites(message, text, words, file="walk.py"):
    """That it is short, has the `words`, and gives the line of the file that holds `text`."""
    lines = Path(file).read_text(encoding="utf-8").splitlines()
    number, line = next((number, line) for number, line in enumerate(lines, 1) if text in line)
    first, _, quoted = str(message).rstrip().partition("\n")
    assert first.startswith(f"{file}, line {number}: "), message
    assert quoted.strip() == line.strip(), message
    assert words in first, message
    assert len(first) < 260, message

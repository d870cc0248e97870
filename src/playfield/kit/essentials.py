"""The names that `from playfield.kit import ...` offers."""

from pydantic import Field

from playfield.kit.blending import Motion
from playfield.kit.controls import Control, continuous, discrete
from playfield.kit.game import ENDED, PLAYING, TRUNCATED, Game, GameParameters, Player
from playfield.kit.geometry import clamped, turned, wrapped
from playfield.kit.random import draw_from_level, integer, normal, uniform
from playfield.kit.scene import (
    BOTTOM,
    CENTRE,
    LEFT,
    RIGHT,
    TOP,
    background,
    box,
    camera,
    disc,
    faded,
    line,
    pin,
    polygon,
    rgba,
    text,
    unpin,
)
from playfield.spec.behavior import ActionSpec, BehaviorSpec, Sensor

__all__ = [
    "BOTTOM",
    "CENTRE",
    "ENDED",
    "LEFT",
    "PLAYING",
    "RIGHT",
    "TOP",
    "TRUNCATED",
    "ActionSpec",
    "BehaviorSpec",
    "Control",
    "Field",
    "Game",
    "GameParameters",
    "Motion",
    "Player",
    "Sensor",
    "background",
    "box",
    "camera",
    "clamped",
    "continuous",
    "disc",
    "discrete",
    "draw_from_level",
    "faded",
    "integer",
    "line",
    "normal",
    "pin",
    "polygon",
    "rgba",
    "text",
    "turned",
    "uniform",
    "unpin",
    "wrapped",
]

"""The racer's rules and rewards, as users can set them."""

from pathlib import PurePath
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from playfield.config.fields import Number, Whole
from playfield.kit.game import GameParameters

MAX_OBSTACLES = 30


def _to_names(value: object) -> list[str]:
    names = value if isinstance(value, list | tuple) else [value]
    if not all(isinstance(name, str | PurePath) for name in names):
        raise ValueError("must be a track's name, a file, or a list of them")
    return [str(name) for name in names]


TrackNames = Annotated[tuple[str, ...], BeforeValidator(_to_names), Field(min_length=1)]


class RacerParameters(GameParameters):
    track: TrackNames = Field(
        ("train",),
        description="train, test, random, a track's name, a JSON file, or a list",
        examples=["train", "test", "random"],
    )
    levels: Whole = Field(200, ge=1, le=5000, description="How many different tracks `random` has")
    obstacles: Whole = Field(
        0, ge=0, le=MAX_OBSTACLES, description="Solid blocks on the road, placed anew each episode"
    )
    layout: Literal["default", "unity"] = Field("default", description="81 values a frame, or the original's 93")
    stack: Whole = Field(5, ge=1, le=64, description="Frames in an observation")

    step_reward: Number = Field(-0.05, description="For each step")
    wall_reward: Number = Field(-0.05, description="For each step that touches a wall or an obstacle")
    checkpoint_reward: Number = Field(5.0, description="For each checkpoint but the last")
    finish_reward: Number = Field(100.0, description="For the last checkpoint")
    timeout_reward: Number = Field(-20.0, description="For running out of time")
    timeout: Number = Field(5.0, gt=0, le=600, description="Seconds allowed between checkpoints")

    acceleration: Number = Field(2.0, gt=0, le=10, description="Speed gained in a tick at full throttle")
    damping: Number = Field(3.0, ge=0.5, le=50, description="Share of its velocity that the car loses a second")
    friction: Number = Field(0.12, ge=0, le=10, description="Speed lost in a tick")
    turn_rate: Number = Field(180.0, gt=0, le=3600, description="Degrees a second at full lock")
    turning_speed: Number = Field(0.5, ge=0, description="The car turns only above this speed")
    checkpoint_reach: Number = Field(2.1, gt=0, le=50, description="How near the car's centre must come to the line")
    ray_length: Number = Field(15.0, ge=2, le=50, description="How far the car sees")

    spawn_nearest: Number = Field(1.5, ge=0, le=2, description="The car starts at least this far behind the start")
    spawn_farthest: Number = Field(2.0, ge=0, le=2, description="and at most this far")
    spawn_aside: Number = Field(2.0, ge=0, description="up to this far from the middle, if the road is wide enough")
    spawn_angle: Number = Field(15.0, ge=0, le=180, description="and turned up to this many degrees")

"""The tower's rules, rewards and looks, as users can set them."""

from typing import Literal, Self, get_args

from pydantic import Field, model_validator

from playfield.config.fields import KeyProblem, Number, Whole
from playfield.games.tower.layout import MOST_FLOORS
from playfield.kit.game import GameParameters

# The rules read each of these as the number of its choice.
Theme = Literal["by_height", "ancient", "moorish", "industrial", "modern", "future"]
View = Literal["third", "first"]
Reward = Literal["doors", "unity"]
BY_HEIGHT = get_args(Theme).index("by_height")
FIRST_PERSON = get_args(View).index("first")
UNITY_REWARDS = get_args(Reward).index("unity")


class TowerParameters(GameParameters):
    levels: Whole = Field(100, ge=1, le=1_000_000, description="How many generated towers to climb")
    starting_floor: Whole = Field(0, ge=0, le=MOST_FLOORS - 1, description="Where an episode starts")
    floors: Whole = Field(MOST_FLOORS, ge=1, le=MOST_FLOORS, description="Reaching this floor ends the episode")

    theme: Theme = Field("by_height", description="One of the five for every floor, or each at its own heights")
    view: View = Field("third", description="From behind the climber, or through its eyes")
    size: Whole = Field(168, ge=8, le=1024, description="The frame's side, in pixels")
    frame_skip: Whole = Field(1, ge=1, le=100, description="Steps that each action is repeated for")
    flat_actions: bool = Field(False, description="One choice of 54, in place of four branches")

    reward: Reward = Field("doors", description="The share of time left at each door, or Unity's fixed rewards")
    floor_reward: Number = Field(1.0, description="With reward=unity, for each floor")
    door_reward: Number = Field(0.1, description="With reward=unity, for each door but an exit")
    key_reward: Number = Field(0.1, description="With reward=unity, for each key")

    starting_time: Whole = Field(600, ge=1, le=50_000, description="Steps on the clock at the start")
    floor_time: Whole = Field(200, ge=0, le=10_000, description="Added for each floor")
    orb_time: Whole = Field(100, ge=0, le=10_000, description="Added for each orb")
    speed: Number = Field(6.0, ge=1, le=20, description="Units a second")
    turn: Number = Field(18.0, ge=1, le=90, description="Degrees a step")
    jump_height: Number = Field(3.2, ge=0, le=3.9, description="At the top of a jump")
    field_of_view: Number = Field(70.0, ge=20, le=140, description="Degrees")

    @model_validator(mode="after")
    def _start_below_the_top(self) -> Self:
        if self.starting_floor >= self.floors:
            raise KeyProblem("starting_floor", problem=f"must be below floors ({self.floors})")
        return self

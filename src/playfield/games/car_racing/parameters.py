"""The rules and rewards of car racing, as users can set them. The defaults are those of Gymnasium's CarRacing-v3."""

from pydantic import Field

from playfield.config.fields import Number, Whole
from playfield.kit.game import GameParameters


class CarRacingParameters(GameParameters):
    levels: Whole = Field(1_000_000, ge=1, le=1_000_000, description="How many generated tracks to play")
    continuous: bool = Field(True, description="Steering, gas and brake as three values, or else one choice of five")
    max_steps: Whole = Field(1000, ge=1, le=1_000_000, description="Steps until the episode is truncated")

    step_reward: Number = Field(-0.1, description="For each step")
    lap_reward: Number = Field(1000.0, description="Shared equally among the track's tiles")
    out_of_bounds_reward: Number = Field(-100.0, description="For leaving the playfield, in place of the step's others")

    engine_power: Number = Field(40_000.0, ge=0, le=400_000, description="At each rear wheel")
    road_grip: Number = Field(400.0, ge=1, le=800, description="The most force that a tyre gives on the road")
    grass_grip: Number = Field(0.6, ge=0, le=1, description="The share of that which it gives on grass")

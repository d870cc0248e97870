"""The hummingbird's rules and rewards, as users can set them."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from playfield.config.fields import Number, Whole
from playfield.kit.game import GameParameters

MAX_CLUSTERS, MAX_PLANTS, PLANTS_IN_A_CLUSTER = 32, 120, 4
MAX_REACTION_TIME = 0.5
_UNITY_DRINK_REWARD = 0.01


class HummingbirdParameters(GameParameters):
    layout: Literal["default", "unity"] = Field("default", description="unity: the original's rays, pitch and reward")
    stack: Whole = Field(1, ge=1, le=64, description="Frames of the 10 values in an observation")
    match: bool = Field(False, description="Two birds compete for the same flowers")
    reaction_time: Number = Field(0.0, ge=0, le=MAX_REACTION_TIME, description="The scripted pilot's, in seconds")

    drink_reward: Number = Field(0.02, description="For each tick of drinking; 0.01 in Unity's layout")
    alignment_reward: Number = Field(0.02, description="For each such tick, times how squarely it faces the flower")
    hit_reward: Number = Field(-0.5, description="For each new hit of the ground or the boundary")

    decision_ticks: Whole = Field(5, ge=1, le=50, description="Ticks of 0.02 s in a step")
    episode_ticks: Whole = Field(5000, ge=1, le=100_000, description="Ticks until a lone bird's episode is cut short")
    countdown: Number = Field(3.0, ge=0, le=60, description="Seconds before a match starts")
    match_nectar: Number = Field(8.0, gt=0, description="The first to drink this much wins")
    match_time: Number = Field(60.0, gt=0, le=1800, description="Seconds after which the most nectar wins")

    force: Number = Field(2.0, gt=0, le=20, description="Acceleration along each axis at full action")
    damping: Number = Field(2.0, ge=0.5, le=25, description="Share of its velocity that the bird loses a second")
    turn_rate: Number = Field(100.0, gt=0, le=3600, description="Degrees a second of pitch or yaw at full action")
    turn_slew: Number = Field(2.0, gt=0, le=100, description="How far each turning command can change in a second")
    max_pitch: Number = Field(80.0, ge=60, le=89, description="Degrees above or below the horizon")
    bird_radius: Number = Field(0.04, ge=0.01, le=0.08, description="Of the ball that collides")
    beak_length: Number = Field(0.04, ge=0, le=0.2, description="From the bird's centre to the tip")
    beak_reach: Number = Field(0.008, ge=0, le=0.1, description="How near the tip must come to the nectar")
    sip: Number = Field(0.01, gt=0, le=100, description="Nectar drunk in a tick")
    ray_length: Number = Field(20.0, gt=0, le=200, description="How far the rays of Unity's layout see")

    flower_nectar: Number = Field(1.0, gt=0, le=100, description="What a full flower holds")
    nectar_radius: Number = Field(0.02, ge=0, le=0.1, description="Of the ball of nectar")
    petal_radius: Number = Field(0.05, gt=0, le=0.1, description="Of the solid disc of petals")
    petal_setback: Number = Field(0.02, ge=0, le=0.05, description="From the nectar's centre back to that disc")
    diameter: Number = Field(20.0, ge=20, le=100, description="Of the island")
    clusters: Whole = Field(32, ge=1, le=MAX_CLUSTERS, description="Groups of plants")
    plants: Whole = Field(120, ge=1, le=MAX_PLANTS, description="Of three flowers each, at most four in a cluster")
    plant_tilt: Number = Field(5.0, ge=0, le=5, description="Each episode tilts a plant up to this many degrees")
    spawn_at_flower: Number = Field(0.5, ge=0, le=1, description="Chance that a lone bird starts facing a flower")

    @model_validator(mode="before")
    @classmethod
    def _take_the_layout_s_reward(cls, written: Any) -> Any:
        is_unity = isinstance(written, Mapping) and written.get("layout") == "unity"
        return {"drink_reward": _UNITY_DRINK_REWARD, **written} if is_unity else written

    @model_validator(mode="after")
    def _require_room_for_the_plants(self) -> Self:
        if self.plants > (most := PLANTS_IN_A_CLUSTER * self.clusters):
            raise ValueError(f"plants must be at most {most} with {self.clusters} clusters, not {self.plants}")
        return self

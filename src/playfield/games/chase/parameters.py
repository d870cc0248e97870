"""The rules and rewards of chase, as users can set them."""

from pydantic import Field

from playfield.config.fields import Number, Whole
from playfield.kit.game import GameParameters


class ChaseParameters(GameParameters):
    sight: bool = Field(False, description="An opponent behind a wall shows where it was last seen")
    camper: bool = Field(False, description="The scripted defender waits by the goal")

    attacker_towards_reward: Number = Field(0.01, description="For a step towards the goal")
    attacker_away_reward: Number = Field(-0.003, description="For a step away from it")
    attacker_win_reward: Number = Field(1.0, description="For touching the goal")
    attacker_lose_reward: Number = Field(-1.0, description="For being caught")
    attacker_wall_reward: Number = Field(-0.0005, description="For each step that touches a wall")
    attacker_step_reward: Number = Field(-0.01, description="For each step")
    defender_towards_reward: Number = Field(0.005, description="For a step towards the attacker")
    defender_away_reward: Number = Field(-0.003, description="For a step away from it")
    defender_win_reward: Number = Field(1.0, description="For touching the attacker")
    defender_lose_reward: Number = Field(-1.0, description="For letting it reach the goal")
    defender_wall_reward: Number = Field(-0.0001, description="For each step that touches a wall")
    defender_step_reward: Number = Field(-0.005, description="For each step")

    attacker_speed: Number = Field(6.0, ge=0, le=20, description="Units a second")
    defender_speed: Number = Field(6.0, ge=0, le=20, description="Units a second")
    runner_radius: Number = Field(0.75, ge=0.25, le=1.5, description="Of both runners")
    goal_radius: Number = Field(1.0, ge=0.25, le=3, description="The attacker wins by touching it")
    decision_ticks: Whole = Field(5, ge=1, le=50, description="Ticks of 0.02 s in a step")
    time_limit: Number = Field(30.0, gt=0, le=600, description="Seconds until a draw")

    width: Number = Field(40.0, ge=30, le=400, description="Of the arena, along x")
    depth: Number = Field(32.0, ge=30, le=400, description="Of the arena, along z")
    wall_length: Number = Field(10.0, ge=1, le=10, description="Of each inner wall")
    goal_distance: Number = Field(15.0, ge=0, le=15, description="The attacker starts at least this far from the goal")
    head_start: Number = Field(5.0, ge=0, le=15, description="and at least this far from the defender")

"""The `hyperparameters` of each trainer_type."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from playfield.config.fields import (
    Count,
    CountOrZero,
    Fraction,
    KeyProblem,
    NonNegative,
    Number,
    Positive,
    Section,
    Whole,
    one_or_each,
)

Schedule = Literal["linear", "constant"]
Sigma = Annotated[Number, Field(gt=0, le=1000)]
MAX_GAMES = 65536


class PPOSettings(Section):
    """The hyperparameters of ppo and poca."""

    variant = "trainer_type ppo or poca"

    batch_size: Count = Field(default=1024, description="Samples per gradient step.")
    buffer_size: Count = Field(default=10240, description="Samples gathered for each update.")
    learning_rate: Fraction = Field(default=3e-4, description="The optimiser's step size.")
    learning_rate_schedule: Schedule = Field(default="linear", description="Whether the rate falls until max_steps.")
    beta: NonNegative = Field(default=5e-3, description="Weight of the entropy bonus.")
    beta_schedule: Schedule = Field(default="linear", description="Follows learning_rate_schedule unless given.")
    epsilon: Positive = Field(default=0.2, description="How far the probability ratio may move from 1.")
    epsilon_schedule: Schedule = Field(default="linear", description="Follows learning_rate_schedule unless given.")
    lambd: Fraction = Field(default=0.95, description="Lambda of the advantage estimate.")
    num_epoch: Count = Field(default=3, description="Passes over the buffer in each update.")
    shared_critic: bool = Field(default=False, description="Actor and critic share one body (not poca).")

    optimizer: Literal["adam", "muon"] = Field(default="adam", description="The optimiser.")
    momentum: Number = Field(default=0.9, ge=0, lt=1, description="Adam's beta1 and Muon's momentum.")
    weight_decay: NonNegative = Field(default=0.0, description="Shrinks hidden weights by this times the rate a step.")
    max_grad_norm: Positive | None = Field(default=None, description="Longest gradient; null does not clip.")
    scale_rewards: bool = Field(default=False, description="Divide rewards by the discounted return's deviation.")
    reward_clip: Positive | None = Field(default=None, description="Largest size of a reward to learn from.")
    value_weight: NonNegative = Field(default=0.5, description="Weight of the value loss.")
    joint_ratio: bool = Field(default=False, description="Clip the whole action's probability ratio, not each part's.")

    @model_validator(mode="after")
    def _follow_learning_rate_schedule(self) -> Self:
        for schedule in {"beta_schedule", "epsilon_schedule"} - self.model_fields_set:
            setattr(self, schedule, self.learning_rate_schedule)
        return self


class A2CSettings(PPOSettings):
    """It takes PPO's keys, so that one setting switches between them, and leaves `PPO_ONLY` unused."""

    variant = "trainer_type a2c"

    buffer_size: Count = Field(default=256, description="Samples gathered for each gradient step.")
    learning_rate: Fraction = Field(default=1e-3, description="The optimiser's step size.")


PPO_ONLY = ("batch_size", "num_epoch", "epsilon", "joint_ratio")


class SACSettings(Section):
    """The hyperparameters of sac."""

    variant = "trainer_type sac"

    batch_size: Count = Field(default=128, description="Samples per gradient step.")
    buffer_size: Count = Field(default=50000, description="Capacity of the replay buffer.")
    learning_rate: Fraction = Field(default=3e-4, description="The optimiser's step size.")
    learning_rate_schedule: Schedule = Field(default="constant", description="Whether the rate falls until max_steps.")
    buffer_init_steps: CountOrZero = Field(default=0, description="Steps played before learning starts.")
    tau: Number = Field(default=0.005, gt=0, le=1, description="How fast the target network follows the critic.")
    steps_per_update: Positive = Field(default=1.0, description="Agent steps per gradient step.")
    reward_signal_steps_per_update: Positive = Field(
        default=1.0, description="The same for learned reward signals; follows steps_per_update unless given."
    )
    init_entcoef: Positive = Field(default=1.0, description="The entropy coefficient at the start.")
    save_replay_buffer: bool = Field(default=False, description="Save the replay buffer, and reload it on resuming.")

    @model_validator(mode="after")
    def _follow_steps_per_update(self) -> Self:
        if "reward_signal_steps_per_update" not in self.model_fields_set:
            self.reward_signal_steps_per_update = self.steps_per_update
        return self


class EvolutionSettings(Section):
    """The hyperparameters of evolution."""

    variant = "trainer_type evolution"

    algorithm: Literal["cma", "genetic"] = Field(default="cma", description="CMA-ES, or a ranked genetic algorithm.")
    population: Whole = Field(default=30, ge=4, le=4096, description="Individuals in a generation.")
    sigma: Sigma = Field(default=0.1, description="Deviation of each weight's mutation; cma adapts it.")
    generations: Count | None = Field(default=None, description="Also stop after this many.")
    episodes: Whole = Field(default=1, ge=1, le=4096, description="Levels that each individual plays.")
    patience: Count | None = Field(default=None, description="Steps with no positive reward that end an episode.")
    action_change_cost: Annotated[NonNegative | list[NonNegative], one_or_each(NonNegative)] = Field(
        default=0.0, description="Fitness lost per unit of change in each continuous action."
    )
    operation_budget: Count | None = Field(
        default=None, description="Multiplications by evolving weights after which an episode ends."
    )
    encoder_sigma: Sigma | None = Field(default=None, description="As sigma, for image encoders; null fixes them.")

    survivors: Whole = Field(default=5, ge=0, description="genetic: the best pass on unchanged.")
    children: list[Count] = Field(
        default=[10, 5, 4, 3, 2, 1], min_length=1, description="genetic: each rank's share of the other places."
    )
    architecture_rate: Fraction = Field(
        default=0.0, description="genetic: a child's chance to gain or lose a unit or a layer."
    )

    @property
    def games(self) -> int:
        return self.population * self.episodes

    @model_validator(mode="after")
    def _check_population(self) -> Self:
        if self.games > MAX_GAMES:
            raise KeyProblem("episodes", problem=f"times population must be at most {MAX_GAMES}")
        if self.algorithm != "genetic" and self.architecture_rate:
            raise KeyProblem("architecture_rate", problem="works only with algorithm genetic")
        if self.algorithm == "genetic" and self.population < max(self.survivors + 1, len(self.children)):
            problem = f"must exceed survivors ({self.survivors}) and cover the {len(self.children)} ranks with children"
            raise KeyProblem("population", problem=problem)
        return self


HYPERPARAMETERS: dict[str, type[Section]] = {
    "ppo": PPOSettings,
    "a2c": A2CSettings,
    "sac": SACSettings,
    "poca": PPOSettings,
    "evolution": EvolutionSettings,
}

"""How one behavior is trained: its trainer, network, reward signals, cloning and self-play."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from playfield.config.fields import (
    Count,
    CountOrZero,
    Fraction,
    KeyProblem,
    LenientSection,
    NonNegative,
    Number,
    Positive,
    Section,
    Text,
    Whole,
    chosen_by,
)

Schedule = Literal["linear", "constant"]
LearningRate = Annotated[Number, Field(gt=0, le=1)]
Width = Annotated[Whole, Field(ge=1, le=65536)]


class PPOSettings(Section):
    """The hyperparameters of ppo and poca."""

    variant = "trainer_type ppo or poca"

    batch_size: Count = Field(default=1024, description="Samples per gradient step.")
    buffer_size: Count = Field(default=10240, description="Samples gathered for each update.")
    learning_rate: LearningRate = Field(default=3e-4, description="The optimiser's step size.")
    learning_rate_schedule: Schedule = Field(default="linear", description="Whether the rate falls until max_steps.")
    beta: NonNegative = Field(default=5e-3, description="Weight of the entropy bonus.")
    beta_schedule: Schedule = Field(default="linear", description="Follows learning_rate_schedule unless given.")
    epsilon: Positive = Field(default=0.2, description="How far the probability ratio may move from 1.")
    epsilon_schedule: Schedule = Field(default="linear", description="Follows learning_rate_schedule unless given.")
    lambd: Fraction = Field(default=0.95, description="Lambda of the advantage estimate.")
    num_epoch: Count = Field(default=3, description="Passes over the buffer in each update.")
    shared_critic: bool = Field(default=False, description="Actor and critic share one body (ppo only).")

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


class SACSettings(Section):
    """The hyperparameters of sac."""

    variant = "trainer_type sac"

    batch_size: Count = Field(default=128, description="Samples per gradient step.")
    buffer_size: Count = Field(default=50000, description="Capacity of the replay buffer.")
    learning_rate: LearningRate = Field(default=3e-4, description="The optimiser's step size.")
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


HYPERPARAMETERS: dict[str, type[Section]] = {"ppo": PPOSettings, "sac": SACSettings, "poca": PPOSettings}


class MemorySettings(LenientSection):
    sequence_length: Count = Field(default=64, description="Steps in each training sequence.")
    memory_size: Width = Field(default=128, description="Size of the recurrent state: twice the LSTM's width.")

    @field_validator("memory_size")
    @classmethod
    def _require_even(cls, size: int) -> int:
        if size % 2:
            raise ValueError("must be even")
        return size


class NetworkSettings(LenientSection):
    normalize: bool = Field(default=False, description="Standardise vector observations by running statistics.")
    hidden_units: Width = Field(default=128, description="Width of each hidden layer.")
    num_layers: Whole = Field(default=2, ge=0, le=256, description="Hidden layers; 0 still builds one.")
    vis_encode_type: Literal["simple", "nature_cnn", "resnet", "match3", "fully_connected"] = Field(
        default="simple", description="The encoder of images."
    )
    goal_conditioning_type: Literal["hyper", "none"] = Field(
        default="hyper", description="Whether goal observations feed a hypernetwork."
    )
    deterministic: bool = Field(default=False, description="Take the likeliest action in place of a sample.")
    memory: MemorySettings | None = Field(default=None, description="A recurrent layer; null has none.")

    activation: Literal["swish", "relu", "tanh"] = Field(default="swish", description="Follows each hidden layer.")
    action_range: Positive = Field(default=3.0, description="Continuous samples are clipped to and divided by this.")
    initial_std: Positive = Field(default=1.0, description="Deviation of continuous samples at the start.")
    sensors: list[Text] | None = Field(default=None, min_length=1, description="Those that it reads; null is all.")
    frame_changes: bool = Field(default=False, description="Read a stack's older frames as changes to the next.")
    point_size: Whole | None = Field(
        default=None, ge=1, le=3, description="Sensors list points of this size: also read the way between each two."
    )
    log_unit: Number | None = Field(
        default=None, ge=1e-9, le=1e9, description="Also read each value on a log scale, which is linear below this."
    )


class RewardSignalSettings(Section):
    gamma: Fraction = Field(default=0.99, description="Discount per step.")
    strength: Number = Field(default=1.0, description="Multiplies this signal's reward.")
    network_settings: NetworkSettings = Field(default_factory=NetworkSettings, description="The signal's own network.")


class LearnedSignalSettings(RewardSignalSettings):
    learning_rate: LearningRate = Field(default=3e-4, description="Step size for the signal's network.")
    encoding_size: Width | None = Field(default=None, description="Stands for hidden_units without network_settings.")

    @model_validator(mode="after")
    def _apply_encoding_size(self) -> Self:
        if self.encoding_size and "network_settings" not in self.model_fields_set:
            self.network_settings = NetworkSettings(hidden_units=self.encoding_size)
        return self


class GailSettings(LearnedSignalSettings):
    demo_path: Text = Field(description="A demonstration file, or a folder of them.")
    use_actions: bool = Field(default=False, description="The discriminator sees actions too.")
    use_vail: bool = Field(default=False, description="Give the discriminator a variational bottleneck.")

    batch_size: Count | None = Field(default=None, description="Most of each minibatch that the discriminator sees.")
    gradient_penalty: NonNegative = Field(default=10.0, description="Weight of the penalty on its gradient's length.")


class RNDSettings(LearnedSignalSettings):
    learning_rate: LearningRate = Field(default=1e-4, description="Step size for the predicting network.")


class RewardSignals(Section):
    """What is rewarded. A signal that is left out or null is off."""

    extrinsic: RewardSignalSettings | None = Field(default=None, description="The environment's reward.")
    gail: GailSettings | None = Field(default=None, description="Reward for resembling demonstrations.")
    curiosity: LearnedSignalSettings | None = Field(default=None, description="Reward for surprising outcomes.")
    rnd: RNDSettings | None = Field(default=None, description="Reward for unfamiliar observations.")

    @model_validator(mode="after")
    def _require_a_signal(self) -> Self:
        if all(signal is None for _, signal in self):
            raise KeyProblem(problem="has no signal. Write 'extrinsic: {}' in it for the environment's reward")
        return self


class CloningSettings(LenientSection):
    demo_path: Text = Field(description="A demonstration file, or a folder of them.")
    strength: NonNegative = Field(default=1.0, description="Multiplies the policy's learning rate while cloning.")
    steps: CountOrZero = Field(default=0, description="Steps over which cloning fades out; 0 never ends.")
    samples_per_update: CountOrZero = Field(default=0, description="Most samples in an update; 0 uses all.")
    num_epoch: Count | None = Field(default=None, description="Passes in each update; null takes the trainer's.")
    batch_size: Count | None = Field(default=None, description="Samples per gradient step; null takes the trainer's.")


class SelfPlaySettings(LenientSection):
    save_steps: Count = Field(default=20000, description="Learner steps between snapshots.")
    team_change: Whole = Field(
        default=100000, ge=1, le=10**16, description="Steps until the other team learns; 5 x save_steps unless given."
    )
    swap_steps: Count = Field(default=2000, description="Opponent steps between changes of opponent.")
    window: Count = Field(default=10, description="Snapshots kept as opponents.")
    play_against_latest_model_ratio: Fraction = Field(default=0.5, description="Chance of meeting the current policy.")
    initial_elo: Number = Field(default=1200.0, description="The rating at the start.")

    @model_validator(mode="after")
    def _follow_save_steps(self) -> Self:
        if "team_change" not in self.model_fields_set:
            self.team_change = 5 * self.save_steps
        return self


class BehaviorSettings(Section):
    label = "a behavior"
    retired = ("framework",)

    trainer_type: Literal["ppo", "sac", "poca"] = Field(default="ppo", description="The learning algorithm.")
    hyperparameters: Annotated[PPOSettings | SACSettings, chosen_by("trainer_type", HYPERPARAMETERS)] = Field(
        default_factory=dict, validate_default=True, description="The algorithm's settings."
    )
    network_settings: NetworkSettings = Field(default_factory=NetworkSettings, description="The policy's network.")
    reward_signals: RewardSignals = Field(
        default_factory=lambda: {"extrinsic": {}}, validate_default=True, description="What is rewarded."
    )
    behavioral_cloning: CloningSettings | None = Field(default=None, description="Also copy demonstrated actions.")
    self_play: SelfPlaySettings | None = Field(default=None, description="Play against earlier snapshots.")
    max_steps: Count = Field(default=500000, description="Agent decisions to train for.")
    time_horizon: Count = Field(default=64, description="Longest piece of one agent's trajectory.")
    summary_freq: Count = Field(default=50000, description="Steps between reports.")
    checkpoint_interval: Count = Field(default=500000, description="Steps between checkpoints.")
    keep_checkpoints: Whole = Field(default=5, le=10**15, description="Newest checkpoints kept; 0 or less keeps all.")
    even_checkpoints: bool = Field(default=False, description="Make the interval max_steps / keep_checkpoints.")
    init_path: Text | None = Field(default=None, description="A checkpoint to start from.")
    threaded: bool = Field(default=False, description="Update in the background while the games go on.")

    def overlaid_with(self, written: Mapping[str, Any]) -> dict[str, Any]:
        """The unvalidated settings of a behavior that has these as its `default_settings`."""
        merged = _overlay(self, written)
        trainer = HYPERPARAMETERS.get(str(merged["trainer_type"]))
        own = written.get("hyperparameters") or {}
        if trainer and not isinstance(self.hyperparameters, trainer) and isinstance(own, Mapping):
            # Another trainer's defaults mean nothing here: inherit only what was written and applies.
            shared = self.hyperparameters.model_dump(include=set(trainer.model_fields), exclude_unset=True)
            merged["hyperparameters"] = {**shared, **own}
        return merged

    @model_validator(mode="after")
    def _check_across_sections(self) -> Self:
        memory, batch_size = self.network_settings.memory, self.hyperparameters.batch_size
        if memory and memory.sequence_length > batch_size:
            problem = f"({memory.sequence_length}) must not exceed batch_size ({batch_size})"
            raise KeyProblem("network_settings", "memory", "sequence_length", problem=problem)
        if self.trainer_type == "poca" and getattr(self.hyperparameters, "shared_critic", False):
            raise KeyProblem("hyperparameters", "shared_critic", problem="works only with trainer_type ppo")
        return self

    @model_validator(mode="after")
    def _spread_checkpoints(self) -> Self:
        if self.even_checkpoints:
            if self.keep_checkpoints < 1:
                raise KeyProblem("even_checkpoints", problem="needs keep_checkpoints to be at least 1")
            self.checkpoint_interval = max(1, self.max_steps // self.keep_checkpoints)
        return self


def _overlay(base: Section, written: Mapping[str, Any]) -> dict[str, Any]:
    merged, inherited = base.model_dump(), dict(base)
    for key, value in base.without_null_sections(written).items():
        both_sections = isinstance(inherited.get(key), Section) and isinstance(value, Mapping)
        merged[key] = _overlay(inherited[key], value) if both_sections else value
    return merged

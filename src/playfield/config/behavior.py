"""How one behavior is trained: its trainer, network, reward signals, cloning and self-play."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from playfield.config.fields import (
    Count,
    CountOrZero,
    Fraction,
    KeyProblem,
    LearningRate,
    LenientSection,
    NonNegative,
    Number,
    Section,
    Text,
    Whole,
    Width,
    chosen_by,
)
from playfield.config.network import NetworkSettings
from playfield.config.trainers import HYPERPARAMETERS, EvolutionSettings, PPOSettings, SACSettings

Hyperparameters = Annotated[PPOSettings | SACSettings | EvolutionSettings, chosen_by("trainer_type", HYPERPARAMETERS)]


class RewardSignalSettings(Section):
    gamma: Fraction = Field(default=0.99, description="Discount per step.")
    strength: Number = Field(default=1.0, description="Multiplies this signal's reward.")
    network_settings: NetworkSettings = Field(default_factory=NetworkSettings, description="The signal's own network.")


class LearnedSignalSettings(RewardSignalSettings):
    learning_rate: LearningRate = Field(default=3e-4, description="Step size for the signal's network.")
    encoding_size: Width | None = Field(default=None, description="Stands for hidden_units without network_settings.")

    batch_size: Count | None = Field(default=None, description="Most of each minibatch that its network learns from.")

    @model_validator(mode="after")
    def _apply_encoding_size(self) -> Self:
        if self.encoding_size and "network_settings" not in self.model_fields_set:
            self.network_settings = NetworkSettings(hidden_units=self.encoding_size)
        return self


class GailSettings(LearnedSignalSettings):
    demo_path: Text = Field(description="A demonstration file, or a folder of them.")
    use_actions: bool = Field(default=False, description="The discriminator sees actions too.")
    use_vail: bool = Field(default=False, description="Give the discriminator a variational bottleneck.")

    gradient_penalty: NonNegative = Field(default=10.0, description="Weight of the penalty on its gradient's length.")


class IntrinsicSettings(LearnedSignalSettings):
    scale_rewards: bool = Field(default=False, description="Divide rewards by the running deviation of their return.")


class RNDSettings(IntrinsicSettings):
    learning_rate: LearningRate = Field(default=1e-4, description="Step size for the predicting network.")


class RewardSignals(Section):
    """What is rewarded. A signal that is left out or null is off."""

    extrinsic: RewardSignalSettings | None = Field(default=None, description="The environment's reward.")
    gail: GailSettings | None = Field(default=None, description="Reward for resembling demonstrations.")
    curiosity: IntrinsicSettings | None = Field(default=None, description="Reward for surprising outcomes.")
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
    num_epoch: CountOrZero | None = Field(default=None, description="Passes in each update; null takes the trainer's.")
    batch_size: CountOrZero | None = Field(default=None, description="Of a gradient step; null takes the trainer's.")


class TeacherSettings(Section):
    share: Fraction = Field(default=1.0, description="Of the policy's loss that is imitation; rewards have the rest.")
    steps: CountOrZero = Field(default=0, description="Steps over which that share falls to 0; 0 never ends.")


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
    retired = ("framework", "output_path")

    trainer_type: Literal["ppo", "a2c", "sac", "poca", "evolution"] = Field(
        default="ppo", description="The learning algorithm."
    )
    hyperparameters: Hyperparameters = Field(
        default_factory=dict, validate_default=True, description="The algorithm's settings."
    )
    network_settings: NetworkSettings = Field(default_factory=NetworkSettings, description="The policy's network.")
    reward_signals: RewardSignals = Field(
        default_factory=lambda: {"extrinsic": {}}, validate_default=True, description="What is rewarded."
    )
    behavioral_cloning: CloningSettings | None = Field(default=None, description="Also copy demonstrated actions.")
    teacher: TeacherSettings | None = Field(default=None, description="Copy the game's scripted teacher as it plays.")
    self_play: SelfPlaySettings | None = Field(default=None, description="Play against earlier snapshots.")
    noise_steps: Number = Field(
        default=1.0, ge=1, le=10**6, description="Decisions for which exploration keeps its direction; 1 is none."
    )
    max_steps: Count = Field(default=500000, description="Agent decisions to train for.")
    time_horizon: Count = Field(default=64, description="Longest piece of one agent's trajectory.")
    summary_freq: Count = Field(default=50000, description="Steps between reports.")
    checkpoint_interval: Count = Field(default=500000, description="Steps between checkpoints.")
    keep_checkpoints: Whole = Field(default=5, le=10**15, description="Newest checkpoints kept; 0 or less keeps all.")
    even_checkpoints: bool = Field(default=False, description="Make the interval max_steps / keep_checkpoints.")
    init_path: Text | None = Field(default=None, description="A checkpoint to start from.")
    threaded: bool = Field(default=False, description="Update in the background while the games go on.")

    @field_validator("trainer_type", mode="before")
    @classmethod
    def _redirect_cloning(cls, trainer: Any) -> Any:
        if trainer in ("offline_bc", "online_bc", "imitation"):
            raise ValueError(
                f"{trainer} is no longer a trainer. `playfield clone FILE.demo` learns from a recording alone, "
                "and behavioral_cloning does so beside ppo or sac."
            )
        return trainer

    def overlaid_with(self, written: Mapping[str, Any]) -> dict[str, Any]:
        """The unvalidated settings of a behavior that has these as its `default_settings`."""
        merged = _overlay(self, written)
        trainer = HYPERPARAMETERS.get(str(merged["trainer_type"]).lower())
        own = written.get("hyperparameters") or {}
        if trainer and type(self.hyperparameters) is not trainer and isinstance(own, Mapping):
            # Another trainer's defaults mean nothing here: inherit only what was written and applies.
            shared = self.hyperparameters.model_dump(include=set(trainer.model_fields), exclude_unset=True)
            merged["hyperparameters"] = {**shared, **own}
        return merged

    @model_validator(mode="after")
    def _check_across_sections(self) -> Self:
        if isinstance(self.hyperparameters, EvolutionSettings):
            return self._check_evolution()
        memory, batch_size = self.network_settings.memory, self.hyperparameters.batch_size
        if memory and memory.sequence_length > batch_size and self.trainer_type != "a2c":
            problem = f"({memory.sequence_length}) must not exceed batch_size ({batch_size})"
            raise KeyProblem("network_settings", "memory", "sequence_length", problem=problem)
        if self.trainer_type == "poca" and getattr(self.hyperparameters, "shared_critic", False):
            raise KeyProblem("hyperparameters", "shared_critic", problem="works only with trainer_type ppo or a2c")
        if self.teacher and self.self_play:
            raise KeyProblem("teacher", problem="doesn't work with self_play")
        return self

    def _check_evolution(self) -> Self:
        parts: dict[tuple[str, ...], object] = {("network_settings", "memory"): self.network_settings.memory}
        parts |= {(key,): getattr(self, key) for key in ("behavioral_cloning", "teacher", "self_play")}
        parts["noise_steps",] = self.noise_steps > 1
        learned = {("reward_signals", name): signal for name, signal in self.reward_signals if name != "extrinsic"}
        for keys, part in (parts | learned).items():
            if part:
                raise KeyProblem(*keys, problem="doesn't work with trainer_type evolution")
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

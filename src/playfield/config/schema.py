"""A whole config, and its sections about the run. Import the schema's models from here."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field, PrivateAttr, ValidationError, field_validator, model_validator

from playfield.config.behavior import BehaviorSettings, CloningSettings, GailSettings, RewardSignals
from playfield.config.fields import (
    DROP_IGNORED_KEYS,
    Count,
    CountOrZero,
    Fraction,
    LenientSection,
    PlainValue,
    Positive,
    Section,
    Standalone,
    Text,
    Whole,
    WholeOrUnset,
    one_or_each,
)
from playfield.config.network import AutoencoderSettings, NetworkSettings
from playfield.config.origins import Layout, Origins
from playfield.config.parameters import EnvironmentParameter
from playfield.config.sensing import Sensing
from playfield.config.trainers import MAX_GAMES, EvolutionSettings, PPOSettings, SACSettings
from playfield.spec.errors import PlayfieldError, suggest

__all__ = [
    "AutoencoderSettings",
    "BehaviorSettings",
    "CheckpointSettings",
    "CloningSettings",
    "Config",
    "EngineSettings",
    "EnvSettings",
    "EvolutionSettings",
    "GailSettings",
    "GameSettings",
    "HeldOutSettings",
    "NetworkSettings",
    "PPOSettings",
    "RewardSignals",
    "SACSettings",
    "Section",
    "Sensing",
    "TorchSettings",
]


class HeldOutSettings(Section):
    label = "a held-out set"

    parameters: dict[str, PlainValue] = Field(default_factory=dict, description="The game's parameters for this set.")
    episodes: Whole = Field(default=100, ge=1, le=10**6, description="Episodes in each evaluation.")


class ScriptedDemoSettings(Section):
    episodes: Whole = Field(default=65, ge=1, le=10**5, description="Episodes to record.")
    noise: Annotated[Fraction | list[Fraction], one_or_each(Fraction)] | None = Field(
        default=None, description="Chance of a slip; null is the game's."
    )


class GameSettings(Section):
    env: Text | None = Field(default=None, description="The environment: a game's name, gym:ID or unity.")
    count: Whole | None = Field(default=None, ge=1, le=MAX_GAMES, description="Games played at once; null chooses.")
    parameters: dict[str, PlainValue] = Field(
        default_factory=dict, description="Passed to the game, which checks them."
    )
    sensing: Sensing = Field(default_factory=Sensing, description="What agents are shown of the game, and how often.")
    held_out: dict[str, HeldOutSettings] = Field(
        default_factory=dict, description="Sets evaluated during training; the first picks the best model."
    )
    held_out_interval: Count | None = Field(
        default=None, description="Steps between evaluations; null: at checkpoints."
    )
    test: HeldOutSettings | None = Field(
        default=None, description="Evaluated once, after training; its parameters are also the defaults of `eval`."
    )
    scripted_demo: ScriptedDemoSettings = Field(
        default_factory=ScriptedDemoSettings, description="What `demo_path: scripted` records."
    )


class EnvSettings(Section):
    env_path: Text | None = Field(default=None, description="A Unity build; null waits for the Editor.")
    env_args: list[str] | None = Field(default=None, description="Command-line arguments for the build.")
    base_port: Whole = Field(default=5005, ge=1, le=65535, description="The port of the first copy of the build.")
    num_envs: Whole = Field(default=1, ge=1, le=65536, description="Copies of the build.")
    num_areas: Whole = Field(default=1, ge=1, le=65536, description="Training areas in each copy.")
    timeout_wait: Count = Field(default=60, description="Seconds to wait for Unity to answer.")
    seed: WholeOrUnset = Field(default=-1, description="The run's seed; -1 picks one at random.")
    max_lifetime_restarts: WholeOrUnset = Field(default=10, description="Most restarts of a copy; -1 has no limit.")
    restarts_rate_limit_n: WholeOrUnset = Field(default=1, description="Most restarts in a period; -1 has no limit.")
    restarts_rate_limit_period_s: CountOrZero = Field(default=60, description="That period, in seconds.")


class EngineSettings(Section):
    width: Whole = Field(default=84, ge=1, le=65536, description="Width of Unity's window, in pixels.")
    height: Whole = Field(default=84, ge=1, le=65536, description="Height of Unity's window, in pixels.")
    quality_level: CountOrZero = Field(default=5, description="Unity's graphics quality level.")
    time_scale: Positive = Field(default=20.0, description="How much faster than real time Unity runs.")
    target_frame_rate: WholeOrUnset = Field(default=-1, description="Frames per second to aim for; -1 has no limit.")
    capture_frame_rate: WholeOrUnset = Field(default=60, description="Frames per second of game time.")
    no_graphics: bool = Field(default=False, description="Run Unity without drawing.")
    no_graphics_monitor: bool = Field(default=False, description="Only the first copy draws.")


class CheckpointSettings(Section):
    retired = ("lesson", "save_freq")

    run_id: Text = Field(default="ppo", description="The run's name, and its folder under results_dir.")
    results_dir: Text = Field(default="results", description="The folder that holds runs.")
    initialize_from: Text | None = Field(default=None, description="A run whose weights this one starts from.")
    resume: bool = Field(default=False, description="Continue the run of this name.")
    force: bool = Field(default=False, description="Overwrite the run of this name.")
    inference: bool = Field(default=False, description="Play without learning.")
    load_model: bool = Field(default=False, description="The older name of resume.")
    train_model: bool = Field(default=False, description="Has no effect: training is the default.")


class TorchSettings(LenientSection):
    device: str | None = Field(default=None, description="Where networks run; null chooses the faster.")

    precision: Literal["fp32", "bf16"] | None = Field(default=None, description="Of network arithmetic; null chooses.")
    threads: Whole | None = Field(default=None, ge=1, le=64, description="For games and networks; null chooses.")

    @field_validator("device")
    @classmethod
    def _check_device(cls, device: str | None) -> str | None:
        if device is not None and not re.fullmatch(r"(cpu|cuda|mps|xpu)(:[0-9]+)?", device):
            raise ValueError("must be cpu, cuda, cuda:N, mps, xpu or null")
        return device


class Config(Section):
    game: GameSettings = Field(default_factory=GameSettings, description="The environment and its parameters.")
    default_settings: BehaviorSettings | None = Field(default=None, description="What every behavior starts from.")
    behaviors: dict[str, BehaviorSettings] = Field(default_factory=dict, description="Settings by behavior name.")
    environment_parameters: dict[str, EnvironmentParameter] = Field(
        default_factory=dict, description="Numbers, samplers and curricula by parameter name."
    )
    env_settings: EnvSettings = Field(default_factory=EnvSettings, description="How Unity is started.")
    engine_settings: EngineSettings = Field(default_factory=EngineSettings, description="How Unity runs.")
    checkpoint_settings: CheckpointSettings = Field(default_factory=CheckpointSettings, description="The run's files.")
    torch_settings: TorchSettings = Field(default_factory=TorchSettings, description="Where and how networks run.")
    first_stage: dict[str, PlainValue] | None = Field(
        default=None, description="Train first with these keys changed, as by --set, and start from the result."
    )
    debug: bool = Field(default=False, description="Log more.")

    _origins: Origins = PrivateAttr(default_factory=Origins)

    @property
    def layout(self) -> Layout:
        """How the file was written. A flat one usually lists the behaviors of many scenes."""
        return self._origins.layout

    def behavior(self, name: str) -> BehaviorSettings:
        """The settings listed for `name`, or else the default ones."""
        if refusal := self._origins.refusals.get(name):
            raise PlayfieldError(refusal)
        if settings := self.behaviors.get(name, self.default_settings):
            return settings
        listed = ", ".join(self.behaviors) or "none"
        hint = suggest(name, self.behaviors)
        raise PlayfieldError(
            f"The config has no settings for the behavior '{name}' (it lists {listed}). "
            + (hint if hint.endswith("?") else "Add it under behaviors, or add default_settings.")
        )

    def locate(self, *keys: str | int) -> str:
        """Where a key was written, such as "my.yaml, line 12", or "" if it was not. Give it dotted or in parts."""
        return self._origins.find(tuple(str(keys[0]).split(".")) if len(keys) == 1 else keys)

    @model_validator(mode="before")
    @classmethod
    def _inherit_default_settings(cls, data: Any) -> Any:
        if not isinstance(data, Mapping) or data.get("default_settings") is None:
            return data
        if not isinstance(behaviors := data.get("behaviors"), Mapping):
            return data
        try:
            defaults = BehaviorSettings.model_validate(data["default_settings"], context=DROP_IGNORED_KEYS)
        except ValidationError as error:  # reported under default_settings; the behaviors still get checked
            defaults = _valid_part(data["default_settings"], error)
        merged = {
            name: defaults.overlaid_with(written or {})
            for name, written in behaviors.items()
            if isinstance(written, Mapping | None) and not isinstance(written, Standalone)
        }
        return {**data, "behaviors": {**behaviors, **merged}}


def _valid_part(settings: Any, error: ValidationError) -> BehaviorSettings:
    """Default settings without their broken keys, so that behaviors relying on the rest get no false errors."""
    broken = {problem["loc"][:1] for problem in error.errors()}
    rest = {} if () in broken else {key: value for key, value in settings.items() if (key,) not in broken}
    try:
        return BehaviorSettings.model_validate(rest, context=DROP_IGNORED_KEYS)
    except ValidationError:
        return BehaviorSettings()

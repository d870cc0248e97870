"""The shape of a network: `network_settings`."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from playfield.config.fields import (
    Count,
    KeyProblem,
    LearningRate,
    LenientSection,
    Number,
    Positive,
    Section,
    Text,
    Whole,
    Width,
    one_or_each,
)

Convolution = Annotated[list[Annotated[Whole, Field(ge=1, le=4096)]], Field(min_length=3, max_length=3)]


class MemorySettings(LenientSection):
    sequence_length: Count = Field(default=64, description="Steps in each training sequence.")
    memory_size: Width = Field(default=128, description="Size of the state: a GRU's width, or twice an LSTM's.")

    cell: Literal["lstm", "gru"] = Field(default="lstm", description="The kind of recurrent layer.")

    @property
    def width(self) -> int:
        return self.memory_size // 2 if self.cell == "lstm" else self.memory_size

    @model_validator(mode="after")
    def _require_even(self) -> Self:
        if self.cell == "lstm" and self.memory_size % 2:
            raise KeyProblem("memory_size", problem=f"must be even, not {self.memory_size}")
        return self


class AutoencoderSettings(Section):
    latents: Width = Field(default=32, description="Values that an image is reduced to.")
    sigmoid: bool = Field(default=False, description="Squash them, and centre them. Otherwise they are whitened.")
    frames: Whole = Field(default=20_000, ge=100, le=10**7, description="Images gathered by random play.")
    keep_every: Whole = Field(default=4, ge=1, le=1000, description="Steps between those kept.")
    hold: Whole = Field(default=8, ge=1, le=10**6, description="Steps for which a random action is held, on average.")
    episode_steps: Count | None = Field(default=None, description="Steps after which the games start afresh.")
    epochs: Whole = Field(default=10, ge=1, le=10**5, description="Passes over the images.")
    batch_size: Count = Field(default=128, description="Images per gradient step.")
    learning_rate: LearningRate = Field(default=3e-3, description="Falls linearly to 0.")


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

    activation: Literal["swish", "relu", "tanh", "linear"] = Field(
        default="swish", description="Follows each hidden layer."
    )
    hidden_layers: list[Width] | None = Field(
        default=None, max_length=256, description="Each layer's width, in place of hidden_units and num_layers."
    )
    action_range: Annotated[Positive | list[Positive], one_or_each(Positive)] = Field(
        default=3.0, description="Continuous samples are clipped to and divided by this, or each by its own."
    )
    squash_actions: bool = Field(default=False, description="Bring them within -1 to 1 by tanh, not by clipping.")
    initial_std: Positive = Field(default=1.0, description="Deviation of continuous samples at the start.")
    sensors: list[Text] | None = Field(default=None, min_length=1, description="Those that it reads; null is all.")
    frame_changes: bool = Field(default=False, description="Read a stack's older frames as changes to the next.")
    point_size: Whole | None = Field(
        default=None, ge=1, le=3, description="Sensors list points of this size: also read the way between each two."
    )
    log_unit: Number | None = Field(
        default=None, ge=1e-9, le=1e9, description="Also read each value on a log scale, which is linear below this."
    )
    convolutions: list[Convolution] | None = Field(
        default=None, max_length=32, description="[filters, kernel, stride] of each, in place of vis_encode_type."
    )
    center_pixels: bool = Field(default=False, description="Read pixels as -2 to 2, not as 0 to 1.")
    autoencoder: AutoencoderSettings | None = Field(
        default=None, description="First train each image's encoder to reconstruct it; null doesn't."
    )

    @property
    def widths(self) -> list[int]:
        """Of the hidden layers."""
        return [self.hidden_units] * max(self.num_layers, 1) if self.hidden_layers is None else self.hidden_layers

    @property
    def code(self) -> tuple[int, bool] | None:
        """The part of `autoencoder` that shapes the network: its latents, and whether they are squashed."""
        return (self.autoencoder.latents, self.autoencoder.sigmoid) if self.autoencoder else None

    @property
    def memory_shape(self) -> tuple[str, int] | None:
        return (self.memory.cell, self.memory.memory_size) if self.memory else None

    @model_validator(mode="after")
    def _require_a_mirror(self) -> Self:
        if self.autoencoder and self.vis_encode_type == "resnet" and self.convolutions is None:
            raise KeyProblem("autoencoder", problem="needs plain convolutions, which resnet's aren't")
        return self

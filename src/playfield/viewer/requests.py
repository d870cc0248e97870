"""What a page may ask for. Anything else is refused before it reaches a game."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Mode = Literal["watch", "play", "versus"]
Name = Annotated[str, Field(max_length=1000)]


class _Message(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True)


class Choice(_Message):
    entry: Name
    mode: Mode = "watch"
    side: Name | None = None  # the behavior that is played, or whose thoughts are shown
    parameters: dict[Name, bool | int | float | Name] = Field(default_factory=dict, max_length=200)


class Settings(_Message):
    paused: bool = False
    speed: float = Field(default=1.0, ge=0.05, le=16)
    camera: int = Field(default=0, ge=0)
    senses: bool = True


class Request(_Message):
    """Each field that is given is acted on."""

    choice: Choice | None = None
    settings: Settings | None = None
    keys: list[Name] | None = Field(default=None, max_length=64)  # all that are held
    checkpoint: int | Literal["newest"] | None = None  # by its steps
    do: Literal["step", "level", "restart", "finish", "discard"] | None = None
    shown: bool = False  # another picture has reached the screen

"""What agents are shown of an environment. A model records it, and is shown the same wherever it plays."""

from typing import Annotated

from pydantic import Field, field_validator

from playfield.config.fields import Section, Whole

Side = Annotated[Whole, Field(ge=1, le=4096)]
Shade = Annotated[Whole, Field(ge=0, le=255)]


class Sensing(Section):
    """Images go through these in order."""

    frame_skip: Whole = Field(default=1, ge=1, le=1000, description="Frames that each action is held for.")
    grey: bool = Field(default=False, description="Turn colour images grey.")
    flatten: list[Shade] | None = Field(
        default=None, min_length=2, max_length=2, description="Shades from the first to the second become the first."
    )
    size: list[Side] | None = Field(
        default=None, min_length=2, max_length=2, description="[height, width] to resize images to."
    )
    stack: Whole = Field(default=1, ge=1, le=64, description="Newest images that are joined, one for each step.")

    @property
    def changes_images(self) -> bool:
        return bool(self.grey or self.flatten or self.size or self.stack > 1)

    def __str__(self) -> str:
        return ", ".join(f"{key} {value}" for key, value in self.model_dump(exclude_defaults=True).items()) or "none"

    @field_validator("flatten")
    @classmethod
    def _require_order(cls, shades: list[int] | None) -> list[int] | None:
        if shades and shades[0] > shades[1]:
            raise ValueError("must give the darker shade first")
        return shades

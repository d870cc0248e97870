"""Environment parameters: each is a number, a sampler, or a curriculum of those."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationInfo, WrapValidator, model_validator

from playfield.config.fields import (
    CountOrZero,
    KeyProblem,
    LenientSection,
    NonNegative,
    Number,
    Section,
    Text,
    WholeOrUnset,
    chosen_by,
    to_number,
)


def _to_float(value: Any) -> float:
    """Unity's parameters are all floats, so a switch becomes 0 or 1."""
    return float(value) if isinstance(value, bool) else to_number(value)


class Distribution(Section):
    seed: WholeOrUnset = Field(default=-1, description="Seed of the samples; -1 derives it from the run's.")


class Constant(Distribution):
    variant = "sampler_type constant"

    value: Annotated[float, BeforeValidator(_to_float)] = Field(default=0.0, description="The value of every sample.")


class Uniform(Distribution):
    variant = "sampler_type uniform"

    min_value: Number = Field(default=0.0, description="The lowest sample.")
    max_value: Number = Field(default=1.0, description="The highest sample.")

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.min_value > self.max_value:
            raise KeyProblem("min_value", problem=f"({self.min_value}) must not exceed max_value ({self.max_value})")
        return self


class Gaussian(Distribution):
    variant = "sampler_type gaussian"

    mean: Number = Field(default=1.0, description="The samples' mean.")
    st_dev: NonNegative = Field(default=1.0, description="The samples' standard deviation.")


class MultiRangeUniform(Distribution):
    variant = "sampler_type multirangeuniform"

    intervals: list[list[Number]] = Field(default=[[0.0, 1.0]], min_length=1, description="Pairs of [low, high].")

    @model_validator(mode="after")
    def _check_intervals(self) -> Self:
        for index, interval in enumerate(self.intervals):
            if len(interval) != 2 or interval[0] > interval[1]:
                raise KeyProblem("intervals", index, problem=f"must be [low, high], not {interval}")
        return self


DISTRIBUTIONS: dict[str, type[Section]] = {
    "constant": Constant,
    "uniform": Uniform,
    "gaussian": Gaussian,
    "multirangeuniform": MultiRangeUniform,
}


class Sampler(Section):
    label = "a sampler"

    sampler_type: Literal["constant", "uniform", "gaussian", "multirangeuniform"] = Field(
        description="The kind of distribution."
    )
    sampler_parameters: Annotated[
        Constant | Uniform | Gaussian | MultiRangeUniform, chosen_by("sampler_type", DISTRIBUTIONS)
    ] = Field(description="The distribution's settings.")


Value = float | Sampler


def distribution_of(value: Value) -> Constant | Uniform | Gaussian | MultiRangeUniform:
    return value.sampler_parameters if isinstance(value, Sampler) else Constant(value=value)


# The shape of the data picks the model: left to try each one, pydantic would report the errors of all.
def _read_value(data: Any, _: Any, info: ValidationInfo) -> float | Sampler:
    if isinstance(data, Mapping | Sampler):
        return Sampler.model_validate(data, context=info.context)
    return _to_float(data)


class CompletionCriteria(LenientSection):
    behavior: Text = Field(description="The behavior that is measured.")
    measure: Literal["reward", "progress"] = Field(default="reward", description="Mean reward, or step / max_steps.")
    threshold: Number = Field(default=0.0, description="The lesson ends when the measure exceeds this.")
    min_lesson_length: CountOrZero = Field(default=0, description="Episodes that have to finish first.")
    signal_smoothing: bool = Field(default=True, description="Blend the mean reward with its previous value.")
    require_reset: bool = Field(default=False, description="Reset the environment when the lesson ends.")

    @model_validator(mode="after")
    def _check_progress(self) -> Self:
        if self.measure == "progress" and not 0 <= self.threshold <= 1:
            raise KeyProblem("threshold", problem=f"must be from 0 to 1 to measure progress, not {self.threshold}")
        return self


class Lesson(Section):
    label = "a lesson"

    name: str = Field(description="What reports call the lesson.")
    value: Annotated[float | Sampler, WrapValidator(_read_value)] = Field(description="The parameter in this lesson.")
    completion_criteria: CompletionCriteria | None = Field(default=None, description="When the next lesson starts.")


class Curriculum(Section):
    curriculum: list[Lesson] = Field(min_length=1, description="The lessons, in order.")

    @model_validator(mode="after")
    def _require_criteria(self) -> Self:
        for index, lesson in enumerate(self.curriculum[:-1]):
            if lesson.completion_criteria is None:
                raise KeyProblem(
                    "curriculum", index, "completion_criteria", problem="is needed in all but the last lesson"
                )
        return self


def _read_parameter(data: Any, handler: Any, info: ValidationInfo) -> float | Sampler | Curriculum:
    has_lessons = isinstance(data, Mapping) and (
        "curriculum" in data or not any(str(key).startswith("sampler") for key in data)
    )
    if has_lessons or isinstance(data, Curriculum):
        return Curriculum.model_validate(data, context=info.context)
    return _read_value(data, handler, info)


EnvironmentParameter = Annotated[float | Sampler | Curriculum, WrapValidator(_read_parameter)]


def lessons_of(parameter: EnvironmentParameter) -> list[Lesson]:
    return parameter.curriculum if isinstance(parameter, Curriculum) else [Lesson(name="sampled", value=parameter)]


def fixed_value(parameter: EnvironmentParameter) -> float | None:
    """The number, if it never varies. ML-Agents stores one as a single lesson with a constant sampler."""
    first, *others = lessons_of(parameter)
    own = distribution_of(first.value)
    return own.value if isinstance(own, Constant) and not others else None


def describe(value: Value) -> str:
    if not isinstance(value, Sampler):
        return f"{value:g}"
    settings = ", ".join(f"{key} {each}" for key, each in value.sampler_parameters if key != "seed")
    return f"{value.sampler_type}: {settings}"

"""What the schema is built from: the base of every section, and the kinds of value."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from numbers import Real
from pathlib import PurePath
from typing import Annotated, Any, ClassVar, Literal, get_args, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationInfo,
    WrapValidator,
    model_validator,
)

KeyPath = tuple[str | int, ...]

DROP_IGNORED_KEYS = "drop ignored keys"  # a validation context
MAX_PLAIN_DEPTH = 16


class KeyProblem(ValueError):
    """Raised by a check of a whole section, to have the error cite the line of one key inside it."""

    def __init__(self, *keys: str | int, problem: str) -> None:
        super().__init__(problem)
        self.keys = keys


@dataclass(frozen=True)
class UnknownKey:
    """Replaces the value of an unknown key, because pydantic's error does not say which model refused it."""

    section: type[Section]
    is_behavior: bool = False  # to judge by what it holds


@dataclass(frozen=True)
class NotASwitch:
    """Stands for a section whose older on-off key, such as `use_recurrent`, is neither true nor false."""

    value: Any


class Standalone(dict[str, Any]):
    """A behavior's settings that take nothing from `default_settings`."""


class Section(BaseModel):
    """A group of keys. Unknown keys are errors, and a section written as null has its defaults."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True)

    label: ClassVar[str] = ""  # what errors call the section, if not the key above it
    variant: ClassVar[str] = ""  # what selects this model, where several share a key
    retired: ClassVar[tuple[str, ...]] = ()  # keys that ML-Agents once had here

    @classmethod
    def ignores(cls, key: str) -> bool:
        """Whether ML-Agents accepts this unknown key here, so that a file with it has to load."""
        return key in cls.retired

    @classmethod
    def without_null_sections(cls, data: Mapping[str, Any]) -> dict[str, Any]:
        sections = {name for name, field in cls.model_fields.items() if field.default_factory}
        return {key: value for key, value in data.items() if value is not None or key not in sections}

    @model_validator(mode="before")
    @classmethod
    def _sort_out_keys(cls, data: Any, info: ValidationInfo) -> Any:
        if data is None:
            return {}
        if not isinstance(data, Mapping):
            return data
        data = cls.without_null_sections(data)
        for key in data.keys() & cls.model_fields.keys():
            if isinstance(data[key], str) and data[key].lower() in _choices(cls.model_fields[key].annotation):
                data[key] = data[key].lower()
        for key in data.keys() - cls.model_fields.keys():
            if info.context == DROP_IGNORED_KEYS and cls.ignores(key):
                del data[key]
            else:
                data[key] = UnknownKey(cls, isinstance(data[key], Mapping) and "trainer_type" in data[key])
        return data


def _choices(annotation: Any) -> list[Any]:
    literals = (each for each in (annotation, *get_args(annotation)) if get_origin(each) is Literal)
    return [choice for each in literals for choice in get_args(each)]


class LenientSection(Section):
    """A section in which ML-Agents silently ignores unknown keys."""

    @classmethod
    def ignores(cls, key: str) -> bool:
        return True


def chosen_by(key: str, models: Mapping[str, type[Section]]) -> WrapValidator:
    """Validates a section as whichever of `models` the earlier field `key` names."""

    def validate(data: Any, _: Any, info: ValidationInfo) -> Any:
        if key not in info.data:  # it has its own error, and guessing a model would add false ones
            return data
        return models[info.data[key]].model_validate(data, context=info.context)

    return WrapValidator(validate)


def one_or_each(kind: Any) -> WrapValidator:
    """For `kind | list[kind]`. A plain union would report a failure of both, under pydantic's names for them."""

    def validate(data: Any, _: Any) -> Any:
        return TypeAdapter(list[kind] if isinstance(data, list) else kind).validate_python(data)

    return WrapValidator(validate)


def to_number(value: Any) -> float:
    if isinstance(value, Real | str) and not isinstance(value, bool):
        with suppress(ValueError, OverflowError):
            if math.isfinite(number := float(value)):
                return number
    raise ValueError("must be a number")


def to_whole_number(value: Any) -> int:
    if type(value) is int:
        return value
    with suppress(ValueError):
        if (number := to_number(value)).is_integer():
            return int(number)
    raise ValueError("must be a whole number")


def to_plain_value(value: Any, depth: int = 0) -> Any:
    """A copy made only of what YAML writes and reads back unchanged."""
    if depth > MAX_PLAIN_DEPTH:
        raise ValueError(f"must be nested at most {MAX_PLAIN_DEPTH} deep")
    if isinstance(value, Mapping):
        return {str(key): to_plain_value(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_plain_value(item, depth + 1) for item in value]
    if isinstance(value, PurePath):
        return str(value)
    if hasattr(value, "tolist"):  # NumPy's numbers and arrays
        return to_plain_value(value.tolist(), depth + 1)
    if value is None or type(value) in (bool, int, str) or (type(value) is float and not math.isnan(value)):
        return value
    raise ValueError("must be made of numbers, text, true, false, null, lists and sections")


Number = Annotated[float, BeforeValidator(to_number)]
Positive = Annotated[Number, Field(gt=0)]
NonNegative = Annotated[Number, Field(ge=0)]
Fraction = Annotated[Number, Field(ge=0, le=1)]
LearningRate = Annotated[Number, Field(gt=0, le=1)]

Whole = Annotated[int, BeforeValidator(to_whole_number)]
Count = Annotated[Whole, Field(ge=1, le=10**15)]
CountOrZero = Annotated[Whole, Field(ge=0, le=10**15)]
Width = Annotated[Whole, Field(ge=1, le=65536)]
WholeOrUnset = Annotated[Whole, Field(ge=-1, le=2**32 - 1)]  # ML-Agents writes "none" as -1

Text = Annotated[str, Field(min_length=1)]
PlainValue = Annotated[Any, AfterValidator(lambda value: to_plain_value(value))]

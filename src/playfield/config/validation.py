"""Checks data against a model, and words what is wrong with it for the user."""

import re
import reprlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, get_args, get_origin

from pydantic import BaseModel, ValidationError

from playfield.config.document import log_warning
from playfield.config.fields import DROP_IGNORED_KEYS, KeyPath, KeyProblem, NotASwitch, UnknownKey
from playfield.config.origins import cited, cited_line
from playfield.spec.errors import PlayfieldError, suggest

Problem = Mapping[str, Any]  # one of pydantic's error records

MAX_PROBLEMS = 50
_ANY_KEY = "<name>"
_REQUIREMENTS = {
    "greater_than": "must be more than {gt}",
    "greater_than_equal": "must be at least {ge}",
    "less_than": "must be less than {lt}",
    "less_than_equal": "must be at most {le}",
    "literal_error": "must be {expected}",
    "enum": "must be {expected}",
    "value_error": "{error}",
    "too_short": "must hold at least {min_length}",
    "too_long": "must hold at most {max_length}",
    "string_too_short": "must have some text",
    "string_type": "must be text",
    **dict.fromkeys(["bool_type", "bool_parsing"], "must be true or false"),
    **dict.fromkeys(["int_type", "int_parsing", "int_from_float"], "must be a whole number"),
    **dict.fromkeys(["float_type", "float_parsing", "finite_number"], "must be a number"),
    **dict.fromkeys(["list_type", "tuple_type"], "must be a list"),
    **dict.fromkeys(["dict_type", "model_type"], "must be a section of 'key: value' lines"),
}
# Keys of the flat layout that turn up in modern files.
_SUCCESSORS = {
    "trainer": "It is now called trainer_type.",
    "pretraining": "It is now called behavioral_cloning.",
    "play_against_current_self_ratio": "It is now called play_against_latest_model_ratio.",
    "use_recurrent": "A memory section in network_settings turns memory on.",
    "use_curiosity": "A curiosity section in reward_signals turns curiosity on.",
    "default": "It is now called default_settings.",
}


class Complaint(NamedTuple):
    path: KeyPath
    message: str  # begins with the place


class Invalid(PlayfieldError):
    """Its message has a line for each complaint."""

    def __init__(self, complaints: Sequence[Complaint], has_more: bool = False) -> None:
        self.complaints, self.has_more = list(complaints), has_more
        super().__init__(complaints, has_more)

    def __str__(self) -> str:
        return "\n".join(_in_order(self.complaints) + ["There are more."] * self.has_more)


def validate[Model: BaseModel](
    model_class: type[Model],
    data: Any,
    locate: Callable[[KeyPath], str],
    forgive: Callable[[KeyPath], bool] = lambda path: False,
    warn: Callable[[str], None] = log_warning,
    spellings: Mapping[KeyPath, str] | None = None,
) -> Model:
    """`data` as a model, or `Invalid`.

    `locate` says where a key was written, or "" if it cannot, and `spellings` under what other name. An unknown key
    that its section ignores is only a warning where `forgive` agrees.
    """

    def describe(problems: list[Problem]) -> list[Complaint]:
        return [_describe(problem, model_class, locate, spellings or {}) for problem in problems[:MAX_PROBLEMS]]

    try:
        return model_class.model_validate(data)
    except ValidationError as error:
        problems: list[Problem] = list(error.errors())
    if ignored := [problem for problem in problems if _is_ignored(problem)]:
        for line in _in_order(describe([problem for problem in ignored if forgive(problem["loc"])])):
            warn(line.replace("unknown key", "ignoring unknown key", 1))
        problems = [problem for problem in ignored if not forgive(problem["loc"])]
        try:
            model = model_class.model_validate(data, context=DROP_IGNORED_KEYS)
        except ValidationError as error:
            problems += error.errors()
        if not problems:
            return model
    raise Invalid(describe(problems), has_more=len(problems) > MAX_PROBLEMS)


def nearest_place(path: KeyPath, locate: Callable[[KeyPath], str]) -> str:
    """A key that was never written is cited by the nearest section that was."""
    return next(filter(None, (locate(path[:length]) for length in range(len(path), 0, -1))), "")


def _in_order(complaints: Sequence[Complaint]) -> list[str]:
    """One mistake in `--set` or in an anchor shows up in every behavior, so repeats are dropped."""
    return sorted(dict.fromkeys(message for _, message in complaints), key=cited_line)


def _is_ignored(problem: Problem) -> bool:
    return isinstance(problem["input"], UnknownKey) and problem["input"].section.ignores(problem["loc"][-1])


def _describe(
    problem: Problem, root: type[BaseModel], locate: Callable[[KeyPath], str], spellings: Mapping[KeyPath, str]
) -> Complaint:
    def name(path: KeyPath) -> str:
        return spellings.get(path) or _name(path)

    path, cause = problem["loc"], problem.get("ctx", {}).get("error")
    if isinstance(cause, KeyProblem):
        path = (*path, *cause.keys)
        text = f"{name(path)} {cause}."
    elif isinstance(problem["input"], NotASwitch):
        text = f"{name(path)} must be true or false, not {_show(problem['input'].value)}."
    elif problem["type"] == "extra_forbidden":
        text = _describe_unknown_key(path, problem["input"], root, name(path[:-1]))
    elif problem["type"] == "missing":
        text = f"'{path[-1]}' is missing" + (f" from {name(path[:-1])}." if path[:-1] else ".")
    else:
        text = _describe_bad_value(problem, name(path))
    return Complaint(path, cited(nearest_place(path, locate), text))


def _describe_bad_value(problem: Problem, name: str) -> str:
    value, context = problem["input"], problem.get("ctx", {})
    if template := _REQUIREMENTS.get(problem["type"]):
        requirement = template.format(**context)
    else:
        requirement = re.sub(r"^\w+ should", "must", problem["msg"])
    if problem["type"] == "value_error" and not requirement.startswith("must"):  # a model's own full sentence
        return f"{name}: {requirement}" if problem["loc"] else requirement
    text = f"{name} {requirement}, not {_show(value)}."
    if isinstance(value, str) and "expected" in context:
        hint = suggest(value[:100], re.findall(r"'([^']*)'", context["expected"]))
        return f"{text} {hint}" if hint.endswith("?") else text
    if isinstance(value, str) and problem["type"].endswith("_type") and re.match(r"\w\w+:[^\s/]", value):
        return f"{text} Put a space after the colon."
    return text


def _describe_unknown_key(path: KeyPath, value: Any, root: type[BaseModel], section: str) -> str:
    parent, key = path[:-1], str(path[-1])
    sections = list(_sections(root))
    here = [model for pattern, model in sections if _shared_length(pattern, parent) == len(pattern) == len(parent)]
    owner = value.section if isinstance(value, UnknownKey) else next(iter(here), root)
    text = f"unknown key {_show(key)}" + (f" in {getattr(owner, 'label', '') or section}." if parent else ".")

    if key in getattr(owner, "retired", ()):
        return f"{text} It is no longer used."
    homes = [(pattern, model) for pattern, model in sections if key in model.model_fields]
    if not homes and key in _SUCCESSORS and "behaviors" in root.model_fields:
        return f"{text} {_SUCCESSORS[key]}"
    if not homes:
        hint = suggest(key[:100], owner.model_fields)
        is_stray = getattr(value, "is_behavior", False) and not parent and not hint.endswith("?")
        return f"{text} " + ("If it is a behavior, indent it under a line 'behaviors:'." if is_stray else hint)
    pattern, home = max(homes, key=lambda found: (_shared_length(found[0], parent), -len(found[0])))
    if home in here and (variant := getattr(home, "variant", "")):
        return f"{text} It belongs to {variant}."
    if below := pattern[_shared_length(pattern, parent) :]:
        return f"{text} It belongs at {'.'.join((*below, key))}."
    return f"{text} It belongs " + (f"directly in {_label(home, pattern)}." if pattern else "at the top level.")


def _sections(annotation: Any, pattern: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], type[BaseModel]]]:
    """Every model inside a type, with the keys that lead to it."""
    if get_origin(annotation) is not None:
        inner = (*pattern, _ANY_KEY) if get_origin(annotation) in (dict, list, tuple) else pattern
        for argument in get_args(annotation):
            yield from _sections(argument, inner)
    elif isinstance(annotation, type) and issubclass(annotation, BaseModel) and len(pattern) < 8:  # may be recursive
        yield pattern, annotation
        for name, field in annotation.model_fields.items():
            yield from _sections(field.annotation, (*pattern, name))


def _shared_length(pattern: tuple[str, ...], path: KeyPath) -> int:
    differences = (i for i, (want, key) in enumerate(zip(pattern, path, strict=False)) if want not in (key, _ANY_KEY))
    return next(differences, min(len(pattern), len(path)))


def _label(model: type[BaseModel], path: KeyPath) -> str:
    return getattr(model, "label", "") or _name(path)


def _name(path: KeyPath) -> str:
    if not path:
        return "the whole value"
    return f"item {path[-1] + 1} of {_name(path[:-1])}" if isinstance(path[-1], int) else path[-1]


def _show(value: Any) -> str:
    """A value as YAML spells it, cut short."""
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    if isinstance(value, str):
        return repr(value if len(value) <= 60 else value[:60] + "...")
    return "a section" if isinstance(value, Mapping) else reprlib.repr(value)

"""Curricula by behavior and samplers by parameter, as ML-Agents had them up to 0.18, as `environment_parameters`."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from playfield.config.entries import Entry
from playfield.spec.errors import suggest

Report = Callable[[str], None]

_CRITERIA = {"measure": "reward", "min_lesson_length": 1, "signal_smoothing": False}  # with their defaults
_CURRICULUM_KEYS = ("thresholds", "parameters", *_CRITERIA)


def merge_parameters(groups: Sequence[Iterator[tuple[str, Entry]]], warn: Report) -> dict[str, Entry]:
    """Of two entries for one parameter, the first counts."""
    merged: dict[str, Entry] = {}
    for name, entry in (each for group in groups for each in group):
        if (first := merged.setdefault(name, entry)) is not entry:
            warn(entry.says(f"ignoring this '{name}': it is also set at {first.place or 'another place'}."))
    return merged


def samplers(written: Entry, warn: Report, refuse: Report) -> Iterator[tuple[str, Entry]]:
    for name, sampler in _section(written, "a section of samplers by parameter", refuse).items():
        if name == "resampling-interval":
            warn(sampler.says(f"ignoring '{name}': a value is drawn whenever the scene asks for one."))
            continue
        arguments = sampler.section
        kind = arguments.pop("sampler-type", None) or arguments.pop("sampler_type", None)
        if kind is None and isinstance(sampler.value, dict):
            refuse(sampler.says(f"'sampler-type' is missing from {name}."))
        elif kind is None or "sampler_parameters" in arguments:
            yield name, sampler
        else:
            kind = kind.holding("multirangeuniform") if kind.value == "multirange_uniform" else kind
            yield name, sampler.holding({"sampler_type": kind, "sampler_parameters": sampler.holding(arguments)})


def curricula(written: Entry, warn: Report, refuse: Report) -> Iterator[tuple[str, Entry]]:
    for behavior, own in _section(written, "a section of curricula by behavior", refuse).items():
        keys = own.section
        for key in (each for each in keys if each not in _CURRICULUM_KEYS):
            warn(keys[key].says(f"ignoring unknown key '{key}' in a curriculum. {suggest(key, _CURRICULUM_KEYS)}"))
        if missing := [key for key in ("thresholds", "parameters") if key not in keys]:
            refuse(own.says(f"the curriculum of '{behavior}' has no {' and no '.join(missing)}."))
            continue
        if not isinstance(thresholds := keys["thresholds"].value, list):
            refuse(keys["thresholds"].says("thresholds must be a list, such as [0.1, 0.3]."))
            continue
        criteria = {"behavior": own.holding(behavior)} | {key: keys.get(key, usual) for key, usual in _CRITERIA.items()}
        for name, values in _section(keys["parameters"], "a section of lists by parameter", refuse).items():
            if isinstance(values.value, list) and len(values.value) == len(thresholds) + 1:
                yield name, values.holding({"curriculum": _lessons(values.value, thresholds, criteria)})
            else:
                refuse(values.says(f"{name} must list {len(thresholds) + 1} values, one more than thresholds."))


def _lessons(values: Sequence[Entry], thresholds: Sequence[Entry], criteria: dict[str, Any]) -> list[dict[str, Any]]:
    lessons: list[dict[str, Any]] = [{"name": f"Lesson{index}", "value": value} for index, value in enumerate(values)]
    for lesson, threshold in zip(lessons, thresholds, strict=False):
        lesson["completion_criteria"] = criteria | {"threshold": threshold}
    return lessons


def _section(entry: Entry, what: str, refuse: Report) -> dict[str, Entry]:
    if not isinstance(entry.value, dict | None):
        refuse(entry.says(f"{entry.name} must be {what}."))
    return entry.section

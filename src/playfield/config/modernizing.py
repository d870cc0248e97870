"""Writes a config in the modern layout, with about the keys that its author wrote."""

from collections.abc import Mapping
from typing import Any

from playfield.config.document import write_yaml
from playfield.config.draft import Draft
from playfield.config.schema import Config


def modern_yaml(config: Config, draft: Draft) -> str:
    """`draft` is what `config` was resolved from. The text loads as an equal config."""
    resolved = config.model_dump()
    modern = _as_written(resolved, _without_nulls(draft.document) if config.layout == "flat" else draft.document)
    if config.layout == "flat" and config.default_settings:
        default = resolved["default_settings"]
        for name, own in resolved["behaviors"].items():
            changes = _changes(own, default, modern["behaviors"][name])
            if own["trainer_type"] != default["trainer_type"]:  # then the other trainer's defaults aren't inherited
                changes["hyperparameters"] = own["hyperparameters"]
            modern["behaviors"][name] = changes
    left_out = "".join(f"# {name!r} is left out, since its settings have errors.\n" for name in draft.origins.refusals)
    return left_out + write_yaml({key: modern[key] for key in resolved if key in modern})


def _without_nulls(data: Any) -> Any:
    """ML-Agents refuses a reward signal that is null."""
    if isinstance(data, Mapping):
        return {key: _without_nulls(value) for key, value in data.items() if value is not None}
    return data


def _as_written(resolved: Any, written: Any) -> Any:
    """The resolved values of the written keys, less those that are ignored."""
    if isinstance(resolved, dict) and isinstance(written, Mapping):
        return {key: _as_written(resolved[key], own) for key, own in written.items() if key in resolved}
    if isinstance(resolved, list) and isinstance(written, list):
        return [_as_written(*pair) for pair in zip(resolved, written, strict=True)]
    return None if written is None else resolved


def _changes(own: Mapping[str, Any], default: Mapping[str, Any], written: Mapping[str, Any]) -> dict[str, Any]:
    changes = {}
    for key, value in own.items():
        if value == (inherited := default.get(key)):
            continue
        both_sections = isinstance(value, dict) and isinstance(inherited, dict)
        changes[key] = _changes(value, default[key], written.get(key, {})) if both_sections else written.get(key, value)
    return changes

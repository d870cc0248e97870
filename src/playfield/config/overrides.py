"""Applies `--set KEY=VALUE` to a document."""

from collections.abc import Mapping
from typing import Any

from playfield.config.document import MAX_DEPTH, read_word, read_yaml
from playfield.config.fields import KeyPath, Standalone
from playfield.config.origins import Origins
from playfield.config.schema import Config
from playfield.spec.errors import PlayfieldError, suggest

SET = "--set "


def read_assignment(text: str, place: str) -> tuple[str, Any, dict[KeyPath, str]]:
    name, equals, value = (part.strip() for part in text.partition("="))
    if not (name and equals):
        raise PlayfieldError(f"{place}: expected NAME=VALUE.")
    if value.startswith(("[", "{", "'", '"')):
        return name, *read_yaml(value, lambda line: place)
    return name, read_word(value), {}  # so that '#', '*' and ': ' in a path are not YAML's marks


def override(document: dict[str, Any], origins: Origins, assignment: str) -> dict[str, Any]:
    place = SET + assignment
    key, value, places = read_assignment(assignment, place)
    keys = tuple(key.split("."))
    if not all(keys) or len(keys) > MAX_DEPTH:
        raise PlayfieldError(f"{place}: expected names joined by dots, such as hyperparameters.learning_rate.")
    for path in _targets(document, origins, keys, place):
        document = assign(_keep_extrinsic_reward(document, path), path, value, place)
        origins.replace(path, {(): place, **places})
    return document


def _targets(document: Mapping[str, Any], origins: Origins, keys: tuple[str, ...], place: str) -> list[tuple[str, ...]]:
    """The full paths that a `--set` key stands for."""
    behaviors = document.get("behaviors")
    names = list(behaviors) if isinstance(behaviors, Mapping) else []
    has_defaults = document.get("default_settings") is not None
    if keys[0] == "behaviors" and keys[2:] and names and keys[1] not in names and not has_defaults:
        raise PlayfieldError(f"{place}: there is no behavior '{keys[1]}'. {suggest(keys[1], map(str, names))}")
    if keys[0] == "default_settings" and keys[1:] and origins.layout == "flat":  # its behaviors hold their own copies
        copies = [("behaviors", name, *keys[1:]) for name in names]
        return [keys, *(path for path in copies if origins.places.get(path) == origins.places.get(keys))]
    if keys[0] in Config.model_fields:
        return [keys]
    defaults = [("default_settings", *keys)] if has_defaults or not names else []
    return defaults + [("behaviors", name, *keys) for name in names]


def _keep_extrinsic_reward(document: dict[str, Any], path: tuple[str, ...]) -> dict[str, Any]:
    """Writes out the default signal before `path` adds another, since a written reward_signals replaces it."""
    inherits = path[0] == "behaviors" and document.get("default_settings") is not None
    if "reward_signals" not in path[:-1] or path[0] not in ("behaviors", "default_settings") or inherits:
        return document
    signals = path[: path.index("reward_signals") + 1]
    written: Any = document
    for key in signals:
        if not isinstance(written, Mapping | None):
            return document
        written = (written or {}).get(key)
    return assign(document, signals, {"extrinsic": {}}, place="") if written is None else document


def assign(section: Mapping[str, Any], path: tuple[str, ...], value: Any, place: str) -> dict[str, Any]:
    """A copy of `section` with `value` at `path`; the caller's mapping is never changed."""
    key, rest = path[0], path[1:]
    if rest:
        if not isinstance(inner := section.get(key), Mapping | None):
            raise PlayfieldError(f"{place}: '{key}' is not a section, so it has no '{rest[0]}'.")
        value = assign(inner or {}, rest, value, place)
    return (Standalone if isinstance(section, Standalone) else dict)({**section, key: value})

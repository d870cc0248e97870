"""Loads a config from a file or a mapping, with `--set` overrides, and writes one out."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from playfield.config.document import MAX_DEPTH, read_word, read_yaml, write_yaml
from playfield.config.fields import KeyPath
from playfield.config.origins import Origins
from playfield.config.parameters import Curriculum
from playfield.config.schema import Config, GameSettings
from playfield.config.validation import validate
from playfield.spec.errors import PlayfieldError, suggest

__all__ = ["dump_config", "load_config", "parse_assignment", "plain_parameters", "validate"]

MAX_FILE_BYTES = 1_000_000
_SET = "--set "


def load_config(source: Path | Mapping[str, Any], overrides: Sequence[str] = ()) -> Config:
    """Reads a YAML file or an already parsed document, then applies each `KEY=VALUE` of `overrides`."""
    document, origins = (dict(source), Origins()) if isinstance(source, Mapping) else _read_file(source)
    _refuse_old_layout(document, origins)
    for assignment in overrides:
        document = _override(document, origins, assignment)
    # Only files have to load as they do in ML-Agents; a misspelt --set is always an error.
    config = validate(Config, document, origins.find, forgive=lambda path: not origins.find(path).startswith(_SET))
    config._origins = origins
    _warn_of_idle_criteria(config)
    return config


def dump_config(config: Config) -> str:
    """YAML with every key resolved, which loads as an equal config."""
    return write_yaml(config.model_dump())


def parse_assignment(text: str) -> tuple[str, Any]:
    """Splits `NAME=VALUE`, and reads the value as YAML."""
    name, value, _ = _read_assignment(text, place=f"'{text}'")
    return name, value


def plain_parameters(parameters: Mapping[str, Any] | None) -> dict[str, Any]:
    """Parameters given in Python, as a config could hold them: a path becomes text, and a tuple a list."""
    return validate(GameSettings, {"parameters": parameters}, lambda path: "").parameters


def _read_assignment(text: str, place: str) -> tuple[str, Any, dict[KeyPath, str]]:
    name, equals, value = (part.strip() for part in text.partition("="))
    if not (name and equals):
        raise PlayfieldError(f"{place}: expected NAME=VALUE.")
    if value.startswith(("[", "{", "'", '"')):
        return name, *read_yaml(value, lambda line: place)
    return name, read_word(value), {}  # so that '#', '*' and ': ' in a path are not YAML's marks


def _read_file(path: Path) -> tuple[dict[str, Any], Origins]:
    try:
        if path.is_dir():
            raise PlayfieldError(f"{path}: this is a folder, not a YAML file.")
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise PlayfieldError(f"{path}: {_why_unreadable(path, error)}") from None
    if len(content) > MAX_FILE_BYTES:
        raise PlayfieldError(f"{path}: this is over 1 MB, too large to be a config.")
    document, places = read_yaml(content, lambda line: f"{path}, line {line}" if line else str(path))
    if document is None:
        raise PlayfieldError(f"{path}: the file is empty. A config starts with 'behaviors:' or 'default_settings:'.")
    if not isinstance(document, dict):
        found = "a list" if isinstance(document, list) else "a single value"
        raise PlayfieldError(f"{path}: a config is made of sections such as 'behaviors:', but this is {found}.")
    return document, Origins(places)


def _why_unreadable(path: Path, error: OSError) -> str:
    if isinstance(error, FileNotFoundError):
        neighbours = [other.name for other in path.parent.glob("*.y*ml")]
        return f"there is no such file. {suggest(path.name, neighbours)}" if neighbours else "there is no such file."
    return f"cannot be read ({error.strerror})."


def _refuse_old_layout(document: Mapping[str, Any], origins: Origins) -> None:
    for name, section in document.items() if "behaviors" not in document else ():
        if name not in Config.model_fields and isinstance(section, Mapping) and "trainer" in section:
            raise PlayfieldError(
                f"{origins.find((name, 'trainer')) or name}: this is the layout from before ML-Agents release 3. "
                "Convert it with `python -m mlagents.trainers.upgrade_config OLD.yaml NEW.yaml`."
            )


def _override(document: dict[str, Any], origins: Origins, assignment: str) -> dict[str, Any]:
    place = _SET + assignment
    key, value, places = _read_assignment(assignment, place)
    keys = tuple(key.split("."))
    if not all(keys) or len(keys) > MAX_DEPTH:
        raise PlayfieldError(f"{place}: expected names joined by dots, such as hyperparameters.learning_rate.")
    for path in _targets(document, keys, place):
        document = _assign(_keep_extrinsic_reward(document, path), path, value, place)
        origins.replace(path, {(): place, **places})
    return document


def _targets(document: Mapping[str, Any], keys: tuple[str, ...], place: str) -> list[tuple[str, ...]]:
    """The full paths that a `--set` key stands for."""
    behaviors = document.get("behaviors")
    names = list(behaviors) if isinstance(behaviors, Mapping) else []
    has_defaults = document.get("default_settings") is not None
    if keys[0] == "behaviors" and keys[2:] and names and keys[1] not in names and not has_defaults:
        raise PlayfieldError(f"{place}: there is no behavior '{keys[1]}'. {suggest(keys[1], map(str, names))}")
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
    return _assign(document, signals, {"extrinsic": {}}, place="") if written is None else document


def _assign(section: Mapping[str, Any], path: tuple[str, ...], value: Any, place: str) -> dict[str, Any]:
    """A copy of `section` with `value` at `path`; the caller's mapping is never changed."""
    key, rest = path[0], path[1:]
    if rest:
        if not isinstance(inner := section.get(key), Mapping | None):
            raise PlayfieldError(f"{place}: '{key}' is not a section, so it has no '{rest[0]}'.")
        value = _assign(inner or {}, rest, value, place)
    return {**section, key: value}


def _warn_of_idle_criteria(config: Config) -> None:
    for name, parameter in config.environment_parameters.items():
        if isinstance(parameter, Curriculum) and parameter.curriculum[-1].completion_criteria:
            last = len(parameter.curriculum) - 1
            place = config.locate("environment_parameters", name, "curriculum", last, "completion_criteria") or name
            logging.getLogger("playfield").warning(
                f"{place}: ignoring completion_criteria: the last lesson never ends."
            )

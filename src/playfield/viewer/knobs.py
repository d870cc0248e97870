"""The game parameters that a page may change: numbers, switches and fixed choices. Free text could name a file."""

from collections.abc import Mapping
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from playfield.envs.catalog import game_class, is_compiled
from playfield.kit.game import GameParameters
from playfield.spec.errors import PlayfieldError


def describe_knobs(parameters: GameParameters | None) -> list[dict[str, Any]]:
    """The game's own come first, and the kit's last."""
    fields = type(parameters).model_fields if parameters else {}
    knobs = []
    for name in sorted(fields, key=lambda name: name in GameParameters.model_fields):
        if kind := _kind(fields[name]):
            value = getattr(parameters, name)
            value = ", ".join(map(str, value)) if isinstance(value, tuple) else value
            knob = {"name": name, "kind": kind, "value": value, "choices": _choices(fields[name])}
            knobs.append(knob | {"help": fields[name].description or ""})
    return knobs


def require_adjustable(env: str, changes: Mapping[str, Any]) -> None:
    fields = game_class(env).Parameters.model_fields if is_compiled(env) else {}
    for name, value in changes.items():
        kind = _kind(fields[name]) if name in fields else None
        if kind is None or (value not in _choices(fields[name]) if kind == "choice" else isinstance(value, str)):
            raise PlayfieldError(f"The page can't set {name} to that. Start Playfield with --param instead.")


def _kind(field: FieldInfo) -> str | None:
    kinds: dict[object, str] = {bool: "switch", int: "whole", float: "number"}
    return "choice" if _choices(field) else kinds.get(field.annotation)


def _choices(field: FieldInfo) -> list[Any]:
    return list(get_args(field.annotation)) if get_origin(field.annotation) is Literal else field.examples or []

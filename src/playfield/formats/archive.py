"""Nested dictionaries of arrays and plain values, as versioned safetensors files. Opening one runs no code."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors
import safetensors.numpy

from playfield.formats.files import write_file
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Array

Tree = dict[str, Any]
_ARRAY = "$array"


class Format(NamedTuple):
    name: str
    version: int


MODEL = Format("model", 1)
CHECKPOINT = Format("checkpoint", 1)


def save_archive(path: Path, form: Format, tree: Mapping[str, Any]) -> None:
    arrays: dict[str, Array] = {}
    content = _set_aside(tree, "", arrays)
    # One entry, since safetensors writes several in no fixed order and equal models should be equal files.
    header = json.dumps({"format": form.name, "version": form.version, "content": content})
    write_file(path, safetensors.numpy.save(arrays, {"playfield": header}))


def _set_aside(value: Any, key: str, arrays: dict[str, Array]) -> Any:
    """`value` with its arrays moved into `arrays`. As a closure this would be a cycle, and keep them in memory."""
    if isinstance(value, Mapping):
        return {name: _set_aside(item, f"{key}/{name}" if key else name, arrays) for name, item in value.items()}
    if isinstance(value, np.ndarray):
        arrays[key] = np.asarray(value, order="C")
        return {_ARRAY: key}
    return value


def load_archive(path: Path, form: Format) -> Tree:
    try:
        with safetensors.safe_open(path, "numpy") as file:
            if "playfield" not in (file.metadata() or {}):
                raise PlayfieldError(f"{path} is a safetensors file, but Playfield didn't write it.")
            header = json.loads(
                file.metadata()["playfield"],
                object_hook=lambda value: file.get_tensor(value[_ARRAY]) if _ARRAY in value else value,
            )
        if header["format"] != form.name:
            raise PlayfieldError(f"{path} holds a {header['format']}, not a {form.name}.")
        if header["version"] > form.version:
            raise PlayfieldError(f"{path} was written by a newer Playfield (format {header['version']}). Upgrade.")
        return header["content"]
    except OSError as error:
        raise PlayfieldError(f"Can't read {path}: {error.strerror or error}.") from error
    except (safetensors.SafetensorError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise PlayfieldError(f"{path} is damaged, or isn't a Playfield {form.name} ({error}).") from error

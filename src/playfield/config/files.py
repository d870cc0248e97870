"""Reads the files that make up a config."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from playfield.config.document import read_yaml
from playfield.config.entries import Entry
from playfield.config.fields import KeyPath
from playfield.spec.errors import PlayfieldError, suggest

MAX_FILE_BYTES = 1_000_000


def read_sections(
    path: Path, warn: Callable[[str], None], start: str = "'behaviors:' or 'default_settings:'"
) -> tuple[dict[str, Any], dict[KeyPath, str]]:
    """A YAML file's data, and where each key is. `start` says what such a file begins with."""
    try:
        if path.is_dir():
            raise PlayfieldError(f"{path}: this is a folder, not a YAML file.")
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise PlayfieldError(f"{path}: {_why_unreadable(path, error)}") from None
    if len(content) > MAX_FILE_BYTES:
        raise PlayfieldError(f"{path}: this is over 1 MB, too large to be a config.")
    if path.suffix.lower() == ".json":  # which is YAML, but for its tabs
        content = content.replace(b"\t", b" ")
    document, places = read_yaml(content, lambda line: f"{path}, line {line}" if line else str(path), warn)
    if document is None:
        raise PlayfieldError(f"{path}: the file is empty. It should start with {start}.")
    if not isinstance(document, dict):
        found = "a list" if isinstance(document, list) else "a single value"
        raise PlayfieldError(f"{path}: this is {found}. It should be made of sections, and start with {start}.")
    return document, places


def read_samplers(path: Path, warn: Callable[[str], None]) -> Entry:
    return Entry.of(*read_sections(path, warn, start="a parameter's name"))


def read_curricula(path: Path, warn: Callable[[str], None]) -> Entry:
    """Curricula by behavior. Up to ML-Agents 0.13 they were a folder, with a JSON file named after each behavior."""
    if not (files := sorted(path.glob("*.json")) if path.is_dir() else [path]):
        raise PlayfieldError(f"{path}: there is no curriculum in this folder, which would be BEHAVIOR.json.")
    curricula: dict[str, Entry] = {}
    for file in files:
        own = Entry.of(*read_sections(file, warn, start="a behavior's name"))
        is_one = own.section.keys() & {"thresholds", "parameters"}
        curricula |= {file.stem: Entry(own.value, str(file), file.stem)} if is_one else own.section
    return Entry(curricula)


def _why_unreadable(path: Path, error: OSError) -> str:
    if isinstance(error, FileNotFoundError):
        neighbours = [other.name for other in path.parent.glob("*.y*ml")]
        return f"there is no such file. {suggest(path.name, neighbours)}" if neighbours else "there is no such file."
    return f"cannot be read ({error.strerror})."

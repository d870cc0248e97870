"""Loads a config from a file or a mapping, with `--set` overrides, and writes one out."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from playfield.config.document import log_warning, write_yaml
from playfield.config.draft import Draft
from playfield.config.overrides import read_assignment
from playfield.config.schema import Config, GameSettings
from playfield.config.validation import validate

__all__ = ["dump_config", "load_config", "parse_assignment", "plain_parameters", "validate"]


def load_config(
    source: Path | Mapping[str, Any],
    overrides: Sequence[str] = (),
    *,
    curriculum: Path | None = None,
    sampler: Path | None = None,
    warn: Callable[[str], None] = log_warning,
) -> Config:
    """Reads a YAML file or an already parsed document, in any layout, then applies each `KEY=VALUE` of `overrides`.

    `curriculum` and `sampler` are the separate files that ML-Agents took up to 0.16.
    """
    draft = Draft()
    try:
        draft.read(source, overrides, curriculum, sampler)
        return draft.resolve()
    finally:
        for warning in draft.warnings:
            warn(warning)


def dump_config(config: Config) -> str:
    """YAML with every key resolved, which loads as an equal config."""
    return write_yaml(config.model_dump())


def parse_assignment(text: str) -> tuple[str, Any]:
    """Splits `NAME=VALUE`, and reads the value as YAML."""
    name, value, _ = read_assignment(text, place=f"'{text}'")
    return name, value


def plain_parameters(parameters: Mapping[str, Any] | None) -> dict[str, Any]:
    """Parameters given in Python, as a config could hold them: a path becomes text, and a tuple a list."""
    return validate(GameSettings, {"parameters": parameters}, lambda path: "").parameters

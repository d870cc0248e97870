"""`playfield check`: what a config will do and all that is wrong with it, without starting anything."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from playfield.config.draft import Draft
from playfield.config.explaining import Topics, explain_behavior, explain_parameter
from playfield.config.modernizing import modern_yaml
from playfield.config.origins import Layout, cited_line
from playfield.config.salvage import Salvage, salvage
from playfield.config.schema import Config
from playfield.config.traps import find_traps
from playfield.config.validation import Invalid
from playfield.games import presets
from playfield.run.surroundings import absent_files, exists, explain_environment, explain_run, game_errors
from playfield.spec.errors import PlayfieldError, suggest

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Checked:
    """Each problem begins with its file and line, or its `--set`. With errors, only the problems are filled in."""

    source: str
    errors: list[str]
    warnings: list[str]
    layout: Layout | None = None
    config: Config | None = None
    explanation: dict[str, Topics] = field(default_factory=dict)  # by heading
    modern: str | None = None  # the config as YAML in the modern layout

    @property
    def ok(self) -> bool:
        return not self.errors

    def as_data(self) -> dict[str, Any]:
        return {
            "source": self.source,
            "ok": self.ok,
            "layout": self.layout,
            "errors": [_problem_as_data(each) for each in self.errors],
            "warnings": [_problem_as_data(each) for each in self.warnings],
            "explanation": self.explanation,
            "config": self.config and self.config.model_dump(mode="json"),
        }


def check(
    config: PathLike,
    settings: Sequence[str] = (),
    *,
    curriculum: PathLike | None = None,
    sampler: PathLike | None = None,
) -> Checked:
    """Explains a YAML config or a preset, and lists its problems. It raises none of them.

    `settings` are as `--set` takes them, and `curriculum` and `sampler` are the separate files of older ML-Agents.
    """
    source, draft = os.fspath(config), Draft()
    try:
        draft.read(_find(source), settings, *(None if each is None else Path(each) for each in (curriculum, sampler)))
    except PlayfieldError as error:
        return Checked(source, [str(error)], draft.warnings)
    try:
        errors, left = [], Salvage(draft.resolve())
    except Invalid as error:
        errors, left = str(error).splitlines(), salvage(draft, error)

    warnings = draft.warnings + left.warnings
    errors += [complaint.message for complaint in left.complaints]
    if resolved := left.config:
        errors += [each.message for each in game_errors(resolved) if not left.may_have_caused(each)]
        doubts = [*find_traps(resolved), *absent_files(resolved)]
        warnings += [each.message for each in doubts if not left.may_have_caused(each)]
    if errors or not resolved:
        return Checked(source, _by_line(errors), _by_line(warnings), draft.origins.layout)
    modern = modern_yaml(resolved, draft)
    return Checked(source, [], _by_line(warnings), resolved.layout, resolved, _explain(resolved), modern)


def _find(source: str) -> Path:
    built_in = presets()
    if source not in built_in and not Path(source).suffix and not exists(source):
        raise PlayfieldError(f"'{source}' is no preset or config file. {suggest(source, built_in)}")
    return built_in.get(source, Path(source))


def _explain(config: Config) -> dict[str, Topics]:
    sections = {f"Behavior {name}": explain_behavior(settings) for name, settings in config.behaviors.items()}
    if config.default_settings:
        sections["Any other behavior" if sections else "Every behavior"] = explain_behavior(config.default_settings)
    if parameters := config.environment_parameters:
        sections["Parameters"] = {name: explain_parameter(own) for name, own in parameters.items()}
    return sections | {"Environment": explain_environment(config), "Run": explain_run(config)}


def _by_line(messages: Iterable[str]) -> list[str]:
    return sorted(dict.fromkeys(messages), key=cited_line)


def _problem_as_data(message: str) -> dict[str, Any]:
    file, line = cited_line(message)
    return {"file": file or None, "line": line or None, "message": message}

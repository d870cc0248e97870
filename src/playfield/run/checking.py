"""`playfield check`: what a config will do and all that is wrong with it, and the same for a game."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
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
from playfield.envs.catalog import is_compiled, is_own, name_of, title_of
from playfield.games import presets
from playfield.run.options import Settings, assignments, plain
from playfield.run.request import settle_env, source_for
from playfield.run.surroundings import absent_files, exists, explain_environment, explain_run, game_errors
from playfield.spec.errors import PlayfieldError, suggest

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Checked:
    """Each problem begins with its file and line, or its `--set`. A config with errors has only its problems."""

    source: str
    errors: list[str]
    warnings: list[str]
    layout: Layout | None = None
    config: Config | None = field(default=None, repr=False)
    explanation: dict[str, Topics] = field(default_factory=dict, repr=False)  # by heading
    modern: str | None = field(default=None, repr=False)  # the config as YAML in the modern layout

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
    config: PathLike | Mapping[str, Any] | type[Any],
    settings: Settings = (),
    *,
    parameters: Mapping[str, Any] | None = None,
    game: bool = False,
    curriculum: PathLike | None = None,
    sampler: PathLike | None = None,
) -> Checked:
    """Explains a config, a preset or a game, and lists its problems. It raises none of them.

    A game's file or class is played, and its preset checked too. `game`, or any `parameters`, has the game that a
    config names played as well. `settings` are as for `train`, and `curriculum` and `sampler` are the separate files
    of older ML-Agents.
    """
    source = "config" if isinstance(config, Mapping) else config.__name__ if isinstance(config, type) else str(config)
    files = [None if each is None else Path(each) for each in (curriculum, sampler)]
    try:
        overrides, name = assignments(settings), "" if isinstance(config, Mapping) else name_of(config)
        env = name if is_own(name) or (name not in presets() and is_compiled(name)) else None
        document = (
            plain(config, "The config") if isinstance(config, Mapping) else source_for(name) if env else _find(name)
        )
    except PlayfieldError as error:
        return Checked(source, [str(error)], [])
    if document is None and overrides:
        document = {"game": {"env": env}, "default_settings": {}}
    checked = Checked(source, [], []) if document is None else _check_config(source, document, overrides, files, env)
    if env or (checked.ok and (game or parameters)):
        return _with_game(checked, env, parameters or {})
    return checked


def _with_game(checked: Checked, env: str | None, parameters: Mapping[str, Any]) -> Checked:
    from playfield.run.game_checks.playing import examine

    section = checked.config.game if checked.config else None
    env = env or (section.env if section else None)
    if not (env and is_compiled(env)):
        return replace(
            checked, errors=[f"{checked.source} names no game that Playfield compiles, so none can be played."]
        )
    found = examine(env, {**(section.parameters if section else {}), **parameters})
    # A game that can't be loaded is an error of its preset's too.
    errors = found.errors + [each for each in checked.errors if not any(own in each for own in found.errors)]
    explanation = ({f"Game {title_of(env)}": found.topics} if found.topics else {}) | checked.explanation
    return replace(checked, errors=errors, warnings=found.warnings + checked.warnings, explanation=explanation)


def _check_config(
    source: str, document: Path | Mapping[str, Any], overrides: list[str], files: list[Path | None], env: str | None
) -> Checked:
    draft = Draft()
    try:
        draft.read(document, overrides, *files)
    except PlayfieldError as error:
        return Checked(source, [str(error)], draft.warnings)
    try:
        errors, left = [], Salvage(draft.resolve())
    except Invalid as error:
        errors, left = str(error).splitlines(), salvage(draft, error)

    warnings = draft.warnings + left.warnings
    errors += [complaint.message for complaint in left.complaints]
    if resolved := left.config:
        settle_env(resolved, document, env)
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

"""A config as it was written, brought into the modern layout but not yet checked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from playfield.config import old_parameters
from playfield.config.entries import Entry, unwrap
from playfield.config.fields import KeyPath, Standalone
from playfield.config.files import read_curricula, read_samplers, read_sections
from playfield.config.flat_layout import is_flat, nest
from playfield.config.origins import Origins, cited
from playfield.config.overrides import SET, override
from playfield.config.parameters import Curriculum
from playfield.config.schema import Config
from playfield.config.switching import suit_trainer
from playfield.config.validation import Complaint, Invalid, validate
from playfield.spec.errors import PlayfieldError

_OLD_SECTIONS = ("parameter_randomization", "curriculum")


@dataclass
class Draft:
    document: dict[str, Any] = field(default_factory=dict)
    origins: Origins = field(default_factory=Origins)
    warnings: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)  # about parts that never got into the document

    def read(
        self, source: Path | Mapping[str, Any], overrides: Sequence[str], curriculum: Path | None, sampler: Path | None
    ) -> None:
        document, places = (dict(source), {}) if isinstance(source, Mapping) else read_sections(source, self.warn)
        flat, has_old_sections = is_flat(document), any(key in document for key in _OLD_SECTIONS)
        if flat or has_old_sections or curriculum or sampler:
            self.origins = Origins(layout="flat" if flat else "0.17" if has_old_sections else "modern")
            sections = Entry.of(document, places).section
            sections = nest(sections, self.warn) if flat else sections
            self._gather_parameters(sections, curriculum, sampler)
            self.document = unwrap(sections, self.origins)
        else:
            self.document, self.origins = document, Origins(places)
        if flat:
            self.document["behaviors"] = {name: Standalone(own) for name, own in self.document["behaviors"].items()}
        for assignment in overrides:
            try:
                self.document = override(self.document, self.origins, assignment)
            except PlayfieldError as error:
                self.errors.append(str(error))
        self.document = suit_trainer(self.document, self.origins, self.warn)

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)

    def resolve(self) -> Config:
        """The config, or an `Invalid` with all that is wrong."""
        complaints = [Complaint((), error) for error in self.errors]
        try:
            config = self._validate()
        except Invalid as error:
            raise Invalid([*complaints, *error.complaints], error.has_more) from None
        if complaints:
            raise Invalid(complaints)
        config._origins = self.origins
        self._warn_of_idle_criteria(config)
        return config

    def _gather_parameters(self, sections: dict[str, Any], curriculum: Path | None, sampler: Path | None) -> None:
        """A separate file outranks the config, and a sampler a curriculum."""
        absent, reports = Entry(None), (self.warn, self.errors.append)
        modern = sections.get("environment_parameters", absent)
        groups = [
            old_parameters.samplers(read_samplers(sampler, self.warn) if sampler else absent, *reports),
            old_parameters.curricula(read_curricula(curriculum, self.warn) if curriculum else absent, *reports),
            old_parameters.samplers(sections.pop("parameter_randomization", absent), *reports),
            old_parameters.curricula(sections.pop("curriculum", absent), *reports),
            iter(modern.section.items()),
        ]
        if (merged := old_parameters.merge_parameters(groups, self.warn)) and isinstance(modern.value, dict | None):
            sections["environment_parameters"] = modern.holding(merged)

    def _validate(self) -> Config:
        def forgive(path: KeyPath) -> bool:
            """Only files have to load as they do in ML-Agents; a misspelt --set is always an error."""
            return not self.origins.find(path).startswith(SET)

        while True:
            try:
                return validate(Config, self.document, self.origins.find, forgive, self.warn, self.origins.spellings)
            except Invalid as error:
                if self.origins.layout != "flat" or not self._set_aside(error.complaints):
                    raise

    def _set_aside(self, complaints: list[Complaint]) -> bool:
        """A flat file served all of a user's scenes and the examples too, and only the behaviors in use were read.

        So a broken behavior is an error only once it is asked for, unless it has no sound neighbour.
        """
        broken: dict[str, list[str]] = {}
        for path, message in complaints:
            if path[:1] != ("behaviors",) or not path[1:] or message.startswith(SET):
                return False
            broken.setdefault(str(path[1]), []).append(message)
        if not (sound := {name: own for name, own in self.document["behaviors"].items() if name not in broken}):
            return False
        self.document = self.document | {"behaviors": sound}
        for name, messages in broken.items():
            self.origins.refusals[name] = "\n".join(messages)
            for message in messages:
                self.warn(f"{message} This keeps only {name} from being trained.")
        return True

    def _warn_of_idle_criteria(self, config: Config) -> None:
        for name, parameter in config.environment_parameters.items():
            if isinstance(parameter, Curriculum) and parameter.curriculum[-1].completion_criteria:
                last = len(parameter.curriculum) - 1
                place = config.locate("environment_parameters", name, "curriculum", last, "completion_criteria")
                self.warn(cited(place or name, "ignoring completion_criteria: the last lesson never ends."))

"""What is left of a config without its wrong keys, so that the problems behind them can be reported too."""

import copy
import re
from dataclasses import dataclass, field, replace
from typing import Any

from playfield.config.draft import Draft
from playfield.config.fields import KeyPath
from playfield.config.schema import Config
from playfield.config.validation import Complaint, Invalid

_MAX_ROUNDS = 8


@dataclass
class Salvage:
    config: Config | None = None
    complaints: list[Complaint] = field(default_factory=list)  # that the first ones hid
    warnings: list[str] = field(default_factory=list)
    dropped: list[KeyPath] = field(default_factory=list)

    def may_have_caused(self, complaint: Complaint) -> bool:
        """Whether it may be about a default that stands in for a dropped key."""
        path, words = complaint.path, set(re.findall(r"[\w-]+", complaint.message))
        return any(gone[: len(path)] == path or path[: len(gone)] == gone or gone[-1] in words for gone in self.dropped)


def salvage(draft: Draft, error: Invalid) -> Salvage:
    left = Salvage()
    draft = replace(draft, document=copy.deepcopy(draft.document), errors=[], warnings=left.warnings)
    for _ in range(_MAX_ROUNDS):
        for path in dict.fromkeys(_holder(draft.document, complaint.path) for complaint in error.complaints):
            # Without their trainer_type, hyperparameters would be judged as ppo's.
            for gone in [path, (*path[:-1], "hyperparameters")] if path[-1:] == ("trainer_type",) else [path]:
                _remove(draft.document, gone)
                left.dropped += [gone] if gone else []
        try:
            left.config = draft.resolve()
            break
        except Invalid as further:
            left.complaints += [each for each in further.complaints if not left.may_have_caused(each)]
            error = further
    return left


def _holder(section: Any, path: KeyPath) -> KeyPath:
    """As much of `path` as leads through written sections. A list goes whole, or its items would be renumbered."""
    if not path or not isinstance(section, dict) or path[0] not in section:
        return ()
    return (path[0], *_holder(section[path[0]], path[1:]))


def _remove(section: Any, path: KeyPath) -> None:
    if path and _holder(section, path) == path:
        for key in path[:-1]:
            section = section[key]
        del section[path[-1]]

"""What a check of a game has found so far."""

from dataclasses import dataclass, field

from playfield.config.explaining import Topics
from playfield.kit.mistakes import Place, mistake


@dataclass
class Findings:
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    topics: Topics = field(default_factory=dict)
    _kinds: set[str] = field(default_factory=set)

    def is_new(self, kind: str) -> bool:
        """True once for each kind of problem, since one mistake shows in thousands of steps."""
        is_new = kind not in self._kinds
        self._kinds.add(kind)
        return is_new

    def error(self, place: Place | None, problem: str) -> None:
        self.errors.append(str(mistake(place, problem)))

    def warn(self, place: Place | None, problem: str) -> None:
        self.warnings.append(str(mistake(place, problem)))

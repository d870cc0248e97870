"""All that a sweep knows, as the one JSON file that keeps it."""

import json
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from playfield.config.space import Values
from playfield.formats.files import write_file
from playfield.spec.errors import PlayfieldError

FORMAT = 1
ORIGINAL = 1  # the trial that changes nothing
_FINAL_SEEDS = 10**9  # above any trial's


class Point(NamedTuple):
    """One evaluation on the validation levels."""

    steps: int
    share: float  # of the trial's own `max_steps`
    seconds: float  # of training alone
    score: float


class Trial(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    number: int
    seed: int
    changes: dict[str, Any]  # by full key
    is_final: bool = False  # it repeats the trial of this number, on a fresh seed
    ending: Literal["finished", "reached", "stopped", "failed"] = "failed"
    cause: str = ""  # of a failure
    curve: list[Point] = []
    took: float = 0  # seconds of a worker's time, all told
    ended_at: float = 0  # seconds into the sweep

    @model_validator(mode="after")
    def _require_a_score(self) -> Self:
        if self.ending != "failed" and not self.curve:
            raise ValueError("has no score")
        return self


class Record(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    format: int = FORMAT
    asked: dict[str, Any] = {}  # the options that can't change on resuming, as they were given
    sources: dict[str, str | None] = {}  # a hash of each file of a user's game
    document: dict[str, Any]  # the original config
    space: dict[str, Values]  # by full key
    original: dict[str, Any]  # the config's own values of those keys, where they are known
    unscored: list[str] = []  # varied game parameters that validation takes from the original
    stop_at: float | None = None
    seed: int = Field(default=0, ge=0)
    cores: int = Field(default=1, ge=1)
    finalists: int = Field(default=3, ge=1)
    final_seeds: int = Field(default=5, ge=1)
    most_trials: int | None = None
    time_limit: float | None = None
    seconds: float = 0  # of all its sittings
    is_finished: bool = False
    trials: list[Trial] = []  # both in the order in which they ended
    finals: list[Trial] = []

    @classmethod
    def read(cls, file: Path) -> Self:
        try:
            data = json.loads(file.read_bytes())
            if data["format"] > FORMAT:
                raise PlayfieldError(f"{file} was written by a newer Playfield. Upgrade to read it.")
            return cls.model_validate(data)
        except OSError as error:
            raise PlayfieldError(f"Can't read {file}: {error.strerror or error}.") from error
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise PlayfieldError(f"{file} is damaged.") from error

    def write(self, file: Path) -> None:
        write_file(file, json.dumps(self.model_dump()) + "\n")

    @property
    def env(self) -> str:
        return self.document["game"]["env"]

    @property
    def fresh_seeds(self) -> list[int]:
        return [self.seed_of(_FINAL_SEEDS + index) for index in range(self.final_seeds)]

    def seed_of(self, number: int) -> int:
        """Far from the small seeds that people choose, so that those stay unseen."""
        return self.seed % 100_000 * 10_000 + 1000 + number

    def values_of(self, trial: Trial) -> dict[str, Any]:
        return self.original | trial.changes

    @model_validator(mode="after")
    def _require_a_game(self) -> Self:
        if not (isinstance(game := self.document.get("game"), dict) and isinstance(game.get("env"), str)):
            raise ValueError("names no game")
        return self

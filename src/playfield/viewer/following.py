"""A run's checkpoints and reward curve, kept up to date while it trains."""

import time
from collections.abc import Mapping
from typing import Any

from playfield.formats.events import read_scalars
from playfield.formats.models import load_model
from playfield.run.folder import RunFolder
from playfield.run.players import Player
from playfield.run.reports.curves import curve_of
from playfield.run.stored import Checkpoint, kept_checkpoints
from playfield.spec.errors import PlayfieldError

_REWARD_TAG = "Environment/Cumulative Reward"
_QUIET_SECONDS = 60  # a run that has written nothing for this long is taken to have stopped


class RunState:
    """The run at one moment."""

    def __init__(self, run: RunFolder) -> None:
        self.stamp = stamp_of(run)
        self.kept: Mapping[str, list[Checkpoint]] = kept_checkpoints(run) if run.read_log("training_status") else {}
        scalars = {behavior: read_scalars(run.behavior(behavior)) for behavior in self.kept}
        self._curves = {name: curve_of(each[_REWARD_TAG]) for name, each in scalars.items() if _REWARD_TAG in each}

    @property
    def steps(self) -> list[int]:
        """Of each checkpoint, going by the first behavior's."""
        return [each.steps for each in next(iter(self.kept.values()), [])]

    def player(self, steps: int) -> Player:
        """Each behavior's model from about then."""
        if steps not in self.steps:
            raise PlayfieldError("The run no longer keeps that checkpoint.")
        nearest = {name: min(own, key=lambda each: abs(each.steps - steps)) for name, own in self.kept.items()}
        return Player(f"step {steps:,}", {name: load_model(each.path) for name, each in nearest.items()})

    def as_data(self) -> dict[str, Any]:
        curves = {name: [each.steps.tolist(), each.values.round(4).tolist()] for name, each in self._curves.items()}
        return {"checkpoints": self.steps, "curves": curves}


def stamp_of(run: RunFolder) -> tuple[float, int]:
    """When the run last wrote its status or its curves, and their size."""
    try:
        files = [path.stat() for path in (*run.logs.glob("training_status.json"), *run.path.glob("*/events.out.*"))]
    except OSError:  # it is being replaced
        files = []
    return max((each.st_mtime for each in files), default=0.0), sum(each.st_size for each in files)


def seems_to_be_training(run: RunFolder) -> bool:
    """Trying its lock could turn away a trainer that is starting. A run exports its models when it stops."""
    written, exported = stamp_of(run)[0], max((path.stat().st_mtime for path in run.path.glob("*.onnx")), default=0.0)
    return written > exported and time.time() - written < _QUIET_SECONDS

"""What training leaves: the run as Python sees it, and its curves."""

import html
import os
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from playfield.config.schema import Config
from playfield.run.evaluation import Evaluation
from playfield.run.folder import RunFolder
from playfield.run.progress import Progress
from playfield.run.session import Ending
from playfield.run.stored import find_runs
from playfield.spec.errors import PlayfieldError, suggest
from playfield.spec.steps import Array


class Curve(NamedTuple):
    steps: Array
    values: Array


@dataclass(frozen=True, repr=False)
class TrainedRun:
    """What `train` returns. It stands for its folder wherever a MODEL, a run or a path is taken."""

    folder: Path
    config: Config
    ending: Ending
    progress: dict[str, Progress]
    steps: int  # taken in this sitting, by all behaviors
    seconds: float  # that they took
    has_model: bool = True  # false if it stopped in its first stage, or its auto-encoder's
    test: Evaluation | None = None  # of the run's model, on the config's `test` set
    unity_seconds: float | None = None  # the part of `seconds` spent waiting for Unity

    def curves(self, behavior: str | None = None) -> dict[str, Curve]:
        """As `playfield.curves`."""
        return curves(self, behavior)

    def __fspath__(self) -> str:
        return os.fspath(self.folder)

    def __repr__(self) -> str:
        return f"<TrainedRun {self._summary()}>"

    def _repr_html_(self) -> str:
        return f"<p>{html.escape(self._summary())}</p>{self.test._repr_html_() if self.test else ''}"

    def _summary(self) -> str:
        rewards = (f", {name} reward {own.reward:.2f}" for name, own in self.progress.items() if own.reward is not None)
        return f"{self.folder}: {self.steps:,} steps in {self.seconds:.1f} s, ended by {self.ending}{''.join(rewards)}"


def curves(
    run: str | os.PathLike[str], behavior: str | None = None, *, results_dir: str | os.PathLike[str] = "results"
) -> dict[str, Curve]:
    """All that a run has logged for TensorBoard, by tag, as arrays of steps and values. It may still be training."""
    from playfield.formats.events import read_scalars

    folder, *others = find_runs(os.fspath(run), Path(results_dir))
    if others:
        raise PlayfieldError(f"{os.fspath(run)} is {1 + len(others)} runs. Name one, such as {folder.path}.")
    scalars = read_scalars(folder.behavior(behavior or _only_behavior(folder)))
    if behavior and not folder.behavior(behavior).is_dir():
        raise PlayfieldError(f"{folder.path} has no behavior '{behavior}'. {suggest(behavior, _behaviors(folder))}")
    return {tag: Curve(*map(np.array, zip(*sorted(each.items()), strict=True))) for tag, each in scalars.items()}


def _behaviors(folder: RunFolder) -> list[str]:
    return sorted({path.parent.name for path in folder.path.glob("*/events.out.tfevents.*")})


def _only_behavior(folder: RunFolder) -> str:
    if len(names := _behaviors(folder)) > 1:
        raise PlayfieldError(f"Say which behavior's curves you want: {', '.join(names)}.")
    if not names:
        raise PlayfieldError(f"{folder.path} has logged nothing yet. It does so every summary_freq steps.")
    return names[0]

"""Find runs on disk, and the checkpoints that they have kept."""

import glob
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from playfield.run.folder import RunFolder, runs_in
from playfield.spec.errors import PlayfieldError, suggest

SEED_SUFFIX = re.compile(r"-seed\d+$")  # as `train --seeds` adds


class Checkpoint(NamedTuple):
    behavior: str
    steps: int
    path: Path


def find_runs(name: str, results_dir: Path) -> list[RunFolder]:
    """`name` is a run, a folder of runs, or the id that `--seeds` numbered, as a path or under `results_dir`."""
    places = [Path(name), results_dir / name] if name else []
    try:
        for candidates in ([[RunFolder(place)] for place in places], map(_runs_under, places), map(_seeds_of, places)):
            for folders in candidates:
                if runs := [folder for folder in folders if folder.is_run()]:
                    return sorted(runs, key=_natural_order)
    except OSError as error:
        raise PlayfieldError(f"Can't read {name}: {error.strerror or error}.") from error
    known = [run.path.relative_to(results_dir).as_posix() for run in _runs_under(results_dir)]
    hint = suggest(Path(name).name, known) if known else f"Give a run's folder, or its id in {results_dir}."
    raise PlayfieldError(f"There is no run at '{name}'. {hint}")


def _runs_under(place: Path) -> list[RunFolder]:
    """A run inside another is only its first stage."""
    return [run for run in runs_in(place) if not RunFolder(run.path.parent).is_run()]


def _seeds_of(place: Path) -> list[RunFolder]:
    numbered = place.parent.glob(f"{glob.escape(place.name)}-seed*") if place.parent.is_dir() else ()
    return [RunFolder(path) for path in numbered if SEED_SUFFIX.sub("", path.name) == place.name]


def _natural_order(run: RunFolder) -> str:
    """With seed2 before seed10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(run.path).lower())


def kept_checkpoints(folder: RunFolder) -> dict[str, list[Checkpoint]]:
    """Each behavior's models that are listed and still there, oldest first."""
    try:
        listed = {
            behavior: sorted({int(entry["steps"]) for entry in status["checkpoints"]})
            for behavior, status in folder.read_log("training_status").items()
            if "checkpoints" in status
        }
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        raise PlayfieldError(f"The list of models in {folder.logs} is damaged.") from error
    kept = {
        behavior: [Checkpoint(behavior, s, path) for s in steps if (path := folder.model(behavior, s)).is_file()]
        for behavior, steps in listed.items()
    }
    if not kept or not all(kept.values()):
        raise PlayfieldError(f"{folder.path} holds no model saved by Playfield yet.")
    return kept


def evenly[Item](items: Sequence[Item], most: int) -> list[Item]:
    """At most so many, with the first and the last."""
    return [items[index] for index in np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)]


def short_count(count: float) -> str:
    """A number of steps, such as 950, 12.3k or 1.8M."""
    count = float(f"{count:.3g}")
    unit, letter = next((each for each in ((1e9, "B"), (1e6, "M"), (1e3, "k")) if abs(count) >= each[0]), (1, ""))
    return f"{count / unit:g}{letter}"

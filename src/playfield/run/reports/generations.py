"""Read the table of generations that an evolved run leaves, and make a group's curves of it."""

import csv
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from playfield.run.reports.curves import Band, curve_of, mean_curve
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Array

FIGURES = ("best", "median", "mean", "worst")
_COLUMNS = ("steps", *FIGURES)
_LARGEST = 1e100  # a chart's arithmetic overflows long before a float does

History = dict[str, Array]  # by column, with a value for each generation


def read_history(path: Path) -> History:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = [[float(row[name]) for name in ("generation", *_COLUMNS)] for row in csv.DictReader(file)]
    except OSError as error:
        raise PlayfieldError(f"Can't read {path}: {error.strerror or error}.") from error
    except (KeyError, TypeError, ValueError, csv.Error) as error:
        raise PlayfieldError(f"{path} is damaged.") from error
    if not rows:
        raise PlayfieldError(f"{path} lists no generation yet.")
    numbers, *columns = table = np.array(rows).T
    if not (np.abs(table) < _LARGEST).all() or (numbers != np.arange(len(rows)) + 1).any():
        raise PlayfieldError(f"{path} is damaged.")
    return dict(zip(_COLUMNS, columns, strict=True))


def generation_at(history: History, steps: int) -> int | None:
    """How many were over when a model was saved. A run that was killed may have saved one that the table lacks."""
    ends = [0, *history["steps"]]
    return ends.index(steps) if steps in ends else None


def generation_curves(seeds: Sequence[History]) -> dict[str, Band]:
    """Each figure against the generation's number."""
    curves = {name: [curve_of(dict(enumerate(seed[name], 1))) for seed in seeds] for name in FIGURES}
    return {name: Band(own, mean_curve(own)) for name, own in curves.items()}

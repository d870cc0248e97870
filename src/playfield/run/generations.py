"""The table that an evolving behavior leaves in its run, with a row for each generation."""

import io
from pathlib import Path

import numpy as np

from playfield.formats.files import write_file
from playfield.learn.evolution.trainer import HISTORY
from playfield.spec.steps import Array


def write_generations(path: Path, history: Array) -> None:
    table, header = np.column_stack([np.arange(len(history)) + 1, history]), ",".join(["generation", *HISTORY])
    np.savetxt(content := io.BytesIO(), table, "%d,%d,%.3f,%.3f,%.3f,%.3f,%d", header=header, comments="")
    write_file(path, content.getvalue())

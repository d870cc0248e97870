"""`playfield list`: the games, the presets, the runs and the sweeps."""

import os
from pathlib import Path
from typing import Any

from playfield.games import all_games, presets
from playfield.run.folder import RunFolder, runs_in
from playfield.run.sweeps.folder import SweepFolder, sweeps_in
from playfield.spec.errors import PlayfieldError


def list_all(results_dir: str | os.PathLike[str] = "results") -> dict[str, dict[str, str]]:
    """A line about each game, preset and run, and about any sweeps."""
    sweeps = {str(sweep.path): _describe_sweep(sweep) for sweep in sweeps_in(Path(results_dir))}
    return {
        "games": {name: game.summary for name, game in all_games().items()},
        "presets": {name: _first_comment(path) for name, path in presets().items()},
        "runs": {str(run.path): describe_run(run) for run in runs_in(Path(results_dir))},
    } | ({"sweeps": sweeps} if sweeps else {})


def _describe_sweep(sweep: SweepFolder) -> str:
    from playfield.run.sweeps.record import Record
    from playfield.run.sweeps.wording import verdict

    try:
        return verdict(Record.read(sweep.file))
    except PlayfieldError as error:
        return str(error)


def _first_comment(preset: Path) -> str:
    line = preset.read_text("utf-8", errors="replace").partition("\n")[0]
    return line.lstrip("# ") if line.startswith("#") else ""


def describe_run(run: RunFolder) -> str:
    try:
        status: dict[str, Any] = run.read_log("training_status")
        finals = {name: own["final_checkpoint"] for name, own in status.items() if own.get("final_checkpoint")}
        lines = [
            f"{name}: {final['steps']:,} steps" + ("" if final["reward"] is None else f", reward {final['reward']:.1f}")
            for name, final in finals.items()
        ]
    except PlayfieldError, AttributeError, KeyError, TypeError, ValueError:  # one bad run mustn't hide the others
        return "its training_status.json is damaged"
    return "; ".join(lines) or "no checkpoint yet"

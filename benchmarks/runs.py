"""Run one training process, and collect its checkpoints, their times and its peak memory."""

import json
import math
import os
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import Any, NamedTuple

from challenges import Subject
from installing import BENCHMARKS, peer_python

import playfield


class Checkpoint(NamedTuple):
    path: Path
    steps: int
    seconds: float  # since the process started
    cpu_seconds: float | None = None


class Run(NamedTuple):
    checkpoints: list[Checkpoint]
    peak_megabytes: float

    def steps_per_second(self) -> float:
        """From the first checkpoint to the last, which leaves out start-up."""
        first, *_, last = self.checkpoints
        return (last.steps - first.steps) / (last.seconds - first.seconds)


def train_peer(
    peer: str,
    subject: Subject,
    settings: dict[str, Any],
    seed: int,
    folder: Path,
    *,
    cap: float,
    checkpoint_seconds: float = 0.5,
    cpu_seconds: float = math.inf,
    script: str | None = None,
) -> Run:
    """`script` is the module of `peers` to run, if not the peer's usual one."""
    job = {"game": subject.game, "parameters": subject.parameters_with(settings), "settings": settings}
    job |= {"seed": seed, "checkpoint_seconds": checkpoint_seconds, "cpu_seconds": cpu_seconds}
    module = "peers." + (script or f"train_{peer}")
    command = [str(peer_python(peer)), "-m", module, json.dumps(job)]
    paths = os.pathsep.join(map(str, (BENCHMARKS, Path(playfield.__file__).parents[1])))
    variables = {"PYTHONPATH": paths, "OMP_NUM_THREADS": str(settings["threads"]), "OPENBLAS_NUM_THREADS": "1"}
    variables["SB3_LOGDIR"] = "."
    started, peak_megabytes = run_capped(command, folder, cap, variables)
    listing = folder / "checkpoints.jsonl"
    entries = map(json.loads, listing.read_text(encoding="utf-8").splitlines()) if listing.exists() else []
    checkpoints = [Checkpoint(Path(e["path"]), e["steps"], e["time"] - started, e["cpu_seconds"]) for e in entries]
    return Run(checkpoints, peak_megabytes)


def train_playfield(subject: Subject, target: str, overrides: list[str], seed: int, folder: Path, *, cap: float) -> Run:
    """Without its own evaluations, which the peers don't make either."""
    command = [sys.executable, "-m", "playfield", "train", target, "--env", subject.game, "--seed", str(seed)]
    command += ["--results-dir", str(folder), "--run-id", "run"]
    for name, value in subject.parameters.items():
        command += ["--param", f"{name}={value}"]
    for override in ("keep_checkpoints=0", "game.held_out={}", "game.test=null", *overrides):
        command += ["--set", override]
    started, peak_megabytes = run_capped(command, folder, cap, {})
    status = folder / "run" / "run_logs" / "training_status.json"
    entries = json.loads(status.read_text(encoding="utf-8"))[subject.behavior]["checkpoints"] if status.exists() else []
    checkpoints = [
        Checkpoint(folder / "run" / entry["file_path"], entry["steps"], entry["creation_time"] - started)
        for entry in entries
        if entry["steps"]  # the peers don't save their untrained networks
    ]
    return Run(checkpoints, peak_megabytes)


def run_capped(command: list[str], folder: Path, cap: float, variables: dict[str, str]) -> tuple[float, float]:
    """Run in `folder` for at most `cap` seconds. Returns the Unix time of the start, and the peak memory in MB."""
    folder.mkdir(parents=True, exist_ok=True)
    log_path = folder / "log.txt"
    environment = os.environ | variables | {"PYTHONDONTWRITEBYTECODE": ""}  # a warm start needs the bytecode
    with log_path.open("wb") as log:
        started = time.time()
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
        timer = threading.Timer(cap, process.kill)
        timer.start()
        try:
            _, status, usage = os.wait4(process.pid, 0)
        finally:
            timer.cancel()
            process.kill()
    if status and time.time() - started < cap:
        ending = log_path.read_text(encoding="utf-8", errors="replace")[-3000:]
        raise RuntimeError(f"{' '.join(command)} failed:\n{ending}")
    return started, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6

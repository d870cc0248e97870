"""Time the racer alone through each of its interfaces, and the command line's start-up. Use an idle machine."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from reporting import OUT, package_versions, print_table, write_json

from playfield.envs.catalog import load_game
from playfield.kit.batch import GameBatch

GAME_ID = "playfield/Racer-v0"
COUNTS = (1, 64, 512, 2048, 8192)
STEPS = 1000  # most of a lap
SEED = 0
PLAYFIELD = [sys.executable, "-m", "playfield"]

Interface = tuple[Callable[[], object], Callable[[np.ndarray], object]]  # reset and step


def native(count: int, threads: int) -> Interface:
    batch = GameBatch(load_game("racer", {}), count, threads)

    def step(actions: np.ndarray) -> None:
        batch.buffers.actions[0] = actions
        batch.step()

    return lambda: batch.reset(_batch_seed()), step


def vector(count: int, threads: int) -> Interface:
    env = gymnasium.make_vec(GAME_ID, count, autoreset_mode="SameStep", copy=False, threads=threads)
    return lambda: env.reset(seed=SEED), env.step


def single() -> Interface:
    env = gymnasium.make(GAME_ID)

    def step(actions: np.ndarray) -> None:
        _, _, terminated, truncated, _ = env.step(actions[0])
        if terminated or truncated:
            env.reset()

    return lambda: env.reset(seed=SEED), step


def _batch_seed() -> int:
    """What the Gymnasium interfaces derive from SEED, so that one recording drives the same races in all three."""
    return int(np.random.default_rng(SEED).integers(2**63))


def record_scripted_actions(count: int) -> np.ndarray:
    batch = GameBatch(load_game("racer", {}), count, os.cpu_count() or 1)
    batch.reset(_batch_seed())
    recording = np.zeros((STEPS, *batch.buffers.actions[0].shape), np.int64)
    for actions in recording:
        actions[:] = batch.buffers.actions[0] = batch.scripted_actions()[0]
        batch.step()
    return recording


def steps_per_second(interface: Interface, recording: np.ndarray, repeats: int) -> int:
    reset, step = interface

    def replay() -> float:
        reset()
        start = time.perf_counter()
        for actions in recording:
            step(actions)
        return time.perf_counter() - start

    return round(STEPS * recording.shape[1] / _warm_median(replay, repeats))


def measure_game(repeats: int) -> list[dict[str, Any]]:
    rows = []
    for count in COUNTS:
        recording = record_scripted_actions(count)
        for threads in sorted({1, min(count, os.cpu_count() or 1)}):
            interfaces = {"native": native(count, threads), "vector": vector(count, threads)}
            interfaces |= {"single": single()} if count == 1 else {}
            speeds = {name: steps_per_second(interface, recording, repeats) for name, interface in interfaces.items()}
            rows.append({"games": count, "threads": threads, **speeds})
    return rows


def seconds_to_help() -> float:
    start = time.perf_counter()
    subprocess.run([*PLAYFIELD, "--help"], stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def seconds_to_training() -> float:
    with tempfile.TemporaryDirectory() as folder:
        command, start = [*PLAYFIELD, "train", "racer", "--results-dir", folder], time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
            began = any(b"Training" in line for line in process.stderr)
            seconds = time.perf_counter() - start
            process.kill()
    if not began:
        raise RuntimeError("`playfield train racer` ended before training began. Run it to see why.")
    return seconds


def _warm_median(timing: Callable[[], float], repeats: int) -> float:
    timing()
    return statistics.median(timing() for _ in range(repeats))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--what", choices=["game", "start-up"], help="both by default")
    parser.add_argument(
        "--repeats", type=int, default=3, help="each figure is the median of this many, after a warm-up"
    )
    parser.add_argument("--json", type=Path, default=OUT / "game.json", help="where the details go")
    options = parser.parse_args()
    results: dict[str, Any] = {"versions": package_versions()}
    if options.what != "start-up":
        rows = results["steps_per_second"] = measure_game(options.repeats)
        keys = ("games", "threads", "native", "vector", "single")
        header = ("Games", "Threads", "GameBatch, steps/s", "gymnasium.make_vec", "gymnasium.make")
        print_table(header, [[f"{row[key]:,}" if key in row else "" for key in keys] for row in rows])
    if options.what != "game":
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # a warm start needs the bytecode
        timings = {"playfield --help": seconds_to_help, "playfield train racer, until training": seconds_to_training}
        seconds = {name: round(_warm_median(timing, options.repeats), 3) for name, timing in timings.items()}
        results["start_up_seconds"] = seconds
        print_table(("Start-up", "Seconds"), seconds.items())
    write_json(options.json, results)


if __name__ == "__main__":
    main()

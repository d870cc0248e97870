"""Time a game alone through each of its interfaces, and the command line's start-up. Use an idle machine."""

import argparse
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

import gymnasium
import numpy as np
from reporting import OUT, package_versions, print_table, write_json

import playfield
from playfield.envs.catalog import load_game
from playfield.games import GAMES
from playfield.kit.batch import GameBatch

STEPS = 1000  # most of a lap, or a hummingbird's episode
SEED = 0  # with which the native batch starts the same episodes as the outside interfaces
PLAYFIELD = [sys.executable, "-m", "playfield"]

Interface = tuple[Callable[[], object], Callable[[np.ndarray], object]]  # reset, and step with [players, games, values]


class Case(NamedTuple):
    """How a game is set up and played. Play matters: a bird among flowers has more to collide with."""

    game: str
    play: Literal["scripted", "random"]
    parameters: dict[str, Any]

    def __str__(self) -> str:
        return ", ".join([self.game, *(f"{name}={value}" for name, value in self.parameters.items()), self.play])

    def batch(self, count: int, threads: int) -> GameBatch:
        return GameBatch(load_game(self.game, self.parameters), count, threads)


_PLAYS = ("scripted", "random")
CASES = {
    "racer": [Case("racer", "scripted", {})],
    "hummingbird": [
        Case("hummingbird", play, {"layout": layout}) for layout in ("default", "unity") for play in _PLAYS
    ],
    "chase": [Case("chase", play, {}) for play in _PLAYS],
}
COUNTS = {"racer": (1, 64, 512, 2048, 8192), "hummingbird": (1, 64, 512, 2048), "chase": (1, 64, 512, 2048, 8192)}
TITLES = {
    "games": "Games",
    "threads": "Threads",
    "native": "GameBatch",
    "vector": "gymnasium.make_vec",
    "single": "gymnasium.make",
    "parallel": "playfield.parallel_env",
}


def native(case: Case, count: int, threads: int) -> Interface:
    batch = case.batch(count, threads)

    def step(actions: np.ndarray) -> None:
        batch.buffers.actions[:] = actions
        batch.step()

    return lambda: batch.reset(SEED), step


def vector(case: Case, count: int, threads: int) -> Interface:
    options = {"autoreset_mode": "SameStep", "copy": False, "threads": threads}
    env = gymnasium.make_vec(GAMES[case.game].gymnasium_id, count, **options, **case.parameters)
    return lambda: env.reset(seed=SEED), lambda actions: env.step(actions[0])


def single(case: Case) -> Interface:
    env = gymnasium.make(GAMES[case.game].gymnasium_id, **case.parameters)

    def step(actions: np.ndarray) -> None:
        _, _, terminated, truncated, _ = env.step(actions[0, 0])
        if terminated or truncated:
            env.reset()

    return lambda: env.reset(seed=SEED), step


def parallel(case: Case) -> Interface:
    env = playfield.parallel_env(case.game, **case.parameters)

    def step(actions: np.ndarray) -> None:
        env.step(dict(zip(env.agents, actions[:, 0], strict=True)))
        if not env.agents:
            env.reset()

    return lambda: env.reset(seed=SEED), step


def open_interfaces(case: Case, count: int, threads: int) -> dict[str, Interface]:
    """Gymnasium serves the games that have one player, and PettingZoo the others."""
    interfaces = {"native": native(case, count, threads)}
    if GAMES[case.game].gymnasium_id is None:
        return interfaces | ({"parallel": parallel(case)} if count == 1 else {})
    return interfaces | {"vector": vector(case, count, threads)} | ({"single": single(case)} if count == 1 else {})


def record_actions(case: Case, count: int, steps: int = STEPS) -> np.ndarray:
    """[steps, players, games, values], made beforehand so that choosing them isn't timed."""
    batch = case.batch(count, os.cpu_count() or 1)
    shape = (steps, *batch.buffers.actions.shape)
    if case.play == "random":  # only games with continuous actions have such a case
        return np.random.default_rng(SEED).random(shape, np.float32) * 2 - 1
    is_discrete = any(spec.actions.branches for spec in batch.behaviors.values())
    recording = np.zeros(shape, np.int64 if is_discrete else np.float32)
    batch.reset(SEED)
    for actions in recording:
        actions[:] = batch.buffers.actions[:] = batch.scripted_actions()
        batch.step()
    return recording


def decisions_per_second(interface: Interface, recording: np.ndarray, repeats: int) -> int:
    """Each player's action counts as one."""
    reset, step = interface

    def replay() -> float:
        reset()
        start = time.perf_counter()
        for actions in recording:
            step(actions)
        return time.perf_counter() - start

    return round(math.prod(recording.shape[:-1]) / _warm_median(replay, repeats))


def measure_case(case: Case, counts: Sequence[int], repeats: int) -> list[dict[str, int]]:
    rows = []
    for count in counts:
        recording = record_actions(case, count)
        for threads in sorted({1, min(count, os.cpu_count() or 1)}):
            interfaces = open_interfaces(case, count, threads)
            speeds = {name: decisions_per_second(each, recording, repeats) for name, each in interfaces.items()}
            rows.append({"games": count, "threads": threads, **speeds})
    return rows


def print_speeds(case: Case, rows: list[dict[str, int]]) -> None:
    keys = [key for key in TITLES if any(key in row for row in rows)]
    print(f"{case}: decisions a second\n")
    print_table(
        [TITLES[key] for key in keys], [[f"{row[key]:,}" if key in row else "" for key in keys] for row in rows]
    )


def seconds_to_help() -> float:
    start = time.perf_counter()
    subprocess.run([*PLAYFIELD, "--help"], stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def seconds_to_training(game: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        command, start = [*PLAYFIELD, "train", game, "--results-dir", folder], time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
            began = any(b"Training" in line for line in process.stderr)
            seconds = time.perf_counter() - start
            process.kill()
    if not began:
        raise RuntimeError(f"`playfield train {game}` ended before training began. Run it to see why.")
    return seconds


def _warm_median(timing: Callable[[], float], repeats: int) -> float:
    timing()
    return statistics.median(timing() for _ in range(repeats))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", choices=CASES, default="racer")
    parser.add_argument("--counts", type=lambda text: list(map(int, text.split(","))), help="of games, such as 1,512")
    parser.add_argument("--what", choices=["game", "start-up"], help="both by default")
    parser.add_argument(
        "--repeats", type=int, default=3, help="each figure is the median of this many, after a warm-up"
    )
    parser.add_argument("--json", type=Path, help="where the details go; out/game-GAME.json by default")
    options = parser.parse_args()
    game = options.game
    results: dict[str, Any] = {"versions": package_versions()}
    if options.what != "start-up":
        speeds = results["decisions_per_second"] = {}
        for case in CASES[game]:
            speeds[str(case)] = measure_case(case, options.counts or COUNTS[game], options.repeats)
            print_speeds(case, speeds[str(case)])
    if options.what != "game":
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # a warm start needs the bytecode
        timings = {
            "playfield --help": seconds_to_help,
            f"playfield train {game}, until training": lambda: seconds_to_training(game),
        }
        seconds = {name: round(_warm_median(timing, options.repeats), 3) for name, timing in timings.items()}
        results["start_up_seconds"] = seconds
        print_table(("Start-up", "Seconds"), seconds.items())
    write_json(options.json or OUT / f"game-{game}.json", results)


if __name__ == "__main__":
    main()

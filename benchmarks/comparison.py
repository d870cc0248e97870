"""Train Playfield, PufferLib and Stable-Baselines3 on the same game in turn. Use an idle Linux or macOS machine.

score: wall time from process start to the first checkpoint that passes, each library with its own tuned settings.
speed: training steps a second after start-up, all with the same network and the same work.
The peers are installed under benchmarks/.peers on first use; PufferLib needs a C++ compiler.
"""

import argparse
import math
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from challenges import Challenge
from contestants import ROLLOUT, Peer, Playfield, Task
from installing import PEERS
from progress import judge_run
from reporting import OUT, print_table, write_json
from runs import Run

Contestant = Playfield | Peer
Results = dict[str, dict[str, Any]]  # by library


class Tier(NamedTuple):
    seeds: list[int]
    cap: float
    speed_steps: int


class Figure(NamedTuple):
    title: str
    read: Callable[[dict[str, Any]], float | None]  # from a run's row
    style: str

    def show(self, value: float | None) -> str:
        return "never passed" if value is None else format(value, self.style)


TASKS: tuple[Task, ...] = ("speed", "score")
TIERS = {"quick": Tier([1], 60, 48 * ROLLOUT), "long": Tier([1, 2, 3], 120, 128 * ROLLOUT)}
LIBRARIES = ("playfield", *PEERS)
FEWEST_STEPS = 4 * ROLLOUT


def measure(challenge: Challenge, task: Task, options: argparse.Namespace, folder: Path) -> Results:
    tier = TIERS[options.tier]
    seeds, cap = options.seeds or tier.seeds, options.cap or tier.cap
    steps = options.steps or (tier.speed_steps if task == "speed" else None)
    contestants: dict[str, Contestant] = {
        name: Peer(name, challenge, task, steps, options.large_batches, options.peer_threads)
        if name in PEERS
        else Playfield(challenge, task, steps, options.precision, options.large_batches)
        for name in options.only
    }
    for name, contestant in contestants.items():
        _say(f"{task}: warming up {name}")
        contestant.warm_up(folder / name / "warm-up")
    runs: dict[str, dict[int, Run]] = {name: {} for name in contestants}
    for seed in seeds:  # by turns, so that a slow spell of the machine falls on everyone
        for name, contestant in contestants.items():
            _say(f"{task}: training {name} with seed {seed}")
            runs[name][seed] = contestant.train(seed, folder / name / str(seed), cap)
    return {
        name: summarise(challenge, task, contestant, runs[name]) | {"cap_seconds": cap} | contestant.describe()
        for name, contestant in contestants.items()
    }


def summarise(challenge: Challenge, task: Task, contestant: Contestant, runs: dict[int, Run]) -> dict[str, Any]:
    rows = []
    for seed, run in runs.items():
        row = {"seed": seed, "peak_megabytes": round(run.peak_megabytes)}
        if task == "score":
            _say(f"score: judging a run of {len(run.checkpoints)} checkpoints")
            rows.append(row | judge_run(challenge, run.checkpoints, contestant.load))
        else:
            rows.append(row | {"steps_per_second": round(run.steps_per_second())})
    medians = {figure.title: _median(list(map(figure.read, rows))) for figure in figures(challenge, task)}
    return {"medians": medians, "runs": rows}


def figures(challenge: Challenge, task: Task) -> list[Figure]:
    if task == "speed":
        return [Figure("Training steps a second", lambda row: row["steps_per_second"], ",.0f")]

    def seconds_to(goal: str) -> Figure:
        return Figure(f"Seconds to {goal}", lambda row: row["goals"][goal] and row["goals"][goal]["seconds"], ".1f")

    best = Figure("Best reward", lambda row: row["best"] and row["best"][challenge.test.name]["reward"], ".1f")
    return [*map(seconds_to, challenge.goals), best]


def print_results(columns: list[Figure], results: Results) -> None:
    header = [title for figure in columns for title in (f"{figure.title}, median", "By seed")]
    rows = []
    for name, result in results.items():
        cells = []
        for figure in columns:
            by_seed = "; ".join(figure.show(figure.read(run)) for run in result["runs"])
            cells += [figure.show(result["medians"][figure.title]), by_seed]
        rows.append((name, *cells, max(run["peak_megabytes"] for run in result["runs"])))
    print_table(("Library", *header, "Peak memory, MB"), rows)


def _median(values: list[float | None]) -> float | None:
    """A run that never passed counts as slower than any that did."""
    median = statistics.median(math.inf if value is None else value for value in values)
    return median if math.isfinite(median) else None


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def parse_options(game: str) -> argparse.Namespace:
    def seeds(text: str) -> list[int]:
        return [int(seed) for seed in text.split(",")]

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tier", choices=TIERS, default="quick", help="quick has one seed, long three")
    parser.add_argument("--what", choices=TASKS, help="both by default")
    parser.add_argument("--only", type=lambda text: text.split(","), default=LIBRARIES, help=",".join(LIBRARIES))
    parser.add_argument("--seeds", type=seeds, help="such as 1,2,3")
    parser.add_argument("--precision", choices=["fp32", "bf16"], help="Playfield's; on a CPU the peers have only fp32")
    parser.add_argument("--large-batches", action="store_true", help="for speed: 2,048 games, minibatches of 8,192")
    parser.add_argument("--peer-threads", type=int, help="by default the fastest, which takes a few runs to find")
    parser.add_argument("--cap", type=float, help="seconds after which a run is stopped")
    parser.add_argument("--steps", type=int, help="the length of every run, to try the benchmark itself")
    parser.add_argument("--json", type=Path, default=OUT / f"{game}.json", help="where the details go")
    options = parser.parse_args()
    if unknown := set(options.only) - set(LIBRARIES):
        parser.error(f"--only takes {', '.join(LIBRARIES)}, not {', '.join(sorted(unknown))}")
    if options.steps is not None and options.steps < FEWEST_STEPS:
        parser.error(f"--steps must be at least {FEWEST_STEPS}, to time several updates")
    return options


def main(challenge: Challenge) -> None:
    options, results = parse_options(challenge.game), {}
    # Speed goes first: judging makes this process large, and Linux counts a parent's size in a child's peak memory.
    for task in [options.what] if options.what else TASKS:
        with tempfile.TemporaryDirectory() as folder:
            results[task] = measure(challenge, task, options, Path(folder))
        print_results(figures(challenge, task), results[task])
    write_json(options.json, results)

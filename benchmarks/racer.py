"""Train Playfield, PufferLib and Stable-Baselines3 on the same racer in turn. Use an idle Linux or macOS machine.

score: wall time from process start to the first checkpoint that passes, each library with its own tuned settings.
speed: training steps a second after start-up, all with the same network and the same work.
The peers are installed under benchmarks/.peers on first use; PufferLib needs a C++ compiler.
"""

import argparse
import math
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from contestants import ROLLOUT, Peer, Playfield, Task
from installing import PEERS
from judge import passing_scores
from reporting import OUT, print_table, write_json
from runs import Run

Contestant = Playfield | Peer
Results = dict[str, dict[str, Any]]  # by library


class Tier(NamedTuple):
    seeds: list[int]
    cap: float
    speed_steps: int


TIERS = {"quick": Tier([1], 60, 48 * ROLLOUT), "long": Tier([1, 2, 3], 120, 128 * ROLLOUT)}
LIBRARIES = ("playfield", *PEERS)
FEWEST_STEPS = 4 * ROLLOUT


def measure(task: Task, options: argparse.Namespace, folder: Path) -> Results:
    tier = TIERS[options.tier]
    seeds, cap = options.seeds or tier.seeds, options.cap or tier.cap
    steps = options.steps or (tier.speed_steps if task == "speed" else None)
    contestants: dict[str, Contestant] = {
        name: Peer(name, task, steps, options.large_batches)
        if name in PEERS
        else Playfield(task, steps, options.precision, options.large_batches)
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
    results = {}
    for name, contestant in contestants.items():
        rows = [
            {"seed": seed, "peak_megabytes": round(run.peak_megabytes)}
            | (first_pass(contestant, run) if task == "score" else {"steps_per_second": round(run.steps_per_second())})
            for seed, run in runs[name].items()
        ]
        results[name] = {"median": _median([row[_FIGURES[task]] for row in rows]), "cap_seconds": cap, "runs": rows}
        results[name] |= contestant.describe()
    return results


def first_pass(contestant: Contestant, run: Run) -> dict[str, Any]:
    _say(f"score: judging up to {len(run.checkpoints)} checkpoints")
    last = run.checkpoints[-1] if run.checkpoints else None
    extent = {"checkpoints": len(run.checkpoints), "last": last and {"seconds": last.seconds, "steps": last.steps}}
    for checkpoint in run.checkpoints:
        if scores := passing_scores(contestant.load(checkpoint.path)):
            return {"seconds": round(checkpoint.seconds, 2), "steps": checkpoint.steps, **scores, **extent}
    return {"seconds": None, **extent}


_FIGURES = {"score": "seconds", "speed": "steps_per_second"}


def print_results(task: Task, results: Results) -> None:
    title, style = ("Seconds to the score", ".1f") if task == "score" else ("Training steps a second", ",.0f")

    def show(figure: float | None) -> str:
        return "never passed" if figure is None else format(figure, style)

    rows = [
        (
            name,
            show(result["median"]),
            "; ".join(show(run[_FIGURES[task]]) for run in result["runs"]),
            max(run["peak_megabytes"] for run in result["runs"]),
        )
        for name, result in results.items()
    ]
    print_table(("Library", f"{title}, median", "By seed", "Peak memory, MB"), rows)


def _median(figures: list[float | None]) -> float | None:
    """A run that never passed counts as slower than any that did."""
    median = statistics.median(math.inf if figure is None else figure for figure in figures)
    return median if math.isfinite(median) else None


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def parse_options() -> argparse.Namespace:
    def seeds(text: str) -> list[int]:
        return [int(seed) for seed in text.split(",")]

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tier", choices=TIERS, default="quick", help="quick has one seed, long three")
    parser.add_argument("--what", choices=_FIGURES, help="both by default")
    parser.add_argument("--only", type=lambda text: text.split(","), default=LIBRARIES, help=",".join(LIBRARIES))
    parser.add_argument("--seeds", type=seeds, help="such as 1,2,3")
    parser.add_argument("--precision", choices=["fp32", "bf16"], help="Playfield's; on a CPU the peers have only fp32")
    parser.add_argument("--large-batches", action="store_true", help="for speed: 2,048 games, minibatches of 8,192")
    parser.add_argument("--cap", type=float, help="seconds after which a run is stopped")
    parser.add_argument("--steps", type=int, help="the length of every run, to try the benchmark itself")
    parser.add_argument("--json", type=Path, default=OUT / "racer.json", help="where the details go")
    options = parser.parse_args()
    if unknown := set(options.only) - set(LIBRARIES):
        parser.error(f"--only takes {', '.join(LIBRARIES)}, not {', '.join(sorted(unknown))}")
    if options.steps is not None and options.steps < FEWEST_STEPS:
        parser.error(f"--steps must be at least {FEWEST_STEPS}, to time several updates")
    return options


def main() -> None:
    options, results = parse_options(), {}
    # Speed goes first: judging makes this process large, and Linux counts a parent's size in a child's peak memory.
    for task in [options.what] if options.what else ["speed", "score"]:
        with tempfile.TemporaryDirectory() as folder:
            results[task] = measure(task, options, Path(folder))
        print_results(task, results[task])
    write_json(options.json, results)


if __name__ == "__main__":
    main()

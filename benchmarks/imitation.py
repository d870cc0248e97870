"""Compare PPO alone, cloning, GAIL and the two stages on the racer, by environment steps, and plot it."""

import argparse
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import matplotlib.pyplot as plt
from challenges import RACER_TEST, passes_racer_test
from judge import playfield_candidate
from reporting import OUT, print_table, write_json

import playfield
from playfield.run.folder import RunFolder

PLOT = Path(__file__).resolve().parents[1] / "docs/images/imitation.png"
UNJUDGED = ["keep_checkpoints=0", "game.held_out={}", "game.test=null"]
GAIL_ALONE = ["behavioral_cloning=null", "reward_signals.extrinsic=null", "reward_signals.gail.strength=1"]
GAIL_ALONE += ["hyperparameters.batch_size=1024", "hyperparameters.weight_decay=0.2", "max_steps=600000"]


class Point(NamedTuple):
    steps: int
    reward: float
    passed: bool


def judged(run: Path, steps_before: int = 0) -> list[Point]:
    saved = RunFolder(run).read_log("training_status")["Racer"]["checkpoints"]
    candidates = [playfield_candidate(run / entry["file_path"]) for entry in saved]
    return [
        Point(steps_before + entry["steps"], candidate.score(RACER_TEST)["reward"], passes_racer_test(candidate))
        for entry, candidate in zip(saved, candidates, strict=True)
    ]


def train(target: str, seed: int, results: Path, every: int, *settings: str, start: Path | None = None) -> Path:
    changes = [*UNJUDGED, f"checkpoint_interval={every}", *settings]
    return playfield.train(target, seed=seed, results_dir=results, settings=changes, initialize_from=start).folder


def cloning(seed: int, results: Path) -> list[Point]:
    demo = results / f"{seed}.demo"
    playfield.record_demo("scripted", demo, env="racer", seed=seed)
    return judged(playfield.clone([demo], seed=seed, results_dir=results).folder)


def two_stages(seed: int, results: Path) -> list[Point]:
    first = train("racer-imitate", seed, results, 25_000)
    points = judged(first)
    return points + judged(train("racer-refine", seed, results, 50_000, start=first), points[-1].steps)


METHODS: dict[str, Callable[[int, Path], list[Point]]] = {
    "PPO alone": lambda seed, results: judged(train("racer", seed, results, 100_000)),
    "Cloning alone": cloning,
    "GAIL alone": lambda seed, results: judged(train("racer-imitate", seed, results, 100_000, *GAIL_ALONE)),
    "Two stages": two_stages,
}


def plot(curves: dict[str, list[list[Point]]], path: Path) -> None:
    figure, axes = plt.subplots(figsize=(8, 4.2), layout="constrained")
    for index, (method, runs) in enumerate(curves.items()):
        for number, points in enumerate(runs):
            steps, rewards = [point.steps / 1000 for point in points], [point.reward for point in points]
            marker = "D" if len(points) == 1 else "."
            axes.plot(steps, rewards, marker=marker, color=f"C{index}", alpha=0.75, label=None if number else method)
    axes.axhline(235, color="grey", linestyle=":", label="The score, 235")
    axes.set(xlabel="Environment steps, thousands", ylabel="Mean reward on the test track")
    axes.set_title("The racer, a line for each seed", loc="left")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="lower right")
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=lambda text: [int(seed) for seed in text.split(",")], default=[1, 2, 3])
    parser.add_argument("--plot", type=Path, default=PLOT)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as results:
        curves = {name: [method(seed, Path(results)) for seed in options.seeds] for name, method in METHODS.items()}
    write_json(OUT / "imitation.json", {"curves": curves})
    plot(curves, options.plot)
    rows = []
    for method, runs in curves.items():
        firsts = [next((f"{point.steps:,}" for point in points if point.passed), "never") for points in runs]
        rows.append((method, "; ".join(firsts), f"{statistics.median(points[-1].reward for points in runs):.1f}"))
    print_table(("Method", "Steps to the test-track score, by seed", "Final reward, median"), rows)


if __name__ == "__main__":
    main()

"""What each preset, and the default settings, score on episodes that neither training nor tuning saw."""

import argparse
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from reporting import print_table

import playfield

RECIPES = {
    "racer": ["racer"],
    "two-stages": ["racer-imitate", "racer-refine"],
    "racer-original": ["racer-original"],
    "cartpole": ["gym:CartPole-v1"],
    "pendulum": ["gym:Pendulum-v1"],
}


def rows(recipe: str, seeds: list[int], results: Path) -> Iterator[tuple[object, ...]]:
    for seed in seeds:
        start, folder = time.perf_counter(), None
        for target in RECIPES[recipe]:
            run = playfield.train(target, seed=seed, results_dir=results, initialize_from=folder)
            folder = run.folder
        seconds = time.perf_counter() - start
        assert run.test
        (test,) = run.test.behaviors.values()
        finished = ["", ""]
        if "finished" in test.metrics:
            unseen = playfield.evaluate(run.folder, parameters={"track": "random"}).behaviors["Racer"]
            finished = [f"{score.metrics['finished']:.0%}" for score in (test, unseen)]
        yield recipe, seed, f"{seconds:.1f}", f"{test.reward_mean:.1f}", *finished


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipes", nargs="+", choices=RECIPES)
    parser.add_argument("--seeds", type=lambda text: [int(seed) for seed in text.split(",")], default=[1, 2, 3, 4, 5])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as results:
        table = [row for recipe in options.recipes for row in rows(recipe, options.seeds, Path(results))]
    print_table(("Recipe", "Seed", "Seconds", "Test reward", "Test finished", "Random tracks finished"), table)


if __name__ == "__main__":
    main()

"""What each preset, and the default settings, score on episodes that neither training nor tuning saw."""

import argparse
import itertools
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from reporting import print_table

import playfield
from playfield.formats.models import load_model
from playfield.games.chase.game import Chase
from playfield.run.folder import RunFolder, file_name
from playfield.run.stored import kept_checkpoints
from playfield.run.training import TrainedRun

Figures = dict[str, object]
ORIGINAL_HUMMINGBIRD = 51.3
CONTESTS = 2000  # episodes for each pair in chase


def reward(run: TrainedRun, start: float) -> Figures:
    (test,) = run.test.behaviors.values()
    return {"Test reward": f"{test.reward_mean:.1f}"}


def against_chance(run: TrainedRun, start: float) -> Figures:
    trained, random = run.test.score, playfield.evaluate("random", env=run.config.game.env).score
    return {"Test reward": f"{trained.reward_mean:.4g}", "Random play": f"{random.reward_mean:.4g}", "Steps": run.steps}


def racer(run: TrainedRun, start: float) -> Figures:
    unseen = playfield.evaluate(run.folder, parameters={"track": "random"})
    test, random = (f"{each.behaviors['Racer'].metrics['finished']:.0%}" for each in (run.test, unseen))
    return reward(run, start) | {"Test finished": test, "Random tracks finished": random}


def hummingbird(run: TrainedRun, start: float) -> Figures:
    paths = [each.path for each in kept_checkpoints(RunFolder(run.folder))["Hummingbird"]]
    rewards = ((path, playfield.evaluate(path).behaviors["Hummingbird"].reward_mean) for path in paths)
    passed = next((path.stat().st_mtime - start for path, mean in rewards if mean > ORIGINAL_HUMMINGBIRD), None)
    match = playfield.evaluate(run.folder, against="scripted", episodes=500, parameters={"reaction_time": 0.25})
    return reward(run, start) | {
        "Nectar": f"{run.test.behaviors['Hummingbird'].metrics['nectar']:.1f}",
        f"Seconds to {ORIGINAL_HUMMINGBIRD}": "never" if passed is None else f"{passed:.1f}",
        "Matches won": f"{match.behaviors['Hummingbird'].metrics['won']:.1%}",
    }


def chase(run: TrainedRun, start: float) -> Figures:
    """Attacker's wins / defender's wins, for each attacker against each defender."""
    kept = kept_checkpoints(RunFolder(run.folder))
    attackers, defenders = (
        {"final": own[-1].path, "scripted": "scripted", "early": own[1].path, "untrained": own[0].path}
        for own in (kept["Attacker"], kept["Defender"])
    )

    def play(attacker: Path | str, defender: Path | str, **parameters: Any) -> dict[str, Any]:
        options = {"env": "chase", "behavior": "Attacker", "episodes": CONTESTS, "parameters": parameters}
        return playfield.evaluate(attacker, against=defender, **options).behaviors

    Chase.measures = ("won", "camping", "camped_steps")
    figures: Figures = {"Models": " and ".join(str(len(own)) for own in kept.values())}
    for attacker, defender in itertools.product(attackers, defenders):
        if "final" in (attacker, defender) or attacker == defender == "scripted":
            scores = play(attackers[attacker], defenders[defender]).values()
            figures[f"{attacker} v {defender}"] = " / ".join(f"{score.metrics['won']:.0%}" for score in scores)
    for name, defender in (("final", defenders["final"]), ("camper", "scripted")):
        episodes = play(attackers["final"], defender, camper=True)["Defender"].episodes
        camping = np.mean([episode.measures["camping"] for episode in episodes])
        of_all_steps = sum(each.measures["camped_steps"] for each in episodes) / sum(each.length for each in episodes)
        figures[f"Camping, {name}"] = f"{camping:.0%} ({of_all_steps:.0%} of all steps)"
    return figures


def car_racing(run: TrainedRun, start: float) -> Figures:
    """The run's model is the best on validation tracks."""
    kept, test = kept_checkpoints(RunFolder(run.folder))["CarRacing"], run.test.behaviors["CarRacing"]
    first, last = (playfield.evaluate(each.path).behaviors["CarRacing"].reward_mean for each in (kept[0], kept[-1]))
    model = load_model(RunFolder(run.folder).best_model("CarRacing"))
    return reward(run, start) | {
        "Last checkpoint": f"{last:.1f}",
        "Untrained": f"{first:.1f}",
        "Tiles": f"{test.metrics['tiles']:.1%}",
        "Reversals a second": f"{test.metrics['reversals']:.2f}",
        "Hidden layers": model.policy.design.network.widths,
    }


def tower(run: TrainedRun, start: float) -> Figures:
    """The last theme is from floor 70, far above where any preset starts."""

    def floor(model: Path, **parameters: Any) -> str:
        return f"{playfield.evaluate(model, parameters=parameters).behaviors['Tower'].metrics['floor']:.2f}"

    floors = [episode.measures["floor"] for episode in run.test.behaviors["Tower"].episodes]
    return {
        "Mean floor": f"{np.mean(floors):.2f}",
        "Lowest, median and highest": ", ".join(f"{each:g}" for each in np.percentile(floors, [0, 50, 100])),
        "In the future theme": floor(run.folder, theme="future"),
        "On its training towers": floor(run.folder, first_level=0),
        "Untrained": floor(kept_checkpoints(RunFolder(run.folder))["Tower"][0].path),
    }


class Recipe(NamedTuple):
    targets: list[str]  # each starts from the one before
    measure: Callable[[TrainedRun, float], Figures]
    settings: tuple[str, ...] = ()


def wish(*settings: str) -> Recipe:
    """The original with one of its author's wishes. It gives up on stranded cars and validates less, to be quicker."""
    quicker = "hyperparameters.patience=60", "game.held_out_interval=30000", "game.held_out.validation.episodes=24"
    return Recipe(["car-racing-original"], car_racing, (*quicker, "torch_settings.threads=1", *settings))


RECIPES = {
    "racer": Recipe(["racer"], racer),
    "two-stages": Recipe(["racer-imitate", "racer-refine"], racer),
    "racer-original": Recipe(["racer-original"], racer),
    "hummingbird": Recipe(["hummingbird"], hummingbird),
    "hummingbird-unstacked": Recipe(["hummingbird-unstacked"], hummingbird),
    "hummingbird-original": Recipe(["hummingbird-original"], hummingbird),
    "chase": Recipe(["chase"], chase),
    "chase-original": Recipe(["chase-original"], chase),
    "car-racing": Recipe(["car-racing"], car_racing),
    "car-racing-evolve": Recipe(["car-racing-evolve"], car_racing),
    "car-racing-original": Recipe(["car-racing-original"], car_racing),
    "wish-none": wish(),
    "wish-full-image": wish("game.sensing.grey=false", "game.sensing.flatten=null"),
    "wish-encoder": wish("hyperparameters.encoder_sigma=0.005"),
    "wish-architecture": wish("hyperparameters.architecture_rate=0.2"),
    "wish-budget": wish("hyperparameters.architecture_rate=0.2", "hyperparameters.operation_budget=150000"),
    **{name: Recipe([name], tower) for name in ("tower", "tower-imitate", "tower-original")},
    "mountain-car-continuous": Recipe(["gym:MountainCarContinuous-v0"], against_chance, ("noise_steps=30",)),
}


def try_recipe(recipe: Recipe, seed: int, results: Path, changes: list[str]) -> Figures:
    start, folder, settings = time.time(), None, [*recipe.settings, *changes]
    for target in recipe.targets:
        run = playfield.train(
            target, seed=seed, results_dir=results, initialize_from=folder, settings=settings, progress=False
        )
        folder = run.folder
    return {"Seconds": f"{time.time() - start:.1f}"} | recipe.measure(run, start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipes", nargs="+", metavar="RECIPE", help=f"gym:ID, or one of {', '.join(RECIPES)}")
    parser.add_argument("--seeds", type=lambda text: [int(seed) for seed in text.split(",")], default=[1, 2, 3, 4, 5])
    parser.add_argument("--results-dir", type=Path, help="where to keep the runs")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="as for `playfield train`")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        for name in options.recipes:
            recipe = RECIPES.get(name, Recipe([name], against_chance))
            results = (options.results_dir or Path(temporary)) / file_name(name)
            columns = [try_recipe(recipe, seed, results, options.set) for seed in options.seeds]
            rows = [(figure, *(column[figure] for column in columns)) for figure in columns[0]]
            print_table((name, *(f"Seed {seed}" for seed in options.seeds)), rows)


if __name__ == "__main__":
    main()

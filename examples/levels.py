"""How many levels must an agent train on before it can play levels that it has never seen?

python examples/levels.py            # draws levels.png
python examples/levels.py --quick    # fewer and shorter runs
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy import stats

import playfield
from playfield.kit.controls import discrete
from playfield.kit.game import ENDED, PLAYING, Game
from playfield.kit.random import draw_from_level, integer, uniform

LENGTH, LANES = 12, 9
AHEAD, ASIDE = 3, 3  # how far the skier sees
ROCKS = 0.35  # the share of the slope that they cover


class Slalom(Game):
    """Ski down a slope, one row a step, without touching a rock or the edge. Each level has a way through."""

    fields = [("lane", "i8"), ("rocks", "u1", (LENGTH + 1 + AHEAD, LANES)), ("finished", "?")]
    observation_size = AHEAD * (2 * ASIDE + 1)
    actions = (discrete("steer", "left", "straight", "right"),)
    measures = ("finished",)

    @staticmethod
    def reset(state, world):
        own = draw_from_level(state)  # from here on, the same level draws the same numbers
        way = state.lane = LANES // 2
        for row in range(1, LENGTH + 1):
            way = min(max(way + integer(state, 3) - 1, 0), LANES - 1)
            for lane in range(LANES):
                state.rocks[row, lane] = lane != way and uniform(state, 0.0, 1.0) < ROCKS
        state.random = own

    @staticmethod
    def step(state, world, actions, rewards):
        state.lane += int(actions[0, 0]) - 1
        if is_blocked(state, state.steps, state.lane):
            return ENDED
        rewards[0] += 1 / LENGTH
        state.finished = state.steps == LENGTH
        return ENDED if state.finished else PLAYING

    @staticmethod
    def observe(state, world, player, frame):
        for index in range(len(frame)):
            ahead, aside = divmod(index, 2 * ASIDE + 1)
            frame[index] = is_blocked(state, state.steps + 1 + ahead, state.lane + aside - ASIDE)


def is_blocked(state, row, lane):
    return lane < 0 or lane >= LANES or state.rocks[row, lane] == 1


CONFIG = {
    "game": {"env": Slalom, "count": 256},
    "default_settings": {
        "hyperparameters": {"buffer_size": 4096, "batch_size": 512, "num_epoch": 2, "learning_rate": 3e-3},
        "network_settings": {"hidden_units": 64, "activation": "relu"},
    },
}


def study(counts, seeds, steps):
    """The share of runs finished, [number of levels, seed, (on training's levels, on unseen ones)]."""
    finished = np.zeros((len(counts), len(seeds), 2))
    with tempfile.TemporaryDirectory() as results:
        for row, levels in enumerate(counts):
            options = {"parameters": {"levels": levels}, "max_steps": steps, "run_id": f"levels{levels}"}
            runs = playfield.train_seeds(seeds, CONFIG, results_dir=results, progress=False, **options)
            for column, run in enumerate(runs):
                if run.ending == "interrupted":
                    raise SystemExit("Stopped.")
                seen = playfield.evaluate(run, episodes=1000, parameters={"first_level": 0, "levels": levels})
                unseen = playfield.evaluate(run, episodes=1000)  # the default is levels that training never saw
                finished[row, column] = seen.score.metrics["finished"], unseen.score.metrics["finished"]
            print("{:5} levels: {:4.0%} on those, {:4.0%} on unseen ones".format(levels, *finished[row].mean(0)))
    return finished


def draw(counts, finished, path):
    seeds, figure = finished.shape[1], Figure(figsize=(7, 4.2), layout="constrained")
    axes = figure.subplots()
    for shares, label in zip(100 * finished.transpose(2, 0, 1), ["training levels", "unseen levels"], strict=True):
        mean, margin = shares.mean(1), stats.t.ppf(0.975, seeds - 1) * stats.sem(shares, axis=1)
        (line,) = axes.plot(counts, mean, marker="o", label=label)
        axes.fill_between(counts, mean - margin, mean + margin, color=line.get_color(), alpha=0.2, linewidth=0)
    axes.set(xscale="log", xlabel="Levels in training", ylabel="Runs finished, %", ylim=(0, 103))
    axes.set_title(f"Slalom: the mean of {seeds} seeds, with 95% intervals")
    axes.set_xticks(counts, [f"{count:,}" for count in counts])
    axes.minorticks_off()
    axes.legend(loc="lower right")
    figure.savefig(path, dpi=120)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--quick", action="store_true", help="fewer and shorter runs")
    parser.add_argument("--output", type=Path, default=Path("levels.png"))
    arguments = parser.parse_args()
    if arguments.quick:
        counts, seeds, steps = [1, 1024], [1, 2], 150_000
    else:
        counts, seeds, steps = [1, 4, 16, 64, 256, 1024], [1, 2, 3, 4, 5], 400_000
    draw(counts, study(counts, seeds, steps), arguments.output)
    print(f"Wrote {arguments.output}")

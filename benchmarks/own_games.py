"""The example games: their speed, and what `playfield train` makes of each, timed from process start."""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from reporting import OUT, print_table, write_json

import playfield
from playfield.envs.catalog import name_of, open_environment
from playfield.learn.actors import RandomActor

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
GAMES, STEPS, EPISODES = 512, 5000, 1000
MEASURES = {"juggler": "bounces", "sumo": "won"}


def steps_per_second(game: Path) -> float:
    """Of games, on one thread, with random actions that were drawn beforehand."""
    env = open_environment(name_of(game), GAMES)
    ((name, step),) = env.reset(0).items()
    actor = RandomActor(env.behaviors[name].actions, 0)
    actions = [{name: actor.act(step.decisions)} for _ in range(64)]
    start = time.perf_counter()
    for number in range(STEPS):
        env.step(actions[number % len(actions)])
    return GAMES * STEPS / (time.perf_counter() - start)


def score(model: Path | str, game: Path) -> float:
    """Sumo's is the share of bouts won against the scripted player."""
    against = "scripted" if game.stem == "sumo" else None
    played = playfield.evaluate(model, env=game, against=against, episodes=EPISODES)
    return next(own for name, own in played.behaviors.items() if "?" not in name).metrics[MEASURES[game.stem]]


def measure(game: Path, seeds: list[int]) -> dict[str, object]:
    seconds, scores = [], []
    for seed in seeds:
        start = time.perf_counter()
        command = [sys.executable, "-m", "playfield", "train", game.name, "--seed", str(seed), "--run-id", str(seed)]
        subprocess.run(command, cwd=game.parent, check=True, capture_output=True)
        seconds.append(round(time.perf_counter() - start, 1))
        scores.append(round(score(game.parent / "results" / str(seed), game), 2))
    baselines = {player: round(score(player, game), 2) for player in ("random", "scripted")}
    speed = f"{np.median([steps_per_second(game) for _ in range(3)]):,.0f}"
    return {"game": game.name, "steps/s": speed, "seconds": seconds, "trained": scores, **baselines}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", nargs="+", choices=MEASURES, default=list(MEASURES))
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    arguments = parser.parse_args()
    rows = []
    for name in arguments.games:
        with tempfile.TemporaryDirectory() as folder:
            game = Path(shutil.copy(EXAMPLES / f"{name}.py", folder))
            shutil.copy(EXAMPLES / f"{name}.yaml", folder)
            rows.append(measure(game, arguments.seeds))
    print_table(list(rows[0]), [list(row.values()) for row in rows])
    write_json(OUT / "own-games.json", {"games": rows})


if __name__ == "__main__":
    main()

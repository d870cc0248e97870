"""Time car racing's frames beside EnvPool's and Gymnasium's. Use an idle machine.

Every game is reset and then plays an episode's worth of uniformly random actions, and both are timed.
"""

import argparse
import os
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium
import installing
import numpy as np
from reporting import OUT, package_versions, print_table, write_json

from playfield.envs.catalog import load_game
from playfield.games import GAMES
from playfield.kit.batch import GameBatch

GAME, ORIGINAL = "car-racing", "CarRacing-v3"
# Games, and how many of them make a step, for each thread. Fewer than all lets no thread wait for the others.
POOLS = ((4, 4), (16, 16), (8, 4))
ENVPOOL_TIMER = f"""
import sys, time, envpool, numpy as np
games, batch, threads, steps = map(int, sys.argv[1:])
env = envpool.make_gymnasium("{ORIGINAL}", num_envs=games, batch_size=batch, num_threads=threads, seed=0)
recording = np.random.default_rng(0).uniform((-1, 0, 0), 1, (steps * games // batch, batch, 3)).astype(np.float32)
start = time.perf_counter()
env.async_reset()
for actions in recording:
    env.send(actions, env.recv()[-1]["env_id"])
env.recv()
print(time.perf_counter() - start)
"""

Timer = Callable[[], float]  # plays, and returns the seconds it took


def random_actions(space: Any, steps: int) -> np.ndarray:
    space.seed(0)
    return np.array([space.sample() for _ in range(steps)])


def timer(reset: Callable[[], object], step: Callable[[np.ndarray], object], recording: np.ndarray) -> Timer:
    def play() -> float:
        start = time.perf_counter()
        reset()
        for actions in recording:
            step(actions)
        return time.perf_counter() - start

    reset()  # compiles ours, and loads Gymnasium's font
    step(recording[0])
    return play


def native(game: str, parameters: dict[str, Any], games: int, threads: int, steps: int, scripted: bool) -> Timer:
    """A random player hardly leaves the start. The scripted one meets more, which takes longer to draw."""
    batch = GameBatch(load_game(game, parameters), games, threads)
    recording = np.random.default_rng(0).uniform(-1, 1, (steps, *batch.buffers.actions.shape)).astype(np.float32)

    def step(actions: np.ndarray) -> None:
        batch.buffers.actions[:] = actions
        batch.step()

    if scripted:
        batch.reset(0)
        for actions in recording:
            actions[:] = batch.scripted_actions()
            step(actions)
    return timer(lambda: batch.reset(0), step, recording)


def vector(game: str, parameters: dict[str, Any], games: int, threads: int, steps: int) -> Timer:
    env = gymnasium.make_vec(GAMES[game].gymnasium_id, games, threads=threads, **parameters)
    return timer(lambda: env.reset(seed=0), env.step, random_actions(env.action_space, steps))


def single(name: str, parameters: dict[str, Any], steps: int) -> Timer:
    env = gymnasium.make(name, **parameters)

    def step(action: np.ndarray) -> None:
        _, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            env.reset()

    return timer(lambda: env.reset(seed=0), step, random_actions(env.action_space, steps))


def pool(games: int, batch: int, threads: int, steps: int) -> Timer:
    command = [installing.peer_python("envpool"), "-I", "-c", ENVPOOL_TIMER, *map(str, (games, batch, threads, steps))]
    return lambda: float(subprocess.check_output(command))


def list_cases(games: int, threads: int, steps: int) -> list[tuple[str, int, int, Timer]]:
    """Each one's name, games, threads and timer."""
    cases = []
    for used in sorted({1, threads}):
        cases.append(("GameBatch", games, used, native(GAME, {}, games, used, steps, scripted=False)))
        cases.append(("GameBatch, scripted driver", games, used, native(GAME, {}, games, used, steps, scripted=True)))
    cases.append(("gymnasium.make_vec", games, threads, vector(GAME, {}, games, threads, steps)))
    cases.append(("gymnasium.make", 1, 1, single(GAMES[GAME].gymnasium_id, {}, steps)))
    for count, batch in ((count * threads, batch * threads) for count, batch in POOLS):
        cases.append((f"EnvPool, {batch} a step", count, threads, pool(count, batch, threads, steps)))
    return [*cases, (f"Gymnasium's {ORIGINAL}", 1, 1, single(ORIGINAL, {}, steps))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=64, help="in our batches")
    parser.add_argument("--threads", type=int, default=os.cpu_count() or 1)
    parser.add_argument("--steps", type=int, default=1000, help="of each game; the first 50 zoom in, and are slower")
    parser.add_argument("--repeats", type=int, default=3, help="each figure is the median of this many")
    parser.add_argument("--json", type=Path, default=OUT / "frames.json", help="where the details go")
    options = parser.parse_args()
    cases = list_cases(options.games, options.threads, options.steps)
    rounds = [[play() for *_, play in cases] for _ in range(options.repeats)]  # in turn, so that noise hits all alike
    rows = [
        {"name": name, "games": games, "threads": threads, "speed": games * options.steps / statistics.median(seconds)}
        for (name, games, threads, _), *seconds in zip(cases, *rounds, strict=True)
    ]
    best_pool = max(row["speed"] for row in rows if row["name"].startswith("EnvPool"))
    print_table(
        ("Interface", "Games", "Threads", "Frames a second", "Times EnvPool's best"),
        [
            (row["name"], row["games"], row["threads"], f"{row['speed']:,.0f}", f"{row['speed'] / best_pool:.2f}")
            for row in rows
        ],
    )
    write_json(options.json, {"versions": package_versions(), "frames_per_second": rows})


if __name__ == "__main__":
    main()

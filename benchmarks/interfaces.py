"""Time each game's vector interfaces, with their default options, as a share of the native batch. Use an idle machine.

All play the same recorded actions from the same starts, turn and turn about, and each one's best turn counts.
"""

import argparse
import math
import os
import time
from collections.abc import Callable
from pathlib import Path

import gymnasium
import numpy as np
from game import SEED, Case, Interface, native, record_actions
from reporting import OUT, package_versions, print_table, write_json

import playfield
from playfield.games import GAMES

COUNTS = {"vectors": (1, 8, 64, 512, 4096), "images": (1, 8, 64)}
STEPS = {"vectors": 200, "images": 20}  # with few games there are more, for a turn that is long enough to time
_FEWEST_DECISIONS = {"vectors": 2000, "images": 200}
TITLES = {"gymnasium": "gymnasium.make_vec", "pettingzoo": "playfield.parallel_env"}


def in_gymnasium(game: str, count: int, players: int) -> Interface:
    envs = gymnasium.make_vec("playfield/Game-v0", count * players, game=game)
    return lambda: envs.reset(seed=SEED), envs.step


def in_pettingzoo(game: str, count: int) -> tuple[Interface, list[str]]:
    envs = playfield.parallel_env(game, num_envs=count)
    return (lambda: envs.reset(seed=SEED), envs.step), envs.possible_agents


def measure(game: str, count: int, kind: str, turns: int, clock: Callable[[], float]) -> dict[str, float]:
    """Decisions a second. Each interface gets its actions in its own form, made beforehand."""
    case, steps = Case(game, "scripted", {}), max(STEPS[kind], _FEWEST_DECISIONS[kind] // count)
    recording = record_actions(case, count, steps)
    players = recording.shape[1]
    contestants = {
        "native": (native(case, count, min(count, os.cpu_count() or 1)), list(recording)),
        "gymnasium": (in_gymnasium(game, count, players), [np.concatenate(each) for each in recording]),
    }
    if players > 1:
        interface, agents = in_pettingzoo(game, count)
        contestants["pettingzoo"] = interface, [dict(zip(agents, each, strict=True)) for each in recording]
    best = dict.fromkeys(contestants, math.inf)
    for _ in range(turns):
        for name, ((reset, step), actions) in contestants.items():
            reset()
            start = clock()
            for each in actions:
                result = step(each)  # noqa: F841  (a caller holds one step's arrays while it takes the next)
            best[name] = min(best[name], clock() - start)
    return {name: steps * count * players / seconds for name, seconds in best.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=lambda text: text.split(","), default=list(GAMES), help="all by default")
    parser.add_argument("--counts", type=lambda text: list(map(int, text.split(","))), help="of games, such as 1,512")
    parser.add_argument("--turns", type=int, default=5)
    parser.add_argument("--processor-time", action="store_true", help="in place of wall time, on a busy machine")
    parser.add_argument("--json", type=Path, default=OUT / "interfaces.json", help="where the details go")
    options = parser.parse_args()
    clock, results, rows = time.process_time if options.processor_time else time.perf_counter, [], []
    for game in options.games:
        kind = "images" if Case(game, "scripted", {}).batch(1, 1).cameras else "vectors"
        for count in options.counts or COUNTS[kind]:
            speeds = measure(game, count, kind, options.turns, clock)
            results.append({"game": game, "games": count, **speeds})
            shares = (f"{speeds[name] / speeds['native']:.0%}" if name in speeds else "" for name in TITLES)
            rows.append((game, f"{count:,}", f"{speeds['native']:,.0f}", *shares))
    print_table(("Game", "Games", "GameBatch, decisions a second", *TITLES.values()), rows)
    write_json(options.json, {"versions": package_versions(), "decisions_per_second": results})


if __name__ == "__main__":
    main()

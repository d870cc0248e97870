"""The tower's own figures. Use an idle machine.

baselines: the floor that each player without a network reaches, on unseen towers.
frames: drawn frames a second, through each interface.
compare: five minutes of `tower-original`, with A2C and PPO, and with and without curiosity. Each run has one thread.
"""

import argparse
import itertools
import multiprocessing
import os
import statistics
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from frames import native, single, vector
from reporting import print_table

import playfield
from playfield.games import GAMES
from playfield.learn.actors import RandomActor, ScriptedActor
from playfield.learn.collector import Actor
from playfield.run.scores import TEST_LEVELS, Exam
from playfield.spec.steps import Actions, Decisions

VARIANTS = {
    "A2C with curiosity": [],
    "PPO with curiosity": ["trainer_type=ppo"],
    "A2C without curiosity": ["reward_signals.curiosity=null"],
}
TOWERS = 100


class ForwardAndJump(Actor):
    def act(self, decisions: Decisions) -> Actions:
        count = len(decisions)
        return Actions(np.zeros((count, 0), np.float32), np.tile([1, 0, 0, 1], (count, 1)))


def baselines(options: argparse.Namespace) -> None:
    rows = []
    for name, skips, actor in (
        ("Random", (1, 2, 6), lambda env: RandomActor(env.behaviors["Tower"].actions, 0)),
        ("Holding forward and jump", (1,), lambda env: ForwardAndJump()),
        ("Scripted climber", (1,), lambda env: ScriptedActor(env, "Tower")),
        ("Teacher", (1, 2), lambda env: ScriptedActor(env, "Tower", teaching=True)),
    ):
        for skip in skips:
            parameters = {"first_level": TEST_LEVELS, "levels": TOWERS, "frame_skip": skip, "size": 8}  # none looks
            exam = Exam("tower", parameters, TOWERS, seed=0, threads=options.threads)
            rows.append((name, skip, f"{exam.play({'Tower': actor(exam.env)})['Tower'].metrics['floor']:.2f}"))
    print_table(("Player", "Frame skip", "Mean floor"), rows)


def frames(options: argparse.Namespace) -> None:
    steps, threads, rows = options.steps, options.threads, []
    for size, floor in ((84, 0), (84, 50), (48, 50), (168, 50)):
        own = {"size": size, "starting_floor": floor}
        for name, games, used, play in (
            ("GameBatch, scripted climber", 64, threads, native("tower", own, 64, threads, steps, scripted=True)),
            ("gymnasium.make_vec", 64, threads, vector("tower", own, 64, threads, steps)),
            ("gymnasium.make", 1, 1, single(GAMES["tower"].gymnasium_id, own, steps)),
        ):
            speed = games * steps / statistics.median(play() for _ in range(3))
            rows.append((name, size, floor, games, used, f"{speed:,.0f}"))
    print_table(("Interface", "Side", "From floor", "Games", "Threads", "Frames a second"), rows)


def short_run(seconds: float, job: tuple[int, str]) -> str:
    seed, variant = job
    settings = ["torch_settings.threads=1", "game.held_out={}", *VARIANTS[variant]]
    with tempfile.TemporaryDirectory() as results:
        run = playfield.train("tower-original", seed=seed, settings=settings, time_limit=seconds, results_dir=results)
    result = f"{run.test.behaviors['Tower'].metrics['floor']:.2f} ({run.steps / 1000:.0f}k)"
    print(f"{variant}, seed {seed}: {result}", flush=True)
    return result


def compare(options: argparse.Namespace) -> None:
    jobs = list(itertools.product(options.seeds, VARIANTS))
    with ProcessPoolExecutor(options.threads, multiprocessing.get_context("spawn")) as pool:
        results = dict(zip(jobs, pool.map(partial(short_run, options.seconds), jobs), strict=True))
    rows = [(variant, *(results[seed, variant] for seed in options.seeds)) for variant in VARIANTS]
    print_table(("Mean floor (steps)", *(f"Seed {seed}" for seed in options.seeds)), rows)


def main() -> None:
    parts = {each.__name__: each for each in (baselines, frames, compare)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--threads", type=int, default=os.cpu_count() or 1, help="for compare, the runs at once")
    parser.add_argument("--steps", type=int, default=500, help="of each game, for frames")
    parser.add_argument("--seconds", type=float, default=300, help="of each run, for compare")
    parser.add_argument("--seeds", type=lambda text: [int(seed) for seed in text.split(",")], default=[1, 2, 3])
    options = parser.parse_args()
    parts[options.part](options)


if __name__ == "__main__":
    main()

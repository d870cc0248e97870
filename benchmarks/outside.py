"""Steps a second of outside environments under random actions: in a bare loop, and through Playfield.

python benchmarks/outside.py [--threads 2] [--seconds 2] [ID=COUNT ...]
"""

import argparse
import time

import gymnasium
import numpy as np

from playfield.envs.catalog import open_environment
from playfield.spec.steps import random_actions

SUBJECTS = ["CartPole-v1=32", "Acrobot-v1=32", "LunarLander-v3=16", "LunarLander-v3=64", "BipedalWalker-v3=16"]


def bare(env_id: str, count: int, seconds: float) -> float:
    """The copies in turn, with nothing kept of what they return."""
    envs, steps, spent = [gymnasium.make(env_id, disable_env_checker=True) for _ in range(count)], 0, 0.0
    for seed, env in enumerate(envs):
        env.reset(seed=seed)
    while spent < seconds:
        actions, start = [env.action_space.sample() for env in envs], time.perf_counter()
        for env, action in zip(envs, actions, strict=True):
            if any(env.step(action)[2:4]):
                env.reset()
        steps, spent = steps + count, spent + time.perf_counter() - start
    return steps / spent


def through_playfield(env_id: str, count: int, seconds: float, threads: int) -> tuple[float, float]:
    """Also the seconds from opening to the first observations."""
    random, steps, spent, start = np.random.default_rng(0), 0, 0.0, time.perf_counter()
    with open_environment(f"gym:{env_id}", count, threads=threads) as env:
        ((name, step),) = env.reset(0).items()
        opening = time.perf_counter() - start
        while spent < seconds:
            actions, start = random_actions(step.decisions, env.behaviors[name].actions, random), time.perf_counter()
            steps, step = steps + len(step.decisions), env.step({name: actions})[name]
            spent += time.perf_counter() - start
    return steps / spent, opening


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subjects", nargs="*", default=SUBJECTS, metavar="ID=COUNT")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--seconds", type=float, default=2.0)
    options = parser.parse_args()
    print(f"| Environment | Copies | Bare loop | 1 thread | {options.threads} threads | Opening, s |\n{'|---' * 6}|")
    for subject in options.subjects:
        env_id, count = subject.split("=")
        work = env_id, int(count), options.seconds
        loop, (one, _), (many, opening) = (
            bare(*work),
            through_playfield(*work, 1),
            through_playfield(*work, options.threads),
        )
        print(f"| {env_id} | {count} | {loop:,.0f} | {one:,.0f} | {many:,.0f} | {opening:.2f} |", flush=True)


if __name__ == "__main__":
    main()

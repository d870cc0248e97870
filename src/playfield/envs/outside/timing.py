"""Time a few steps of random play."""

import statistics
import time
from typing import Any, NamedTuple

import numpy as np

from playfield.envs.environment import Environment
from playfield.envs.outside.copies import CopiesEnvironment
from playfield.envs.outside.sources import Source
from playfield.spec.steps import random_actions

_FEWEST_STEPS, _MOST_STEPS, _MOST_SECONDS = 3, 64, 0.03
_known: dict[str, float] = {}  # a run opens the same environment several times


class Sample(NamedTuple):
    seconds: float  # of the median step
    agents: int  # at the start


def play_at_random(env: Environment, inner: Any) -> Sample:
    """`inner` is what `env` plays. Only its own steps are timed, since the work round them is shared by all copies."""
    random, steps, times = np.random.default_rng(0), env.reset(0), list[float]()
    agents, step = sum(len(each.decisions) for each in steps.values()), inner.step

    def timed_step(action: Any) -> Any:
        start = time.perf_counter()
        result = step(action)
        times.append(time.perf_counter() - start)
        return result

    inner.step, deadline = timed_step, time.perf_counter() + _MOST_SECONDS
    try:
        for number in range(1, _MOST_STEPS + 1):
            waiting = {name: each.decisions for name, each in steps.items()}
            steps = env.step(
                {name: random_actions(waiting[name], env.behaviors[name].actions, random) for name in waiting}
            )
            if number >= _FEWEST_STEPS and time.perf_counter() > deadline:
                break
    finally:
        del inner.step
    return Sample(statistics.median(times), agents)


def seconds_a_step(source: Source) -> float:
    """Of a copy made for the purpose, so that the others are the same whether or not it was timed."""
    if (key := repr((source.name, source.parameters))) not in _known:
        with CopiesEnvironment(source, made := source.make(), [range(1)]) as env:
            _known[key] = play_at_random(env, made).seconds
    return max(_known[key], 1e-7) * source.frame_skip

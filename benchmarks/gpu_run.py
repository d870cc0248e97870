"""One of `gpu.py`'s runs of Playfield. After each update it prints its progress, and the seconds of each part."""

import json
import sys
import time
from collections import Counter
from typing import Any

import playfield
from playfield.learn.collector import Collector
from playfield.learn.explorer import Explorer
from playfield.learn.ppo import PPO
from playfield.nets.policy import Policy
from playfield.run.callbacks import Event
from playfield.run.hardware import PRECISIONS

_PARTS = {
    "games": (Collector, "step"),
    "uploads": (Policy, "prepare"),
    "acting": (Explorer, "act"),
    "updates": (PPO, "_learn"),
    "bookkeeping": (Collector, "_receive"),
}
seconds, under_way = Counter[str](), ["rest"]


def time_apart(part: str, owner: type, method: str) -> None:
    """Its time is taken from that of the part which called it."""
    real = getattr(owner, method)

    def timed(*arguments: Any) -> Any:
        under_way.append(part)
        start, result = time.perf_counter(), real(*arguments)
        spent = time.perf_counter() - start
        seconds[under_way.pop()] += spent
        seconds[under_way[-1]] -= spent
        return result

    setattr(owner, method, timed)


def report(event: Event) -> None:
    if event.kind == "update":
        precision = next(name for name, dtype in PRECISIONS.items() if dtype == event.policy.precision)
        progress = {"time": time.time(), "steps": event.steps, "reward": event.reward}
        print(json.dumps(progress | {"parts": seconds, "precision": precision}), flush=True)


def main() -> None:
    for part, place in _PARTS.items():
        time_apart(part, *place)
    playfield.train(**json.loads(sys.argv[1]), callback=report, progress=False)


if __name__ == "__main__":
    main()

"""One of `gpu.py`'s runs of Playfield. It prints its progress, and after each update the seconds of each part."""

import json
import sys
import tempfile
import time
from collections import Counter
from typing import Any

import playfield
from playfield.learn.collector import Collector
from playfield.learn.explorer import Explorer
from playfield.learn.ppo import PPO
from playfield.nets.policy import Policy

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
        if part == "updates":
            print(json.dumps({"time": time.time(), "learnt": arguments[0].steps, "parts": seconds}), flush=True)
        return result

    setattr(owner, method, timed)


def report(progress: dict[str, Any]) -> None:
    (own,) = progress.values()
    print(json.dumps({"time": time.time(), "steps": own.steps, "reward": own.reward}), flush=True)


def main() -> None:
    for part, place in _PARTS.items():
        time_apart(part, *place)
    with tempfile.TemporaryDirectory() as folder:
        run = playfield.train(**json.loads(sys.argv[1]), results_dir=folder, on_progress=report)
    report(run.progress)
    print(json.dumps(run.config.torch_settings.model_dump()))


if __name__ == "__main__":
    main()

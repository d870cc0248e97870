"""Steps a second on one core and on several one-core workers, and what each update costs them.

python benchmarks/workers.py [--preset tower] [--workers 2] [--updates 30] [--repeats 2] [--address HOST:PORT]

"Apart" is as many ordinary runs side by side, which exchange nothing: the most that these cores can give.
"""

import argparse
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from reporting import OUT, print_table, write_json

WARM_UP = 3  # updates


def measure(preset: str, updates: int, workers: int = 1, address: str | None = None) -> dict[str, float]:
    start, events = time.perf_counter(), []
    import playfield

    def note(event: playfield.Event) -> None:
        if event.kind == "update":
            events.append((time.perf_counter(), event.steps, event.statistics))
        if len(events) > WARM_UP + updates:
            event.stop()

    settings = {"torch_settings": {"threads": 1, "device": "cpu"}, "game": {"held_out": {}, "test": None}}
    with tempfile.TemporaryDirectory() as folder:
        options = {"workers": workers, "address": address, "results_dir": folder, "progress": False}
        playfield.train(preset, seed=101, settings=settings, callback=note, **options)
    times, steps, figures = zip(*events[WARM_UP:], strict=True)
    seconds = times[-1] - times[0]
    costs = {tag: statistics.mean(each[tag] for each in figures[1:]) for tag in figures[0] if "Workers/" in tag}
    timings = {"update": seconds / updates, "start_up": events[0][0] - start, "ending": time.perf_counter() - times[-1]}
    return {"speed": (steps[-1] - steps[0]) / seconds, **timings, **costs}


def side_by_side(copies: int, *job: object) -> dict[str, float]:
    """Each in a new process."""
    with ProcessPoolExecutor(copies, get_context("spawn")) as pool:
        runs = [each.result() for each in [pool.submit(measure, *job) for _ in range(copies)]]
    return runs[0] | {"speed": sum(each["speed"] for each in runs)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--preset", default="tower")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--updates", type=int, default=30)
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--address")
    options = parser.parse_args()
    job, count = (options.preset, options.updates), options.workers
    setups = {"One core": (1, *job), f"{count} workers": (1, *job, count, options.address), "Apart": (count, *job)}
    runs = [{name: side_by_side(*each) for name, each in setups.items()} for _ in range(options.repeats)]
    means = {name: {key: statistics.mean(run[name][key] for run in runs) for key in runs[0][name]} for name in setups}
    rows = [
        (
            name,
            ", ".join(f"{run[name]['speed']:,.0f}" for run in runs),
            f"{own['speed'] / means['One core']['speed']:.2f}",
            f"{1000 * own['update']:.1f}",
            f"{own['start_up']:.1f}",
            f"{own['ending']:.1f}",
        )
        for name, own in means.items()
    ]
    print_table(["", "Steps a second", "Speed-up", "Update, ms", "To the first update, s", "Ending, s"], rows)
    costs = {tag: value for tag, value in means[f"{count} workers"].items() if "Workers/" in tag}
    print_table(["A worker's mean, each update", ""], [(tag, f"{value:,.4f}") for tag, value in costs.items()])
    write_json(OUT / f"workers-{options.preset}.json", {"runs": runs})


if __name__ == "__main__":
    main()

"""Steps a second on one core and on several one-core workers, what each update costs them, and what more might give.

python benchmarks/workers.py [--preset tower] [--workers 2] [--updates 20] [--repeats 1] [--address HOST:PORT]

"Apart" is as many ordinary runs side by side, which exchange nothing: the most that these cores can give.
"""

import argparse
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from reporting import OUT, print_table, write_json

WARM_UP = 2  # updates
NETWORKS = {"1 Gbit/s": (1e9 / 8, 2e-4), "10 Gbit/s": (1e10 / 8, 5e-5)}  # assumed bytes a second, and latency
ESTIMATED = 4, 8, 16, 32  # workers


def measure(preset: str, updates: int, workers: int = 1, address: str | None = None) -> dict[str, float]:
    start, events, sizes = time.perf_counter(), [], {}
    import playfield

    def note(event: playfield.Event) -> None:
        if event.kind == "update":
            events.append((time.perf_counter(), event.steps, event.statistics))
            sizes["state"] = 3 * sum(each.nbytes for each in event.policy.parameters())  # with two moments
        if len(events) > WARM_UP + updates:
            event.stop()

    settings = {"torch_settings": {"threads": 1, "device": "cpu"}, "game": {"held_out": {}, "test": None}}
    with tempfile.TemporaryDirectory() as folder:
        options = {"workers": workers, "address": address, "results_dir": folder, "progress": False}
        playfield.train(preset, seed=101, settings=settings, callback=note, **options)
    times, steps, figures = zip(*events[WARM_UP:], strict=True)
    seconds = times[-1] - times[0]
    tags = {tag.removeprefix("Workers/"): tag for tag in figures[0] if tag.startswith("Workers/")}
    costs = {name: statistics.mean(each[tag] for each in figures[1:]) for name, tag in tags.items()}
    timings = {"update": seconds / updates, "start_up": events[0][0] - start, "ending": time.perf_counter() - times[-1]}
    return {"speed": (steps[-1] - steps[0]) / seconds, **timings, **costs, **sizes}


def side_by_side(copies: int, *job: object) -> dict[str, float]:
    """Each in a new process."""
    with ProcessPoolExecutor(copies, get_context("spawn")) as pool:
        runs = [each.result() for each in [pool.submit(measure, *job) for _ in range(copies)]]
    return runs[0] | {"speed": sum(each["speed"] for each in runs)}


def estimate(alone: float, shared: dict[str, float], measured: int, workers: int, network: str) -> tuple[float, float]:
    """Speed-ups with the same config, and with as many games and rows on each worker as one core had.

    `alone` is one busy core's seconds an update. With the `shared` costs of `measured` workers, it gives the part of
    the work that doesn't divide. Waiting and handing over take as long as they did, and the network's time is added:
    a ring's 2 (N - 1) hops for each exchange, and the state's way to the run's own process.
    """
    (bandwidth, latency), compute, hops = NETWORKS[network], shared["Compute Seconds"], 2 * (workers - 1)
    undivided = max((measured * compute - alone) / (measured - 1), 0)
    sent = shared["Exchanged Bytes"] * hops / workers + shared["state"]
    overhead = shared["update"] - compute + sent / bandwidth + shared["Exchanges"] * hops * latency
    return alone / (undivided + (alone - undivided) / workers + overhead), workers * alone / (alone + overhead)


def print_costs(shared: dict[str, float]) -> None:
    compute, exchange = shared["Compute Seconds"], shared["Exchange Seconds"]
    seconds = [f"{1000 * each:.1f}" for each in (compute, exchange, shared["update"] - compute - exchange)]
    sizes = [f"{shared[name] / 1e6:.2f}" for name in ("Exchanged Bytes", "state")]
    header = ["Computing, ms", "Exchanging and waiting, ms", "Handing over, ms", "Exchanges", "Their MB", "State, MB"]
    print("A worker's mean for each update:\n")
    print_table(header, [[*seconds, f"{shared['Exchanges']:.0f}", *sizes]])


def print_estimates(alone: float, shared: dict[str, float], measured: int) -> None:
    header = [f"{kind}, {network}" for network in NETWORKS for kind in ("Same config", "Grown config")]
    rows = [
        [count, *(f"{each:.1f}" for network in NETWORKS for each in estimate(alone, shared, measured, count, network))]
        for count in ESTIMATED
    ]
    print("Estimated, not measured: steps a second over one core's, with one worker on each machine.\n")
    print_table(["Workers", *header], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--preset", default="tower")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--updates", type=int, default=20)
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--address")
    options = parser.parse_args()
    if options.workers < 2:
        parser.error("--workers must be 2 or more")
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
    print_costs(shared := means[f"{count} workers"])
    print_estimates(means["Apart"]["update"], shared, count)
    write_json(OUT / f"workers-{options.preset}.json", {"runs": runs})


if __name__ == "__main__":
    main()

"""Train with `mlagents-learn` and with `playfield train`, given the same arguments and the same stand-in for a build.

The stand-in counts decisions, rewards and time, so both are measured alike. ML-Agents is installed under
benchmarks/.peers on first use, with Python 3.10.12 from `micromamba`. It listens on every interface, so each run gets a
network namespace with only loopback, which needs Linux.
"""

import argparse
import itertools
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import yaml
from installing import BENCHMARKS, peer_python
from reporting import OUT, package_versions, print_table, write_json
from runs import run_capped

sys.path.append(str(BENCHMARKS.parent / "tests"))
from stand_in import CONFIGS, make_build, read_log, reward_per_decision
from stand_in.catalog import open_scene
from stand_in.playing import score

TASKS = {
    "rover": "PPO",
    "recall": "PPO with memory",
    "arm": "SAC",
    "haul": "POCA",
    "spot": "PPO on images",
    "busy": "PPO, agents that come and go",
}
TRAINERS = "mlagents-learn", "playfield"
LOOPBACK_ONLY = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
RANDOM_STEPS, WARM_UP_STEPS = 10_000, 2500
COLUMNS = {
    "reward": ("Reward", ".3f"),
    "final_reward": ("In the last fifth", ".3f"),
    "decisions_per_second": ("Decisions a second", ",.0f"),
    "overall_decisions_per_second": ("From start to exit", ",.0f"),
    "peak_megabytes": ("MB, largest process", ",.0f"),
}


def command_of(trainer: str) -> list[str]:
    if trainer == "playfield":
        return [sys.executable, "-m", "playfield", "train"]
    return [str(peer_python(trainer).with_name(trainer))]


def write_config(task: str, steps: int | None, path: Path) -> None:
    config = yaml.safe_load((CONFIGS / f"{task}.yaml").read_text(encoding="utf-8"))
    for behavior in config["behaviors"].values() if "behaviors" in config else [config["default_settings"]]:
        behavior["max_steps"] = steps or behavior["max_steps"]
    path.write_text(yaml.safe_dump(config, sort_keys=False), encoding="utf-8")


def measure(trainer: str, task: str, seed: int, steps: int | None, folder: Path, cap: float) -> dict[str, Any]:
    build = make_build(folder / "build", task)
    write_config(task, steps, folder / "config.yaml")
    arguments = ["config.yaml", "--env", str(build), "--run-id", "run", "--seed", str(seed)]
    arguments += ["--base-port", "5005", "--no-graphics", "--force"]
    started, peak_megabytes = run_capped([*LOOPBACK_ONLY, *command_of(trainer), *arguments], folder, cap, {})
    if (seconds := time.time() - started) >= cap:
        sys.exit(f"{trainer} didn't finish {task} in {cap:g} s. Raise --cap.")
    log = folder / "results" / "run" / "run_logs" / "Player-0.log"
    first, *_, last = progress = read_log(log, "progress")
    decisions = sum(last["decisions"].values())
    return {
        "task": task,
        "trainer": trainer,
        "seed": seed,
        "reward": reward_per_decision(log),
        "final_reward": reward_per_decision(log, last=0.2),
        "decisions": decisions,
        "seconds": seconds,
        "decisions_per_second": decisions / (last["time"] - first["time"]),
        "overall_decisions_per_second": decisions / seconds,
        "peak_megabytes": peak_megabytes,
        "player_cpu_seconds": last["cpu_seconds"] - first["cpu_seconds"],
        "totals": [
            [sum(each[kind].values()) for kind in ("decisions", "rewards")]
            for each in progress[:: 1 + len(progress) // 40]
        ],
    }


def print_results(runs: list[dict[str, Any]], random_play: dict[str, float]) -> None:
    def row(run: dict[str, Any]) -> list[object]:
        task, figures = run["task"], (format(run[key], style) for key, (_, style) in COLUMNS.items())
        return [f"{task} ({TASKS[task]})", run["trainer"], run["seed"], f"{random_play[task]:.3f}", *figures]

    rows = []
    for task, trainer in itertools.product(random_play, TRAINERS):
        own = [run for run in runs if (run["task"], run["trainer"]) == (task, trainer)]
        rows += map(row, own)
        if len(own) > 1:
            medians = {key: statistics.median(run[key] for run in own) for key in COLUMNS}
            rows.append(row(own[0] | medians | {"seed": "median"}))
    print("Rewards are per decision, and include the group's.\n")
    print_table(["Task", "Trainer", "Seed", "Random play", *(title for title, _ in COLUMNS.values())], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=[task for task in TASKS if task != "busy"])
    parser.add_argument("--trainers", nargs="+", choices=TRAINERS, default=TRAINERS)
    parser.add_argument("--seeds", type=lambda text: [int(seed) for seed in text.split(",")], default=[1, 2, 3])
    parser.add_argument("--steps", type=int, help="in place of each config's max_steps")
    parser.add_argument("--cap", type=float, default=1800, help="seconds after which a run is given up")
    parser.add_argument("--cold", action="store_true", help="skip the short, untimed run that fills the caches")
    parser.add_argument("--results-dir", type=Path, help="where to keep the runs")
    parser.add_argument("--json", type=Path, default=OUT / "unity.json")
    options = parser.parse_args()
    if sys.platform != "linux" or subprocess.run([*LOOPBACK_ONLY, "true"], check=False).returncode:
        sys.exit("This needs Linux's `unshare` and `ip`, and permission to make a network namespace.")
    pythons = {name: sys.executable if name == "playfield" else peer_python(name) for name in options.trainers}
    results: dict[str, Any] = {"versions": {name: package_versions(python) for name, python in pythons.items()}}
    results |= {"random_play": {task: score(open_scene(task), RANDOM_STEPS) for task in options.tasks}, "runs": []}
    with tempfile.TemporaryDirectory() as temporary:
        for task in options.tasks:
            for trainer in () if options.cold else options.trainers:
                measure(trainer, task, 0, WARM_UP_STEPS, Path(temporary) / "warm-up" / task / trainer, options.cap)
            for seed, trainer in itertools.product(options.seeds, options.trainers):
                folder = (options.results_dir or Path(temporary)) / f"{task}-{trainer}-{seed}"
                results["runs"].append(measure(trainer, task, seed, options.steps, folder, options.cap))
                write_json(options.json, results)
    print_results(results["runs"], results["random_play"])


if __name__ == "__main__":
    main()

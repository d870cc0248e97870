"""Time PPO on an NVIDIA GPU: Playfield there and on the CPU, and Stable-Baselines3 there. Use an idle machine.

speed: steps a second after start-up. Everyone has the same compiled games and threads for them, and the same layers,
buffer, minibatches, passes and Adam. The cases from pixels are those of pixels.py, with Stable-Baselines3's images
kept channels-last. `racer` is the preset's sizes, and `racer-wide` has 4,096 games and three layers of 512.
score: seconds from starting Python until the last 100 training episodes of car-racing average a score. Playfield runs
its preset. Stable-Baselines3 gets the same sizes, scaled rewards and Adam, at a rate that was not tuned.
It needs `pip install stable-baselines3 sb3-contrib` beside Playfield, so that both have one PyTorch.
Playfield uses CUDA graphs, unless PLAYFIELD_CUDA_GRAPHS is 0.
"""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import yaml
from pixels import STEPS, Work
from reporting import OUT, package_versions, print_table, write_json

from playfield.config.reading import load_config
from playfield.envs.catalog import open_environment
from playfield.games import presets
from playfield.run.trainers import design_for

HERE = Path(__file__).resolve().parent
VECTORS = {"racer": (512, 8192, 2048, 1, 64, 2), "racer-wide": (4096, 65536, 16384, 2, 512, 3)}
CASES = [*VECTORS, *STEPS]
GPU, OTHER_PRECISION, CPU, SB3 = PLAYERS = "gpu", "gpu-other-precision", "cpu", "sb3"
_PARTS = "games", "uploads", "acting", "updates", "bookkeeping"
_WARM_UP_UPDATES, _ENDLESS, _SB3_RATE = 2, 10**9, 1e-3
ONLY_TRAINING = ["game.held_out={}", "game.test=null", f"checkpoint_interval={_ENDLESS}"]

type Entries = list[dict[str, Any]]
type Enough = Callable[[Entries], bool]


def vector_work(case: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """Playfield's config, and Stable-Baselines3's settings."""
    games, buffer, batch, passes, width, layers = VECTORS[case]
    sizes = {"buffer_size": buffer, "batch_size": batch, "num_epoch": passes}
    behavior = {
        "hyperparameters": sizes | {"shared_critic": True, "max_grad_norm": 0.5},
        "network_settings": {"hidden_units": width, "num_layers": layers, "activation": "relu"},
    }
    document = {"game": {"env": "racer", "count": games, "parameters": {}}, "behaviors": {"Racer": behavior}}
    with open_environment("racer", 1, {}) as env:
        weights = design_for(env.behaviors["Racer"], load_config(document).behavior("Racer")).weight_count
    settings = {"games": games, "n_steps": buffer // games, "batch_size": batch, "n_epochs": passes, "weights": weights}
    settings |= {"width": width, "layers": layers, "activation": "relu", "observations": "raw", "reward_scale": 1}
    settings |= {"gamma": 0.99, "gae_lambda": 0.95, "ent_coef": 5e-3, "vf_coef": 0.5, "clip_range": 0.2, "log_std": 0}
    return document, settings | {"learning_rate": 3e-4, "max_grad_norm": 0.5}


def pixel_work(case: str) -> tuple[dict[str, Any], dict[str, Any]]:
    work = Work.of(case, STEPS[case])
    game = work.document["game"] | {"env": work.subject.game}
    return {"game": game, "behaviors": work.document["behaviors"]}, work.sb3_settings()


def run(enough: Enough, *arguments: str) -> Entries:
    """The lines that a process prints until there are `enough`, with their times counted from its start."""
    print(time.strftime("%X"), *(each[:100] for each in arguments), file=sys.stderr, flush=True)
    start, variables = time.time(), {"PLAYFIELD_CUDA_GRAPHS": "1", **os.environ, "OPENBLAS_NUM_THREADS": "1"}
    command, entries = [sys.executable, *arguments], []
    with subprocess.Popen(command, cwd=HERE, env=variables, stdout=subprocess.PIPE, text=True) as process:
        for entry in (json.loads(line) for line in process.stdout if line.startswith("{")):
            entries.append(entry | {"time": entry["time"] - start})
            if enough(entries):
                process.kill()
                return entries
    if process.returncode:
        sys.exit(f"That run failed, with status {process.returncode}.")
    return entries


def run_playfield(target: str, player: str, options: argparse.Namespace, enough: Enough, *settings: str) -> Entries:
    device, threads = ("cpu", options.cpu_threads) if player == CPU else (options.device, options.threads)
    hardware = f"torch_settings.device={device}", f"torch_settings.threads={threads}"
    with tempfile.TemporaryDirectory() as folder:
        job = {"target": target, "settings": [*ONLY_TRAINING, *hardware, *settings], "results_dir": folder}
        return run(enough, "gpu_run.py", json.dumps(job))


def run_sb3(
    game: dict[str, Any], settings: dict[str, Any], seed: int, options: argparse.Namespace, enough: Enough
) -> Entries:
    own = settings | {"device": options.device, "threads": 1, "game_threads": options.threads}
    job = {"game": game["env"], "parameters": game["parameters"], "settings": own, "seed": seed}
    job |= {"checkpoint_seconds": 0, "cpu_seconds": math.inf}
    return run(enough, "-m", "peers.train_sb3_gpu", json.dumps(job))


def steady(entries: Entries) -> dict[str, Any]:
    """From the end of the first updates, which compile and record, to the end of the last."""
    first, last = entries[_WARM_UP_UPDATES - 1], entries[-1]
    seconds = last["time"] - first["time"]
    shares = {part: (last["parts"][part] - first["parts"][part]) / seconds for part in _PARTS if "parts" in last}
    speed = (last["steps"] - first["steps"]) / seconds
    return {"steps_per_second": speed, "shares": shares, "precision": last.get("precision", "fp32")}


def measure_speed(case: str, options: argparse.Namespace, folder: Path) -> dict[str, Any]:
    document, settings = vector_work(case) if case in VECTORS else pixel_work(case)
    (config := folder / f"{case}.yaml").write_text(yaml.safe_dump(document), encoding="utf-8")
    settings, results = settings | {"steps": _ENDLESS, "scored": False}, {}

    def enough(entries: Entries) -> bool:
        timed = entries[_WARM_UP_UPDATES - 1 :]
        return len(timed) > 1 and timed[-1]["time"] - timed[0]["time"] >= options.seconds

    for player in options.players:
        if player == SB3:
            entries = run_sb3(document["game"], settings, 1, options, enough)
        else:
            other = "bf16" if results.get(GPU, {}).get("precision") == "fp32" else "fp32"
            chosen = [f"torch_settings.precision={other}"] * (player == OTHER_PRECISION)
            chosen += ["env_settings.seed=1", f"max_steps={_ENDLESS}"]
            entries = run_playfield(str(config), player, options, enough, *chosen)
        results[player] = steady(entries)
        print(case, player, results[player], file=sys.stderr, flush=True)
    return results


def measure_score(player: str, seed: int, options: argparse.Namespace) -> dict[str, Any]:
    def enough(entries: Entries) -> bool:
        reward = entries[-1]["reward"]
        return reward is not None and (reward >= options.score or entries[-1]["time"] >= options.cap)

    if player == SB3:
        (document, settings), preset = pixel_work("preset"), load_config(presets()["car-racing"]).behavior("CarRacing")
        own = {
            "gamma": preset.reward_signals.extrinsic.gamma,
            "gae_lambda": preset.hyperparameters.lambd,
            "ent_coef": 0,
        }
        own |= {"learning_rate": _SB3_RATE, "steps": preset.max_steps, "scored": True}
        entries = run_sb3(document["game"], settings | own, seed, options, enough)
    else:
        entries = run_playfield("car-racing", player, options, enough, f"env_settings.seed={seed}")
    last = entries[-1]
    result = {"seed": seed, "seconds": last["time"], "steps": last["steps"], "reward": last["reward"]}
    print(player, result, file=sys.stderr, flush=True)
    return result


def print_speeds(cases: dict[str, Any], players: list[str]) -> None:
    def cell(result: dict[str, Any]) -> str:
        return f"{result['steps_per_second']:,.0f} ({result['precision']})"

    print_table(("Steps a second", *players), [(case, *map(cell, own.values())) for case, own in cases.items()])
    shares = [
        (case, *(f"{each:.0%}" for each in own[GPU]["shares"].values())) for case, own in cases.items() if GPU in own
    ]
    print_table(("Share of the time, on the GPU", *_PARTS), shares)


def print_scores(players: dict[str, Entries], score: float) -> None:
    def cell(each: dict[str, Any]) -> str:
        missed = "" if each["reward"] >= score else f", only {each['reward']:.0f}"
        return f"{each['seconds']:.1f} ({each['steps'] / 1e6:.2f}M steps{missed})"

    def median(runs: Entries) -> str:
        return f"{statistics.median(each['seconds'] if each['reward'] >= score else math.inf for each in runs):.1f}"

    rows = [(player, median(runs), "; ".join(map(cell, runs))) for player, runs in players.items()]
    print_table((f"Seconds to {score:g}", "Median", "Each seed"), rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add, cores = parser.add_argument, min(os.cpu_count() or 1, 16)
    add("figure", choices=["speed", "score"])
    add("--cases", nargs="+", choices=CASES, default=CASES, help="for speed")
    add("--players", nargs="+", choices=PLAYERS, default=PLAYERS, help="all by default")
    add("--seconds", type=float, default=4, help="that each run is timed for, for speed")
    add("--score", type=float, default=800)
    add("--seeds", type=int, nargs="+", default=[1, 2, 3], help="for score")
    add("--cap", type=float, default=120, help="the most seconds that a run gets to reach the score")
    add("--device", default="cuda")
    add("--threads", type=int, default=cores, help="for the games beside a GPU")
    add("--cpu-threads", type=int, default=min(cores, 8), help="for the games and the network without one")
    add("--json", type=Path, help="where the details go")
    options = parser.parse_args()
    if options.figure == "speed":
        with tempfile.TemporaryDirectory() as folder:
            results = {case: measure_speed(case, options, Path(folder)) for case in options.cases}
        print_speeds(results, options.players)
    else:
        players = [player for player in options.players if player != OTHER_PRECISION]
        results = {player: [measure_score(player, seed, options) for seed in options.seeds] for player in players}
        print_scores(results, options.score)
    gpu = options.device.startswith("cuda") and torch.cuda.get_device_name(options.device)
    details = {"gpu": gpu, "versions": package_versions(), "results": results}
    write_json(options.json or OUT / f"gpu_{options.figure}.json", details)


if __name__ == "__main__":
    main()

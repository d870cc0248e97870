"""Time PPO from pixels in Playfield and Stable-Baselines3, on two cores. Use an idle Linux or macOS machine.

Both get the same compiled games, sensing, layers, buffer, minibatches, passes and Adam, each run in its own process.
preset: the sensing, network and sizes of the car-racing preset.
standard: CnnPolicy's network on whole 96 x 96 x 3 frames, with none skipped.
tower-preset: the frames, network and sizes of the tower preset, with an LSTM as wide as its GRU, against sb3-contrib.
tower-standard: the same with CnnPolicy's network and sb3-contrib's LSTM of 256 on 84 x 84 x 3 frames.
Stable-Baselines3 is timed with each way to share the cores, and its fastest counts. It is then timed again with images
kept channels-last, which takes a features extractor of one's own. It is installed under benchmarks/.peers on first use.
"""

import argparse
import math
import os
import statistics
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from challenges import Subject
from installing import peer_python
from reporting import OUT, package_versions, print_table, write_json
from runs import Run, train_peer, train_playfield

from playfield.config.network import MemorySettings
from playfield.config.reading import load_config
from playfield.config.schema import Config
from playfield.envs.catalog import open_environment
from playfield.games import presets
from playfield.nets.layers import layer_sizes
from playfield.nets.policy import PolicyDesign

CORES = 2
STEPS = {"preset": 49_152, "standard": 8_192, "tower-preset": 49_152, "tower-standard": 8_192}  # in a run
SB3_THREADS = [(CORES, 1), (1, CORES), (CORES, CORES)]  # PyTorch's, and the game's
DEFAULT, FP32, SB3, SB3_CHANNELS_LAST = "playfield", "playfield, fp32", "sb3", "sb3, channels-last"
_CAP = 900.0  # only for a run that hangs

Trainer = Callable[[int, Path], Run]  # given a seed and a folder


class Work(NamedTuple):
    """What both libraries are asked to do."""

    subject: Subject
    document: dict[str, Any]  # Playfield's config
    config: Config

    @classmethod
    def of(cls, case: str, steps: int) -> Work:
        env, name = ("tower", "Tower") if case.startswith("tower") else ("car-racing", "CarRacing")
        game, sizes, network = _from_preset(env, name) if case.endswith("preset") else _standard(env)
        buffer = sizes["buffer_size"] = math.ceil(sizes["buffer_size"] / game["count"]) * game["count"]
        if env == "tower":  # sb3-contrib has no GRU, and its sequences last a whole rollout
            width = MemorySettings(**network["memory"]).memory_size
            network["memory"] = {"memory_size": 2 * width, "sequence_length": buffer // game["count"]}
        updates = max(math.ceil(steps / buffer), 2)  # the first belongs to start-up
        behavior = {
            "hyperparameters": sizes | {"optimizer": "adam", "shared_critic": True, "max_grad_norm": 0.5},
            "network_settings": network,
            "max_steps": updates * buffer,
            "checkpoint_interval": max(updates // 3, 1) * buffer,  # these give Playfield's times
        }
        hardware = {"device": "cpu", "threads": CORES}
        document = {"game": game, "behaviors": {name: behavior}, "torch_settings": hardware}
        return cls(Subject(env, name, game["parameters"]), document, load_config(document))

    def sb3_settings(self) -> dict[str, Any]:
        game, ((name, behavior),) = self.config.game, self.config.behaviors.items()
        ppo, network = behavior.hyperparameters, behavior.network_settings
        with open_environment(self.subject.game, 1, game.parameters, game.sensing) as env:
            design = PolicyDesign(env.behaviors[name], network, shared_critic=True)
        (plan,) = design.encoders
        *hidden, (features, _) = layer_sizes(design.input_size + plan.size, network, 0)
        return {
            "games": game.count,
            "sensing": game.sensing.model_dump(),
            "convolutions": [(each.before[2], each.after[2], each.kernel, each.stride) for each in plan.layers],
            "dense": [(math.prod(plan.last), plan.size), *hidden],
            "features": features,
            "lstm": network.memory and network.memory.width,
            "activation": network.activation,
            "is_nature_cnn": self.document["behaviors"][name]["network_settings"] == _standard("car-racing")[2],
            "weights": design.weight_count,
            "log_std": math.log(network.initial_std),
            "steps": behavior.max_steps,
            "n_steps": ppo.buffer_size // game.count,
            "batch_size": ppo.batch_size,
            "n_epochs": ppo.num_epoch,
            "learning_rate": ppo.learning_rate,
            "max_grad_norm": ppo.max_grad_norm,
            "gamma": behavior.reward_signals.extrinsic.gamma,
            "gae_lambda": ppo.lambd,
            "ent_coef": ppo.beta,
            "vf_coef": ppo.value_weight,
            "clip_range": ppo.epsilon,
        }


def _from_preset(env: str, name: str) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
    """The game, the sizes of an update, and the network."""
    preset = load_config(presets()[env])
    behavior = preset.behavior(name)
    return (
        preset.game.model_dump(include={"count", "parameters", "sensing"}),
        behavior.hyperparameters.model_dump(include={"buffer_size", "batch_size", "num_epoch"}),
        behavior.network_settings.model_dump(exclude_defaults=True),
    )


def _standard(env: str) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
    network = {"vis_encode_type": "nature_cnn", "hidden_units": 512, "hidden_layers": [], "action_range": 1.0}
    return (
        {"count": 32, "parameters": {"size": 84} if env == "tower" else {}},
        {"buffer_size": 2048, "batch_size": 256, "num_epoch": 2},
        network | {"memory": {"memory_size": 256}} if env == "tower" else network,
    )


def measure(work: Work, options: argparse.Namespace, folder: Path) -> dict[str, Any]:
    config, settings, rows = folder / "config.yaml", work.sb3_settings(), {}
    config.write_text(yaml.safe_dump(work.document), encoding="utf-8")

    def playfield(*overrides: str) -> Trainer:
        return partial(train_playfield, work.subject, str(config), list(overrides), cap=_CAP)

    def sb3(threads: tuple[int, int], channels_last: bool = False) -> Trainer:
        own = settings | {"threads": threads[0], "game_threads": threads[1], "channels_last": channels_last}
        return partial(train_peer, "sb3", work.subject, own, cap=_CAP, script="train_sb3_pixels")

    def timed(name: str, train: Trainer, seed: int) -> dict[str, Any]:
        print(f"Training {name} with seed {seed}", file=sys.stderr, flush=True)
        run = train(seed, Path(tempfile.mkdtemp(dir=folder)))
        speed, memory = round(run.steps_per_second()), round(run.peak_megabytes)
        return {"seed": seed, "steps_per_second": speed, "peak_megabytes": memory}

    # Compiling would add to the first run's peak memory.
    playfield(f"max_steps={settings['games'] * settings['n_steps']}")(0, folder / "warm-up")
    precision = load_config(folder / "warm-up" / "run" / "configuration.yaml").torch_settings.precision
    tried = {
        threads: timed(f"sb3 on {threads} threads", sb3(threads), options.seeds[0])
        for threads in ([options.peer_threads] if options.peer_threads else SB3_THREADS)
    }
    fastest = max(tried, key=lambda threads: tried[threads]["steps_per_second"])
    trainers = {DEFAULT: playfield(), FP32: playfield("torch_settings.precision=fp32")}
    trainers |= {SB3: sb3(fastest), SB3_CHANNELS_LAST: sb3(fastest, channels_last=True)}
    for seed in options.seeds:  # by turns, so that a slow spell of the machine falls on everyone
        for name, train in trainers.items():
            is_done = name == SB3 and seed == options.seeds[0]
            rows.setdefault(name, []).append(tried[fastest] if is_done else timed(name, train, seed))
    return {
        "libraries": _summarise(rows, precision),
        "sb3_thread_speeds": [{"threads": own, "game_threads": game, **row} for (own, game), row in tried.items()],
        "sb3_settings": settings | {"threads": fastest[0], "game_threads": fastest[1]},
        "playfield_config": work.document,
    }


def _summarise(rows: dict[str, list[dict[str, Any]]], default_precision: str | None) -> dict[str, Any]:
    speeds = {name: statistics.median(run["steps_per_second"] for run in runs) for name, runs in rows.items()}
    return {
        name: {
            "precision": default_precision if name == DEFAULT else "fp32",
            "steps_per_second": speeds[name],
            "ratios": {peer: speeds[name] / speeds[peer] for peer in (SB3, SB3_CHANNELS_LAST)},
            "peak_megabytes": max(run["peak_megabytes"] for run in runs),
            "runs": runs,
        }
        for name, runs in rows.items()
    }


def print_results(case: str, results: dict[str, Any]) -> None:
    own = results["sb3_settings"]
    print(
        f"{case}: {own['weights']:,} weights, {own['games']} games x {own['n_steps']} steps, {own['n_epochs']} passes "
        f"in minibatches of {own['batch_size']}. sb3's threads: {own['threads']} for PyTorch, "
        f"{own['game_threads']} for the game.\n"
    )
    header = ("Library", "Precision", "Steps a second", f"Times {SB3}", f"Times {SB3_CHANNELS_LAST}", "Peak memory, MB")
    rows = []
    for name, each in results["libraries"].items():
        ratios = (f"{ratio:.2f}" for ratio in each["ratios"].values())
        rows.append((name, each["precision"], f"{each['steps_per_second']:,.0f}", *ratios, each["peak_megabytes"]))
    print_table(header, rows)


def parse_options() -> argparse.Namespace:
    def numbers(text: str) -> tuple[int, ...]:
        return tuple(int(number) for number in text.split(","))

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--case", choices=STEPS, help="all by default")
    parser.add_argument("--seeds", type=numbers, default=(1,), help="such as 1,2,3, for medians")
    parser.add_argument("--steps", type=int, help="the length of every run, rounded up to two or more whole updates")
    parser.add_argument("--peer-threads", type=numbers, help="PyTorch's and the game's, such as 2,1, to try no others")
    parser.add_argument("--json", type=Path, default=OUT / "pixels.json", help="where the details go")
    options = parser.parse_args()
    if options.peer_threads and (len(options.peer_threads) != 2 or min(options.peer_threads) < 1):
        parser.error("--peer-threads takes two positive numbers, such as 2,1")
    return options


def main() -> None:
    options, cases = parse_options(), {}
    versions = {"playfield": package_versions(), "sb3": package_versions(peer_python("sb3"))}
    if hasattr(os, "sched_setaffinity"):  # children inherit it; elsewhere only their threads are limited
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    for case in [options.case] if options.case else STEPS:
        with tempfile.TemporaryDirectory() as folder:
            cases[case] = measure(Work.of(case, options.steps or STEPS[case]), options, Path(folder))
        print_results(case, cases[case])
    write_json(options.json, {"versions": versions, "cases": cases})


if __name__ == "__main__":
    main()

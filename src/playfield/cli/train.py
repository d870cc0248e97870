"""`playfield train`."""

import argparse
import statistics
from typing import TYPE_CHECKING

from playfield.cli.arguments import (
    INTERRUPTED,
    Commands,
    add_parameters,
    add_run_options,
    number,
    parameters_of,
    seconds,
    whole,
)
from playfield.cli.unity import add_unity_options, as_flags, unity_options

if TYPE_CHECKING:
    from playfield.run.results import TrainedRun

_ENDINGS = {
    "max_steps": "Finished",
    "stop_at": "Reached the score",
    "time_limit": "Reached the time limit",
    "interrupted": "Stopped and saved",
    "editor_stopped": "The Editor left Play mode. Saved",
}


def add_command(commands: Commands) -> None:
    parser = commands.add_parser("train", help="train an agent", description="Train an agent into results/RUN-ID.")
    parser.set_defaults(run=run)
    add = parser.add_argument
    add(
        "target",
        nargs="?",
        metavar="TARGET",
        help="a preset (see `playfield list`), a YAML config, a GAME.py, or an ENV",
    )
    add("--env", help="a game, GAME.py, gym:ID, pettingzoo:MODULE or a Unity build (default: the Editor)")
    add_run_options(parser)
    seeding = parser.add_mutually_exclusive_group().add_argument
    seeding("--seed", type=int, metavar="N", help="the same seed gives the same run (default: a random one)")
    seeding("--seeds", type=seed_list, metavar="1,2,3", help="one run for each, called ID-seed1 and so on")
    add("--max-steps", type=whole, metavar="N", help="agent decisions to train for")
    add("--time-limit", type=seconds, metavar="S", help="stop and save after this many seconds of training")
    add("--stop-at", type=number, metavar="SCORE", help="stop at this mean reward, held-out if there is such a set")
    add_parameters(parser)
    add("--resume", action="store_true", help="continue the run, with the options it was started with")
    add("--initialize-from", metavar="ID", help="start from the weights of another run, or of a model file")
    add("--demo", metavar="FILE", help="for cloning and GAIL: a .demo file, a folder of them, or a Minari dataset")
    add("--torch-device", metavar="DEVICE", help="cpu, cuda or mps (default: the faster for the job)")
    add("--workers", type=whole, metavar="N", help="share the games and the updates between N processes")
    add("--address", metavar="HOST:PORT", help="run the workers in this Ray cluster (default: on this machine)")
    add("--video", metavar="FILE", help="afterwards, record an episode (.mp4, .gif or .webp)")
    add("--inference", action="store_true", help="play the run's latest model until stopped, learning nothing")
    add("--deterministic", action="store_true", help="the model takes the likeliest action, outside training")
    add("--curriculum", metavar="FILE", help="a curriculum file of ML-Agents up to 0.16")
    add("--sampler", metavar="FILE", help="a sampler file of ML-Agents up to 0.16")
    add("--debug", action="store_true", help="log more")
    add("--load", dest="resume", action="store_true", help=argparse.SUPPRESS)  # these four are in old tutorials
    add("--train", "--torch", "--tensorflow", action="store_true", help=argparse.SUPPRESS)
    add_unity_options(parser, restarts=True)


def seed_list(text: str) -> list[int]:
    return list(dict.fromkeys(whole(seed) for seed in text.split(",")))


def run(arguments: argparse.Namespace) -> int:
    from playfield.run.seeds import each_seed
    from playfield.run.training import train

    passed_on = (
        "env",
        "run_id",
        "results_dir",
        "max_steps",
        "time_limit",
        "stop_at",
        "resume",
        "force",
        "initialize_from",
        "demo",
        "inference",
        "curriculum",
        "sampler",
        "video",
        "workers",
        "address",
    )
    options = {name: getattr(arguments, name) for name in passed_on}
    keys = {
        "torch_settings.device": arguments.torch_device,
        "network_settings.deterministic": arguments.deterministic,
        "debug": arguments.debug,
    }
    settings = [*arguments.set, *(f"{key}={value}" for key, value in keys.items() if value)]
    options |= {"settings": settings, "parameters": parameters_of(arguments), "unity": unity_options(arguments)}
    target, seeds, runs = arguments.target, arguments.seeds, []
    for each in each_seed(seeds, target, **options) if seeds else [train(target, seed=arguments.seed, **options)]:
        runs.append(each)
        print(_summary(each, arguments), flush=True)
        if each.ending == "interrupted":
            return INTERRUPTED
    if len(runs) > 1:
        print(_across_seeds(runs))
    return 0


def _summary(run: TrainedRun, arguments: argparse.Namespace) -> str:
    is_training = not run.config.checkpoint_settings.inference
    speed = f" ({run.steps / run.seconds:,.0f} a second)" if run.steps else ""
    work = f"{run.steps:,} steps in {run.seconds:.1f} s{speed}"
    lines = ["", f"{_ENDINGS[run.ending]}: {work}. The run is in {run.folder}." if is_training else f"Played {work}."]
    if (waited := run.unity_seconds) is not None and run.steps:
        shares = (f"{part:.1f} s ({part / run.seconds:.0%})" for part in (waited, run.seconds - waited))
        lines.append("  Time: {} waiting for Unity, {} in the trainer".format(*shares))
    for name, (steps, _, reward) in run.progress.items():
        recent = "" if reward is None else f": recent {'training ' * is_training}reward {reward:.2f}"
        lines.append(f"  {name} at step {steps:,}{recent}")
    if run.test:
        lines += [str(run.test), *([f"Video: {run.test.video}"] if run.test.video else [])]
    return "\n".join([*lines, _next_steps(run, arguments)] if is_training else lines)


def _next_steps(run: TrainedRun, arguments: argparse.Namespace) -> str:
    from playfield.cli.console import next_steps
    from playfield.envs.catalog import UNITY

    saving = run.config.checkpoint_settings
    resume = ["playfield", "train", *filter(None, [arguments.target]), "--run-id", saving.run_id, "--resume"]
    resume += ["--results-dir", saving.results_dir] if saving.results_dir != "results" else []
    if run.ending == "max_steps":
        resume += ["--max-steps", str(2 * max(progress.max_steps for progress in run.progress.values()))]
        limits = [getattr(each.hyperparameters, "generations", None) for each in run.config.behaviors.values()]
        if generations := max(filter(None, limits), default=0):
            resume += ["--set", f"hyperparameters.generations={2 * generations}"]
    for flag in ("curriculum", "sampler", "workers", "address"):
        resume += [f"--{flag}", str(value)] if (value := getattr(arguments, flag)) else []
    if run.config.game.env == UNITY:
        build = ["--env", path] if (path := run.config.env_settings.env_path) else []
        resume += [*build, *as_flags(unity_options(arguments))]
        window = ["--width", "960", "--height", "540"] * bool(build)
        window += ["--env-args", *words] if (words := run.config.env_settings.env_args) else []
        watch = {"Watch it play": ["playfield", "eval", run.folder, *build, "--time-scale", "1", *window]}
    else:
        watch = {"Watch it play": ["playfield", "watch", run.folder]}
        watch["Make a video"] = ["playfield", "eval", run.folder, "--video", run.folder / "episode.mp4"]
    others = {"See its curves": ["tensorboard", "--logdir", saving.results_dir], "Train it more": resume}
    return next_steps({**(watch if run.has_model else {}), **others})


def _across_seeds(runs: list[TrainedRun]) -> str:
    lines = ["", f"Across {len(runs)} seeds:"]
    for name in runs[0].progress:
        rewards = [run.test.behaviors[name].reward_mean if run.test else run.progress[name].reward for run in runs]
        if known := [reward for reward in rewards if reward is not None]:
            each = ", ".join(f"{reward:.2f}" for reward in known)
            lines.append(
                f"  {name}: {'test' if runs[0].test else 'training'} reward {statistics.mean(known):.2f} ({each})"
            )
    return "\n".join(lines)

"""The flags that `train` and `eval` share with `mlagents-learn` for starting Unity."""

import argparse
from typing import Any

from playfield.cli.arguments import number

_NUMBERS = {
    "--num-envs": "copies of the build to run at once (default: 1)",
    "--num-areas": "training areas in each copy, for a scene with a Training Area Replicator (default: 1)",
    "--base-port": "the first copy's port (default: 5005); the Editor's is always 5004",
    "--timeout-wait": "seconds for which a build may be silent (default: 60)",
    "--width": "of the build's window (default: 84)",
    "--height": "of the build's window (default: 84)",
    "--quality-level": "Unity's graphics quality (default: 5)",
    "--target-frame-rate": "frames a second to aim for (default: -1, no limit)",
    "--capture-frame-rate": "frames in a second of game time (default: 60)",
}
_RESTARTS = {
    "--max-lifetime-restarts": "most restarts of a copy that fails (default: 10; -1 has no limit)",
    "--restarts-rate-limit-n": "most restarts in a period (default: 1; -1 has no limit)",
    "--restarts-rate-limit-period-s": "that period, in seconds (default: 60)",
}
_SWITCHES = {"--no-graphics": "run the build without drawing", "--no-graphics-monitor": "only the first copy draws"}
_OTHERS = ("--time-scale", "--listen", "--env-args")


def add_unity_options(parser: argparse.ArgumentParser, restarts: bool) -> None:
    add = parser.add_argument_group("Unity", "As for mlagents-learn. --resume doesn't remember these.").add_argument
    add("--time-scale", type=number, metavar="X", help="how much faster than real time it runs (default: 20)")
    for flag, meaning in (_NUMBERS | _RESTARTS if restarts else _NUMBERS).items():
        add(flag, type=int, metavar="N", help=meaning)
    for flag, meaning in _SWITCHES.items():
        add(flag, action="store_const", const=True, help=meaning)
    add("--listen", metavar="ADDRESS", help="let other machines connect, with no password (default: 127.0.0.1)")
    add("--env-args", nargs=argparse.REMAINDER, help="the rest of the line goes to the build")


def unity_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Those that were given."""
    names = (flag[2:].replace("-", "_") for flag in (*_NUMBERS, *_RESTARTS, *_SWITCHES, *_OTHERS))
    return {name: value for name in names if (value := getattr(arguments, name, None)) is not None}


def as_flags(options: dict[str, Any]) -> list[str]:
    """`unity_options` back as they are typed, with `--env-args` last."""
    words = []
    for name, value in options.items():
        values = [] if value is True else value if isinstance(value, list) else [value]
        words += [f"--{name.replace('_', '-')}", *(f"{each:g}" if isinstance(each, float) else each for each in values)]
    return list(map(str, words))

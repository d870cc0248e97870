"""What the commands' options have in common."""

import argparse
import math
from typing import Any

from playfield.spec.errors import suggest

type Commands = argparse._SubParsersAction[Any]

INTERRUPTED = 130  # the exit status after Ctrl+C


class Parser(argparse.ArgumentParser):
    """Suggests the nearest option, and leaves out the page of usage that would bury the message."""

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        namespace, unknown = super().parse_known_args(args, namespace)
        if unknown:
            word = unknown[0].partition("=")[0]
            hint = suggest(word, self._option_string_actions) if word.startswith("-") else ""
            self.error(f"unexpected '{unknown[0]}'. {hint if hint.endswith('?') else ''}".strip())
        return namespace, unknown

    def error(self, message: str) -> Any:
        self.exit(2, f"Error: {message}\nSee: {self.prog} --help\n")


def number(text: str) -> float:
    if not math.isfinite(value := float(text)):
        raise ValueError(text)
    return value


def seconds(text: str) -> float:
    if (value := number(text)) <= 0:
        raise argparse.ArgumentTypeError(f"must be more than 0, not {text}")
    return value


def whole(text: str) -> int:
    """Also as 2e6 or 2_000_000."""
    if (value := number(text)) < 0 or not value.is_integer():
        raise argparse.ArgumentTypeError(f"must be a whole number, not {text}")
    return int(value)


def add_run_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--run-id", metavar="ID", help="the run's name (default: one made up for you, numbered if it is taken)")
    add("--results-dir", metavar="DIR", help="where runs go (default: results)")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="change a config key, from a behavior down")
    add("--force", action="store_true", help="replace the run, which moves to .replaced in the results folder")


def add_parameters(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--param", action="append", default=[], metavar="NAME=VALUE", help="set a game parameter")


def parameters_of(arguments: argparse.Namespace) -> dict[str, Any]:
    from playfield.config.reading import parse_assignment

    return dict(map(parse_assignment, arguments.param))

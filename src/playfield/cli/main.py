"""The `playfield` program: parse, run a command, and turn failures into messages."""

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence
from contextlib import ExitStack

from playfield import __version__
from playfield.cli import check, clone, demo, evaluate, export, listing, new, report, sweep, tournament, train, viewer
from playfield.cli.arguments import INTERRUPTED, Parser
from playfield.spec.errors import PlayfieldError


def build_parser() -> argparse.ArgumentParser:
    parser = Parser(
        prog="playfield",
        description="Teach agents to play games in seconds on a laptop.",
        epilog="Start with: playfield train racer",
    )
    parser.add_argument("--version", action="version", version=f"playfield {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in (train, new, check, evaluate, viewer, report, tournament, sweep, demo, clone, export, listing):
        command.add_command(commands)
    parser.set_defaults(no_compile=False)
    for name in ("train", "eval", "watch", "play"):
        add = commands.choices[name].add_argument
        add("--no-compile", action="store_true", help="run the game as plain Python, for a debugger")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a name that the console can't show isn't worth a crash
    arguments = build_parser().parse_args(argv)
    if argv is None:
        gc.set_threshold(200_000, 50, 100)  # importing PyTorch spends a fifth of its time collecting nothing
    from playfield.run.progress import logging_to_stderr

    try:
        with logging_to_stderr(), ExitStack() as stack:
            if arguments.no_compile:
                from playfield.kit.compiling import uncompiled

                stack.enter_context(uncompiled())
            status = arguments.run(arguments) or 0
        print(end="", flush=True)  # now, so that a closed pipe is met here
        return status
    except BrokenPipeError:  # its reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or leaving would flush it again
        return 1
    except PlayfieldError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    except MemoryError:
        print("Error: out of memory. Lower game.count, buffer_size or the network's size.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        return INTERRUPTED
    finally:
        if argv is None:
            gc.freeze()  # nor need the interpreter sift it all again on the way out

"""`playfield watch` and `playfield play`."""

import argparse
from typing import Any

from playfield.cli.arguments import Commands, add_parameters, parameters_of, whole


def add_command(commands: Commands) -> None:
    watch = commands.add_parser(
        "watch",
        help="watch a model in the browser",
        description="Watch a model in the browser. With none, choose from the games and your runs.",
    )
    watch.set_defaults(run=run_watch)
    watch.add_argument("model", nargs="?", metavar="MODEL", help="as for eval, or a game or GAME.py for its own agent")
    watch.add_argument("--env", help="a game, GAME.py or gym:ID (default: the model's own)")
    watch.add_argument("--against", metavar="MODEL", help="watch a match, in which this model has the other side")
    watch.add_argument("--behavior", metavar="NAME", help="MODEL's side")
    watch.add_argument("--deterministic", action="store_true", help="take the likeliest action in place of a sample")

    play = commands.add_parser("play", help="play a game by keyboard", description="Play a game in the browser.")
    play.set_defaults(run=run_play)
    play.add_argument("game", metavar="GAME", help="a game, GAME.py or gym:ID")
    play.add_argument("--against", metavar="MODEL", help="your opponent, or your rival on the same level")
    play.add_argument("--behavior", metavar="NAME", help="your side")
    play.add_argument("--record", metavar="FILE.demo", help="save each episode that you finish")
    play.add_argument("--force", action="store_true", help="replace that file, if you keep any episode")

    for parser in (watch, play):
        add_parameters(parser)
        parser.add_argument("--seed", type=whole, default=0, metavar="N", help="of the first episode (default: 0)")
        parser.add_argument("--results-dir", default="results", metavar="DIR", help="where runs are (default: results)")
        parser.add_argument("--port", type=whole, metavar="N", help="default: 8642; if it is taken, any other")
        parser.add_argument("--no-open", action="store_true", help="print the address, and open no browser")


def run_watch(arguments: argparse.Namespace) -> None:
    from playfield.viewer.launching import watch

    watch(arguments.model, env=arguments.env, deterministic=arguments.deterministic, **_shared(arguments))


def run_play(arguments: argparse.Namespace) -> None:
    from playfield.cli.console import next_steps
    from playfield.viewer.launching import play

    if recorded := play(arguments.game, record=arguments.record, force=arguments.force, **_shared(arguments)):
        print(f"Recorded {recorded.episodes} episode{'s' * (recorded.episodes > 1)} in {recorded.path}.")
        print(next_steps({"Clone your play": ["playfield", "clone", recorded.path]}))
    elif arguments.record:
        print(f"{arguments.record} has no episode from this play.")


def _shared(arguments: argparse.Namespace) -> dict[str, Any]:
    options = {name: getattr(arguments, name) for name in ("against", "behavior", "seed", "results_dir")}
    port = {} if arguments.port is None else {"port": arguments.port}
    return options | port | {"parameters": parameters_of(arguments), "open_browser": not arguments.no_open}

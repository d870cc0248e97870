"""`playfield list`."""

import argparse
import json

from playfield.cli.arguments import Commands


def add_command(commands: Commands) -> None:
    parser = commands.add_parser("list", help="list the games, presets, runs and sweeps")
    parser.set_defaults(run=run)
    parser.add_argument("--results-dir", default="results", metavar="DIR", help="where runs are (default: results)")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(arguments: argparse.Namespace) -> None:
    from playfield.run.listing import list_all

    sections = list_all(arguments.results_dir)
    if arguments.json:
        print(json.dumps(sections))
        return
    width = max(len(name) for entries in sections.values() for name in entries)
    for title, entries in sections.items():
        print(
            title.capitalize(),
            *[f"  {name:<{width}}  {line}" for name, line in entries.items()] or ["  none"],
            sep="\n",
        )

"""`playfield new`."""

import argparse

from playfield.cli.arguments import Commands


def add_command(commands: Commands) -> None:
    description = "Write a small working game as NAME.py, and its training settings as NAME.yaml."
    parser = commands.add_parser("new", help="start a game of your own", description=description)
    parser.set_defaults(run=run)
    parser.add_argument("name", metavar="NAME", help="it may begin with folders, and nothing is overwritten")


def run(arguments: argparse.Namespace) -> None:
    from playfield.cli.console import next_steps
    from playfield.run.creating import new_game

    game, preset = new_game(arguments.name)
    print(f"Wrote {game}, a game to make your own, and {preset}, its training settings.")
    commands = {"Play it": "play", "Train an agent": "train", "Watch that": "watch", "After an edit": "check"}
    print(next_steps({purpose: ["playfield", command, game] for purpose, command in commands.items()}))

"""`playfield eval`."""

import argparse
import json
import sys
from contextlib import redirect_stdout

from playfield.cli.arguments import Commands, add_parameters, parameters_of, whole
from playfield.cli.unity import add_unity_options, unity_options


def add_command(commands: Commands) -> None:
    parser = commands.add_parser("eval", help="score a model", description="Score a model on levels it never saw.")
    parser.set_defaults(run=run)
    add = parser.add_argument
    add("model", metavar="MODEL", help="a run, a .safetensors or .onnx file, pretrained:PRESET, scripted or random")
    add("--env", help="a game, GAME.py, gym:ID, pettingzoo:MODULE, a Unity build or unity (default: its own)")
    add("--episodes", type=whole, default=100, metavar="N", help="default: 100")
    add("--seed", type=whole, default=0, metavar="N", help="default: 0")
    add_parameters(parser)
    add("--against", metavar="MODEL", help="play a match, in which this model has the other side")
    add("--behavior", metavar="NAME", help="MODEL's side in that match, if the sides are unlike")
    add("--deterministic", action="store_true", help="take the likeliest action in place of a sample")
    add("--video", metavar="FILE", help="record an episode (.mp4, .gif or .webp)")
    add("--csv", metavar="FILE", help="write a row for each episode")
    add("--json", action="store_true", help="print the result as one JSON object")
    add_unity_options(parser, restarts=False)


def run(arguments: argparse.Namespace) -> None:
    from playfield.run.evaluation import evaluate

    names = ("env", "episodes", "seed", "against", "behavior", "deterministic", "video", "csv")
    options = {name: getattr(arguments, name) for name in names}
    with redirect_stdout(sys.stderr):  # an environment may print, and the result must stand alone
        evaluation = evaluate(
            arguments.model, parameters=parameters_of(arguments), unity=unity_options(arguments), **options
        )
    print(json.dumps(evaluation.as_data()) if arguments.json else evaluation)
    for written in filter(None, (arguments.csv, arguments.video)):
        print(f"Wrote {written}", file=sys.stderr)

"""`playfield export`."""

import argparse

from playfield.cli.arguments import Commands


def add_command(commands: Commands) -> None:
    parser = commands.add_parser(
        "export", help="write a model as ONNX, for Unity", description="Write a model as an ONNX file for Unity."
    )
    parser.set_defaults(run=run)
    add = parser.add_argument
    add("model", metavar="MODEL", help="a run's folder, a model file or pretrained:PRESET")
    add("--output", metavar="FILE", help="default: RUN/BEHAVIOR.onnx, or beside a model file")
    add("--behavior", metavar="NAME", help="only this one of a run's behaviors")


def run(arguments: argparse.Namespace) -> None:
    from playfield.run.exporting import export

    for path in export(arguments.model, arguments.output, arguments.behavior):
        print(f"Wrote {path}")

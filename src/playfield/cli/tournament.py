"""`playfield tournament`."""

import argparse
import json
import sys
from typing import TYPE_CHECKING

from playfield.cli.arguments import Commands, add_parameters, parameters_of, whole

if TYPE_CHECKING:
    from playfield.run.tournaments import Tournament


def add_command(commands: Commands) -> None:
    parser = commands.add_parser(
        "tournament",
        help="have a run's checkpoints play each other",
        description="Have a run's kept checkpoints play each other, and show their win rates and ratings.",
    )
    parser.set_defaults(run=run)
    add = parser.add_argument
    add("folder", metavar="RUN", help="a run's folder or id")
    add("--env", help="default: the run's own")
    add("--episodes", type=whole, default=100, metavar="N", help="for each pair (default: 100)")
    add("--seed", type=whole, default=0, metavar="N", help="default: 0")
    add_parameters(parser)
    add("--checkpoints", type=whole, default=11, metavar="N", help="the most of each side, spread evenly (default: 11)")
    add("--picture", metavar="FILE", help="draw the result (.png or .svg)")
    add("--results-dir", default="results", metavar="DIR", help="where an id is looked up (default: results)")
    add("--json", action="store_true", help="print the result as one JSON object")


def run(arguments: argparse.Namespace) -> None:
    from playfield.run.tournaments import tournament

    names = ("env", "episodes", "seed", "checkpoints", "picture", "results_dir")
    options = {name: getattr(arguments, name) for name in names}
    result = tournament(arguments.folder, parameters=parameters_of(arguments), **options)
    print(json.dumps(result.as_data()) if arguments.json else describe(result))
    if arguments.picture:
        print(f"Wrote {arguments.picture}", file=sys.stderr)


def describe(result: Tournament) -> str:
    from playfield.run.stored import short_count

    ratings = {checkpoint: f"{rating:.0f}" for checkpoint, rating in result.ratings.items()}
    table = [["", *(short_count(column.steps) for column in result.columns), "Rating"]]
    for row, rates in zip(result.rows, result.win_rates, strict=True):
        cells = ("-" if row == column else f"{rate:.0%}" for column, rate in zip(result.columns, rates, strict=True))
        table.append([short_count(row.steps), *cells, ratings[row]])
    if not result.is_round_robin:
        table.append(["Rating", *(ratings[column] for column in result.columns)])
    return "\n".join([result.summary, "", *(" ".join(f"{cell:>6}" for cell in line) for line in table)])

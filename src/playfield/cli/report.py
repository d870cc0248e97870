"""`playfield report`."""

import argparse
import sys
from contextlib import redirect_stdout

from playfield.cli.arguments import Commands, whole


def add_command(commands: Commands) -> None:
    parser = commands.add_parser(
        "report",
        help="write one web page about some runs",
        description="Write one web page with learning curves, evaluations, tournaments and clips.",
    )
    parser.set_defaults(run=run)
    add = parser.add_argument
    add("runs", nargs="+", metavar="RUN", help="a run's folder or id, the id of --seeds, a folder of runs, or a sweep")
    add("-o", "--output", default="report.html", metavar="FILE", help="default: report.html")
    add("--env", help="the game or gym:ID for runs that name none, such as clones")
    add("--episodes", type=whole, default=100, metavar="N", help="in each evaluation and match (default: 100)")
    add("--seed", type=whole, default=0, metavar="N", help="default: 0")
    add("--no-clips", dest="clips", action="store_false", help="for a smaller page, made sooner")
    add("--results-dir", default="results", metavar="DIR", help="where ids are looked up (default: results)")


def run(arguments: argparse.Namespace) -> None:
    from playfield.run.reports.findings import report

    options = {name: getattr(arguments, name) for name in ("output", "env", "episodes", "seed", "clips", "results_dir")}
    with redirect_stdout(sys.stderr):  # an environment may print
        result = report(arguments.runs, **options)
    print(f"Wrote {result.path}")

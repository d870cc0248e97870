"""`playfield sweep`."""

import argparse
from typing import TYPE_CHECKING

from playfield.cli.arguments import INTERRUPTED, Commands, add_parameters, number, parameters_of, seconds, whole

if TYPE_CHECKING:
    from playfield.run.sweeps.sweeping import Sweep


def add_command(commands: Commands) -> None:
    parser = commands.add_parser(
        "sweep",
        help="search for better settings",
        description="Search for better settings, test the best on fresh seeds, and write the winner as a config.",
        epilog="Example: playfield sweep racer --vary learning_rate=1e-3..1e-2:log --vary num_epoch=1..3",
    )
    parser.set_defaults(run=run)
    add = parser.add_argument
    add("target", metavar="TARGET", help="as for train; with --resume, also a sweep's folder")
    add("--env", help="a game, GAME.py, gym:ID or pettingzoo:MODULE")
    add("--vary", action="append", default=[], metavar="KEY=VALUES", help="LOW..HIGH, LOW..HIGH:log or A,B,C")
    add("--space", metavar="FILE", help="the same as YAML (default: the main keys, around the config's values)")
    add("--stop-at", type=number, metavar="SCORE", help="aim at the time to this validation score, not at the score")
    add("--trials", type=whole, metavar="N", help="in all (default: 30, or as many as fit in --time-limit)")
    add("--time-limit", type=seconds, metavar="S", help="end the search in time to finish after about this long")
    add("--finalists", type=whole, metavar="N", help="the best trials, which are trained again (default: 3)")
    add("--final-seeds", type=whole, metavar="N", help="fresh seeds for each, and for the original (default: 5)")
    add("--seed", type=whole, metavar="N", help="of the search and its trials (default: a random one)")
    add("--cores", type=whole, metavar="N", help="for each trial (default: 1)")
    add("--address", metavar="HOST:PORT", help="run the trials in this Ray cluster (default: on this machine)")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="change a config key, in every trial")
    add_parameters(parser)
    add("--run-id", metavar="ID", help="the sweep's name (default: TARGET-sweep, numbered if it is taken)")
    add("--results-dir", default="results", metavar="DIR", help="where sweeps go (default: results)")
    add("--resume", action="store_true", help="continue the sweep, with more --trials if you like")


def run(arguments: argparse.Namespace) -> int:
    from playfield.cli.console import next_steps
    from playfield.run.sweeps import wording
    from playfield.run.sweeps.sweeping import sweep

    given = vars(arguments)
    options = {name: given[name] for name in given.keys() - {"run", "no_compile", "set", "param"}}
    result = sweep(**options, settings=arguments.set, parameters=parameters_of(arguments))
    resume = ["playfield", "sweep", result.folder, "--resume"]
    resume += ["--address", arguments.address] if arguments.address else []
    report = {"See the trials": ["playfield", "report", result.folder]}
    if not result.winner:
        print(f"\nStopped and saved. {wording.verdict(result.record)}")
        print(next_steps({"Go on": resume, **report}))
        return INTERRUPTED
    train = ["playfield", "train", result.winner, "--run-id", f"{result.folder.name}-winner"]
    more = [*resume, "--trials", 2 * len(result.record.trials)]
    print(_summary(result), next_steps({"Train the best": train, **report, "Search more": more}), sep="\n")
    return 0


def _summary(result: Sweep) -> str:
    from playfield.config.explaining import counted
    from playfield.run.sweeps import wording

    record = result.record
    seeds = counted(record.final_seeds, "fresh seed")
    lines = ["", f"On {seeds}, {wording.aim(record)} (interquartile mean, 95% interval):"]
    for each in result.standings:
        figures = f"{wording.amount(each.estimate.mean, record):>9}  {wording.interval(each, record):<20}"
        lines.append(f"  {each.name:<10}{figures}  {wording.changes(record.original | each.changes, record)}")
    return "\n".join([*lines, f"{wording.verdict(record)} The config is {result.winner}."])

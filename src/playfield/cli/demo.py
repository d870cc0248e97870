"""`playfield demo record`, `info`, `trim`, `merge` and `convert`."""

import argparse
import json
import sys
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, Any

from playfield.cli.arguments import Commands, add_parameters, number, parameters_of, whole

if TYPE_CHECKING:
    from playfield.run.demos import DemoInfo

_DEMO_HELP = "a .demo file, a Minari dataset's folder, or minari:ID"
_OUTPUT_HELP = "a .demo file, or a Minari dataset: minari:NAME-v0, or a folder NAME-v0"


def add_command(commands: Commands) -> None:
    demo = commands.add_parser("demo", help="record, describe and edit .demo files and Minari datasets")
    actions = demo.add_subparsers(title="commands", metavar="COMMAND", required=True)

    record = actions.add_parser("record", help="record a model or the scripted player, on training levels")
    record.set_defaults(run=run_record)
    add = record.add_argument
    add("model", metavar="MODEL", help="a run's folder, a model file, `pretrained:NAME`, `scripted` or `random`")
    add("--env", help="a game, a game's file or gym:ID (default: the model's own)")
    add("--episodes", type=whole, default=65, metavar="N", help="default: 65")
    add("--seed", type=whole, default=0, metavar="N", help="default: 0")
    add(
        "--noise",
        type=number,
        metavar="P",
        help="chance of a random action (default: the game's for `scripted`, else 0)",
    )
    add_parameters(record)
    add("--deterministic", action="store_true", help="take the likeliest action in place of a sample")
    add("--behavior", metavar="NAME", help="the one to record, where there are several")

    info = actions.add_parser("info", help="say what is in a file or a dataset")
    info.set_defaults(run=run_info)
    info.add_argument("demo", metavar="DEMO", help=_DEMO_HELP)
    info.add_argument("--json", action="store_true", help="print one JSON object")

    trim = actions.add_parser("trim", help="keep some of a file's episodes")
    trim.set_defaults(run=run_trim)
    add = trim.add_argument
    add("demo", metavar="DEMO", help=_DEMO_HELP)
    add("--episodes", type=span, default=slice(None), metavar="A:B", help="from A up to but not B, counted from 0")
    add("--min-reward", type=number, metavar="R", help="only episodes that earned at least this")
    add("--finished", action="store_true", help="only episodes that were recorded to their end")

    merge = actions.add_parser("merge", help="join files into one")
    merge.set_defaults(run=run_merge)
    merge.add_argument("demos", nargs="+", metavar="DEMO", help=_DEMO_HELP)

    convert = actions.add_parser("convert", help="write a .demo file as a Minari dataset, or the reverse")
    convert.set_defaults(run=run_convert)
    add = convert.add_argument
    add("demo", metavar="DEMO", help=_DEMO_HELP)
    add("--env", help="where it was recorded, for that environment's spaces and sensors")
    add_parameters(convert)
    add("--behavior", metavar="NAME", help="the one that was recorded, where there are several")

    for parser in (info, trim, merge, convert):
        parser.add_argument(
            "--pairing",
            choices=("lagged", "aligned"),
            help="whether an observation's action is in the next record or in its own (default: work it out)",
        )
    for parser in (record, trim, merge, convert):
        parser.add_argument("-o", "--output", required=True, metavar="DEMO", help=_OUTPUT_HELP)
        parser.add_argument("--force", action="store_true", help="replace it if it exists")


def span(text: str) -> slice:
    start, colon, stop = text.partition(":")
    if not colon:
        raise argparse.ArgumentTypeError(f"must be a range such as 10:20, 10: or :20, not {text}")
    return slice(whole(start) if start else None, whole(stop) if stop else None)


def run_record(arguments: argparse.Namespace) -> None:
    from playfield.run.demos import record_demo

    options = _take(arguments, "model", "output", "env", "episodes", "seed", "noise", "deterministic", "behavior")
    with redirect_stdout(sys.stderr):  # an environment may print
        info = record_demo(parameters=parameters_of(arguments), force=arguments.force, **options)
    print(f"Wrote {describe(info)}")


def run_info(arguments: argparse.Namespace) -> None:
    from playfield.run.demos import demo_info

    info = demo_info(**_take(arguments, "demo", "pairing"))
    print(json.dumps(info.as_data()) if arguments.json else describe(info))


def run_trim(arguments: argparse.Namespace) -> None:
    from playfield.run.demos import trim_demo

    info = trim_demo(**_take(arguments, "demo", "output", "episodes", "min_reward", "finished", "pairing", "force"))
    print(f"Wrote {describe(info)}")


def run_merge(arguments: argparse.Namespace) -> None:
    from playfield.run.demos import merge_demos

    print(f"Wrote {describe(merge_demos(**_take(arguments, 'demos', 'output', 'pairing', 'force')))}")


def run_convert(arguments: argparse.Namespace) -> None:
    from playfield.run.demos import convert_demo

    options = _take(arguments, "demo", "output", "env", "behavior", "pairing", "force")
    with redirect_stdout(sys.stderr):
        info = convert_demo(parameters=parameters_of(arguments), **options)
    print(f"Wrote {describe(info)}")


def describe(info: DemoInfo) -> str:
    from playfield.formats.demos import PAIRINGS

    lines = {
        "behavior": info.behavior,
        "records": f"{info.records:,} ({info.steps:,} with an action)",
        "episodes": f"{info.episodes:,} ({info.finished:,} finished)",
        "mean reward": "no episode is finished" if info.reward_mean is None else f"{info.reward_mean:.2f}",
        "pairing": f"{info.pairing}: {PAIRINGS[info.pairing]}",
        **{f"sensor {i}": f"{s.kind} {list(s.shape)} {s.name}".rstrip() for i, s in enumerate(info.spec.sensors)},
        "actions": f"{info.spec.actions}{', with masks' if info.masked else ''}",
    }
    return "\n".join([info.path, *(f"  {what:<12} {text}" for what, text in lines.items())])


def _take(arguments: argparse.Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in names}

"""`playfield check`."""

import argparse
import json
import sys
from typing import TYPE_CHECKING

from playfield.cli.arguments import Commands, add_parameters, parameters_of

if TYPE_CHECKING:
    from playfield.run.checking import Checked

_LAYOUTS = {
    "modern": "is in ML-Agents' current layout.",
    "0.17": "is in the layout of ML-Agents 0.17 and 0.18. It trains as it is, and --modern converts it.",
    "flat": "is in the flat layout of ML-Agents up to 0.16. It trains as it is, and --modern converts it.\n"
    "A step is one agent's decision. Up to 0.13 it was the whole scene's, so an older max_steps may be too small.",
}


def add_command(commands: Commands) -> None:
    parser = commands.add_parser(
        "check",
        help="explain a config or a game, and its problems",
        description="Explain a config, or play a game, and list its problems. The exit status is 1 if it has errors.",
    )
    parser.set_defaults(run=run)
    add = parser.add_argument
    add("config", metavar="TARGET", help="a YAML config in any of ML-Agents' layouts, a preset, or a game's file")
    add("--game", action="store_true", help="also play and check the game that the config or preset names")
    add_parameters(parser)
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="change a config key, from a behavior down")
    add("--curriculum", metavar="FILE", help="the separate curriculum file, or folder, of ML-Agents up to 0.16")
    add("--sampler", metavar="FILE", help="the separate sampler file of ML-Agents up to 0.16")
    output = parser.add_mutually_exclusive_group().add_argument
    output("--json", action="store_true", help="print one JSON object, with the resolved config")
    output("--modern", action="store_true", help="print the config as YAML in the current layout")


def run(arguments: argparse.Namespace) -> int:
    from playfield.run.checking import check

    checked = check(
        arguments.config,
        arguments.set,
        parameters=parameters_of(arguments),
        game=arguments.game,
        curriculum=arguments.curriculum,
        sampler=arguments.sampler,
    )
    if arguments.json:
        print(json.dumps(checked.as_data()))
    elif arguments.modern:
        print(checked.modern or "", end="")
        print(_problems(checked), file=sys.stderr)
    else:
        print("\n\n".join([*_explanation(checked), _problems(checked)]))
    return 0 if checked.ok else 1


def _explanation(checked: Checked) -> list[str]:
    is_config = not any(heading.startswith("Game ") for heading in checked.explanation)
    paragraphs = [f"{checked.source} {_LAYOUTS[checked.layout]}"] if checked.ok and checked.layout and is_config else []
    for heading, topics in checked.explanation.items():
        width = max(map(len, ["self-play", *topics]))
        rows = (f"  {'' if i else topic:<{width}}  {line}" for topic in topics for i, line in enumerate(topics[topic]))
        paragraphs.append("\n".join([heading, *rows]))
    return paragraphs


def _problems(checked: Checked) -> str:
    from playfield.config.explaining import counted

    kinds = {"error": checked.errors, "warning": checked.warnings}
    lines = [f"{kind.title()}: {message}" for kind, messages in kinds.items() for message in messages]
    total = " and ".join(counted(len(messages), kind) for kind, messages in kinds.items() if messages)
    return "\n".join([*lines, f"{total or 'No problems'}."])

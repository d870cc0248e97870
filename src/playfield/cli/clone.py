"""`playfield clone`."""

import argparse
import json

from playfield.cli.arguments import INTERRUPTED, Commands, add_run_options, whole


def add_command(commands: Commands) -> None:
    description = "Learn a policy from demonstrations, with no environment running."
    parser = commands.add_parser("clone", help="learn from demonstrations alone", description=description)
    parser.set_defaults(run=run)
    add = parser.add_argument
    add("demos", nargs="+", metavar="DEMO", help="a .demo file, a folder of them, a Minari dataset or minari:ID")
    add("--config", metavar="FILE", help="a YAML config, a preset or a game's file, for the network and the optimiser")
    add_run_options(parser)
    add("--seed", type=whole, metavar="N", help="the same seed gives the same run (default: a random one)")
    add(
        "--epochs",
        type=whole,
        metavar="N",
        help="passes over the demonstrations (default: 20, or more for a short one)",
    )
    add("--json", action="store_true", help="print the result as one JSON object")


def run(arguments: argparse.Namespace) -> int:
    from playfield.cli.console import next_steps
    from playfield.envs.catalog import is_compiled, is_own, load_game
    from playfield.envs.trust import is_trusted
    from playfield.run.cloning import clone

    options = {name: getattr(arguments, name) for name in ("config", "run_id", "seed", "epochs", "force")}
    cloned = clone(arguments.demos, results_dir=arguments.results_dir or "results", settings=arguments.set, **options)
    fit, env = cloned.held_out, cloned.config.game.env or "ENV"
    if arguments.json:
        held_out = {"steps": cloned.held_out_steps, **fit._asdict()}
        print(json.dumps({"run": str(cloned.folder), "behavior": cloned.behavior, "held_out": held_out}))
    else:
        print(f"\nCloned {cloned.behavior} from {cloned.training_steps:,} steps. The run is in {cloned.folder}.")
        print(f"On {cloned.held_out_steps:,} held-out steps:")
        if fit.accuracy:
            print("  accuracy by branch:", ", ".join(f"{share:.1%}" for share in fit.accuracy))
        if fit.error:
            print("  root-mean-square error by continuous action:", ", ".join(f"{error:.3f}" for error in fit.error))
        can_open = is_compiled(env) and (not is_own(env) or is_trusted(env))
        is_one_side = can_open and len(load_game(env, {}).behaviors()) > 1
        opponent = ["--against", "scripted"] if is_one_side else []
        steps = {
            "Score it": ["playfield", "eval", cloned.folder, "--env", env, *opponent],
            "Improve on it": ["playfield", "train", env, "--initialize-from", cloned.folder],
        }
        print(next_steps(steps))
    return INTERRUPTED if cloned.interrupted else 0

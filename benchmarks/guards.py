"""What the guards in a user's game cost, in steps a second on one thread, and how fast it runs uncompiled.

    python benchmarks/guards.py examples/juggler.py examples/sumo.py

Times are the processor's, so they hold up beside other work.
"""

import argparse

import numpy as np
from reporting import print_table

from playfield.envs.catalog import load_game, name_of
from playfield.kit.batch import GameBatch
from playfield.kit.compiling import uncompiled
from playfield.run.game_checks.playing import speed


def measure(file: str) -> list[str]:
    game = load_game(name_of(file), {})
    guarded, bare = GameBatch(game, 1024), GameBatch(game, 1024)
    bare.advance.is_guarded = False
    with uncompiled():
        plain = GameBatch(game, 64)
    with_guards, without = np.median([(speed(guarded), speed(bare)) for _ in range(5)], axis=0)
    return [file, f"{without:,.0f}", f"{with_guards:,.0f}", f"{with_guards / without:.0%}", f"{speed(plain):,.0f}"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("games", nargs="+", metavar="GAME.py")
    rows = list(map(measure, parser.parse_args().games))
    print_table(["Game", "Without guards", "With guards", "Share", "Uncompiled"], rows)

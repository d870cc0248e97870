"""A stand-in for a Unity player: a gRPC client that serves any `Environment` as Unity's C# package would.

`make_build` writes a build for `--env`, and `python -m stand_in SCENE --mlagents-port N` plays the Editor's part.
`python -m stand_in --help` lists the scenes and options.
"""

import os
import sys
from pathlib import Path

from stand_in.log import read_log, reward_per_decision

__all__ = ["CONFIGS", "editor_command", "make_build", "read_log", "reward_per_decision"]

CONFIGS = Path(__file__).resolve().parent / "configs"  # SCENE.yaml, for `busy` and each task

_LAUNCHER = """\
import os, sys
os.environ["OPENBLAS_NUM_THREADS"] = "1"
sys.path.insert(0, {tests!r})
from stand_in.__main__ import main
main({arguments!r} + sys.argv[1:])
"""


def make_build(folder, scene, *options):
    """`<folder>/Game.x86_64`. Options from `--env-args` come after these, and overrule them."""
    program = Path(folder).resolve() / "Game.x86_64"
    program.with_name("Game_Data").mkdir(parents=True, exist_ok=True)
    program.write_text(f"#!{sys.executable}\n{_launcher(scene, *options)}", encoding="utf-8")
    program.chmod(0o755)
    return program


def editor_command(scene, port, *options):
    """For `subprocess.Popen`: `python -m stand_in`, with no need of PYTHONPATH."""
    return [sys.executable, "-c", _launcher(scene, "--mlagents-port", port, *options)]


def _launcher(*arguments):
    return _LAUNCHER.format(tests=os.fspath(Path(__file__).resolve().parents[1]), arguments=list(map(str, arguments)))

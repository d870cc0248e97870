"""The commands that a command suggests when it has finished."""

import shlex
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path


def next_steps(commands: Mapping[str, Sequence[object]]) -> str:
    """Commands to copy into this system's shell, each after what it is for."""
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    lines = (f"  {what:<15} {join([_program(str(name)), *map(str, rest)])}" for what, (name, *rest) in commands.items())
    return "\n".join(["Next:", *lines])


def _program(name: str) -> str:
    """How to call one of this environment's programs, which is off the PATH when it wasn't activated."""
    path = Path(sys.executable).with_name(name)
    if shutil.which(name) or not shutil.which(str(path)):
        return name
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)

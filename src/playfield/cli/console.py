"""Progress and messages, on standard error: live on a terminal, and plain lines when piped."""

import logging
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from playfield.run.session import Progress

_is_plain = ContextVar("is_plain", default=False)


class _StderrHandler(logging.Handler):
    """Looks up `sys.stderr` for each line, since the live display replaces it."""

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):  # the terminal has been closed, and the run has yet to be saved
            print(f"[{record.levelname}] {record.getMessage()}", file=sys.stderr, flush=True)


@contextmanager
def logging_to_stderr() -> Iterator[None]:
    logger, handler = logging.getLogger("playfield"), _StderrHandler()
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(handler)


@contextmanager
def plain_progress() -> Iterator[None]:
    """Live bars would paint over a debugger's prompt."""
    token = _is_plain.set(True)
    try:
        yield
    finally:
        _is_plain.reset(token)


@contextmanager
def progress_display() -> Iterator[Callable[[Mapping[str, "Progress"]], None]]:
    """On a terminal, a bar for each behavior stands in for the periodic summaries."""
    if _is_plain.get() or not sys.stderr.isatty():
        yield lambda progress: None
        return
    from rich import progress as rich
    from rich.console import Console

    from playfield.run.journal import SUMMARY_LOGGER

    bars = rich.Progress(
        rich.TextColumn("{task.description}", style="bold", markup=False),
        rich.BarColumn(bar_width=None),
        rich.TextColumn("{task.completed:,} steps  {task.fields[speed]}  {task.fields[reward]}"),
        rich.TimeRemainingColumn(elapsed_when_finished=True),
        console=Console(stderr=True),
        auto_refresh=False,
        redirect_stdout=False,
        expand=True,
    )
    tasks: dict[str, rich.Task] = {}

    def show(progress: Mapping[str, "Progress"]) -> None:
        bars.start()
        for name, (steps, max_steps, reward) in progress.items():
            if name not in tasks:
                bars.add_task(name, total=max_steps, completed=steps, speed="", reward="")
                tasks[name] = bars.tasks[-1]
            if steps < tasks[name].completed:  # a second stage has begun
                bars.reset(tasks[name].id, total=max_steps)
            speed = f"{tasks[name].speed:,.0f}/s" if tasks[name].speed else ""
            bars.update(
                tasks[name].id, completed=steps, speed=speed, reward="" if reward is None else f"reward {reward:.1f}"
            )
        bars.refresh()

    logging.getLogger(SUMMARY_LOGGER).setLevel(logging.WARNING)
    try:
        yield show
    finally:
        logging.getLogger(SUMMARY_LOGGER).setLevel(logging.NOTSET)
        if tasks:
            bars.stop()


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

"""Progress and messages: a bar on a terminal or in a notebook, and plain lines anywhere else."""

import html
import logging
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import NamedTuple

SUMMARY_LOGGER = "playfield.summaries"


class Progress(NamedTuple):
    steps: int
    max_steps: int
    reward: float | None  # the mean of the last 100 training episodes


Listener = Callable[[dict[str, Progress]], None]


class _Printer(logging.Handler):
    """Looks up the stream for each line, since the live display replaces it. A notebook would paint stderr red."""

    def emit(self, record: logging.LogRecord) -> None:
        stream = sys.stdout if record.levelno < logging.WARNING and _in_notebook() else sys.stderr
        with suppress(OSError):  # the terminal has been closed, and the run has yet to be saved
            print(f"[{record.levelname}] {record.getMessage()}", file=stream, flush=True)


@contextmanager
def logging_to_stderr() -> Iterator[None]:
    logger, handler = logging.getLogger("playfield"), _Printer()
    logger.addHandler(handler)
    try:
        with logging_at(logger.level or logging.INFO):
            yield
    finally:
        logger.removeHandler(handler)


@contextmanager
def logging_at(level: int) -> Iterator[None]:
    logger = logging.getLogger("playfield")
    before = logger.level
    logger.setLevel(level)
    try:
        yield
    finally:
        logger.setLevel(before)


def showing_messages(wanted: bool = True) -> AbstractContextManager[None]:
    """Print what the `playfield` logger says, unless the program has set logging up for itself."""
    return logging_to_stderr() if wanted and not logging.getLogger("playfield").hasHandlers() else nullcontext()


@contextmanager
def progress_display(wanted: bool = True) -> Iterator[Listener]:
    """Where it can be drawn, a bar for each behavior stands in for the periodic summaries."""
    from playfield.kit.compiling import is_debugging  # a bar would paint over the debugger's prompt

    if not wanted or is_debugging() or not (_in_notebook() or sys.stderr.isatty()):
        yield lambda progress: None
        return
    summaries, silence = logging.getLogger(SUMMARY_LOGGER), lambda record: False
    summaries.addFilter(silence)
    try:
        with nullcontext(_notebook_bars()) if _in_notebook() else _terminal_bars() as show:
            yield show
    finally:
        summaries.removeFilter(silence)


def _in_notebook() -> bool:
    return "ipykernel" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")


def _notebook_bars() -> Listener:
    """Plain HTML, which needs no widgets and stays in the saved notebook."""
    handle, first = None, dict[str, tuple[float, int]]()

    def line(name: str, own: Progress) -> str:
        if name not in first or own.steps < first[name][1]:
            first[name] = time.perf_counter(), own.steps
        began, steps = first[name]
        speed = f", {(own.steps - steps) / (time.perf_counter() - began):,.0f}/s" if own.steps > steps else ""
        reward = "" if own.reward is None else f", reward {own.reward:.1f}"
        bar = f'<progress value="{own.steps}" max="{own.max_steps}"></progress>'
        return f"<div><b>{html.escape(name)}</b> {bar} {own.steps:,} steps{speed}{reward}</div>"

    def show(progress: Mapping[str, Progress]) -> None:
        nonlocal handle
        content = {"text/html": "".join(line(name, own) for name, own in progress.items())}
        if handle:
            handle.update(content, raw=True)
        else:
            handle = sys.modules["IPython"].display.display(content, raw=True, display_id=True)

    return show


@contextmanager
def _terminal_bars() -> Iterator[Listener]:
    from rich import progress as rich
    from rich.console import Console

    bars = rich.Progress(
        rich.TextColumn("{task.description}", style="bold", markup=False),
        rich.BarColumn(bar_width=None),
        rich.TextColumn("{task.completed:,} steps  {task.fields[speed]}  {task.fields[reward]}"),
        rich.TimeRemainingColumn(elapsed_when_finished=True),
        console=Console(stderr=True),
        auto_refresh=False,
        redirect_stdout=sys.stdout.isatty(),  # so that what a callback prints goes above the bars
        expand=True,
    )
    tasks: dict[str, rich.Task] = {}

    def show(progress: Mapping[str, Progress]) -> None:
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

    try:
        yield show
    finally:
        if tasks:
            bars.stop()

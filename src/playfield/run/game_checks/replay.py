"""Run again, as plain Python, what compiled code got wrong, to find the line that did it."""

import contextlib
import copy
import io
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from playfield.kit import loops
from playfield.kit.batch import GameBatch
from playfield.kit.mistakes import Place, first_line_that
from playfield.kit.plain import plain
from playfield.spec.steps import Array


def plain_twin(batch: GameBatch) -> GameBatch:
    """A copy with buffers of its own, whose steps run as plain Python and take no pictures."""
    twin = copy.copy(batch)
    twin.buffers, twin.cameras, twin.threads = loops.Buffers(*(each.copy() for each in batch.buffers)), None, 1
    twin.advance = copy.copy(batch.advance)
    twin.advance.is_plain = True
    return twin


def line_in_step(
    batch: GameBatch, states: Array, statuses: Array, instance: int, happened: Callable[[loops.Buffers], Any]
) -> Place | None:
    """Of an instance's step from these `states` and `statuses`, with the actions that the batch still holds."""
    twin = plain_twin(batch)
    twin.buffers.states[:], twin.buffers.statuses[:], twin.buffers.frames[:] = states, statuses, 0.0
    with quietly():
        return first_line_that(lambda: happened(twin.buffers), lambda: twin.play(slice(instance, instance + 1), True))


def line_in_call(function: Callable[..., Any], arguments: tuple[Any, ...], happened: Callable[[], Any]) -> Place | None:
    with quietly():
        return first_line_that(happened, lambda: function(*plain(arguments)))


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    """The game has printed all this once already."""
    with contextlib.redirect_stdout(io.StringIO()), np.errstate(all="ignore"):
        yield

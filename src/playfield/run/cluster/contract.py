"""What any run knows of workers, without importing Ray."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Protocol, runtime_checkable

from playfield.spec.errors import PlayfieldError


class WorkerError(PlayfieldError):
    """It didn't touch the run's own copy of the weights, which can be saved and resumed."""


@runtime_checkable
class Distant(Protocol):
    """An arena whose games are played by workers."""

    def muster(self, stack: ExitStack, interrupted: Callable[[], bool]) -> None:
        """Start them. They leave when `stack` closes."""

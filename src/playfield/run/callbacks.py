"""Tell a user's function how training goes, and let it stop the run."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from playfield.learn.trainer import Trainer
from playfield.nets.policy import Policy

Kind = Literal["update", "summary", "held_out"]


@dataclass(frozen=True)
class Event:
    """What a callback hears, between two steps of the games."""

    kind: Kind
    behavior: str
    steps: int
    reward: float | None  # the mean of the last 100 training episodes, or for `held_out` that of the set
    statistics: Mapping[str, float] = field(repr=False)  # by TensorBoard tag
    policy: Policy = field(repr=False)  # the one that is training, not a copy
    stop: Callable[[], None] = field(repr=False)  # ends the run, which is saved as usual


Callback = Callable[[Event], object]


class Herald:
    """Keeps back a callback's exception, so that the run can stop and be saved whole before it is raised."""

    def __init__(self, callback: Callback | None = None) -> None:
        self._callback = callback
        self.wants_to_stop = False
        self.error: BaseException | None = None

    @property
    def is_heard(self) -> bool:
        return self._callback is not None and self.error is None

    def tell(
        self, kind: Kind, behavior: str, trainer: Trainer, reward: float | None, statistics: Mapping[str, float]
    ) -> None:
        if self._callback is None or self.error:
            return
        try:
            self._callback(Event(kind, behavior, trainer.steps, reward, statistics, trainer.policy, self._stop))
        except BaseException as error:  # also `sys.exit`, and an interrupt
            self.error, self.wants_to_stop = error, True

    def _stop(self) -> None:
        self.wants_to_stop = True

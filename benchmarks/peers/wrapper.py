"""The observation wrapper that a peer's user would write. The judge applies the same one."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from playfield.spec.behavior import BehaviorSpec

_CLIP = 10  # VecNormalize's default
_VARIANCE_FLOOR = 1e-8


@dataclass
class ObservationWrapper:
    """Works on flat observations, which end with the last sensor's `stack` frames of `frame` values."""

    treatment: str  # raw, centred or standardised: by running statistics, like VecNormalize's but cheaper
    frame: int
    stack: int
    last_sensor_only: bool
    frame_changes: bool  # each older frame becomes its difference from the next
    log_unit: float  # unless 0, those frames are appended on a signed log scale, which is linear below this
    mean: np.ndarray | float = 0.0
    variance: np.ndarray | float = 1.0
    updates: int = 0

    @classmethod
    def of(cls, spec: BehaviorSpec, settings: dict[str, Any]) -> ObservationWrapper:
        last = spec.sensors[-1]
        features = (settings.get(name, 0) for name in ("last_sensor_only", "frame_changes", "log_unit"))
        return cls(settings["observations"], last.size // last.stack, last.stack, *features)

    def apply(self, raw: np.ndarray) -> np.ndarray:
        """A new array, unless there is nothing to do."""
        values = self._features(raw)
        if self.treatment == "raw":
            return values
        values = values - self.mean
        if self.treatment == "standardised":
            values *= (self.variance + _VARIANCE_FLOOR) ** -0.5
            values.clip(-_CLIP, _CLIP, out=values)
        return values

    def update(self, raw: np.ndarray) -> None:
        if self.treatment == "raw":
            return
        self.updates += 1
        values, share = self._features(raw), 1 / self.updates
        drift = values.mean(axis=0) - self.mean
        self.mean += share * drift
        self.variance += share * (values.var(axis=0) + (1 - share) * drift**2 - self.variance)

    def _features(self, raw: np.ndarray) -> np.ndarray:
        oldest = -self.stack * self.frame
        values = raw[:, oldest:] if self.last_sensor_only else raw
        if self.frame_changes and self.stack > 1:
            values = values.copy()
            values[:, oldest : -self.frame] -= raw[:, oldest + self.frame :]
        if self.log_unit:
            frames = values[:, oldest:]
            values = np.hstack([values, np.copysign(np.log1p(np.abs(frames) / self.log_unit), frames)])
        return values

"""What an agent senses and what it can do."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np


@dataclass(frozen=True)
class Sensor:
    """One observation of a behavior.

    A `vector` is float32 [n], an `image` uint8 [height, width, channels], and a `set` float32 [entities, features],
    padded with rows of zeros. `shape` is what the agent receives: `stack` frames joined on the last axis, oldest first.
    """

    name: str
    shape: tuple[int, ...]
    kind: Literal["vector", "image", "set"] = "vector"
    stack: int = 1
    low: float = -math.inf
    high: float = math.inf

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def dtype(self) -> type[np.uint8] | type[np.float32]:
        return np.uint8 if self.kind == "image" else np.float32


@dataclass(frozen=True)
class ActionSpec:
    """`continuous` values in [-1, 1], and one choice from each of the `branches`."""

    continuous: int = 0
    branches: tuple[int, ...] = ()

    @property
    def parts(self) -> int:
        """How many numbers an action is."""
        return self.continuous + len(self.branches)

    def __str__(self) -> str:
        return f"{self.continuous} continuous, branches {list(self.branches)}"


@dataclass(frozen=True)
class BehaviorSpec:
    """What all the agents of one behavior have in common. One policy serves them."""

    sensors: tuple[Sensor, ...]
    actions: ActionSpec

"""What an agent senses and what it can do."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from playfield.spec.errors import PlayfieldError


@dataclass(frozen=True)
class Sensor:
    """One observation of a behavior.

    A `vector` is float32 [n], an `image` uint8 [height, width, channels], and a `set` float32 [entities, features],
    padded with rows of zeros. `shape` is what the agent receives: `stack` frames joined on the last axis, oldest first.
    A `table` is float32 [rows, columns] with each value in a fixed place, so a network reads it as a vector.
    An image that `is_raw` is float32 instead, with 1 in place of 255, and may hold any values.
    """

    name: str
    shape: tuple[int, ...]
    kind: Literal["vector", "image", "set", "table"] = "vector"
    stack: int = 1
    low: float = -math.inf
    high: float = math.inf
    is_goal: bool = False  # it says what the task is, and may shape the network's last layer
    is_raw: bool = False

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def dtype(self) -> type[np.uint8] | type[np.float32]:
        return np.uint8 if self.kind == "image" and not self.is_raw else np.float32

    @property
    def white(self) -> int:
        """The value that Unity would give a network as 1."""
        return 255 if self.dtype is np.uint8 else 1

    def converted(self, values: NDArray[Any]) -> NDArray[Any]:
        """An image as this sensor would give it, whether it came raw or not."""
        if values.dtype == np.uint8:
            return values / np.float32(255) if self.is_raw else values
        return (values.clip(0, 1) * 255).round().astype(np.uint8) if self.dtype is np.uint8 else values


@dataclass(frozen=True)
class ActionSpec:
    """`continuous` values in [-1, 1], and one choice from each of the `branches`."""

    continuous: int = 0
    branches: tuple[int, ...] = ()

    @property
    def parts(self) -> int:
        """How many numbers an action is."""
        return self.continuous + len(self.branches)

    def for_each_continuous(self, setting: float | list[float], name: str) -> NDArray[np.float32]:
        """A setting that is one number, or a list. Without continuous actions any will do, so presets suit both."""
        if self.continuous and np.shape(setting) not in ((), (self.continuous,)):
            raise PlayfieldError(f"{name} must be one number, or one for each of {self.continuous} continuous actions.")
        return np.resize(setting, self.continuous).astype(np.float32)

    def __str__(self) -> str:
        return f"{self.continuous} continuous, branches {list(self.branches)}"


@dataclass(frozen=True)
class BehaviorSpec:
    """What all the agents of one behavior have in common. One policy serves them."""

    sensors: tuple[Sensor, ...]
    actions: ActionSpec

"""A behavior's sensors and actions as Gymnasium's spaces.

Vector sensors are joined into one array. With others it is a dictionary: `vector`, `image`, `image_2`, `set`.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from playfield.spec.behavior import ActionSpec, BehaviorSpec
from playfield.spec.steps import Array


def observation_keys(spec: BehaviorSpec) -> dict[str, list[int]]:
    """The sensors that make up each part of an observation."""
    keys: dict[str, list[int]] = {}
    seen = Counter[str]()
    for index, sensor in enumerate(spec.sensors):
        seen[sensor.kind] += sensor.kind != "vector"
        keys.setdefault(f"{sensor.kind}_{seen[sensor.kind]}" if seen[sensor.kind] > 1 else sensor.kind, []).append(
            index
        )
    return keys


def observation_space(spec: BehaviorSpec) -> spaces.Space[Any]:
    parts: dict[str, spaces.Space[Any]] = {}
    for key, indices in observation_keys(spec).items():
        sensors = [spec.sensors[index] for index in indices]
        if sensors[0].dtype is np.uint8:
            parts[key] = spaces.Box(0, 255, sensors[0].shape, np.uint8)
        else:
            bounds = [[np.full(each.shape, end, np.float32) for end in (each.low, each.high)] for each in sensors]
            parts[key] = spaces.Box(*np.concatenate(bounds, axis=1))
    return spaces.Dict(parts) if len(parts) > 1 else parts.popitem()[1]


def observation_at(row: int, observations: Sequence[Array], keys: dict[str, list[int]]) -> Any:
    """A copy of one agent's, out of a batch for each sensor."""
    parts = {key: np.concatenate([observations[index][row] for index in indices]) for key, indices in keys.items()}
    return parts if len(parts) > 1 else parts.popitem()[1]


def joined(observations: Sequence[Array], spec: BehaviorSpec) -> Any:
    """A batch for each sensor, as a batch of the observation space."""
    keys = observation_keys(spec)
    parts = {key: np.concatenate([observations[index] for index in indices], 1) for key, indices in keys.items()}
    return parts if len(parts) > 1 else parts.popitem()[1]


def separated(batch: Any, spec: BehaviorSpec) -> tuple[Array, ...]:
    """The reverse of `joined`."""
    keys, sensed = observation_keys(spec), dict[int, Array]()
    for key, indices in keys.items():
        edges = np.cumsum([spec.sensors[index].shape[0] for index in indices[:-1]], dtype=np.int64)
        sensed.update(zip(indices, np.split(batch[key] if len(keys) > 1 else batch, edges, 1), strict=True))
    return tuple(sensed[index] for index in sorted(sensed))


def action_space(spec: ActionSpec) -> spaces.Space[Any]:
    parts: list[spaces.Space[Any]] = [spaces.Box(-1, 1, (spec.continuous,))] if spec.continuous else []
    parts += [spaces.MultiDiscrete(list(spec.branches))] if spec.branches else []
    return spaces.Tuple(parts) if len(parts) > 1 else parts[0]

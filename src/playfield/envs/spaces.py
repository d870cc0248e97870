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

_LOW, _HIGH = np.array(-1, np.float32), np.array(1, np.float32)  # NumPy converts plain numbers on every call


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


def action_space(spec: ActionSpec) -> spaces.Space[Any]:
    parts: list[spaces.Space[Any]] = [spaces.Box(-1, 1, (spec.continuous,))] if spec.continuous else []
    parts += [spaces.MultiDiscrete(list(spec.branches))] if spec.branches else []
    return spaces.Tuple(parts) if len(parts) > 1 else parts[0]


def write_action(actions: Any, spec: ActionSpec, space: spaces.Space[Any], target: Array) -> None:
    """Into `target`, [..., parts]. Continuous ones are clipped, and any other outside the space is refused."""
    actions = np.concatenate(actions, axis=-1) if spec.continuous and spec.branches else np.asarray(actions)
    if actions.shape != target.shape:
        raise ValueError(f"Expected the shape {target.shape} for actions in {space}, got {actions.shape}.")
    # Counting is several times quicker than `all` for a few values.
    if actions.dtype.kind not in "fiub" or np.count_nonzero(np.isfinite(actions)) < actions.size:
        raise ValueError(f"Actions in {space} must be finite numbers, got {actions}.")
    if spec.branches:
        choices = actions[..., spec.continuous :]
        if not _are_choices(choices, spec.branches):
            raise ValueError(f"An action is outside {space}.")
        target[..., spec.continuous :] = choices
        actions, target = actions[..., : spec.continuous], target[..., : spec.continuous]
    if spec.continuous:
        np.maximum(np.minimum(actions, _HIGH), _LOW, out=target)  # and this than `clip`


def _are_choices(actions: Array, branches: tuple[int, ...]) -> bool:
    if actions.dtype.kind == "f" and (actions != np.floor(actions)).any():
        return False
    return actions.min() >= 0 and all(actions[..., branch].max() < size for branch, size in enumerate(branches))

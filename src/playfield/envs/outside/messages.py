"""Steps and actions as plain tuples and bytes, which pickle ten times faster than arrays in dataclasses."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from playfield.spec.steps import Actions, AgentBatch, Array, Decisions, Endings, Step

Packed = tuple[str, tuple[int, ...], bytes]  # an array
Columns = dict[str | int, Any]  # a batch's arrays, by the field's name or the sensor's number
PackedSteps = dict[str, tuple[Columns, Columns | None]]

_FIELDS = "agents", "rewards", "teams", "groups", "masks", "truncated", "outcomes"


def pack_actions(actions: Actions, rows: slice) -> tuple[Packed, Packed]:
    return _pack(actions.continuous[rows]), _pack(actions.discrete[rows])


def unpack_actions(packed: Mapping[str, tuple[Packed, Packed]]) -> dict[str, Actions]:
    return {name: Actions(_unpack(continuous), _unpack(discrete)) for name, (continuous, discrete) in packed.items()}


def pack_steps(steps: Mapping[str, Step]) -> PackedSteps:
    return {name: (_packed(asking), _packed(ending) if ending else None) for name, (asking, ending) in steps.items()}


def join_steps(own: Mapping[str, Step], others: Sequence[PackedSteps]) -> dict[str, Step]:
    """One shard's steps, followed by those that workers sent."""
    joined = {}
    for name, (decisions, endings) in own.items():
        deciding = [_columns(decisions), *(_unpacked(each[name][0]) for each in others)]
        ending = [_columns(endings)] if endings else []
        ending += [_unpacked(sent) for each in others if (sent := each[name][1])]
        _fill_in_masks(deciding)
        joined[name] = Step(_joined(Decisions, deciding), _joined(Endings, ending) if ending else None)
    return joined


def count_decisions(steps: PackedSteps) -> dict[str, int]:
    return {name: decisions["agents"][1][0] for name, (decisions, _) in steps.items()}


def _pack(values: Array) -> Packed:
    return values.dtype.char, values.shape, values.tobytes()


def _unpack(packed: Packed) -> Array:
    return np.ndarray(packed[1], packed[0], packed[2])


def _columns(batch: AgentBatch) -> Columns:
    columns: Columns = {name: values for name in _FIELDS if (values := getattr(batch, name, None)) is not None}
    columns.update(enumerate(batch.observations))
    return columns


def _packed(batch: AgentBatch) -> Columns:
    return {key: _pack(values) for key, values in _columns(batch).items()}


def _unpacked(columns: Columns) -> Columns:
    return {key: _unpack(packed) for key, packed in columns.items()}


def _fill_in_masks(parts: Sequence[Columns]) -> None:
    """A shard has none until one of its copies gives one."""
    for choices in {part["masks"].shape[1] for part in parts if "masks" in part}:
        for part in parts:
            if "masks" not in part:
                part["masks"] = np.ones((len(part["agents"]), choices), np.bool_)


def _joined[Batch: AgentBatch](kind: type[Batch], parts: Sequence[Columns]) -> Batch:
    columns: dict[Any, Any] = {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
    observations = tuple([columns.pop(key) for key in parts[0] if isinstance(key, int)])
    return kind(observations=observations, **columns)

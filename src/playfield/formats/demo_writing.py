"""Write .demo files in the form that Unity's recorder does now."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from playfield.formats import demo_layout as layout
from playfield.formats import messages
from playfield.formats.files import replacing
from playfield.formats.messages import prefixed
from playfield.formats.observations import ObservationReader, describe_sensor, fill
from playfield.spec.demonstration import Demonstration
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Array


def write_demo(path: Path, demonstration: Demonstration) -> None:
    """Replace `path` in one step. A demonstration that is over the reader's limits is refused."""
    try:
        if not 0 < len(demonstration) <= layout.MAX_RECORDS:
            raise ValueError(f"it must have from 1 to {layout.MAX_RECORDS:,} records, not {len(demonstration):,}")
        layout.require_few_sensors(len(demonstration.spec.sensors))
        layout.require_within_limits(demonstration.spec, len(demonstration), layout.MAX_BYTES)
        with replacing(path) as temporary, temporary.open("wb") as file:
            file.write(_meta(demonstration).ljust(layout.META_SLOT, b"\0") + _brain(demonstration))
            for record in _records(demonstration):
                file.write(prefixed(record))
                if len(record) > layout.MAX_RECORD_BYTES or file.tell() > layout.MAX_BYTES:
                    raise ValueError("it would be too large to read back")
            layout.require_within_limits(demonstration.spec, len(demonstration), file.tell())
    except ValueError as error:
        raise PlayfieldError(f"Can't write {path}: {error}.") from error


def _meta(demonstration: Demonstration) -> bytes:
    meta = messages.DemonstrationMeta(
        api_version=layout.API_VERSION,
        name=demonstration.name[: layout.META_SLOT],
        records=len(demonstration),
        episodes=demonstration.episode_count,
        mean_reward=demonstration.reward_mean(),
    )
    while meta.ByteSize() >= layout.META_SLOT:
        meta.name = meta.name[:-1]
    return prefixed(meta.SerializeToString())


def _brain(demonstration: Demonstration) -> bytes:
    sensors, actions = demonstration.spec.sensors, demonstration.spec.actions
    brain = messages.BrainParameters(
        brain_name=demonstration.name,
        action_spec={
            "continuous": actions.continuous,
            "branch_count": len(actions.branches),
            "branches": actions.branches,
        },
        sensor_settings=[{"stack": sensor.stack, "low": sensor.low, "high": sensor.high} for sensor in sensors],
    )
    return prefixed(brain.SerializeToString())


def _records(demonstration: Demonstration) -> Iterator[bytes]:
    """A record holds the action that led to its observation, and what came of that action."""

    def lagged(values: Array) -> Array:
        return np.roll(values, 1, axis=0)  # the zeros of an episode's last row go to the next one's first

    rewards, actions = lagged(demonstration.rewards), demonstration.actions
    continuous, discrete = lagged(actions.continuous), lagged(actions.discrete)
    done, cut_short = lagged(demonstration.terminal | demonstration.truncated), lagged(demonstration.truncated)
    record = messages.AgentInfoActionPair()
    info, action = record.agent_info, record.action
    info.observations.extend(map(describe_sensor, demonstration.spec.sensors))
    for observation in info.observations:
        ObservationReader(observation)  # which raises if it is over a limit
    columns = list(zip(info.observations, demonstration.observations, strict=True))
    for row in range(len(demonstration)):
        # A new id is all that shows where an unfinished episode stops.
        info.id, info.reward = demonstration.episodes.item(row) + 1, rewards.item(row)
        info.done, info.max_step_reached = done.item(row), cut_short.item(row)
        if demonstration.masks is not None:
            info.forbidden[:] = (~demonstration.masks[row]).tolist()
        for observation, values in columns:
            fill(observation, values[row])
        action.continuous[:], action.discrete[:] = continuous[row].tolist(), discrete[row].tolist()
        yield record.SerializeToString()

"""Write .demo files in the form that Unity's recorder does now."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from playfield.formats import demo_layout as layout
from playfield.formats import messages
from playfield.formats.files import replacing
from playfield.formats.messages import prefixed
from playfield.formats.observations import ObservationReader, describe_sensor, fill
from playfield.spec.behavior import BehaviorSpec
from playfield.spec.demonstration import Demonstration
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Array


def write_demo(path: Path, demonstration: Demonstration) -> None:
    """Replace `path` in one step. A demonstration that is over the reader's limits is refused."""
    name = demonstration.name
    try:
        if not 0 < len(demonstration) <= layout.MAX_RECORDS:
            raise ValueError(f"it must have from 1 to {layout.MAX_RECORDS:,} records, not {len(demonstration):,}")
        layout.require_few_sensors(len(demonstration.spec.sensors))
        layout.require_within_limits(demonstration.spec, len(demonstration), layout.MAX_BYTES)
        with replacing(path) as temporary, temporary.open("wb") as file:
            meta = meta_slot(name, len(demonstration), demonstration.episode_count, demonstration.reward_mean())
            file.write(meta + brain_header(name, demonstration.spec))
            for record in _records(demonstration):
                file.write(prefixed(record))
                if len(record) > layout.MAX_RECORD_BYTES or file.tell() > layout.MAX_BYTES:
                    raise ValueError("it would be too large to read back")
            layout.require_within_limits(demonstration.spec, len(demonstration), file.tell())
    except ValueError as error:
        raise PlayfieldError(f"Can't write {path}: {error}.") from error


def meta_slot(name: str, records: int, episodes: int, mean_reward: float | None) -> bytes:
    meta = messages.DemonstrationMeta(
        api_version=layout.API_VERSION,
        name=name[: layout.META_SLOT],
        records=records,
        episodes=episodes,
        mean_reward=mean_reward,
    )
    while meta.ByteSize() >= layout.META_SLOT:
        meta.name = meta.name[:-1]
    return prefixed(meta.SerializeToString()).ljust(layout.META_SLOT, b"\0")


def brain_header(name: str, spec: BehaviorSpec) -> bytes:
    sensors, actions = spec.sensors, spec.actions
    brain = messages.BrainParameters(
        brain_name=name,
        action_spec={
            "continuous": actions.continuous,
            "branch_count": len(actions.branches),
            "branches": actions.branches,
        },
        sensor_settings=[{"stack": sensor.stack, "low": sensor.low, "high": sensor.high} for sensor in sensors],
    )
    return prefixed(brain.SerializeToString())


class RecordEncoder:
    """A record holds the action that led to its observation, and what came of that action."""

    def __init__(self, spec: BehaviorSpec) -> None:
        self._record = messages.AgentInfoActionPair()
        self._record.agent_info.observations.extend(map(describe_sensor, spec.sensors))
        for observation in self._record.agent_info.observations:
            ObservationReader(observation)  # which raises if it is over a limit

    def encode(
        self,
        episode: int,
        observations: Iterable[Array],
        masks: Array | None,
        last_action: tuple[Array, Array],
        reward: float,
        done: bool,
        cut_short: bool,
    ) -> bytes:
        info, action = self._record.agent_info, self._record.action
        # A new id is all that shows where an unfinished episode stops.
        info.id, info.reward, info.done, info.max_step_reached = episode + 1, reward, done, cut_short
        if masks is not None:
            info.forbidden[:] = (~masks).tolist()
        for observation, values in zip(info.observations, observations, strict=True):
            fill(observation, values)
        action.continuous[:], action.discrete[:] = last_action[0].tolist(), last_action[1].tolist()
        return self._record.SerializeToString()


def _records(demonstration: Demonstration) -> Iterator[bytes]:
    def lagged(values: Array) -> Array:
        return np.roll(values, 1, axis=0)  # the zeros of an episode's last row go to the next one's first

    rewards, actions = lagged(demonstration.rewards), demonstration.actions
    continuous, discrete = lagged(actions.continuous), lagged(actions.discrete)
    done, cut_short = lagged(demonstration.terminal | demonstration.truncated), lagged(demonstration.truncated)
    encoder, masks = RecordEncoder(demonstration.spec), demonstration.masks
    for row in range(len(demonstration)):
        yield encoder.encode(
            demonstration.episodes.item(row),
            [values[row] for values in demonstration.observations],
            None if masks is None else masks[row],
            (continuous[row], discrete[row]),
            rewards.item(row),
            done.item(row),
            cut_short.item(row),
        )

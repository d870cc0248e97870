"""Read ML-Agents' .demo files, old and new."""

import logging
import mmap
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from google.protobuf.message import DecodeError

from playfield.formats import demo_layout as layout
from playfield.formats import messages
from playfield.formats.messages import Message, prefixed_span
from playfield.formats.observations import ObservationReader
from playfield.spec.behavior import BehaviorSpec, Sensor
from playfield.spec.demonstration import Demonstration, join
from playfield.spec.errors import PlayfieldError, suggest
from playfield.spec.steps import Actions, Array

logger = logging.getLogger("playfield")

Pairing = Literal["lagged", "aligned"]
PAIRINGS: dict[Pairing, str] = {
    "lagged": "each observation's action is in the next record",
    "aligned": "each observation's action is in the same record",
}


class DemoFile(NamedTuple):
    demonstration: Demonstration
    pairing: Pairing


def read_demos(path: Path, pairing: Pairing | None = None) -> Demonstration:
    """A file, or every .demo file in a folder. Each one's `pairing` is worked out, unless it is given."""
    paths, parts = demo_paths(path), []
    for each in paths:
        demonstration, found = read_demo_file(each, pairing)
        logger.info(f"Read {len(demonstration):,} records from {each} as {found}: {PAIRINGS[found]}.")
        parts.append(demonstration)
    return join(parts, [str(each) for each in paths])


def demo_paths(path: Path) -> list[Path]:
    if not (paths := sorted(filter(Path.is_file, path.glob("*.demo"))) if path.is_dir() else [path]):
        raise PlayfieldError(f"There are no .demo files in {path}.")
    return paths


def read_demo_file(path: Path, pairing: Pairing | None = None) -> DemoFile:
    if pairing is not None and pairing not in PAIRINGS:
        raise PlayfieldError(f"There is no pairing called '{pairing}'. {suggest(pairing, PAIRINGS)}")
    with _mapped(path) as data:
        brain, spans = _survey(data, path)
        records = _Records(brain, _parse_first(data[spans[0] : spans[1]]))
        layout.require_within_limits(records.spec, len(spans) // 2, len(data))
        for number, (start, stop) in enumerate(zip(spans[::2], spans[1::2], strict=True), 1):
            try:
                records.add(messages.AgentInfoActionPair.FromString(data[start:stop]))
            except (DecodeError, ValueError) as error:
                cause = "the bytes are corrupt" if isinstance(error, DecodeError) else error
                raise ValueError(f"in record {number:,}, {cause}") from error
        pairing = pairing or records.likely_pairing()
        demonstration = records.paired(brain.brain_name.partition("?team=")[0] or path.stem, pairing, path)
    if not any(part.any() for part in demonstration.actions):
        logger.warning(
            f"Every action in {path} is zero, so it can only teach doing nothing. "
            "In Unity, check that the agent's Heuristic() was in control and wrote into the action buffers."
        )
    return DemoFile(demonstration, pairing)


@contextmanager
def _mapped(path: Path) -> Iterator[mmap.mmap]:
    """The file's bytes, read only as they are needed. Also words a ValueError about them for the user."""
    try:
        if (size := path.stat().st_size) > layout.MAX_BYTES:
            raise ValueError(f"it is over the limit of {layout.MAX_BYTES // layout.MEBIBYTE:,} MiB")
        if not size:
            raise ValueError("the file is empty")
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            yield data
    except OSError as error:
        raise PlayfieldError(f"Can't read {path}: {error.strerror or error}.") from error
    except ValueError as error:
        raise PlayfieldError(f"Can't read {path}: {error}.") from error


def _survey(data: mmap.mmap, path: Path) -> tuple[Message, array[int]]:
    """The BrainParameters, and where each record starts and stops. Nothing is allocated on the header's word."""
    if data[:23] == b"version https://git-lfs":
        raise ValueError("it is a Git LFS pointer. Fetch the recording with `git lfs pull`")
    meta_bytes = data[slice(*_header_span(data, 0, layout.META_SLOT))]
    start, stop = _header_span(data, layout.META_SLOT, layout.MAX_RECORD_BYTES)
    try:
        meta = messages.DemonstrationMeta.FromString(meta_bytes)
        brain = messages.BrainParameters.FromString(data[start:stop])
    except DecodeError as error:
        raise ValueError("it is not a demonstration, or its header is corrupt") from error
    if not 0 <= meta.api_version <= layout.API_VERSION:
        raise ValueError(f"its format is version {meta.api_version}, and Playfield reads up to {layout.API_VERSION}")

    # Unity fills in the count when recording stops, and leaves a stray copy of that message at the end.
    end = len(data) - len(meta_bytes) * (not meta.records and data[-len(meta_bytes) :] == meta_bytes)
    spans = array("q")
    while stop < end and (not meta.records or len(spans) < 2 * meta.records):
        start, stop = prefixed_span(data, stop)
        if stop > end:
            break
        if not 0 < stop - start <= layout.MAX_RECORD_BYTES:
            limit = layout.MAX_RECORD_BYTES // layout.MEBIBYTE
            raise ValueError(f"record {len(spans) // 2 + 1:,} is " + (f"over {limit} MiB" if stop > start else "blank"))
        if len(spans) == 2 * layout.MAX_RECORDS:
            raise ValueError(f"it is over the limit of {layout.MAX_RECORDS:,} records")
        spans.extend((start, stop))

    count = len(spans) // 2
    if meta.records not in (0, count):
        raise ValueError(f"it is truncated or corrupt, with {count:,} of the {meta.records:,} records that it declares")
    if not count:
        raise ValueError("the recording is empty")
    if not meta.records:
        logger.warning(f"{path} was never closed by its recorder. Reading the {count:,} whole records in it.")
    elif end - stop > layout.META_SLOT:
        logger.warning(f"Ignoring {end - stop:,} bytes in {path}, after the {count:,} records that it declares.")
    return brain, spans


def _header_span(data: mmap.mmap, offset: int, room: int) -> tuple[int, int]:
    start, stop = prefixed_span(data, offset)
    if not start < stop <= min(offset + room, len(data)):
        raise ValueError("it is not a demonstration, or its header is truncated or corrupt")
    return start, stop


def _parse_first(record: bytes) -> Message:
    try:
        info = messages.AgentInfoActionPair.FromString(record).agent_info
    except DecodeError:
        info = None
    if info is not None and info.observations:
        return info
    try:
        is_from_2019 = bool(messages.Agent2019.FromString(record).id)
    except DecodeError:
        is_from_2019 = False
    if is_from_2019:
        raise ValueError("it has the 2019 layout, which ML-Agents itself no longer reads. Record it again")
    raise ValueError("record 1 is corrupt, or has no observations")


def _with_settings(sensors: list[Sensor], settings: list[Message]) -> tuple[Sensor, ...]:
    if len(settings) != len(sensors):
        return tuple(sensors)
    pairs = list(zip(sensors, settings, strict=True))
    if not all(own.stack > 0 and sensor.shape[-1] % own.stack == 0 and own.low <= own.high for sensor, own in pairs):
        raise ValueError("its sensors' settings are corrupt")
    return tuple(replace(sensor, stack=own.stack, low=own.low, high=own.high) for sensor, own in pairs)


class _Records:
    """Columns that grow a record at a time, with no Python object kept for any of them."""

    def __init__(self, brain: Message, first: Message) -> None:
        layout.require_few_sensors(len(first.observations))
        self._readers = [ObservationReader(observation) for observation in first.observations]
        actions = messages.action_spec_of(brain)
        self.spec = BehaviorSpec(_with_settings([r.sensor for r in self._readers], brain.sensor_settings), actions)
        self._action_width, self._choices = actions.parts, sum(actions.branches)
        self._observations = [bytearray() for _ in self._readers]
        self._agents, self._rewards, self._actions = array("i"), array("f"), array("f")
        self._done, self._cut_short, self._forbidden = bytearray(), bytearray(), bytearray()
        self._last_action: Message = None

    def add(self, record: Message) -> None:
        info = record.agent_info
        if len(observations := info.observations) != len(self._readers):
            raise ValueError(f"there are {len(observations)} observations, and not {len(self._readers)}")
        for index, reader in enumerate(self._readers):
            self._observations[index] += reader.read(observations[index])
        self._last_action = action = record.action
        values = action.continuous[:] + action.discrete[:] or action.old_actions[:] or [0] * self._action_width
        if len(values) != self._action_width:
            raise ValueError(f"the action has {len(values)} values, and not {self._action_width}")
        self._actions.fromlist(values)
        self._agents.append(info.id)
        self._rewards.append(info.reward)
        self._done.append(info.done)
        self._cut_short.append(info.max_step_reached)
        forbidden = info.forbidden
        self._forbidden += bytes(forbidden[:] if len(forbidden) == self._choices else self._choices)

    def likely_pairing(self) -> Pairing:
        """Unity writes a record before the agent decides, so an episode's first record has no action yet: zeros."""
        last, done = self._last_action, np.frombuffer(self._done, np.bool_)
        idle: Array = np.count_nonzero(self._action_table(), axis=1) == 0
        starts = np.flatnonzero(done[:-1] & ~done[1:]) + 1
        if last.continuous or last.discrete:  # the file's first record may be from the middle of an episode
            return "lagged" if idle[starts].any() or not len(starts) else "aligned"
        if not last.old_actions:  # a converter moved the actions up, and had none for the last record
            return "aligned"
        idle_at_starts = idle[np.append(starts, 0)].mean()
        return "lagged" if idle_at_starts > 0 and idle_at_starts >= idle.mean() else "aligned"

    def paired(self, name: str, pairing: Pairing, path: Path) -> Demonstration:
        rows, rewards = len(self._done), np.frombuffer(self._rewards, np.float32)
        continuous, choices = np.hsplit(self._action_table(), [self.spec.actions.continuous])
        _require_finite(rewards, "a reward")
        _require_finite(continuous, "an action")
        valid = (choices >= 0) & (choices < self.spec.actions.branches) & (choices == np.floor(choices))
        if not valid.all():  # Unity records whatever a Heuristic() writes
            logger.warning(
                f"In {np.count_nonzero(~valid):,} places in {path}, a choice such as {choices[~valid][0]:g} "
                f"is outside the branches {list(self.spec.actions.branches)}. Reading each as 0."
            )
        forbidden = np.frombuffer(self._forbidden, np.bool_).reshape(rows, self._choices)
        return Demonstration.from_records(
            name,
            self.spec,
            agents=np.frombuffer(self._agents, np.int32),
            observations=[self._observation_table(index) for index in range(len(self._readers))],
            actions=Actions(continuous, np.where(valid, choices, 0).astype(np.int64)),
            masks=~forbidden if forbidden.any() else None,
            rewards=rewards,
            done=np.frombuffer(self._done, np.bool_),
            cut_short=np.frombuffer(self._cut_short, np.bool_),
            lagged=pairing == "lagged",
        )

    def _action_table(self) -> Array:
        return np.frombuffer(self._actions, np.float32).reshape(-1, self._action_width)

    def _observation_table(self, index: int) -> Array:
        reader, sensor = self._readers[index], self.spec.sensors[index]
        values = np.frombuffer(self._observations[index], reader.dtype).reshape(len(self._done), *sensor.shape)
        if reader.dtype != np.uint8:
            _require_finite(values, f"a value of sensor {index}")
        return values


def _require_finite(values: Array, what: str) -> None:
    if not (finite := np.isfinite(values)).all():
        place = np.unravel_index(finite.argmin(), finite.shape)
        raise ValueError(f"record {place[0] + 1:,} has {values[place]:g} as {what}")

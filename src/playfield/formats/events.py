"""TensorBoard's event files."""

import logging
import math
import struct
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.compat.proto.types_pb2 import DT_STRING
from tensorboard.summary.writer.record_writer import RecordWriter, masked_crc32c

from playfield.formats.files import writing
from playfield.spec.steps import Array

Scalars = dict[str, dict[int, float]]  # by tag, then by step
_HEADER, _CHECKSUM = struct.Struct("<QI"), struct.Struct("<I")  # before and after each record


class EventWriter:
    """Appends each event at once, so a killed run keeps them all. The file's name holds no host name."""

    def __init__(self, folder: Path, first_step: int) -> None:
        self._path = folder / f"events.out.tfevents.{time.time():.6f}"
        self._write(file_version="brain.Event:2")
        # Tells TensorBoard to forget what a killed run logged after its last checkpoint.
        self._write(step=first_step + 1, session_log=SessionLog(status=SessionLog.START))

    def scalars(self, step: int, values: Mapping[str, float]) -> None:
        self._write(step=step, summary={"value": [{"tag": tag, "simple_value": v} for tag, v in values.items()]})

    def histogram(self, step: int, tag: str, values: Array) -> None:
        low, high = values.min(), values.max()
        counts, edges = np.histogram(values, bins=30, range=(low - 1e-3, high + 1e-3))
        moments = {"min": low, "max": high, "num": len(values), "sum": values.sum(), "sum_squares": values @ values}
        histogram = {**moments, "bucket_limit": edges[1:].tolist(), "bucket": counts.tolist()}
        self._write(step=step, summary={"value": [{"tag": tag, "histo": histogram}]})

    def text(self, step: int, tag: str, text: str) -> None:
        tensor = {"dtype": DT_STRING, "string_val": [text.encode()]}
        value = Summary.Value(tag=tag, tensor=tensor, metadata={"plugin_data": {"plugin_name": "text"}})
        self._write(step=step, summary={"value": [value]})

    def _write(self, **fields: Any) -> None:
        with writing(self._path):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("ab") as file:
                RecordWriter(file).write(Event(wall_time=time.time(), **fields).SerializeToString())


def read_scalars(folder: Path) -> Scalars:
    """The finite values in a folder's event files, less those that a later sitting told TensorBoard to forget."""
    scalars: Scalars = {}
    for path in sorted(folder.glob("events.out.tfevents.*")):  # the names go on with the time
        for event in _events_in(path):
            if event.session_log.status == SessionLog.START:
                scalars = {tag: {s: v for s, v in each.items() if s < event.step} for tag, each in scalars.items()}
            for value in event.summary.value:
                if value.HasField("simple_value") and math.isfinite(value.simple_value):
                    scalars.setdefault(value.tag, {})[event.step] = value.simple_value
    return {tag: each for tag, each in scalars.items() if each}


def _events_in(path: Path) -> Iterator[Event]:
    try:
        yield from map(Event.FromString, _records(path.read_bytes()))
    except (OSError, DecodeError) as error:
        logging.getLogger("playfield").warning(f"Can't read all of {path} ({error}), so its curves stop early.")


def _records(content: bytes) -> Iterator[bytes]:
    """A last record that is cut short is no fault: the run was killed, or is writing it now."""
    start = 0
    while (body := start + _HEADER.size) <= len(content):
        length, checksum = _HEADER.unpack_from(content, start)
        if checksum != masked_crc32c(content[start : body - _CHECKSUM.size]):
            raise DecodeError(f"it is damaged at byte {start:,}")
        if (end := body + length) + _CHECKSUM.size > len(content):
            return
        if _CHECKSUM.unpack_from(content, end) != (masked_crc32c(content[body:end]),):
            raise DecodeError(f"it is damaged after byte {body:,}")
        yield content[body:end]
        start = end + _CHECKSUM.size

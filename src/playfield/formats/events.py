"""TensorBoard's event files."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.compat.proto.types_pb2 import DT_STRING
from tensorboard.summary.writer.record_writer import RecordWriter

from playfield.formats.files import writing
from playfield.spec.steps import Array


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

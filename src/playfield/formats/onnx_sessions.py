"""Run a graph in onnxruntime: on the CPU, repeatably, and within the limits."""

import copy
import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx

from playfield.formats.onnx_limits import MAX_VALUES, Shape, count_values, is_random
from playfield.spec.steps import Array

_MOST_ROWS = 256
_FATAL_ONLY = 4  # errors arrive as exceptions, so its log would only repeat them


class OnnxSession:
    """Runs a `plain_copy`, whose `inputs` have these shapes after the batch axis."""

    def __init__(self, model: onnx.ModelProto, inputs: Mapping[str, Shape], seed: int = 0, threads: int = 1) -> None:
        self._model, self._inputs = model, inputs
        self._rows = min(MAX_VALUES // count_values(model, inputs, 1, _evaluate), _MOST_ROWS)
        self._checked_batches = {1}
        self._session = _start(_seeded(model, seed), threads)

    def run(self, outputs: Sequence[str], feeds: Mapping[str, Array]) -> dict[str, Array]:
        """Large batches go through in parts, so that the memory used doesn't grow with them."""
        parts = []
        for start in range(0, len(next(iter(feeds.values()))), self._rows):
            part = {name: np.ascontiguousarray(rows[start : start + self._rows], "f4") for name, rows in feeds.items()}
            if (batch := len(next(iter(part.values())))) not in self._checked_batches:
                count_values(self._model, self._inputs, batch, _evaluate)  # sizes needn't be proportional to the batch
                self._checked_batches.add(batch)
            parts.append(self._session.run(outputs, part))
        columns = zip(outputs, zip(*parts, strict=True), strict=True)
        return {name: np.concatenate([np.atleast_1d(part) for part in column]) for name, column in columns}


def _seeded(model: onnx.ModelProto, seed: int) -> bytes:
    """Each random node gets a stream of its own, which onnxruntime carries on from one run to the next."""
    model = copy.copy(model)
    nodes = list(filter(is_random, model.graph.node))
    seeds = 1 + np.random.default_rng(seed).choice(2**24, len(nodes), replace=False)  # a float32 holds these exactly
    for node, own in zip(nodes, seeds, strict=True):
        others = [attribute for attribute in node.attribute if attribute.name != "seed"]
        del node.attribute[:]
        node.attribute.extend([*others, onnx.helper.make_attribute("seed", float(own))])
    return model.SerializeToString()


def _evaluate(model: onnx.ModelProto) -> list[Array]:
    return _start(model.SerializeToString(), threads=1).run(None, {})


def _start(content: bytes, threads: int) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read as onnxruntime starts, so it has to come before the import
    import onnxruntime  # type: ignore[import-untyped, unused-ignore]

    onnxruntime.disable_telemetry_events()  # for a process that had already imported it
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # the games need the cores between runs
    options.log_severity_level = _FATAL_ONLY
    return onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"], enable_fallback=False)

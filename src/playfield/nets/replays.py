"""CUDA graphs. A small network's kernels take longer to launch from Python than to run, and a graph is one launch."""

import gc
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import torch
from torch import Tensor, nn

_LANES = 4
_capturing = threading.Lock()  # a process can capture one graph at a time


class _Recording(NamedTuple):
    graph: torch.cuda.CUDAGraph
    arguments: list[Tensor]
    results: Sequence[Tensor]


class Replay:
    """`work`, recorded once for each set of its arguments' shapes. Unless `recordable`, it is just called.

    A replay runs no Python, so `work` must depend only on its arguments and on tensors that change in place, and must
    not read a result back. If one of the `held` tensors moves, it is recorded again. The next call overwrites the
    results.
    """

    def __init__(self, work: Callable[..., Sequence[Tensor]], held: Sequence[Tensor], recordable: bool = True) -> None:
        self._work, self._held, self.recordable = work, held, recordable and _wants_graphs()
        self._addresses: list[int] = []
        self._recordings: dict[object, _Recording] = {}
        self._stream: torch.cuda.Stream | None = None

    def __call__(self, *arguments: Tensor) -> Sequence[Tensor]:
        if not self.recordable:
            return self._work(*arguments)
        if (addresses := [each.data_ptr() for each in self._held]) != self._addresses:
            self._addresses, self._recordings = addresses, {}
        key = tuple((each.shape, each.dtype) for each in arguments)
        if not (recording := self._recordings.get(key)):
            return self._record(key, [each.clone(memory_format=torch.contiguous_format) for each in arguments])
        for kept, given in zip(recording.arguments, arguments, strict=True):
            kept.copy_(given)
        recording.graph.replay()
        return recording.results

    def _record(self, key: object, arguments: list[Tensor]) -> Sequence[Tensor]:
        """The work is done once as usual, in which libraries set themselves up. Capturing then runs nothing."""
        device, graph = arguments[0].device, torch.cuda.CUDAGraph()
        stream = self._stream = self._stream or torch.cuda.Stream(device)
        pool = next((each.graph.pool() for each in self._recordings.values()), None)  # they never run together
        with _capturing:
            stream.wait_stream(torch.cuda.current_stream(device))
            with torch.cuda.stream(stream):
                results = self._work(*arguments)
                with _capture(graph, pool):
                    recorded = self._work(*arguments)
            torch.cuda.current_stream(device).wait_stream(stream)
        self._recordings[key] = _Recording(graph, arguments, recorded)
        return results


@contextmanager
def _capture(graph: torch.cuda.CUDAGraph, pool: torch.cuda._POOL_HANDLE | None) -> Iterator[None]:
    """Unlike `torch.cuda.graph`, it neither waits for the device nor empties PyTorch's caches."""
    graph.capture_begin(pool, capture_error_mode="thread_local")
    collects = gc.isenabled()
    gc.disable()  # freeing an old graph would break the capture
    try:
        yield
    finally:
        graph.capture_end()
        if collects:
            gc.enable()


class Lanes:
    """Runs independent chains of small kernels side by side, which one after another would leave the GPU idle."""

    def __init__(self, device: torch.device) -> None:
        self._streams = [torch.cuda.Stream(device) for _ in range(_LANES if _wants_graphs() else 0)]

    def run(self, jobs: Sequence[Callable[[], object]]) -> None:
        if not (streams := self._streams[: len(jobs)]):
            for job in jobs:
                job()
            return
        main = torch.cuda.current_stream(streams[0].device)
        for lane, stream in enumerate(streams):
            stream.wait_stream(main)
            with torch.cuda.stream(stream):
                for job in jobs[lane :: len(streams)]:
                    job()
        for stream in streams:
            main.wait_stream(stream)


def is_recordable(module: nn.Module) -> bool:
    """Only Playfield's own layers are known to be. In others, a graph could silently freeze a choice made in Python."""
    return all(
        type(each) is nn.ModuleList or type(each).__module__.startswith("playfield.") for each in module.modules()
    )


def _wants_graphs() -> bool:
    """Only if asked for, since they have yet to be run on a real GPU."""
    return os.environ.get("PLAYFIELD_CUDA_GRAPHS") == "1"


def power_of_two(count: int) -> int:
    """The smallest that holds `count`."""
    return 1 << max(count - 1, 0).bit_length()

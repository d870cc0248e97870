"""What a network is given of a vector or a table, before any normalising. Each step has its ONNX beside it."""

import itertools
from typing import Protocol

import numpy as np

from playfield.config.schema import NetworkSettings
from playfield.nets.graph import Graph
from playfield.spec.behavior import BehaviorSpec, Sensor
from playfield.spec.errors import PlayfieldError, suggest
from playfield.spec.steps import Array

MAX_POINTS = 16
_NEAREST = np.float32(1e-6)  # added to a squared distance, so that points in one place have no direction


class _Step(Protocol):
    size: int  # of its result

    def __call__(self, values: Array) -> Array: ...

    def write(self, graph: Graph, values: str) -> str: ...


class _Rows:
    """A table's rows, one after another."""

    def __init__(self, size: int) -> None:
        self.size = size

    def __call__(self, values: Array) -> Array:
        return values.reshape(-1, self.size)

    def write(self, graph: Graph, values: str) -> str:
        return graph.reshape(values, self.size)


class _FrameChanges:
    """Each older frame of a stack becomes the change from it to the next. Motion is tiny beside the frames' range."""

    def __init__(self, size: int, frame: int) -> None:
        self.size, self._frame = size, frame

    def __call__(self, values: Array) -> Array:
        frame = self._frame
        return np.concatenate([values[:, frame:] - values[:, :-frame], values[:, -frame:]], 1)

    def write(self, graph: Graph, values: str) -> str:
        frame, older = self._frame, self.size - self._frame
        changes = graph.add("Sub", graph.columns(values, frame, self.size), graph.columns(values, 0, older))
        return graph.join([changes, graph.columns(values, older, self.size)])


class _PointPairs:
    """The newest frame lists points. The direction and the distance between each two are appended."""

    def __init__(self, size: int, frame: int, point: int) -> None:
        points = np.eye(frame // point, dtype=np.float32)
        pairs = np.array([end - start for start, end in itertools.combinations(points, 2)])
        self._newest, self.size = (size - frame, size), size + len(pairs) * (point + 1)
        self._subtract = np.kron(pairs.T, np.eye(point, dtype=np.float32))
        self._spread = np.eye(len(pairs), dtype=np.float32).repeat(point, 1)  # from a pair to its coordinates

    def __call__(self, values: Array) -> Array:
        offsets = values[:, self._newest[0] :] @ self._subtract
        distances = np.sqrt(np.square(offsets) @ self._spread.T + _NEAREST)
        return np.concatenate([values, offsets / (distances @ self._spread), distances], 1)

    def write(self, graph: Graph, values: str) -> str:
        offsets = graph.add("MatMul", graph.columns(values, *self._newest), self._subtract)
        squares = graph.add("MatMul", graph.add("Mul", offsets, offsets), self._spread.T)
        distances = graph.add("Sqrt", graph.add("Add", squares, float(_NEAREST)))
        return graph.join([values, graph.add("Div", offsets, graph.add("MatMul", distances, self._spread)), distances])


class _Logarithms:
    """sign(x) ln(1 + |x| / unit) is appended for each value, so that small ones differ as much as large ones."""

    def __init__(self, size: int, unit: float) -> None:
        self.size, self._unit = 2 * size, unit

    def __call__(self, values: Array) -> Array:
        logarithms = np.log(np.abs(values) / np.float32(self._unit) + 1)  # `log1p` isn't vectorised
        return np.concatenate([values, np.copysign(logarithms, values)], 1)

    def write(self, graph: Graph, values: str) -> str:
        sizes = (graph.add("Relu", graph.add("Div", values, unit)) for unit in (self._unit, -self._unit))
        return graph.join([values, graph.add("Sub", *(graph.add("Log", graph.add("Add", x, 1.0)) for x in sizes))])


class Features:
    def __init__(self, index: int, sensor: Sensor, settings: NetworkSettings) -> None:
        self.sensor, self.size, self._steps = index, sensor.size, list[_Step]()
        if sensor.kind == "table":
            self._add(_Rows(sensor.size))
        stack = sensor.stack if sensor.kind == "vector" else 1
        frame = sensor.size // stack
        if settings.frame_changes and stack > 1:
            self._add(_FrameChanges(self.size, frame))
        if point := settings.point_size:
            if frame % point or not 2 <= frame // point <= MAX_POINTS:
                raise PlayfieldError(
                    f"With point_size {point}, a frame must be 2 to {MAX_POINTS} whole points, "
                    f"and one of '{sensor.name}' has {frame} values."
                )
            self._add(_PointPairs(self.size, frame, point))
        if settings.log_unit:
            self._add(_Logarithms(self.size, settings.log_unit))

    def __call__(self, values: Array) -> Array:
        for step in self._steps:
            values = step(values)
        return values

    def write(self, graph: Graph, values: str) -> str:
        for step in self._steps:
            values = step.write(graph, values)
        return values

    def _add(self, step: _Step) -> None:
        self._steps.append(step)
        self.size = step.size


def sensors_read(spec: BehaviorSpec, settings: NetworkSettings, *kinds: str) -> dict[int, Sensor]:
    """Those of some kinds that the network reads, by their place among all."""
    names = [sensor.name for sensor in spec.sensors]
    for name in settings.sensors or ():
        if name not in names:
            raise PlayfieldError(f"network_settings.sensors: there is no sensor '{name}'. {suggest(name, names)}")
    read = settings.sensors or names
    return {index: each for index, each in enumerate(spec.sensors) if each.name in read and each.kind in kinds}

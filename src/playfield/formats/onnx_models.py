"""A model in Unity's ONNX contract, version 2 or 3: what it senses, and which outputs hold its actions."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import onnx

from playfield.formats.onnx_files import blaming, origin_of
from playfield.formats.onnx_limits import Shape, is_random, plain_copy
from playfield.formats.onnx_sessions import OnnxSession
from playfield.spec.behavior import ActionSpec, BehaviorSpec, Sensor
from playfield.spec.comparison import require_same_spec
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Array

MASKS, MEMORY_IN, MEMORY_OUT = "action_masks", "recurrent_in", "recurrent_out"
_JOINED_VECTORS = "vector_observation"


class ActionOutputs(NamedTuple):
    """The names of the outputs to read. A kind of action that the model lacks is None."""

    continuous: str | None
    discrete: str | None


class OnnxModel:
    """Checked, and run once on zeros to read its constants, as Unity does.

    Version 2 joins all vector sensors into one input, and gives log-probabilities in place of choices. It doesn't
    record its branches, so its `spec` has a single one of their total size.
    """

    def __init__(self, model: onnx.ModelProto, name: str) -> None:
        self.name = name
        with blaming(name):
            self.origin = origin_of(model)
            self._model = plain_copy(model)
            self._outputs = [value.name for value in self._model.graph.output]
            if "version_number" not in self._outputs:
                raise ValueError("it has no version_number output, so it isn't an ML-Agents model")
            self.inputs = {value.name: _input_shape(value) for value in self._model.graph.input}
            sensors = _sensors(self.inputs)
            zeros = {name: np.broadcast_to(np.float32(0), (1, *shape)) for name, shape in self.inputs.items()}
            trial = self.start().run(self._outputs, zeros)
            self.version = _version(trial, self.inputs)
            self._action_outputs, actions = _actions(trial, self.version, self.inputs)
            self.spec = BehaviorSpec(sensors, actions)

    def start(self, seed: int = 0, threads: int = 1) -> OnnxSession:
        with blaming(self.name):
            return OnnxSession(self._model, self.inputs, seed, threads)

    def require_fit(self, given: BehaviorSpec, giver: str) -> None:
        own = self.spec
        if self.version == 2 and sum(own.actions.branches) == sum(given.actions.branches):
            own = BehaviorSpec(own.sensors, ActionSpec(own.actions.continuous, given.actions.branches))
        sensors = [_joined([given.sensors[index] for index in group]) for group in self._groups(given.sensors)]
        require_same_spec(own, BehaviorSpec(tuple(sensors), given.actions), self.name, giver)

    def feeds(self, sensors: Sequence[Sensor], observations: Sequence[Array]) -> dict[str, Array]:
        """Observations from sensors that fit, as the graph's inputs."""
        feeds = {}
        for own, group in zip(self.spec.sensors, self._groups(sensors), strict=True):
            values = np.concatenate([observations[index] for index in group], axis=1)
            feeds[own.name] = own.converted(values).transpose(0, 3, 1, 2) if own.kind == "image" else values
        return feeds

    def action_outputs(self, deterministic: bool) -> ActionOutputs:
        continuous, discrete = self._action_outputs
        if deterministic and any(map(is_random, self._model.graph.node)):
            continuous = continuous and self._deterministic(continuous)
            discrete = discrete and (self._deterministic(discrete) if self.version == 3 else discrete)
        return ActionOutputs(continuous, discrete)

    def _deterministic(self, output: str) -> str:
        if (name := f"deterministic_{output}") not in self._outputs:
            raise PlayfieldError(f"{self.name} has no output {name}, so it can only sample. Leave out --deterministic.")
        return name

    def _groups(self, sensors: Sequence[Sensor]) -> list[list[int]]:
        """Which of an environment's sensors go into each input."""
        if "obs_0" in self.inputs:
            return [[index] for index in range(len(sensors))]
        vectors = [index for index, sensor in enumerate(sensors) if sensor.kind == "vector"]
        others = [[index] for index in range(len(sensors)) if index not in vectors]
        return [vectors, *others] if vectors else others


def _joined(sensors: Sequence[Sensor]) -> Sensor:
    if len(sensors) == 1:  # an input doesn't say whether it is a table or a set
        return replace(sensors[0], kind="set") if sensors[0].kind == "table" else sensors[0]
    return Sensor(" + ".join(sensor.name for sensor in sensors), (sum(sensor.size for sensor in sensors),))


def _input_shape(value: onnx.ValueInfoProto) -> Shape:
    tensor = value.type.tensor_type
    shape = tuple(dim.dim_value for dim in tensor.shape.dim[1:])
    if tensor.elem_type != onnx.TensorProto.FLOAT or not 1 <= len(shape) <= 3 or min(shape) < 1:
        raise ValueError(f"its input '{value.name}' must be float32, with a batch axis and 1 to 3 fixed ones")
    return shape


def _sensors(inputs: Mapping[str, Shape]) -> tuple[Sensor, ...]:
    def numbered(prefix: str) -> list[str]:
        return list(itertools.takewhile(inputs.__contains__, (f"{prefix}_{index}" for index in itertools.count())))

    names = numbered("obs") or [*inputs.keys() & {_JOINED_VECTORS}, *numbered("visual_observation")]
    if unknown := [name for name in inputs if name not in (*names, MASKS, MEMORY_IN)]:
        raise ValueError(f"its input '{unknown[0]}' isn't in ML-Agents' contract")
    if not names:
        raise ValueError("it takes no observations")
    return tuple(_sensor(name, inputs[name]) for name in names)


def _sensor(name: str, shape: Shape) -> Sensor:
    if len(shape) == 3:
        channels, height, width = shape
        return Sensor(name, (height, width, channels), "image", is_raw=True)
    return Sensor(name, shape, "set" if len(shape) == 2 else "vector")


def _version(trial: Mapping[str, Array], inputs: Mapping[str, Shape]) -> int:
    """Memory goes by the input's shape, since Unity has shipped a model with memory whose memory_size is 0."""
    if (version := trial["version_number"].item()) not in (2, 3):
        raise ValueError(f"it is in version {version:g} of ML-Agents' contract, and only 2 and 3 are known")
    if MEMORY_IN in inputs and version == 2:
        raise ValueError("it is a version 2 model with memory, which Unity refuses too")
    if MEMORY_IN in inputs and MEMORY_OUT not in trial:
        raise ValueError(f"it has {MEMORY_IN} but no {MEMORY_OUT}")
    return int(version)


def _actions(trial: Mapping[str, Array], version: int, inputs: Mapping[str, Shape]) -> tuple[ActionOutputs, ActionSpec]:
    """From the outputs for one decision."""
    continuous, discrete = (name if name in trial else None for name in ("continuous_actions", "discrete_actions"))
    if version == 2 and "action" in trial and "is_continuous_control" in trial:  # the oldest layout
        continuous, discrete = ("action", None) if trial["is_continuous_control"].item() else (None, "action")
    if not (continuous or discrete):
        raise ValueError("it has neither a continuous_actions nor a discrete_actions output")
    branches: tuple[int, ...] = ()
    if discrete and version == 2:
        branches = (trial[discrete].size,)
    elif discrete:
        branches = tuple(int(size) for size in np.ravel(trial.get("discrete_action_output_shape", ())))
        if len(branches) != trial[discrete].size or min(branches) < 1:
            raise ValueError(f"its discrete_action_output_shape, {list(branches)}, doesn't describe its {discrete}")
    if inputs.get(MASKS, (sum(branches),)) != (sum(branches),):
        raise ValueError(f"its {MASKS} is {list(inputs[MASKS])}, but it has {sum(branches)} choices")
    return ActionOutputs(continuous, discrete), ActionSpec(trial[continuous].size if continuous else 0, branches)

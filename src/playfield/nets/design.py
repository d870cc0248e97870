"""A policy's shape, and the sizes that follow from it before anything is allocated."""

import itertools
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, Self

from pydantic import TypeAdapter

from playfield.config.schema import NetworkSettings
from playfield.nets.encoders import EncoderPlan
from playfield.nets.features import Features, sensors_read
from playfield.nets.layers import layer_sizes
from playfield.nets.memory import GATES
from playfield.nets.own_encoder import EncoderDesign, module_input_shape
from playfield.nets.senses import Intake
from playfield.spec.behavior import BehaviorSpec, Sensor


@dataclass(frozen=True)
class PolicyDesign:
    """All that fixes a policy's shape. It has a value head for each of the reward `signals`."""

    spec: BehaviorSpec
    network: NetworkSettings
    signals: tuple[str, ...] = ("extrinsic",)
    shared_critic: bool = False
    varying_std: bool = False  # continuous actions' deviations are outputs too, as SAC needs
    encoder: EncoderDesign | None = None  # the user's own

    @cached_property
    def features(self) -> list[Features]:
        vectors = sensors_read(self.spec, self.network, "vector", "table")
        return [Features(index, sensor, self.network) for index, sensor in vectors.items()]

    @cached_property
    def images(self) -> dict[int, Sensor]:
        return sensors_read(self.spec, self.network, "image")

    @cached_property
    def others(self) -> dict[int, Sensor]:
        """The sensors whose inputs follow the joined vectors, in that order."""
        return self.images | sensors_read(self.spec, self.network, "set")

    @cached_property
    def columns(self) -> list[tuple[Sensor, slice]]:
        """Each vector sensor, and its place among the joined vectors."""
        edges = itertools.pairwise(itertools.accumulate((each.size for each in self.features), initial=0))
        return [(self.spec.sensors[each.sensor], slice(*span)) for each, span in zip(self.features, edges, strict=True)]

    @property
    def goal_columns(self) -> list[slice]:
        return [span for sensor, span in self.columns if sensor.is_goal]

    def intake(self) -> Intake:
        """Of a network that reads the policy's inputs."""
        return Intake(self.input_size, list(self.others.values()), self.network, self.goal_columns, self.encoder)

    @property
    def encoder_input(self) -> tuple[int, ...]:
        """The shape of a row, as a user's encoder gets it."""
        return module_input_shape(self.input_size, next(iter(self.images.values()), None))

    @cached_property
    def encoders(self) -> list[EncoderPlan]:
        """Of the images that a user's own doesn't read."""
        return [EncoderPlan(sensor, self.network) for sensor in list(self.images.values())[bool(self.encoder) :]]

    @property
    def input_size(self) -> int:
        return sum(each.size for each in self.features)

    @property
    def memory_size(self) -> int:
        """Of one tower's state."""
        return self.network.memory.memory_size if self.network.memory else 0

    @cached_property
    def weight_count(self) -> int:
        """Biases aside."""
        return self._count(self.intake().weights)

    @cached_property
    def multiplications(self) -> int:
        """For one sample."""
        return self._count(self.intake().multiplications)

    @property
    def chunk(self) -> int:
        """How many rows to run at once, where there is a choice. More images or sets would fall out of the cache."""
        return 256 if self.others else 2048

    def _count(self, in_encoders: int) -> int:
        action_outputs = self.spec.actions.continuous * (1 + self.varying_std) + sum(self.spec.actions.branches)
        signals, inputs = len(self.signals), self.intake().size
        outputs = [action_outputs + signals] if self.shared_critic else [action_outputs, signals]
        layers = [layer_sizes(inputs, self.network, size) for size in outputs]
        if memory := self.network.memory:
            for own in layers:
                (width, size), gates = own[-1], GATES[memory.cell] * memory.width
                own[-1:] = (width + memory.width, gates), (memory.width, size)
        return len(outputs) * in_encoders + sum(rows * columns for own in layers for rows, columns in own)

    def as_data(self) -> dict[str, Any]:
        data = {**asdict(replace(self, encoder=None)), "network": self.network.model_dump()}
        del data["encoder"]
        return data | {"encoder": self.encoder.as_data()} if self.encoder else data

    @classmethod
    def from_data(cls, data: Any) -> Self:
        return TypeAdapter(cls).validate_python(data)

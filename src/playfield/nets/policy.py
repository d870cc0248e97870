"""A whole policy: from raw observations to the actions that an environment takes, and the critic beside it."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import torch
from pydantic import TypeAdapter
from torch import Tensor, nn

from playfield.config.schema import NetworkSettings
from playfield.nets.actions import ActionHead, Distribution
from playfield.nets.encoders import EncoderPlan
from playfield.nets.features import Features, sensors_read
from playfield.nets.graph import Graph
from playfield.nets.layers import Dense, Gradients, layer_sizes
from playfield.nets.memory import GATES, Recall
from playfield.nets.normalizer import Normalizer
from playfield.nets.towers import Tower
from playfield.spec.behavior import BehaviorSpec, Sensor
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Actions, Array

# Observations as the network reads them: the vector sensors as one tensor, and then each image, still uint8.
Inputs = Sequence[Tensor]
# The config keys without which a policy's weights mean nothing.
SHAPE_KEYS = (
    *(("network_settings", key) for key in ("hidden_units", "num_layers", "normalize", "activation", "action_range")),
    *(("network_settings", key) for key in ("sensors", "frame_changes", "point_size", "log_unit")),
    *(("network_settings", key) for key in ("hidden_layers", "squash_actions", "memory_shape")),
    ("hyperparameters", "shared_critic"),
)
IMAGE_KEYS = tuple(("network_settings", key) for key in ("vis_encode_type", "convolutions", "center_pixels", "code"))
_NEARLY_ONE = 0.99
_NO_MASKS = np.zeros((0, 0), np.bool_)


@dataclass(frozen=True)
class PolicyDesign:
    """All that fixes a policy's shape. It has a value head for each of the reward `signals`."""

    spec: BehaviorSpec
    network: NetworkSettings
    signals: tuple[str, ...] = ("extrinsic",)
    shared_critic: bool = False
    varying_std: bool = False  # continuous actions' deviations are outputs too, as SAC needs

    @cached_property
    def features(self) -> list[Features]:
        vectors = sensors_read(self.spec, self.network, "vector")
        return [Features(index, sensor, self.network) for index, sensor in vectors.items()]

    @cached_property
    def images(self) -> dict[int, Sensor]:
        return sensors_read(self.spec, self.network, "image")

    @cached_property
    def encoders(self) -> list[EncoderPlan]:
        return [EncoderPlan(sensor, self.network) for sensor in self.images.values()]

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
        return self._count(sum(each.weights for each in self.encoders))

    @cached_property
    def multiplications(self) -> int:
        """For one sample."""
        return self._count(sum(each.multiplications for each in self.encoders))

    @property
    def chunk(self) -> int:
        """How many rows to run at once, where there is a choice. More images would fall out of the cache."""
        return 256 if self.images else 2048

    def _count(self, in_encoders: int) -> int:
        action_outputs = self.spec.actions.continuous * (1 + self.varying_std) + sum(self.spec.actions.branches)
        signals, inputs = len(self.signals), self.input_size + sum(each.size for each in self.encoders)
        outputs = [action_outputs + signals] if self.shared_critic else [action_outputs, signals]
        layers = [layer_sizes(inputs, self.network, size) for size in outputs]
        if memory := self.network.memory:
            for own in layers:
                (width, size), gates = own[-1], GATES[memory.cell] * memory.width
                own[-1:] = (width + memory.width, gates), (memory.width, size)
        return len(outputs) * in_encoders + sum(rows * columns for own in layers for rows, columns in own)

    def as_data(self) -> dict[str, Any]:
        return {**asdict(self), "network": self.network.model_dump()}

    @classmethod
    def from_data(cls, data: Any) -> Self:
        return TypeAdapter(cls).validate_python(data)


class Policy(nn.Module):
    def __init__(self, design: PolicyDesign, seed: int = 0) -> None:
        super().__init__()
        spec, network = design.spec, design.network
        for sensor in spec.sensors:
            if sensor.kind == "set":
                raise PlayfieldError(f"The sensor '{sensor.name}' is a set; policies read only vectors and images.")
        self.design, self.action_range = design, spec.actions.for_each_continuous(network.action_range, "action_range")
        self.precision = torch.float32  # of the hidden layers' arithmetic; weights stay float32
        generator = torch.Generator().manual_seed(seed)
        action_gains, value_gains = ActionHead.gains(spec.actions, design.varying_std), [1.0] * len(design.signals)
        shared = design.shared_critic
        self._normalizers = [Normalizer(each.size) for each in design.features if network.normalize]
        self.normalizers = nn.ModuleList(self._normalizers)
        sensed = design.input_size, list(design.images.values())
        self.actor = Tower(*sensed, network, action_gains + value_gains * shared, generator, network.memory)
        self.critic = None if shared else Tower(*sensed, network, value_gains, generator, network.memory)
        self.head = ActionHead(spec.actions, network.initial_std, design.varying_std)
        self.towers = [self.actor, self.critic] if self.critic else [self.actor]
        self._sensor_sizes = [each.size for each in design.features]
        self.branches = self.head.branches
        self._output_sizes = [len(action_gains), len(value_gains)]

    @property
    def device(self) -> torch.device:
        return self.actor.output.weight.device

    @property
    def log_std(self) -> Array:
        return self.head.free_log_std

    def blank_inputs(self, rows: int) -> list[Tensor]:
        shapes = [sensor.shape for sensor in self.design.images.values()]
        images = [torch.zeros((rows, *shape), dtype=torch.uint8, device=self.device) for shape in shapes]
        return [self._blank_vectors(rows), *images]

    def _blank_vectors(self, rows: int) -> Tensor:
        return torch.zeros((rows, self.design.input_size), dtype=self.precision, device=self.device)

    def prepare(self, observations: Sequence[Array], out: Inputs | None = None) -> Inputs:
        """Raw observations as the network reads them: joined, normalised, on its device and in its precision."""
        images = [torch.from_numpy(observations[index]) for index in self.design.images]
        if out:
            for image, to in zip(images, out[1:], strict=True):
                to.copy_(image)
        out = out or [self._blank_vectors(len(observations[0])), *(image.to(self.device) for image in images)]
        sizes = self._sensor_sizes
        columns = out[0].split_with_sizes(sizes, 1) if len(sizes) > 1 else out[: len(sizes)]
        for values, to, normalizer in itertools.zip_longest(self.features(observations), columns, self._normalizers):
            if normalizer is None:
                to.copy_(values)
            else:
                normalizer.forward(values if to.is_cpu else values.to(to.device), to)
        return out

    def features(self, observations: Sequence[Array]) -> list[Tensor]:
        return [torch.from_numpy(each(observations[each.sensor])) for each in self.design.features]

    def update_normalizers(self, observations: Sequence[Array]) -> None:
        for normalizer, values in zip(self._normalizers, self.features(observations), strict=False):
            normalizer.update(values.to(self.device))

    def forward(
        self, inputs: Inputs, masks: Tensor | None = None, recall: Recall | None = None
    ) -> tuple[Distribution, Tensor | None]:
        """The distribution of actions, and the values [signals, batch] if they come free with it."""
        outputs = self.actor(*inputs, recall=recall)
        outputs, values = outputs.split(self._output_sizes) if self.critic is None else (outputs, None)
        return self.head(outputs, masks), values

    def sample(
        self, inputs: Inputs, masks: Array | None, noise: Array, chosen: Array, recall: Recall | None = None
    ) -> Array | None:
        """Draw actions into `chosen`, as `sampling.sample` does. Returns any values that come free, [signals, batch].

        A critic runs too if `recall` has its state. Returns None if the network's outputs aren't finite.
        """
        outputs = self._infer(0, inputs, recall)
        masks = _NO_MASKS if masks is None else masks
        if not self.head.draw(outputs, masks, noise, chosen):
            return None
        return self.values(inputs, recall) if recall and len(recall.states) > 1 else outputs[self._output_sizes[0] :]

    def trace(
        self, inputs: Inputs, recall: Recall | None = None
    ) -> tuple[Array, Array, Callable[[Array, Gradients], None]]:
        """The action outputs and the values, each [outputs, batch], and a function to call when both have been
        overwritten with their gradients. Given that of `log_std`, it writes every parameter's.
        """
        outputs, passes = zip(*(self._run(tower, inputs, recall) for tower in range(len(self.towers))), strict=True)

        def backward(std_slopes: Array, gradients: Gradients) -> None:
            for backward_pass in passes:
                backward_pass(gradients)
            if (log_std := self.head.log_std) is not None:
                gradients[log_std].copy_(torch.from_numpy(std_slopes[:, None]))

        return outputs[0][: self._output_sizes[0]], outputs[-1][-self._output_sizes[1] :], backward

    def as_graph(self) -> Graph:
        """`prepare`, `forward` and `to_actions` in Unity's contract. The critic is left out."""
        graph = Graph()
        graph.constant_output("version_number", [3])
        graph.constant_output("memory_size", [self.design.memory_size])
        design = self.design
        inputs = [
            graph.input(f"obs_{index}", *sensor.shape[2:], *sensor.shape[:2])  # an image has its channels first
            for index, sensor in enumerate(design.spec.sensors)
        ]
        read = {}
        for each, normalizer in itertools.zip_longest(design.features, self._normalizers):
            values = each.write(graph, inputs[each.sensor])
            read[each.sensor] = normalizer.write(graph, values) if normalizer else values
        for index, encoder in zip(design.images, self.actor.image_encoders, strict=True):
            read[index] = encoder.write(graph, inputs[index])
        unread = [
            graph.add("Flatten", inputs[index]) if sensor.kind == "image" else inputs[index]
            for index, sensor in enumerate(design.spec.sensors)
            if index not in read
        ]
        joined = graph.join([*read.values(), *unread])
        if unread:  # Unity wants an input for each sensor, and an importer may drop an unused one
            joined = graph.columns(joined, 0, design.input_size + sum(each.size for each in design.encoders))
        groups = self.actor.write(graph, joined, self.head.groups())
        self.head.write(graph, groups, self.action_range, design.network.squash_actions, design.network.deterministic)
        return graph

    def values(self, inputs: Inputs, recall: Recall | None = None) -> Array:
        """[signals, batch]."""
        return self._infer(-1, inputs, recall)[-len(self.design.signals) :]

    def _infer(self, tower: int, inputs: Inputs, recall: Recall | None) -> Array:
        with torch.no_grad():
            return self._run(tower, inputs, recall)[0]

    def _run(self, tower: int, inputs: Inputs, recall: Recall | None) -> tuple[Array, Callable[[Gradients], None]]:
        return self.towers[tower].run(*inputs, recall=recall and recall.of_tower(tower))

    def to_actions(self, parts: Array) -> Actions:
        """Samples [batch, parts] as the environment takes them."""
        continuous = len(self.action_range)
        scaled: Array = parts[:, :continuous] / self.action_range
        # `clip` takes several times as long as these two.
        scaled = np.tanh(scaled) if self.design.network.squash_actions else np.minimum(np.maximum(scaled, -1), 1)
        return Actions(scaled, parts[:, continuous:].astype(np.int64))

    def to_parts(self, actions: Actions) -> Array:
        """The samples [batch, parts] that would have given these actions."""
        network, continuous = self.design.network, actions.continuous
        continuous = np.arctanh(continuous.clip(-_NEARLY_ONE, _NEARLY_ONE)) if network.squash_actions else continuous
        return np.hstack([continuous * self.action_range, actions.discrete], dtype=np.float32)

    def hidden_weights(self) -> list[nn.Parameter]:
        """The matrices of the hidden layers and the encoders."""
        layers = (layer for tower in self.towers for layer in tower.modules() if layer is not tower.output)
        return [layer.weight for layer in layers if isinstance(layer, Dense)]

    def start_from(self, other: "Policy") -> None:
        """Take the weights of a policy of the same shape. Value heads go by their signal; new ones stay as they are."""
        weights, own = other.state_dict(), self.state_dict()
        action_outputs = self._output_sizes[0] if self.critic is None else 0
        for part in ("weight", "bias"):
            key = f"{'actor' if self.critic is None else 'critic'}.output.{part}"
            heads = dict(zip(other.design.signals, weights[key][action_outputs:], strict=False))
            new = zip(self.design.signals, own[key][action_outputs:].cpu(), strict=True)
            rows = [heads.get(signal, row) for signal, row in new]
            weights[key] = torch.stack([*weights[key][:action_outputs], *rows])
        self.load_state_dict({key: weights[key] for key in own})  # an evolved policy has no use for a critic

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
from playfield.kit.compiling import compiled
from playfield.nets import sampling
from playfield.nets.actions import ActionHead, Distribution
from playfield.nets.features import Features, features_for
from playfield.nets.graph import Graph
from playfield.nets.layers import Gradients, Perceptron, layer_sizes
from playfield.nets.normalizer import Normalizer
from playfield.spec.behavior import BehaviorSpec
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Actions, Array

Inputs = Sequence[Tensor]  # observations as the network reads them; all the vector sensors make one tensor
# The config keys without which a policy's weights mean nothing.
SHAPE_KEYS = (
    *(("network_settings", key) for key in ("hidden_units", "num_layers", "normalize", "activation", "action_range")),
    *(("network_settings", key) for key in ("sensors", "frame_changes", "point_size", "log_unit")),
    ("hyperparameters", "shared_critic"),
)
_NO_STD, _NO_MASKS = np.zeros(0, np.float32), np.zeros((0, 0), np.bool_)


@dataclass(frozen=True)
class PolicyDesign:
    """All that fixes a policy's shape. It has a value head for each of the reward `signals`."""

    spec: BehaviorSpec
    network: NetworkSettings
    signals: tuple[str, ...] = ("extrinsic",)
    shared_critic: bool = False

    @cached_property
    def features(self) -> list[Features]:
        return features_for(self.spec, self.network)

    @property
    def input_size(self) -> int:
        return sum(each.size for each in self.features)

    @cached_property
    def weight_count(self) -> int:
        """About how many weights there are, which is also the multiplications for one sample."""
        action_outputs = self.spec.actions.continuous + sum(self.spec.actions.branches)
        signals = len(self.signals)
        outputs = [action_outputs + signals] if self.shared_critic else [action_outputs, signals]
        return sum(
            rows * columns for size in outputs for rows, columns in layer_sizes(self.input_size, self.network, size)
        )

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
            if sensor.kind != "vector":
                raise PlayfieldError(
                    f"The sensor '{sensor.name}' is of kind {sensor.kind}; policies read only vectors."
                )
        self.design = design
        self.precision = torch.float32  # of the hidden layers' arithmetic; weights stay float32
        generator = torch.Generator().manual_seed(seed)
        action_gains, value_gains = ActionHead.gains(spec.actions), [1.0] * len(design.signals)
        shared = design.shared_critic
        self._normalizers = [Normalizer(each.size) for each in design.features if network.normalize]
        self.normalizers = nn.ModuleList(self._normalizers)
        self.actor = Perceptron(design.input_size, network, action_gains + value_gains * shared, generator)
        self.critic = None if shared else Perceptron(design.input_size, network, value_gains, generator)
        self.head = ActionHead(spec.actions, network.initial_std)
        self._towers = [self.actor, self.critic] if self.critic else [self.actor]
        self._sensor_sizes = [each.size for each in design.features]
        self.branches = np.array(spec.actions.branches, np.int64)
        self._output_sizes = [len(action_gains), len(value_gains)]

    @property
    def device(self) -> torch.device:
        return self.actor.output.weight.device

    @property
    def log_std(self) -> Array:
        log_std = self.head.log_std
        return _NO_STD if log_std is None else log_std.numpy(force=True).reshape(-1)

    def blank_inputs(self, rows: int) -> list[Tensor]:
        return [torch.zeros((rows, self.design.input_size), dtype=self.precision, device=self.device)]

    def prepare(self, observations: Sequence[Array], out: Inputs | None = None) -> Inputs:
        """Raw observations as the network reads them: joined, normalised, on its device and in its precision."""
        (joined,) = out = out or self.blank_inputs(len(observations[0]))
        columns = joined.split_with_sizes(self._sensor_sizes, 1) if len(self._sensor_sizes) > 1 else out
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

    def forward(self, inputs: Inputs, masks: Tensor | None = None) -> tuple[Distribution, Tensor | None]:
        """The distribution of actions, and the values [signals, batch] if they come free with it."""
        outputs = self.actor(*inputs)
        outputs, values = outputs.split(self._output_sizes) if self.critic is None else (outputs, None)
        return self.head(outputs, masks), values

    def sample(self, inputs: Inputs, masks: Array | None, noise: Array, chosen: Array) -> Array | None:
        """Draw actions into `chosen`, as `sampling.sample` does. Returns any values that come free, [signals, batch].

        Returns None if the network's outputs aren't finite.
        """
        outputs, _ = self._towers[0].run(*inputs)
        masks = _NO_MASKS if masks is None else masks
        finite = self._sample(outputs, self.log_std, self.branches, masks, noise, chosen)
        return outputs[self._output_sizes[0] :] if finite else None

    def trace(self, inputs: Inputs) -> tuple[Array, Array, Callable[[Array, Gradients], None]]:
        """The action outputs and the values, each [outputs, batch], and a function to call when both have been
        overwritten with their gradients. Given that of `log_std`, it writes every parameter's.
        """
        outputs, passes = zip(*(tower.run(*inputs) for tower in self._towers), strict=True)

        def backward(std_slopes: Array, gradients: Gradients) -> None:
            for backward_pass in passes:
                backward_pass(gradients)
            if (log_std := self.head.log_std) is not None:
                gradients[log_std].copy_(torch.from_numpy(std_slopes[:, None]))

        return outputs[0][: self._output_sizes[0]], outputs[-1][-self._output_sizes[1] :], backward

    @cached_property
    def _sample(self) -> Callable[..., bool]:
        return compiled(sampling.sample)

    def as_graph(self) -> Graph:
        """`prepare`, `forward` and `to_actions` in Unity's contract. The critic is left out."""
        graph = Graph()
        graph.constant_output("version_number", [3])
        graph.constant_output("memory_size", [0])
        inputs = [graph.input(f"obs_{index}", *sensor.shape) for index, sensor in enumerate(self.design.spec.sensors)]
        for each, normalizer in itertools.zip_longest(self.design.features, self._normalizers):
            values = each.write(graph, inputs[each.sensor])
            inputs[each.sensor] = normalizer.write(graph, values) if normalizer else values
        read = [inputs[each.sensor] for each in self.design.features]
        joined = graph.join(read + [values for values in inputs if values not in read])
        if len(read) < len(inputs):  # Unity wants an input for each sensor, and an importer may drop an unused one
            joined = graph.columns(joined, 0, self.design.input_size)
        groups = self.actor.write(graph, joined, self.head.groups())
        self.head.write(graph, groups, float(self.design.network.action_range))
        return graph

    def values(self, inputs: Inputs) -> Array:
        """[signals, batch]."""
        return self._towers[-1].run(*inputs)[0][-len(self.design.signals) :]

    def to_actions(self, parts: Array) -> Actions:
        """Samples [batch, parts] as the environment takes them."""
        continuous, limit = self.design.spec.actions.continuous, np.float32(self.design.network.action_range)
        scaled = np.minimum(np.maximum(parts[:, :continuous] / limit, -1), 1)  # `clip` takes several times as long
        return Actions(scaled, parts[:, continuous:].astype(np.int64))

    def hidden_weights(self) -> list[nn.Parameter]:
        """The matrices of the hidden layers."""
        return [layer.get_parameter("weight") for tower in self._towers for layer in tower.hidden]

    def start_from(self, other: "Policy") -> None:
        """Take the weights of a policy of the same shape. Value heads go by their signal; new ones stay as they are."""
        weights, own = other.state_dict(), self.state_dict()
        action_outputs = self._output_sizes[0] if self.critic is None else 0
        for part in ("weight", "bias"):
            key = f"{'actor' if self.critic is None else 'critic'}.output.{part}"
            heads = dict(zip(other.design.signals, weights[key][action_outputs:], strict=True))
            new = zip(self.design.signals, own[key][action_outputs:].cpu(), strict=True)
            rows = [heads.get(signal, row) for signal, row in new]
            weights[key] = torch.stack([*weights[key][:action_outputs], *rows])
        self.load_state_dict(weights)

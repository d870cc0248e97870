"""A whole policy: from raw observations to the actions that an environment takes, and the critic beside it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self, cast

import numpy as np
import torch
from pydantic import TypeAdapter
from torch import Tensor, nn

from playfield.config.schema import NetworkSettings
from playfield.kit.compiling import compiled
from playfield.nets import sampling
from playfield.nets.actions import ActionHead, Distribution
from playfield.nets.graph import Graph
from playfield.nets.layers import Perceptron, layer_sizes
from playfield.nets.normalizer import Normalizer
from playfield.spec.behavior import BehaviorSpec
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Actions, Array

Inputs = Sequence[Tensor]  # observations as the network reads them, one tensor for each sensor
# The config keys without which a policy's weights mean nothing.
SHAPE_KEYS = (
    *(("network_settings", key) for key in ("hidden_units", "num_layers", "normalize", "activation", "action_range")),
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

    @property
    def input_size(self) -> int:
        return sum(sensor.size for sensor in self.spec.sensors)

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
        self.normalizers = nn.ModuleList(Normalizer(sensor.size) for sensor in spec.sensors if network.normalize)
        self.actor = Perceptron(design.input_size, network, action_gains + value_gains * shared, generator)
        self.critic = None if shared else Perceptron(design.input_size, network, value_gains, generator)
        self.head = ActionHead(spec.actions, network.initial_std)
        self._branches = np.array(spec.actions.branches, np.int64)
        self._output_sizes = [len(action_gains), len(value_gains)]

    @property
    def device(self) -> torch.device:
        return self.actor.output.weight.device

    def prepare(self, observations: Sequence[Array], out: Inputs | None = None) -> Inputs:
        """Raw observations as the network reads them: normalised, on its device and in its precision."""
        raw = [torch.from_numpy(values) for values in observations]
        out = out or [torch.empty(values.shape, dtype=self.precision, device=self.device) for values in raw]
        if self.normalizers:
            return [
                normalize(values.to(to.device), to)
                for normalize, values, to in zip(self.normalizers, raw, out, strict=True)
            ]
        return [to.copy_(values) for values, to in zip(raw, out, strict=True)]

    def update_normalizers(self, observations: Sequence[Array]) -> None:
        for normalizer, values in zip(self.normalizers, observations, strict=False):
            normalizer.update(torch.from_numpy(values).to(self.device))  # type: ignore[operator]

    def forward(self, inputs: Inputs, masks: Tensor | None = None) -> tuple[Distribution, Tensor | None]:
        """The distribution of actions, and the values [signals, batch] if they come free with it."""
        outputs = self.actor(_join(inputs))
        outputs, values = outputs.split(self._output_sizes) if self.critic is None else (outputs, None)
        return self.head(outputs, masks), values

    def sample(self, inputs: Inputs, masks: Array | None, noise: Array, chosen: Array) -> Array | None:
        """Draw actions into `chosen`, as `sampling.sample` does. Returns any values that come free, [signals, batch].

        Returns None if the network's outputs aren't finite.
        """
        with torch.no_grad():
            outputs = self.actor.forward(_join(inputs)).numpy(force=True)
        log_std = _NO_STD if self.head.log_std is None else self.head.log_std.numpy(force=True)[:, 0]
        finite = self._sample(outputs, log_std, self._branches, _NO_MASKS if masks is None else masks, noise, chosen)
        return outputs[self._output_sizes[0] :] if finite else None

    @cached_property
    def _sample(self) -> Callable[..., bool]:
        return compiled(sampling.sample)

    def as_graph(self) -> Graph:
        """`prepare`, `forward` and `to_actions` in Unity's contract. The critic is left out."""
        graph = Graph()
        graph.constant_output("version_number", [3])
        graph.constant_output("memory_size", [0])
        inputs = [graph.input(f"obs_{index}", *sensor.shape) for index, sensor in enumerate(self.design.spec.sensors)]
        for index, normalizer in enumerate(cast(Iterable[Normalizer], self.normalizers)):
            inputs[index] = normalizer.write(graph, inputs[index])
        groups = self.actor.write(graph, graph.join(inputs), self.head.groups())
        self.head.write(graph, groups, float(self.design.network.action_range))
        return graph

    def values(self, inputs: Inputs) -> Tensor:
        """[signals, batch]."""
        return (self.critic or self.actor)(_join(inputs))[-len(self.design.signals) :]

    def to_actions(self, parts: Array) -> Actions:
        """Samples [batch, parts] as the environment takes them."""
        continuous, limit = self.design.spec.actions.continuous, np.float32(self.design.network.action_range)
        return Actions(parts[:, :continuous].clip(-limit, limit) / limit, parts[:, continuous:].astype(np.int64))

    def hidden_weights(self) -> list[nn.Parameter]:
        """The matrices of the hidden layers."""
        towers = [self.actor, self.critic] if self.critic else [self.actor]
        return [layer.get_parameter("weight") for tower in towers for layer in tower.hidden]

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


def _join(inputs: Inputs) -> Tensor:
    return inputs[0] if len(inputs) == 1 else torch.cat(list(inputs), 1)

"""A whole policy: from raw observations to the actions that an environment takes, and the critic beside it."""

import itertools
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from playfield.nets.actions import ActionHead, Distribution
from playfield.nets.design import PolicyDesign
from playfield.nets.graph import Graph
from playfield.nets.layers import Dense, Gradients
from playfield.nets.memory import Grid, Recall
from playfield.nets.normalizer import Normalizer
from playfield.nets.queued import QueuedTower
from playfield.nets.towers import Tower
from playfield.nets.transfers import sent
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Actions, Array

__all__ = ["IMAGE_KEYS", "SHAPE_KEYS", "Inputs", "Policy", "PolicyDesign"]

# Observations as the network reads them: the vectors as one tensor, then each image and each set, in its own dtype.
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


class Policy(nn.Module):
    def __init__(self, design: PolicyDesign, seed: int = 0) -> None:
        super().__init__()
        spec, network = design.spec, design.network
        self.design, self.action_range = design, spec.actions.for_each_continuous(network.action_range, "action_range")
        self.precision = torch.float32  # of the hidden layers' arithmetic; weights stay float32
        generator = torch.Generator().manual_seed(seed)
        action_gains, value_gains = ActionHead.gains(spec.actions, design.varying_std), [1.0] * len(design.signals)
        shared = design.shared_critic
        self._normalizers = [Normalizer(each.size) for each in design.features if network.normalize]
        self.normalizers = nn.ModuleList(self._normalizers)
        intake = design.intake()
        self.actor = Tower(intake, action_gains + value_gains * shared, generator, network.memory)
        self.critic = None if shared else Tower(intake, value_gains, generator, network.memory)
        self.head = ActionHead(spec.actions, network.initial_std, design.varying_std)
        self.towers = [self.actor, self.critic] if self.critic else [self.actor]
        self._queued = [QueuedTower(tower) for tower in self.towers]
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
        others = [torch.from_numpy(np.zeros((rows, *each.shape), each.dtype)) for each in self.design.others.values()]
        moved = (each if self.device.type == "cpu" else torch.zeros_like(each, device=self.device) for each in others)
        return [self._blank_vectors(rows), *moved]

    def _blank_vectors(self, rows: int) -> Tensor:
        return torch.zeros((rows, self.design.input_size), dtype=self.precision, device=self.device)

    def prepare(self, observations: Sequence[Array], out: Inputs | None = None) -> Inputs:
        """Raw observations as the network reads them: joined, normalised, on its device and in its precision."""
        others = [torch.from_numpy(s.converted(observations[index])) for index, s in self.design.others.items()]
        if out:
            for other, to in zip(others, out[1:], strict=True):
                to.copy_(sent(other, to.device))
        out = out or [self._blank_vectors(len(observations[0])), *(sent(other, self.device) for other in others)]
        sizes = self._sensor_sizes
        columns = out[0].split_with_sizes(sizes, 1) if len(sizes) > 1 else out[: len(sizes)]
        for values, to, normalizer in itertools.zip_longest(self.features(observations), columns, self._normalizers):
            if normalizer is None:
                to.copy_(sent(values, to.device))
            else:
                normalizer.forward(sent(values, to.device), to)
        return out

    def features(self, observations: Sequence[Array]) -> list[Tensor]:
        return [torch.from_numpy(each(observations[each.sensor])) for each in self.design.features]

    def update_normalizers(self, observations: Sequence[Array]) -> None:
        for normalizer, values in zip(self._normalizers, self.features(observations), strict=False):
            normalizer.update(sent(values, self.device))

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

    def outputs(self, inputs: Inputs, grids: Sequence[Grid] | None) -> tuple[Tensor, Tensor]:
        """As `trace` gives them, but left on the device for autograd. With memory, each tower has a grid."""
        outputs = [tower(*inputs, recall=grid) for tower, grid in itertools.zip_longest(self.towers, grids or ())]
        return outputs[0][: self._output_sizes[0]], outputs[-1][-self._output_sizes[1] :]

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
        vectors = {}
        for each, normalizer in itertools.zip_longest(design.features, self._normalizers):
            values = each.write(graph, inputs[each.sensor])
            vectors[each.sensor] = normalizer.write(graph, values) if normalizer else values
        read = self.actor.encoders.write(graph, list(vectors.values()), [inputs[index] for index in design.others])
        unread = [
            inputs[index] if sensor.kind == "vector" else graph.add("Flatten", inputs[index])
            for index, sensor in enumerate(design.spec.sensors)
            if index not in vectors and index not in design.others
        ]
        joined = graph.join([*read, *unread])
        if unread:  # Unity wants an input for each sensor, and an importer may drop an unused one
            joined = graph.columns(joined, 0, self.actor.encoders.size)
        groups = self.actor.write(graph, joined, self.head.groups())
        self.head.write(graph, groups, self.action_range, design.network.squash_actions, design.network.deterministic)
        return graph

    def values(self, inputs: Inputs, recall: Recall | None = None) -> Array:
        """[signals, batch]."""
        return self._infer(-1, inputs, recall)[-len(self.design.signals) :]

    def _infer(self, tower: int, inputs: Inputs, recall: Recall | None) -> Array:
        """One step for each row."""
        with torch.no_grad():
            if inputs[0].is_cuda:
                return self._queued[tower].infer(list(inputs), recall.states[tower] if recall else None)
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

    @torch.no_grad()
    def start_from(self, other: Policy) -> None:
        """Take the weights of a policy with the same body, whichever trainer made it.

        Value heads go by their signal, and new ones stay as they are. So does a new critic, but for its encoders.
        """
        _copy_weights(self.normalizers, other.normalizers)
        _copy_weights(self.actor, other.actor, skip="output.")
        self._start_actions_from(other)
        if self.critic and other.critic:
            _copy_weights(self.critic, other.critic, skip="output.")
        elif self.critic:
            _copy_weights(self.critic.encoders, other.actor.encoders)
        if len(self.towers) == len(other.towers):
            ours, theirs = (policy._value_heads() for policy in (self, other))
            for signal in ours.keys() & theirs.keys():
                for to, values in zip(ours[signal], theirs[signal], strict=True):
                    to.copy_(values)

    def _value_heads(self) -> dict[str, tuple[Tensor, Tensor]]:
        output, signals = self.towers[-1].output, self.design.signals
        return {signal: (output.weight[row], output.bias[row]) for row, signal in enumerate(signals, -len(signals))}

    def _start_actions_from(self, other: Policy) -> None:
        """Samples are rescaled to this `action_range`. Deviations that varied can't be kept as constants."""
        actions, ours, theirs = self.design.spec.actions, self.actor.output, other.actor.output
        continuous, first_std = actions.continuous, actions.continuous + sum(actions.branches)
        rows = self._output_sizes[0] if self.design.varying_std == other.design.varying_std else first_std
        scales = torch.from_numpy(self.action_range / other.action_range).to(self.device)
        ours.weight[:rows], ours.bias[:rows] = theirs.weight[:rows], theirs.bias[:rows]
        ours.weight[:continuous] *= scales[:, None]
        ours.bias[:continuous] *= scales
        if other.head.log_std is None:
            return
        log_std = other.head.log_std.to(self.device) + scales.log()[:, None]
        if self.head.log_std is None:
            ours.weight[first_std:][:continuous], ours.bias[first_std:][:continuous] = 0, log_std[:, 0]
        else:
            self.head.log_std.copy_(log_std)


def _copy_weights(to: nn.Module, source: nn.Module, skip: str | tuple[()] = ()) -> None:
    weights, own = ({k: v for k, v in each.state_dict().items() if not k.startswith(skip)} for each in (source, to))
    for key in (*weights, *own):
        there, here = (list(each[key].shape) if key in each else "absent" for each in (weights, own))
        if there != here:
            raise PlayfieldError(f"The network can't start from that model: {key} is {there} there and {here} here.")
    to.load_state_dict(weights, strict=False)

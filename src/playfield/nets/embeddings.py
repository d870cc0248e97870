"""From a policy's inputs to the features in which curiosity and RND measure their errors."""

import itertools

import torch
from torch import Tensor, nn

from playfield.config.schema import NetworkSettings
from playfield.nets.dynamics import WIDTH
from playfield.nets.encoders import EncoderPlan
from playfield.nets.layers import take_rows
from playfield.nets.normalizer import Normalizer
from playfield.nets.policy import Inputs, PolicyDesign
from playfield.nets.towers import Tower
from playfield.spec.errors import PlayfieldError, suggest
from playfield.spec.steps import Array


class SignalDesign:
    """Which of a policy's inputs a signal reads, and the sizes of its embedding."""

    def __init__(self, signal: str, policy: PolicyDesign, network: NetworkSettings) -> None:
        self.network = network
        names = [policy.spec.sensors[each.sensor].name for each in policy.features]
        known = [*names, *(sensor.name for sensor in policy.images.values())]
        read = network.sensors or known
        for name in read:
            if name not in known:
                raise PlayfieldError(
                    f"reward_signals.{signal}.network_settings.sensors: the policy reads no sensor '{name}'. "
                    + suggest(name, known)
                )
        edges = itertools.pairwise(itertools.accumulate((each.size for each in policy.features), initial=0))
        self.columns = [slice(*span) for name, span in zip(names, edges, strict=True) if name in read]
        self.images = {place: sensor for place, sensor in enumerate(policy.images.values(), 1) if sensor.name in read}
        if signal == "rnd" and not self.images and not network.widths:
            raise PlayfieldError(
                "reward_signals.rnd.network_settings.hidden_layers: without an image to encode, it needs a layer."
            )
        self.input_size = sum(span.stop - span.start for span in self.columns)
        self.reads_every_value = self.input_size == policy.input_size
        self.normalizes = bool(network.normalize and self.input_size and not policy.network.normalize)

        encoders = [EncoderPlan(sensor, network) for sensor in self.images.values()]
        widths = [self.input_size + sum(each.size for each in encoders), *network.widths]
        self.size = widths[-1]  # of the features
        dense = sum(rows * columns for rows, columns in itertools.pairwise(widths))
        self.multiplications = dense + sum(each.multiplications for each in encoders)
        embedding = dense + sum(each.weights for each in encoders)
        self.weight_count = 2 * embedding if signal == "rnd" else embedding + 4 * WIDTH * self.size


class Reader(nn.Module):
    """Takes some rows of the sensors that a signal reads. Their values are normalised unless the policy's are."""

    def __init__(self, design: SignalDesign) -> None:
        super().__init__()
        self._design = design
        self.normalizer = Normalizer(design.input_size) if design.normalizes else None

    def forward(self, inputs: Inputs, rows: Array | slice) -> list[Tensor]:
        values = self._values(inputs, rows)
        if self.normalizer:
            values = self.normalizer(values.float()).to(values.dtype)
        return [values, *(take_rows(inputs[place], rows) for place in self._design.images)]

    def update(self, inputs: Inputs, rows: Array) -> None:
        if self.normalizer:
            self.normalizer.update(self._values(inputs, rows).float())

    def _values(self, inputs: Inputs, rows: Array | slice) -> Tensor:
        values, design = take_rows(inputs[0], rows), self._design
        if design.reads_every_value:
            return values
        return torch.cat([values[:, span] for span in design.columns], 1) if design.columns else values[:, :0]


class Embedding(Tower):
    """A tower without outputs or memory. It gives its last hidden layer, [batch, size], in the inputs' precision."""

    def __init__(self, design: SignalDesign, generator: torch.Generator) -> None:
        super().__init__(design.input_size, list(design.images.values()), design.network, [], generator)
        del self.output

    def _through_output(self, values: Tensor) -> Tensor:
        return values

"""From a policy's inputs to the features in which curiosity and RND measure their errors."""

import itertools

import torch
from torch import Tensor, nn

from playfield.config.schema import NetworkSettings
from playfield.nets.dynamics import WIDTH
from playfield.nets.layers import take_rows
from playfield.nets.normalizer import Normalizer
from playfield.nets.policy import Inputs, PolicyDesign
from playfield.nets.senses import Intake
from playfield.nets.towers import Tower
from playfield.spec.errors import PlayfieldError, suggest
from playfield.spec.steps import Array


class SignalDesign:
    """Which of a policy's inputs a signal reads, and the sizes of its embedding."""

    def __init__(self, signal: str, policy: PolicyDesign, network: NetworkSettings) -> None:
        known = [*(sensor.name for sensor, _ in policy.columns), *(sensor.name for sensor in policy.others.values())]
        read = network.sensors or known
        for name in read:
            if name not in known:
                raise PlayfieldError(
                    f"reward_signals.{signal}.network_settings.sensors: the policy reads no sensor '{name}'. "
                    + suggest(name, known)
                )
        self.others = {place: sensor for place, sensor in enumerate(policy.others.values(), 1) if sensor.name in read}
        if signal == "rnd" and not self.others and not network.widths:
            raise PlayfieldError(
                "reward_signals.rnd.network_settings.hidden_layers: without an image to encode, it needs a layer."
            )
        self.columns, self.input_size, goals = list[slice](), 0, list[slice]()
        for sensor, span in policy.columns:
            if sensor.name in read:
                self.columns.append(span)
                start, self.input_size = self.input_size, self.input_size + span.stop - span.start
                goals += [slice(start, self.input_size)] * sensor.is_goal
        self.reads_every_value = self.input_size == policy.input_size
        self.normalizes = bool(network.normalize and self.input_size and not policy.network.normalize)

        self.intake = Intake(self.input_size, list(self.others.values()), network, goals)
        widths = [self.intake.size, *network.widths]
        self.size = widths[-1]  # of the features
        dense = sum(rows * columns for rows, columns in itertools.pairwise(widths))
        self.multiplications = dense + self.intake.multiplications
        embedding = dense + self.intake.weights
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
        return [values, *(take_rows(inputs[place], rows) for place in self._design.others)]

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
        super().__init__(design.intake, [], generator)
        del self.output

    def _through_output(self, values: Tensor) -> Tensor:
        return values

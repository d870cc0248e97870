"""From a network's inputs to the one vector that its layers read."""

from collections.abc import Sequence
from typing import cast

import torch
from torch import Tensor, nn

from playfield.config.schema import NetworkSettings
from playfield.nets.encoders import EncoderPlan, ImageEncoder
from playfield.nets.graph import Graph
from playfield.nets.hyper import hyper_weights
from playfield.nets.own_encoder import EncoderDesign, OwnEncoder
from playfield.nets.sets import SetEncoder, SetPlan
from playfield.spec.behavior import Sensor


class Intake:
    """What a network reads, and the sizes that follow, which are known before anything is allocated.

    Its inputs are `values` joined in one vector, and then a tensor for each of the `others`: images, and then sets.
    Its encoding is those values, each image's code, and one code of all the sets. A user's `own` encoder gives
    the first image's code, or with no image a code in place of the values.
    """

    def __init__(
        self,
        values: int,
        others: Sequence[Sensor],
        settings: NetworkSettings,
        goal_columns: Sequence[slice] = (),
        own: EncoderDesign | None = None,
    ) -> None:
        self.settings, self.values, self.own, self.size, goals = settings, values, own, values, list(goal_columns)
        self.images = [sensor for sensor in others if sensor.kind == "image"]
        plans: list[EncoderDesign | EncoderPlan | SetPlan] = [own] if own else []
        plans += [EncoderPlan(sensor, settings) for sensor in self.images[len(plans) :]]
        if own and not self.images:
            self.size, goals = own.size, []
        for sensor, plan in zip(self.images, plans, strict=False):
            goals += [slice(self.size, self.size + plan.size)] * sensor.is_goal
            self.size += plan.size
        self.sets = SetPlan(sets, self.size) if (sets := others[len(self.images) :]) else None
        if self.sets:
            plans.append(self.sets)
            self.size += self.sets.size
        is_hyper = settings.goal_conditioning_type == "hyper" and settings.widths
        self.goals = [span for span in goals if is_hyper and span.stop > span.start]  # in the encoding
        self.goal_size = sum(span.stop - span.start for span in self.goals)
        # These leave out the plain layers, which the settings alone describe.
        widths = [self.size, *settings.widths]
        hyper = hyper_weights(widths[-2], widths[-1], self.goal_size) if self.goals else 0
        self.weights = hyper + sum(plan.weights for plan in plans)
        self.multiplications = hyper + sum(plan.multiplications for plan in plans)


class Senses(nn.ModuleList):
    """Any encoder of the user's, one for each other image, and then one for all the sets."""

    def __init__(self, intake: Intake, generator: torch.Generator | None) -> None:
        own = [OwnEncoder(intake.own, intake.values, next(iter(intake.images), None))] if intake.own else []
        images = [ImageEncoder(sensor, intake.settings, generator) for sensor in intake.images[len(own) :]]
        super().__init__([*own, *images, *([SetEncoder(intake.sets, generator)] if intake.sets else [])])
        self.images, self.size, self._has_sets = images, intake.size, bool(intake.sets)
        self._of_values = [] if intake.images else own
        self._of_images: list[OwnEncoder | ImageEncoder] = [*own, *images] if intake.images else []

    @property
    def sets(self) -> SetEncoder | None:
        return cast(SetEncoder, self[-1]) if self._has_sets else None

    def forward(self, values: Tensor, *others: Tensor) -> Tensor:
        """[batch, size], in the precision of `values`."""
        for own in self._of_values:
            values = own.forward(values, values.dtype)
        seeing = zip(self._of_images, others, strict=False)
        if codes := [encoder.forward(each, values.dtype) for encoder, each in seeing]:
            values = codes[0] if len(codes) == 1 and not values.shape[1] else torch.cat([values, *codes], 1)
        return torch.cat([values, sets.forward(values, others[len(codes) :])], 1) if (sets := self.sets) else values

    def write(self, graph: Graph, vectors: Sequence[str], others: Sequence[str]) -> list[str]:
        """The parts of the encoding, for the caller to join."""
        parts = [own.write(graph, graph.join(list(vectors))) for own in self._of_values] or list(vectors)
        parts += [encoder.write(graph, each) for encoder, each in zip(self._of_images, others, strict=False)]
        if sets := self.sets:
            parts = [graph.join(parts)] if parts else []
            parts.append(sets.write(graph, parts[0] if parts else None, others[len(self._of_images) :]))
        return parts

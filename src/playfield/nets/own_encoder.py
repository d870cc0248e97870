"""A user's own module as an encoder: of a network's first image, or of its vectors if it reads none."""

import copy
from dataclasses import dataclass, field, fields
from typing import Annotated, Any, Self

import torch
from pydantic import Field
from torch import Tensor, nn

from playfield.nets.graph import Graph
from playfield.nets.layers import as_type
from playfield.spec.behavior import Sensor

_Count = Annotated[int, Field(ge=0)]


@dataclass(frozen=True, eq=False)
class EncoderDesign:
    """`graph` is the module's ONNX as an array of bytes, with an input for each weight. A file holds no `module`."""

    name: str
    size: Annotated[int, Field(ge=1)]  # of its output
    weights: _Count
    multiplications: _Count
    graph: Any = field(repr=False)
    module: Any = field(default=None, repr=False)  # what each network's copy starts as

    def as_data(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self) if each.name != "module"}


def module_input_shape(values: int, image: Sensor | None) -> tuple[int, ...]:
    return (image.shape[2], *image.shape[:2]) if image else (values,)


class OwnEncoder(nn.Module):
    """Always in eval mode: a row's code mustn't depend on chance, on the other rows, or on whether it is acted on."""

    def __init__(self, design: EncoderDesign, values: int, image: Sensor | None) -> None:
        super().__init__()
        self._design, self._image, self._shape = design, image, module_input_shape(values, image)
        self.module: nn.Module = copy.deepcopy(design.module)

    def train(self, mode: bool = True) -> Self:
        return self

    def forward(self, inputs: Tensor, dtype: torch.dtype) -> Tensor:
        """[batch, size], in this precision."""
        values = inputs.to(torch.float32, copy=True)  # they may be the rollout's, and the module may work in place
        if self._image:
            values = values.div_(self._image.white).permute(0, 3, 1, 2).contiguous()  # as `view` needs
        if dtype == torch.float32:
            return self.module(values)
        with torch.autocast(values.device.type, dtype, cache_enabled=False):
            return as_type(self.module(values), dtype)

    def write(self, graph: Graph, values: str) -> str:
        weights = {name: tensor.numpy(force=True) for name, tensor in self.module.state_dict().items()}
        return graph.insert(values, self._shape, self._design.size, self._design.graph, weights)

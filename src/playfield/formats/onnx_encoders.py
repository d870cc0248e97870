"""A user's encoder as ONNX. Its graph is traced once and kept apart from its weights, so that any saved model can be
played and exported without the module's code.
"""

import logging
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

import numpy as np
import onnx
import torch
from onnx import helper, version_converter
from torch import Tensor, nn

from playfield.formats.onnx_files import blaming, with_weights
from playfield.formats.onnx_limits import plain_copy
from playfield.formats.onnx_sessions import OnnxSession
from playfield.nets.graph import BATCH, ENCODER_INPUT, ENCODER_OUTPUT
from playfield.spec.steps import Array

UNITY_OPSET = 15  # the newest that Sentis documents
_TORCH_OPSET = 18  # the oldest that PyTorch's exporter writes


def trace(module: nn.Module, example: Tensor) -> onnx.ModelProto:
    """With an input in place of each entry of the module's state that it reads, and in `UNITY_OPSET` if it can be."""
    from onnxscript.optimizer import optimize

    with _hushed():
        program = torch.onnx.export(
            module,
            (example,),
            opset_version=_TORCH_OPSET,
            dynamic_shapes=({0: torch.export.Dim(BATCH)},),
            optimize=False,  # not before the weights are out, or it would fold them into constants
            verbose=False,
        )
        assert program
        model, state = program.model_proto, module.state_dict()
        if model.graph.input[0].type.tensor_type.shape.dim[0].HasField("dim_value"):
            raise ValueError("it fixes the size of the batch, as `len(x)` does. Write `x.shape[0]` or -1")
        for weight in [each for each in model.graph.initializer if each.name in state]:
            model.graph.input.append(helper.make_tensor_value_info(weight.name, weight.data_type, weight.dims))
            model.graph.initializer.remove(weight)
        model = optimize(model)
    with suppress(RuntimeError, version_converter.ConvertError):
        model = version_converter.convert_version(model, UNITY_OPSET)
    given, result = model.graph.input[0], model.graph.output[0]
    model.graph.node.insert(0, helper.make_node("Identity", [ENCODER_INPUT], [given.name]))
    model.graph.node.append(helper.make_node("Identity", [result.name], [ENCODER_OUTPUT]))
    given.name, result.name = ENCODER_INPUT, ENCODER_OUTPUT
    model = plain_copy(model)
    for part in (*model.graph.node, *model.graph.initializer, *model.graph.input):  # they hold the user's paths
        part.ClearField("metadata_props")
        part.ClearField("doc_string")
    return model


@contextmanager
def _hushed() -> Iterator[None]:
    """The exporter talks of torchvision, of its own deprecations and of each opset that it can't reach."""
    loggers = [logging.getLogger(name) for name in ("torch.onnx", "onnxscript")]
    levels = [logger.level for logger in loggers]
    try:
        with warnings.catch_warnings(action="ignore"):
            for logger in loggers:
                logger.setLevel(logging.CRITICAL)
            yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)


class Replica(nn.Module):
    """Stands in for the module, with the same state. It runs the graph in onnxruntime, so it can't learn."""

    def __init__(self, graph: Array, weights: Mapping[str, Array], shape: tuple[int, ...], size: int) -> None:
        super().__init__()
        self._traced, self._takes, self._gives = graph, shape, size
        self._running: OnnxSession | None = None
        for name, array in weights.items():
            *path, leaf = name.split(".")
            owner: nn.Module = self
            for part in path:
                if part not in dict(owner.named_children()):
                    owner.add_module(part, nn.Module())
                owner = owner.get_submodule(part)
            owner.register_buffer(leaf, torch.tensor(array))
        self.register_load_state_dict_post_hook(_forget_session)

    def forward(self, values: Tensor) -> Tensor:
        with blaming("The model's encoder"):
            if self._running is None:
                weights = {name: tensor.numpy(force=True) for name, tensor in self.state_dict().items()}
                model = plain_copy(with_weights(self._traced, weights))
                self._running = OnnxSession(model, {ENCODER_INPUT: self._takes})
            code = self._running.run([ENCODER_OUTPUT], {ENCODER_INPUT: values.numpy(force=True)})[ENCODER_OUTPUT]
            return torch.from_numpy(code.astype(np.float32).reshape(len(values), self._gives)).to(values.device)


def _forget_session(replica: Replica, _: object) -> None:
    replica._running = None

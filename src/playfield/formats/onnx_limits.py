"""Prove, before it runs, that a graph reads no file and takes bounded memory and time. Refusals are ValueErrors."""

import copy
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper, shape_inference

from playfield.nets.graph import IR_VERSION, MAX_FILE_BYTES, MAX_NODES, UNITY_OPERATORS
from playfield.spec.steps import Array

MAX_VALUES = 2**26  # that one run computes, over all its nodes
MAX_MULTIPLICATIONS = 2**30  # for one decision
_MAX_RANK = 8
_SMALL = 64  # a tensor of at most this many values may be a shape, which other sizes then depend on

# With some that Sentis adds, or that PyTorch writes for a user's encoder. None holds a subgraph, so none can loop.
_PLAYABLE = UNITY_OPERATORS | {
    *("CastLike", "CumSum", "Erf", "GatherElements", "GreaterOrEqual", "HardSigmoid", "HardSwish"),
    *("LayerNormalization", "LessOrEqual", "Mod", "Range", "Round", "Sign", "Softplus", "Softsign"),
    *("GatherND", "IsNaN", "Mish", "ReduceL1", "ReduceL2", "ReduceLogSumExp", "Size", "Trilu"),
}
_STANDARD_DOMAINS = ("", "ai.onnx")

Shape = tuple[int, ...]
Evaluate = Callable[[onnx.ModelProto], list[Array]]  # runs a small model that has no inputs


def plain_copy(model: onnx.ModelProto) -> onnx.ModelProto:
    """The graph alone, without the metadata and the claims about shapes that onnxruntime would act on."""
    graph = model.graph
    if len(graph.node) > MAX_NODES:
        raise ValueError(f"it has {len(graph.node):,} operations, and the limit is {MAX_NODES:,}")
    for node in graph.node:
        if node.domain not in _STANDARD_DOMAINS:
            raise ValueError(f"it uses {node.op_type} from the custom operator domain '{node.domain}'")
        if node.op_type not in _PLAYABLE:
            raise ValueError(f"it uses the operator {node.op_type}, which isn't among those that Playfield runs")
    _require_plain_tensors(graph)
    versions = [opset.version for opset in model.opset_import if opset.domain in _STANDARD_DOMAINS]
    if len(set(versions)) != 1:
        raise ValueError("it must name one version of ONNX's standard operators")
    weights = {tensor.name for tensor in graph.initializer}  # which old exporters list as inputs too
    inputs = [value for value in graph.input if value.name not in weights]
    return _model(graph.node, inputs, [value.name for value in graph.output], graph.initializer, versions[0])


def count_values(model: onnx.ModelProto, inputs: Mapping[str, Shape], batch: int, evaluate: Evaluate) -> int:
    """How many values a `plain_copy` computes for a batch, found from shapes alone and held to the limits."""
    opsets = model.opset_import
    types = {name: helper.make_tensor_type_proto(TensorProto.FLOAT, (batch, *shape)) for name, shape in inputs.items()}
    types |= {t.name: helper.make_tensor_type_proto(t.data_type, t.dims) for t in model.graph.initializer}
    shapes = {name: _shape(name, kind) for name, kind in types.items()}
    known = {tensor.name: tensor for tensor in model.graph.initializer if _size(shapes[tensor.name]) <= _SMALL}
    values, multiplications = sum(_size(shapes[name]) for name in inputs), 0
    for node in model.graph.node:
        operands, results = list(filter(None, node.input)), list(filter(None, node.output))
        if missing := [name for name in operands if name not in types]:
            raise ValueError(f"'{missing[0]}' is used before it is computed")
        schema, positive = onnx.defs.get_schema(node.op_type, opsets[0].version), _with_positive_axes(node, shapes)
        inferred = shape_inference.infer_node_outputs(schema, positive, types, known, opset_imports=list(opsets))
        for name in results:
            if name in types:
                raise ValueError(f"'{name}' is computed twice")
            types[name] = inferred.get(name, onnx.TypeProto())
            shapes[name] = _shape(name, types[name])
        size = sum(_size(shapes[name]) for name in results)
        if (values := values + size) > MAX_VALUES:
            raise ValueError(f"it would hold {values:,} values or more, and the limit is {MAX_VALUES:,}")
        if (multiplications := multiplications + size * _terms(node, shapes)) > MAX_MULTIPLICATIONS * batch:
            raise ValueError(f"a decision would take more than the limit of {MAX_MULTIPLICATIONS:,} multiplications")
        if node.op_type == "Constant" and size <= _SMALL and (tensor := _attribute(node, "value")):
            known[results[0]] = tensor
        elif node.op_type == "Shape":
            lengths = shapes[operands[0]][_attribute(node, "start") : _attribute(node, "end")]
            known[results[0]] = numpy_helper.from_array(np.array(lengths, np.int64))
        elif size <= _SMALL and known.keys() >= set(operands) and _may_give_a_shape(node, types):
            known |= zip(results, map(numpy_helper.from_array, evaluate(_alone(node, known, opsets[0]))), strict=True)
    return values


def is_random(node: onnx.NodeProto) -> bool:
    return node.op_type.startswith(("Random", "Multinomial"))


def _require_plain_tensors(graph: onnx.GraphProto) -> None:
    attributes = [attribute for node in graph.node for attribute in node.attribute]
    if graph.sparse_initializer or any(a.HasField("sparse_tensor") or a.HasField("g") for a in attributes):
        raise ValueError("it holds a sparse tensor or a subgraph")
    tensors = [*graph.initializer, *(attribute.t for attribute in attributes if attribute.HasField("t"))]
    if any(tensor.data_location == TensorProto.EXTERNAL or tensor.external_data for tensor in tensors):
        raise ValueError("it keeps weights in another file (external data). Save it as one file")
    if 4 * (weights := sum(_size(tuple(tensor.dims)) for tensor in tensors)) > MAX_FILE_BYTES:
        raise ValueError(f"it claims {weights:,} weights, and the limit is {MAX_FILE_BYTES // 4:,}")


def _size(shape: Shape) -> int:
    """An empty axis counts as 1, since loops over the other axes still run."""
    return math.prod(max(length, 1) for length in shape)


def _shape(name: str, kind: onnx.TypeProto) -> Shape:
    tensor = kind.tensor_type
    shape = tuple(dim.dim_value if dim.HasField("dim_value") else -1 for dim in tensor.shape.dim)
    if not tensor.HasField("shape") or min(shape, default=0) < 0 or tensor.elem_type == TensorProto.STRING:
        raise ValueError(f"the size of '{name}' can't be known before it runs")
    if len(shape) > _MAX_RANK:
        raise ValueError(f"'{name}' has {len(shape)} axes, and the limit is {_MAX_RANK}")
    return shape


def _terms(node: onnx.NodeProto, shapes: Mapping[str, Shape]) -> int:
    """About how many multiplications go into each value of a node's results."""
    match node.op_type:
        case "MatMul":
            return shapes[node.input[0]][-1]
        case "Gemm":
            return shapes[node.input[0]][0 if _attribute(node, "transA") else 1]
        case "Conv":
            return _size(shapes[node.input[1]][1:])
        case "LSTM":
            return 4 * (shapes[node.input[1]][-1] + shapes[node.input[2]][-1])
        case "MaxPool" | "AveragePool":
            return _size(_attribute(node, "kernel_shape"))
    return max(len(node.input), 1)


def _attribute(node: onnx.NodeProto, name: str, default: Any = None) -> Any:
    return next((helper.get_attribute_value(a) for a in node.attribute if a.name == name), default)


def _with_positive_axes(node: onnx.NodeProto, shapes: Mapping[str, Shape]) -> onnx.NodeProto:
    """PyTorch counts axes from the end even at opset 9, where shape inference gives up on them."""
    if node.op_type not in ("Concat", "Slice", "Split", "Squeeze", "Unsqueeze"):
        return node
    node = copy.copy(node)
    rank = len(shapes[node.input[0]]) + (len(_attribute(node, "axes", ())) if node.op_type == "Unsqueeze" else 0)
    for attribute in node.attribute:
        if attribute.name == "axis" and attribute.i < 0:
            attribute.i += rank
        elif attribute.name == "axes":
            attribute.ints[:] = [axis + rank if axis < 0 else axis for axis in attribute.ints]
    return node


def _may_give_a_shape(node: onnx.NodeProto, types: Mapping[str, onnx.TypeProto]) -> bool:
    return not is_random(node) and types[node.output[0]].tensor_type.elem_type != TensorProto.FLOAT


def _alone(node: onnx.NodeProto, known: Mapping[str, TensorProto], opset: onnx.OperatorSetIdProto) -> onnx.ModelProto:
    """A model of this one node, whose operands are all `known`."""
    operands = [numpy_helper.from_array(numpy_helper.to_array(known[name]), name) for name in set(node.input) - {""}]
    return _model([node], [], filter(None, node.output), operands, opset.version)


def _model(
    nodes: Sequence[onnx.NodeProto],
    inputs: Sequence[onnx.ValueInfoProto],
    outputs: Iterable[str],
    constants: Sequence[TensorProto],
    version: int,
) -> onnx.ModelProto:
    body = helper.make_graph(
        nodes, "policy", inputs, list(map(helper.make_empty_tensor_value_info, outputs)), constants
    )
    opsets = [helper.make_opsetid("", version)]
    ir_version = max(helper.find_min_ir_version_for(opsets), IR_VERSION)
    return helper.make_model(body, ir_version=ir_version, opset_imports=list(opsets))

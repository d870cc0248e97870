"""ONNX files: writing a graph as one, and reading one back without trusting it."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError  # type: ignore[import-untyped, unused-ignore]
from onnx import compose, helper, numpy_helper, version_converter
from pydantic import TypeAdapter

from playfield.formats.files import write_file
from playfield.formats.models import Origin
from playfield.nets.graph import IR_VERSION, MAX_FILE_BYTES, OPSET, Graph, Insert
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Array

_ORIGIN_KEY = "playfield.origin"


def write_onnx(path: Path, graph: Graph, origin: Origin, check: Callable[[onnx.ModelProto], None]) -> None:
    """Replace `path` in one step, unless `check` raises on the file's contents."""
    graph.require_exportable()
    content = build_onnx(graph, origin).SerializeToString()
    check(onnx.ModelProto.FromString(content))
    write_file(path, content)


def build_onnx(graph: Graph, origin: Origin) -> onnx.ModelProto:
    body = helper.make_graph(
        [helper.make_node(n.operator, n.inputs, n.outputs, n.outputs[0], **n.attributes) for n in graph.nodes],
        "policy",
        [helper.make_tensor_value_info(*port) for port in graph.inputs],
        [helper.make_tensor_value_info(*port) for port in graph.outputs],
        [numpy_helper.from_array(array, name) for name, array in graph.constants.items()],
    )
    opsets = [helper.make_opsetid("", OPSET)]
    model = helper.make_model(body, ir_version=IR_VERSION, opset_imports=opsets, producer_name="playfield")
    if graph.inserted:
        with blaming("The model's encoder"):
            model = _joined(model, graph.inserted)
    helper.set_model_props(model, {_ORIGIN_KEY: json.dumps(origin.as_data())})
    return model


def with_weights(traced: Array, weights: Mapping[str, Array]) -> onnx.ModelProto:
    """A user's encoder, from the bytes of a graph whose inputs, after the first, are weights."""
    model = onnx.ModelProto.FromString(traced.tobytes())
    graph = model.graph
    graph.initializer.extend(numpy_helper.from_array(weights[each.name], each.name) for each in graph.input[1:])
    del graph.input[1:]
    return model


def _joined(ours: onnx.ModelProto, inserted: Insert) -> onnx.ModelProto:
    """Our graph, with its gap for the encoder as one more output and input, is raised to the encoder's opset."""
    theirs = compose.add_prefix(
        with_weights(inserted.graph, inserted.weights), "encoder/", rename_inputs=False, rename_outputs=False
    )
    ours.graph.output.append(helper.make_tensor_value_info(*inserted.before))
    ours.graph.input.append(helper.make_tensor_value_info(*inserted.after))
    model = version_converter.convert_version(ours, theirs.opset_import[0].version)
    graph, model.ir_version = model.graph, theirs.ir_version
    nodes = list(graph.node)
    gap = 1 + next(index for index, node in enumerate(nodes) if inserted.before.name in node.output)
    del graph.output[-1], graph.input[len(ours.graph.input) - 1], graph.node[gap:], graph.value_info[:]
    graph.node.extend([*theirs.graph.node, *nodes[gap:]])
    graph.initializer.extend(theirs.graph.initializer)
    return model


def read_onnx(path: Path) -> onnx.ModelProto:
    """Only this file is read: `onnx.load` would also open any file that it names."""
    try:
        if not path.is_file():
            raise PlayfieldError(f"{path} isn't a file.")
        if (size := path.stat().st_size) > MAX_FILE_BYTES:
            raise PlayfieldError(f"{path} is {size / 2**20:,.0f} MB; the limit is {MAX_FILE_BYTES // 2**20}.")
        model = onnx.ModelProto.FromString(path.read_bytes())
    except OSError as error:
        raise PlayfieldError(f"Can't read {path}: {error.strerror or error}.") from error
    except (DecodeError, UnicodeDecodeError) as error:
        raise PlayfieldError(f"{path} is cut short or damaged, or isn't an ONNX model.") from error
    if not (model.graph.node and model.opset_import):  # a file cut between two fields still parses
        raise PlayfieldError(f"{path} is empty or cut short, or isn't an ONNX model.")
    return model


def origin_of(model: onnx.ModelProto) -> Origin | None:
    """None unless Playfield wrote the file."""
    texts = (entry.value for entry in model.metadata_props if entry.key == _ORIGIN_KEY)
    return next((TypeAdapter(Origin).validate_python(json.loads(text)) for text in texts), None)


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Word any failure as the fault of the model `name`. onnx's and onnxruntime's errors share no narrower class."""
    try:
        yield
    except PlayfieldError, MemoryError:
        raise
    except Exception as error:
        raise PlayfieldError(f"{name} can't be played: {' '.join(str(error).split())[:400].rstrip('.')}.") from error

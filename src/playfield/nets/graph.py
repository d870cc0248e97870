"""An ONNX graph as plain data. Layers write themselves into one, with no need to import onnx."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from torch import Tensor

from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Array

OPSET, IR_VERSION = 9, 4
BATCH = "batch"
ENCODER_INPUT, ENCODER_OUTPUT = "encoder.input", "encoder.output"  # of a user's own
FLOAT, INT64 = 1, 7  # ONNX's numbers for these types
MAX_NODES = 10_000
MAX_FILE_BYTES = 256 * 2**20

# Documented by both of Unity's importers, Barracuda and Sentis. Those of no use to a policy are left out.
UNITY_OPERATORS = frozenset(
    """
    Abs Add And ArgMax ArgMin AveragePool BatchNormalization Cast Ceil Clip Concat Constant ConstantOfShape Conv Cos
    Div Elu Equal Exp Expand Flatten Floor Gather Gemm GlobalAveragePool GlobalMaxPool Greater Identity
    InstanceNormalization LSTM LeakyRelu Less Log LogSoftmax MatMul Max MaxPool Mean Min Mul Multinomial Neg Not OneHot
    Or PRelu Pad Pow RandomNormal RandomNormalLike RandomUniform RandomUniformLike Reciprocal ReduceMax ReduceMean
    ReduceMin ReduceProd ReduceSum Relu Reshape Selu Shape Sigmoid Sin Slice Softmax Split Sqrt Squeeze Sub Sum Tanh
    Tile TopK Transpose Unsqueeze Where Xor
    """.split()  # noqa: SIM905  (as a list it would take a line for each)
)

Operand = str | float | Array | Tensor  # the name of a value in the graph, or a constant


class Node(NamedTuple):
    operator: str
    inputs: list[str]
    outputs: list[str]
    attributes: dict[str, Any]


class Port(NamedTuple):
    """An input or an output."""

    name: str
    dtype: int
    shape: tuple[int | str, ...]


class Insert(NamedTuple):
    """A graph from PyTorch's exporter, which goes between two values of ours."""

    before: Port
    after: Port
    graph: Array  # its bytes
    weights: Mapping[str, Array]


@dataclass
class Graph:
    """Methods that add a value return its name."""

    inputs: list[Port] = field(default_factory=list)
    outputs: list[Port] = field(default_factory=list)
    nodes: list[Node] = field(default_factory=list)
    constants: dict[str, Array] = field(default_factory=dict)
    inserted: Insert | None = None

    def input(self, name: str, *shape: int) -> str:
        self.inputs.append(Port(name, FLOAT, (BATCH, *shape)))
        return name

    def add(self, operator: str, *operands: Operand, **attributes: Any) -> str:
        return self.add_several(operator, 1, *operands, **attributes)[0]

    def add_several(self, operator: str, results: int, *operands: Operand, **attributes: Any) -> list[str]:
        """A node with several results, such as LSTM."""
        outputs = [f"{operator}_{len(self.nodes)}_{index}" for index in range(results)]
        self.nodes.append(Node(operator, [self._name(operand) for operand in operands], outputs, attributes))
        return outputs

    def insert(self, values: str, shape: tuple[int, ...], size: int, graph: Array, weights: Mapping[str, Array]) -> str:
        """A user's encoder, from [batch, *shape] to [batch, size]."""
        before, after = Port(ENCODER_INPUT, FLOAT, (BATCH, *shape)), Port(ENCODER_OUTPUT, FLOAT, (BATCH, size))
        self.nodes.append(Node("Identity", [values], [before.name], {}))
        self.inserted = Insert(before, after, graph, weights)
        return after.name

    def join(self, values: list[str]) -> str:
        return values[0] if len(values) == 1 else self.add("Concat", *values, axis=1)

    def columns(self, values: str, start: int, end: int) -> str:
        return self.add("Slice", values, axes=[1], starts=[start], ends=[end])

    def reshape(self, values: str, *shape: int) -> str:
        """To [batch, *shape]."""
        return self.add("Reshape", values, np.array([-1, *shape]))

    def output(self, name: str, value: str, *shape: int, dtype: int = FLOAT) -> None:
        self._publish(value, Port(name, dtype, (BATCH, *shape)))

    def constant_output(self, name: str, values: list[Any]) -> None:
        """A float initializer behind one Identity, which is the form that both importers can read."""
        constant = np.array(values, np.float32)
        self._publish(constant, Port(name, FLOAT, constant.shape))

    def require_exportable(self) -> None:
        if unknown := {node.operator for node in self.nodes} - UNITY_OPERATORS:
            problem = f"it needs {', '.join(sorted(unknown))}, which Unity's importers don't both support"
        elif len(self.nodes) > MAX_NODES:
            problem = f"it needs {len(self.nodes):,} operations, and the limit is {MAX_NODES:,}"
        elif (size := self._file_bytes()) > MAX_FILE_BYTES:
            problem = f"it needs {size / 2**20:,.0f} MB, and the limit is {MAX_FILE_BYTES // 2**20}"
        else:
            return
        raise PlayfieldError(f"This network can't be exported to ONNX: {problem}.")

    def _file_bytes(self) -> int:
        """A little too many: a node with its names takes far less than a kilobyte."""
        inserted = [self.inserted.graph, *self.inserted.weights.values()] if self.inserted else []
        return sum(constant.nbytes for constant in [*self.constants.values(), *inserted]) + 1024 * len(self.nodes)

    def _publish(self, value: Operand, port: Port) -> None:
        self.nodes.append(Node("Identity", [self._name(value)], [port.name], {}))
        self.outputs.append(port)

    def _name(self, operand: Operand) -> str:
        """Constants become float32, except arrays of whole numbers, which are shapes and indices."""
        if isinstance(operand, str):
            return operand
        array = operand.numpy(force=True) if isinstance(operand, Tensor) else operand
        whole = isinstance(array, np.ndarray) and array.dtype.kind == "i"
        name = f"constant_{len(self.constants)}"
        self.constants[name] = np.asarray(array, np.int64 if whole else np.float32)
        return name

"""The two passes of a perceptron with memory, each as one compiled call. The tests hold them to PyTorch's.

Weights, biases and gradients list the hidden layers, the memory's entering and recurring layers, and the output layer.
"""

import numpy as np

from playfield.nets.cells import backward as cells_backward
from playfield.nets.cells import forward as cells_forward
from playfield.nets.dense import backward as dense_backward
from playfield.nets.dense import forward as dense_forward
from playfield.nets.dense import write_gradients
from playfield.spec.steps import Array

Layers = tuple[Array, ...]
Kept = tuple[Array, Array, Array, Array, Array]


def forward(
    weights: Layers, biases: Layers, activation: int, inputs: Array, counts: Array, states: Array
) -> tuple[Array, Kept]:
    """The outputs [outputs, batch], and what `backward` needs. `states` is brought up to date."""
    sums, hidden = dense_forward(weights[:-2], biases[:-2], activation, inputs)
    gates = np.ascontiguousarray(sums.T)
    recalled, before, kept = cells_forward(gates, weights[-2], biases[-2], counts, states)
    outputs = np.dot(weights[-1], recalled.T) + biases[-1].reshape(-1, 1)
    return outputs, (hidden, gates, recalled, before, kept)


def backward(
    weights: Layers,
    activation: int,
    inputs: Array,
    counts: Array,
    values: Kept,
    output_slopes: Array,
    weight_gradients: Layers,
    bias_gradients: Layers,
) -> None:
    hidden, gates, recalled, before, kept = values
    slopes = np.ascontiguousarray(output_slopes.T)
    write_gradients(slopes, recalled, weight_gradients[-1], bias_gradients[-1])
    entering, slopes = cells_backward(np.dot(slopes, weights[-1]), gates, before, kept, weights[-2], counts)
    earlier = np.ascontiguousarray(before[:, : recalled.shape[1]])
    write_gradients(slopes, earlier, weight_gradients[-2], bias_gradients[-2])
    dense_backward(weights[:-2], activation, inputs, hidden, entering.T, weight_gradients[:-2], bias_gradients[:-2])

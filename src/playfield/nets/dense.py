"""A perceptron's two passes, compiled for float32 on a CPU. The tests hold them to PyTorch's.

On a small batch PyTorch spends longer calling its operations than running them, and threads wait on each other
between any two. Here a pass is one call, and the products go to SciPy's BLAS.
"""

import numpy as np

from playfield.spec.steps import Array

ACTIVATIONS = ("relu", "tanh", "swish", "linear")
_RELU, _TANH, _SWISH = 0, 1, 2
_ZERO, _ONE, _TWO = np.float32(0), np.float32(1), np.float32(2)
_SATURATED, _HALVINGS = np.float32(18), 5
_TAYLOR = tuple(np.float32(1 / factorial) for factorial in (5040, 720, 120, 24, 6, 2, 1, 1))


def forward(
    weights: tuple[Array, ...], biases: tuple[Array, ...], activation: int, inputs: Array
) -> tuple[Array, Array]:
    """The outputs [outputs, batch], and the hidden values [layers, (after, before activation), batch, units]."""
    layers = len(weights) - 1
    hidden = np.empty((layers, 2 if activation == _SWISH else 1, len(inputs), len(biases[0])), np.float32)
    values = inputs
    for layer in range(layers):
        sums, bias = np.dot(values, weights[layer].T, hidden[layer, -1]), biases[layer]
        for row in range(len(sums)):
            for unit in range(len(bias)):
                sums[row, unit] += bias[unit]
        values = hidden[layer, 0]
        _activate(sums.reshape(-1), values.reshape(-1), activation)
    outputs = np.dot(weights[layers], values.T)
    for output in range(len(outputs)):
        for row in range(len(inputs)):
            outputs[output, row] += biases[layers][output]
    return outputs, hidden


def backward(
    weights: tuple[Array, ...],
    activation: int,
    inputs: Array,
    hidden: Array,
    output_slopes: Array,
    weight_gradients: tuple[Array, ...],
    bias_gradients: tuple[Array, ...],
) -> None:
    """Write the gradients, given those of `forward`'s outputs."""
    slopes = np.ascontiguousarray(output_slopes.T)
    for layer in range(len(hidden), -1, -1):
        write_gradients(
            slopes, hidden[layer - 1, 0] if layer else inputs, weight_gradients[layer], bias_gradients[layer]
        )
        if layer:
            slopes = np.dot(slopes, weights[layer])
            _differentiate(hidden[layer - 1, -1].reshape(-1), slopes.reshape(-1), activation)


def write_gradients(slopes: Array, inputs: Array, of_weights: Array, of_biases: Array) -> None:
    """One layer's, given those of its sums [batch, units]."""
    np.dot(slopes.T, inputs, of_weights)
    of_biases[:] = 0
    for row in range(len(slopes)):
        for unit in range(len(of_biases)):
            of_biases[unit] += slopes[row, unit]


def forward_with_slopes(
    weights: tuple[Array, ...], biases: tuple[Array, ...], activation: int, inputs: Array, slopes: Array, last: int
) -> tuple[Array, Array]:
    """The outputs, and what their `slopes` [batch, outputs] come to for the `last` inputs."""
    outputs, hidden = forward(weights, biases, activation, inputs)
    for layer in range(len(hidden), 0, -1):
        slopes = np.dot(slopes, weights[layer])
        _differentiate(hidden[layer - 1, -1].reshape(-1), slopes.reshape(-1), activation)
    return outputs, np.dot(slopes, np.ascontiguousarray(weights[0][:, -last:]))


def forward_each(genes: Array, sizes: Array, owners: Array, activation: int, inputs: Array, outputs: Array) -> None:
    """Run each row of `inputs` through a perceptron of its own, into a column of `outputs`.

    Row i's has the layers `sizes[owners[i]]`, from the inputs on and padded with 0, and `genes[owners[i]]` lists each
    layer's weights and then its biases.
    """
    values, sums = np.empty(sizes.max(), np.float32), np.empty(sizes.max(), np.float32)
    for row in range(len(owners)):
        own, widths, start = genes[owners[row]], sizes[owners[row]], 0
        for i in range(inputs.shape[1]):
            values[i] = inputs[row, i]
        for layer in range(1, len(widths)):
            width, units = widths[layer - 1], widths[layer]
            if units == 0:
                break
            if layer > 1:
                _activate(values[:width], values[:width], activation)
            for unit in range(units):
                total, weights = own[start + units * width + unit], own[start + unit * width :]
                for i in range(width):
                    total += weights[i] * values[i]
                sums[unit] = total
            values, sums, start = sums, values, start + units * (width + 1)
        for i in range(len(outputs)):
            outputs[i, row] = values[i]


def _activate(sums: Array, values: Array, activation: int) -> None:
    """Only swish needs its sums later, so for the others `values` is the same array."""
    if activation == _RELU:
        for i in range(len(sums)):
            sums[i] = _ZERO if sums[i] < _ZERO else sums[i]
    elif activation == _TANH:
        for i in range(len(sums)):
            sums[i] = tanh(sums[i])
    elif activation == _SWISH:
        for i in range(len(sums)):
            values[i] = sums[i] * sigmoid(sums[i])


def _differentiate(kept: Array, slopes: Array, activation: int) -> None:
    """Carry `slopes` back through the activation, given `sums` as `_activate` left them."""
    if activation == _RELU:
        for i in range(len(kept)):
            slopes[i] *= np.float32(kept[i] > _ZERO)
    elif activation == _TANH:
        for i in range(len(kept)):
            slopes[i] *= _ONE - kept[i] * kept[i]
    elif activation == _SWISH:
        for i in range(len(kept)):
            gate = sigmoid(kept[i])
            slopes[i] *= gate * (_ONE + kept[i] * (_ONE - gate))


def sigmoid(x: np.float32) -> np.float32:
    """Within 1e-6, from arithmetic alone, since a loop that calls `exp` isn't vectorised. A NaN stays one."""
    x = _SATURATED if x > _SATURATED else -_SATURATED if x < -_SATURATED else x
    power = _ZERO
    for coefficient in _TAYLOR:
        power = power * x * np.float32(-(0.5**_HALVINGS)) + coefficient
    for _ in range(_HALVINGS):
        power *= power
    return _ONE / (_ONE + power)


def tanh(x: np.float32) -> np.float32:
    return _TWO * sigmoid(_TWO * x) - _ONE

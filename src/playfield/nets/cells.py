"""The two passes of a GRU and an LSTM along sequences, compiled for a CPU. The tests hold them to PyTorch's.

PyTorch's own take several times as long there: they are a dozen small operations for each step, and add up the
recurrent weights' gradient step by step. Here that is left to one product, of `slopes` and `before`.

Rows are packed as `memory.Recall` says. Gates are in PyTorch's order: reset, update and candidate for a GRU; input,
forget, candidate and output for an LSTM. A state is the hidden values, followed by an LSTM's cells.
"""

import numpy as np

from playfield.kit.compiling import copy_values
from playfield.nets.dense import sigmoid, tanh
from playfield.spec.steps import Array

_ONE = np.float32(1)


def forward(gates: Array, weight: Array, bias: Array, counts: Array, states: Array) -> tuple[Array, Array, Array]:
    """The hidden values [rows, width], the state before each row, and a value for each unit that `backward` needs.

    `gates` comes with the inputs' share of their sums, and leaves with their values. `states` is brought up to date.
    """
    width, first = weight.shape[1], 0
    outputs, kept = np.empty((len(gates), width), np.float32), np.empty((len(gates), width), np.float32)
    before, sums = np.empty((len(gates), states.shape[1]), np.float32), np.empty((len(states), len(bias)), np.float32)
    hidden = np.ascontiguousarray(states[:, :width])
    for count in counts:
        _multiply(hidden[:count], weight.T, sums[:count])
        for sequence in range(count):
            row, state, own = first + sequence, states[sequence], sums[sequence]
            copy_values(state, before[row])
            for i in range(len(bias)):
                own[i] += bias[i]
            if len(state) == width:
                _gru(gates[row], own, state, kept[row])
            else:
                _lstm(gates[row], own, state[:width], state[width:], kept[row])
            copy_values(state[:width], outputs[row])
        hidden, first = outputs[first : first + count], first + count
    return outputs, before, kept


def backward(
    output_slopes: Array, gates: Array, before: Array, kept: Array, weight: Array, counts: Array
) -> tuple[Array, Array]:
    """The gradients of the inputs' share of the gates' sums, and of the hidden values' share."""
    width, is_gru, end = weight.shape[1], before.shape[1] == weight.shape[1], len(gates)
    input_slopes = np.empty_like(gates)
    slopes = np.empty_like(gates) if is_gru else input_slopes
    # What the following step passes back: through the weights, and round them.
    through, direct = np.zeros((counts[0], width), np.float32), np.zeros((counts[0], width), np.float32)
    for count in counts[::-1]:
        first = end - count
        for sequence in range(count):
            row, total = first + sequence, through[sequence]
            for i in range(width):
                total[i] += output_slopes[row, i]
            if is_gru:
                _gru_slopes(total, direct[sequence], gates[row], before[row], kept[row], input_slopes[row], slopes[row])
            else:
                _lstm_slopes(total, direct[sequence], gates[row], before[row, width:], kept[row], slopes[row])
        if first:
            _multiply(slopes[first:end], weight, through[:count])
        end = first
    return input_slopes, slopes


def _multiply(rows: Array, matrix: Array, products: Array) -> None:
    """BLAS first rearranges the matrix, which takes as long as about ten rows do one at a time."""
    if len(rows) > 10:
        np.dot(rows, matrix, products)
    else:
        for row in range(len(rows)):
            np.dot(rows[row], matrix, products[row])


def _gru(gates: Array, sums: Array, hidden: Array, recalled: Array) -> None:
    width = len(hidden)
    for i in range(2 * width):
        gates[i] = sigmoid(gates[i] + sums[i])
    update, candidate = gates[width:], gates[2 * width :]
    copy_values(sums[2 * width :], recalled)
    for i in range(width):
        candidate[i] = tanh(candidate[i] + gates[i] * recalled[i])
    for i in range(width):
        hidden[i] = candidate[i] + update[i] * (hidden[i] - candidate[i])


def _gru_slopes(
    total: Array, direct: Array, gates: Array, before: Array, recalled: Array, input_slopes: Array, slopes: Array
) -> None:
    width = len(total)
    update, candidate = gates[width:], gates[2 * width :]
    of_update, of_candidate, of_recalled = input_slopes[width:], input_slopes[2 * width :], slopes[2 * width :]
    for i in range(width):
        total[i] += direct[i]
        direct[i] = total[i] * update[i]
    for i in range(width):
        of_candidate[i] = (total[i] - direct[i]) * (_ONE - candidate[i] * candidate[i])
    for i in range(width):
        of_update[i] = direct[i] * (_ONE - update[i]) * (before[i] - candidate[i])
    for i in range(width):
        of_recalled[i] = of_candidate[i] * gates[i]
    for i in range(width):
        input_slopes[i] = of_recalled[i] * recalled[i] * (_ONE - gates[i])
    copy_values(input_slopes[: 2 * width], slopes)


def _lstm(gates: Array, sums: Array, hidden: Array, cells: Array, squashed: Array) -> None:
    width = len(hidden)
    forget, candidate, output = gates[width:], gates[2 * width :], gates[3 * width :]
    for i in range(4 * width):
        gates[i] += sums[i]
    for i in range(2 * width):
        gates[i] = sigmoid(gates[i])
    for i in range(width):
        candidate[i] = tanh(candidate[i])
    for i in range(width):
        cells[i] = forget[i] * cells[i] + gates[i] * candidate[i]
    for i in range(width):
        output[i] = sigmoid(output[i])
    for i in range(width):
        squashed[i] = tanh(cells[i])
    for i in range(width):
        hidden[i] = output[i] * squashed[i]


def _lstm_slopes(total: Array, direct: Array, gates: Array, cells: Array, squashed: Array, slopes: Array) -> None:
    width = len(total)
    forget, candidate, output = gates[width:], gates[2 * width :], gates[3 * width :]
    of_forget, of_candidate, of_output = slopes[width:], slopes[2 * width :], slopes[3 * width :]
    for i in range(width):
        of_output[i] = total[i] * squashed[i] * output[i] * (_ONE - output[i])
    for i in range(width):
        direct[i] += total[i] * output[i] * (_ONE - squashed[i] * squashed[i])
    for i in range(width):
        slopes[i] = direct[i] * candidate[i] * gates[i] * (_ONE - gates[i])
    for i in range(width):
        of_candidate[i] = direct[i] * gates[i] * (_ONE - candidate[i] * candidate[i])
    for i in range(width):
        direct[i] *= forget[i]
        of_forget[i] = direct[i] * cells[i] * (_ONE - forget[i])

"""A recurrent layer: ML-Agents' LSTM, or a GRU."""

from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from playfield.config.network import MemorySettings
from playfield.nets import cells
from playfield.nets.graph import Graph
from playfield.nets.layers import Dense, as_type, kernel, take_rows
from playfield.spec.steps import Array

GATES = {"gru": 3, "lstm": 4}
_ONNX_GATE_ORDER = [0, 3, 1, 2]


class Recall(NamedTuple):
    """How a batch's rows form sequences: first every sequence's first row, then the second ones, and so on.

    The longest sequences come first, so no row is padding.
    """

    states: Array  # [towers, sequences, memory size], float32. Running a tower brings its own up to date
    counts: Array  # how many sequences have a first row, a second...

    @classmethod
    def one_step(cls, states: Array) -> Self:
        return cls(states, np.array([states.shape[1]]))

    def of_tower(self, index: int) -> Self:
        return self._replace(states=self.states[index][None])


class Grid(NamedTuple):
    """One tower's `Recall` on the device, in shapes that needn't change with the sequences' lengths.

    The cells after a sequence's end hold any row, and are never read. With only `states`, each row is one step of a
    sequence of its own, and those are brought up to date.
    """

    states: Tensor  # [sequences, memory size]
    rows: Tensor | None = None  # [steps, sequences]: the row in each cell
    places: Tensor | None = None  # each row's cell, counting step by step


class Memory(nn.Module):
    def __init__(self, inputs: int, settings: MemorySettings, generator: torch.Generator | None) -> None:
        super().__init__()
        self.is_lstm, self.width, self.size = settings.cell == "lstm", settings.width, settings.memory_size
        gains = [1.0] * GATES[settings.cell] * self.width
        self.entering, self.recurring = Dense(inputs, gains, generator), Dense(self.width, gains, generator)
        self.entering.bias.data[self.width : 2 * self.width] = 1.0  # the gate that keeps the state starts more open

    def forward(self, values: Tensor, recall: Recall | Grid | None = None) -> Tensor:
        """The hidden values [rows, width], in float32. With no `recall`, each row starts an episode."""
        if isinstance(recall, Grid):
            return self._over_grid(values.float(), recall)
        recall = recall or Recall.one_step(np.zeros((1, len(values), self.size), np.float32))
        if not values.is_cpu:
            return self.step_by_step(values, recall)
        sums = as_type(self.entering.forward(values), torch.float32)
        return _CompiledCells.apply(sums, self.recurring.weight, self.recurring.bias, recall, values.dtype)

    def step_by_step(self, values: Tensor, recall: Recall) -> Tensor:
        """The same by PyTorch's cells, for a GPU."""
        weights, states, outputs = self._weights, torch.tensor(recall.states[0], device=values.device), []
        for rows in values.float().split(recall.counts.tolist()):
            going_on, ended = states[: len(rows)], states[len(rows) :]
            if self.is_lstm:
                going_on = torch.cat(torch.lstm_cell(rows, [c.contiguous() for c in going_on.chunk(2, 1)], *weights), 1)
            else:
                going_on = torch.gru_cell(rows, going_on, *weights)
            states = torch.cat([going_on, ended])
            outputs.append(going_on[:, : self.width])
        recall.states[0] = states.numpy(force=True)
        return torch.cat(outputs)

    @property
    def _weights(self) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """In PyTorch's order."""
        return self.entering.weight, self.recurring.weight, self.entering.bias, self.recurring.bias

    def _over_grid(self, values: Tensor, grid: Grid) -> Tensor:
        """Whole sequences in one call of cuDNN, which wants the weights in one buffer."""
        own = self._weights
        flat = torch.cat([each.flatten() for each in own]).split([each.numel() for each in own])
        weights = [part.view_as(each) for part, each in zip(flat, own, strict=True)]
        options = True, 1, 0.0, torch.is_grad_enabled(), False, False  # biases, one layer, no dropout, steps first
        steps = values[None] if grid.rows is None else take_rows(values, grid.rows.flatten()).view(*grid.rows.shape, -1)
        if self.is_lstm:
            hidden, *last = torch.lstm(
                steps, [c.contiguous() for c in grid.states[None].chunk(2, 2)], weights, *options
            )
        else:
            hidden, *last = torch.gru(steps, grid.states[None].contiguous(), weights, *options)
        if grid.places is not None:
            return take_rows(hidden.flatten(0, 1), grid.places)
        grid.states.copy_(torch.cat(last, 2)[0])
        return hidden[0]

    def write(self, graph: Graph, values: str) -> str:
        """One step, from Unity's `recurrent_in` to its `recurrent_out`."""
        write = self._write_lstm if self.is_lstm else self._write_gru
        hidden, state = write(graph, values, graph.input("recurrent_in", 1, self.size))
        graph.output("recurrent_out", state, 1, self.size)
        return hidden

    def _write_lstm(self, graph: Graph, values: str, state: str) -> tuple[str, str]:
        """Barracuda reads an LSTM only among the very operations that ML-Agents puts round it."""

        def swapped(each: str) -> str:
            return graph.add("Transpose", each, perm=[1, 0, 2])

        def reordered(parameter: Tensor) -> Tensor:
            return parameter.unflatten(0, (4, -1))[_ONNX_GATE_ORDER].flatten(0, 1)[None]

        state, layers, width = swapped(state), (self.entering, self.recurring), self.width
        halves = [graph.add("Slice", state, axes=[2], starts=[start], ends=[start + width]) for start in (0, width)]
        values = swapped(graph.add("Reshape", values, np.array([-1, 1, self.entering.weight.shape[1]])))
        weights, bias = [reordered(each.weight) for each in layers], torch.cat([reordered(e.bias) for e in layers], 1)
        hidden, *halves = graph.add_several("LSTM", 3, values, *weights, bias, "", *halves, hidden_size=width)
        hidden = graph.add("Reshape", swapped(graph.add("Squeeze", hidden, axes=[1])), np.array([-1, width]))
        return hidden, swapped(graph.add("Concat", *halves, axis=2))

    def _write_gru(self, graph: Graph, values: str, state: str) -> tuple[str, str]:
        """Gate by gate, since Unity's importers have no GRU."""
        hidden = graph.add("Reshape", state, np.array([-1, self.width]))
        parts = [slice(gate * self.width, (gate + 1) * self.width) for gate in range(GATES["gru"])]
        sums = [(self.entering.write(graph, values, each), self.recurring.write(graph, hidden, each)) for each in parts]
        reset, update = (graph.add("Sigmoid", graph.add("Add", *pair)) for pair in sums[:2])
        candidate = graph.add("Tanh", graph.add("Add", sums[2][0], graph.add("Mul", reset, sums[2][1])))
        hidden = graph.add("Add", candidate, graph.add("Mul", update, graph.add("Sub", hidden, candidate)))
        return hidden, graph.add("Reshape", hidden, np.array([-1, 1, self.width]))


class _CompiledCells(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, sums: Tensor, weight: Tensor, bias: Tensor, recall: Recall, precision: torch.dtype) -> Tensor:
        """It overwrites `sums`, which nothing else needs."""
        gates, matrix, biases = (each.detach().numpy() for each in (sums, weight, bias))
        states = np.ascontiguousarray(recall.states[0])
        outputs, before, kept = kernel(cells.forward)(gates, matrix, biases, recall.counts, states)
        recall.states[0] = states
        ctx.kept, ctx.precision = (gates, before, kept, matrix, recall.counts), precision
        return torch.from_numpy(outputs)

    @staticmethod
    def backward(ctx: Any, *output_slopes: Tensor) -> tuple[Tensor | None, ...]:
        found = kernel(cells.backward)(output_slopes[0].contiguous().numpy(), *ctx.kept)
        (input_slopes, slopes), (_, before, _, matrix, _) = map(torch.from_numpy, found), ctx.kept
        hidden = as_type(torch.from_numpy(before[:, : matrix.shape[1]]), ctx.precision)
        return input_slopes, (as_type(slopes, ctx.precision).T @ hidden).float(), slopes.sum(0), None, None

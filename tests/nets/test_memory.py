import numpy as np
import onnxruntime
import pytest
import torch
from torch.nn.utils.rnn import PackedSequence

from playfield.config.network import MemorySettings, NetworkSettings
from playfield.formats.models import Model, Origin
from playfield.nets.memory import Memory, Recall
from playfield.nets.policy import Policy, PolicyDesign
from playfield.nets.senses import Intake
from playfield.nets.towers import Tower
from playfield.run.exporting import export_model
from playfield.spec.behavior import ActionSpec, BehaviorSpec, Sensor

CELLS = pytest.mark.parametrize("cell", ["gru", "lstm"])
COUNTS = np.array([13, 12, 4, 2, 2, 1])


def pytorchs(memory, values, states):
    """The outputs and last states of PyTorch's own layer, which is given our parameters."""
    layer = (torch.nn.LSTM if memory.is_lstm else torch.nn.GRU)(values.shape[1], memory.width)
    parameters = {
        f"{kind}_{which}_l0": getattr(dense, kind)
        for which, dense in (("ih", memory.entering), ("hh", memory.recurring))
        for kind in ("weight", "bias")
    }
    start = torch.from_numpy(states)
    start = tuple(half.contiguous() for half in start.chunk(2, 2)) if memory.is_lstm else start
    packed, last = torch.func.functional_call(layer, parameters, (PackedSequence(values, torch.tensor(COUNTS)), start))
    return packed.data, torch.cat(last, 2) if memory.is_lstm else last


@CELLS
@pytest.mark.parametrize("way", [Memory.forward, Memory.step_by_step])
def test_outputs_states_and_gradients_are_pytorchs(cell, way):
    generator = torch.Generator().manual_seed(0)
    memory = Memory(7, MemorySettings(cell=cell, memory_size=38), generator)
    memory.recurring.bias.data.normal_(generator=generator)
    values = torch.randn(COUNTS.sum(), 7, generator=generator, requires_grad=True)
    states = torch.randn(1, COUNTS[0], 38, generator=generator).numpy()
    slopes, recall = torch.randn(COUNTS.sum(), memory.width, generator=generator), Recall(states.copy(), COUNTS)

    actual, (expected, last) = way(memory, values, recall), pytorchs(memory, values, states)
    torch.testing.assert_close(actual, expected, atol=1e-5, rtol=0)
    np.testing.assert_allclose(recall.states, last.detach(), atol=1e-5)
    found = [torch.autograd.grad(each, [values, *memory.parameters()], slopes) for each in (actual, expected)]
    torch.testing.assert_close(*found, atol=1e-4, rtol=0)


@CELLS
def test_a_small_tower_runs_compiled_with_the_outputs_states_and_gradients_of_autograd(cell):
    network, generator = NetworkSettings(hidden_units=12), torch.Generator().manual_seed(0)
    tower = Tower(Intake(7, [], network), [1.0] * 3, generator, MemorySettings(cell=cell, memory_size=10))
    for parameter in tower.parameters():
        parameter.data.normal_(std=0.4, generator=generator)
    values, slopes = (torch.randn(shape, generator=generator) for shape in [(COUNTS.sum(), 7), (3, COUNTS.sum())])
    states = torch.randn(1, COUNTS[0], 10, generator=generator).numpy()
    recalls = [Recall(states.copy(), COUNTS) for _ in range(2)]
    expected = tower(values, recall=recalls[0])

    tower.forward = None  # which the compiled way has no need of
    outputs, backward = tower.run(values, recall=recalls[1])
    np.testing.assert_allclose(outputs, expected.detach(), atol=1e-5)
    np.testing.assert_allclose(recalls[1].states, recalls[0].states, atol=1e-5)
    outputs[:] = slopes.numpy()
    backward(gradients := {parameter: torch.full_like(parameter, torch.nan) for parameter in tower.parameters()})
    wanted = torch.autograd.grad(expected, list(gradients), slopes)
    torch.testing.assert_close(tuple(gradients.values()), wanted, atol=1e-4, rtol=1e-4)


def recurrent_policy(cell, shared_critic=False):
    sensors = Sensor("pixels", (24, 24, 3), "image"), Sensor("numbers", (2,))
    network = NetworkSettings(hidden_units=12, memory=MemorySettings(cell=cell, memory_size=10))
    return Policy(PolicyDesign(BehaviorSpec(sensors, ActionSpec(2, (3,))), network, shared_critic=shared_critic))


@CELLS
@pytest.mark.parametrize("shared_critic", [True, False])
def test_the_design_counts_the_memorys_weights(cell, shared_critic):
    policy = recurrent_policy(cell, shared_critic)
    assert policy.design.weight_count == sum(p.numel() for name, p in policy.named_parameters() if "weight" in name)


@CELLS
def test_an_export_carries_the_state_as_unity_does(cell, tmp_path):
    policy, random = recurrent_policy(cell), np.random.default_rng(0)
    export_model(
        Model(policy, Origin(behavior="Any", env=None, steps=0, parameters={}, test_parameters={})),
        tmp_path / "model.onnx",
    )
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    ports = {port.name: port.shape for port in [*session.get_inputs(), *session.get_outputs()]}
    assert ports["recurrent_in"] == ports["recurrent_out"] == ["batch", 1, 10]

    state, recall = np.zeros((4, 1, 10), np.float32), Recall.one_step(np.zeros((1, 4, 10), np.float32))
    for _ in range(6):
        pixels, numbers = random.integers(256, size=(4, 24, 24, 3), dtype=np.uint8), random.random((4, 2), np.float32)
        feeds = {"obs_0": pixels.transpose(0, 3, 1, 2) / np.float32(255), "obs_1": numbers, "recurrent_in": state}
        size, actions, state = session.run(
            ["memory_size", "deterministic_continuous_actions", "recurrent_out"],
            feeds | {"action_masks": np.ones((4, 3), np.float32)},
        )
        means = policy(policy.prepare([pixels, numbers]), None, recall)[0].mean.detach().numpy().T
        np.testing.assert_allclose(actions, means / 3, atol=1e-5)
        np.testing.assert_allclose(state[:, 0], recall.states[0], atol=1e-5)
    assert size.tolist() == [10]


def test_an_lstm_is_written_among_the_operations_that_ml_agents_uses():
    operators = [node.operator for node in recurrent_policy("lstm").as_graph().nodes]
    at = operators.index("LSTM")
    assert operators[at - 5 : at] == ["Transpose", "Slice", "Slice", "Reshape", "Transpose"]
    assert operators[at + 1 : at + 6] == ["Squeeze", "Transpose", "Reshape", "Concat", "Transpose"]

import copy

import numpy as np
import pytest
import torch

from playfield.config.schema import NetworkSettings
from playfield.learn.optimizer import Optimizer
from playfield.nets.layers import Perceptron


def perceptron(activation="swish", layers=2):
    settings = NetworkSettings(hidden_units=24, num_layers=layers, activation=activation)
    network = Perceptron(7, settings, [1.0] * 3, torch.Generator().manual_seed(0))
    for layer in [*network.hidden, network.output]:
        layer.bias.data.normal_(generator=torch.Generator().manual_seed(1))
    return network


@pytest.mark.parametrize("rows", [1, 50])
@pytest.mark.parametrize(
    ("activation", "layers", "precision"),
    [
        *((activation, 2, torch.float32) for activation in ("relu", "tanh", "swish")),
        ("swish", 9, torch.float32),  # too deep to compile
        ("swish", 2, torch.bfloat16),
    ],
)
def test_running_gives_pytorch_s_outputs_and_gradients(activation, layers, precision, rows):
    network, generator = perceptron(activation, layers), torch.Generator().manual_seed(2)
    inputs = (torch.randn(rows, 7, generator=generator) * torch.logspace(1.5, -1, rows)[:, None]).to(precision)
    slopes, expected = torch.randn(3, rows, generator=generator), network(inputs)
    outputs, backward = network.run(inputs)
    np.testing.assert_allclose(outputs, expected.detach(), atol=2e-5, rtol=1e-5)
    outputs[:] = slopes.numpy()
    gradients = {parameter: torch.full_like(parameter, torch.nan) for parameter in network.parameters()}
    backward(gradients)
    wanted = torch.autograd.grad((network(inputs) * slopes).sum(), list(gradients))
    torch.testing.assert_close(tuple(gradients.values()), wanted, atol=5e-4, rtol=1e-4)


@pytest.mark.parametrize("activation", ["relu", "tanh", "swish"])
def test_a_value_that_is_not_a_number_reaches_the_outputs_of_its_row_alone(activation):
    inputs = torch.ones(20, 7)
    inputs[3, 2] = torch.nan
    assert np.flatnonzero(np.isnan(perceptron(activation).run(inputs)[0]).all(0)).tolist() == [3]


def test_running_follows_weights_that_were_moved_or_copied():
    network, inputs = perceptron(), torch.ones(2, 7)
    before = network.run(inputs)[0]
    Optimizer(network)
    twin = copy.deepcopy(network)
    network.output.bias.data += 1
    twin.output.bias.data += 2
    np.testing.assert_allclose(network.run(inputs)[0], before + 1, atol=1e-6)
    np.testing.assert_allclose(twin.run(inputs)[0], before + 2, atol=1e-6)

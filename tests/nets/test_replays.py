import numpy as np
import pytest
import torch
from gpus import SENSORS, cuda  # noqa: F401
from torch import nn

from playfield.config.schema import NetworkSettings
from playfield.nets.pixels import as_blocks
from playfield.nets.policy import Policy, PolicyDesign
from playfield.nets.replays import Replay, is_recordable
from playfield.nets.transfers import sent
from playfield.spec.behavior import ActionSpec, BehaviorSpec


def test_only_our_own_layers_are_recorded():
    network = NetworkSettings(convolutions=[[4, 2, 2]], memory={"memory_size": 8})
    policy = Policy(PolicyDesign(BehaviorSpec(tuple(SENSORS.values()), ActionSpec(1, (2,))), network))
    assert is_recordable(policy)
    policy.actor.encoders.append(nn.Linear(1, 1))
    assert not is_recordable(policy)


@pytest.mark.usefixtures("cuda")
def test_python_runs_only_for_a_new_shape_or_a_tensor_that_has_moved():
    factor, calls = torch.ones((), device="cuda"), []

    def work(values):
        calls.append(len(values))
        return [values * factor]

    replay = Replay(work, [factor])
    for number, size in enumerate([3, 3, 5, 3, 5], 1):
        factor.fill_(number)
        assert replay(torch.full((size,), 2.0, device="cuda"))[0].tolist() == [2 * number] * size
    assert calls == [3, 3, 5, 5]
    factor.data = torch.full((), 7.0, device="cuda")
    assert [replay(torch.ones(3, device="cuda"))[0].tolist() for _ in range(2)] == [[7] * 3] * 2


@pytest.mark.usefixtures("cuda")
@pytest.mark.parametrize("rows", [0, 3, 4096])
def test_an_array_may_be_overwritten_as_soon_as_it_is_sent(rows):
    device, values = torch.device("cuda"), np.zeros((rows, 700), np.float32)[:, :600]
    torch.cuda._sleep(10**8)  # so that every transfer is still waiting
    copies = []
    for number in range(5):
        values[:] = number
        with torch.inference_mode():
            copies.append(sent(values, device))
    for number, copy in enumerate(copies):
        assert torch.equal(copy.cpu(), torch.full(values.shape, float(number)))


@pytest.mark.usefixtures("cuda")
def test_blocks_of_pixels_are_those_of_the_cpu():
    images = torch.randint(256, (5, 10, 13, 3), dtype=torch.uint8)
    assert torch.equal(as_blocks(images.cuda(), 4, 128).cpu(), as_blocks(images, 4, 128))

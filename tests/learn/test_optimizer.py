import copy

import pytest
import torch
from torch import nn

from playfield.learn.muon import orthogonalize
from playfield.learn.optimizer import Optimizer


@pytest.fixture
def problem():
    torch.manual_seed(0)
    inputs, targets = torch.randn(600, 200), torch.randn(600, 1)
    network = nn.Sequential(nn.Linear(200, 160), nn.Tanh(), nn.Linear(160, 1))
    return network, lambda module, rows=slice(None): (module(inputs[rows]) - targets[rows]).square().mean()


@pytest.mark.parametrize(("threads", "one_pass"), [(1, False), (2, False), (3, False), (1, True), (3, True)])
def test_adam_with_clipping_matches_pytorch_on_any_number_of_threads(problem, threads, one_pass, monkeypatch):
    monkeypatch.setattr("playfield.learn.optimizer._CACHED_WEIGHTS", 5000)
    network, loss = problem
    twin = copy.deepcopy(network)
    ours = Optimizer(network, momentum=0.8, max_grad_norm=0.5, threads=threads, one_pass=one_pass)
    theirs = torch.optim.Adam(twin.parameters(), 1e-3, betas=(0.8, 0.999))
    for _ in range(10):
        (reported,) = ours.minimize(lambda rows: [loss(network, rows)], 600, 1e-3)
        theirs.zero_grad()
        (expected := loss(twin)).backward()
        nn.utils.clip_grad_norm_(twin.parameters(), 0.5)
        theirs.step()
        assert reported.item() == pytest.approx(expected.item(), rel=1e-4)
    torch.testing.assert_close(list(network.parameters()), list(twin.parameters()), atol=2e-5, rtol=0)


def test_a_twin_for_one_part_moves_only_that_part(problem):
    network, loss = problem
    copied = copy.deepcopy(network)
    Optimizer(network).twin(network[2]).minimize(lambda rows: [loss(network, rows)], 600, 1e-3)
    loss(copied).backward()
    torch.optim.Adam(copied[2].parameters(), 1e-3).step()
    torch.testing.assert_close(list(network.parameters()), list(copied.parameters()))


def test_muon_matches_pytorch_within_its_bf16_rounding(problem):
    network, loss = problem
    twin, start = copy.deepcopy(network), network[0].weight.detach().clone()
    ours = Optimizer(network, [network[0].weight], muon=True, weight_decay=0.5, momentum=0.9)
    muon = torch.optim.Muon([twin[0].weight], 1e-3, weight_decay=0.5, momentum=0.9, adjust_lr_fn="match_rms_adamw")
    adam = torch.optim.Adam(list(twin.parameters())[1:], 1e-3)
    with torch.no_grad():
        for module in (network, twin):  # a gradient of full rank, or rounding would choose the step's directions
            module[0].weight.mul_(10)
    for _ in range(3):
        ours.minimize(lambda rows: [loss(network, rows)], 600, 1e-3)
        twin.zero_grad()
        loss(twin).backward()
        muon.step()
        adam.step()
    moved, expected = network[0].weight - 10 * start, twin[0].weight - 10 * start
    assert (moved - expected).norm() < 0.1 * expected.norm()


@pytest.mark.parametrize("shape", [(16, 80), (80, 16)])
def test_orthogonalizing_keeps_the_directions_and_evens_their_sizes(shape):
    matrix = torch.randn(shape, generator=torch.Generator().manual_seed(1))
    u, _, vh = torch.linalg.svd(matrix, full_matrices=False)
    sizes = u.T @ orthogonalize(matrix) @ vh.T
    torch.testing.assert_close(sizes, sizes.diag().diag(), atol=1e-4, rtol=0)
    assert 0.65 < sizes.diag().min() < sizes.diag().max() < 1.25

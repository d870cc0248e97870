import pytest
import torch

from playfield.learn.losses import clipped_surrogate, scheduled


def test_the_surrogate_and_its_gradient_match_the_paper():
    generator = torch.Generator().manual_seed(0)
    log_ratios = (0.3 * torch.randn(3, 200, generator=generator)).requires_grad_()
    advantages = torch.randn(200, generator=generator)
    ratios = log_ratios.exp()
    expected = -torch.minimum(ratios * advantages, ratios.clamp(0.8, 1.2) * advantages).mean()
    loss = clipped_surrogate(log_ratios, advantages, 0.2)
    torch.testing.assert_close(loss, expected)
    torch.testing.assert_close(torch.autograd.grad(loss, log_ratios), torch.autograd.grad(expected, log_ratios))


@pytest.mark.parametrize(
    ("start", "schedule", "progress", "expected"),
    [(0.3, "linear", 0.25, 0.25), (0.3, "linear", 2, 0.1), (0.3, "constant", 0.5, 0.3), (0.05, "linear", 0.5, 0.05)],
)
def test_schedules(start, schedule, progress, expected):
    assert scheduled(start, 0.1, schedule, progress) == pytest.approx(expected)

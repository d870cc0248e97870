import numpy as np
import pytest
import torch

from playfield.learn.poca.attending import SharedAttention
from playfield.learn.poca.groups import Lists


@pytest.mark.parametrize(
    ("width", "dtype", "tolerance"), [(32, torch.float32, 1e-4), (6, torch.float32, 1e-4), (32, torch.bfloat16, 0.04)]
)
def test_shared_attention_and_its_gradients_match_the_padded_one(width, dtype, tolerance):
    generator, random = torch.Generator().manual_seed(0), np.random.default_rng(0)
    attention = SharedAttention(width, generator)
    attention.asking.weight.data *= 5  # so that the softmaxes are far from even
    sizes = random.integers(1, 6, 20)
    sets = Lists(np.concatenate([random.permutation(9)[:size] for size in sizes]), np.append(0, sizes.cumsum()))
    entities = torch.randn(10, width, generator=generator, requires_grad=True)
    slopes = torch.randn(20, width, generator=generator)

    def results(pooled):
        return pooled.float(), *torch.autograd.grad(pooled.float(), [entities, *attention.parameters()], slopes)

    found, expected = results(attention.within(entities.to(dtype), sets)), results(attention.padded(entities, sets))
    for own, true in zip(found, expected, strict=True):
        assert (own - true).norm() < tolerance * true.norm()

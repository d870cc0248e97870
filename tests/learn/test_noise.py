import numpy as np
import pytest
from scipy import stats

from playfield.learn.noise import Noise
from playfield.nets.sampling import draw_noise
from playfield.spec.behavior import ActionSpec

HYBRID = ActionSpec(1, (3,))
AGENTS = np.arange(4000)


def noise(steps, seed=0):
    return Noise(HYBRID, np.random.default_rng(seed), steps)


def test_one_step_is_the_independent_noise_that_evaluation_uses():
    assert (noise(1).draw(AGENTS) == draw_noise(HYBRID, len(AGENTS), np.random.default_rng(0))).all()


def test_every_draw_from_the_first_is_distributed_as_an_independent_one():
    source = noise(20)
    draws = [source.draw(AGENTS) for _ in range(60)]
    for each in (draws[0], draws[-1]):
        assert stats.kstest(each[:, 0], "norm").pvalue > 0.01
        assert stats.kstest(each[:, 1], "uniform").pvalue > 0.01


@pytest.mark.parametrize("lag", [1, 10])
def test_the_correlation_fades_with_each_of_an_agents_own_decisions(lag):
    source, random = noise(10), np.random.default_rng(1)
    first = source.draw(AGENTS)
    for _ in range(lag):
        source.draw(AGENTS + len(AGENTS))
        order = random.permutation(AGENTS)
        last = source.draw(order)[order.argsort()]
    assert np.corrcoef(first[:, 0], last[:, 0])[0, 1] == pytest.approx(0.9**lag, abs=0.04)
    assert stats.spearmanr(first[:, 1], last[:, 1]).statistic == pytest.approx(0.9**lag, abs=0.05)

import numpy as np

from playfield.kit.compiling import compiled
from playfield.kit.random import draw_from_level, integer, uniform


def fill(states, reals, wholes):
    for i in range(len(reals)):
        reals[i] = uniform(states[0], -2.0, 6.0)
    for i in range(len(wholes)):
        wholes[i] = integer(states[0], 7)


def draw(seed, reals=0, wholes=0):
    drawn = np.zeros(reals), np.zeros(wholes, np.int64)
    compiled(fill)(np.array([(seed,)], [("random", "u8")]), *drawn)
    return drawn


def test_the_stream_is_splitmix64():
    reference = [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4, 0x06C45D188009454F]  # its first outputs from a seed of 0
    np.testing.assert_allclose(draw(0, reals=3)[0], [-2 + 8 * bits / 2**64 for bits in reference], atol=1e-14)


def test_numbers_fill_their_range_evenly():
    reals, wholes = draw(2**64 - 1, 70_000, 70_000)
    assert -2 <= reals.min() < reals.max() < 6
    np.testing.assert_allclose(np.histogram(reals, 7, (-2, 6))[0], [10_000] * 7, rtol=0.04)
    np.testing.assert_allclose(np.bincount(wholes), [10_000] * 7, rtol=0.04)
    assert abs(np.corrcoef(reals[1:], reals[:-1])[0, 1]) < 0.02


def test_what_is_drawn_from_a_level_depends_on_it_alone_and_spares_the_own_stream():
    states = np.rec.array([(1, 7), (2, 7), (1, 8)], [("random", "u8"), ("level", "i8")])
    with np.errstate(over="ignore"):  # uncompiled, NumPy warns of the wrapping that the generator relies on
        own = [draw_from_level(state) for state in states]
        first, second, other = (uniform(state, 0.0, 1.0) for state in states)
    assert own == [1, 2, 1]
    assert first == second != other

import cmaes
import numpy as np
import pytest

from playfield.config.schema import EvolutionSettings
from playfield.formats.archive import CHECKPOINT, load_archive, save_archive
from playfield.learn.evolution.breeders import MOST_CORRELATED_WEIGHTS, breeder_for, share_out
from playfield.learn.evolution.genomes import Genome

KINDS = [("genetic", 8), ("cma", 8), ("cma", MOST_CORRELATED_WEIGHTS + 1)]


def flat(genes, encoder=0, value=0):
    return Genome(np.array([genes - 1, 1]), np.full(genes, value, np.float32), np.full(encoder, value, np.float32))


def breeder(genes=8, encoder=0, **settings):
    return breeder_for(flat(genes, encoder), EvolutionSettings(**settings))


def evolve(own, generations):
    """Towards genes that are all 1. Returns the last generation."""
    for generation in generations:
        genomes = own.breed(np.random.default_rng(generation))
        own.select(genomes, np.array([-np.square(genome.genes - 1).sum() for genome in genomes]))
    return np.array([genome.genes for genome in genomes])


def test_shares_add_up_and_each_is_within_one_of_its_due():
    assert share_out(10, [1, 1, 1]).tolist() == [4, 3, 3]
    random = np.random.default_rng(0)
    for _ in range(200):
        total, shares = int(random.integers(100)), random.integers(1, 20, random.integers(1, 8))
        counts = share_out(total, shares.tolist())
        assert counts.sum() == total
        assert np.abs(counts - total * shares / shares.sum()).max() < 1


def test_the_best_five_survive_and_six_ranks_have_their_children_with_noise_on_every_weight():
    own, fitness = breeder(400, algorithm="genetic", sigma=0.05), np.random.default_rng(0).permutation(30)
    own.select([flat(400, value=each) for each in fitness], fitness)
    genes = np.array([genome.genes for genome in own.breed(np.random.default_rng(0))])
    assert (genes[:5] == np.c_[[29, 28, 27, 26, 25]]).all()
    parents = np.repeat([29, 28, 27, 26, 25, 24], [10, 5, 4, 3, 2, 1])
    noise = genes[5:] - parents[:, None]
    assert noise.std(1) == pytest.approx(0.05, rel=0.15)
    assert np.abs(noise.mean(1)).max() < 0.01
    assert (noise != 0).mean() > 0.999
    assert len(np.unique(noise[:, 0])) == 25
    assert own.champion.genes[0] == 29


@pytest.mark.parametrize("algorithm", ["genetic", "cma"])
def test_the_encoder_has_a_sigma_of_its_own(algorithm):
    genomes = breeder(50, 50, algorithm=algorithm, sigma=0.5, encoder_sigma=0.01).breed(np.random.default_rng(0))
    assert len(genomes) == 30
    assert np.std([genome.genes for genome in genomes[1:]]) == pytest.approx(0.5, rel=0.1)
    assert np.std([genome.encoder for genome in genomes[1:]]) == pytest.approx(0.01, rel=0.1)


@pytest.mark.parametrize("rate", [0, 0.3, 1])
def test_architecture_rate_is_the_share_of_children_that_change(rate):
    _, *children = breeder(algorithm="genetic", population=300, architecture_rate=rate).breed(np.random.default_rng(0))
    assert np.mean([len(child.sizes) != 2 for child in children]) == pytest.approx(rate, abs=0.07)


@pytest.mark.parametrize(("algorithm", "genes"), KINDS)
def test_it_climbs_a_hill(algorithm, genes):
    own = breeder(genes, algorithm=algorithm, sigma=0.1 if algorithm == "genetic" else 0.3)
    evolve(own, range(80))
    assert np.square(own.champion.genes - 1).mean() < 0.1


@pytest.mark.parametrize(("genes", "kind"), [(8, cmaes.CMA), (MOST_CORRELATED_WEIGHTS + 1, cmaes.SepCMA)])
def test_cma_moves_as_the_package_does_by_itself(genes, kind):
    own, search = breeder(genes, sigma=0.3), kind(np.zeros(genes), 0.3, population_size=30)
    for generation in range(4):
        search.tell([(each.astype(float), np.square(each - 1).sum()) for each in evolve(own, [generation])])
    np.testing.assert_allclose(own.champion.genes, search.mean, atol=1e-5)


@pytest.mark.parametrize("midway", [False, True])
@pytest.mark.parametrize(("algorithm", "genes"), KINDS)
def test_a_saved_breeder_goes_on_bit_for_bit(algorithm, genes, midway, tmp_path):
    unbroken, stopped, resumed = (breeder(genes, algorithm=algorithm) for _ in range(3))
    evolve(stopped, range(3))
    if midway:
        stopped.breed(np.random.default_rng(3))
    save_archive(tmp_path / "stopped", CHECKPOINT, stopped.snapshot())
    resumed.restore(load_archive(tmp_path / "stopped", CHECKPOINT))
    assert np.array_equal(evolve(resumed, range(3, 6)), evolve(unbroken, range(6)))
    for name, own in (("resumed", resumed), ("unbroken", unbroken)):
        save_archive(tmp_path / name, CHECKPOINT, own.snapshot())
    assert (tmp_path / "resumed").read_bytes() == (tmp_path / "unbroken").read_bytes()


@pytest.mark.parametrize("before", ["genetic", "cma"])
@pytest.mark.parametrize("after", ["genetic", "cma"])
def test_a_snapshot_that_does_not_fit_leaves_the_ancestor(before, after):
    old, new = breeder(algorithm=before), breeder(encoder=3, algorithm=after, encoder_sigma=0.1)
    evolve(old, range(2))
    new.restore(old.snapshot())
    assert not new.champion.genes.any()
    assert len(new.breed(np.random.default_rng(0))[-1].encoder) == 3

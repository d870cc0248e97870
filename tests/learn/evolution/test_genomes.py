import numpy as np
import pytest
import torch
from exports import HYBRID, deciding

from playfield.config.schema import NetworkSettings
from playfield.learn.actors import PolicyActor
from playfield.learn.evolution.genomes import MOST_LAYERS, MOST_UNITS, Genome, mutate_architecture
from playfield.learn.evolution.population import Population
from playfield.nets.policy import Policy, PolicyDesign
from playfield.spec.behavior import BehaviorSpec, Sensor

SPEED, EYE = Sensor("speed", (3,)), Sensor("eye", (4, 6, 2), "image")


def base_policy(sensors=(SPEED,), **network):
    network = {"hidden_layers": [4, 2], "hidden_units": 5, "convolutions": [[3, 2, 2]], "deterministic": True} | network
    return Policy(PolicyDesign(BehaviorSpec(sensors, HYBRID), NetworkSettings(**network), (), True))


def shaken(genome, random):
    genes, encoder = (each + 0.4 * random.standard_normal(len(each), np.float32) for each in genome[1:])
    return Genome(genome.sizes, genes, encoder)


def outputs(genome, base):
    with torch.no_grad():
        return genome.policy(base).actor(torch.linspace(-1, 1, 12).view(4, 3)).numpy()


@pytest.mark.parametrize("with_encoder", [False, True])
def test_a_genome_goes_into_a_policy_and_comes_back(with_encoder):
    base = base_policy((EYE, SPEED))
    before = Genome.of(base, with_encoder=True)
    genome = shaken(Genome.of(base, with_encoder), np.random.default_rng(0))
    assert genome.sizes.tolist() == [3 + 5, 4, 2, 2 + 7]
    assert (len(genome.genes), len(genome.encoder)) == (9 * 4 + 5 * 2 + 3 * 9, with_encoder * (9 * 3 + 19 * 5))
    back = Genome.of(genome.policy(base), with_encoder=True)
    assert np.array_equal(back.genes, genome.genes)
    assert np.array_equal(back.encoder, genome.encoder if with_encoder else before.encoder)
    assert all(map(np.array_equal, Genome.of(base, with_encoder=True), before, strict=False))


def test_of_the_changes_to_a_linear_network_only_losing_a_unit_alters_what_it_computes():
    base, random, kinds = base_policy(activation="linear"), np.random.default_rng(0), set()
    for _ in range(60):
        parent = shaken(Genome.of(base, with_encoder=False), random)
        child = mutate_architecture(parent, random)
        layers = len(child.sizes) - len(parent.sizes)
        kinds.add(kind := (layers, 0 if layers else child.sizes.sum() - parent.sizes.sum()))
        assert np.allclose(outputs(child, base), outputs(parent, base), atol=1e-5) == (kind != (0, -1))
    assert kinds == {(1, 0), (-1, 0), (0, 1), (0, -1)}


@pytest.mark.parametrize(
    ("inputs", "widths"), [(3, []), (3, [1] * MOST_LAYERS), (1, [MOST_UNITS]), (MOST_UNITS + 1, []), (1500, [2])]
)
def test_architectures_stay_within_the_limits(inputs, widths):
    ancestor = Genome.of(base_policy((Sensor("speed", (inputs,)),), hidden_layers=widths), with_encoder=False)
    for seed in range(12):
        sizes = mutate_architecture(ancestor, np.random.default_rng(seed)).sizes.tolist()
        assert (sizes[0], sizes[-1]) == (inputs, 9)
        assert len(sizes) - 2 <= MOST_LAYERS
        assert all(1 <= width <= MOST_UNITS for width in sizes[1:-1])


@pytest.mark.parametrize(
    ("sensors", "with_encoder", "network"),
    [
        *(((SPEED,), False, {"activation": each}) for each in ("swish", "relu", "tanh", "linear")),
        ((SPEED,), False, {"normalize": True, "squash_actions": True, "hidden_layers": []}),
        ((EYE,), False, {}),
        ((EYE, SPEED), True, {"normalize": True}),
    ],
)
def test_a_population_acts_as_each_genomes_own_policy(sensors, with_encoder, network):
    base, random = base_policy(sensors, **network), np.random.default_rng(0)
    seen = [random.uniform(0, 255 if s.kind == "image" else 3, (40, *s.shape)).astype(s.dtype) for s in sensors]
    base.update_normalizers(seen)
    genomes = [Genome.of(base, with_encoder)]
    for _ in range(5):
        genomes.append(shaken(mutate_architecture(genomes[-1], random), random))
    masks = random.random((40, 7)) < 0.5
    masks[:, [1, 5]] = True
    decisions, owners = deciding(*seen, masks=masks), random.integers(6, size=40)
    actions = Population(base, genomes).act(decisions, owners)
    for owner, genome in enumerate(genomes):
        expected, rows = PolicyActor.on_show(genome.policy(base), 0).act(decisions), owners == owner
        np.testing.assert_allclose(actions.continuous[rows], expected.continuous[rows], atol=1e-4)
        assert np.array_equal(actions.discrete[rows], expected.discrete[rows])
    assert np.take_along_axis(masks, np.add(actions.discrete, [0, 3]), 1).all()


def test_only_the_multiplications_of_evolving_weights_are_counted():
    base = base_policy((EYE,))
    fixed, evolving = (Population(base, [Genome.of(base, each)]).multiplications[0] for each in (False, True))
    assert fixed == 5 * 4 + 4 * 2 + 2 * 9
    assert evolving == fixed + (2 * 3) * (2 * 2 * 2 * 3) + (2 * 3 * 3) * 5


@pytest.mark.parametrize("gene", [1e30, -1e30])
def test_a_mutant_that_overflows_still_acts_within_range(gene):
    base = base_policy(activation="linear")
    genome = Genome.of(base, with_encoder=False)
    genome.genes[:] = gene
    decisions = deciding(np.float32([[1, 2, 3], [-1, -2, -3]]))
    actions = Population(base, [genome]).act(decisions, np.zeros(2, np.int64))
    assert (np.abs(actions.continuous) <= 1).all()

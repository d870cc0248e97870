"""Two ways from a ranked generation to the next. Breeding changes no state, so a generation can be bred again."""

from typing import Protocol

import numpy as np

from playfield.config.schema import EvolutionSettings
from playfield.formats.archive import Tree
from playfield.learn.evolution.genomes import Genome, mutate_architecture
from playfield.spec.steps import Array

# A full covariance takes the square of this many evaluations to learn, and its cube in time for each individual.
MOST_CORRELATED_WEIGHTS = 200


class Breeder(Protocol):
    @property
    def champion(self) -> Genome: ...

    def breed(self, random: np.random.Generator) -> list[Genome]: ...

    def select(self, genomes: list[Genome], fitness: Array) -> None: ...

    def snapshot(self) -> Tree: ...

    def restore(self, snapshot: Tree) -> None:
        """Keeps only the ancestor if the snapshot was made with settings that don't fit."""


def breeder_for(ancestor: Genome, settings: EvolutionSettings) -> Breeder:
    return Genetic(ancestor, settings) if settings.algorithm == "genetic" else Cma(ancestor, settings)


def share_out(total: int, shares: list[int]) -> Array:
    """Whole numbers in proportion to `shares` that add up to `total`, by largest remainder."""
    whole, remainders = np.array([divmod(share * total, sum(shares)) for share in shares]).T
    whole[np.argsort(-remainders, kind="stable")[: total - whole.sum()]] += 1
    return whole


class Genetic:
    """The best survive, and the top ranks have children, each with noise added to every weight."""

    def __init__(self, ancestor: Genome, settings: EvolutionSettings) -> None:
        self._settings, self._ranked = settings, [ancestor]

    @property
    def champion(self) -> Genome:
        return self._ranked[0]

    def breed(self, random: np.random.Generator) -> list[Genome]:
        settings, ranked = self._settings, self._ranked
        survivors = ranked[: settings.survivors]
        counts = share_out(settings.population - len(survivors), settings.children[: len(ranked)])
        parents = [parent for parent, count in zip(ranked, counts, strict=False) for _ in range(count)]
        return [*survivors, *(self._child(parent, random) for parent in parents)]

    def select(self, genomes: list[Genome], fitness: Array) -> None:
        kept = max(self._settings.survivors, len(self._settings.children))
        self._ranked = [genomes[index] for index in np.argsort(-fitness, kind="stable")[:kept]]

    def snapshot(self) -> Tree:
        return {"ranked": {str(rank): genome._asdict() for rank, genome in enumerate(self._ranked)}}

    def restore(self, snapshot: Tree) -> None:
        ranked = [Genome(**genome) for genome in snapshot.get("ranked", {}).values()]
        if ranked and len(ranked[0].encoder) == len(self.champion.encoder):
            self._ranked = ranked

    def _child(self, parent: Genome, random: np.random.Generator) -> Genome:
        def mutated(genes: Array, sigma: float) -> Array:
            return genes + np.float32(sigma) * random.standard_normal(len(genes), np.float32)

        settings = self._settings
        if random.random() < settings.architecture_rate:
            parent = mutate_architecture(parent, random)
        encoder = mutated(parent.encoder, settings.encoder_sigma or 0)
        return Genome(parent.sizes, mutated(parent.genes, settings.sigma), encoder)


class Cma:
    """CMA-ES from the `cmaes` package, with a diagonal covariance for larger networks. The champion is its mean."""

    def __init__(self, ancestor: Genome, settings: EvolutionSettings) -> None:
        import cmaes  # takes a second

        self._ancestor = ancestor
        sigmas = settings.sigma, settings.encoder_sigma or 0
        self._scale = np.repeat(sigmas, [len(ancestor.genes), len(ancestor.encoder)])  # so one sigma of 1 serves both
        kind = cmaes.CMA if len(self._scale) <= MOST_CORRELATED_WEIGHTS else cmaes.SepCMA
        self._search = kind(self._point(ancestor), sigma=1.0, population_size=settings.population)
        self._key = [settings.population, len(self._scale), *sigmas]

    @property
    def champion(self) -> Genome:
        return self._genome(self._search.mean)

    def breed(self, random: np.random.Generator) -> list[Genome]:
        self._search.reseed_rng(int(random.integers(2**32)))
        return [self._genome(self._search.ask()) for _ in range(self._search.population_size)]

    def select(self, genomes: list[Genome], fitness: Array) -> None:
        self._search.tell([(self._point(genome), -float(own)) for genome, own in zip(genomes, fitness, strict=True)])

    def snapshot(self) -> Tree:
        state = self._state()
        plain = {key: value.item() if isinstance(value, np.generic) else value for key, value in state.items()}
        return {"key": self._key, "state": plain}

    def restore(self, snapshot: Tree) -> None:
        if snapshot.get("key") == self._key and snapshot["state"].keys() == self._state().keys():
            saved = snapshot["state"].items()
            vars(self._search).update({key: np.copy(each) if np.ndim(each) else each for key, each in saved})

    def _state(self) -> Tree:
        """Numbers and arrays, less the random state and a log that starts as uninitialised memory.

        The package's own `__getstate__` keeps half of the covariance, whose halves differ by their rounding.
        """
        return {key: value for key, value in vars(self._search).items() if key not in ("_rng", "_funhist_values")}

    def _point(self, genome: Genome) -> Array:
        return np.concatenate([genome.genes, genome.encoder]) / self._scale

    def _genome(self, point: Array) -> Genome:
        values = (point * self._scale).astype(np.float32)
        return Genome(self._ancestor.sizes, *np.split(values, [len(self._ancestor.genes)]))

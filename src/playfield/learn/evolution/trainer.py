"""Evolve one behavior's policy: field a generation, judge its episodes, and keep the champion."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from playfield.config.schema import BehaviorSettings, EvolutionSettings
from playfield.formats.archive import Tree
from playfield.formats.models import set_weights, weights_of
from playfield.learn.actors import require_finite
from playfield.learn.collector import Actor
from playfield.learn.episodes import Episode
from playfield.learn.evolution.breeders import Breeder, breeder_for
from playfield.learn.evolution.genomes import Genome
from playfield.learn.evolution.population import Population
from playfield.learn.evolution.shares import Played, Sighting
from playfield.learn.explorer import without_images
from playfield.nets.policy import Policy
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Actions, Array, Decisions, room_for

HISTORY = ("steps", "best", "median", "mean", "worst", "weights")  # of each generation; the champion's weights
_NORMALIZE_EVERY = 16  # steps


class Evolution(Actor):
    """A Trainer. Game g is individual g // episodes, on the generation's level g % episodes.

    Nothing changes until a generation is over, so one that is interrupted is played again with the same result.
    """

    def __init__(self, policy: Policy, settings: BehaviorSettings, seed: int, threads: int = 1) -> None:
        assert isinstance(settings.hyperparameters, EvolutionSettings)
        self.policy, self.settings, self.own = policy, settings, settings.hyperparameters
        self.steps, self.history = 0, np.zeros((0, len(HISTORY)))
        self.statistics: defaultdict[str, list[float]] = defaultdict(list)
        self._base, self._seed, self._threads = policy, seed, threads  # its normaliser is a generation ahead
        self._breeder: Breeder | None = None  # until the starting weights are certain
        if self.own.encoder_sigma and not policy.design.images:
            raise PlayfieldError("encoder_sigma needs an image sensor, and the network reads none.")
        self._change_costs = policy.design.spec.actions.for_each_continuous(
            self.own.action_change_cost, "action_change_cost"
        )

    @property
    def generation(self) -> int:
        """How many are over."""
        return len(self.history)

    @property
    def finished(self) -> bool:
        return self.steps >= self.settings.max_steps or self.generation >= (self.own.generations or np.inf)

    @property
    def updated_at(self) -> int:
        return self.steps

    @property
    def base(self) -> Policy:
        """All that the genomes don't hold."""
        return self._base

    def breed(self) -> list[Genome]:
        """A trainer that has finished fields its champion, for the sake of other behaviors."""
        breeder = self._breeder = self._breeder or self._new_breeder()
        random = np.random.default_rng([self._seed, self.generation])
        self._genomes = [breeder.champion] * self.own.population if self.finished else breeder.breed(random)
        return self._genomes

    def field(self, genomes: list[Genome], cut_short: Callable[[Array], None]) -> None:
        self._population = Population(self._base, genomes, self._threads)
        self._cut_short, self._step = cut_short, 0
        self._agents = np.zeros((2 + len(self._change_costs), 0))  # steps unrewarded, costs, and the last action
        self._seen: list[Sighting] = []

    def act(self, decisions: Decisions) -> Actions:
        own, agents = self.own, decisions.agents
        require_finite(decisions, self._base.design.spec.sensors)
        if self._base.normalizers and self._step % _NORMALIZE_EVERY == 0:
            self._seen.append(Sighting(self._step, agents.copy(), without_images(decisions.observations)))
        owners = self._owners(agents)
        actions = self._population.act(decisions, owners)

        self._agents = room_for(self._agents, agents)
        unrewarded, costs, last_actions = self._agents[0], self._agents[1], self._agents[2:]
        if self._change_costs.any():
            costs[agents] += (
                self._change_costs @ np.abs(actions.continuous.T - last_actions[:, agents]) * (self._step > 0)
            )
            last_actions[:, agents] = actions.continuous.T
        self._step += 1
        unrewarded[agents] = np.where(decisions.rewards > 0, 1, unrewarded[agents] + 1)
        is_last = unrewarded[agents] >= (own.patience or np.inf)
        if own.operation_budget:
            is_last |= (self._step + 1) * self._population.multiplications[owners] > own.operation_budget
        if is_last.any():
            self._cut_short(agents[is_last])
        return actions

    def played(self, episodes: list[Episode]) -> Played:
        """What came of the genomes that it last fielded."""
        return Played(episodes, self._agents[1, [episode.agent for episode in episodes]], self._seen)

    def judge_generation(self, played: Played) -> None:
        """Of the genomes that it last bred."""
        if self.finished:
            return
        assert self._breeder
        episodes, costs, seen = played
        agents = np.array([episode.agent for episode in episodes])
        earned = np.array([episode.reward + (episode.group_reward or 0) for episode in episodes])
        owners = self._owners(agents)
        fitness = np.bincount(owners, earned - costs) / np.bincount(owners)
        self._breeder.select(self._genomes, fitness)
        champion = self._breeder.champion
        champion.write_encoders(self._base.actor.encoders)  # in case they no longer evolve after resuming
        self.policy = champion.policy(self._base)
        if seen:
            sensors = zip(*(each.observations for each in seen), strict=True)
            self._base.update_normalizers([np.concatenate(each) for each in sensors])

        self.steps += sum(episode.length for episode in episodes)
        figures = [fitness.max(), np.median(fitness), fitness.mean(), fitness.min()]
        self.history = np.vstack([self.history, [self.steps, *figures, len(champion.genes) + len(champion.encoder)]])
        self.statistics["Evolution/Generation"] = [self.generation]
        for name, value in zip(HISTORY[1:-1], figures, strict=True):
            self.statistics[f"Evolution/{name.capitalize()} Fitness"].append(float(value))

    def start_from(self, snapshot: Tree) -> None:
        """It has no critic."""

    def snapshot(self, with_rollout: bool) -> Tree:
        return {
            "design": self._base.design.as_data(),
            "steps": self.steps,
            "history": self.history,
            "base": weights_of(self._base),
            "champion": Genome.of(self.policy, with_encoder=True)._asdict(),
            "normalizers": weights_of(self.policy.normalizers),
            "breeder": self._breeder and self._breeder.snapshot(),
        }

    def restore(self, snapshot: Tree) -> None:
        self.steps, self.history = snapshot["steps"], snapshot["history"]
        set_weights(self._base, snapshot["base"])
        self.policy = Genome(**snapshot["champion"]).policy(self._base)
        set_weights(self.policy.normalizers, snapshot["normalizers"])
        if snapshot["breeder"]:
            self._breeder = self._new_breeder()
            self._breeder.restore(snapshot["breeder"])

    def _new_breeder(self) -> Breeder:
        return breeder_for(Genome.of(self.policy, with_encoder=bool(self.own.encoder_sigma)), self.own)

    def _owners(self, agents: Array) -> Array:
        return agents % self.own.games // self.own.episodes

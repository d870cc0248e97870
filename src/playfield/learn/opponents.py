"""A self-playing behavior's earlier selves, the one that it now fields as an opponent, and their ratings."""

from collections import deque
from dataclasses import asdict, dataclass

import numpy as np

from playfield.config.behavior import SelfPlaySettings
from playfield.formats.archive import Tree
from playfield.formats.models import set_weights, weights_of
from playfield.learn.actors import PolicyActor
from playfield.learn.collector import Actor
from playfield.nets.policy import Policy
from playfield.spec.steps import Actions, Array, Decisions, Step


def elo_change(rating: float, opponent: float, outcome: float) -> float:
    """What the winner takes from the loser, with K = 1. `outcome` is 1, 0 or -1."""
    return (outcome + 1) / 2 - 1 / (1 + 10 ** ((opponent - rating) / 400))


@dataclass(eq=False)
class Rated:
    weights: dict[str, Array]
    elo: float


class OpponentPool(Actor):
    """Plays for the behavior's teams that aren't learning."""

    def __init__(self, policy: Policy, settings: SelfPlaySettings, random: np.random.Generator, threads: int) -> None:
        self._policy, self._settings, self._random = policy, settings, random
        self._ghost = Policy(policy.design).to(policy.device)
        self._ghost.precision = policy.precision
        self._actor = PolicyActor(self._ghost, random, threads=threads)
        self.latest = Rated({}, settings.initial_elo)  # the policy that is learning, whose weights are its own
        self.fielded = self.latest
        self.snapshots: deque[Rated] = deque(maxlen=settings.window)
        self._saved_at = self._steps_fielded = 0

    def observe(self, step: Step) -> None:
        self._actor.observe(step)

    def abandon_episodes(self) -> None:
        if self._actor.memories:
            self._actor.memories.forget()

    def act(self, decisions: Decisions) -> Actions:
        if self._steps_fielded >= self._settings.swap_steps:
            self.swap()
        self._steps_fielded += len(decisions)
        return self._actor.act(decisions)

    def save_if_due(self, learner_steps: int) -> None:
        if not self.snapshots or learner_steps - self._saved_at >= self._settings.save_steps:
            self.snapshots.append(Rated(weights_of(self._policy), self.latest.elo))
            self._saved_at = learner_steps

    def swap(self) -> None:
        """Field the latest policy with the configured chance, and otherwise any snapshot."""
        is_latest = self._random.random() < self._settings.play_against_latest_model_ratio
        self.fielded = self.latest if is_latest else self.snapshots[self._random.integers(len(self.snapshots))]
        set_weights(self._ghost, self.fielded.weights or weights_of(self._policy))
        self._steps_fielded = 0

    def snapshot(self) -> Tree:
        # One that has left the window plays on until the next swap.
        rated = [self.latest, *self.snapshots, self.fielded]
        return {
            "elo": self.latest.elo,
            "snapshots": {str(index): asdict(each) for index, each in enumerate(self.snapshots)},
            "fielded": {"place": rated.index(self.fielded), "weights": weights_of(self._ghost), "elo": rated[-1].elo},
            "memories": self._actor.memories and self._actor.memories.states.copy(),
            "saved_at": self._saved_at,
            "steps_fielded": self._steps_fielded,
            "random": self._random.bit_generator.state,
        }

    def restore(self, snapshot: Tree) -> None:
        fielded, saved = snapshot["fielded"], [Rated(**each) for each in snapshot["snapshots"].values()]
        self.latest.elo, self.snapshots = snapshot["elo"], deque(saved, self._settings.window)
        self.fielded = [self.latest, *saved, Rated(fielded["weights"], fielded["elo"])][fielded["place"]]
        set_weights(self._ghost, fielded["weights"])
        if self._actor.memories:
            self._actor.memories.states = snapshot["memories"].copy()
        self._saved_at, self._steps_fielded = snapshot["saved_at"], snapshot["steps_fielded"]
        self._random.bit_generator.state = snapshot["random"]

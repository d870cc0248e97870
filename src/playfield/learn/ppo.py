"""Proximal policy optimisation and its plainer parent, A2C, for one behavior."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from playfield.config.schema import BehaviorSettings, PPOSettings
from playfield.formats.archive import Tree
from playfield.formats.models import set_weights, weights_of
from playfield.learn.collector import Actor
from playfield.learn.critics import Critic
from playfield.learn.explorer import WARM_UP_ROWS, Explorer
from playfield.learn.overlap import Overlap, learning_copy
from playfield.learn.peers import Peers
from playfield.learn.rollout import Rollout
from playfield.learn.signals import RewardSignal
from playfield.learn.updates import ClippedUpdate, Figures, OneStepUpdate
from playfield.nets.policy import Policy
from playfield.spec.demonstration import Demonstration
from playfield.spec.steps import Actions, Array, Decisions, Step


class PPO:
    """An Actor and a Trainer that learns whenever it has seen `buffer_size` transitions, until `max_steps`."""

    _update_kind = ClippedUpdate

    def __init__(
        self,
        policy: Policy,
        settings: BehaviorSettings,
        signals: Mapping[str, RewardSignal],
        random: np.random.Generator,
        threads: int = 1,
        cloned: Demonstration | None = None,
        teacher: Actor | None = None,
        threaded: bool = False,
    ) -> None:
        """`cloned` is the demonstration for the settings' `behavioral_cloning`, and `teacher` for their `teacher`.

        If `threaded`, play goes on during each update.
        """
        assert isinstance(settings.hyperparameters, PPOSettings)
        self.policy, self.settings, self.signals = policy, settings, signals
        self.steps = 0
        self.pooled = 0  # with peers: all their transitions since the last update, which `steps` doesn't count yet
        self._has_peers = False
        self.statistics: defaultdict[str, list[float]] = defaultdict(list)
        self._buffer_size, self._random = settings.hyperparameters.buffer_size, random
        learner = learning_copy(policy) if threaded else policy
        critic = self._new_critic(learner, threads)
        self._update = self._update_kind(learner, critic, settings, signals, random, threads, cloned)
        capacity = min(self._buffer_size, settings.max_steps) * 9 // 8
        self._explorer = Explorer(policy, capacity, random, threads, critic.memory_size, settings.noise_steps)
        self._explorer.teacher = teacher
        spare = Rollout(policy, capacity, critic.memory_size) if threaded else None
        self._overlap = spare and Overlap(self._explorer, self._update, spare)

    @property
    def finished(self) -> bool:
        return self.steps >= self.settings.max_steps

    @property
    def updated_at(self) -> int:
        """When the last update began. One in the background reaches `policy` later, or on `settle`."""
        return self.steps - self._rollout.transitions

    @property
    def _rollout(self) -> Rollout:
        return self._explorer.rollout

    def act(self, decisions: Decisions) -> Actions:
        return self._explorer.act(decisions)

    def observe(self, step: Step) -> Callable[[], None] | None:
        rollout, was_finished = self._rollout, self.finished
        if self._overlap and (was_finished or self._overlap.is_ready):
            self.settle()
        before = rollout.transitions
        self._explorer.observe(step, rows_seen=self.steps + self.pooled)
        if was_finished:  # it plays on for the sake of other behaviors
            rollout.clear()
            if self._explorer.held:
                self._explorer.held.clear()
            return None
        if self._has_peers:
            return None
        self.steps += rollout.transitions - before
        is_full = rollout.transitions >= self._buffer_size
        return partial(self._learn, step.decisions, self.updated_at) if is_full else None

    def join(self, peers: Peers, own_seed: int, common: np.random.Generator) -> None:
        """Become one of several that make each update together. From now on it learns only in `pool`."""
        self._has_peers, self._explorer.held = True, []
        self._random.bit_generator.state = np.random.default_rng(own_seed).bit_generator.state
        peers.share_normalizers(self.policy.normalizers)
        self._update.join(peers, common)

    @property
    def gathered(self) -> int:
        """Its own transitions since the last update."""
        return self._rollout.transitions

    @property
    def lacking(self) -> int:
        """How many more all peers may gather before they must `pool`."""
        if self.policy.normalizers and self.steps + self.pooled < WARM_UP_ROWS:
            return 0
        return min(self._buffer_size, self.settings.max_steps - self.steps) - self.pooled

    def pool(self, counts: Array, waiting: Decisions | None) -> bool:
        """`counts` is what each peer has `gathered`. Returns whether it learnt or finished."""
        self._explorer.normalize_held()
        self.pooled = int(counts.sum())
        if self.pooled >= self._buffer_size and counts.all():
            self._learn(waiting, self.steps)
        elif self.steps + self.pooled < self.settings.max_steps:
            return False
        self.steps, self.pooled = self.steps + self.pooled, 0
        return True

    def abandon_episodes(self, last: Step | None) -> None:
        """The games are about to restart. What has been seen is kept, and valued from where each agent stands."""
        self.settle()  # under self-play it may not be called on again for a whole turn
        if last:
            self._explorer.finish_inputs(last.decisions)
        self._rollout.abandon()

    def settle(self) -> None:
        if self._overlap:
            self._report(self._overlap.finish())

    def snapshot(self, with_rollout: bool) -> Tree:
        self.settle()
        return {
            "design": self.policy.design.as_data(),
            "steps": self.steps,
            "weights": weights_of(self.policy),
            **self._update.snapshot(),
            "random": self._random.bit_generator.state,
            **self._explorer.noise.snapshot(),
            "rollout": self._rollout.snapshot() if with_rollout else None,
        }

    def restore(self, snapshot: Tree) -> None:
        self.steps = snapshot["steps"]
        set_weights(self.policy, snapshot["weights"])
        self._update.restore(snapshot)
        self._random.bit_generator.state = snapshot["random"]

    def start_from(self, snapshot: Tree) -> None:
        self._update.critic.start_from(snapshot)

    def restore_rollout(self, snapshot: Tree) -> None:
        """Only for games that go on from exactly where they were."""
        self._rollout.restore(snapshot["rollout"])
        self._explorer.noise.restore(snapshot)

    def _new_critic(self, policy: Policy, threads: int) -> Critic:
        return Critic(policy, threads)

    def _learn(self, waiting: Decisions | None, began: int) -> None:
        self.settle()
        if waiting is None:  # the last step had no news of this behavior, so every row has been acted on
            self._rollout.newest = slice(self._rollout.size, self._rollout.size)
        else:
            self._explorer.finish_inputs(waiting)
        witnesses = self._update.critic.review(self._rollout)
        if self._overlap:
            self._overlap.start(began, witnesses)
        else:
            self._report(self._update.run(self._rollout, began))
            self._rollout.clear(witnesses)

    def _report(self, figures: Figures) -> None:
        for tag, value in figures.items():
            self.statistics[tag].append(float(value))


class A2C(PPO):
    _update_kind = OneStepUpdate

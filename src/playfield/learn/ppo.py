"""Proximal policy optimisation and its plainer parent, A2C, for one behavior."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple, SupportsFloat

import numpy as np

from playfield.config.schema import BehaviorSettings, PPOSettings
from playfield.formats.archive import Tree
from playfield.formats.models import set_weights, weights_of
from playfield.kit.compiling import compiled
from playfield.learn.advantages import generalized_advantages
from playfield.learn.cloning import Cloning, GuidedCloning
from playfield.learn.collector import Actor
from playfield.learn.explorer import Explorer
from playfield.learn.losses import Minibatch, policy_loss, scheduled, value_loss
from playfield.learn.optimizer import optimizer_for
from playfield.learn.sequences import Sequences
from playfield.learn.signals import RewardSignal
from playfield.learn.teaching import teacher_loss
from playfield.nets.layers import Gradients
from playfield.nets.policy import Policy
from playfield.spec.demonstration import Demonstration
from playfield.spec.steps import Actions, Array, Decisions, Step

_NO_CLIPPING = 1e9


class Weights(NamedTuple):
    """What shapes the policy's loss in one update."""

    epsilon: float
    joint_ratio: bool
    beta: float
    taught: float  # the share that is imitation of a teacher


class PPO:
    """An Actor and a Trainer that learns whenever it has seen `buffer_size` transitions, until `max_steps`."""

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
        """`cloned` is the demonstration for the settings' `behavioral_cloning`, and `teacher` for their `teacher`."""
        assert isinstance(settings.hyperparameters, PPOSettings)
        self.policy, self.settings, self.signals = policy, settings, signals
        self.steps = 0
        self.statistics: defaultdict[str, list[float]] = defaultdict(list)
        self._ppo, self._random = settings.hyperparameters, random
        self._optimizer = optimizer_for(policy, self._ppo, threads)
        self._cloning = cloned and GuidedCloning(Cloning(policy, cloned, self._optimizer.twin()), settings, random)
        self._explorer = Explorer(policy, min(self._ppo.buffer_size, settings.max_steps) * 9 // 8, random, threads)
        self._rollout, self._explorer.teacher = self._explorer.rollout, teacher
        self._advantages = compiled(generalized_advantages)
        self._policy_loss, self._value_loss = compiled(policy_loss), compiled(value_loss)

    @property
    def finished(self) -> bool:
        return self.steps >= self.settings.max_steps

    @property
    def updated_at(self) -> int:
        return self.steps - self._rollout.transitions

    def act(self, decisions: Decisions) -> Actions:
        return self._explorer.act(decisions)

    def observe(self, step: Step) -> Callable[[], None] | None:
        rollout, was_finished = self._rollout, self.finished
        before = rollout.transitions
        self._explorer.observe(step, rows_seen=self.steps)
        if was_finished:  # it plays on for the sake of other behaviors
            rollout.clear()
            return None
        self.steps += rollout.transitions - before
        return partial(self._learn, step.decisions) if rollout.transitions >= self._ppo.buffer_size else None

    def abandon_episodes(self, last: Step | None) -> None:
        """The games are about to restart. What has been seen is kept, and valued from where each agent stands."""
        if last:
            self._explorer.finish_values(last.decisions)
        self._rollout.abandon()

    def settle(self) -> None:
        pass

    def snapshot(self, with_rollout: bool) -> Tree:
        return {
            "design": self.policy.design.as_data(),
            "steps": self.steps,
            "weights": weights_of(self.policy),
            "optimizer": self._optimizer.snapshot(),
            "signals": {name: signal.snapshot() for name, signal in self.signals.items()},
            "cloning": self._cloning and self._cloning.optimizer.snapshot(),
            "random": self._random.bit_generator.state,
            "rollout": self._rollout.snapshot() if with_rollout else None,
        }

    def restore(self, snapshot: Tree) -> None:
        self.steps = snapshot["steps"]
        set_weights(self.policy, snapshot["weights"])
        self._optimizer.restore(snapshot["optimizer"])
        for name, signal in self.signals.items():
            signal.restore(snapshot["signals"][name])
        if self._cloning and snapshot["cloning"]:
            self._cloning.optimizer.restore(snapshot["cloning"])
        self._random.bit_generator.state = snapshot["random"]

    def restore_rollout(self, snapshot: Tree) -> None:
        """Only for games that go on from exactly where they were."""
        self._rollout.restore(snapshot["rollout"])

    def _learn(self, waiting: Decisions) -> None:
        self._explorer.finish_values(waiting)
        self._update()
        self._rollout.clear()

    def _update(self) -> None:
        ppo, rollout, rows = self._ppo, self._rollout, self._rollout.transition_rows()
        began = self.steps - len(rows)
        rate = scheduled(ppo.learning_rate, 1e-10, ppo.learning_rate_schedule, began / self.settings.max_steps)
        weights, everything = self._weights(began), self._targets(rows)
        sequences = Sequences(rows, rollout.links["following"][: rollout.size], self.policy.design.network.memory)

        minibatches, figures = self._minibatches(sequences), []
        for each in minibatches:
            differentiate = partial(self._differentiate, everything, weights, partial(sequences.packed, each))
            figures.append(self._optimizer.descend(differentiate, len(each), rate, sequences.fewest_rows))
        for signal in self.signals.values():
            self._report(signal.learn(rollout, minibatches))
        if self._cloning:
            self._report(self._cloning.update(began))

        surrogate, value_error, entropy, imitation = np.transpose(figures)
        self._report(self._policy_figures(everything, weights, surrogate) | {"Losses/Value Loss": value_error.mean()})
        self._report({"Policy/Entropy": entropy.mean(), "Policy/Learning Rate": rate, "Policy/Beta": weights.beta})
        if weights.taught:
            self._report({"Losses/Teacher Loss": imitation.mean(), "Policy/Teacher Share": weights.taught})

    def _weights(self, step: int) -> Weights:
        ppo, teacher, progress = self._ppo, self.settings.teacher, step / self.settings.max_steps
        return Weights(
            scheduled(ppo.epsilon, 0.1, ppo.epsilon_schedule, progress),
            ppo.joint_ratio,
            scheduled(ppo.beta, 1e-5, ppo.beta_schedule, progress),
            scheduled(teacher.share, 0.0, "linear", step / teacher.steps if teacher.steps else 0.0) if teacher else 0.0,
        )

    def _minibatches(self, sequences: Sequences) -> list[Array]:
        passes = (sequences.minibatches(self._ppo.batch_size, self._random) for _ in range(self._ppo.num_epoch))
        return [minibatch for each in passes for minibatch in each]

    def _policy_figures(self, everything: Minibatch, weights: Weights, surrogates: Array) -> dict[str, float]:
        return {"Losses/Policy Loss": np.abs(surrogates).mean(), "Policy/Epsilon": weights.epsilon}

    def _targets(self, rows: Array) -> Minibatch:
        """All these rows as one minibatch."""
        rollout = self._rollout
        links, returns, summed = rollout.links[: rollout.size], [], np.zeros(rollout.size, np.float32)
        for index, (name, signal) in enumerate(self.signals.items()):
            values = rollout.values[: rollout.size, index].copy()
            terminal = links["terminal"] & (not signal.outlasts_episodes)
            chains = links["following"], terminal, signal.gamma, self._ppo.lambd, self.settings.time_horizon
            advantages = self._advantages(signal.rewards(rollout) * np.float32(signal.strength), values, *chains)
            summed += advantages
            returns.append(advantages + values)
            self._report({f"Policy/{name.capitalize()} Value Estimate": values[rows].mean()})
        standardised = (summed - summed[rows].mean()) / (summed[rows].std() + np.float32(1e-10))
        allowed = rollout.allowed if rollout.has_masks else rollout.allowed[:0]
        return Minibatch(rows, rollout.chosen, allowed, standardised, np.stack(returns, axis=1))

    def _differentiate(
        self,
        everything: Minibatch,
        weights: Weights,
        share_of: Callable[[slice], tuple[Array, Array | None]],
        part: slice,
        gradients: Gradients,
    ) -> tuple[float, float, float, float]:
        (rows, counts), policy, rollout = share_of(part), self.policy, self._rollout
        batch = Minibatch(rows, *everything[1:])
        outputs, values, backward = policy.trace(rollout.inputs_at(rows), rollout.recall_at(rows, counts))
        imitation, *taught = teacher_loss(policy, rollout, rows, outputs) if weights.taught else (0.0,)
        surrogate, entropy, std_slopes = self._policy_loss(
            outputs, policy.log_std, policy.branches, batch, weights.epsilon, weights.beta, weights.joint_ratio
        )
        for slopes, its_slopes in zip((outputs, std_slopes), taught, strict=False):
            slopes += weights.taught * (its_slopes - slopes)
        value_error = self._value_loss(values, batch, self._ppo.value_weight)
        backward(std_slopes, gradients)
        return surrogate, value_error, entropy, imitation

    def _report(self, figures: Mapping[str, SupportsFloat]) -> None:
        for tag, value in figures.items():
            self.statistics[tag].append(float(value))


class A2C(PPO):
    """One step on each buffer. The ratio is then 1, so PPO's gradient, unclipped, is that of -advantage x log p."""

    def _weights(self, step: int) -> Weights:
        return super()._weights(step)._replace(epsilon=_NO_CLIPPING, joint_ratio=True)

    def _minibatches(self, sequences: Sequences) -> list[Array]:
        return sequences.minibatches(len(sequences.rows), self._random)

    def _policy_figures(self, everything: Minibatch, weights: Weights, surrogates: Array) -> dict[str, float]:
        rows = everything.rows
        return {"Losses/Policy Loss": abs((everything.advantages[rows] * everything.chosen[rows, 1].sum(1)).mean())}

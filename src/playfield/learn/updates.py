"""Learn from one rollout: PPO's passes over it, or A2C's one step."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from playfield.config.schema import BehaviorSettings, PPOSettings
from playfield.formats.archive import Tree
from playfield.kit.compiling import compiled
from playfield.learn.advantages import generalized_advantages
from playfield.learn.cloning import Cloning, GuidedCloning
from playfield.learn.critics import Critic
from playfield.learn.cuda.descent import QueuedDescent
from playfield.learn.cuda.optimizer import QueuedOptimizer
from playfield.learn.losses import Minibatch, Weights, policy_loss, scheduled, value_loss
from playfield.learn.optimizer import Optimizer, optimizer_for
from playfield.learn.peers import Peers
from playfield.learn.plans import UpdatePlan
from playfield.learn.rollout import Rollout
from playfield.learn.sequences import Sequences
from playfield.learn.signals import RewardSignal
from playfield.learn.teaching import teacher_loss
from playfield.nets.layers import Gradients
from playfield.nets.policy import Policy
from playfield.spec.demonstration import Demonstration
from playfield.spec.steps import Array

Figures = dict[str, float]  # by TensorBoard tag
_NO_CLIPPING = 1e9


class ClippedUpdate:
    """It changes nothing but its policy, its own parts and the rollout that it is given, so it can run beside play."""

    def __init__(
        self,
        policy: Policy,
        critic: Critic,
        settings: BehaviorSettings,
        signals: Mapping[str, RewardSignal],
        random: np.random.Generator,
        threads: int,
        cloned: Demonstration | None,
    ) -> None:
        assert isinstance(settings.hyperparameters, PPOSettings)
        self.policy, self.critic, self._settings, self._signals = policy, critic, settings, signals
        self._ppo, self._random = settings.hyperparameters, random
        kind = QueuedOptimizer if policy.device.type == "cuda" else Optimizer
        self._optimizer = optimizer_for(policy, self._ppo, threads, kind=kind)
        self._cloning = cloned and GuidedCloning(Cloning(policy, cloned, self._optimizer.twin()), settings, random)
        self._advantages = compiled(generalized_advantages)
        self._policy_loss, self._value_loss = compiled(policy_loss), compiled(value_loss)
        self._descend = self._descend_compiled
        if isinstance(self._optimizer, QueuedOptimizer):
            self._descend = QueuedDescent(policy, self._optimizer, settings, self._weights(0).joint_ratio).run

    def join(self, peers: Peers, common: np.random.Generator) -> None:
        """Learn from all their rollouts as from one. Each of them draws the same numbers from `common`."""
        self._optimizer.peers = peers
        for signal in self._signals.values():
            signal.join(peers)
        if self._cloning:
            self._cloning.join(peers, common)

    def run(self, rollout: Rollout, began: int) -> Figures:
        """`began` is the step at which the rollout did. The critic must have reviewed it."""
        ppo, rows = self._ppo, rollout.transition_rows()
        rate = scheduled(ppo.learning_rate, 1e-10, ppo.learning_rate_schedule, began / self._settings.max_steps)
        weights, (everything, figures) = self._weights(began), self._targets(rollout, rows)
        sequences = Sequences(rows, rollout.links["following"][: rollout.size], self.policy.design.network.memory)

        minibatches = self._minibatches(sequences)
        history = self._descend(UpdatePlan(rollout, everything, weights, sequences, minibatches, rate))
        surrogate, value_error, entropy, imitation = history.T
        figures |= self._policy_figures(everything, weights, surrogate) | {"Losses/Value Loss": value_error.mean()}
        figures |= {"Policy/Entropy": entropy.mean(), "Policy/Learning Rate": rate, "Policy/Beta": weights.beta}
        if weights.taught:
            figures |= {"Losses/Teacher Loss": imitation.mean(), "Policy/Teacher Share": weights.taught}

        figures |= self.critic.learn(rollout, sequences, everything.returns, rate)
        for signal in self._signals.values():
            figures |= signal.learn(rollout, minibatches)
        if self._cloning:
            figures |= self._cloning.update(began)
        return figures

    def snapshot(self) -> Tree:
        return {
            "optimizer": self._optimizer.snapshot(),
            "signals": {name: signal.snapshot() for name, signal in self._signals.items()},
            "cloning": self._cloning and self._cloning.optimizer.snapshot(),
            **self.critic.snapshot(),
        }

    def restore(self, snapshot: Tree) -> None:
        self.critic.restore(snapshot)
        self._optimizer.restore(snapshot["optimizer"])
        for name, signal in self._signals.items():
            signal.restore(snapshot["signals"][name])
        if self._cloning and snapshot["cloning"]:
            self._cloning.optimizer.restore(snapshot["cloning"])

    def _weights(self, step: int) -> Weights:
        ppo, teacher, progress = self._ppo, self._settings.teacher, step / self._settings.max_steps
        return Weights(
            scheduled(ppo.epsilon, 0.1, ppo.epsilon_schedule, progress),
            ppo.joint_ratio,
            scheduled(ppo.beta, 1e-5, ppo.beta_schedule, progress),
            scheduled(teacher.share, 0.0, "linear", step / teacher.steps if teacher.steps else 0.0) if teacher else 0.0,
        )

    def _minibatches(self, sequences: Sequences) -> list[Array]:
        deal = partial(sequences.minibatches, self._ppo.batch_size)
        if peers := self._optimizer.peers:  # each has its share of every minibatch, in proportion to its rows
            rows, fewest = peers.table([len(sequences.rows), sequences.fewest_rows]).astype(int).T
            size = min(self._ppo.batch_size, rows.sum())
            parts = min(rows.sum() // size, (rows // fewest).min())
            deal = partial(sequences.portions, parts, max(rows[peers.rank] * size // rows.sum(), 1))
        return [minibatch for _ in range(self._ppo.num_epoch) for minibatch in deal(self._random)]

    def _policy_figures(self, everything: Minibatch, weights: Weights, surrogates: Array) -> Figures:
        return {"Losses/Policy Loss": np.abs(surrogates).mean(), "Policy/Epsilon": weights.epsilon}

    def _targets(self, rollout: Rollout, rows: Array) -> tuple[Minibatch, Figures]:
        """All these rows as one minibatch."""
        estimates, following = self.critic.estimate(rollout), rollout.links["following"][: rollout.size]
        returns, summed, figures = [], np.zeros(rollout.size, np.float32), Figures()
        for index, (name, signal) in enumerate(self._signals.items()):
            values = estimates[:, index].copy()
            terminal = self.critic.terminal(rollout, name) & (not signal.outlasts_episodes)
            chains = following, terminal, signal.gamma, self._ppo.lambd, self._settings.time_horizon
            over_values = self._advantages(signal.rewards(rollout) * np.float32(signal.strength), values, *chains)
            summed += self.critic.advantages(over_values, index)
            returns.append(over_values + values)
            figures[f"Policy/{name.capitalize()} Value Estimate"] = values[rows].mean()
        own, peers = summed[rows], self._optimizer.peers
        mean, deviation = peers.mean_and_deviation(own) if peers else (own.mean(), own.std())
        standardised = (summed - mean) / (deviation + np.float32(1e-10))
        allowed = rollout.allowed if rollout.has_masks else rollout.allowed[:0]
        return Minibatch(rows, rollout.chosen, allowed, standardised, np.stack(returns, axis=1)), figures

    def _descend_compiled(self, plan: UpdatePlan) -> Array:
        """Take a step for each minibatch. Returns the means of `_differentiate`'s figures, [minibatches, figures]."""
        rollout, everything, weights, sequences, minibatches, rate = plan
        history = []
        for each in minibatches:
            differentiate = partial(self._differentiate, rollout, everything, weights, partial(sequences.packed, each))
            history.append(self._optimizer.descend(differentiate, len(each), rate, sequences.fewest_rows))
        return np.array(history)

    def _differentiate(
        self,
        rollout: Rollout,
        everything: Minibatch,
        weights: Weights,
        share_of: Callable[[slice], tuple[Array, Array | None]],
        part: slice,
        gradients: Gradients,
    ) -> tuple[float, float, float, float]:
        (rows, counts), policy = share_of(part), self.policy
        batch = Minibatch(rows, *everything[1:])
        outputs, values, backward = policy.trace(rollout.inputs_at(rows), rollout.recall_at(rows, counts))
        imitation, *taught = teacher_loss(policy, rollout, rows, outputs) if weights.taught else (0.0,)
        surrogate, entropy, std_slopes = self._policy_loss(
            outputs, policy.log_std, policy.branches, batch, weights.epsilon, weights.beta, weights.joint_ratio
        )
        for slopes, its_slopes in zip((outputs, std_slopes), taught, strict=False):
            slopes += weights.taught * (its_slopes - slopes)
        value_error = self._value_loss(values, batch, self._ppo.value_weight) if policy.design.signals else 0.0
        backward(std_slopes, gradients)
        return surrogate, value_error, entropy, imitation


class OneStepUpdate(ClippedUpdate):
    """One step on each buffer. The ratio is then 1, so PPO's gradient, unclipped, is that of -advantage x log p."""

    def _weights(self, step: int) -> Weights:
        return super()._weights(step)._replace(epsilon=_NO_CLIPPING, joint_ratio=True)

    def _minibatches(self, sequences: Sequences) -> list[Array]:
        return sequences.minibatches(len(sequences.rows), self._random)

    def _policy_figures(self, everything: Minibatch, weights: Weights, surrogates: Array) -> Figures:
        rows = everything.rows
        return {"Losses/Policy Loss": abs((everything.advantages[rows] * everything.chosen[rows, 1].sum(1)).mean())}

"""SAC's gradient step: the actor, two critics and the temperatures all learn from one sample, under one optimiser."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from playfield.config.schema import SACSettings
from playfield.formats.archive import Tree
from playfield.formats.models import set_weights, weights_fit, weights_of
from playfield.learn.flat import Follower
from playfield.learn.optimizer import Optimizer
from playfield.learn.sac import losses
from playfield.learn.sac.replay import Sample
from playfield.learn.sequences import Sequences
from playfield.learn.signals import RewardSignal
from playfield.nets.action_values import ActionValues
from playfield.nets.layers import Gradients, kernel
from playfield.nets.memory import Recall
from playfield.nets.policy import Inputs, Policy
from playfield.spec.steps import Array

_LOSS_TAGS = ("Losses/Policy Loss", "Policy/Entropy", "Losses/Q1 Loss", "Losses/Q2 Loss")
_Recalls = Sequence[Recall | None]


class Lesson(NamedTuple):
    """A sample, with all that the threads share."""

    sample: Sample
    sequences: Sequences | None
    states: Array  # [sequences, (actor, critics), memory size], from before each; after it once it is learnt
    rewards: Array  # [signals, transitions]
    discounts: Array  # the same
    noise: Array  # [continuous, rows]
    temperatures: Array


class Coach:
    """Q(s, a) learns r + gamma V(s'), where V is by slow copies of the critics, and the actor learns to raise V."""

    def __init__(
        self,
        policy: Policy,
        settings: SACSettings,
        signals: Mapping[str, RewardSignal],
        random: np.random.Generator,
        threads: int,
    ) -> None:
        self._policy, self._tau, self._signals, self._random = policy, settings.tau, signals, random
        design, generator = policy.design, torch.Generator().manual_seed(int(random.integers(2**63)))
        networks = [ActionValues(design, len(signals), generator) for _ in range(4)]
        self.critics, self.targets = networks[:2], networks[2:]
        self.log_temperatures = nn.Parameter(torch.full((1 + len(policy.branches),), math.log(settings.init_entcoef)))
        critics, targets = nn.ModuleList(self.critics), nn.ModuleList(self.targets)
        self._own = nn.ModuleDict({"critics": critics, "targets": targets})
        self._own.register_parameter("log_temperatures", self.log_temperatures)
        self._own.to(policy.device)
        trained = nn.ModuleList([policy, critics, nn.ParameterList([self.log_temperatures])])
        self.optimizer = Optimizer(trained, threads=threads, multiplications=4 * design.multiplications, one_pass=True)
        self._follower = Follower(targets, self.optimizer.weights_in(critics))
        self._tags = [*_LOSS_TAGS, *(f"Policy/{name.capitalize()} Value" for name in signals)]

    @property
    def temperatures(self) -> Array:
        return np.exp(self.log_temperatures.numpy(force=True))

    def update(self, sample: Sample, states: Array, rate: float) -> dict[str, float]:
        """Returns figures by their TensorBoard tag. `states` are the buffer's, and are brought up to date."""
        lesson = self.plan(sample, states)
        fewest = lesson.sequences.fewest_rows if lesson.sequences else 1
        means = self.optimizer.descend(partial(self.differentiate, lesson), sample.transitions, rate, fewest).tolist()
        self._follower.follow(self._tau)
        if lesson.sequences:  # where the next ones start the critics would have no state, and the actor a stale one
            states[sample.places[sample.transitions :]] = lesson.states
        figures, (continuous, *discrete) = dict(zip(self._tags, means, strict=True)), lesson.temperatures.tolist()
        figures["Losses/Value Loss"] = (figures["Losses/Q1 Loss"] + figures["Losses/Q2 Loss"]) / 2
        if self._policy.design.spec.actions.continuous:
            figures["Policy/Continuous Entropy Coeff"] = continuous
        if discrete:
            figures["Policy/Discrete Entropy Coeff"] = sum(discrete) / len(discrete)
        return figures | {"Policy/Learning Rate": rate}

    def plan(self, sample: Sample, states: Array) -> Lesson:
        design, count = self._policy.design, sample.transitions
        rewards, discounts = np.empty((2, len(self._signals), count), np.float32)
        for index, signal in enumerate(self._signals.values()):
            rewards[index], discounts[index] = signal.strength * signal.replayed(sample)[:count], signal.gamma
            if not signal.outlasts_episodes:
                discounts[index, sample.links["terminal"][:count]] = 0
        noise = self._random.standard_normal((design.spec.actions.continuous, sample.size), np.float32)
        sequences, following = None, sample.links["following"]
        if memory := design.network.memory:
            firsts = np.flatnonzero(np.roll(following[:count] >= count, 1))
            sequences, states = Sequences(np.arange(count), following, memory), states[sample.places[firsts]]
        return Lesson(sample, sequences, states, rewards, discounts, noise, self.temperatures)

    def differentiate(self, lesson: Lesson, part: slice, gradients: Gradients) -> list[float]:
        """For a thread's share of the transitions. Returns the sums of the figures."""
        sample, branches = lesson.sample, self._policy.branches
        rows, counts = lesson.sequences.packed(lesson.sequences.rows, part) if lesson.sequences else (part, None)
        inputs, allowed, chosen = sample.inputs_at(rows), sample.allowed[rows], sample.chosen[rows, 0]
        recalls = self._recalls(lesson, rows, counts)

        outputs, actor_backward = self._policy.actor.run(*inputs, recall=recalls[0])
        drawn = self._draw(lesson, rows, outputs)
        codes = [critic.read(inputs, recall) for critic, recall in zip(self.critics, recalls[1:3], strict=True)]
        next_values = self._next_values(lesson, rows, inputs, drawn, recalls)
        targets = lesson.rewards[:, rows] + lesson.discounts[:, rows] * next_values

        continuous, errors = len(drawn.actions), list[float]()
        taken, picks = np.tanh(chosen[:, :continuous]).T, np.ascontiguousarray(chosen[:, continuous:])
        if continuous:
            weights = np.tile(drawn.shares / len(targets), len(targets))
            tried, slopes = self.critics[0].value_with_slopes(codes[0], drawn.actions, weights)
        for critic, code in zip(self.critics, codes, strict=True):
            q, backward = critic.value(code, taken)
            if not continuous and not errors:  # then it has already valued every action
                tried, slopes = q.copy(), np.zeros((0, 0), np.float32)
            errors.append(kernel(losses.critic_loss)(q, picks, branches, np.ascontiguousarray(targets)))
            backward(gradients)

        loss, entropy = kernel(losses.actor_loss)(outputs, drawn, tried, slopes, branches, lesson.temperatures)
        actor_backward(gradients)
        surplus = kernel(losses.surplus_entropies)(drawn, branches, allowed)
        gradients[self.log_temperatures].copy_(torch.from_numpy(surplus))
        return [loss, entropy, *errors, *next_values.sum(1).tolist()]

    def snapshot(self) -> Tree:
        return {"weights": weights_of(self._own), "optimizer": self.optimizer.snapshot()}

    def restore(self, snapshot: Tree) -> None:
        set_weights(self._own, snapshot["weights"])
        self.optimizer.restore(snapshot["optimizer"])

    def start_from(self, snapshot: Tree) -> None:
        """Take the critics and the temperatures, if they are of the same shape."""
        if weights_fit(self._own, snapshot["weights"]):
            set_weights(self._own, snapshot["weights"])

    def _draw(self, lesson: Lesson, rows: Array | slice, outputs: Array) -> losses.Draw:
        noise = np.ascontiguousarray(lesson.noise[:, rows])
        return kernel(losses.draw)(outputs, noise, self._policy.branches, lesson.sample.allowed[rows])

    def _recalls(self, lesson: Lesson, rows: Array | slice, counts: Array | None) -> _Recalls:
        """For the actor, the critics, and their targets, which start from the critics' states."""
        if counts is None:
            return [None] * 5
        states = lesson.states[lesson.sample.sequences_of(rows)[: counts[0]]]
        return [Recall(states[None, :, tower].copy(), counts) for tower in (0, 1, 2, 1, 2)]

    @torch.no_grad()
    def _next_values(
        self,
        lesson: Lesson,
        rows: Array | slice,
        inputs: Inputs,
        drawn: losses.Draw,
        recalls: _Recalls,
    ) -> Array:
        """V of what follows each of these rows, [signals, rows]. The actor and the critics have read them."""
        sample, count = lesson.sample, lesson.sample.transitions
        if isinstance(rows, slice):
            return self._values_after(lesson, slice(count + rows.start, count + rows.stop), [None] * 3)
        following, values = sample.links["following"], np.empty((len(self._signals), sample.size), np.float32)
        values[:, rows] = self._soft_values(lesson, inputs, drawn, recalls[3:])
        # Every network is now at the end of the sequences, a step short of the rows that follow them.
        states = np.concatenate([recall.states for recall in recalls if recall])
        numbers = sample.sequences_of(rows)[: states.shape[1]]
        lesson.states[numbers] = states[:3].swapaxes(0, 1)
        going_on = [Recall.one_step(states[None, network]) for network in (0, 3, 4)]
        values[:, count + numbers] = self._values_after(lesson, count + numbers, going_on)
        return values[:, following[rows]]

    def _values_after(self, lesson: Lesson, rows: Array | slice, recalls: _Recalls) -> Array:
        inputs = lesson.sample.inputs_at(rows)
        outputs, _ = self._policy.actor.run(*inputs, recall=recalls[0])
        return self._soft_values(lesson, inputs, self._draw(lesson, rows, outputs), recalls[1:])

    def _soft_values(self, lesson: Lesson, inputs: Inputs, drawn: losses.Draw, recalls: _Recalls) -> Array:
        twins = zip(self.targets, recalls, strict=True)
        qs = (target.value(target.read(inputs, recall), drawn.actions)[0] for target, recall in twins)
        return kernel(losses.soft_values)(*qs, drawn, lesson.temperatures)

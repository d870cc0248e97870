"""Generative adversarial imitation: reward the steps that a discriminator takes for demonstrated ones."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from playfield.config.schema import GailSettings
from playfield.formats.archive import Tree
from playfield.learn.cloning import examples
from playfield.learn.learned import LearnedSignal
from playfield.learn.signals import Experience
from playfield.nets.discriminator import LATENTS, Discriminator, flattened
from playfield.nets.dynamics import one_hot_choices
from playfield.nets.normalizer import Normalizer
from playfield.nets.policy import Inputs, Policy
from playfield.spec.demonstration import Demonstration
from playfield.spec.steps import Array

_LARGEST_REWARD = -math.log(1e-7)
_LONGEST_AFTERLIFE = 1000  # steps, for a gamma of 1
_INFORMATION_LIMIT, _MULTIPLIER_RATE = 0.5, 5e-4


class Gail(LearnedSignal):
    """The reward is -ln(1 - D), D being the probability that a step was demonstrated.

    That is always positive, so by itself it would pay an agent to put off any ending. Here the step that ends an
    episode earns its reward for ever after, as an absorbing state does (Kostrikov et al., 2019), and the discriminator
    sees which steps those are. Ending as the demonstrator does then pays, and ending otherwise doesn't.
    """

    name = "gail"

    def __init__(
        self,
        settings: GailSettings,
        policy: Policy,
        demonstration: Demonstration,
        random: np.random.Generator,
        threads: int = 1,
    ) -> None:
        super().__init__(settings, policy, random, threads)
        self._settings = settings
        self._demonstration, self._demonstrated_rows = demonstration, np.flatnonzero(demonstration.acted)
        self._normalizer = None
        if settings.network_settings.normalize and policy.design.features and not policy.normalizers:
            # The policy's inputs are all that it gets.
            self._normalizer = Normalizer(policy.design.input_size)
            self._normalizer.update(torch.cat(policy.features(demonstration.observations), 1))
            self._normalizer.to(policy.device)
        others = list(policy.design.others.values())
        width = self._demonstrated(self._demonstrated_rows[:1]).shape[1] - sum(sensor.size for sensor in others)
        generator = self._new_generator()
        self._discriminator = Discriminator(
            width, others, settings.network_settings, settings.use_vail, generator, policy.design.goal_columns
        )
        self._adopt(self._discriminator)
        self._multiplier = 0.0  # of VAIL's limit on information

    def rewards(self, experience: Experience) -> Array:
        rewards = self._judged(experience)
        self._add_up(rewards, experience)
        return self._with_afterlife(rewards, experience)

    def replayed(self, experience: Experience) -> Array:
        return self._with_afterlife(self._judged(experience), experience)

    def _judged(self, experience: Experience) -> Array:
        transitions, rewards = experience.transition_rows(), np.zeros(experience.size, np.float32)

        def judge(part: slice) -> None:
            logits, _ = self._discriminator(self._played(experience, transitions[part]))
            rewards[transitions[part]] = functional.softplus(logits).clamp_(max=_LARGEST_REWARD).numpy(force=True)

        self._infer(judge, len(transitions))
        return rewards

    def _with_afterlife(self, rewards: Array, experience: Experience) -> Array:
        rewards[experience.links["terminal"][: experience.size]] /= max(1 - self.gamma, 1 / _LONGEST_AFTERLIFE)
        return rewards

    def learn(self, experience: Experience, minibatches: Sequence[Array]) -> dict[str, float]:
        settings, device, history = self._settings, self._policy.device, []
        for rows in self._samples(minibatches):
            played = self._played(experience, rows)
            demonstrated = self._demonstrated(self._random.choice(self._demonstrated_rows, len(rows)))
            blend = torch.from_numpy(self._random.random((len(rows), 1), np.float32)).to(device)
            noise = self._random.standard_normal((3, LATENTS * settings.use_vail, len(rows)), np.float32)
            objective = partial(self._losses, played, demonstrated, blend, torch.from_numpy(noise).to(device))
            history.append(self._optimizer.minimize(objective, len(rows), settings.learning_rate))
            if settings.use_vail:
                self._multiplier = max(
                    self._multiplier + _MULTIPLIER_RATE * float(history[-1][-1] - _INFORMATION_LIMIT), 0
                )
        _, loss, on_played, on_demonstrated, penalty, information = np.mean(history, axis=0).tolist()
        figures = {
            "Losses/GAIL Loss": loss,
            "Policy/GAIL Policy Estimate": on_played,
            "Policy/GAIL Expert Estimate": on_demonstrated,
            "Policy/GAIL Grad Mag Loss": penalty,
        }
        if settings.use_vail:
            figures |= {"Policy/GAIL Beta": self._multiplier, "Losses/GAIL KL Loss": information}
        return figures | self.take_earnings()

    def snapshot(self) -> Tree:
        return {**super().snapshot(), "multiplier": self._multiplier}

    def restore(self, snapshot: Tree) -> None:
        super().restore(snapshot)
        self._multiplier = snapshot["multiplier"]

    def _losses(self, played: Tensor, demonstrated: Tensor, blend: Tensor, noise: Tensor, part: slice) -> list[Tensor]:
        played, demonstrated, noise = played[part], demonstrated[part], noise[:, :, part]
        on_played, played_information = self._discriminator(played, noise[0])
        on_demonstrated, demonstrated_information = self._discriminator(demonstrated, noise[1])
        loss = functional.softplus(on_played).mean() + functional.softplus(-on_demonstrated).mean()
        information = (played_information + demonstrated_information) / 2
        penalty = loss.new_zeros(())
        if self._settings.gradient_penalty:
            # Keeps the probability's slope under 1 between the two kinds of step. Pulling it up to 1 as well would lock
            # in whichever way it happened to lean at the start.
            between = played.lerp(demonstrated, blend[part]).requires_grad_()
            probabilities = self._discriminator(between, noise[2])[0].sigmoid()
            (slopes,) = torch.autograd.grad(probabilities.sum(), between, create_graph=True)
            penalty = (
                self._settings.gradient_penalty * ((slopes.square().sum(1) + 1e-12).sqrt() - 1).relu().square().mean()
            )
        total = loss + penalty + self._multiplier * information
        return [total, loss, on_played.sigmoid().mean(), on_demonstrated.sigmoid().mean(), penalty, information]

    def _played(self, experience: Experience, rows: Array) -> Tensor:
        return self._features(
            experience.inputs_at(rows), self._actions(experience, rows), experience.links["terminal"][rows]
        )

    def _demonstrated(self, rows: Array) -> Tensor:
        return self._features(*examples(self._policy, self._demonstration, rows), self._demonstration.terminal[rows])

    def _features(self, inputs: Inputs, actions: Tensor, terminal: Array) -> Tensor:
        """What the discriminator sees of each step, [steps, features]."""
        values, *others = inputs
        parts = [self._normalizer(values.float()) if self._normalizer else values.float()]
        if self._settings.use_actions:
            spec, network = self._policy.design.spec.actions, self._policy.design.network
            scaled = actions[: spec.continuous].T / torch.from_numpy(self._policy.action_range).to(actions.device)
            parts.append(scaled.tanh() if network.squash_actions else scaled.clamp(-1, 1))  # as the game got them
            parts += one_hot_choices(actions, spec)
        parts.append(torch.from_numpy(terminal[:, None]).to(actions.device))
        return torch.cat([*parts, *flattened(others)], 1)

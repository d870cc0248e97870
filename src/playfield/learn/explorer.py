"""The acting half of a trainer: sample from a policy, and keep what happens in a rollout."""

from collections.abc import Sequence

import numpy as np

from playfield.learn.actors import choose_actions, require_finite
from playfield.learn.collector import Actor
from playfield.learn.noise import Noise
from playfield.learn.rollout import Rollout
from playfield.nets.policy import Policy
from playfield.spec.steps import Actions, Array, Decisions, Step

# The normaliser sees every batch at first, and then a random share that keeps its cost small.
WARM_UP_ROWS, _SHARE_NORMALIZED = 4096, 1 / 16


def without_images(observations: Sequence[Array]) -> list[Array]:
    """Copies of what a normaliser reads."""
    return [each.copy() if each.ndim < 4 else each[:0] for each in observations]


class Explorer:
    def __init__(
        self,
        policy: Policy,
        capacity: int,
        random: np.random.Generator,
        threads: int,
        critic_memory: int = 0,
        noise_steps: float = 1.0,
    ) -> None:
        self.noise = Noise(policy.design.spec.actions, random, noise_steps)
        self.policy, self.rollout = policy, Rollout(policy, capacity, critic_memory)
        self.teacher: Actor | None = None
        self._random, self._threads, self._sensors = random, threads, policy.design.spec.sensors
        self.held: list[list[Array]] | None = None  # if set, what the normaliser should see waits here

    def observe(self, step: Step, rows_seen: int) -> None:
        decisions, endings = step
        if endings:
            require_finite(endings, self._sensors)
            self.rollout.add_endings(endings)
        self.rollout.add_decisions(decisions)
        wanted = self.policy.normalizers and (rows_seen < WARM_UP_ROWS or self._random.random() < _SHARE_NORMALIZED)
        if wanted and decisions:
            require_finite(decisions, self._sensors)
            if self.held is None:
                self.policy.update_normalizers(decisions.observations)
            else:
                self.held.append(without_images(decisions.observations))

    def normalize_held(self) -> None:
        """Even if there is nothing, since a peer may have something."""
        assert self.held is not None
        nothing = [np.zeros((0, *sensor.shape), np.float32) for sensor in self._sensors]
        self.policy.update_normalizers([np.concatenate(each) for each in zip(nothing, *self.held, strict=True)])
        self.held.clear()

    def act(self, decisions: Decisions) -> Actions:
        rollout, rows = self.rollout, self.rollout.newest
        inputs, chosen = [column[rows] for column in rollout.inputs], rollout.chosen[rows]
        noise = self.noise.draw(decisions.agents)
        values = choose_actions(self.policy, decisions, noise, self._threads, chosen, rollout.memories, inputs)
        if self.teacher:
            rollout.labels[rows], rollout.links["labelled"][rows] = (
                self.policy.to_parts(self.teacher.act(decisions)),
                True,
            )
        if len(values):
            rollout.values[rows], rollout.links["valued"][rows] = values.T, True
        return self.policy.to_actions(chosen[:, 0])

    def finish_inputs(self, decisions: Decisions) -> None:
        """Fill in the newest rows, whose decisions await an action."""
        require_finite(decisions, self._sensors)
        self.policy.prepare(decisions.observations, [column[self.rollout.newest] for column in self.rollout.inputs])

"""The acting half of a trainer: sample from a policy, and keep what happens in a rollout."""

import numpy as np
import torch

from playfield.kit.threads import map_slices
from playfield.learn.actors import require_finite
from playfield.learn.optimizer import rows_per_thread
from playfield.learn.rollout import Rollout
from playfield.nets.actions import draw_noise
from playfield.nets.policy import Policy
from playfield.spec.steps import Actions, Decisions, Step

# The normaliser sees every batch at first, and then a random share that keeps its cost small.
_WARM_UP_ROWS, _SHARE_NORMALIZED = 4096, 1 / 16
_VALUE_CHUNK = 2048


class Explorer:
    def __init__(self, policy: Policy, capacity: int, random: np.random.Generator, threads: int) -> None:
        self.policy, self.rollout = policy, Rollout(policy, capacity)
        self._random, self._threads = random, threads
        self._rows_per_thread = rows_per_thread(policy.design.weight_count())

    def observe(self, step: Step, rows_seen: int) -> None:
        if step.endings:
            require_finite(step.endings.observations, step.endings.agents, self.policy.design.spec.sensors)
            self.rollout.add_endings(step.endings)
        decisions = step.decisions
        self.rollout.add_decisions(decisions)
        if (
            self.policy.normalizers
            and decisions
            and (rows_seen < _WARM_UP_ROWS or self._random.random() < _SHARE_NORMALIZED)
        ):
            require_finite(decisions.observations, decisions.agents, self.policy.design.spec.sensors)
            self.policy.update_normalizers(decisions.observations)

    def act(self, decisions: Decisions) -> Actions:
        policy, rollout = self.policy, self.rollout
        newest = rollout.newest
        noise = draw_noise(policy.design.spec.actions, len(decisions), self._random).to(policy.device)

        @torch.inference_mode()
        def choose(part: slice) -> None:
            rows = slice(newest.start + part.start, newest.start + part.stop)
            observations = [values[part] for values in decisions.observations]
            inputs = policy.prepare(observations, [column[rows] for column in rollout.inputs])
            distribution, values = policy(inputs, rollout.masks(rows))
            actions = distribution.sample(noise[:, part])
            log_probs = distribution.log_probs(actions.nan_to_num_())
            if not np.isfinite(float(log_probs.sum())):  # far cheaper than looking at every observation
                require_finite(observations, decisions.agents[part], policy.design.spec.sensors)
            rollout.actions[rows], rollout.log_probs[rows] = actions.T, log_probs.T
            if values is not None:
                rollout.values[rows], rollout.links["valued"][rows] = values.T, True

        map_slices(choose, len(decisions), self._threads, self._rows_per_thread)
        return policy.to_actions(rollout.actions[newest].numpy(force=True))

    def finish_values(self, decisions: Decisions) -> None:
        """Have the critic value every row that it hasn't yet, including these decisions that await an action."""
        policy, rollout = self.policy, self.rollout
        require_finite(decisions.observations, decisions.agents, policy.design.spec.sensors)
        policy.prepare(decisions.observations, [column[rollout.newest] for column in rollout.inputs])
        missing = torch.from_numpy(np.flatnonzero(~rollout.links["valued"][: rollout.size])).to(policy.device)

        @torch.inference_mode()
        def estimate(part: slice) -> None:
            for rows in missing[part].split(_VALUE_CHUNK):
                rollout.values[rows] = policy.values([column.index_select(0, rows) for column in rollout.inputs]).T

        map_slices(estimate, len(missing), self._threads, self._rows_per_thread)

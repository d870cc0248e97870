"""POCA's part of an update: the group's rewards and value, and each member's counterfactual baseline."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from playfield.config.schema import PPOSettings
from playfield.formats.archive import Tree
from playfield.formats.models import set_weights, weights_fit, weights_of
from playfield.kit.threads import map_slices
from playfield.learn.critics import Critic
from playfield.learn.links import NONE
from playfield.learn.optimizer import optimizer_for
from playfield.learn.poca.groups import Groups
from playfield.learn.poca.network import GroupNetwork
from playfield.learn.rollout import Rollout
from playfield.learn.sequences import Sequences
from playfield.nets.layers import take_rows
from playfield.nets.memory import Recall
from playfield.nets.policy import Policy
from playfield.spec.steps import Array

_BASELINE_WEIGHT = 0.5


class GroupCritic(Critic):
    """It runs only in updates. With memory, each agent has one state for its values and one for its baselines."""

    _groups: Groups  # of the rollout last reviewed
    _values: Array  # [(values, baselines), rows, signals]

    def __init__(
        self, policy: Policy, settings: PPOSettings, signals: Sequence[str], random: np.random.Generator, threads: int
    ) -> None:
        super().__init__(policy, threads)
        self._settings, self._signals, self._random = settings, list(signals), random
        self.memory_size = 2 * policy.design.memory_size
        generator = torch.Generator().manual_seed(int(random.integers(2**63)))
        self.network = GroupNetwork(policy, len(signals), generator).to(policy.device)
        self._optimizer = optimizer_for(policy, settings, threads, self.network, self.network.hidden_weights())

    def review(self, rollout: Rollout) -> Array:
        """Add the mates' rewards to each transition's `group_reward`. Waiting rows need their lineups to be kept."""
        links, waiting = rollout.links[: rollout.size], rollout.waiting_rows()
        groups = self._groups = Groups(links, rollout.step)
        links["mates_reward"] += groups.mates_rewards
        links["group_reward"] = groups.group_rewards + links["mates_reward"]
        return groups.lineups.take(groups.lineup_of[waiting]).items

    def estimate(self, rollout: Rollout) -> Array:
        following, lineup_of = rollout.links["following"][: rollout.size], self._groups.lineup_of
        acted, design = following != NONE, self._policy.design
        needed = np.union1d(np.flatnonzero(acted), following[acted])
        needed, size = needed[np.argsort(lineup_of[needed], kind="stable")], design.chunk // 2
        self._values = np.zeros((2, rollout.size, len(self._signals)), np.float32)
        for_memory = rollout.inputs[0].new_zeros(2, rollout.size if self.memory_size else 0, self.network.summary_size)

        @torch.no_grad()
        def work(part: slice) -> None:
            for start in range(part.start, part.stop, size):
                chunk = needed[start : min(start + size, part.stop)]
                transitions = chunk[acted[chunk]]  # only these have baselines
                rows = np.concatenate([transitions, chunk[~acted[chunk]]])
                summaries, places = self.network.summarize(rollout, self._groups.lineups, lineup_of[rows], transitions)
                where = np.repeat([0, 1], [len(rows), len(transitions)]), np.concatenate([rows, transitions])
                if self.memory_size:
                    for_memory[where] = take_rows(summaries, places)
                else:
                    self._values[where] = self.network.judge.run(summaries)[0].T[places]

        map_slices(work, len(needed), self._threads, size // 2)
        if self.memory_size:
            self._follow_agents(rollout, for_memory, acted)
        return self._values[0]

    def terminal(self, rollout: Rollout, signal: str) -> Array:
        """Only the environment's reward is shared, so only it goes on paying an agent that has left."""
        return self._groups.terminal if signal == "extrinsic" else super().terminal(rollout, signal)

    def advantages(self, over_values: Array, signal: int) -> Array:
        values, baselines = self._values[:, :, signal]
        return over_values + values - baselines

    def learn(self, rollout: Rollout, sequences: Sequences, returns: Array, rate: float) -> Mapping[str, float]:
        """Its minibatches are as many and as large as the policy's, but keep mates together, to share their work."""
        settings, clusters, history = self._settings, self._groups.clusters(), []
        for _ in range(settings.num_epoch):
            for rows in sequences.clustered(clusters, settings.batch_size, self._random):
                objective = partial(self._losses, rollout, returns, partial(sequences.packed, rows))
                history.append(self._optimizer.minimize(objective, len(rows), rate, sequences.fewest_rows))
        _, value_error, baseline_error = np.mean(history, axis=0).tolist()
        baselines = zip(self._signals, self._values[1, sequences.rows].mean(0).tolist(), strict=True)
        figures = {f"Policy/{name.capitalize()} Baseline Estimate": mean for name, mean in baselines}
        return figures | {"Losses/Value Loss": value_error, "Losses/Baseline Loss": baseline_error}

    def snapshot(self) -> Tree:
        weights, optimizer = weights_of(self.network), self._optimizer.snapshot()
        return {"group_critic": {"signals": self._signals, "weights": weights, "optimizer": optimizer}}

    def restore(self, snapshot: Tree) -> None:
        own = snapshot["group_critic"]
        set_weights(self.network, own["weights"])
        self._optimizer.restore(own["optimizer"])

    def start_from(self, snapshot: Tree) -> None:
        own = snapshot.get("group_critic")
        if own and own["signals"] == self._signals and weights_fit(self.network, own["weights"]):
            set_weights(self.network, own["weights"])

    @torch.no_grad()
    def _follow_agents(self, rollout: Rollout, summaries: Tensor, acted: Array) -> None:
        """Run the memory along each agent's rows, and leave in each the state from before it."""
        following, states = rollout.links["following"], rollout.critic_states
        rows = np.setdiff1d(np.flatnonzero(acted), following[: rollout.size])
        while len(rows):
            recall = Recall.one_step(states[rows].reshape(1, 2 * len(rows), -1))
            judged = self.network.judge.forward(summaries[:, rows].transpose(0, 1).flatten(0, 1), recall=recall)
            self._values[:, rows] = judged.numpy(force=True).reshape(-1, len(rows), 2).T
            after, rows = recall.states.reshape(len(rows), -1)[acted[rows]], following[rows[acted[rows]]]
            states[rows] = after

    def _losses(
        self, rollout: Rollout, returns: Array, share_of: Callable[[slice], tuple[Array, Array | None]], part: slice
    ) -> list[Tensor]:
        (rows, counts), groups, judge = share_of(part), self._groups, self.network.judge
        summaries, places = self.network.summarize(rollout, groups.lineups, groups.lineup_of[rows], rows)
        places = places.reshape(2, -1).T.ravel()  # each row's value, and then its baseline
        if counts is None:
            judged = take_rows(judge.forward(summaries).T, places)
        else:
            states = rollout.critic_states[rows[: counts[0]]].reshape(1, 2 * counts[0], -1)
            judged = judge.forward(take_rows(summaries, places), recall=Recall(states, 2 * counts)).T
        errors = judged.unflatten(0, (-1, 2)) - torch.as_tensor(returns[rows, None], device=judged.device)
        value_error, baseline_error = errors.square().mean(2).sum(0) / (part.stop - part.start)
        loss = self._settings.value_weight * (value_error + _BASELINE_WEIGHT * baseline_error)
        return [loss, value_error, baseline_error]

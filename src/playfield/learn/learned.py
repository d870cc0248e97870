"""What the reward signals that train a network of their own have in common."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from playfield.config.behavior import LearnedSignalSettings
from playfield.formats.archive import Tree
from playfield.formats.models import set_weights, weights_of
from playfield.kit.compiling import compiled
from playfield.kit.threads import map_slices
from playfield.learn.advantages import returns_so_far
from playfield.learn.optimizer import Optimizer
from playfield.learn.peers import Peers
from playfield.learn.signals import Experience, RewardSignal
from playfield.nets.policy import Policy
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Array


class LearnedSignal(RewardSignal):
    """A subclass builds its network from `_new_generator`, and hands it to `_adopt`."""

    name: str

    def __init__(
        self, settings: LearnedSignalSettings, policy: Policy, random: np.random.Generator, threads: int
    ) -> None:
        super().__init__(settings)
        self._batch_size, self._policy, self._random, self._threads = settings.batch_size, policy, random, threads
        self._sums_so_far, self._earnings = compiled(returns_so_far), dict[str, float]()

    def take_earnings(self) -> dict[str, float]:
        """By its TensorBoard tag, the mean total of any episodes that ended in the rows last given to `rewards`."""
        earnings, self._earnings = self._earnings, {}
        return earnings

    def join(self, peers: Peers) -> None:
        self._optimizer.peers = peers
        self._batch_size = self._batch_size and max(peers.share(self._batch_size), 1)
        peers.share_normalizers(self._network)

    def snapshot(self) -> Tree:
        return {"weights": weights_of(self._network), "optimizer": self._optimizer.snapshot()}

    def restore(self, snapshot: Tree) -> None:
        shapes = {name: tuple(values.shape) for name, values in self._network.state_dict().items()}
        if shapes != {name: values.shape for name, values in snapshot["weights"].items()}:
            raise PlayfieldError(
                f"The run's {type(self).__name__.lower()} signal has other network_settings. "
                "Use --initialize-from instead."
            )
        set_weights(self._network, snapshot["weights"])
        self._optimizer.restore(snapshot["optimizer"])

    def _add_up(self, rewards: Array, experience: Experience) -> None:
        links = experience.links[: experience.size]
        so_far = links[f"{self.name}_so_far"][:, 1]
        self._sums_so_far(rewards, links["following"], so_far, 1.0)
        reached = links["following"][experience.transition_rows()]
        totals, tag = so_far[reached[links["final"][reached]]], f"Policy/{self.name.capitalize()} Reward"
        self._earnings = {tag: self.strength * float(totals.mean())} if len(totals) else {}

    def _new_generator(self) -> torch.Generator:
        return torch.Generator().manual_seed(int(self._random.integers(2**63)))

    def _adopt(self, network: nn.Module, trained: nn.Module | None = None, multiplications: int = 0) -> None:
        """Checkpoints keep all of `network`. If only a part of it learns, that is `trained`."""
        self._network = network.to(self._policy.device)
        learner = network if trained is None else trained
        self._optimizer = Optimizer(learner, threads=self._threads, multiplications=multiplications)

    def _infer(self, work: Callable[[slice], None], count: int) -> None:
        """Call `work` on each chunk of `range(count)`, on all threads and without gradients."""

        @torch.inference_mode()
        def share(part: slice) -> None:
            for chunk in self._chunks(part):
                work(chunk)

        map_slices(share, count, self._threads, self._policy.design.chunk // 2)

    def _chunks(self, part: slice) -> Iterator[slice]:
        size = self._policy.design.chunk
        return (slice(start, min(start + size, part.stop)) for start in range(part.start, part.stop, size))

    def _samples(self, minibatches: Sequence[Array]) -> Iterator[Array]:
        """At most `batch_size` random rows of each."""
        maybe_ordered = self._policy.design.network.memory or len(minibatches) == 1  # otherwise they come shuffled
        for rows in minibatches:
            if self._batch_size and len(rows) > self._batch_size and maybe_ordered:
                rows = self._random.permutation(rows)
            yield rows[: self._batch_size]

    def _actions(self, experience: Experience, rows: Array) -> Tensor:
        """As they were sampled, [parts, rows]."""
        return torch.as_tensor(experience.chosen[rows, 0].T, device=self._policy.device)

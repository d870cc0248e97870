"""The workers of a data-parallel run, as one of them sees them. All must make the same calls, in the same order."""

import time
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from playfield.nets.normalizer import Normalizer
from playfield.spec.steps import Array

_PATIENCE = timedelta(minutes=30)  # for a peer that is slow. One that dies closes its sockets


class PeerLostError(Exception):
    pass


def part_of(total: int, rank: int, count: int) -> slice:
    """A worker's even share of `range(total)`."""
    return slice(total * rank // count, total * (rank + 1) // count)


class Peers:
    """They find each other through `store`, a `torch.distributed.Store`. This one listens on `host` alone."""

    def __init__(self, store: Any, rank: int, count: int, host: str) -> None:
        gloo: Any = torch.distributed.ProcessGroupGloo
        options = gloo._Options()
        options._devices, options._timeout = [gloo.create_device(hostname=host)], _PATIENCE
        self.rank, self.count, self._store = rank, count, store
        self._group = gloo(store, rank, count, options)
        self.seconds = 0.0  # spent exchanging, and waiting for slower peers
        self.exchanges, self.bytes = 0, 0  # the size of what was added up or spread

    def share(self, total: int) -> int:
        part = part_of(total, self.rank, self.count)
        return part.stop - part.start

    def add_up(self, values: Tensor) -> None:
        """In place."""
        self._wait([self._group.allreduce([values])], values.nbytes)

    def spread(self, by_owner: Mapping[int, Sequence[Tensor]]) -> None:
        """Overwrite each of these flat tensors with its owner's."""
        packed = {owner: torch.cat(list(parts)) for owner, parts in by_owner.items()}
        works = [self._group.broadcast(values, owner) for owner, values in packed.items()]
        self._wait(works, sum(values.nbytes for values in packed.values()))
        for owner in by_owner.keys() - {self.rank}:
            parts = list(by_owner[owner])
            torch._foreach_copy_(parts, packed[owner].split([len(each) for each in parts]))

    def table(self, values: Sequence[float]) -> Array:
        """Everyone's, [workers, values]."""
        table = np.zeros((self.count, len(values)))
        table[self.rank] = values
        self.add_up(torch.from_numpy(table))
        return table

    def mean_and_deviation(self, values: Array) -> tuple[np.float32, np.float32]:
        """Of everyone's values together."""
        sizes, means, variances = self.table([len(values), values.mean(), values.var()]).T
        mean = np.average(means, weights=sizes)
        return np.float32(mean), np.float32(np.sqrt(np.average(variances + (means - mean) ** 2, weights=sizes)))

    def share_normalizers(self, module: nn.Module) -> None:
        for each in module.modules():
            if isinstance(each, Normalizer):
                each.add_up = self.add_up

    def close(self) -> None:
        """Any peer that waits for this one then knows that it has gone."""
        del self._group

    def _wait(self, works: Sequence[Any], size: int) -> None:
        start = time.perf_counter()
        try:
            for work in works:
                work.wait()
        except RuntimeError as error:
            raise PeerLostError(str(error)) from error
        self.seconds += time.perf_counter() - start
        self.exchanges, self.bytes = self.exchanges + 1, self.bytes + size

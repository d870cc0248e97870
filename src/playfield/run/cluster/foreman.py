"""The Ray actor between a run and its workers. It keeps them alive under Ray Train, and passes messages on unread."""

import asyncio
import os
import tempfile
from collections import defaultdict
from functools import partial
from typing import Any, NamedTuple

_MOST_RESTARTS = 1000  # in a whole run. The run itself gives up on a few in a row
_MOST_MINUTES = 10  # to wait for cores. Ray Train tries for one at a time
_RAY_TRAIN = {
    "RAY_CHDIR_TO_TRIAL_DIR": "0",
    "RAY_TRAIN_METRICS_ENABLED": "0",
    "RAY_TRAIN_ENABLE_PREEMPTION_WATCHER": "0",  # one process fewer; a lost worker is noticed anyway
    "RAY_TRAIN_HEALTH_CHECK_INTERVAL_S": "1",
}


class News(NamedTuple):
    attempt: str  # changes whenever the workers have all been started again
    replies: list[bytes]  # every worker's, in order; or else one worker's error; or none if they are gone for good


class Foreman:
    def __init__(self, count: int, job: bytes) -> None:
        self._count, self._job, self._is_dismissed = count, job, False
        self._replies: defaultdict[str, dict[int, bytes]] = defaultdict(dict)
        self._orders: defaultdict[tuple[str, int], asyncio.Queue[bytes | None]] = defaultdict(asyncio.Queue)
        self._news: asyncio.Queue[News] = asyncio.Queue()
        self._notes: defaultdict[str, asyncio.Future[bytes]] = defaultdict(asyncio.Future)

    async def supervise(self, threads: int) -> None:
        """Until the workers are dismissed."""
        import ray

        try:
            await asyncio.to_thread(_fit, ray.get_runtime_context().current_actor, self._count, threads)
        finally:
            self._news.put_nowait(News("", []))

    async def direct(self, attempt: str, orders: list[bytes]) -> News:
        """Give each worker its order, and wait for what comes of it."""
        for rank, order in enumerate(orders):
            self._orders[attempt, rank].put_nowait(order)
        return await self._news.get()

    async def dismiss(self) -> None:
        self._is_dismissed = True
        for orders in self._orders.values():
            orders.put_nowait(None)

    async def job(self) -> bytes | None:
        return None if self._is_dismissed else self._job

    async def report(self, attempt: str, rank: int, reply: bytes, is_error: bool = False) -> bytes | None:
        """Returns the worker's next order, if there is one."""
        replies = self._replies[attempt]
        replies[rank] = reply
        if is_error or len(replies) == self._count:
            self._news.put_nowait(News(attempt, [reply] if is_error else [replies[each] for each in sorted(replies)]))
            replies.clear()
        return None if self._is_dismissed else await self._orders[attempt, rank].get()

    async def post(self, key: str, note: bytes) -> None:
        self._notes[key].set_result(note)

    async def read(self, key: str) -> bytes:
        return await self._notes[key]


def _fit(foreman: Any, count: int, threads: int) -> None:
    """Without Ray Train's backend for PyTorch, whose TCP store listens on every interface."""
    os.environ.update(_RAY_TRAIN)
    from ray import train
    from ray.train.v2.api.data_parallel_trainer import DataParallelTrainer

    failures = train.FailureConfig(max_failures=_MOST_RESTARTS, controller_failure_limit=_MOST_MINUTES)
    with tempfile.TemporaryDirectory(prefix="playfield-", ignore_cleanup_errors=True) as unused:
        DataParallelTrainer(
            partial(_work, foreman),
            scaling_config=train.ScalingConfig(num_workers=count, resources_per_worker={"CPU": threads}),
            run_config=train.RunConfig(storage_path=unused, failure_config=failures),
        ).fit()


def _work(foreman: Any) -> None:
    from playfield.run.cluster.worker import work  # only workers import PyTorch

    work(foreman)

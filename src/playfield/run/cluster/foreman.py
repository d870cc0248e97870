"""The Ray actor between a run and its workers. It keeps them alive under Ray Train, and passes messages on unread."""

import asyncio
import os
import pickle
import tempfile
from collections import Counter, defaultdict
from functools import partial
from typing import Any, NamedTuple

from playfield.run.cluster.contract import WorkerError

_MOST_FRUITLESS_STARTS = 3  # in a row
_MOST_MINUTES = 10  # to wait for cores. Ray Train tries for one at a time
_RAY_TRAIN = {
    "RAY_CHDIR_TO_TRIAL_DIR": "0",
    "RAY_TRAIN_METRICS_ENABLED": "0",
    "RAY_TRAIN_ENABLE_PREEMPTION_WATCHER": "0",  # one process fewer; a lost worker is noticed anyway
    "RAY_TRAIN_HEALTH_CHECK_INTERVAL_S": "1",
}


class News(NamedTuple):
    attempt: str  # changes whenever the workers have all been started again
    replies: list[bytes]  # every worker's, in order; or else one worker's error


class Foreman:
    def __init__(self, count: int, job: bytes) -> None:
        self._count, self._job, self._is_dismissed = count, job, False
        self._reservation: Any = None  # the workers' placement group
        self._fruitless_starts = Counter[int]()  # of each rank
        self._replies: defaultdict[str, dict[int, bytes]] = defaultdict(dict)
        self._orders: defaultdict[tuple[str, int], asyncio.Queue[bytes | None]] = defaultdict(asyncio.Queue)
        self._news: asyncio.Queue[News] = asyncio.Queue()
        self._notes: defaultdict[str, asyncio.Future[bytes]] = defaultdict(asyncio.Future)

    async def supervise(self, threads: int) -> None:
        """Until the workers are dismissed."""
        import ray

        try:
            await asyncio.to_thread(_fit, ray.get_runtime_context().current_actor, self._count, threads)
        except Exception as error:
            cause = str(error).strip().rpartition("\n")[2]
            self._give_up(f"Ray couldn't start the workers. See whether the cluster still has their cores. ({cause})")

    async def direct(self, attempt: str, orders: list[bytes]) -> News:
        """Give each worker its order, and wait for what comes of it."""
        for rank, order in enumerate(orders):
            self._orders[attempt, rank].put_nowait(order)
        news = await self._news.get()
        if news.attempt == attempt:
            self._fruitless_starts.clear()
        return news

    async def dismiss(self) -> Any:
        """Returns the reservation of their cores, which outlives them if they are killed."""
        self._is_dismissed = True
        for orders in self._orders.values():
            orders.put_nowait(None)
        return self._reservation

    async def is_dismissed(self) -> bool:
        return self._is_dismissed

    async def enrol(self, rank: int, reservation: Any) -> bytes | None:
        """Returns the job, if there still is one."""
        self._reservation = reservation
        self._fruitless_starts[rank] += 1
        if self._fruitless_starts[rank] > _MOST_FRUITLESS_STARTS:
            self._give_up("The workers keep dying. They may be out of memory, or the game may crash its process.")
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

    def _give_up(self, message: str) -> None:
        self._is_dismissed = True
        self._news.put_nowait(News("", [pickle.dumps(WorkerError(message))]))


def _fit(foreman: Any, count: int, threads: int) -> None:
    """Without Ray Train's backend for PyTorch, whose TCP store listens on every interface."""
    os.environ.update(_RAY_TRAIN)
    from ray import train
    from ray.train.v2.api import data_parallel_trainer as api

    # That cleaner is a process that outlives the run, and without a dashboard it never finds out that it may leave.
    api.PlacementGroupCleanerCallback = api.RayTrainCallback
    failures = train.FailureConfig(max_failures=-1, controller_failure_limit=_MOST_MINUTES)
    with tempfile.TemporaryDirectory(prefix="playfield-", ignore_cleanup_errors=True) as unused:
        api.DataParallelTrainer(
            partial(_work, foreman),
            scaling_config=train.ScalingConfig(num_workers=count, resources_per_worker={"CPU": threads}),
            run_config=train.RunConfig(storage_path=unused, failure_config=failures),
        ).fit()


def _work(foreman: Any) -> None:
    import ray.train

    rank = ray.train.get_context().get_world_rank()
    if job := ray.get(foreman.enrol.remote(rank, ray.util.get_current_placement_group())):
        from playfield.run.cluster.worker import work  # only workers import PyTorch

        work(foreman, job)

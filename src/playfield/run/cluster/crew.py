"""A run's hold on its workers: it sends them orders and hears their replies, whichever of them die meanwhile."""

import logging
import pickle
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import ray

from playfield.run.cluster.connecting import Cluster
from playfield.run.cluster.contract import WorkerError
from playfield.run.cluster.foreman import Foreman
from playfield.spec.errors import PlayfieldError

_LISTENING_SECONDS = 0.1  # then the run looks for Ctrl+C
_SLOW_START_SECONDS, _LEAVING_SECONDS = 60, 15


class Crew:
    def __init__(self, foreman: Any) -> None:
        self._foreman, self._attempt = foreman, ""
        self._awaited: Any = foreman.direct.remote("", [])
        self._is_new = True  # the workers have had no order

    def muster(self) -> None:
        """Wait until all have set the job up."""
        warn_at = time.perf_counter() + _SLOW_START_SECONDS
        while self._awaited:
            if time.perf_counter() > warn_at:
                warn_at = float("inf")
                logging.getLogger("playfield").info("Still waiting for the workers. Other jobs may hold their cores.")
            self._listen()

    def ask(self, orders: Callable[[bool], Sequence[object]]) -> list[Any]:
        """Every worker's reply, or none yet. Unless they are at work, each gets one of the `orders`, which is told
        whether they have just begun.
        """
        if not self._awaited:
            sent = [pickle.dumps(order, protocol=5) for order in orders(self._is_new)]
            self._awaited, self._is_new = self._foreman.direct.remote(self._attempt, sent), False
        return self._listen()

    def _listen(self) -> list[Any]:
        try:
            if not ray.wait([self._awaited], timeout=_LISTENING_SECONDS)[0]:
                return []
            (attempt, pickled), self._awaited = ray.get(self._awaited), None
        except ray.exceptions.RayError as error:
            raise WorkerError(f"Lost touch with the workers: {str(error).splitlines()[0]}") from error
        replies = [pickle.loads(each) for each in pickled]
        if isinstance(failure := replies[0], Exception):
            raise WorkerError(*failure.args) if type(failure) is PlayfieldError else failure
        if attempt == self._attempt:
            return replies
        if self._attempt:
            logging.getLogger("playfield").warning("A worker died. All have started again, from the last update.")
        self._attempt, self._is_new = attempt, True
        return []


@contextmanager
def hired(cluster: Cluster, count: int, threads: int, job: object) -> Iterator[Crew]:
    here = {"ray.io/node-id": ray.get_runtime_context().get_node_id()}
    actor = ray.remote(num_cpus=0, max_concurrency=100_000, label_selector=here)(Foreman)
    foreman = actor.remote(count, pickle.dumps(job, protocol=5))
    supervising = foreman.supervise.remote(threads)
    try:
        yield Crew(foreman)
    finally:
        with suppress(ray.exceptions.RayError):
            reservation = ray.get(foreman.dismiss.remote(), timeout=_LEAVING_SECONDS)
            if not cluster.is_local:  # there they must delete their own files
                ray.wait([supervising], timeout=_LEAVING_SECONDS)
            ray.kill(foreman)  # and with it all that it started
            if reservation:
                ray.util.remove_placement_group(reservation)

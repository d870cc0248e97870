"""One job at a time on a thread of its own, for trainers that learn while Unity steps."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor


class Background:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "playfield-update")
        self._job: Future[None] | None = None

    @property
    def has_job(self) -> bool:
        """One that nobody has waited for yet."""
        return self._job is not None

    @property
    def is_busy(self) -> bool:
        return self._job is not None and not self._job.done()

    def start(self, job: Callable[[], None]) -> None:
        self.wait()
        self._job = self._thread.submit(job)

    def wait(self) -> None:
        """Raises whatever the job raised."""
        job, self._job = self._job, None
        if job:
            job.result()

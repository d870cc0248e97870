"""The worker processes, which all open environments share. They last until the last of those is closed."""

import atexit
import os
import pickle
import re
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from playfield.envs.outside.faults import EnvironmentFault

_PATIENCE_SECONDS = 3.0  # for a worker to close its environments
# A program of its own, so the user's script isn't run again. Whatever an environment prints goes to standard error.
_PROGRAM = """
import os, pickle, sys
parent, requests, replies = os.getppid(), open(os.dup(0), "rb"), open(os.dup(1), "wb")
os.dup2(2, 1)
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
sys.path[:] = pickle.load(requests)
from playfield.envs.outside.worker import serve
serve(requests, replies, parent)
"""
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


class Worker:
    """Requests and replies go through its standard streams, so nothing can outlive the two processes."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-u", "-c", _PROGRAM],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ONE_THREAD,
            # A group of its own, so that Ctrl+C reaches only the trainer, which saves first.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        assert self._process.stdin
        assert self._process.stdout
        self._requests, self._replies = self._process.stdin, self._process.stdout
        self.send(sys.path)

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def send(self, request: Any) -> None:
        with suppress(OSError, ValueError):  # if it has gone, `receive` says how
            self._requests.write(pickle.dumps(request, pickle.HIGHEST_PROTOCOL))
            self._requests.flush()

    def receive(self, name: str) -> Any:
        """The reply, which may be an error to raise. `name` is the environment's."""
        last_words = b""
        with suppress(EOFError, OSError, ValueError, pickle.UnpicklingError):
            while (first := self._replies.peek(1)[:1]) not in (pickle.PROTO, b""):  # type: ignore[attr-defined]
                last_words += self._replies.readline()
            if first:
                return pickle.load(self._replies)
        self.stop()
        status = self._process.returncode
        fate = f"was killed ({signal.strsignal(-status)})" if status < 0 else f"exited with status {status}"
        found = re.findall(r'File "(.*)", line (\d+) in (.*)', last_words.decode(errors="replace"))
        frames = [(file, int(line), function.strip()) for file, line, function in reversed(found)]
        return EnvironmentFault(f"A process that played copies of {name} {fate}.", frames)

    def stop(self, patience: float = _PATIENCE_SECONDS) -> None:
        with suppress(OSError):
            self._requests.close()
        try:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(patience)
        finally:
            self._process.kill()
            self._process.wait()
            self._replies.close()


class Crew:
    def __init__(self) -> None:
        self.lock = threading.RLock()  # held from a request to its reply
        self._workers: list[Worker] = []
        self._holders = 0
        atexit.register(self.dismiss)

    def hire(self, count: int) -> list[Worker]:
        """Those that aren't running yet start in the background. Each call needs its `release`."""
        with self.lock:
            self._workers = [worker for worker in self._workers if worker.is_alive]
            self._workers += [Worker() for _ in range(count - len(self._workers))]
            self._holders += 1
            return self._workers[:count]

    def release(self) -> None:
        with self.lock:
            self._holders -= 1
            if not self._holders:
                self.dismiss()

    def dismiss(self) -> None:
        while self._workers:
            self._workers.pop().stop()


crew = Crew()


@contextmanager
def kept_workers() -> Iterator[None]:
    """Any workers go on running between one environment's closing and the next one's opening."""
    crew.hire(0)
    try:
        yield
    finally:
        crew.release()

"""The thread that runs one tab's show in real time, and sends its pictures."""

import json
import logging
import queue
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from playfield.spec.errors import PlayfieldError
from playfield.viewer.panels import encoded
from playfield.viewer.requests import Request
from playfield.viewer.show import Show, Venue

_FRAME_SECONDS = 1 / 60
_MOST_UNSHOWN = 2  # pictures on their way. More would only queue up behind a slow page, and make keys feel late
_LONGEST_JUMP = 0.2  # after a longer hitch the game loses time, rather than play on unseen
_QUALITY = 88

Task = Callable[[], None]


class Projector:
    """`send` takes text for a message, and bytes for a picture: four of length, that much JSON, and a JPEG."""

    def __init__(self, venue: Venue, send: Callable[[str | bytes], None]) -> None:
        self._send, self.show = send, Show(venue, self.tell)
        self._tasks: queue.SimpleQueue[Task | None] = queue.SimpleQueue()
        self._unshown, self._moved_at, self._due = 0, 0.0, 0.0
        # A daemon, so that Ctrl+C needn't wait for a game to compile.
        threading.Thread(target=self._run, name="playfield show", daemon=True).start()

    def tell(self, message: dict[str, Any]) -> None:
        self._send(json.dumps(message))

    def ask(self, request: Request) -> None:
        def handle() -> None:
            self._unshown = max(self._unshown - request.shown, 0)
            self.show.handle(request)

        self.submit(handle)

    def submit(self, task: Task) -> None:
        self._tasks.put(task)

    def stop(self) -> None:
        self._tasks.put(None)

    def _run(self) -> None:
        while self._wait():
            now = time.perf_counter()
            seconds, self._moved_at = min(now - self._moved_at, _LONGEST_JUMP), now
            self._guarded(partial(self._project, seconds), fatal=True)
        self.show.close()

    def _wait(self) -> bool:
        """Do what is asked until a picture is due. Returns whether to go on."""
        while True:
            is_wanted = self.show.staging and (self.show.is_moving or self.show.is_stale)
            # A page that is slow, or out of sight, holds the game up.
            wait = max(self._due - time.perf_counter(), 0) if is_wanted and self._unshown < _MOST_UNSHOWN else None
            try:
                task = self._tasks.get(timeout=wait)
            except queue.Empty:
                return True
            if task is None:
                return False
            self._guarded(task)
            if not is_wanted:
                self._moved_at = time.perf_counter() - _FRAME_SECONDS

    def _project(self, seconds: float) -> None:
        self._due = max(self._due + _FRAME_SECONDS, self._moved_at)
        self.show.advance(seconds)
        about, pixels = self.show.frame()
        header = json.dumps(about).encode()
        self._send(len(header).to_bytes(4, "big") + header + encoded(pixels, "JPEG", quality=_QUALITY))
        self._unshown += 1

    def _guarded(self, task: Task, fatal: bool = False) -> None:
        try:
            task()
        except Exception as error:
            if isinstance(error, PlayfieldError):
                logging.getLogger("playfield").warning(error)
            else:
                logging.getLogger("playfield").exception("The show failed.")
            if fatal:
                self.show.close()
            self.tell({"error": str(error) or type(error).__name__, "stopped": self.show.staging is None})

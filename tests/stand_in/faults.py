"""What goes wrong on purpose."""

import os
import time

FAULTS = {
    "never-connect": "The stand-in never connects, on purpose",
    "stall": "The stand-in hangs on purpose",
    "die": "The stand-in crashes on purpose",
    "nan": "The stand-in sends a NaN observation on purpose",
    "nan-reward": "The stand-in sends a NaN reward on purpose",
    "stop": "The stand-in's Play button was released",
}
CRASH_CODE = 3
_LONGEST_HANG = 600  # seconds


class Fault:
    def __init__(self, options, log):
        self._kind, self._after, self._marker, self._log = options.fault, options.after, options.once, log
        self._parent = os.getppid()

    def at_launch(self):
        if self._kind == "never-connect" and self._claim():
            self._hang()

    def at_step(self, steps):
        """Hangs or crashes, or returns the fault that is the caller's to commit, or None."""
        if self._kind is None or steps < self._after or not (kind := self._claim()):
            return None
        if kind == "stall":
            self._hang()
        if kind == "die":
            os._exit(CRASH_CODE)
        return kind

    def _claim(self):
        kind, self._kind = self._kind, None
        try:
            if self._marker:
                self._marker.touch(exist_ok=False)
        except FileExistsError:
            return None
        self._log.write("fault", fault=kind, message=FAULTS[kind])
        self._log.seal()
        return kind

    def _hang(self):
        """Until killed. Not for ever, so that a failed test leaves no process behind."""
        deadline = time.monotonic() + _LONGEST_HANG
        while os.getppid() == self._parent and time.monotonic() < deadline:
            time.sleep(0.5)
        os._exit(CRASH_CODE)

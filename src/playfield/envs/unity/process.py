"""A running copy of a build, and its log."""

import logging
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import IO

from playfield.spec.errors import PlayfieldError

_TAIL_BYTES, _TAIL_LINES = 8192, 15


class Process:
    def __init__(self, program: Path, arguments: list[str], log: Path) -> None:
        self._log = log
        self._output = tempfile.TemporaryFile()  # noqa: SIM115  (all there is, if it fails before opening its log)
        logging.getLogger("playfield").debug(f"Starting {subprocess.list2cmdline([program, *arguments])}")
        try:
            self._process = subprocess.Popen(
                [program, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=self._output,
                stderr=subprocess.STDOUT,
                # A group of its own, so that Ctrl+C reaches only the trainer, which saves first.
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        except OSError as error:
            self._output.close()
            hint = " Allow it with chmod +x." if isinstance(error, PermissionError) and os.name == "posix" else ""
            raise PlayfieldError(f"Can't start {program}: {error.strerror}.{hint}") from error

    def fate(self) -> str | None:
        """How it ended, if it has."""
        if (status := self._process.poll()) is None:
            return None
        return f"was killed ({signal.strsignal(-status)})" if status < 0 else f"exited with status {status}"

    def last_words(self) -> str:
        """A paragraph to end a message with."""
        with suppress(OSError), self._log.open("rb") as log:
            if tail := _tail(log):
                return f"The end of {self._log}:\n{tail}"
        return f"The end of its output:\n{tail}" if (tail := _tail(self._output)) else "It wrote no log."

    def stop(self, patience: float = 0.0) -> None:
        """Give it this many seconds to leave by itself. Whatever it started goes with it."""
        try:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(patience)
        finally:
            if sys.platform != "win32":
                with suppress(OSError):
                    os.killpg(self._process.pid, signal.SIGKILL)
            self._process.kill()
            self._process.wait()
            self._output.close()


def _tail(file: IO[bytes]) -> str:
    file.seek(max(file.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
    lines = [line for line in file.read().decode(errors="replace").splitlines() if line.strip()]
    return "\n".join(f"  {''.join(filter(str.isprintable, line.expandtabs()))}" for line in lines[-_TAIL_LINES:])

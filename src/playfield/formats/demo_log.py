"""A .demo file that grows by an episode at a time, and is whole after each."""

import os
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO, NamedTuple

from playfield.formats import demo_layout as layout
from playfield.formats.demo_writing import brain_header, meta_slot
from playfield.formats.files import write_file, writing
from playfield.formats.messages import prefixed
from playfield.spec.behavior import BehaviorSpec
from playfield.spec.errors import PlayfieldError


class _Totals(NamedTuple):
    """Up to the end of an episode."""

    size: int
    records: int = 0
    reward: float = 0.0


class DemoLog:
    """Readers stop at the header's count, so that is raised only once an episode is on the disk.

    Whatever is at `path` stays until the first episode replaces it. Any thread may call these methods.
    """

    def __init__(self, path: Path, name: str, spec: BehaviorSpec) -> None:
        self.path, self.name, self.spec = path, name, spec
        self._brain, self._lock = brain_header(name, spec), threading.Lock()
        self._totals = [_Totals(layout.META_SLOT + len(self._brain))]
        self._is_closed = False

    @property
    def episodes(self) -> int:
        return len(self._totals) - 1

    @property
    def records(self) -> int:
        return self._totals[-1].records

    def append(self, records: Sequence[bytes], reward: float) -> None:
        content = b"".join(map(prefixed, records))
        with self._lock, writing(self.path):
            last = self._totals[-1]
            totals = _Totals(last.size + len(content), last.records + len(records), last.reward + reward)
            self._require_room(totals)
            if self.episodes:
                with self.path.open("r+b") as file:
                    _write_at(file, last.size, content)
                    _write_at(file, 0, self._meta(totals, self.episodes + 1))
            else:
                write_file(self.path, self._meta(totals, 1) + self._brain + content)
            self._totals.append(totals)

    def drop_last(self) -> None:
        with self._lock, writing(self.path):
            if not self.episodes or self._is_closed:
                return
            if self.episodes == 1:
                self.path.unlink()
            else:
                with self.path.open("r+b") as file:
                    _write_at(file, 0, self._meta(self._totals[-2], self.episodes - 1))
                    file.truncate(self._totals[-2].size)
            self._totals.pop()

    def close(self) -> None:
        """Wait for a write that is under way, and start no other."""
        with self._lock:
            self._is_closed = True

    def _meta(self, totals: _Totals, episodes: int) -> bytes:
        return meta_slot(self.name, totals.records, episodes, totals.reward / episodes)

    def _require_room(self, totals: _Totals) -> None:
        try:
            if self._is_closed:
                raise ValueError("it is closed")
            if totals.size > layout.MAX_BYTES or totals.records > layout.MAX_RECORDS:
                raise ValueError("it would be too large to read back")
            layout.require_within_limits(self.spec, totals.records, totals.size)
        except ValueError as error:
            raise PlayfieldError(f"Can't add the episode to {self.path}: {error}.") from error


def _write_at(file: BinaryIO, offset: int, content: bytes) -> None:
    file.seek(offset)
    file.write(content)
    file.flush()
    os.fsync(file.fileno())

"""A .demo file that grows by an episode at a time, and is whole after each."""

import itertools
import logging
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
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


class _Episode(NamedTuple):
    content: bytes
    records: int
    reward: float


class DemoLog:
    """Readers stop at the header's count, so that is raised only once an episode is on the disk.

    It changes no file but its own. If the name is taken, or the file is moved or edited, it goes on in a new one.
    Any thread may call these methods.
    """

    def __init__(self, path: Path, name: str, spec: BehaviorSpec, replace: bool = False) -> None:
        """With `replace`, what is at `path` gives way to the first episode, and comes back if none is kept."""
        self.path, self.name, self.spec = path, name, spec
        self._wanted, self._replace, self._aside = path, replace, path.with_name(f".{path.name}.replaced")
        self._brain, self._lock = brain_header(name, spec), threading.Lock()
        self._totals = [_Totals(layout.META_SLOT + len(self._brain))]
        self._unsaved: list[_Episode] = []
        self._stamp: tuple[int, ...] | None = None
        self._has_set_aside = self._is_closed = False

    @property
    def episodes(self) -> int:
        """In the file at `path`."""
        return len(self._totals) - 1

    @property
    def records(self) -> int:
        return self._totals[-1].records

    def append(self, records: Sequence[bytes], reward: float) -> None:
        """An episode that can't be written is tried again with the next, and on closing."""
        with self._lock:
            if not self._is_closed:
                self._unsaved.append(_Episode(b"".join(map(prefixed, records)), len(records), reward))
                self._save()

    def drop_last(self) -> None:
        with self._lock, writing(self.path):
            self._notice_changes()
            if self._is_closed or not (self._unsaved or self.episodes):
                return
            if self._unsaved:
                self._unsaved.pop()
                return
            if self.episodes > 1:
                with self._opened() as file:
                    _write_at(file, 0, self._meta(self._totals[-2], self.episodes - 1))
                    file.truncate(self._totals[-2].size)
            else:
                self._remove_file()
            self._totals.pop()

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            self._save()
            if self._has_set_aside:
                with suppress(OSError):
                    self._aside.unlink()

    def _save(self) -> None:
        self._notice_changes()
        while self._unsaved:
            last, episode = self._totals[-1], self._unsaved[0]
            totals = _Totals(
                last.size + len(episode.content), last.records + episode.records, last.reward + episode.reward
            )
            if self.episodes and not self._has_room(totals):
                del self._totals[1:]
                continue
            with writing(self.path):
                if self.episodes:
                    with self._opened() as file:
                        _write_at(file, last.size, episode.content)
                        _write_at(file, 0, self._meta(totals, self.episodes + 1))
                else:
                    self._start_file(self._meta(totals, 1) + self._brain + episode.content)
            self._totals.append(totals)
            del self._unsaved[0]

    def _start_file(self, content: bytes) -> None:
        wanted = self._wanted
        wanted.parent.mkdir(parents=True, exist_ok=True)
        if self._replace and wanted.exists():
            wanted.replace(self._aside)
            self._has_set_aside = True
        self._replace = False
        numbered = (wanted.with_stem(f"{wanted.stem}-{number}") for number in itertools.count(2))
        self.path = next(filter(_claim, itertools.chain([wanted], numbered)))
        try:
            write_file(self.path, content)
        except PlayfieldError:
            self._remove_file()
            raise
        self._stamp = _stamp_of(self.path)
        if self.path != wanted:
            logging.getLogger("playfield").warning(
                f"{wanted} is taken or full, so the recording goes on in {self.path}."
            )

    def _remove_file(self) -> None:
        self.path.unlink()
        if self._has_set_aside and self.path == self._wanted:
            self._aside.replace(self.path)
            self._replace, self._has_set_aside = True, False

    def _notice_changes(self) -> None:
        if self.episodes and _stamp_of(self.path) != self._stamp:
            logging.getLogger("playfield").warning(
                f"{self.path} was moved or changed. Any more play goes in a new file."
            )
            del self._totals[1:]

    @contextmanager
    def _opened(self) -> Iterator[BinaryIO]:
        try:
            with self.path.open("r+b") as file:
                yield file
        finally:
            self._stamp = _stamp_of(self.path)

    def _meta(self, totals: _Totals, episodes: int) -> bytes:
        return meta_slot(self.name, totals.records, episodes, totals.reward / episodes)

    def _has_room(self, totals: _Totals) -> bool:
        """Whether the file could still be read back."""
        try:
            layout.require_within_limits(self.spec, totals.records, totals.size)
        except ValueError:
            return False
        return totals.size <= layout.MAX_BYTES and totals.records <= layout.MAX_RECORDS


def _claim(path: Path) -> bool:
    try:
        path.touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


def _stamp_of(path: Path) -> tuple[int, ...] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def _write_at(file: BinaryIO, offset: int, content: bytes) -> None:
    file.seek(offset)
    file.write(content)
    file.flush()
    os.fsync(file.fileno())

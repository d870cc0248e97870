"""A sweep's folder: naming, finding and locking it."""

import itertools
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from playfield.formats.files import writing
from playfield.run.folder import RunFolder
from playfield.spec.errors import PlayfieldError


@dataclass(frozen=True)
class SweepFolder:
    path: Path

    @property
    def file(self) -> Path:
        return self.path / "sweep.json"

    @property
    def winner(self) -> Path:
        return self.path / "winner.yaml"

    @contextmanager
    def locked(self) -> Iterator[None]:
        import filelock

        with writing(self.path):
            try:
                lock = filelock.FileLock(self.path / "lock").acquire(blocking=False)
            except filelock.Timeout:
                raise PlayfieldError(f"Another process is running the sweep {self.path}.") from None
        with lock:
            yield


def require_free(results_dir: Path, name: str) -> None:
    if (path := RunFolder.named(results_dir, name).path).exists():
        raise PlayfieldError(f"{path} already exists. Use --resume to continue it, or another --run-id.")


def claim_sweep(results_dir: Path, name: str) -> SweepFolder:
    """A new folder. A taken name becomes name-2, name-3..."""
    paths = (results_dir / (f"{name}-{number}" if number > 1 else name) for number in itertools.count(1))
    with writing(results_dir / name):
        (results_dir / name).parent.mkdir(parents=True, exist_ok=True)
        while True:
            with suppress(FileExistsError):
                (path := next(paths)).mkdir()
                return SweepFolder(path)


def sweeps_in(results_dir: Path) -> list[SweepFolder]:
    """Oldest first."""
    files = (file for depth in ("*", "*/*") for file in results_dir.glob(f"{depth}/sweep.json"))
    return [SweepFolder(file.parent) for file in sorted(files, key=lambda file: file.stat().st_mtime_ns)]


def find_sweep(name: str, results_dir: Path) -> SweepFolder | None:
    """By its folder or its id."""
    folders = map(SweepFolder, (Path(name), results_dir / name) if name else ())
    return next((folder for folder in folders if folder.file.is_file()), None)


def latest_sweep(results_dir: Path, name: str) -> SweepFolder | None:
    """Of those that were given `name`, with a number if it was taken."""
    named = re.compile(rf"{re.escape(name)}(-\d+)?")
    return next((each for each in reversed(sweeps_in(results_dir)) if named.fullmatch(each.path.name)), None)

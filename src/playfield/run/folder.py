"""A run's folder, in ML-Agents' layout, and the rules that keep one run from destroying another."""

import itertools
import json
import logging
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from playfield.formats.files import write_file, writing
from playfield.spec.errors import PlayfieldError, suggest

REPLACED = ".replaced"
_UNSAFE = re.compile(r'[<>:"/\\|?*\x00-\x1f]|^\.|[. ]$')  # on some system, or a way out of the folder
_MAX_NAME = 100


def file_name(name: str) -> str:
    """A behavior's name as it can be used in a path on any system."""
    return _UNSAFE.sub("_", name)[:_MAX_NAME]


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @classmethod
    def named(cls, results_dir: Path, run_id: str) -> RunFolder:
        """`run_id` may have slashes, which group runs in folders."""
        if not all(part and part == file_name(part) for part in run_id.split("/")):
            raise PlayfieldError(
                f"'{run_id}' can't be a run id. Use a plain name of at most {_MAX_NAME} characters, "
                'without <>:"\\|?* or a dot at either end.'
            )
        return cls(results_dir / run_id)

    @property
    def config(self) -> Path:
        return self.path / "configuration.yaml"

    @property
    def checkpoint(self) -> Path:
        return self.path / "checkpoint.safetensors"

    @property
    def logs(self) -> Path:
        return self.path / "run_logs"

    def behavior(self, name: str) -> Path:
        return self.path / file_name(name)

    def model(self, behavior: str, steps: int) -> Path:
        return self.behavior(behavior) / f"{file_name(behavior)}-{steps}.safetensors"

    def best_model(self, behavior: str) -> Path:
        return self.behavior(behavior) / "best.safetensors"

    def generations(self, behavior: str) -> Path:
        return self.behavior(behavior) / "generations.csv"

    def reconstructions(self, behavior: str, image: int = 0) -> Path:
        return self.behavior(behavior) / (f"reconstructions-{image + 1}.png" if image else "reconstructions.png")

    def is_run(self) -> bool:
        return self.logs.is_dir() and not self._released.exists()

    def is_free(self) -> bool:
        is_empty = not self.path.exists() or (self.path.is_dir() and not any(self.path.iterdir()))
        return is_empty or self._released.exists()

    def release(self, replaced: bool) -> None:
        """Give up the name of a run that never began, to the one that it `replaced` if there is one.

        Otherwise its players' logs stay, to say why.
        """
        with writing(self.path):
            if replaced:
                shutil.rmtree(self.path)
                self.aside.rename(self.path)
                logging.getLogger("playfield").info(f"Nothing was trained, so the earlier run is back in {self.path}.")
            else:
                self._released.touch()

    @property
    def aside(self) -> Path:
        return self.path.parent / REPLACED / self.path.name

    @property
    def _released(self) -> Path:
        return self.logs / "never-began"

    def require_run(self) -> None:
        if not self.is_run():
            others = [run.path.name for run in runs_in(self.path.parent)]
            raise PlayfieldError(f"There is no run in {self.path}. {suggest(self.path.name, others) if others else ''}")

    def read_log(self, name: str) -> dict[str, Any]:
        """A JSON file of `run_logs`, or nothing if the run didn't get as far as writing it."""
        path = self.logs / f"{name}.json"
        try:
            content = json.loads(path.read_bytes()) if path.exists() else {}
        except (OSError, ValueError) as error:
            raise PlayfieldError(f"Can't read {path}: {error}.") from error
        if not isinstance(content, dict):
            raise PlayfieldError(f"{path} is damaged.")
        return content

    def write_log(self, name: str, content: dict[str, Any]) -> None:
        write_file(self.logs / f"{name}.json", json.dumps(content, indent=2) + "\n")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be the only process that writes here. The system lifts the lock when a process dies."""
        import filelock

        with writing(self.path):
            self.logs.mkdir(parents=True, exist_ok=True)
            self._released.unlink(missing_ok=True)
            try:
                lock = filelock.FileLock(self.logs / "lock").acquire(blocking=False)
            except filelock.Timeout:
                raise PlayfieldError(f"Another process is training {self.path}. Use another --run-id.") from None
        with lock:
            yield

    def claim(self) -> bool:
        """Make this a new run, unless something is here. Of two processes that try at once, one succeeds."""
        with writing(self.path):
            try:
                if self._released.exists():
                    self._released.unlink()
                    return True
                if self.is_free():
                    self.logs.mkdir(parents=True)
                    return True
            except FileExistsError, FileNotFoundError:
                pass
        return False

    def set_aside(self) -> Path:
        """Make room for a new run. The old one stays under `.replaced` until this name is replaced again."""
        if not self.is_run():
            raise PlayfieldError(f"{self.path} isn't a run, so --force leaves it alone. Use another --run-id.")
        with self.locked():
            pass
        aside = self.aside
        with writing(aside):
            aside.parent.mkdir(exist_ok=True)
            moved = self.path.rename(
                Path(tempfile.mkdtemp(dir=aside.parent)) / aside.name
            )  # may fail, so it goes first
            if aside.exists():
                shutil.rmtree(aside)
            moved.rename(aside)
            moved.parent.rmdir()
        return aside


def claim_folder(folder: RunFolder, named: bool, force: bool) -> RunFolder:
    """A new run's folder. Unless the user `named` it or said to `force` it, a taken name becomes name-2, name-3..."""
    if force and not folder.is_free():
        logging.getLogger("playfield").info(f"Moved the earlier run to {folder.set_aside()}.")
    if folder.claim():
        return folder
    if named or force:
        raise already_exists(folder)
    numbered = (RunFolder(folder.path.with_name(f"{folder.path.name}-{number}")) for number in itertools.count(2))
    return next(run for run in numbered if run.claim())


def already_exists(folder: RunFolder) -> PlayfieldError:
    return PlayfieldError(
        f"{folder.path} already exists. Use --resume to continue it, --force to replace it, or another --run-id."
    )


def latest_run(results_dir: Path, name: str) -> RunFolder:
    """The most recently trained of the runs that were given `name`, with a number if it was taken."""
    for run in reversed(runs_in(results_dir)):
        numbered = run.path.parent == results_dir and re.fullmatch(rf"{re.escape(name)}(-\d+)?", run.path.name)
        if numbered and run.read_log("provenance").get("changes", {}).get("name", name) == name:
            return run
    return RunFolder.named(results_dir, name)


def runs_in(results_dir: Path) -> list[RunFolder]:
    """Oldest first."""
    if not results_dir.is_dir():
        return []
    found = (logs for depth in ("*", "*/*") for logs in results_dir.glob(f"{depth}/run_logs"))
    shown = (logs for logs in found if REPLACED not in logs.relative_to(results_dir).parts)
    folders = (RunFolder(logs.parent) for logs in sorted(shown, key=lambda logs: logs.stat().st_mtime_ns))
    return [folder for folder in folders if folder.is_run()]

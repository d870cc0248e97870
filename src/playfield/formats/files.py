"""Write files so that a crash or a full disk leaves the old one whole."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from playfield.spec.errors import PlayfieldError


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Word a failure to write to `path` for the user."""
    try:
        yield
    except OSError as error:
        raise PlayfieldError(f"Can't write {path}: {error.strerror or error}.") from error


def require_file_path(path: Path) -> None:
    if not path.name or path.is_dir():
        raise PlayfieldError(f"Can't write {path}: it is a folder.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path, and move what is written there over `path` in one step."""
    require_file_path(path)
    temporary = path.with_name(f".{path.name}.partial")
    try:
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            yield temporary
            with temporary.open("r+b") as file:
                os.fsync(file.fileno())  # or a power cut could keep the new name and lose the contents
            _replace(temporary, path)
    finally:
        with suppress(OSError):
            temporary.unlink()


def write_file(path: Path, content: str | bytes) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(content.encode() if isinstance(content, str) else content)


def _replace(source: Path, target: Path) -> None:
    """Windows refuses while anyone has the target open, as a virus scanner does for a moment."""
    for _ in range(20):
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(0.1)
    source.replace(target)

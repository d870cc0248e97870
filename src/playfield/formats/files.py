"""Write files so that a crash or a full disk leaves the old one whole."""

import os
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


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path, and move what is written there over `path` in one step."""
    temporary = path.with_name(f".{path.name}.partial")
    try:
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            yield temporary
            with temporary.open("r+b") as file:
                os.fsync(file.fileno())  # or a power cut could keep the new name and lose the contents
            temporary.replace(path)
    finally:
        with suppress(OSError):
            temporary.unlink()


def write_file(path: Path, content: str | bytes) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(content.encode() if isinstance(content, str) else content)

"""Check where a result will go, before the work of making it."""

import tempfile
from collections.abc import Collection
from pathlib import Path

from playfield.formats.files import require_file_path, writing
from playfield.spec.errors import PlayfieldError, suggest


def check_output_path(path: Path, kind: str, suffixes: Collection[str]) -> None:
    """Raise unless `path` has one of the `suffixes` for this `kind` of result and can be written. Creates nothing."""
    if path.suffix.lower() not in suffixes:
        raise PlayfieldError(
            f"Can't tell what kind of {kind} {path} is from its suffix. {suggest(path.suffix, suffixes)}"
        )
    require_file_path(path)
    with writing(path):
        if path.exists() and not path.is_file():
            raise PlayfieldError(f"Can't write {path}: it isn't an ordinary file.")
        tempfile.TemporaryFile(dir=next(folder for folder in path.absolute().parents if folder.exists())).close()

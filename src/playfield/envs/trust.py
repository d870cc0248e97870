"""The files and modules that this user has named. A config, a run or a model may run these, and no others."""

import hashlib
import logging
import os
from pathlib import Path

FOLDER_VARIABLE = "PLAYFIELD_TRUST_DIR"
_unrecorded: set[str] = set()  # trusted until this process ends, because the folder can't be written


def trust(name: str) -> None:
    if is_trusted(name):
        return
    record = _record(name)
    try:
        record.parent.mkdir(parents=True, exist_ok=True)
        record.write_bytes(os.fsencode(name))
    except OSError as error:
        _unrecorded.add(name)
        logging.getLogger("playfield").warning(
            f"Can't write to {record.parent}: {error.strerror or error}. Later commands will need --env {name}."
        )


def is_trusted(name: str) -> bool:
    return name in _unrecorded or _record(name).exists()


def _record(name: str) -> Path:
    """A file for each, so that processes which start together lose none."""
    import platformdirs

    folder = os.environ.get(FOLDER_VARIABLE) or platformdirs.user_data_path("playfield", appauthor=False) / "trusted"
    return Path(folder, hashlib.sha256(os.fsencode(name)).hexdigest())

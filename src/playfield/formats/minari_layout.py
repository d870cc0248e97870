"""How Minari datasets are named, and where their files are.

A dataset is a folder that holds `data/metadata.json` and the episodes. `minari:ID` is one in Minari's own store.
"""

import os
import re
from pathlib import Path

from playfield.spec.errors import PlayfieldError

PREFIX = "minari:"
DATA, METADATA = "data", "metadata.json"
INSTALL_HINT = 'Minari datasets need an extra. Install it with: pip install "playfield[minari]"'

_ID = re.compile(r"([-\w]{2,}/)*[-\w]+-v\d+", re.ASCII)


def store() -> Path:
    return Path(os.environ.get("MINARI_DATASETS_PATH") or Path.home() / ".minari" / "datasets")


def is_dataset(name: str | os.PathLike[str]) -> bool:
    """Whether the user means a dataset to read, and not .demo files."""
    return os.fspath(name).startswith(PREFIX) or dataset_exists(name)


def dataset_exists(name: str | os.PathLike[str]) -> bool:
    folder = dataset_folder(name)
    return (folder / DATA / METADATA).is_file()


def is_dataset_name(name: str | os.PathLike[str]) -> bool:
    """Whether a new dataset could be called this. Minari opens only those whose name ends in a version."""
    return os.fspath(name).startswith(PREFIX) or bool(_ID.fullmatch(Path(name).name))


def dataset_folder(name: str | os.PathLike[str]) -> Path:
    if not os.fspath(name).startswith(PREFIX):
        return Path(name).parent if Path(name).name == DATA and dataset_exists(Path(name).parent) else Path(name)
    if not _ID.fullmatch(place := Path(os.fspath(name).removeprefix(PREFIX)).as_posix()):
        raise PlayfieldError(f"{name} is not a Minari id. Write one such as {PREFIX}racer/laps-v0.")
    return store() / place


def dataset_id(folder: Path) -> str:
    """What Minari calls the dataset in this folder."""
    folder, root = folder.resolve(), store().resolve()
    return folder.relative_to(root).as_posix() if folder.is_relative_to(root) else folder.name

"""Read a Minari dataset as plain arrays, without running anything that it names.

Minari's own loader makes the dataset's environment when the spaces aren't stored, and allocates whatever a file
declares. Here every array's shape is checked against its space first.
"""

import io
import json
import math
import pkgutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
from gymnasium import spaces
from PIL import Image

from playfield.formats import demo_layout
from playfield.formats.minari_layout import DATA, INSTALL_HINT, METADATA
from playfield.formats.observations import MAX_VALUES
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Array

Place = tuple[str | int, ...]  # an array of an episode: its column, then keys of a Dict and indices of a Tuple
OWN_KEY = "playfield"  # in the metadata

_BACKENDS = {"hdf5": "minari_hdf5", "arrow": "minari_arrow", "parquet": "minari_arrow"}
_MAX_METADATA_BYTES = 256 * demo_layout.MEBIBYTE  # a Box lists both bounds of every pixel
_MASK: Place = ("infos", "action_mask")


class StoredEpisode(Protocol):
    steps: int

    def parts(self, place: Place) -> list[Place]:
        """The array at `place`, or those of the tuple there, if any."""

    def read(self, place: Place, rows: int, shape: tuple[int, ...]) -> Array | Iterator[bytes]:
        """[rows, *shape], or a JPEG for each row. A shape of (-1,) allows any width that a mask could have."""


class Episode(NamedTuple):
    """Observations and actions are nested as their spaces are. Observations and masks have a row more than the rest."""

    observations: Any
    actions: Any
    rewards: Array
    terminated: bool
    truncated: bool
    masks: Array | None


@dataclass(frozen=True)
class Header:
    observation_space: spaces.Space[Any]
    action_space: spaces.Space[Any]
    env_spec: str | None = None  # JSON, which names code. It is passed on, and never followed
    own: str | None = None  # JSON: what Playfield knows and the spaces don't say


class Dataset:
    def __init__(self, folder: Path) -> None:
        from minari.serialization import deserialize_space

        self._data = folder / DATA
        if (self._data / METADATA).stat().st_size > _MAX_METADATA_BYTES:
            raise ValueError(f"its {METADATA} is over {_MAX_METADATA_BYTES // demo_layout.MEBIBYTE} MiB")
        metadata = json.loads((self._data / METADATA).read_bytes())
        self._format, self._count = metadata["data_format"], int(metadata["total_episodes"])
        if self._format not in _BACKENDS:
            raise ValueError(f"its format is {self._format!r}, and Playfield reads {', '.join(_BACKENDS)}")
        if self._count < 1:
            raise ValueError("it has no episodes")
        if "observation_space" not in metadata or "action_space" not in metadata:
            raise ValueError(
                "it doesn't store its spaces, and finding them would run the environment that it names. "
                "If you trust it, have Minari copy it with them: minari.combine_datasets([dataset], NEW_ID)"
            )
        observed, acted = (deserialize_space(metadata[key]) for key in ("observation_space", "action_space"))
        if _size(observed) > MAX_VALUES or _size(acted) > demo_layout.MAX_ACTIONS:
            raise ValueError("its observations or actions are over the limit")
        self.header = Header(observed, acted, metadata.get("env_spec"), metadata.get(OWN_KEY))
        self.file_bytes = sum(path.stat().st_size for path in self._data.rglob("*"))

    def episodes(self, admit: Callable[[int], None], masked: bool) -> Iterator[Episode]:
        """`admit` hears the number of observations so far, before they are read, and raises if it is too many."""
        rows, backend = 0, pkgutil.resolve_name(f"playfield.formats.{_BACKENDS[self._format]}")
        for number, stored in enumerate(backend.episodes(self._data, self._count, self._format)):
            admit(rows := rows + stored.steps + 1)
            try:
                if stored.steps:
                    yield _read_episode(stored, self.header, masked)
            except ValueError as error:
                raise ValueError(f"in episode {number:,}, {error}") from error


@contextmanager
def explained(name: object) -> Iterator[None]:
    """Word for the user whatever a damaged dataset makes Minari, h5py, PyArrow or Pillow raise."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise PlayfieldError(INSTALL_HINT) from error
    except (ValueError, OSError, NotImplementedError, Image.DecompressionBombError) as error:
        raise PlayfieldError(f"Can't read {name}: {str(error).rstrip('.')}.") from error
    except (LookupError, TypeError, AttributeError, AssertionError, ArithmeticError, RuntimeError) as error:
        raise PlayfieldError(f"Can't read {name}: it is damaged ({type(error).__name__}: {error}).") from error


def label(place: Place) -> str:
    return "/".join(map(str, place))


def _size(space: spaces.Space[Any]) -> int:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        return sum(map(_size, space.values() if isinstance(space, spaces.Dict) else space))
    return math.prod(space.shape or ())


def _read_episode(stored: StoredEpisode, header: Header, masked: bool) -> Episode:
    steps = stored.steps
    rewards, terminations, truncations = (
        _numbers(stored, (column,), steps, ()) for column in ("rewards", "terminations", "truncations")
    )
    masks = [_numbers(stored, place, steps + 1, (-1,)) for place in stored.parts(_MASK)] if masked else []
    return Episode(
        _nested(stored, ("observations",), steps + 1, header.observation_space),
        _nested(stored, ("actions",), steps, header.action_space),
        rewards,
        bool(terminations[-1]),
        bool(truncations[-1]),
        np.hstack(masks) if masks else None,
    )


def _nested(stored: StoredEpisode, place: Place, rows: int, space: spaces.Space[Any]) -> Any:
    if isinstance(space, spaces.Dict):
        return {key: _nested(stored, (*place, key), rows, part) for key, part in space.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(_nested(stored, (*place, index), rows, part) for index, part in enumerate(space))
    if space.shape is None or isinstance(space, spaces.Text):  # no network reads it
        return None
    values = _numbers(stored, place, rows, space.shape)
    if isinstance(space, spaces.Box):
        return values.astype(space.dtype, copy=False)
    counts = 2 if isinstance(space, spaces.MultiBinary) else getattr(space, "nvec", getattr(space, "n", 0))
    choices = values.astype(np.int64) - getattr(space, "start", 0)
    if ((choices < 0) | (choices >= counts)).any():
        raise ValueError(f"{label(place)} has a value outside {space}")
    return values.astype(space.dtype, copy=False)


def _numbers(stored: StoredEpisode, place: Place, rows: int, shape: tuple[int, ...]) -> Array:
    values = stored.read(place, rows, shape)
    if not isinstance(values, np.ndarray):
        return np.stack([_decoded(jpeg, shape, place) for jpeg in values])
    if values.dtype.kind == "f" and not (np.abs(values) <= np.finfo(np.float32).max).all():
        raise ValueError(f"{label(place)} has a value that is not finite")
    return values


def _decoded(jpeg: bytes, shape: tuple[int, ...], place: Place) -> Array:
    with Image.open(io.BytesIO(jpeg), formats=["JPEG"]) as image:
        if (image.height, image.width) != shape[:2]:
            raise ValueError(f"{label(place)} has a picture of {image.width} x {image.height}, and not {list(shape)}")
        return np.asarray(image).reshape(shape)

"""The episodes of a Minari dataset in HDF5: a group for each, with an array for each leaf of a space."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from playfield.formats.demo_layout import MAX_ACTIONS, MAX_RECORD_BYTES, MEBIBYTE
from playfield.formats.minari_reading import Place, StoredEpisode, label
from playfield.spec.steps import Array

_MAX_CHUNK_BYTES = 256 * MEBIBYTE  # a chunk is unpacked whole, however little of it is in use
_OWN_FILTERS = {  # for any other, HDF5 would load a plugin
    h5py.h5z.FILTER_DEFLATE,
    h5py.h5z.FILTER_LZF,
    h5py.h5z.FILTER_SHUFFLE,
    h5py.h5z.FILTER_FLETCHER32,
}


def episodes(data: Path, count: int, _format: str) -> Iterator[StoredEpisode]:
    with h5py.File(data / "main_data.hdf5", "r") as file:
        for number in range(count):
            yield _Episode(_child(file, f"episode_{number}"))


class _Episode:
    def __init__(self, group: Any) -> None:
        self._group = group
        self._rewards = self._array(("rewards",))
        self.steps = len(self._rewards)

    def parts(self, place: Place) -> list[Place]:
        try:
            found = self._find(place)
        except _MissingError:
            return []
        return [(*place, index) for index in range(len(found))] if isinstance(found, h5py.Group) else [place]

    def read(self, place: Place, rows: int, shape: tuple[int, ...]) -> Array | Iterator[bytes]:
        array = self._rewards if place == ("rewards",) else self._array(place)
        stored, dtype = array.shape, array.dtype
        if stored[:1] == (rows,):
            width = math.prod(stored[1:])
            if dtype.kind in "fiub" and (width == math.prod(shape) or (shape == (-1,) and width <= MAX_ACTIONS)):
                return array[()].reshape(rows, *shape)
            are_bytes = np.uint8 in (dtype, h5py.check_vlen_dtype(dtype))
            if are_bytes and len(shape) > 1 and len(stored) <= 2 and width <= MAX_RECORD_BYTES:
                return (array[row].tobytes() for row in range(rows))
        raise ValueError(f"{label(place)} is {dtype} {list(stored)}, and should be numbers in {[rows, *shape]}")

    def _find(self, place: Place) -> Any:
        found = self._group
        for key in place:
            for name in [f"_index_{key}"] if isinstance(key, int) else key.split("/"):
                found = _child(found, name)
        return found

    def _array(self, place: Place) -> Any:
        array = self._find(place)
        storage = array.id.get_create_plist()
        if storage.get_external_count() or storage.get_layout() == h5py.h5d.VIRTUAL:
            raise ValueError(f"{label(place)} is kept in another file")
        if any(storage.get_filter(index)[0] not in _OWN_FILTERS for index in range(storage.get_nfilters())):
            raise ValueError(f"{label(place)} is compressed in a way that needs a plugin")
        chunk = storage.get_chunk() if storage.get_layout() == h5py.h5d.CHUNKED else ()
        if math.prod(chunk) * array.dtype.itemsize > _MAX_CHUNK_BYTES:
            raise ValueError(f"{label(place)} has chunks of over {_MAX_CHUNK_BYTES // MEBIBYTE} MiB")
        return array


class _MissingError(ValueError):
    pass


def _child(group: Any, name: str) -> Any:
    """Any link but a hard one could lead to another of the user's files."""
    links = group.id.links
    if not links.exists(name.encode()):
        raise _MissingError(f"{name} is missing")
    if links.get_info(name.encode()).type != h5py.h5l.TYPE_HARD:
        raise ValueError(f"{name} is a link to somewhere else")
    return group[name]

"""The episodes of a Minari dataset in Arrow or Parquet: a folder for each, with a row for each observation."""

import math
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.dataset
import pyarrow.fs

from playfield.formats.demo_layout import MAX_ACTIONS
from playfield.formats.minari_reading import Place, StoredEpisode, label
from playfield.spec.steps import Array


def episodes(data: Path, count: int, file_format: str) -> Iterator[StoredEpisode]:
    for number in range(count):
        if not (files := [str(path) for path in sorted((data.resolve() / str(number)).glob(f"*.{file_format}"))]):
            raise ValueError(f"episode {number:,} is missing")
        yield _Episode(pyarrow.dataset.dataset(files, format=file_format, filesystem=pyarrow.fs.LocalFileSystem()))


class _Episode:
    def __init__(self, stored: Any) -> None:
        self._stored = stored
        self.steps = stored.count_rows() - 1  # the last row has only an observation
        if self.steps < 0:
            raise ValueError("an episode has no observations")

    def parts(self, place: Place) -> list[Place]:
        if (kind := self._type(place)) is None:
            return []
        return [(*place, index) for index in range(kind.num_fields)] if pa.types.is_struct(kind) else [place]

    def read(self, place: Place, rows: int, shape: tuple[int, ...]) -> Array | Iterator[bytes]:
        if (kind := self._type(place)) is None:
            raise ValueError(f"{label(place)} is missing")
        if pa.types.is_binary(kind) and len(shape) > 1:
            return (each.as_py() for each in self._values(place)[:rows])
        is_list = pa.types.is_fixed_size_list(kind)
        width, number = (kind.list_size, kind.value_type) if is_list else (1, kind)
        is_number = pa.types.is_floating(number) or pa.types.is_integer(number) or pa.types.is_boolean(number)
        if not is_number or not (width == math.prod(shape) or (shape == (-1,) and width <= MAX_ACTIONS)):
            raise ValueError(f"{label(place)} is {kind}, and should be numbers in {[rows, *shape]}")
        values = self._values(place)[:rows]
        return (values.flatten() if is_list else values).to_numpy(zero_copy_only=False).reshape(rows, *shape)

    @cached_property
    def _row_type(self) -> Any:
        return pa.struct(self._stored.schema)

    def _type(self, place: Place) -> Any:
        kind = self._row_type
        for key in place:
            if not pa.types.is_struct(kind) or (index := kind.get_field_index(str(key))) < 0:
                return None
            kind = kind.field(index).type
        return kind

    def _values(self, place: Place) -> Any:
        """Only this leaf, whose type has been checked."""
        leaf = pyarrow.dataset.field(*map(str, place))
        return self._stored.to_table(columns={"leaf": leaf}, use_threads=False)["leaf"].combine_chunks()

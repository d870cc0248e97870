"""Arrays and records that behave in plain Python as they do in compiled code.

NumPy keeps arithmetic in a field's own small type, and its records have no attributes. Numba widens each number as it
is read, as these do by giving Python's. Only uint64 stays NumPy's, since random numbers need it to wrap.
"""

import math
from typing import Any

import numpy as np

from playfield.spec.errors import suggest


class PlainRecord:
    __slots__ = ("_record",)
    _record: Any

    def __init__(self, record: Any) -> None:
        object.__setattr__(self, "_record", record)

    def __getattr__(self, name: str) -> Any:
        return plain(self._record[self._field(name)])

    def __setattr__(self, name: str, value: Any) -> None:
        self._record[name] = _stored(value, self._record.dtype[self._field(name)].base)

    __getitem__, __setitem__ = __getattr__, __setattr__

    def __dir__(self) -> list[str]:
        return list(self._record.dtype.names)

    def __repr__(self) -> str:
        return f"Record({', '.join(f'{name}={self._record[name]!s}' for name in self._record.dtype.names)})"

    def _field(self, name: str) -> str:
        if name not in self._record.dtype.fields:
            raise AttributeError(f"There is no field '{name}'. {suggest(name, self._record.dtype.names)}")
        return name


class PlainArray(np.ndarray[Any, Any]):
    def __getitem__(self, index: Any) -> Any:
        return plain(super().__getitem__(index))

    def __setitem__(self, index: Any, value: Any) -> None:
        super().__setitem__(index, _stored(value, self.dtype))

    def __iter__(self) -> Any:
        return (self[index] for index in range(len(self)))

    def __getattr__(self, name: str) -> Any:
        if name not in (self.dtype.names or ()):
            raise AttributeError(f"An array has no '{name}'.")
        return self[name]

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return plain(np.asarray(array)[()])  # a sum is a number, not an array of no dimensions

    def __repr__(self) -> str:
        return repr(np.asarray(self))

    def __str__(self) -> str:
        return str(np.asarray(self))


def plain(value: Any) -> Any:
    """A view of `value` for uncompiled code."""
    if isinstance(value, np.void):
        return PlainRecord(value)
    if isinstance(value, np.generic):
        return value if isinstance(value, np.uint64) else value.item()
    if isinstance(value, np.ndarray):
        return value.view(PlainArray)
    return mapped(plain, value) if isinstance(value, tuple) else value


def raw(value: Any) -> Any:
    """The inverse of `plain`, for arrays and records."""
    if isinstance(value, PlainRecord):
        return value._record
    if isinstance(value, PlainArray):
        return np.asarray(value)
    return mapped(raw, value) if isinstance(value, tuple) else value


def mapped(function: Any, items: tuple[Any, ...]) -> Any:
    """A tuple of the same kind, named or not."""
    return getattr(items, "_make", tuple)(map(function, items))


def _stored(value: Any, kind: np.dtype[Any]) -> Any:
    if kind.kind in "iu" and isinstance(value, int | float) and math.isfinite(value):
        return np.array(int(value) % 2**64, np.uint64).astype(kind)  # NumPy refuses what compiled code wraps
    return raw(value)

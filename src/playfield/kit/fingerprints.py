"""A hash of all that Numba would build into a function's machine code: what it calls, and every constant.

Numba's own cache watches only the file that defines a function, so it would run stale code after an edit to a helper
or a constant.
"""

import enum
import hashlib
import sys
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from playfield.kit.mistakes import is_users

_LIBRARIES = {"numpy", "numba", *sys.stdlib_module_names}  # Numba has its own versions of what it supports in these


def fingerprint(function: FunctionType, options: Any, *, with_lines: bool = False) -> str:
    """`with_lines` is for code whose errors cite lines, so that it must change when they move."""
    reached: list[FunctionType] = []
    description = list(_describe(function, reached))
    if with_lines:
        codes = [each.__code__ for each in reached if is_users(each)]
        description += [(Path(code.co_filename).name, code.co_firstlineno, code.co_linetable) for code in codes]
    return hashlib.sha256(repr((options, description)).encode()).hexdigest()[:16]


def users_functions(function: Any) -> list[FunctionType]:
    """Those of the user's that it reaches."""
    reached: list[FunctionType] = []
    list(_describe(function, reached))
    return list(filter(is_users, reached))


def constants_in(function: Any) -> dict[str, list[Any]]:
    """A description of each global, other than a function, in the user's code that `function` reaches."""
    return {
        name: list(_describe(value, [], names_in(each.__code__)))
        for each in users_functions(function)
        for name in names_in(each.__code__) & each.__globals__.keys()
        if not is_plain_function(value := each.__globals__[name])
    }


def is_plain_function(value: Any) -> bool:
    """Whether `value` is a function that Numba doesn't already know."""
    return isinstance(value, FunctionType) and _is_ours(value.__module__) and not hasattr(value, "is_lowered")


def is_namespace(value: Any) -> bool:
    """Whether `value` is a module or a class that Numba doesn't know, and serves only to look up names in."""
    if isinstance(value, type):
        return _is_ours(value.__module__) and not issubclass(value, tuple | enum.Enum | BaseException)
    return isinstance(value, ModuleType) and _is_ours(value.__name__)


def members(namespace: Any, names: frozenset[str]) -> list[tuple[str, Any]]:
    return [(name, getattr(namespace, name)) for name in sorted(names) if hasattr(namespace, name)]


def names_in(code: CodeType) -> frozenset[str]:
    """The globals and attributes that it may look up."""
    return frozenset(code.co_names).union(*(names_in(each) for each in code.co_consts if isinstance(each, CodeType)))


def tuple_layouts(value: Any) -> Iterator[Any]:
    """What Numba's name for the type of `value` leaves out: which named tuples it holds, with their fields in order."""
    if isinstance(value, tuple):
        yield type(value).__module__, type(value).__qualname__, getattr(value, "_fields", None)
        for item in value:
            yield from tuple_layouts(item)


def _is_ours(module: str | None) -> bool:
    return (module or "").partition(".")[0] not in _LIBRARIES


def _describe(value: Any, reached: list[FunctionType], names: frozenset[str] = frozenset()) -> Iterator[Any]:
    """Appends the functions it meets to `reached`. `names` are those that the calling code may look up on `value`."""
    if is_plain_function(value):
        if value in reached:
            yield reached.index(value)
            return
        reached.append(value)
        names = names_in(value.__code__)
        used = [(name, value.__globals__[name]) for name in sorted(names & value.__globals__.keys())]
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        yield from _describe((value.__code__, value.__defaults__, used, cells), reached, names)
        for default in (value.__kwdefaults__ or {}).items():
            yield from _describe(default, reached)
    elif is_namespace(value):
        for name, member in members(value, names):
            yield from _describe((name, member), reached, names - {name})
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names, value.co_varnames
        yield from _describe(value.co_consts, reached)
    elif isinstance(value, tuple | list):
        yield len(value)
        if hasattr(value, "_fields") and is_users(type(value)):
            yield value._fields
        for item in value:
            yield from _describe(item, reached, names)
    elif isinstance(value, frozenset):
        yield sorted(map(repr, value))
    elif isinstance(value, np.ndarray | np.void):
        yield str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).hexdigest()
    elif isinstance(value, int | float | complex | str | bytes | slice | enum.Enum | np.generic | np.dtype | None):
        yield repr(value)
    elif hasattr(value, "py_func"):  # already decorated with `numba.njit`
        yield from _describe(value.py_func, reached)
    elif is_plain_function(wrapped := getattr(value, "__wrapped__", None)):  # or with `numba.vectorize`
        yield from _describe(wrapped, reached)
    else:
        yield getattr(value, "__name__", type(value).__name__), getattr(value, "_fields", None)
        if isinstance(value, type) and is_users(value) and _is_ours(value.__module__):
            yield value.__module__, repr(getattr(value, "__members__", None))  # an enum's

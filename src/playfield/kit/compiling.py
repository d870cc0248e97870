"""Compile plain Python with Numba, and cache the result under a hash of all the code it reaches.

Numba's own cache watches only the file that defines a function, so it would run stale code after an edit to a helper
or a constant. Numba names its cache files after the function, so a copy named after the hash gets files of its own.
"""

import hashlib
import sys
from collections.abc import Callable, Iterator
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import types
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])

# Fast arithmetic, less the flags that assume there are no NaNs or infinities: those must stay detectable.
_FAST_MATH = ("nsz", "arcp", "contract", "afn", "reassoc")
_OPTIONS: dict[str, Any] = {"fastmath": set(_FAST_MATH), "error_model": "numpy"}
_HELPER_OPTIONS = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_LIBRARIES = {"numpy", "numba", *sys.stdlib_module_names}  # Numba has its own versions of what it supports in these
_compiled: dict[str, Any] = {}


def compiled(function: Function, **bindings: Callable[..., Any]) -> Function:
    """`function` as machine code that releases the GIL. The functions it calls need no decorator.

    `bindings` replace global names in it, which is how one batch loop serves every game.
    """
    source = cast(FunctionType, function)
    bound = FunctionType(source.__code__, source.__globals__ | bindings, None, source.__defaults__, source.__closure__)
    description = repr((_FAST_MATH, list(_describe(bound, []))))
    name = f"{source.__name__}_{hashlib.sha256(description.encode()).hexdigest()[:16]}"
    if name not in _compiled:
        _compiled[name] = _decorate(bound, {}, name, cache=True, nogil=True)
    return _compiled[name]


def copy_values(source: Any, target: Any) -> None:
    """For compiled code. Numba's slice assignment is several times slower than this, which becomes vector moves."""
    for i in range(len(source)):
        target[i] = source[i]


class Undispatched:
    """A compiled function whose arguments always have the same types. Numba's look at them takes longer than a step."""

    def __init__(self, function: Any) -> None:
        self._function = function
        self._machine_code: Callable[..., Any] | None = None

    def __call__(self, *arguments: Any) -> Any:
        if self._machine_code is None:
            self._machine_code = self._function.compile(tuple(map(numba.typeof, arguments)))
        return self._machine_code(*arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        return Undispatched, (self._function,)  # machine code can't be pickled


def _decorate(function: FunctionType, done: dict[FunctionType, Any], name: str, **options: bool) -> Any:
    """A compiled copy of `function` that calls compiled copies of what it calls.

    Copies, because Numba would go on using its first version of a helper after a constant had changed.
    """
    names, scope = frozenset(_names(function.__code__)), dict(function.__globals__)
    cells = tuple(CellType(cell.cell_contents) for cell in function.__closure__ or ())
    copy = FunctionType(function.__code__, scope, None, function.__defaults__, cells)
    copy.__qualname__ = name
    done[function] = numba.njit(copy, **_OPTIONS, **options)

    def convert(value: Any, names: frozenset[str]) -> Any:
        if _is_ours(value, FunctionType):
            return done.get(value) or _decorate(value, done, f"{value.__name__}_{name[-16:]}", **_HELPER_OPTIONS)
        if _is_ours(value, ModuleType):
            module = ModuleType(value.__name__)
            vars(module).update({key: convert(vars(value)[key], names - {key}) for key in names & vars(value).keys()})
            return module
        return value

    scope.update({key: convert(scope[key], names) for key in sorted(names & scope.keys())})
    for cell in cells:
        cell.cell_contents = convert(cell.cell_contents, names)
    return done[function]


def _is_ours(value: Any, kind: type) -> bool:
    """Whether `value` is a function or a module that Numba doesn't already know."""
    home = getattr(value, "__name__" if kind is ModuleType else "__module__", None) or ""
    return isinstance(value, kind) and home.partition(".")[0] not in _LIBRARIES


def _describe(value: Any, reached: list[FunctionType], names: frozenset[str] = frozenset()) -> Iterator[Any]:
    """Everything about `value` that Numba would build into machine code. Appends the functions it meets to `reached`.

    `names` are the attributes that the calling code may look up on a module.
    """
    if _is_ours(value, FunctionType):
        if value in reached:
            yield reached.index(value)
            return
        reached.append(value)
        names = frozenset(_names(value.__code__))
        used = [(name, value.__globals__[name]) for name in sorted(names & value.__globals__.keys())]
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        yield from _describe((value.__code__, value.__defaults__, used, cells), reached, names)
    elif _is_ours(value, ModuleType):
        for name in sorted(names & vars(value).keys()):
            yield from _describe((name, getattr(value, name)), reached, names - {name})
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names, value.co_varnames
        yield from _describe(value.co_consts, reached)
    elif isinstance(value, tuple | list):
        yield len(value)
        for item in value:
            yield from _describe(item, reached, names)
    elif isinstance(value, frozenset):
        yield sorted(map(repr, value))
    elif isinstance(value, np.ndarray):
        yield str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).hexdigest()
    elif isinstance(value, int | float | complex | str | bytes | np.generic | np.dtype | None):
        yield repr(value)
    elif hasattr(value, "py_func"):  # already decorated with `numba.njit`
        yield from _describe(value.py_func, reached)
    else:
        yield getattr(value, "__name__", type(value).__name__), getattr(value, "_fields", None)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


@intrinsic  # type: ignore[untyped-decorator]
def borrowed(typing_context: Any, value_type: Any) -> Any:
    """In compiled code, `value` with reference counting off for its arrays. The caller must keep them alive.

    Otherwise every call that is handed a tuple of arrays pays two atomic operations for each of them.
    """

    def borrow(context: Any, builder: Any, kind: Any, value: Any) -> Any:
        if isinstance(kind, types.containers.BaseTuple):
            items = [borrow(context, builder, item, builder.extract_value(value, i)) for i, item in enumerate(kind)]
            return context.make_tuple(builder, kind, items)
        if isinstance(kind, types.Array):
            array = context.make_array(kind)(context, builder, value)
            array.meminfo = array.meminfo.type(None)
            return array._getvalue()
        context.nrt.incref(builder, kind, value)
        return value

    return value_type(value_type), lambda context, builder, _, arguments: borrow(
        context, builder, value_type, arguments[0]
    )

"""Compile plain Python with Numba, and cache the result under a hash of all the code it reaches."""

import contextlib
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CellType, FunctionType, ModuleType
from typing import Any, cast

import numba
from numba.core import types
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import lower_builtin, type_callable

from playfield.kit import caching, guards
from playfield.kit.fingerprints import fingerprint, is_namespace, is_plain_function, members, names_in, tuple_layouts
from playfield.kit.mistakes import is_users

# Fast arithmetic, less the flags that assume there are no NaNs or infinities: those must stay detectable.
_FAST_MATH = ("nsz", "arcp", "contract", "afn", "reassoc")
_OPTIONS: dict[str, Any] = {"fastmath": set(_FAST_MATH), "error_model": "numpy"}
_HELPER_OPTIONS = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_GUARD_OPTIONS = {"boundscheck": True, "pipeline_class": guards.GuardingCompiler}
_compiled: dict[str, Any] = {}
_debuggers = 0  # not a context variable, since the viewer plays in threads of its own


def compiled[Function: Callable[..., Any]](function: Function, **bindings: Callable[..., Any]) -> Function:
    """`function` as machine code that releases the GIL. The functions it calls need no decorator.

    `bindings` replace global names in it, which is how one batch loop serves every game.
    """
    whole = bound(function, bindings)
    name = f"{whole.__name__}_{fingerprint(whole, _FAST_MATH)}"
    if name not in _compiled:
        dispatcher = _Copier(name, guarding=False).copy(whole, False, nogil=True)
        caching.cache_beside_source(dispatcher)
        _compiled[name] = dispatcher
    return _compiled[name]


def guarded[Function: Callable[..., Any]](
    function: Function, arguments: tuple[Any, ...], **bindings: Callable[..., Any]
) -> Function:
    """As `compiled`, for such `arguments` only, and with `kit.guards` in all that a user's function reaches."""
    whole, signature = bound(function, bindings), tuple(map(numba.typeof, arguments))
    options = _FAST_MATH, str(signature), list(tuple_layouts(arguments)), Path(guards.__file__).read_bytes()
    name = f"{_file_name(whole)}_{fingerprint(whole, options, with_lines=True)}"
    roles = {each: key.removesuffix("_game") for key, value in bindings.items() for each in with_wrapped(value)}
    with global_compiler_lock, guards.explaining():  # each thread of a batch's first step comes here
        if name not in _compiled:
            dispatcher = _Copier(name, guarding=True, roles=roles).copy(whole, is_users(function), nogil=True)
            caching.cache_with_users_games(dispatcher)
            _compiled[name] = dispatcher, dispatcher.compile(signature)
    return _compiled[name][1]


def bound(function: Callable[..., Any], bindings: dict[str, Any]) -> FunctionType:
    """A copy of `function` in which these global names have other values."""
    source = getattr(function, "py_func", function)
    copy = FunctionType(source.__code__, source.__globals__ | bindings, None, source.__defaults__, source.__closure__)
    copy.__kwdefaults__ = source.__kwdefaults__
    return copy


def with_wrapped(function: Any) -> list[Any]:
    """`function`, and the game's if it is a closure of the kit's round one."""
    function = getattr(function, "py_func", function)
    cells = () if is_users(function) else function.__closure__ or ()
    return [function, *(cell.cell_contents for cell in cells if callable(cell.cell_contents))]


@contextlib.contextmanager
def uncompiled() -> Iterator[None]:
    """Games that are opened inside run as plain Python, on one thread, so `breakpoint()` and debuggers work in them.

    That is a thousand times slower. Networks and the rasteriser stay compiled.
    """
    global _debuggers
    _debuggers += 1
    try:
        yield
    finally:
        _debuggers -= 1


def is_debugging() -> bool:
    """Whether the program is inside `uncompiled`."""
    return _debuggers > 0


def copy_values(source: Any, target: Any) -> None:
    """For compiled code. Numba's slice assignment is several times slower than this, which becomes vector moves."""
    for i in range(len(source)):
        target[i] = source[i]


class _Copier:
    """Makes compiled copies of functions, which call compiled copies of what they call.

    Copies, because Numba would go on using its first version of a helper after a constant had changed.
    """

    def __init__(self, name: str, guarding: bool, roles: dict[Any, str] | None = None) -> None:
        self._name, self._guarding, self._roles = name, guarding, roles or {}
        self._done: dict[tuple[FunctionType, bool], Any] = {}

    def copy(self, function: FunctionType, guard: bool, **options: bool) -> Any:
        names, scope = names_in(function.__code__), dict(function.__globals__)
        if guard or is_users(function):
            scope["__name__"] = __name__  # cached code imports its module, and a game's may be gone or renamed
        cells = tuple(CellType(cell.cell_contents) for cell in function.__closure__ or ())
        copy = FunctionType(function.__code__, scope, None, function.__defaults__, cells)
        copy.__kwdefaults__ = function.__kwdefaults__
        copy.__qualname__ = f"{function.__name__}_{self._name[-16:]}" if self._done else self._name
        if guard:
            vars(copy).update(original=function, role=self._roles.get(function))
        self._done[function, guard] = numba.njit(copy, **_OPTIONS, **options, **(_GUARD_OPTIONS if guard else {}))
        scope.update({key: self._convert(scope[key], names, guard) for key in sorted(names & scope.keys())})
        for cell in cells:
            cell.cell_contents = self._convert(cell.cell_contents, names, guard)
        return self._done[function, guard]

    def _convert(self, value: Any, names: frozenset[str], guard: bool) -> Any:
        if is_plain_function(plain := getattr(value, "py_func", value)):
            guard = guard or (self._guarding and is_users(plain))
            return self._done.get((plain, guard)) or self.copy(plain, guard, **_HELPER_OPTIONS)
        if is_namespace(value):
            module = ModuleType(value.__name__)
            vars(module).update({key: self._convert(each, names - {key}, guard) for key, each in members(value, names)})
            return module
        return value


def _file_name(function: FunctionType) -> str:
    return re.sub(r"\W", "", function.__name__, flags=re.ASCII)


def borrowed[Value](value: Value) -> Value:
    """In compiled code, `value` with reference counting off for its arrays. The caller must keep them alive.

    Otherwise every call that is handed a tuple of arrays pays two atomic operations for each of them.
    """
    return value


def _borrow(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, types.containers.BaseTuple):
        items = [_borrow(context, builder, item, builder.extract_value(value, i)) for i, item in enumerate(kind)]
        return context.make_tuple(builder, kind, items)
    if isinstance(kind, types.Array):
        array = context.make_array(kind)(context, builder, value)
        array.meminfo = array.meminfo.type(None)
        return array._getvalue()
    context.nrt.incref(builder, kind, value)
    return value


cast(Any, borrowed).is_lowered = True
type_callable(borrowed)(lambda context: lambda value: value)
lower_builtin(borrowed, types.Any)(
    lambda context, builder, signature, arguments: _borrow(context, builder, signature.args[0], arguments[0])
)

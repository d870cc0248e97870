"""Errors that point at a line of a user's game. Nothing here imports Numba."""

import contextlib
import functools
import linecache
import sys
import sysconfig
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FrameType
from typing import Any

from playfield.spec.errors import PlayfieldError, suggest

_PACKAGE = Path(__file__).parents[1]
_INSTALLED = [Path(sysconfig.get_path(place)) for place in ("stdlib", "purelib", "platlib")]
_NUMERICS = {"numba", "numpy", "pydantic"}
_KIT = ("game", "random", "scene", "geometry", "rays", "solids", "vectors")
_ALIASES = {"math": "import math", "np": "import numpy as np"}

Place = tuple[str, int]  # a file and a line


class GameError(PlayfieldError):
    """A mistake in a game. Its message begins with the file and the line, if there is one."""


class _Found(BaseException):
    """Stops a traced run."""


def is_users(thing: Any) -> bool:
    """Whether a function or a class comes from outside Playfield."""
    return not (getattr(thing, "__module__", None) or "").startswith("playfield.")


def place_of(function: Any) -> Place | None:
    """The line of its `def`, below any decorators."""
    if not (code := getattr(getattr(function, "py_func", function), "__code__", None)):
        return None
    line = code.co_firstlineno
    while _source((code.co_filename, line)).startswith("@"):
        line += 1
    return code.co_filename, line


def mistake(place: Place | None, problem: str) -> GameError:
    if place is None:
        return GameError(problem)
    path, source = Path(place[0]), _source(place)
    shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
    return GameError(f"{shown}, line {place[1]}: {problem}" + (f"\n    {source}" if source else ""))


def users_line(error: BaseException) -> Place | None:
    """The last line of the user's that ran before `error`. An installed game's serves if there is no other."""
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        return error.filename, error.lineno
    frames = traceback.walk_tb(error.__traceback__)
    outside = [(frame.f_code.co_filename, line) for frame, line in frames if _is_users_frame(frame)]
    own = [place for place in outside if not any(map(Path(place[0]).is_relative_to, _INSTALLED))]
    return own[-1] if own else outside[0] if outside else None


def first_line_that(happened: Callable[[], Any], run: Callable[[], Any]) -> Place | None:
    """The line of the user's, in plain Python, after which `happened()` is first true, or that raises before then."""
    last: Place | None = None

    def trace(frame: FrameType, event: str, _: Any) -> Any:
        nonlocal last
        if event == "call":
            return trace if _is_users_frame(frame) else None
        if last and happened():
            raise _Found
        caller = frame.f_back if event == "return" else frame  # whose line goes on
        if event != "exception" and caller and _is_users_frame(caller):
            last = caller.f_code.co_filename, caller.f_lineno
        return trace

    earlier = sys.gettrace()
    sys.settrace(trace)
    try:
        run()
    except _Found:
        return last
    except (ArithmeticError, ValueError) as error:  # where compiled code makes an infinity or NaN
        return users_line(error)
    finally:
        sys.settrace(earlier)
    return None


def explain(error: BaseException, place: Place | None) -> GameError:
    """An exception of Python's as one line, with a hint where there is one."""
    words = error.msg if isinstance(error, SyntaxError) else str(error).strip()
    problem = words if isinstance(error, PlayfieldError) else f"{type(error).__name__}: {words}".removesuffix(": ")
    return mistake(place, f"{problem.removesuffix('.')}. {_hint(error)}".strip())


@contextlib.contextmanager
def blaming() -> Iterator[None]:
    """Turn an exception that passes through a user's code into a `GameError`."""
    try:
        yield
    except GameError:
        raise
    except Exception as error:
        place, last = users_line(error), traceback.extract_tb(error.__traceback__)[-1]
        if place is None or (isinstance(error, PlayfieldError) and place == (last.filename, last.lineno)):
            raise  # it is ours, or the game's own message for its players
        raise explain(error, place) from error


def how_to_define(name: str, known: Any) -> str:
    """A sentence about an undefined name: the import that it lacks, or the nearest of the `known` ones, or nothing."""
    if name in _ALIASES:
        return f"Add: {_ALIASES[name]}"
    for module in (f"playfield.kit.{each}" for each in _KIT):
        if name in getattr(sys.modules.get(module), "__dict__", ()):
            home = getattr(getattr(sys.modules[module], name), "__module__", module)
            return f"Add: from {home if home.startswith('playfield.') else module} import {name}"
    return nearest(name, known)


def nearest(word: str, choices: Any) -> str:
    """`suggest`, where there are too many choices to list."""
    hint = suggest(word, [each for each in choices if not each.startswith("__")])
    return hint if hint.endswith("?") else ""


def _hint(error: BaseException) -> str:
    if isinstance(error, NameError) and error.name:
        frame = [each for each, _ in traceback.walk_tb(error.__traceback__)][-1]
        return how_to_define(error.name, [*frame.f_locals, *frame.f_globals])
    if isinstance(error, AttributeError) and error.name:
        return nearest(error.name, dir(error.obj))
    if isinstance(error, ModuleNotFoundError):
        return "Install it, or put it beside the game's file."
    if isinstance(error, ImportError) and error.name in sys.modules and "cannot import name '" in error.msg:
        return nearest(error.msg.split("'")[1], dir(sys.modules[error.name]))
    return ""


def _is_users_frame(frame: FrameType) -> bool:
    is_generated = str(frame.f_globals.get("__name__")).startswith("namedtuple_")
    return not (is_generated or _is_plumbing(frame.f_code.co_filename))


@functools.cache
def _is_plumbing(file_name: str) -> bool:
    file = Path(file_name)
    is_standard = file.is_relative_to(_INSTALLED[0]) and "site-packages" not in file.parts
    is_numeric = any(file.is_relative_to(place / name) for place in _INSTALLED for name in _NUMERICS)
    return is_standard or is_numeric or file.is_relative_to(_PACKAGE) or file.name.startswith("<frozen")


def _source(place: Place) -> str:
    linecache.checkcache(place[0])
    return linecache.getline(*place).strip()

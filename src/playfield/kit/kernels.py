"""How a game's code runs: compiled as it is if it is built in, with guards if it is a user's, or as plain Python."""

import contextlib
import io
from bdb import BdbQuit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np

from playfield.kit.compiling import bound, compiled, guarded, is_debugging, with_wrapped
from playfield.kit.fingerprints import users_functions
from playfield.kit.mistakes import GameError, explain, is_users, users_line
from playfield.kit.plain import mapped, plain, raw


class Kernel:
    """`function`, with `bindings` in place of those global names, for arguments that always have the same types.

    Numba's look at them would take longer than a step. Bindings whose names end in `_game` are the game's, and the
    others stay compiled when it isn't.
    """

    def __init__(self, function: Callable[..., Any], **bindings: Callable[..., Any]) -> None:
        self._function, self._bindings = function, bindings
        self.is_plain = is_debugging()
        self.is_guarded = any(is_users(own) for each in (function, *bindings.values()) for own in with_wrapped(each))
        self.machine_code: Callable[..., Any] | None = None
        self._plain_code: Callable[..., Any] | None = None

    def __call__(self, *arguments: Any) -> Any:
        if self.is_plain:
            return self.interpret(*arguments)
        if self.machine_code is None:
            self.machine_code = self._compile(arguments)
        try:
            return self.machine_code(*arguments)
        except Exception as error:
            if not self.is_guarded:
                raise
            raise self._explain(error, arguments) from error

    def interpret(self, *arguments: Any) -> Any:
        """Run it as plain Python, whose exceptions are left for a debugger to see."""
        if self._plain_code is None:
            others = {name: _adapted(each) for name, each in self._bindings.items() if not name.endswith("_game")}
            self._plain_code = bound(self._function, self._bindings | others) if self._bindings else self._function
        try:
            with np.errstate(over="ignore"):  # random numbers overflow on purpose
                return self._plain_code(*plain(arguments))
        except BdbQuit:
            raise KeyboardInterrupt from None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"machine_code": None, "_plain_code": None}  # which can't be pickled

    def _compile(self, arguments: tuple[Any, ...]) -> Callable[..., Any]:
        if self.is_guarded:
            return guarded(self._function, arguments, **self._bindings)
        dispatcher: Any = compiled(self._function, **self._bindings)
        return dispatcher.compile(tuple(map(numba.typeof, arguments)))

    def _explain(self, error: Exception, arguments: tuple[Any, ...]) -> GameError:
        """Compiled code tells only the line that raised. If that is a library's, Python may show who called it."""
        if place := users_line(error):
            # The cached code may have been compiled when the game was in another folder.
            files = [each.__code__.co_filename for each in users_functions(bound(self._function, self._bindings))]
            namesakes = [file for file in files if Path(file).name == Path(place[0]).name]
            return explain(error, place if place[0] in files or not namesakes else (namesakes[0], place[1]))
        try:
            with contextlib.redirect_stdout(io.StringIO()):
                self.interpret(*_copied(arguments))
        except Exception as again:
            if isinstance(error, type(again)) and (place := users_line(again)):
                return explain(again, place)
        return GameError(f"The game failed. {explain(error, None)} Add --no-compile to see where.")


def _adapted(function: Callable[..., Any]) -> Callable[..., Any]:
    dispatcher = compiled(function)
    return lambda *arguments: dispatcher(*raw(arguments))


def _copied(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.void):
        return value.copy()
    return mapped(_copied, value) if isinstance(value, tuple) else value

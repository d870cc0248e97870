"""Where machine code is kept between runs.

Numba chooses the folder: `NUMBA_CACHE_DIR`, else beside the source, else the user's cache folder. It names its files
after the function, so a copy that is named after its fingerprint gets files of its own.
"""

import contextlib
import functools
import logging
import os
from pathlib import Path
from types import FunctionType
from typing import Any

from numba.core.caching import FunctionCache

KEPT = 200  # of users' compiled functions, the most recently used: each edit leaves one more

_log = logging.getLogger(__name__)


def cache_beside_source(dispatcher: Any) -> None:
    try:
        dispatcher.enable_caching()
    except RuntimeError:  # it found no folder to write in, or the function has no file
        if Path(dispatcher.py_func.__code__.co_filename).exists():
            _warn_of_no_cache()


def cache_with_users_games(dispatcher: Any) -> None:
    """In one folder for all, since a game may have no file, and old versions must be found to be deleted."""
    anchor = FunctionType(_anchor.__code__, {})
    anchor.__qualname__ = dispatcher.py_func.__qualname__
    try:
        dispatcher._cache = _UsersCache(anchor)
    except RuntimeError:
        _warn_of_no_cache()


def _anchor() -> None:
    """Tells Numba that the code is this file's."""


@functools.cache
def _warn_of_no_cache() -> None:
    _log.warning("Compiled code can't be saved, so each run compiles it again. Set NUMBA_CACHE_DIR to a folder for it.")


class _UsersCache(FunctionCache):  # type: ignore[misc]
    def _index_key(self, signature: Any, codegen: Any) -> Any:
        """The processor alone. The name covers the types, which as objects don't outlive a reloaded game."""
        return codegen.magic_tuple()

    def load_overload(self, signature: Any, context: Any) -> Any:
        with contextlib.suppress(OSError):
            for index in Path(self.cache_path).glob(f"caching.{self._py_func.__qualname__}-*.nbi"):
                os.utime(index)
        try:
            return super().load_overload(signature, context)
        except AttributeError, ImportError:  # it names a class of the game's, whose module another has replaced
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        super().save_overload(signature, result)
        with contextlib.suppress(OSError):  # another process may be doing the same
            indexes = sorted(Path(self.cache_path).glob("caching.*.nbi"), key=lambda index: index.stat().st_mtime)
            for index in indexes[:-KEPT]:
                for file in index.parent.glob(f"{index.stem}.*"):
                    file.unlink()

"""Import a user's file, with the modules beside it, so that it disturbs no other import and edits always count."""

import hashlib
import importlib
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import NamedTuple, NoReturn

from playfield.kit.mistakes import blaming
from playfield.spec.errors import PlayfieldError

MODULE = "playfield_game"  # whatever the file is called, since that may be `random.py` or `my game.py`
_NEVER_BESIDE = {"playfield", "numpy", "numba", "__main__", *sys.stdlib_module_names}


class Imported(NamedTuple):
    module: ModuleType
    digests: dict[Path, str | None]  # of the file, and of those beside it that it imported


_imported: dict[Path, Imported] = {}
_under_way: list[Path] = []
_lock = threading.RLock()  # each of the viewer's tabs has a thread


def import_file(path: Path) -> Imported:
    """It is run again only if it has changed, or any file beside it that it imports."""
    with _lock:
        known = _imported.get(path)
        if not known or any(digest_of(file) != digest for file, digest in known.digests.items()):
            _imported[path] = import_afresh(path)
        return _imported[path]


def require_no_import() -> None:
    """A script that trains its own game would otherwise train again whenever that game is opened."""
    with _lock:
        if _under_way:
            raise PlayfieldError(
                f"{_under_way[-1]} calls Playfield whenever its game is opened. "
                'Put those lines under `if __name__ == "__main__":`.'
            )


def digest_of(file: Path) -> str | None:
    try:
        return hashlib.sha256(file.read_bytes().replace(b"\r\n", b"\n")).hexdigest()[:16]
    except OSError:
        return None


def import_afresh(path: Path) -> Imported:
    module, digests = ModuleType(MODULE), {path: digest_of(path)}
    module.__file__ = str(path)
    try:
        source, beside = path.read_bytes(), _Beside(path)
    except OSError as error:
        raise PlayfieldError(f"Can't read {error.filename}: {error.strerror or error}.") from error
    with _lock, _importing(path, beside), blaming():
        sys.modules[MODULE] = module
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))
        files = [Path(file) for each in beside.modules().values() if (file := getattr(each, "__file__", None))]
    return Imported(module, digests | {file: digest_of(file) for file in files})


class _FromSource(SourceFileLoader):
    def path_stats(self, path: str) -> NoReturn:
        """Without them no .pyc is used. One would miss an edit of the same length within the same second."""
        raise OSError


class _Beside:
    """Finds the modules in a file's folder. On `sys.path`, a `random.py` there would hide the standard library's."""

    def __init__(self, path: Path) -> None:
        self._folder = path.parent
        code = (each for each in path.parent.iterdir() if each.suffix == ".py" or any(each.glob("*.py")))
        self._names = {each.stem for each in code} - {path.stem} - _NEVER_BESIDE

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if name.partition(".")[0] not in self._names:
            return None
        spec = PathFinder.find_spec(name, path or [str(self._folder)])
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _FromSource(name, spec.loader.path)
        return spec

    def modules(self) -> dict[str, ModuleType]:
        return {name: module for name, module in list(sys.modules.items()) if name.partition(".")[0] in self._names}


@contextmanager
def _importing(path: Path, beside: _Beside) -> Iterator[None]:
    """Modules of the same names, such as another game's, are out of the way meanwhile."""
    hidden = {name: sys.modules.pop(name) for name in beside.modules()}
    importlib.invalidate_caches()
    sys.meta_path.insert(0, beside)
    _under_way.append(path)
    try:
        yield
    finally:
        _under_way.pop()
        sys.meta_path.remove(beside)
        sys.modules.update(hidden)

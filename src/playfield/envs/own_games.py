"""A user's own games, by name: `PATH.py`, `PATH.py:Class`, or `class:Name` for a class that has no file."""

import inspect
import os
import re
import sys
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING, NamedTuple

from playfield.envs.game_files import MODULE, digest_of, import_file, require_no_import
from playfield.envs.trust import is_trusted, trust
from playfield.spec.errors import PlayfieldError, suggest

if TYPE_CHECKING:
    from playfield.kit.game import Game

CLASS_PREFIX = "class:"
_FILE = re.compile(r"([^\0]+\.py)(?::(\w+))?", re.IGNORECASE)
_given: dict[str, type[Game]] = {}  # from Python, in this process


class GameFile(NamedTuple):
    path: str
    chosen: str | None  # the class, if the file has several

    def __str__(self) -> str:
        return f"{self.path}:{self.chosen}" if self.chosen else self.path

    @property
    def base_name(self) -> str:
        return PureWindowsPath(self.path).name  # which splits at either system's separator

    @property
    def exists(self) -> bool:
        return Path(self.path).is_file()

    def resolved(self, folder: Path = Path()) -> GameFile:
        """Another system's absolute path stays as it is."""
        is_foreign = PureWindowsPath(self.path).is_absolute() and not Path(self.path).is_absolute()
        path = os.path.expanduser(self.path)  # noqa: PTH111  (`Path.expanduser` raises on an unknown user)
        return self if is_foreign else self._replace(path=os.path.realpath(folder / path))


def file_of(name: str) -> GameFile | None:
    match = _FILE.fullmatch(name)
    return GameFile(*match.groups()) if match else None


def name_file(file: GameFile) -> str:
    """The user has named it, so it is trusted from now on."""
    require_no_import()
    if not (found := file.resolved()).exists:
        others = [each.name for each in Path(found.path).parent.glob("*.py")]
        hint = suggest(file.base_name, others)
        raise PlayfieldError(f"There is no game at {file.path}. {hint if hint.endswith('?') else ''}".strip())
    trust(found.path)
    return str(found)


def name_class(game: type[Game]) -> str:
    """By its file, if another process could open it from there."""
    require_no_import()
    module = sys.modules.get(game.__module__)
    path = getattr(module, "__file__", None) or ""
    is_in_file = getattr(module, game.__name__, None) is game and not getattr(module, "__package__", None)
    if is_in_file and (file := file_of(f"{path}:{game.__name__}")) and file.exists:
        name = name_file(file)
    else:
        name = CLASS_PREFIX + game.__name__
    _given[name] = game
    return name


def own_class(name: str) -> type[Game]:
    require_openable(name, "The config")
    if name in _given:
        return _given[name]
    file = file_of(name)
    assert file
    return _choose(vars(import_file(Path(file.resolved().path)).module), file)


def require_openable(name: str, source: object) -> None:
    """`source`, such as a model, names a game. Opening that runs its code, which only the user may ask for."""
    if name in _given:
        return
    if not (file := file_of(name)):
        title = name.removeprefix(CLASS_PREFIX)
        raise PlayfieldError(
            f"{source} names the class {title}, which was given from Python and has no file. "
            f"Pass env={title} again, or save the class in a file and add --env FILE.py."
        )
    found = file.resolved()
    if not found.exists:
        here = file._replace(path=file.base_name)
        fix = f"If {here.path} here is that game, add --env {here}." if here.exists else "Add --env with its new path."
        raise PlayfieldError(f"{source} names the game {file.path}, which has moved or is on another computer. {fix}")
    if not is_trusted(found.path):
        raise PlayfieldError(f"{source} names {file.path}, which is code. If you trust it, add {env_flag(found)}.")


def env_flag(name: object) -> str:
    """With quotes that every shell understands, if it needs them."""
    return f'--env "{name}"' if " " in str(name) else f"--env {name}"


def stands_for(name: str, stored: str) -> bool:
    """Whether an own game that the user names is the `stored` one: its copy, or what became of it."""
    new, old = file_of(name), file_of(stored)
    if not (new and old):
        return name == stored or old is None or not old.exists
    is_same_file = new.base_name == old.base_name or not old.exists
    return is_same_file and (new.chosen == old.chosen or None in (new.chosen, old.chosen))


def preset_beside(name: str) -> Path | None:
    file = file_of(name)
    return preset if file and (preset := Path(file.path).with_suffix(".yaml")).is_file() else None


def sources_of(name: str) -> dict[str, str | None]:
    """A hash of each of a game's files, by its path from the game's folder. There are none unless it is trusted."""
    if not ((file := file_of(name)) and is_trusted(resolved := file.resolved().path) and file.exists):
        return {}
    path = Path(resolved)
    digests = {path: digest_of(path)} if name in _given else import_file(path).digests
    return {each.relative_to(path.parent).as_posix(): digest for each, digest in digests.items()}


def _choose(members: dict[str, object], file: GameFile) -> type[Game]:
    from playfield.kit.game import Game

    games = {name: each for name, each in members.items() if isinstance(each, type) and issubclass(each, Game)}
    games = {name: game for name, game in games.items() if game is not Game}
    if not games:
        raise PlayfieldError(f"{file.path} has no subclass of Game. `playfield new NAME` writes one to start from.")
    if file.chosen:
        if file.chosen not in games:
            raise PlayfieldError(f"{file.path} has no game called {file.chosen}. {suggest(file.chosen, games)}")
        return games[file.chosen]
    own = [game for game in games.values() if game.__module__ == MODULE] or games.values()  # not one that it extends
    first, *others = dict.fromkeys([game for game in own if not inspect.isabstract(game)] or own)
    if others:
        names = " or ".join(f"{file.base_name}:{game.__name__}" for game in (first, *others))
        raise PlayfieldError(f"{file.path} has several games. Choose one, as {names}.")
    return first

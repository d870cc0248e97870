"""Open an environment by the name that users give it."""

import os
import pkgutil
from collections.abc import Callable, Mapping
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING, Any

import gymnasium

from playfield.config.reading import validate
from playfield.config.sensing import Sensing
from playfield.envs import own_games
from playfield.envs.environment import Environment
from playfield.envs.outside import names as outside
from playfield.envs.own_games import CLASS_PREFIX, file_of
from playfield.envs.trust import is_trusted, trust
from playfield.envs.unity.builds import find_program, names_a_build
from playfield.games import GAMES, all_games
from playfield.kit.mistakes import blaming
from playfield.spec.errors import PlayfieldError, suggest

if TYPE_CHECKING:
    from playfield.kit.game import Game

UNITY = "unity"  # the Editor, or the build that `env_settings.env_path` names


def name_of(env: object) -> str:
    """The name of what a user passed: a name, a path, a `Game` class, or an outside environment.

    A file or a module that it names is trusted from now on, so never pass a name that was read from a file.
    """
    if not isinstance(env, str | os.PathLike):
        return _name_object(env)
    name = os.fspath(env)
    if is_own(name) and (file := file_of(name)):
        return own_games.name_file(file)
    if outside.names_code(name):
        trust(name)
    return name


def _name_object(thing: object) -> str:
    from playfield.kit.game import Game

    if isinstance(thing, Game):
        raise PlayfieldError(f"Pass the class {type(thing).__name__} itself, with any `parameters` beside it.")
    if not (isinstance(thing, type) and issubclass(thing, Game)):
        return outside.adopt(thing)
    listed = {game.entry_point: name for name, game in all_games().items()}
    return listed.get(f"{thing.__module__}:{thing.__qualname__}") or own_games.name_class(thing)


def is_own(name: str) -> bool:
    """Whether it is a user's file or `Game` class."""
    return not outside.is_outside(name) and (name.startswith(CLASS_PREFIX) or file_of(name) is not None)


def is_compiled(name: str) -> bool:
    return name in GAMES or is_own(name) or (name != UNITY and not outside.is_outside(name) and name in all_games())


def is_environment(name: str) -> bool:
    return is_compiled(name) or outside.is_outside(name) or is_unity(name)


def is_unity(name: str) -> bool:
    """Whether the user means the Editor or a build."""
    return name == UNITY or (not is_compiled(name) and not outside.is_outside(name) and names_a_build(name))


def is_same_game(named: str, stored: str | None) -> bool:
    """Whether what the user has named is the game that a run, a model or a config names. Own games may have moved."""
    if stored and is_own(named) and is_own(stored):
        return own_games.stands_for(named, stored)
    return stored is not None and outside.is_same(named, stored)


def title_of(name: str) -> str:
    """A short name, as for a run."""
    if outside.is_outside(name):
        return outside.title_of(name)
    if file := file_of(name):
        return file.chosen or PureWindowsPath(file.path).stem
    return name.removeprefix(CLASS_PREFIX)


def portable(name: str) -> str:
    """Without its author's folders, for what is handed to others."""
    return str(file._replace(path=file.base_name)) if is_own(name) and (file := file_of(name)) else name


def resolve_env(name: str) -> tuple[str, str | None]:
    """What `--env` names: an environment, and the build if that is Unity. Any program may stand for a build there."""
    if is_compiled(name) and not is_own(name) and names_a_build(name):
        raise PlayfieldError(f"{name} is both a built-in game and a Unity build here. For the build, write ./{name}.")
    is_path = not is_environment(name) and (Path(name).name != name or find_program(name))
    return (UNITY, name) if name != UNITY and (is_unity(name) or is_path) else (name, None)


def require_harmless(name: str, source: object) -> str:
    """`name`, as found in a file. It may lead to code only if the user has named that code before."""
    if is_own(name):
        own_games.require_openable(name, source)
    elif outside.names_code(name) and not is_trusted(name):
        raise PlayfieldError(f"{source} names {name}, which runs a module's code. If you trust it, add --env {name}.")
    return name


def game_class(name: str) -> type[Game]:
    if is_own(name):
        return own_games.own_class(name)
    if is_unity(name):
        raise PlayfieldError("This needs a game that Playfield runs, not Unity, which draws and records for itself.")
    if name in GAMES:
        return pkgutil.resolve_name(GAMES[name].entry_point)
    if name not in all_games():
        files = [f"{name}.py"] * Path(f"{name}.py").is_file()
        choices = [*all_games(), *files, outside.GYM_PREFIX + (name if name in gymnasium.registry else "ID")]
        raise PlayfieldError(f"There is no environment called '{name}'. {suggest(name, choices)}")
    return _installed_class(name)


def _installed_class(name: str) -> type[Game]:
    from playfield.kit.game import Game

    entry_point = all_games()[name].entry_point
    try:
        with blaming():
            game = pkgutil.resolve_name(entry_point)
    except (PlayfieldError, AttributeError, ImportError, ValueError) as error:
        raise PlayfieldError(f"The installed game {name} ({entry_point}) can't be imported: {error}") from error
    if not (isinstance(game, type) and issubclass(game, Game)):
        raise PlayfieldError(f"The installed game {name} names {entry_point}, which is no subclass of Game.")
    return game


def load_game(name: str, parameters: Mapping[str, Any], locate: Callable[[str], str] = lambda _: "") -> Game:
    """A compiled game. `locate` says where a parameter was written, for errors."""
    from playfield.kit.declarations import build_game

    game = game_class(name)
    return build_game(game, validate(game.Parameters, parameters, lambda path: locate(str(path[0])) if path else ""))


def open_environment(
    name: str,
    count: int = 1,
    parameters: Mapping[str, Any] | None = None,
    sensing: Sensing | None = None,
    *,
    threads: int = 1,
    drawn: bool = False,
    locate: Callable[[str], str] = lambda _: "",
) -> Environment:
    """`count` games of a compiled game or an outside environment. `drawn` says that `render` will be called."""
    sensing, parameters = sensing or Sensing(), parameters or {}
    if outside.is_outside(name):
        env = outside.open_outside(name, count, parameters, drawn=drawn, frame_skip=sensing.frame_skip, threads=threads)
    else:
        from playfield.envs.compiled import CompiledEnvironment

        env = CompiledEnvironment(name, load_game(name, parameters, locate), count, threads, sensing.frame_skip)
    if not sensing.changes_images:
        return env
    from playfield.envs.sensing import SensedEnvironment

    return SensedEnvironment(env, sensing, threads)

"""Open an environment by the name that users give it."""

import pkgutil
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gymnasium

from playfield.config.reading import validate
from playfield.config.sensing import Sensing
from playfield.envs.environment import Environment
from playfield.envs.unity.builds import find_program, names_a_build
from playfield.games import GAMES
from playfield.spec.errors import PlayfieldError, suggest

if TYPE_CHECKING:
    from playfield.kit.game import Game

GYM_PREFIX = "gym:"
UNITY = "unity"  # the Editor, or the build that `env_settings.env_path` names


def is_compiled(name: str) -> bool:
    return name in GAMES


def is_environment(name: str) -> bool:
    return is_compiled(name) or name.startswith(GYM_PREFIX) or is_unity(name)


def is_unity(name: str) -> bool:
    """Whether the user means the Editor or a build."""
    return name == UNITY or (not is_compiled(name) and not name.startswith(GYM_PREFIX) and names_a_build(name))


def resolve_env(name: str) -> tuple[str, str | None]:
    """What `--env` names: an environment, and the build if that is Unity. Any program may stand for a build there."""
    if is_compiled(name) and names_a_build(name):
        raise PlayfieldError(f"{name} is both a built-in game and a Unity build here. For the build, write ./{name}.")
    is_path = not is_environment(name) and (Path(name).name != name or find_program(name))
    return (UNITY, name) if name != UNITY and (is_unity(name) or is_path) else (name, None)


def require_harmless(name: str, source: object) -> str:
    """`name`, as found in a file. Gymnasium imports the module in `gym:MODULE:ID`, which only the user may ask for."""
    if ":" in name.removeprefix(GYM_PREFIX):
        raise PlayfieldError(f"{source} names {name}, which runs a module's code. If you trust it, add --env {name}.")
    return name


def game_class(name: str) -> type["Game"]:
    if is_unity(name):
        raise PlayfieldError("This needs a game that Playfield runs, not Unity, which draws and records for itself.")
    if name not in GAMES:
        choices = [*GAMES, GYM_PREFIX + (name if name in gymnasium.registry else "ID")]
        raise PlayfieldError(f"There is no environment called '{name}'. {suggest(name, choices)}")
    return pkgutil.resolve_name(GAMES[name].entry_point)


def load_game(name: str, parameters: Mapping[str, Any], locate: Callable[[str], str] = lambda _: "") -> "Game":
    """A built-in game. `locate` says where a parameter was written, for errors."""
    game = game_class(name)
    return game(validate(game.Parameters, parameters, lambda path: locate(str(path[0])) if path else ""))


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
    """`count` games of a built-in game or of `gym:ID`. `drawn` says that `render` will be called."""
    sensing = sensing or Sensing()
    if name.startswith(GYM_PREFIX):
        from playfield.envs.gymnasium_env import GymnasiumEnvironment

        env_id = name.removeprefix(GYM_PREFIX)
        env: Environment = GymnasiumEnvironment(env_id, count, parameters or {}, drawn, sensing.frame_skip)
    else:
        from playfield.envs.compiled import CompiledEnvironment

        env = CompiledEnvironment(name, load_game(name, parameters or {}, locate), count, threads, sensing.frame_skip)
    if not sensing.changes_images:
        return env
    from playfield.envs.sensing import SensedEnvironment

    return SensedEnvironment(env, sensing, threads)

"""A config with the files that it names, for a machine that shares no folder with this one."""

import os
import pickle
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self
from unittest.mock import patch

import cloudpickle

from playfield.config.schema import Config
from playfield.envs.catalog import game_class, is_own, name_of, require_harmless, title_of
from playfield.envs.outside.names import OBJECT_PREFIX, adopted
from playfield.envs.own_games import CLASS_PREFIX, file_of, sources_of
from playfield.envs.trust import FOLDER_VARIABLE
from playfield.formats.minari_layout import PREFIX, dataset_folder
from playfield.spec.errors import PlayfieldError

_GAME = "game"


@dataclass(frozen=True)
class Luggage:
    config: Config
    files: dict[str, bytes]  # by their paths in the folder that they are unpacked into
    places: dict[str, str]  # for each file or folder as the config names it, its path there
    thing: bytes | None  # the game, if it is a Python object

    @classmethod
    def pack(cls, config: Config, with_starts: bool = True, with_files: bool = True, with_game: bool = True) -> Self:
        """`config.game.env` is the game's full name, as in a plan. `with_starts` adds the models to start from.

        Processes on this machine need no copy of the game, which then finds whatever else it opens.
        """
        config, files, places = config.model_copy(deep=True), dict[str, bytes](), dict[str, str]()
        env = require_harmless(config.game.env or "", "The config")
        if with_game and is_own(env) and (file := file_of(env)):
            folder = Path(file.resolved().path).parent
            sources = {*sources_of(env), *sources_of(file.path)}  # the second has the imports of a class from Python
            files |= {f"{_GAME}/{name}": _read(folder / name) for name in sources}
            places[str(folder)] = _GAME

        def take(name: str, path: Path) -> str:
            if with_files and name not in places and path.exists():
                place = places[name] = f"{len(places)}/{path.resolve().name}"
                inside = [each for each in path.rglob("*") if each.is_file() and each.name != "lock"]
                files.update({f"{place}/{each.relative_to(path).as_posix()}": _read(each) for each in inside})
                files.update({place: _read(path)} if path.is_file() else {})
            return name

        _visit_paths(config, take, with_starts)
        is_object = env.startswith((CLASS_PREFIX, OBJECT_PREFIX))
        thing = pickled(game_class(env) if is_own(env) else adopted(env), title_of(env)) if is_object else None
        return cls(config, files, places, thing)

    @contextmanager
    def unpacked(self) -> Iterator[Config]:
        """A copy of the config that names files in a temporary folder. Its game is trusted meanwhile, since the user
        named it where it was packed. Errors cite the files as the user knows them.
        """
        with tempfile.TemporaryDirectory(prefix="playfield-", ignore_cleanup_errors=True) as temporary:
            folder, config = Path(temporary).resolve(), self.config.model_copy(deep=True)
            for place, content in self.files.items():
                (folder / place).parent.mkdir(parents=True, exist_ok=True)
                (folder / place).write_bytes(content)
            here = {name: str(folder / place) for name, place in self.places.items()}
            _visit_paths(config, lambda name, _: here.get(name, name), with_starts=True)
            with patch.dict(os.environ, {FOLDER_VARIABLE: str(folder / "trusted")}):
                try:
                    config.game.env = name_of(self._game(folder))
                    yield config
                except PlayfieldError as error:
                    message = str(error)
                    for name, path in here.items():
                        message = message.replace(path, name)
                    error.args = (message,)
                    raise

    def _game(self, folder: Path) -> object:
        env = self.config.game.env or ""
        if self.thing:
            return pickle.loads(self.thing)
        file = _GAME in self.places.values() and file_of(env)
        return str(file._replace(path=str(folder / _GAME / file.base_name))) if file else env


def pickled(thing: object, name: str) -> bytes:
    try:
        return cloudpickle.dumps(thing)
    except (pickle.PicklingError, TypeError) as error:
        raise PlayfieldError(f"{name} can't be sent to another process: {error}.") from error


def _visit_paths(config: Config, visit: Callable[[str, Path], str], with_starts: bool) -> None:
    """Replace each name that may be a file's with what `visit` makes of it, and of where that file would be."""

    def parameter(value: Any) -> Any:
        if isinstance(value, list):
            return [parameter(each) for each in value]
        is_file_name = isinstance(value, str) and Path(value).suffix and not Path(value).is_dir()
        return visit(value, Path(value)) if is_file_name else value

    def start(name: str | None) -> str | None:
        if not (name and with_starts):
            return name
        in_results = Path(config.checkpoint_settings.results_dir, name)
        return visit(name, in_results if in_results.exists() else Path(name))

    game, saving = config.game, config.checkpoint_settings
    for holder in filter(None, (game, *game.held_out.values(), game.test)):
        holder.parameters = {name: parameter(value) for name, value in holder.parameters.items()}
    for settings in filter(None, (config.default_settings, *config.behaviors.values())):
        sources: list[Any] = [settings.behavioral_cloning, settings.reward_signals.gail]
        for source in filter(None, sources):
            name = source.demo_path
            source.demo_path = visit(name, dataset_folder(name) if name.startswith(PREFIX) else Path(name))
        settings.init_path = start(settings.init_path)
    saving.initialize_from = start(saving.initialize_from)


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise PlayfieldError(f"Can't read {path}: {error.strerror or error}.") from error

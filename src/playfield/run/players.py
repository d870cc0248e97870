"""What users call a MODEL: a run, a saved or pretrained policy, an ONNX file, the scripted player, or chance."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from playfield.config.schema import Sensing
from playfield.envs.environment import Environment
from playfield.envs.teams import without_team
from playfield.formats.models import Model, Origin, load_model
from playfield.games import pretrained
from playfield.learn.actors import PolicyActor, RandomActor, ScriptedActor
from playfield.learn.collector import Actor
from playfield.run.folder import RunFolder, runs_in
from playfield.run.shelf import saved_models
from playfield.spec.comparison import require_same_spec
from playfield.spec.errors import PlayfieldError, suggest

if TYPE_CHECKING:  # onnx takes about a second to import, so only ONNX files pay for it
    from playfield.formats.onnx_models import OnnxModel

ONNX_SUFFIX = ".onnx"
PRETRAINED_PREFIX = "pretrained:"

_BUILT_IN: dict[str, Callable[[Environment, str, int], Actor]] = {
    "scripted": lambda env, behavior, seed: ScriptedActor(env, behavior),
    "random": lambda env, behavior, seed: RandomActor(env.behaviors[behavior].actions, seed),
}


@dataclass(frozen=True)
class Player:
    """Both kinds of model are listed by behavior. The built-in players have neither."""

    name: str
    models: Mapping[str, Model] = field(default_factory=dict)
    onnx_models: Mapping[str, OnnxModel] = field(default_factory=dict)
    place: Path = Path()  # what is made from it goes into this folder, or beside this file

    @property
    def origin(self) -> Origin | None:
        return next((model.origin for kind in (self.models, self.onnx_models) for model in kind.values()), None)

    @property
    def sensing(self) -> Sensing:
        return self.origin.sensing if self.origin else Sensing()

    @property
    def behaviors(self) -> list[str]:
        return [*self.models, *self.onnx_models]

    def trained_models(self, use: str) -> Mapping[str, Model]:
        """The models, for a `use` that needs their weights."""
        if not self.models:
            reason = "is already an ONNX file, which can only be played" if self.onnx_models else "has no network"
            raise PlayfieldError(f"{self.name} can't be {use}: it {reason}. Give a run or a .safetensors model.")
        return self.models

    def model_for(self, env: Environment, behavior: str) -> Model:
        """The model that plays `behavior`, checked against what the environment gives it."""
        model = self._pick(self.trained_models("trained from"), env, behavior)
        env.show_as(behavior, model.policy.design.spec)
        require_same_spec(model.policy.design.spec, env.behaviors[behavior], self.name, env.name)
        return model

    def actor(self, env: Environment, behavior: str, seed: int, deterministic: bool = False, threads: int = 1) -> Actor:
        if self.models:
            return PolicyActor.on_show(self.model_for(env, behavior).policy, seed, deterministic, threads)
        if self.onnx_models:
            from playfield.learn.onnx_actor import OnnxActor

            model = self._pick(self.onnx_models, env, behavior)
            env.show_as(behavior, model.spec)
            model.require_fit(env.behaviors[behavior], env.name)
            return OnnxActor(model, env.behaviors[behavior], seed, deterministic, threads)
        return _BUILT_IN[self.name](env, behavior, seed)

    def actors(self, env: Environment, seed: int, deterministic: bool = False, threads: int = 1) -> dict[str, Actor]:
        """For every behavior."""
        names = enumerate(env.behaviors)
        return {name: self.actor(env, name, seed + index, deterministic, threads) for index, name in names}

    def _pick[AnyModel](self, models: Mapping[str, AnyModel], env: Environment, behavior: str) -> AnyModel:
        behavior, names = without_team(behavior), set(map(without_team, env.behaviors))
        if behavior in models:
            return models[behavior]
        if len(models) == len(names) == 1:
            return next(iter(models.values()))
        hint = f"It plays {', '.join(models)}; `eval --against MODEL` says who plays the other side."
        raise PlayfieldError(
            f"{self.name} has no model for {behavior}. {hint if names & models.keys() else suggest(behavior, models)}"
        )


def shared_sensing(players: Iterable[Player]) -> Sensing:
    """How to show one game to all of them. Players that record none take it as it comes."""
    first, *others = [player for player in players if player.origin] or [Player("")]
    if other := next((player for player in others if player.sensing != first.sensing), None):
        raise PlayfieldError(
            f"{first.name} and {other.name} can't play one game: their sensing differs "
            f"({first.sensing}; {other.sensing})."
        )
    return first.sensing


def load_player(name: str | Path, results_dir: Path = Path("results")) -> Player:
    """`name` is `scripted`, `random`, `pretrained:PRESET`, a file, a run's folder, or a run's id in `results_dir`."""
    if name in _BUILT_IN:
        return Player(str(name))
    if str(name).startswith(PRETRAINED_PREFIX):
        return _load_pretrained(str(name))
    path = next((path for path in (Path(name), results_dir / name) if path.exists()), None)
    if path is None:
        known = [*_BUILT_IN, *_pretrained_files(), *(str(run.path) for run in runs_in(results_dir))]
        raise PlayfieldError(f"There is no run or model at '{name}'. {suggest(str(name), known)}")
    if not RunFolder(path).is_run() and path.is_dir() and RunFolder(path.parent).is_run():  # one behavior's folder
        files = {name: file for name, file in saved_models(RunFolder(path.parent)).items() if file.parent == path}
        if not files:
            raise PlayfieldError(f"{path} holds no model. The run is {path.parent}.")
    elif path.is_dir() or path == RunFolder(path.parent).checkpoint:
        files = saved_models(RunFolder(path)) if path.is_dir() else saved_models(RunFolder(path.parent), latest=True)
        if not files:
            raise PlayfieldError(f"{path} holds no model saved by Playfield yet.")
    elif is_onnx(path):
        return _load_onnx(path)
    else:
        files = {"": path}
    models = {model.origin.behavior: model for model in map(load_model, files.values())}
    return Player(", ".join(map(str, files.values())), models, place=path)


def is_onnx(path: Path) -> bool:
    return path.suffix.lower() == ONNX_SUFFIX


def _pretrained_files() -> dict[str, list[Path]]:
    return {PRETRAINED_PREFIX + preset: paths for preset, paths in pretrained().items()}


def _load_pretrained(name: str) -> Player:
    if name not in (files := _pretrained_files()):
        raise PlayfieldError(f"There is no model called '{name}'. {suggest(name, files)}")
    models = {model.origin.behavior: model for model in map(load_model, files[name])}
    place = Path(files[name][0].name) if len(models) == 1 else Path()  # here, not in the package
    return Player(name, models, place=place)


def _load_onnx(path: Path) -> Player:
    from playfield.formats.onnx_files import read_onnx
    from playfield.formats.onnx_models import OnnxModel

    model = OnnxModel(read_onnx(path), str(path))
    behavior = model.origin.behavior if model.origin else path.stem  # ML-Agents names a file after its behavior
    return Player(str(path), onnx_models={behavior: model}, place=path)

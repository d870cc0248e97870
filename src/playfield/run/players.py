"""What users call a MODEL: a run, a saved policy, the scripted player, or chance."""

import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from playfield.envs.environment import Environment
from playfield.formats.models import Model, Origin, load_model
from playfield.learn.actors import PolicyActor, RandomActor, ScriptedActor
from playfield.learn.collector import Actor
from playfield.run.folder import RunFolder, runs_in
from playfield.run.shelf import saved_models
from playfield.spec.behavior import BehaviorSpec
from playfield.spec.errors import PlayfieldError, suggest

_BUILT_IN: dict[str, Callable[[Environment, str, int], Actor]] = {
    "scripted": lambda env, behavior, seed: ScriptedActor(env, behavior),
    "random": lambda env, behavior, seed: RandomActor(env.behaviors[behavior].actions, seed),
}


@dataclass(frozen=True)
class Player:
    name: str
    models: Mapping[str, Model] = field(default_factory=dict)  # by behavior; the built-in players have none

    @property
    def origin(self) -> Origin | None:
        return next((model.origin for model in self.models.values()), None)

    def model_for(self, env: Environment, behavior: str) -> Model:
        """The model that plays `behavior`, checked against what the environment gives it."""
        if behavior in self.models:
            model = self.models[behavior]
        elif len(self.models) == len(env.behaviors) == 1:
            (model,) = self.models.values()
        else:
            raise PlayfieldError(f"{self.name} has no model for {behavior}. {suggest(behavior, self.models)}")
        require_same_spec(model.policy.design.spec, env.behaviors[behavior], self.name, env.name)
        return model

    def actor(self, env: Environment, behavior: str, seed: int, deterministic: bool = False, threads: int = 1) -> Actor:
        if not self.models:
            return _BUILT_IN[self.name](env, behavior, seed)
        policy = self.model_for(env, behavior).policy
        return PolicyActor(policy, seed, deterministic or policy.design.network.deterministic, threads)


def load_player(name: str | Path, results_dir: Path = Path("results")) -> Player:
    """`name` is `scripted`, `random`, a model file, a run's folder, or the id of a run in `results_dir`."""
    if name in _BUILT_IN:
        return Player(str(name))
    path = next((path for path in (Path(name), results_dir / name) if path.exists()), None)
    if path is None:
        known = [*_BUILT_IN, *(str(run.path) for run in runs_in(results_dir))]
        raise PlayfieldError(f"There is no run or model at '{name}'. {suggest(str(name), known)}")
    if path.is_dir() or path == RunFolder(path.parent).checkpoint:
        files = saved_models(RunFolder(path)) if path.is_dir() else saved_models(RunFolder(path.parent), latest=True)
        if not files:
            raise PlayfieldError(f"{path} holds no model saved by Playfield yet.")
    else:
        files = {"": path}
    models = [load_model(file) for file in files.values()]
    return Player(", ".join(map(str, files.values())), {model.origin.behavior: model for model in models})


def require_same_spec(own: BehaviorSpec, given: BehaviorSpec, owner: str, giver: str) -> None:
    """Raise an error with a sensor-by-sensor comparison, unless the shapes and the actions agree."""
    pairs = [
        (f"sensor {index}", *(f"{s.kind} {list(s.shape)}" if s else "none" for s in sensors))
        for index, sensors in enumerate(itertools.zip_longest(own.sensors, given.sensors))
    ]
    pairs.append(("actions", str(own.actions), str(given.actions)))
    if any(ours != theirs for _, ours, theirs in pairs):
        lines = [
            f"  {what}: {ours} in both" if ours == theirs else f"  {what}: it has {ours}, but {giver} has {theirs}"
            for what, ours, theirs in pairs
        ]
        raise PlayfieldError("\n".join([f"{owner} doesn't fit {giver}:", *lines]))

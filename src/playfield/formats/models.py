"""A policy as a file, with all that is needed to rebuild it and to find its game."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from pydantic import TypeAdapter

from playfield.config.schema import Config, Sensing
from playfield.formats.archive import MODEL, load_archive, save_archive
from playfield.nets.policy import Policy, PolicyDesign
from playfield.spec.behavior import BehaviorSpec
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Array

_AXES = {"vector": 1, "set": 2, "table": 2, "image": 3}
_OWN_ENCODER = "actor.encoders.0.module."  # what its weights' names begin with
_MOST_VALUES = 2**24  # of one sensor


class Origin(NamedTuple):
    """Where a policy was trained."""

    behavior: str
    steps: int
    env: str | None
    parameters: dict[str, Any]
    test_parameters: dict[str, Any]  # what evaluation changes by default
    sensing: Sensing = Sensing()  # how it was shown its game, and must be shown any other

    def as_data(self) -> dict[str, Any]:
        return {**self._asdict(), "sensing": self.sensing.model_dump()}

    @classmethod
    def of(cls, config: Config, behavior: str, steps: int) -> Origin:
        game = config.game
        return cls(behavior, steps, game.env, game.parameters, game.test.parameters if game.test else {}, game.sensing)


class Model(NamedTuple):
    policy: Policy
    origin: Origin


def weights_of(module: torch.nn.Module) -> dict[str, Array]:
    """Everything that a module has learnt, refused if it would put a broken model over a good one."""
    weights = {name: tensor.numpy(force=True).copy() for name, tensor in module.state_dict().items()}
    if broken := _not_finite(weights):
        raise PlayfieldError(f"The network's {broken} isn't finite, so it wasn't saved. Earlier saves are untouched.")
    return weights


def set_weights(module: torch.nn.Module, weights: Mapping[str, Array]) -> None:
    module.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})


def weights_fit(module: torch.nn.Module, weights: Mapping[str, Array]) -> bool:
    shapes = {name: tuple(tensor.shape) for name, tensor in module.state_dict().items()}
    return shapes == {name: array.shape for name, array in weights.items()}


def save_model(path: Path, model: Model) -> None:
    content = {"design": model.policy.design.as_data(), "origin": model.origin.as_data()}
    save_archive(path, MODEL, {**content, "weights": weights_of(model.policy)})


def load_model(path: Path) -> Model:
    content = load_archive(path, MODEL)
    try:
        design, weights = PolicyDesign.from_data(content["design"]), content["weights"]
        stored = sum(array.size for array in weights.values())
        _require_plausible(design.spec, stored)
        if design.weight_count > stored:  # before allocating for it
            raise ValueError("it has fewer weights than its network needs")
        if broken := _not_finite(weights):
            raise ValueError(f"{broken} isn't finite")
        policy = Policy(_with_replica(design, weights))
        set_weights(policy, weights)
        return Model(policy, TypeAdapter(Origin).validate_python(content["origin"]))
    except (ValueError, KeyError, TypeError, AttributeError, RuntimeError) as error:
        raise PlayfieldError(f"{path} is damaged: {error}") from error


def encoder_weights(weights: Mapping[str, Array]) -> dict[str, Array]:
    """Of a policy's weights, those of the actor's copy of the user's encoder, named as that module names them."""
    return {name.removeprefix(_OWN_ENCODER): each for name, each in weights.items() if name.startswith(_OWN_ENCODER)}


def _with_replica(design: PolicyDesign, weights: Mapping[str, Array]) -> PolicyDesign:
    """A file holds no code, so the graph of a user's encoder plays in its place."""
    if not (own := design.encoder):
        return design
    from playfield.formats.onnx_encoders import Replica

    replica = Replica(own.graph, encoder_weights(weights), design.encoder_input, own.size)
    return replace(design, encoder=replace(own, module=replica))


def _require_plausible(spec: BehaviorSpec, stored: int) -> None:
    """Counting weights doesn't bound these: a size may be negative, multiplied by 0, or of a sensor that isn't read."""
    for sensor in spec.sensors:
        axes, shortest = _AXES[sensor.kind], int(sensor.kind != "vector")
        if len(sensor.shape) != axes or min(sensor.shape) < shortest or sensor.size > _MOST_VALUES or sensor.stack < 1:
            raise ValueError(f"'{sensor.name}' can't be {sensor.stack} frames of {sensor.kind} {list(sensor.shape)}")
    sizes = [spec.actions.continuous, *spec.actions.branches]
    if min(sizes) < 0 or sum(sizes) > stored:
        raise ValueError(f"its weights can't give these actions: {spec.actions}")


def _not_finite(weights: Mapping[str, Array]) -> str | None:
    return next((name for name, array in weights.items() if not np.isfinite(array).all()), None)

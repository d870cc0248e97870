"""`playfield export`: write a policy as an ONNX file for Unity, and prove that the file acts as the policy does."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import torch

from playfield.envs.catalog import portable
from playfield.formats.models import Model, set_weights, weights_of
from playfield.nets.memory import Recall
from playfield.nets.policy import Policy
from playfield.run.choosing import model_and_game
from playfield.run.folder import file_name
from playfield.run.players import ONNX_SUFFIX, Player, is_onnx, load_player
from playfield.spec.behavior import Sensor
from playfield.spec.errors import PlayfieldError, suggest
from playfield.spec.steps import Array, Decisions

if TYPE_CHECKING:
    import onnx

TOLERANCE = 1e-4
_ROUNDING = 1e-5  # of the typical size of the network's outputs, allowed on top of that
_CHECKED_ROWS, _CHECKED_IMAGES, _CHECKED_STEPS = 256, 32, 3


def export(
    model: str | os.PathLike[str], output: str | os.PathLike[str] | None = None, behavior: str | None = None
) -> list[Path]:
    """Write each behavior of a run, a model file or `pretrained:PRESET` as an ONNX file, and return the paths.

    Without `output`, a run's go to `<run>/<Behavior>.onnx`, a file's beside it, and a pretrained one's to this folder.
    """
    player = load_player(model_and_game(model, None)[0])
    models = player.trained_models("exported")
    if behavior is not None:
        if behavior not in models:
            raise PlayfieldError(f"{player.name} has no model for {behavior}. {suggest(behavior, models)}")
        models = {behavior: models[behavior]}
    if output is not None and len(models) > 1:
        raise PlayfieldError(f"One file holds one behavior. Choose with --behavior: {', '.join(models)}.")
    if output is not None and not is_onnx(Path(output)):
        raise PlayfieldError(f"The output's name must end in {ONNX_SUFFIX}, unlike '{output}'.")
    paths = [_default_path(player, name) if output is None else Path(output) for name in models]
    for trained, path in zip(models.values(), paths, strict=True):
        export_model(trained, path)
    return paths


def onnx_path(folder: Path, behavior: str) -> Path:
    """In a run's folder, this is where ML-Agents leaves the final model."""
    return folder / f"{file_name(behavior)}{ONNX_SUFFIX}"


def try_export(policy: Policy) -> None:
    """Raise now if the export after training would be refused. This imports neither onnx nor onnxruntime."""
    policy.as_graph().require_exportable()


def export_model(model: Model, path: Path, observations: Sequence[Array] | None = None) -> None:
    """Write `path`, once the file matches the policy on `observations` (a batch for each sensor) or made-up ones."""
    from playfield.formats.onnx_files import write_onnx

    policy = Policy(model.policy.design)  # in float32 on the CPU, however the original was trained
    set_weights(policy, weights_of(model.policy))
    decisions = _trial_decisions(policy, observations)
    origin = model.origin._replace(env=model.origin.env and portable(model.origin.env))  # the file is for sharing
    write_onnx(path, policy.as_graph(), origin, lambda file: _require_match(file, policy, decisions, path))


def _default_path(player: Player, behavior: str) -> Path:
    if (place := player.place).is_dir():
        return onnx_path(place, behavior)
    return (
        onnx_path(place.parent, f"{place.stem}-{behavior}")
        if len(player.models) > 1
        else place.with_suffix(ONNX_SUFFIX)
    )


def _trial_decisions(policy: Policy, observations: Sequence[Array] | None) -> Decisions:
    spec, random = policy.design.spec, np.random.default_rng(0)
    if observations is None or not len(observations[0]):
        observations = [_made_up(sensor, random) for sensor in spec.sensors]
        for features, normalizer in zip(policy.design.features, policy.normalizers, strict=False):
            values = observations[features.sensor].reshape(_CHECKED_ROWS, -1)  # its first features are its values
            values *= normalizer.get_buffer("variance").sqrt().numpy()[: values.shape[1]]
            values += normalizer.get_buffer("mean").numpy()[: values.shape[1]]
            if policy.design.network.frame_changes:  # the older frames now hold changes
                frames = values.reshape(_CHECKED_ROWS, spec.sensors[features.sensor].stack, -1)
                for older in reversed(range(frames.shape[1] - 1)):
                    frames[:, older] = frames[:, older + 1] - frames[:, older]
    count = min(_CHECKED_ROWS, *map(len, observations))
    return Decisions(
        agents=np.arange(count),
        observations=tuple(
            np.array(s.converted(o[:count]), s.dtype) for o, s in zip(observations, spec.sensors, strict=True)
        ),
        rewards=np.zeros(count, np.float32),
        masks=random.random((count, sum(spec.actions.branches))) < 0.8,
    )


def _made_up(sensor: Sensor, random: np.random.Generator) -> Array:
    if sensor.kind == "image":
        return sensor.converted(random.integers(256, size=(_CHECKED_IMAGES, *sensor.shape), dtype=np.uint8))
    if sensor.kind != "set":
        return random.standard_normal((_CHECKED_ROWS, *sensor.shape), np.float32)
    is_present = (
        random.random((_CHECKED_IMAGES, sensor.shape[0], 1)) < np.linspace(0, 1, _CHECKED_IMAGES)[:, None, None]
    )
    return random.standard_normal((_CHECKED_IMAGES, *sensor.shape), np.float32) * is_present


@torch.inference_mode()
def _require_match(file: onnx.ModelProto, policy: Policy, decisions: Decisions, path: Path) -> None:
    from playfield.formats.onnx_models import OnnxModel
    from playfield.learn.onnx_actor import OnnxActor

    spec = policy.design.spec
    actor = OnnxActor(OnnxModel(file, f"The export to {path}"), spec, seed=0, deterministic=True)
    recall = Recall.one_step(np.zeros((1, len(decisions), policy.design.memory_size), np.float32))
    for _ in range(_CHECKED_STEPS if policy.design.memory_size else 1):
        actual = actor.act(decisions)
        outputs = policy.actor(*policy.prepare(decisions.observations), recall=recall)[: policy.head.groups()[-1].stop]
    distribution = policy.head(outputs, torch.from_numpy(decisions.masks))
    # Evolution can leave huge weights, and an output near 0 is then the difference of huge terms.
    rounding, likeliest = _ROUNDING * outputs.abs().mean().item(), distribution.mode().numpy().T
    low, high = (policy.to_actions(likeliest + slack).continuous for slack in (-rounding, rounding))
    errors = [np.abs(actual.continuous - actual.continuous.clip(low, high))]
    if distribution.log_softmax is not None:  # by log-probability, since either side of a tie is right
        chosen = distribution.log_softmax.gather(1, torch.from_numpy(actual.discrete).T[:, None]).squeeze(1)
        errors.append((distribution.log_softmax.amax(1) - chosen).numpy().T - rounding)
    if not (error := np.hstack(errors).max()) <= TOLERANCE:
        raise PlayfieldError(
            f"{path} wasn't written: its actions differ from the policy's by {error:.2g}, and {TOLERANCE} is allowed."
        )

"""Find and read the checkpoints that ML-Agents leaves. They are pickles, so only tensors and plain data are let in."""

import re
import warnings
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Array

CHECKPOINT_SUFFIX = ".pt"
_ALWAYS_ALLOWED = 2**24  # bytes, however small the file
# POCA saves a critic of another kind under the same name, and SAC an optimiser, but only PPO saves both.
_ACTOR, _CRITIC, _OPTIMIZER = "Policy", "Optimizer:critic", "Optimizer:value_optimizer"
_RENAMED = {"observation_encoder.": "", "linear_encoder.": "_body_endoder."}  # between versions, with the same layers
_LEARNT = re.compile(r"(critic\.)?(network_body|action_model|value_heads)\.")


def mlagents_checkpoints(run: Path) -> dict[str, Path]:
    """Each behavior's latest, in a folder of results or in that of one behavior."""
    return {path.parent.name: path for pattern in ("", "*/") for path in sorted(run.glob(f"{pattern}checkpoint.pt"))}


def is_mlagents_run(path: Path) -> bool:
    return bool(mlagents_checkpoints(path)) and not (path / "checkpoint.safetensors").exists()


def read_layers(path: Path) -> dict[str, Array]:
    """The actor's weights by name, and those of PPO's critic with `critic.` in front, as version 0.24 had them."""
    content, room = _unpickle(path)
    if not isinstance(content, dict) or not isinstance(content.get(_ACTOR), dict):
        raise PlayfieldError(f"{path} isn't a checkpoint of ML-Agents: it has no {_ACTOR}.")
    critic = content.get(_CRITIC) if _OPTIMIZER in content else None
    networks, layers = {"": content[_ACTOR], "critic.": critic if isinstance(critic, dict) else {}}, {}
    for prefix, network in networks.items():
        for key, tensor in network.items():
            name = f"{prefix}{key}"
            for old, new in _RENAMED.items():
                name = name.replace(old, new)
            if not _LEARNT.match(name) or name in layers:
                continue
            try:
                values = tensor.numpy(force=True)
            except (AttributeError, TypeError, RuntimeError) as error:
                raise PlayfieldError(f"{path} is damaged: its {name} isn't a plain tensor.") from error
            if (room := room - values.nbytes) < 0:  # strides can make a few bytes a tensor of any size
                raise PlayfieldError(f"{path} is damaged: its {name} is larger than the file.")
            if values.dtype.kind not in "fi" or not np.isfinite(values).all():
                raise PlayfieldError(f"{path} is damaged: its {name} isn't finite.")
            layers[name] = values
    return layers


def _unpickle(path: Path) -> tuple[Any, int]:
    """The content, and the most bytes that it can honestly take."""
    import torch

    if not path.is_file():
        raise PlayfieldError(f"There is no checkpoint at {path}.")
    try:
        room = max(2 * path.stat().st_size, _ALWAYS_ALLOWED)  # a shared critic is listed twice
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > room:
                raise ValueError("PyTorch doesn't compress")
        with warnings.catch_warnings(action="ignore"):
            return torch.load(path, map_location="cpu", weights_only=True), room
    except PermissionError as error:
        raise PlayfieldError(f"Can't read {path}: {error.strerror}.") from error
    except Exception as error:  # a broken pickle can raise anything. PyTorch's message advises loading it unsafely
        raise PlayfieldError(
            f"{path} is damaged, or holds more than the weights of an ML-Agents checkpoint. Nothing in it was run."
        ) from error

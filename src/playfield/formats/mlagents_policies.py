"""Make a policy from a checkpoint of ML-Agents. The network's shape is read off the layers themselves."""

import itertools
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor

from playfield.config.schema import NetworkSettings
from playfield.formats.mlagents_runs import read_layers
from playfield.nets.design import PolicyDesign
from playfield.nets.encoders import ImageEncoder
from playfield.nets.hyper import HyperLayer
from playfield.nets.layers import Dense
from playfield.nets.policy import Policy
from playfield.nets.sets import SetEncoder
from playfield.nets.towers import Tower
from playfield.spec.behavior import BehaviorSpec
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Array

_BODY, _HIDDEN = "network_body.", "_body_endoder."  # sic
_GAUSSIAN, _BRANCHES = "action_model._continuous_distribution.", "action_model._discrete_distribution.branches."
_VALUES = "value_heads.value_heads."
_BY_FIRST_FILTERS = {16: "simple", 32: "nature_cnn", 35: "match3"}
_LEEWAY = 2**22  # weights that a network may have beyond the checkpoint's, so that the layer at fault can be named


def import_policy(path: Path, spec: BehaviorSpec, wanted: NetworkSettings) -> Policy:
    """`wanted` settles only what the layers leave open, such as the encoder of a network without images."""
    layers = read_layers(path)
    try:
        design = _design(layers, spec, wanted)
        if design.weight_count > 2 * sum(values.size for values in layers.values()) + _LEEWAY:
            raise ValueError("it has far fewer weights than these sensors and actions need")
        policy = Policy(design)
        with torch.no_grad():
            _Copier(layers, design).fill(policy)
    except (ValueError, PlayfieldError) as error:
        raise PlayfieldError(f"{path} doesn't fit this behavior: {str(error).rstrip('.')}.") from error
    return policy


def _design(layers: Mapping[str, Array], spec: BehaviorSpec, wanted: NetworkSettings) -> PolicyDesign:
    def lengths(pattern: str) -> list[int]:
        return [values.size for name, values in layers.items() if re.fullmatch(_BODY + pattern, name)]

    def signals(prefix: str) -> tuple[str, ...]:
        return tuple(match[1] for name in layers if (match := re.fullmatch(rf"{prefix}{_VALUES}(\w+)\.bias", name)))

    if not (widths := lengths(_HIDDEN + r"(seq_)?layers\.\d+\.bias")):
        raise ValueError(f"it has no layer {_BODY}{_HIDDEN}seq_layers.0, so it may be from before ML-Agents 0.24")
    found: dict[str, Any] = wanted.model_dump(include={"vis_encode_type", "deterministic"}) | {
        "hidden_units": widths[0],
        "num_layers": len(widths) if wanted.num_layers or len(widths) > 1 else 0,
        "goal_conditioning_type": "hyper" if lengths(r".*hypernet.*") else "none",
        "normalize": bool(lengths(r".*normalizer.*")),
    }
    if all(sensor.kind != "vector" for sensor in spec.sensors):
        found["normalize"] = wanted.normalize
    if lengths(r"processors\.\d+\.sequential.*"):
        found["vis_encode_type"] = "resnet"
    elif lengths(r"processors\.\d+\.dense.*"):
        (filters, *_) = lengths(r"processors\.\d+\.conv_layers\.0\.bias") or [0]
        found["vis_encode_type"] = _BY_FIRST_FILTERS.get(filters, "fully_connected")
    if gates := lengths(r"lstm\.lstm\.bias_hh_l0"):
        found["memory"] = {"memory_size": gates[0] // 2}
    if is_sac := f"{_GAUSSIAN}log_sigma.weight" in layers:
        found |= {"squash_actions": True, "action_range": 1.0}
    if found["goal_conditioning_type"] == "hyper" and not any(sensor.is_goal for sensor in spec.sensors):
        raise ValueError(f"its last layer in {_BODY}{_HIDDEN}layers is made from a goal, and no sensor here is one")
    apart = () if signals("") else signals(r"critic\.")
    return PolicyDesign(spec, NetworkSettings(**found), apart or signals(""), not apart, varying_std=is_sac)


class _Copier:
    """ML-Agents joins its sensors' encodings in their own order, where a policy has the vectors first."""

    def __init__(self, layers: Mapping[str, Array], design: PolicyDesign) -> None:
        self._layers, self._design = dict(layers), design
        sizes = {each.sensor: each.size for each in design.features}
        sizes |= dict.fromkeys(design.images, design.network.hidden_units)
        self._columns = _places(sizes)
        self._goal_columns = _places({at: size for at, size in sizes.items() if design.spec.sensors[at].is_goal})

    def fill(self, policy: Policy) -> None:
        design, actions = self._design, self._design.spec.actions
        for features, normalizer in zip(design.features, policy.normalizers, strict=False):
            normalizer.load_state_dict(self._statistics(f"{_BODY}processors.{features.sensor}.", features.size))
        heads = {f"{_GAUSSIAN}mu": actions.continuous}
        heads |= {f"{_BRANCHES}{number}": size for number, size in enumerate(actions.branches)}
        heads[f"{_GAUSSIAN}log_sigma"] = actions.continuous * design.varying_std
        values = {f"{_VALUES}{signal}": 1 for signal in design.signals}
        self._tower(policy.actor, "", heads if policy.critic else heads | values)
        if policy.critic:
            self._tower(policy.critic, "critic.", values)
        if policy.head.log_std is not None:
            policy.head.log_std.copy_(self._take(f"{_GAUSSIAN}log_sigma", 1, actions.continuous).T)
        # The critic's normalisers saw what the actor's did, and a shared critic is the actor over again.
        spare = r"critic\..*normalizer" if policy.critic else r"critic\."
        if left := [name for name in self._layers if not re.match(spare, name)]:
            raise ValueError(f"its layer {left[0]} has no sensor or action here")

    def _statistics(self, sensor: str, size: int) -> dict[str, Tensor]:
        count = self._take(f"{sensor}normalizer.normalization_steps")
        mean, squares = (self._take(f"{sensor}normalizer.running_{name}", size) for name in ("mean", "variance"))
        if count < 1 or not (squares / count > 0).all():
            raise ValueError(f"its {sensor}normalizer has a variance that isn't positive")
        return {"count": count, "mean": mean, "variance": squares / count}

    def _tower(self, tower: Tower, prefix: str, heads: Mapping[str, int]) -> None:
        body, hidden = prefix + _BODY, list(cast(Iterable[Dense], tower.hidden))
        for index, encoder in zip(self._design.images, tower.image_encoders, strict=True):
            self._image(encoder, f"{body}processors.{index}.")
        if sets := tower.encoders.sets:
            self._sets(sets, body)
        names = body + _HIDDEN + ("layers" if isinstance(hidden[-1], HyperLayer) else "seq_layers")
        for number, layer in enumerate(hidden):
            if isinstance(layer, HyperLayer):
                self._hyper(layer, f"{names}.{2 * number}")
            else:
                self._dense(layer, f"{names}.{2 * number}")
        _reorder(hidden[0], self._columns)
        if tower.memory:
            for layer, kind in ((tower.memory.entering, "ih"), (tower.memory.recurring, "hh")):
                for part, parameter in layer.named_parameters():
                    parameter.copy_(self._take(f"{body}lstm.lstm.{part}_{kind}_l0", *parameter.shape))
        self._stacked(tower.output, {prefix + name: size for name, size in heads.items() if size})

    def _image(self, encoder: ImageEncoder, prefix: str) -> None:
        """Its kernels and its flattening have the channels first, and ours last."""
        plan = encoder.plan
        names = [f"conv_layers.{2 * number}" for number in range(len(plan.layers))]
        if plan.is_resnet:  # a stage is a convolution, a pool and two blocks
            parts = [(0, ""), *itertools.product((2, 3), (".layers.1", ".layers.3"))]
            names = [f"sequential.{4 * stage + place}{inner}" for stage in range(3) for place, inner in parts]
        for name, sizes, layer in zip(names, plan.layers, cast(Iterable[Dense], encoder.convolutions), strict=True):
            kernels = self._take(f"{prefix}{name}.weight", sizes.after[2], sizes.before[2], sizes.kernel, sizes.kernel)
            layer.weight.copy_(kernels.movedim(1, 3).flatten(1))
            layer.bias.copy_(self._take(f"{prefix}{name}.bias", sizes.after[2]))
        self._dense(encoder.dense, prefix + ("dense" if plan.is_resnet else "dense.0"))
        _reorder(encoder.dense, np.arange(np.prod(plan.last)).reshape(plan.last[2], -1).T.ravel())

    def _sets(self, sets: SetEncoder, body: str) -> None:
        indices = [index for index, sensor in self._design.others.items() if sensor.kind == "set"]
        for index, layer in zip(indices, cast(Iterable[Dense], sets.embeddings), strict=True):
            self._dense(layer, f"{body}processors.{index}.self_ent_encoder.seq_layers.0")
        if sets.own:
            self._dense(sets.own.dense, f"{body}x_self_encoder.seq_layers.0")
            _reorder(sets.own.dense, self._columns)
        self._stacked(sets.attention.asking, {f"{body}rsa.fc_{part}": sets.attention.width for part in "qkv"})
        self._dense(sets.attention.answering, f"{body}rsa.fc_out")

    def _hyper(self, layer: HyperLayer, name: str) -> None:
        (units, inputs), coding = layer.weight.shape, list(cast(Iterable[Dense], layer.coding))
        for number, each in enumerate(coding):
            self._dense(each, f"{name}.hypernet.{2 * number}")
        _reorder(coding[0], self._goal_columns)
        basis = self._take(f"{name}.hypernet.5.weight", inputs * units, units)
        layer.basis.copy_(basis.unflatten(0, (inputs, units)).transpose(0, 1))
        layer.weight.copy_(self._take(f"{name}.hypernet.5.bias", inputs * units).unflatten(0, (inputs, units)).T)
        layer.bias.copy_(self._take(f"{name}.bias", units))

    def _dense(self, layer: Dense, name: str) -> None:
        self._stacked(layer, {name: len(layer.bias)})

    def _stacked(self, layer: Dense, parts: Mapping[str, int]) -> None:
        """From several layers with the same inputs, each with this many outputs."""
        for kind, parameter in (("weight", layer.weight), ("bias", layer.bias)):
            found = [self._take(f"{name}.{kind}", size, *parameter.shape[1:]) for name, size in parts.items()]
            parameter.copy_(torch.cat(found))

    def _take(self, name: str, *shape: int) -> Tensor:
        if (values := self._layers.pop(name, None)) is None:
            raise ValueError(f"it has no layer {name}")
        if values.shape != shape:
            raise ValueError(f"its layer {name} is {list(values.shape)}, and must be {list(shape)} here")
        return torch.tensor(values)


def _places(sizes: Mapping[int, int]) -> list[int]:
    """For sensors joined in the order given: where each of their values would be, were they joined by number."""
    owners = np.repeat(sorted(sizes), [sizes[index] for index in sorted(sizes)])
    return [int(place) for index in sizes for place in np.flatnonzero(owners == index)]


def _reorder(layer: Dense, columns: Sequence[int] | Array) -> None:
    """Its first inputs become these."""
    for weights in (layer.weight, layer.basis) if isinstance(layer, HyperLayer) else (layer.weight,):
        weights[:, : len(columns)] = weights[:, torch.tensor(columns, dtype=torch.int64)]

"""A peer's actor as bare arrays, which save faster than its own checkpoint and play without the peer."""

import json
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from peers.wrapper import ObservationWrapper
from playfield.spec.behavior import ActionSpec
from playfield.spec.steps import Actions

_ACTIVATIONS = {
    "relu": lambda values: np.maximum(values, 0),
    "tanh": np.tanh,
    "swish": lambda values: values * (1 + np.tanh(values / 2)) / 2,
}


@dataclass
class PeerPolicy:
    parameters: dict[str, Any]  # of the game that it was trained on
    wrapper: ObservationWrapper
    activation: str
    weights: list[np.ndarray]  # each layer's matrix, then its bias
    log_std: np.ndarray  # empty for discrete actions

    def save(self, path: Path) -> None:
        own = {"parameters": json.dumps(self.parameters), "activation": self.activation, "log_std": self.log_std}
        np.savez(path, *self.weights, **own, **asdict(self.wrapper))

    @classmethod
    def load(cls, path: Path) -> PeerPolicy:
        with np.load(path) as file:
            saved = {name: values if values.ndim else values.item() for name, values in file.items()}
        wrapper = ObservationWrapper(*(saved[field.name] for field in fields(ObservationWrapper)))
        weights = [values for name, values in saved.items() if name.startswith("arr_")]
        return cls(json.loads(saved["parameters"]), wrapper, saved["activation"], weights, saved["log_std"])

    def sample(self, observations: np.ndarray, spec: ActionSpec, random: np.random.Generator) -> Actions:
        """As both peers do: a clipped Gaussian, or a choice in each of several equal branches."""
        *body, (head, head_bias) = zip(self.weights[::2], self.weights[1::2], strict=True)
        hidden, count = self.wrapper.apply(observations), len(observations)
        for weight, bias in body:
            hidden = _ACTIVATIONS[self.activation](hidden @ weight.T + bias)
        outputs = hidden @ head.T + head_bias
        if spec.continuous:
            values = np.clip(outputs + np.exp(self.log_std) * random.standard_normal(outputs.shape, np.float32), -1, 1)
            return Actions(values, np.zeros((count, 0), np.int64))
        logits = outputs.reshape(count, len(spec.branches), -1)
        return Actions(np.zeros((count, 0), np.float32), (logits + random.gumbel(size=logits.shape)).argmax(axis=2))

"""The evolving weights of a policy as plain arrays, and changes to their architecture."""

import itertools
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import nn
from torch.nn.utils import parameters_to_vector

from playfield.nets.policy import Policy
from playfield.spec.steps import Array

Layer = Array  # [units, inputs + 1], with the biases last
MOST_LAYERS, MOST_UNITS = 16, 1024  # that mutation may reach


class Genome(NamedTuple):
    sizes: Array  # of the perceptron: its inputs, its hidden layers and its action outputs
    genes: Array  # each layer's weights, then its biases
    encoder: Array  # the image encoders' weights, or empty if those don't evolve

    @classmethod
    def of(cls, policy: Policy, with_encoder: bool) -> Self:
        """`policy` has no value heads."""
        layers = [*policy.actor.hidden, policy.actor.output]
        shapes = [layer.get_parameter("weight").shape for layer in layers]
        sizes = np.array([shapes[0][1], *(units for units, _ in shapes)])
        return cls(sizes, _joined(layers), _joined([policy.actor.encoders] * with_encoder))

    def policy(self, base: Policy) -> Policy:
        """A copy of `base` with these weights, and if need be this architecture."""
        design, widths = base.design, self.sizes[1:-1].tolist()
        if widths != design.network.widths:
            design = replace(design, network=design.network.model_copy(update={"hidden_layers": widths}))
        policy = Policy(design)
        fixed = {key: value for key, value in base.state_dict().items() if not key.startswith(_EVOLVING)}
        policy.load_state_dict(fixed, strict=False)
        _assign([*policy.actor.hidden, policy.actor.output], self.genes)
        self.write_encoders(policy.actor.encoders)
        policy.to(base.device).precision = base.precision
        return policy

    def write_encoders(self, encoders: nn.Module) -> None:
        if len(self.encoder):
            _assign([encoders], self.encoder)

    def layers(self) -> list[Layer]:
        layers, genes = [], self.genes
        for inputs, units in itertools.pairwise(self.sizes):
            weights, biases, genes = np.split(genes, [units * inputs, units * (inputs + 1)])
            layers.append(np.column_stack([weights.reshape(units, inputs), biases]))
        return layers

    def with_layers(self, layers: list[Layer]) -> Self:
        genes = np.concatenate([part for layer in layers for part in (layer[:, :-1].ravel(), layer[:, -1])])
        return self._replace(sizes=np.array([self.sizes[0], *map(len, layers)]), genes=genes.astype(np.float32))


_EVOLVING = "actor.hidden.", "actor.output."


def mutate_architecture(genome: Genome, random: np.random.Generator) -> Genome:
    """Add or remove one hidden unit or layer. In a linear network, only removing a unit changes what it computes."""
    layers = genome.layers()
    narrow = [at for at, inputs in enumerate(genome.sizes[:-1]) if inputs <= MOST_UNITS]  # a new layer is that wide
    changes = [(_add_layer, at) for at in narrow if len(layers) <= MOST_LAYERS]
    for at, layer in enumerate(layers[:-1]):
        possible = {_remove_layer: True, _add_unit: len(layer) < MOST_UNITS, _remove_unit: len(layer) > 1}
        changes += [(change, at) for change, is_possible in possible.items() if is_possible]
    if not changes:
        return genome
    kinds = list(dict.fromkeys(change for change, _ in changes))
    kind = kinds[random.integers(len(kinds))]
    at = int(random.choice([at for change, at in changes if change is kind]))
    return genome.with_layers([*layers[:at], *kind(layers[at:], random)])


# Each of these changes the first of the layers that it is given.


def _add_layer(layers: list[Layer], random: np.random.Generator) -> list[Layer]:
    inputs = layers[0].shape[1] - 1
    return [np.eye(inputs, inputs + 1), *layers]


def _remove_layer(layers: list[Layer], random: np.random.Generator) -> list[Layer]:
    first, second, *rest = layers
    merged = second[:, :-1] @ first
    merged[:, -1] += second[:, -1]
    return [merged, *rest]


def _add_unit(layers: list[Layer], random: np.random.Generator) -> list[Layer]:
    first, second, *rest = layers
    unit = random.normal(0, first.std(), first.shape[1])
    return [np.vstack([first, unit]), np.insert(second, -1, 0, axis=1), *rest]


def _remove_unit(layers: list[Layer], random: np.random.Generator) -> list[Layer]:
    first, second, *rest = layers
    unit = random.integers(len(first))
    return [np.delete(first, unit, axis=0), np.delete(second, unit, axis=1), *rest]


def _joined(modules: list[nn.Module]) -> Array:
    parameters = [parameter for module in modules for parameter in module.parameters()]
    return parameters_to_vector(parameters).numpy(force=True) if parameters else np.zeros(0, np.float32)


@torch.no_grad()
def _assign(modules: list[nn.Module], values: Array) -> None:
    parameters = [parameter for module in modules for parameter in module.parameters()]
    for parameter, own in zip(parameters, torch.tensor(values).split([p.numel() for p in parameters]), strict=True):
        parameter.copy_(own.view_as(parameter))

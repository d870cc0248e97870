"""Policies to export, small graphs in Unity's contract, and the public sample models."""

from pathlib import Path

import numpy as np
import pytest
import torch

from playfield.config.schema import NetworkSettings
from playfield.formats.models import Model, Origin
from playfield.formats.onnx_files import build_onnx
from playfield.formats.onnx_models import OnnxModel
from playfield.nets.graph import Graph
from playfield.nets.policy import Policy, PolicyDesign
from playfield.spec.behavior import ActionSpec, BehaviorSpec, Sensor
from playfield.spec.steps import Decisions

SAMPLES = Path(__file__).parents[2] / "shared/samples"
needs_samples = pytest.mark.skipif(not SAMPLES.is_dir(), reason="the public sample files aren't here")

ORIGIN = Origin("Probe", 1234, None, {}, {})
CONTINUOUS, BRANCHED, HYBRID = ActionSpec(2), ActionSpec(branches=(3, 4)), ActionSpec(2, (3, 4))


def vectors(*sizes):
    return tuple(Sensor(f"sensor {index}", (size,)) for index, size in enumerate(sizes))


def observations_for(sensors, count, seed=0):
    """Far from standard, so that a missing normaliser shows."""
    random = np.random.default_rng(seed)
    return tuple(random.normal(1, 3, (count, *sensor.shape)).astype(sensor.dtype) for sensor in sensors)


def deciding(*observations, masks=None, agents=None):
    agents = np.arange(len(observations[0])) if agents is None else np.array(agents)
    return Decisions(agents=agents, observations=observations, rewards=np.zeros(len(agents), "f4"), masks=masks)


def made_up_model(actions=HYBRID, sensors=None, shared_critic=False, origin=ORIGIN, read=None, **network):
    """As if trained: no weight is still at its first value, and the actions depend on what is seen."""
    spec, settings = (
        BehaviorSpec(sensors or vectors(6), actions),
        NetworkSettings(**{"hidden_units": 16, "sensors": read, **network}),
    )
    policy = Policy(PolicyDesign(spec, settings, ("extrinsic", "gail"), shared_critic))
    generator = torch.Generator().manual_seed(0)
    for weights in policy.requires_grad_(False).parameters():
        weights += 0.3 * torch.randn(weights.shape, generator=generator)
    policy.update_normalizers([values / 3 for values in observations_for(spec.sensors, 100, seed=1)])
    return Model(policy, origin)


def contract_graph(version=3, **inputs):
    graph = Graph()
    graph.constant_output("version_number", [version])
    for name, shape in inputs.items():
        graph.input(name, *shape)
    return graph


def loaded(graph):
    return OnnxModel(build_onnx(graph, ORIGIN), "probe.onnx")

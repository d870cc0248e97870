"""A probe with every kind of sensor and action, and a CUDA device on which to try it."""

from contextlib import nullcontext

import numpy as np
import pytest
import torch
from mock_cuda import mock_cuda
from probes import Probe

from playfield.spec.behavior import ActionSpec, BehaviorSpec, Sensor
from playfield.spec.steps import Actions, Decisions, Endings, Step

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
CUDA = "torch_settings.device=cuda"
SENSORS = {
    "own": Sensor("own", (3,)),
    "aim": Sensor("aim", (2,), is_goal=True),
    "eye": Sensor("eye", (9, 8, 2), "image"),
    "balls": Sensor("balls", (4, 2), "set"),
}


@pytest.fixture
def cuda(monkeypatch):
    """The real device if there is one, and otherwise its imitation."""
    monkeypatch.setenv("PLAYFIELD_CUDA_GRAPHS", "1")
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)  # it keeps 10 bits
    with nullcontext() if torch.cuda.is_available() else mock_cuda(monkeypatch):
        yield


class Noisy(Probe):
    """Random observations, masks and endings, which don't depend on the actions. Only the rewards do."""

    def __init__(self, *sensors, actions=None, count=24):
        self.spec = BehaviorSpec(tuple(SENSORS[name] for name in sensors), actions or ActionSpec(2, (3, 2)))
        self.behaviors, self.agents = {"Probe": self.spec}, np.arange(count)

    def reset(self, seed):
        self.random = np.random.default_rng(seed)
        return {"Probe": Step(self.decisions(np.zeros(len(self.agents))))}

    def step(self, actions):
        rewards = np.hstack(actions["Probe"]).sum(1) + self.random.normal(size=len(self.agents))
        ended = np.flatnonzero(self.random.random(len(self.agents)) < 0.15)
        endings = Endings(**self.report(rewards), truncated=self.agents % 2 == 0).take(ended)
        return {"Probe": Step(self.decisions(rewards), endings)}

    def scripted_actions(self, behavior, teaching=False):
        count, actions = len(self.agents), self.spec.actions
        return Actions(np.full((count, actions.continuous), 0.5, "f4"), np.zeros((count, len(actions.branches)), int))

    def report(self, rewards):
        observations = tuple(
            self.random.integers(256, size=(len(self.agents), *each.shape), dtype=np.uint8)
            if each.kind == "image"
            else self.random.standard_normal((len(self.agents), *each.shape), np.float32)
            for each in self.spec.sensors
        )
        return {"agents": self.agents, "observations": observations, "rewards": rewards.astype(np.float32)}

    def decisions(self, rewards):
        branches = self.spec.actions.branches
        masks = self.random.random((len(self.agents), sum(branches))) < 0.7
        masks[:, np.cumsum([0, *branches])[:-1]] = True
        return Decisions(**self.report(rewards), masks=masks if branches else None)

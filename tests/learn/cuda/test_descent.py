"""The GPU's path, held to the CPU's."""

import numpy as np
import pytest
import torch
from gpus import CUDA, Noisy, cuda, needs_cuda  # noqa: F401
from probes import Crowd, Probe, collector_for, signs, trained

from playfield.learn.actors import ScriptedActor
from playfield.learn.cuda.descent import QueuedDescent
from playfield.learn.cuda.optimizer import QueuedOptimizer
from playfield.learn.optimizer import DivergenceError, Optimizer
from playfield.nets import queued
from playfield.run import trainers
from playfield.spec.behavior import ActionSpec

pytestmark = pytest.mark.usefixtures("cuda")
BASE = [
    "max_steps=600",
    "hyperparameters={buffer_size: 140, batch_size: 45, num_epoch: 2, learning_rate: 0.003, beta: 0.02, epsilon: 0.02}",
    "network_settings={hidden_units: 16, normalize: true, convolutions: [[4, 4, 2]], center_pixels: true}",
    "torch_settings.precision=fp32",
]
MUON = ["hyperparameters.optimizer=muon", "hyperparameters.weight_decay=0.5", "hyperparameters.max_grad_norm=0.3"]
SHARED, JOINT = "hyperparameters.shared_critic=true", "hyperparameters.joint_ratio=true"
LSTM, GRU = (f"network_settings.memory={{cell: {c}, sequence_length: 4, memory_size: 8}}" for c in ("lstm", "gru"))
SLOW = {
    "plain": (Noisy("own"), []),
    "a2c": (Noisy("own"), ["trainer_type=a2c"]),
    "continuous": (Noisy("own", actions=ActionSpec(3)), [JOINT]),
    "discrete": (Noisy("own", actions=ActionSpec(0, (3, 3))), []),
    "two signals": (Noisy("own"), ["reward_signals.rnd={network_settings: {hidden_units: 8}}"]),
    "teacher": (Noisy("own"), ["teacher={share: 0.5, steps: 400}"]),
    "image and gru": (Noisy("eye"), [GRU, SHARED, *MUON]),
    "every sensor": (Noisy("own", "aim", "eye", "balls"), []),
    "poca with memory": (Crowd(), ["trainer_type=poca", LSTM]),
    "agents that come and go": (Crowd(), [GRU]),
}
CASES = [
    pytest.param(Noisy("own"), [*MUON, SHARED, JOINT], id="muon"),
    pytest.param(Noisy("own"), [LSTM], id="lstm"),
    *(pytest.param(*case, id=name, marks=pytest.mark.slow) for name, case in SLOW.items()),
]


def train(env, settings, monkeypatch, kind, method):
    """Returns the trainers, and every gradient that an optimiser of this `kind` was given for a policy."""
    gradients, real = [], getattr(kind, method)

    def step(optimizer, gradient, rate):
        if optimizer._matrices and len(optimizer._flat) == size:
            gradients.append(gradient.cpu().clone())
        return real(optimizer, gradient, rate)

    with monkeypatch.context() as patch:
        patch.setattr(kind, method, step)
        collector = collector_for(env, *BASE, *settings)
        size = len(flat(next(iter(collector.actors.values()))))
        while not all(trainer.finished for trainer in collector.actors.values()):
            collector.step()
    return collector.actors, gradients


def flat(trainer):
    return torch.cat([each.detach().cpu().ravel() for each in trainer.policy.parameters()])


def error(found, expected):
    return float((found - expected).norm() / expected.norm())


@pytest.mark.parametrize("graphs", ["0", pytest.param("1", marks=pytest.mark.slow)])
@pytest.mark.parametrize(("env", "settings"), CASES)
def test_gradients_weights_and_figures_are_those_of_the_cpu(env, settings, graphs, monkeypatch):
    monkeypatch.setenv("PLAYFIELD_CUDA_GRAPHS", graphs)
    monkeypatch.setattr(trainers, "_teacher", ScriptedActor)
    expected, its_gradients = train(env, [*settings, "torch_settings.device=cpu"], monkeypatch, Optimizer, "_step")
    start = collector_for(env, *BASE, *settings).actors
    found, gradients = train(env, [*settings, CUDA], monkeypatch, QueuedOptimizer, "queue")
    assert len(gradients) == len(its_gradients) >= 4
    assert error(gradients[0], its_gradients[0]) < 1e-4
    assert np.median(list(map(error, gradients, its_gradients, strict=False))) < 1e-3
    for name, trainer in found.items():
        assert error(flat(trainer) - flat(start[name]), flat(expected[name]) - flat(start[name])) < 0.01
        assert trainer.statistics.keys() == expected[name].statistics.keys()
        for tag, values in trainer.statistics.items():
            assert values == pytest.approx(expected[name].statistics[tag], rel=2e-3, abs=2e-4), tag


@pytest.mark.slow
@pytest.mark.parametrize("precision", [pytest.param("fp32", marks=needs_cuda), "bf16"])
@pytest.mark.parametrize("settings", [[GRU, *MUON], [LSTM, SHARED]], ids=["gru", "lstm"])
def test_graphs_do_what_their_code_would(settings, precision, monkeypatch):
    def weights():
        chosen = CUDA, f"torch_settings.precision={precision}"
        return flat(trained(Noisy("own", "eye"), *BASE, *settings, *chosen).actors["Probe"])

    with_graphs = weights()
    monkeypatch.setattr(queued.Replay, "__call__", lambda replay, *arguments: replay._work(*arguments))
    assert error(with_graphs, weights()) < 1e-4


@pytest.mark.slow
def test_bf16_rounds_the_gradient_and_no_more(monkeypatch):
    def first_gradient(precision):
        chosen = [CUDA, f"torch_settings.precision={precision}", "trainer_type=a2c"]
        return train(Noisy("own", "eye", actions=ActionSpec(2)), chosen, monkeypatch, QueuedOptimizer, "queue")[1][0]

    assert 1e-4 < error(first_gradient("bf16"), first_gradient("fp32")) < 0.1


@pytest.mark.slow
@pytest.mark.parametrize("settings", [[], [GRU, *MUON]], ids=["plain", "gru"])
def test_nothing_waits_for_the_gpu_within_an_update(settings, monkeypatch):
    def queue(*arguments, real=QueuedDescent.queue):
        torch.cuda.set_sync_debug_mode("error")
        try:
            return real(*arguments)
        finally:
            torch.cuda.set_sync_debug_mode("default")

    monkeypatch.setattr(QueuedDescent, "queue", queue)
    trainer = trained(Noisy("own", "eye"), *BASE, *settings, CUDA).actors["Probe"]
    assert len(trainer.statistics["Losses/Value Loss"]) == 4


@pytest.mark.slow
def test_without_graphs_or_padding_it_learns_the_same(monkeypatch):
    def weights():
        return flat(trained(Noisy("own"), *BASE, LSTM, *MUON, CUDA).actors["Probe"])

    recorded = weights()
    monkeypatch.setenv("PLAYFIELD_CUDA_GRAPHS", "0")
    monkeypatch.delattr(torch.cuda, "CUDAGraph")
    assert error(weights(), recorded) < 1e-4


def test_a_gradient_that_is_not_finite_stops_the_run():
    probe = Probe(signs, lambda seen, actions: (seen, 1e30 * seen))
    with np.errstate(all="ignore"), pytest.raises(DivergenceError, match="gradient isn't finite"):
        trained(probe, CUDA)


@needs_cuda
def test_graphs_are_recorded_beside_play_when_threaded(monkeypatch):
    monkeypatch.setattr(Probe, "is_remote", True)
    probe = Probe(signs, lambda seen, actions: (seen, actions.discrete[:, 0] == (seen > 0)))
    collector = trained(probe, "threaded=true", *MUON[:1], CUDA)
    assert np.mean([episode.reward for episode in collector.episodes["Probe"].take()[-500:]]) > 0.9

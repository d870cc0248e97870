"""Updates in the background. The tests hold an update back with an event, so nothing depends on timing."""

import threading

import numpy as np
import pytest
import torch
from probes import Crowd, Probe, collector_for, signs, trained

from playfield.learn.optimizer import DivergenceError
from playfield.learn.updates import ClippedUpdate

THREADED = "threaded=true"
MEMORY = "network_settings.memory={sequence_length: 3, memory_size: 8}"


@pytest.fixture(autouse=True)
def as_if_in_unity(monkeypatch):
    for kind in (Probe, Crowd):
        monkeypatch.setattr(kind, "is_remote", True)


@pytest.fixture
def permit(monkeypatch):
    """Updates wait until it is set."""
    event = threading.Event()

    def run(update, rollout, began, real=ClippedUpdate.run):
        assert event.wait(60)
        return real(update, rollout, began)

    monkeypatch.setattr(ClippedUpdate, "run", run)
    yield event
    event.set()


def matching():
    return Probe(signs, lambda seen, actions: (seen, actions.discrete[:, 0] == (seen > 0)))


def flat(policy):
    return torch.cat([each.detach().ravel() for each in policy.parameters()]).tolist()


@pytest.mark.parametrize("kind", ["ppo", "a2c", "poca"])
def test_it_learns(kind):
    collector = trained(matching(), THREADED, f"trainer_type={kind}", "hyperparameters.learning_rate=0.03")
    assert np.mean([episode.reward for episode in collector.episodes["Probe"].take()[-500:]]) > 0.9


def test_play_goes_on_with_the_old_weights_and_keeps_its_newer_normaliser(permit):
    collector = collector_for(matching(), THREADED, "network_settings.normalize=true")
    trainer = collector.actors["Probe"]
    before = flat(trainer.policy)
    for _ in range(7):
        collector.step()
    assert (trainer.steps, trainer.updated_at, flat(trainer.policy), trainer.statistics) == (448, 256, before, {})
    permit.set()
    trainer.settle()
    assert flat(trainer.policy) == flat(trainer._update.policy) != before
    assert trainer.policy.normalizers[0].count == 1 + 8 * 64
    assert len(trainer.statistics["Losses/Value Loss"]) == 1


def test_values_from_before_an_update_are_not_used_after_it(permit):
    collector = collector_for(matching(), THREADED, "hyperparameters.shared_critic=true")
    for _ in range(6):
        collector.step()
    trainer = collector.actors["Probe"]
    valued = trainer._rollout.links["valued"][: trainer._rollout.size]
    assert valued.any()
    permit.set()
    trainer.settle()
    assert not valued.any()


def test_weights_are_taken_in_at_the_first_step_after_they_are_ready():
    collector = collector_for(matching(), THREADED)
    trainer = collector.actors["Probe"]
    before = flat(trainer.policy)
    for _ in range(4):
        collector.step()
    trainer._overlap._background._job.result()
    collector.step()
    assert flat(trainer.policy) != before


def test_every_buffer_is_learnt_from_and_is_a_time_to_save():
    collector = collector_for(matching(), THREADED)
    trainer, saves = collector.actors["Probe"], []
    for _ in range(20):
        collector.step()
        saves += [trainer.steps] * (trainer.steps == trainer.updated_at)
    assert saves == [256, 512, 768, 1024, 1280]
    assert trainer.snapshot(with_rollout=False)["optimizer"]["steps"] == 5 * 6


@pytest.mark.parametrize("kind", ["ppo", "poca"])
def test_settled_at_once_it_equals_an_unthreaded_run(kind):
    """So all that an update carries over reaches the next rollout: mates, memories and running returns."""

    def weights(*settings):
        carried = MEMORY, "hyperparameters.scale_rewards=true", "reward_signals.rnd={scale_rewards: true}"
        env = Crowd()
        del env.behaviors["Red"]
        collector = collector_for(env, f"trainer_type={kind}", "network_settings.normalize=true", *carried, *settings)
        (trainer,) = collector.actors.values()
        while trainer.steps < 1100:
            collector.step()
            trainer.settle()
        return flat(trainer.policy)

    np.testing.assert_allclose(weights(THREADED), weights(), atol=1e-4)  # rounding differs


@pytest.mark.filterwarnings("ignore:overflow")
def test_an_error_in_the_background_is_raised_and_leaves_the_weights_alone():
    collector = collector_for(Probe(signs, lambda seen, _: (seen, seen * 1e30)), THREADED)
    before = flat(collector.actors["Probe"].policy)
    with pytest.raises(DivergenceError):
        [collector.step() for _ in range(8)]
    assert flat(collector.actors["Probe"].policy) == before

import numpy as np
import pytest
import torch
from probes import Probe, collector_for, observing, signs, trained, zeros

from playfield.learn import losses, updates
from playfield.learn.optimizer import DivergenceError, Optimizer
from playfield.spec.behavior import ActionSpec
from playfield.spec.errors import PlayfieldError

CRITICS = pytest.mark.parametrize(
    "critic", ["hyperparameters.shared_critic=true", "hyperparameters.shared_critic=false"]
)


def values(collector, *numbers):
    policy = collector.actors["Probe"].policy
    return policy.values(policy.prepare(observing(*numbers)))[0].tolist()


def likeliest(collector, *numbers):
    policy = collector.actors["Probe"].policy
    distribution, _ = policy(policy.prepare(observing(*numbers)))
    return policy.to_actions(distribution.mode().detach().numpy().T)


@CRITICS
def test_the_value_follows_the_observation(critic):
    collector = trained(Probe(signs, lambda seen, _: (seen, 2 * seen)), critic)
    assert values(collector, -1, 1) == pytest.approx([-2, 2], abs=0.05)


@CRITICS
def test_a_late_reward_is_discounted(critic):
    probe = Probe(zeros, lambda seen, _: (seen + 1, seen == 1), length=2)
    assert values(trained(probe, critic, "reward_signals.extrinsic.gamma=0.5"), 0, 1) == pytest.approx(
        [0.5, 1], abs=0.03
    )


@CRITICS
def test_a_time_limit_is_not_death(critic):
    endless = Probe(zeros, lambda seen, _: (seen, 1.0), length=3, truncates=True)
    assert values(trained(endless, critic, "reward_signals.extrinsic.gamma=0.8"), 0) == pytest.approx([5], abs=0.1)


def test_a_time_limit_is_valued_from_the_final_observation():
    # Each episode is one step, and ends on 1 wherever it starts. Only 1 pays, so V(1) = 2 and V(-1) = 0.5 V(1).
    # Valued from the step's own observation V(-1) would be 0, and from the next episode's, 0.5.
    probe = Probe(signs, lambda seen, _: (np.ones_like(seen), seen == 1), truncates=True)
    assert values(trained(probe, "reward_signals.extrinsic.gamma=0.5"), -1, 1) == pytest.approx([1, 2], abs=0.05)


def test_strength_multiplies_the_reward():
    probe = Probe(zeros, lambda seen, _: (seen, 4.0))
    assert values(trained(probe, "reward_signals.extrinsic.strength=0.25"), 0) == pytest.approx([1], abs=0.02)


def test_scaled_rewards_have_a_deviation_of_one():
    probe = Probe(signs, lambda seen, _: (seen, 1000 * seen))
    assert values(trained(probe, "hyperparameters.scale_rewards=true"), -1, 1) == pytest.approx([-1, 1], abs=0.05)


@pytest.mark.parametrize(
    "setting",
    [
        "hyperparameters.optimizer=adam",
        "hyperparameters.optimizer=muon",
        "hyperparameters.joint_ratio=true",
        "network_settings.normalize=true",
        "torch_settings.precision=bf16",
    ],
)
def test_hybrid_actions_follow_the_observation(setting):
    def rule(seen, actions):
        right = actions.discrete == np.where(seen[:, None] > 0, [2, 0], [1, 1])
        return seen, right.sum(1) - 4 * np.abs(actions.continuous[:, 0] - seen / 2)

    actions = likeliest(trained(Probe(signs, rule, ActionSpec(1, (3, 2))), setting, "max_steps=20000"), -1, 1)
    assert actions.continuous[:, 0] == pytest.approx([-0.5, 0.5], abs=0.07)
    assert actions.discrete.tolist() == [[1, 1], [2, 0]]


def test_it_learns_the_best_allowed_choice_and_never_takes_a_masked_one():
    def masks(seen):
        return np.column_stack([np.ones((len(seen), 2), bool), seen > 0])

    def rule(seen, actions):
        assert not (actions.discrete[seen < 0] == 2).any()
        return seen, actions.discrete[:, 0]

    collector = trained(Probe(signs, rule, ActionSpec(branches=(3,)), masks=masks))
    assert np.mean([episode.reward for episode in collector.episodes["Probe"].take()[-1000:]]) == pytest.approx(
        1.5, 0.05
    )


def test_the_probability_ratio_is_one_on_the_first_minibatch_of_every_update(monkeypatch):
    log_ratios = []

    def surrogate(log_ratio, *others, real=losses.clipped_surrogate):
        log_ratios.append(abs(log_ratio))
        return real(log_ratio, *others)

    monkeypatch.setattr(losses, "clipped_surrogate", surrogate)
    monkeypatch.setattr(updates, "compiled", lambda function: function)
    drifting = Probe(signs, lambda seen, actions: (seen + 3, actions.continuous[:, 0]), ActionSpec(2, (3, 2)), length=7)
    trained(drifting, "network_settings.normalize=true", "max_steps=1024")
    by_update = np.reshape(log_ratios, (4, 6, -1)).max(2)
    assert by_update[:, 0].max() < 1e-5
    assert by_update[:, 1:].min() > 1e-3


def test_a_last_minibatch_of_one_is_dropped(monkeypatch):
    sizes = []

    def descend(self, objective, count, rate, fewest_rows, real=Optimizer.descend):
        sizes.append(count)
        return real(self, objective, count, rate)

    monkeypatch.setattr(Optimizer, "descend", descend)
    trained(Probe(signs, lambda seen, _: (seen, seen), count=257), "max_steps=257", "hyperparameters.num_epoch=1")
    assert sizes == [128, 128]


def test_schedules_fall_to_their_floors():
    settings = "hyperparameters.beta=0.01", "max_steps=1024"
    statistics = trained(Probe(signs, lambda seen, _: (seen, seen)), *settings).actors["Probe"].statistics
    assert statistics["Policy/Learning Rate"] == pytest.approx([0.01, 0.0075, 0.005, 0.0025])
    assert statistics["Policy/Epsilon"] == pytest.approx([0.2, 0.175, 0.15, 0.125])
    assert statistics["Policy/Beta"] == pytest.approx([0.01, 0.0075025, 0.005005, 0.0025075])


def test_a_reward_that_is_not_a_number_is_named():
    with pytest.raises(PlayfieldError, match="agent 3 of Probe a reward of nan"):
        trained(Probe(zeros, lambda seen, _: (seen, np.where(np.arange(64) == 3, np.nan, 0))))


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("normalize", ["true", "false"])
def test_an_observation_that_is_not_finite_is_named(bad, normalize):
    probe = Probe(zeros, lambda seen, _: (np.where(np.arange(64) == 5, bad, 0), 0.0), length=10)
    with pytest.raises(PlayfieldError, match=rf"Agent 5 observed {bad} at \[0\] of 'number'"):
        trained(probe, f"network_settings.normalize={normalize}")


def test_a_diverging_update_never_reaches_the_weights():
    collector = collector_for(Probe(signs, lambda seen, _: (seen, seen * 1e30)))
    with pytest.raises(DivergenceError), np.errstate(over="ignore"):
        [collector.step() for _ in range(4)]
    assert all(torch.isfinite(weights).all() for weights in collector.actors["Probe"].policy.parameters())

import numpy as np
import pytest
import torch
from torch.distributions import Categorical, Normal

from playfield.config.schema import NetworkSettings
from playfield.kit.compiling import compiled
from playfield.nets.actions import ActionHead
from playfield.nets.normalizer import Normalizer
from playfield.nets.policy import Policy, PolicyDesign
from playfield.nets.sampling import draw_noise, sample
from playfield.spec.behavior import ActionSpec, BehaviorSpec, Sensor
from playfield.spec.errors import PlayfieldError

HYBRID = ActionSpec(2, (3, 4))
SPEC = BehaviorSpec((Sensor("a", (300,)), Sensor("b", (100,))), HYBRID)


def drawn(spec, outputs, masks=None, noise=None):
    """Actions and their log-probabilities, each [parts, batch], with a deviation of 0.5."""
    count = outputs.shape[1]
    noise = draw_noise(spec, count, np.random.default_rng(0)) if noise is None else noise
    masks = np.zeros((0, 0), bool) if masks is None else np.tile(masks, (count, 1))
    chosen, log_std = np.empty((count, 2, spec.parts), np.float32), np.full(spec.continuous, np.log(0.5), np.float32)
    assert compiled(sample)(
        np.array(outputs, np.float32, order="C"), log_std, np.array(spec.branches), masks, noise, chosen
    )
    return chosen.transpose(1, 2, 0)


def test_log_probabilities_match_pytorch():
    outputs = torch.randn(9, 50, generator=torch.Generator().manual_seed(0))
    distribution = ActionHead(HYBRID, initial_std=0.5)(outputs, None)
    actions, log_probs = torch.from_numpy(drawn(HYBRID, outputs.numpy()))
    normal = Normal(outputs[:2], 0.5)
    first, second = Categorical(logits=outputs[2:5].T), Categorical(logits=outputs[5:].T)
    expected = torch.vstack([normal.log_prob(actions[:2]), first.log_prob(actions[2]), second.log_prob(actions[3])])
    torch.testing.assert_close(log_probs, expected)
    torch.testing.assert_close(distribution.log_softmax[1].T, second.logits)


def test_samples_follow_the_probabilities_that_the_masks_leave():
    count, masks = 40_000, np.array([[True, True, True, False, True, True, False]])
    outputs = np.array([1, -2, *np.log([0.2, 0.3, 0.5]), *np.log([0.1, 0.2, 0.3, 0.4])], np.float32)[:, None]
    actions, _ = drawn(HYBRID, outputs.repeat(count, 1), masks)
    assert actions[:2].mean(1) == pytest.approx([1, -2], abs=0.01)
    assert actions[:2].std(1) == pytest.approx([0.5, 0.5], abs=0.01)
    assert np.bincount(actions[2].astype(int)) / count == pytest.approx([0.2, 0.3, 0.5], abs=0.01)
    assert np.bincount(actions[3].astype(int)) / count == pytest.approx([0, 0.4, 0.6], abs=0.01)
    distribution = ActionHead(HYBRID, 0.5)(torch.from_numpy(outputs), torch.from_numpy(masks))
    assert distribution.mode()[:, 0].tolist() == [1, -2, 2, 2]
    assert distribution.log_softmax[1, :, 0].exp().tolist() == pytest.approx([0, 0.4, 0.6, 0])


@pytest.mark.parametrize(("luck", "expected"), [(0.0, [1, 1]), (np.nextafter(np.float32(1), np.float32(0)), [1, 2])])
def test_the_most_extreme_noise_picks_no_masked_choice(luck, expected):
    spec, masks = ActionSpec(branches=(3, 4)), [False, True, False, False, True, True, False]
    outputs = np.random.default_rng(0).normal(size=(7, 5000))
    actions, _ = drawn(spec, outputs, masks, np.full((5000, 2), luck, np.float32))
    assert np.unique(actions, axis=1).T.tolist() == [expected]


def test_a_wholly_masked_branch_still_gives_one_of_its_choices():
    actions, _ = drawn(ActionSpec(branches=(2, 5)), np.zeros((7, 100)), [False] * 7)
    assert np.unique(actions[0]).tolist() == [0, 1]


def test_the_normalizer_has_the_moments_of_all_it_saw():
    data = np.random.default_rng(0).normal([1000, 0, 7], [1, 50, 0], (3000, 3)).astype(np.float32)
    normalizer = Normalizer(3)
    for batch in np.array_split(data, [1, 10, 1000]):
        normalizer.update(torch.from_numpy(batch))
    with_prior = np.vstack([np.zeros(3), data])
    mean, variance = with_prior.mean(0), with_prior.var(0) + 1 / 3001
    expected = ((data - mean) / np.sqrt(variance)).clip(-5, 5)
    assert normalizer(torch.from_numpy(data)).numpy() == pytest.approx(expected, abs=1e-3)
    assert normalizer(torch.tensor([[1e9, -1e9, 7]]))[0, :2].tolist() == [5, -5]


def test_a_plain_config_gets_the_network_of_ml_agents():
    policy = Policy(PolicyDesign(SPEC, NetworkSettings()))
    first, second = policy.actor.hidden
    assert (first.weight.shape, second.weight.shape) == ((128, 400), (128, 128))
    assert first.weight.std().item() == pytest.approx(400**-0.5, rel=0.02)
    assert policy.actor.output.weight[:2].std().item() == pytest.approx(0.2 * 128**-0.5, rel=0.15)
    assert policy.actor.output.weight[2:].std().item() == pytest.approx(0.1 * 128**-0.5, rel=0.1)
    assert not torch.equal(policy.critic.hidden[0].weight, first.weight)

    seen = np.random.default_rng(0).normal(size=(5, 400)).astype(np.float32)
    hidden = torch.from_numpy(seen)
    for layer in (first, second):
        hidden = hidden @ layer.weight.T
        hidden = hidden * hidden.sigmoid()
    distribution, _ = policy(policy.prepare([seen[:, :300], seen[:, 300:]]))
    torch.testing.assert_close(distribution.mean.T, hidden @ policy.actor.output.weight[:2].T)
    assert distribution.log_std.tolist() == [[0], [0]]
    actions = policy.to_actions(np.array([[1.5, -9, 2, 3]], np.float32))
    assert (actions.continuous.tolist(), actions.discrete.tolist()) == ([[0.5, -1]], [[2, 3]])


@pytest.mark.parametrize("shared", [False, True])
def test_starting_from_a_policy_matches_value_heads_by_signal(shared):
    old = Policy(PolicyDesign(SPEC, NetworkSettings(), ("gail", "extrinsic"), shared), seed=1)
    new = Policy(PolicyDesign(SPEC, NetworkSettings(), ("extrinsic", "curiosity", "rnd"), shared), seed=2)
    new.start_from(old)
    inputs = [torch.randn(4, 400)]
    torch.testing.assert_close(new.values(inputs)[0], old.values(inputs)[1])
    torch.testing.assert_close(new(inputs)[0], old(inputs)[0])
    assert not np.allclose(new.values(inputs)[1], old.values(inputs)[0])


@pytest.mark.parametrize(("squash", "expected"), [(False, [0.25, -1]), (True, np.tanh([0.25, -2]))])
def test_each_action_can_have_a_range_of_its_own(squash, expected):
    spec = BehaviorSpec((Sensor("speed", (1,)),), ActionSpec(2))
    policy = Policy(PolicyDesign(spec, NetworkSettings(action_range=[4, 0.5], squash_actions=squash)))
    actions = policy.to_actions(np.float32([[1, -1]]))
    np.testing.assert_allclose(actions.continuous, [expected], rtol=1e-6)
    np.testing.assert_allclose(policy.to_parts(actions), [[1, -1 if squash else -0.5]], rtol=1e-5)
    with pytest.raises(PlayfieldError, match="one for each of 2 continuous actions"):
        Policy(PolicyDesign(spec, NetworkSettings(action_range=[1, 2, 3])))

"""The actor whose deviations depend on the observation, as it plays here and as it is exported."""

import numpy as np
import onnxruntime
import pytest
import torch
from exports import CONTINUOUS, HYBRID, ORIGIN, deciding, vectors
from replays import Static, arena_for

from playfield.formats.onnx_files import build_onnx
from playfield.learn.actors import PolicyActor

COPIES = 4000


@pytest.mark.parametrize("actions", [CONTINUOUS, HYBRID])
def test_the_policy_and_its_export_sample_from_one_squashed_distribution(actions):
    policy = arena_for(Static(vectors(3), actions))[1]["Probe"].policy.requires_grad_(False)
    policy.actor.output.weight *= 4
    policy.actor.output.bias[-2:] = torch.tensor([-1.5, -50])  # the second deviation is at its limit
    seen = np.float32([[1, -2, 0.5], [-1, 1, 2]])
    distribution, _ = policy(policy.prepare([seen]))
    mean, std = distribution.mean.numpy().T, distribution.log_std.exp().numpy().T
    assert abs(np.log(std[0, 0] / std[1, 0])) > 0.2
    assert std[:, 1] == pytest.approx(np.exp(-20))

    feeds = {"obs_0": seen.repeat(COPIES, 0)}
    if actions.branches:
        feeds["action_masks"] = np.ones((2 * COPIES, sum(actions.branches)), np.float32)
    session = onnxruntime.InferenceSession(build_onnx(policy.as_graph(), ORIGIN).SerializeToString())
    exported, likeliest = session.run(["continuous_actions", "deterministic_continuous_actions"], feeds)
    played = PolicyActor(policy, 0).act(deciding(feeds["obs_0"]))
    assert likeliest[::COPIES] == pytest.approx(np.tanh(mean), abs=1e-5)
    for drawn in (exported, played.continuous):
        raw = np.arctanh(drawn.astype(np.float64)).reshape(2, COPIES, 2)
        assert raw.mean(1) == pytest.approx(mean, abs=0.1 * float(std.max()))
        assert raw.std(1) == pytest.approx(std, rel=0.06, abs=1e-6)
    if actions.branches:
        first_choices = distribution.log_softmax[:, 0].exp().numpy().T
        for drawn in (session.run(["discrete_actions"], feeds)[0], played.discrete):
            assert (drawn == 0).reshape(2, COPIES, -1).mean(1) == pytest.approx(first_choices, abs=0.04)

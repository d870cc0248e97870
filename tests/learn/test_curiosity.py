"""The curiosity and RND reward signals."""

import numpy as np
import pytest
import torch
from mazes import success
from probes import Crowd, Probe, collector_for, signs, trained
from torch.nn import functional

from playfield.config.behavior import IntrinsicSettings
from playfield.config.schema import NetworkSettings
from playfield.learn.curiosity import Curiosity
from playfield.learn.explorer import Explorer
from playfield.learn.optimizer import DivergenceError, Optimizer
from playfield.learn.rnd import RND
from playfield.nets.policy import Policy, PolicyDesign
from playfield.spec.behavior import ActionSpec, BehaviorSpec, Sensor
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Decisions, Endings, Step

HYBRID = ActionSpec(2, (3, 2))
VECTORS = BehaviorSpec((Sensor("a", (3,)), Sensor("b", (2,))), HYBRID)
BOTH = BehaviorSpec((Sensor("a", (3,)), Sensor("eye", (8, 12, 3), "image"), Sensor("b", (2,))), HYBRID)
CONVOLUTIONS = [[4, 2, 2]]
each_signal = pytest.mark.parametrize("kind", [Curiosity, RND])


class Recorder:
    """Fills a rollout with an untrained policy's play. `world(actions)` gives the next observations, or noise."""

    def __init__(self, spec=VECTORS, agents=8, world=None, precision=torch.float32):
        self.policy = Policy(PolicyDesign(spec, NetworkSettings(hidden_units=4, convolutions=CONVOLUTIONS)))
        self.policy.precision = precision
        self.random, self.agents, self.world = np.random.default_rng(0), np.arange(agents), world or self.noise
        self.explorer = Explorer(self.policy, 64, self.random, 1)
        self.rollout, self.decisions = self.explorer.rollout, Decisions(**self.report(None))
        self.explorer.observe(Step(self.decisions), 0)

    def noise(self, _):
        shapes = [(sensor, (len(self.agents), *sensor.shape)) for sensor in self.policy.design.spec.sensors]
        return [self.random.random(shape) * (255 if sensor.kind == "image" else 1) for sensor, shape in shapes]

    def report(self, actions):
        seen = zip(self.world(actions), self.policy.design.spec.sensors, strict=True)
        observations = tuple(values.astype(sensor.dtype) for values, sensor in seen)
        return {"agents": self.agents, "observations": observations, "rewards": np.zeros(len(self.agents), "f4")}

    def play(self, steps, end_at=None):
        if self.rollout.transitions:
            self.rollout.clear()
        for step in range(steps):
            actions, endings = self.explorer.act(self.decisions), None
            if step == end_at:
                endings = Endings(**self.report(actions), truncated=np.zeros(len(self.agents), bool))
            self.decisions = Decisions(**self.report(actions))
            self.explorer.observe(Step(self.decisions, endings), 0)
        self.explorer.finish_inputs(self.decisions)
        return self.rollout, self.rollout.transition_rows()

    def signal(self, kind, threads=1, network=None, **settings):
        network = {"hidden_units": 16, "convolutions": CONVOLUTIONS, **(network or {})}
        settings = IntrinsicSettings(network_settings=network, **settings)
        return kind(settings, self.policy, np.random.default_rng(1), threads)


def update(signal, rollout, minibatches):
    return signal.rewards(rollout), signal.learn(rollout, minibatches)


def hidden(network, values):
    for layer in network.hidden:
        values = functional.silu(values @ layer.weight.T + layer.bias)
    return values


def embedded(embedding, rollout, rows):
    values, *images = rollout.inputs_at(rows)
    codes = [encoder(image, torch.float32) for encoder, image in zip(embedding.encoders, images, strict=True)]
    return hidden(embedding, torch.cat([values, *codes], 1))


def plain_errors(signal, rollout, rows):
    """Each row's reward, and the losses by their tags and weights, in the plainest way."""
    if isinstance(signal, RND):
        errors = ((embedded(signal.predictor, rollout, rows) - embedded(signal.target, rollout, rows)) ** 2).sum(1)
        return errors, {"Losses/RND Loss": (1, errors.mean())}

    def model(network, *parts):
        return hidden(network, torch.cat(parts, 1)) @ network.output.weight.T + network.output.bias

    before, after = (embedded(signal.embedding, rollout, each) for each in (rows, rollout.links["following"][rows]))
    actions = torch.tensor(rollout.chosen[rows, 0])
    continuous, first, second = actions[:, :2], actions[:, 2].long(), actions[:, 3].long()
    predicted = model(signal.dynamics.forward_model, before, continuous, torch.eye(3)[first], torch.eye(2)[second])
    errors = 0.5 * ((predicted - after) ** 2).sum(1)
    guess = model(signal.dynamics.inverse_model, before, after)
    inverse = ((guess[:, :2] - continuous) ** 2).sum(1).mean()
    inverse += functional.cross_entropy(guess[:, 2:5], first) + functional.cross_entropy(guess[:, 5:], second)
    return errors, {"Losses/Curiosity Forward Loss": (2, errors.mean()), "Losses/Curiosity Inverse Loss": (8, inverse)}


@each_signal
@pytest.mark.parametrize(("spec", "threads"), [(VECTORS, 1), (BOTH, 1), (BOTH, 2)], ids=["vectors", "both", "threads"])
def test_rewards_losses_and_gradients_are_those_of_the_formulas(kind, spec, threads, monkeypatch):
    recorder = Recorder(spec, agents=50)
    signal, (rollout, rows) = recorder.signal(kind, threads, strength=0.001), recorder.play(12, end_at=4)
    update(signal, rollout, [rows])
    gradients = []
    monkeypatch.setattr(Optimizer, "_step", lambda _, gradient, rate: gradients.append(gradient.clone()))
    minibatch = recorder.random.permutation(rows)[:550]  # with images, several chunks
    rewards, figures = update(signal, rollout, [minibatch])

    assert rewards[rows] == pytest.approx(plain_errors(signal, rollout, rows)[0].detach().numpy(), rel=1e-4)
    assert not np.delete(rewards, rows).any()
    losses = plain_errors(signal, rollout, minibatch)[1]
    assert {tag: figures[tag] for tag in losses} == pytest.approx({t: v.item() for t, (_, v) in losses.items()}, 1e-4)
    learning = [signal.predictor] if kind is RND else [signal.embedding, signal.dynamics]
    parameters = [parameter for network in learning for parameter in network.parameters()]
    expected = torch.autograd.grad(sum(weight * loss for weight, loss in losses.values()), parameters)
    torch.testing.assert_close(gradients[0], torch.cat([each.flatten() for each in expected]), rtol=1e-3, atol=1e-4)


@each_signal
def test_bfloat16_gives_nearly_the_same_rewards(kind):
    def rewards(precision):
        recorder = Recorder(BOTH, precision=precision)
        signal, (rollout, rows) = recorder.signal(kind, strength=0.001), recorder.play(5)
        update(signal, rollout, [rows])
        return signal.rewards(rollout)

    assert rewards(torch.bfloat16) == pytest.approx(rewards(torch.float32), rel=0.05)


@pytest.mark.parametrize(("strength", "cap"), [(50, 0.02), (-50, 0.02), (0, None)])
def test_curiosity_pays_nothing_at_first_and_then_at_most_1(strength, cap):
    recorder = Recorder()
    rollout, rows = recorder.play(10)
    capped, free = (recorder.signal(Curiosity, strength=each) for each in (strength, 1e-6))
    assert not update(capped, rollout, [rows])[0].any()
    update(free, rollout, [rows])
    assert free.rewards(rollout).max() > 0.02
    assert capped.rewards(rollout) == pytest.approx(free.rewards(rollout).clip(0, cap))


def test_curiosity_encodes_each_observation_once():
    recorder = Recorder(BOTH, agents=50)
    signal, (rollout, rows), encoded = recorder.signal(Curiosity), recorder.play(20), []
    signal.embedding.register_forward_hook(lambda _, __, features: encoded.append(len(features)))
    update(signal, rollout, [rows])
    assert 1050 <= sum(encoded) <= 1050 + len(encoded)  # but for those at the edge of a chunk
    encoded.clear()
    signal.rewards(rollout)
    assert sum(encoded) == 1050


@each_signal
def test_batch_size_takes_a_random_share_of_ordered_rows(kind, monkeypatch):
    recorder, taken = Recorder(), []
    signal, (rollout, rows) = recorder.signal(kind, batch_size=20), recorder.play(20)
    monkeypatch.setattr(
        signal, "_losses", lambda _, rows, real=signal._losses: real(rollout, taken.append(rows) or rows)
    )
    update(signal, rollout, [rows])
    update(signal, rollout, [rows[:50], rows[50:57]])
    assert [len(set(each)) for each in taken] == [20, 20, 7]
    assert np.ptp(taken[0]) > 100


def test_the_inverse_model_learns_the_action_and_the_features_drop_noise():
    random = np.random.default_rng(2)

    def world(actions):
        shown = np.zeros(64) if actions is None else actions.discrete[:, 0] - 1
        return shown[:, None], random.standard_normal((64, 2))

    spec = BehaviorSpec((Sensor("lever", (1,)), Sensor("static", (2,))), ActionSpec(branches=(3,)))
    recorder = Recorder(spec, 64, world)
    signal = recorder.signal(Curiosity, learning_rate=0.01)

    def noise_against_lever():
        with torch.no_grad():
            features = signal.embedding(torch.tensor([[0.0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]]))
        lever, *noise = (features[1:] - features[0]).norm(dim=1)
        return max(noise) / lever

    assert noise_against_lever() > 0.5
    figures = [update(signal, rollout, [rows])[1] for rollout, rows in (recorder.play(2) for _ in range(200))]
    assert figures[0]["Losses/Curiosity Inverse Loss"] > 0.9
    assert figures[-1]["Losses/Curiosity Inverse Loss"] < 0.02
    assert noise_against_lever() < 0.1


def test_rnd_tires_of_what_it_has_seen_and_not_of_the_rest():
    spec = BehaviorSpec((Sensor("place", (16,)),), HYBRID)
    recorder = Recorder(spec, 16, lambda _: [np.eye(16)])
    signal, (rollout, rows) = recorder.signal(RND, learning_rate=0.01), recorder.play(1)
    first = update(signal, rollout, [rows[:8]] * 150)[0]
    later = signal.rewards(rollout)
    assert later[:8].max() < 0.01 * first[:8].mean()
    assert later[8:16].mean() > 0.3 * first[8:16].mean()


def test_scaling_and_episode_totals_carry_across_updates():
    recorder, twin = Recorder(agents=1), Recorder(agents=1)
    plain = recorder.signal(RND, gamma=0.5, strength=3)
    scaled = twin.signal(RND, gamma=0.5, strength=3, scale_rewards=True)
    raw = []
    for end_at in (None, 1):
        rollout, rows = recorder.play(2, end_at)
        (rewards, figures), (divided, _) = (
            update(plain, rollout, [rows]),
            update(scaled, twin.play(2, end_at)[0], [rows]),
        )
        raw += rewards[rows].tolist()
        assert ("Policy/Rnd Reward" in figures) == (end_at is not None)
    assert figures["Policy/Rnd Reward"] == pytest.approx(3 * sum(raw))
    a, b, c, d = raw
    returns = [0, a, a / 2 + b, a / 4 + b / 2 + c, a / 8 + b / 4 + c / 2 + d]  # and one imagined, of variance 1
    assert divided[rows] == pytest.approx(np.array([c, d]) / np.sqrt(np.var(returns) + 1 / 5), rel=1e-4)


@pytest.mark.parametrize(("sensors", "felt"), [(["eye"], "eye"), (["b"], "b"), (["b", "eye"], "b eye")])
def test_a_signal_reads_only_its_own_sensors(sensors, felt):
    recorder = Recorder(BOTH)
    signal, (rollout, _) = recorder.signal(RND, network={"sensors": sensors}), recorder.play(2)
    values, images = rollout.inputs[:2]
    changed = []
    for name, inputs in {"a": values[:, :3], "b": values[:, 3:], "eye": images}.items():
        before = signal.rewards(rollout)
        inputs.zero_()
        changed += [name] * (not np.array_equal(before, signal.rewards(rollout)))
    assert changed == felt.split()


def test_normalize_makes_the_size_of_observations_irrelevant():
    def rewards(size):
        random = np.random.default_rng(0)
        recorder = Recorder(agents=500, world=lambda _: [size * random.standard_normal((500, n)) for n in (3, 2)])
        return recorder.signal(RND, network={"normalize": True}).rewards(recorder.play(2)[0])

    assert rewards(1000) == pytest.approx(rewards(1), rel=0.02)


@each_signal
def test_a_network_that_is_not_finite_is_reported(kind):
    recorder = Recorder()
    signal, (rollout, rows) = recorder.signal(kind), recorder.play(2)
    (signal.predictor if kind is RND else signal.embedding).hidden[0].bias.data[0] = np.nan
    with pytest.raises(DivergenceError):
        update(signal, rollout, [rows])


@pytest.mark.parametrize(
    ("network", "message"),
    [
        ("{sensors: [nmber]}", "reward_signals.rnd.network_settings.sensors: .*Did you mean 'number'"),
        ("{hidden_units: 16000, num_layers: 3}", "The rnd network has 1,024,032,000 weights"),
        ("{hidden_layers: []}", "reward_signals.rnd.network_settings.hidden_layers: .*needs a layer"),
    ],
)
def test_bad_networks_are_refused(network, message):
    with pytest.raises(PlayfieldError, match=message):
        collector_for(Probe(signs, None), f"reward_signals.rnd.network_settings={network}")


def test_the_value_of_novelty_outlasts_an_episode():
    network = "{hidden_units: 8, memory: {memory_size: 8}}"  # a signal's memory is ignored
    own = f"reward_signals.rnd={{gamma: 0.75, learning_rate: 1.0e-10, network_settings: {network}}}"
    trainer = trained(Probe(lambda _, count: np.ones(count), lambda seen, _: (seen, 0.0)), own).actors["Probe"]
    reward, value = (trainer.statistics[f"Policy/Rnd {figure}"][-1] for figure in ("Reward", "Value Estimate"))
    assert value == pytest.approx(reward / (1 - 0.75), rel=0.05)


def test_agents_may_decide_at_different_times():
    own = "{scale_rewards: true, strength: 0.01, network_settings: {hidden_units: 8, normalize: true}}"
    settings = f"reward_signals.curiosity={own}", f"reward_signals.rnd={own}", "network_settings.normalize=true"
    env = Crowd()
    trained(env, *settings, "max_steps=4000")
    for transitions in env.truth.values():
        assert np.mean([reward for _, _, reward, _, _ in transitions[-200:]]) > 0.85


@pytest.mark.slow
@pytest.mark.parametrize("seed", [201, 202])
def test_the_maze_is_solved_with_either_signal_and_not_without(seed):
    assert success(None, seed) == 0
    assert success("curiosity", seed) > 0.5
    assert success("rnd", seed) > 0.5

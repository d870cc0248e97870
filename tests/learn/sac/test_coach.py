"""A whole gradient step against SAC written plainly, one sequence at a time, with autograd."""

import numpy as np
import pytest
import torch
from exports import BRANCHED, CONTINUOUS, HYBRID, vectors
from replays import Static, trained
from torch.distributions import Normal, TanhTransform

from playfield.learn import optimizer
from playfield.nets.actions import LOG_STD_RANGE
from playfield.nets.memory import Recall
from playfield.spec.behavior import Sensor

MEMORY = "network_settings.memory={memory_size: 8, sequence_length: 4}"
SIGNALS = "reward_signals={extrinsic: {gamma: 0.9, strength: 2}, rnd: {gamma: 0.5, strength: 0.01}}"
EVERY_KIND = (
    *vectors(3),
    Sensor("goal", (2,), is_goal=True),
    Sensor("eye", (20, 20, 1), "image"),
    Sensor("near", (3, 2), "set"),
)


def plain_losses(trainer, lesson, rows, after):
    """Sums over one sequence of the actor's loss, the critics' and the temperatures'."""
    coach, policy, sample, spec = trainer.coach, trainer.policy, lesson.sample, trainer.policy.design.spec.actions
    both, signals, branches = np.append(rows, after), len(trainer.signals), max(len(spec.branches), 1)
    inputs, allowed, alpha = sample.inputs_at(both), torch.tensor(sample.allowed[both]), coach.log_temperatures.exp()

    def recall(tower):
        return Recall(trainer.replay.states[sample.places[rows[0]], tower][None, None].copy(), np.ones(len(both), int))

    def q(critic, tower, actions):
        joined = torch.cat([critic.read(inputs, recall(tower)), actions.T], 1)
        return critic(joined).view(signals, -1, len(both))

    distribution, _ = policy(inputs, allowed, recall(0))
    actions, entropies, shares = torch.zeros(0, len(both)), [torch.zeros(len(both))], torch.ones(1, len(both))
    if spec.continuous:
        raw = distribution.mean + distribution.log_std.exp() * torch.tensor(lesson.noise[:, both])
        density = Normal(distribution.mean.double(), distribution.log_std.double().exp())
        exact = density.loc + density.scale * torch.tensor(lesson.noise[:, both])
        actions = raw.tanh()
        entropies = [(TanhTransform().log_abs_det_jacobian(exact, None) - density.log_prob(exact)).sum(0).float()]
    logs = [distribution.log_softmax[branch, :size] for branch, size in enumerate(spec.branches)]
    entropies = torch.stack([*entropies, *(-(each.exp() * each).sum(0) for each in logs)])
    bonus = (alpha.detach() * torch.tensor([1] + [1 / branches] * len(logs))) @ entropies
    chosen, picked = torch.tensor(sample.chosen[both, 0]).T, shares
    if logs:
        shares = torch.cat(logs).exp() / branches
        picks = zip(chosen[spec.continuous :].long(), spec.branches, strict=True)
        picked = torch.cat([torch.eye(size)[each].T for each, size in picks]) / branches

    with torch.no_grad():
        expected = [(q(target, tower, actions) * shares).sum(1) for tower, target in enumerate(coach.targets, 1)]
        next_values, targets = (torch.minimum(*expected) + bonus)[:, 1:], []
        for (name, signal), values in zip(trainer.signals.items(), next_values, strict=True):
            goes_on = torch.tensor(~sample.links["terminal"][rows] | (name == "rnd"))
            targets.append(signal.strength * torch.tensor(signal.replayed(sample)[rows]))
            targets[-1] += signal.gamma * goes_on * values
    taken = chosen[: spec.continuous].tanh()
    estimates = [(q(critic, tower, taken) * picked).sum(1)[:, :-1] for tower, critic in enumerate(coach.critics, 1)]
    errors = [0.5 * (each - torch.stack(targets)).square().mean(0).sum() for each in estimates]
    actor = -((q(coach.critics[0], 1, actions) * shares).sum(1).mean(0) + bonus)[:-1].sum()
    wanted = [torch.full((len(both),), -spec.continuous)]
    wanted += [0.2 * each.sum(1).log() for each in allowed.split(spec.branches, 1)] if logs else []
    surplus = (entropies.detach() - torch.stack(wanted))[:, :-1].sum(1)
    return torch.stack([actor, *errors, coach.log_temperatures @ surplus])


def sequences_of(sample):
    ends = np.flatnonzero(sample.links["following"] >= sample.transitions)
    return zip(np.split(np.arange(sample.transitions), ends[:-1] + 1), sample.links["following"][ends], strict=True)


def started(actions, *settings, sensors=None):
    """Far enough on that the critics differ from their targets, and the temperatures from each other."""
    own = ["hyperparameters.learning_rate=0.003", "hyperparameters.batch_size=16", "hyperparameters.init_entcoef=0.5"]
    env = Static(sensors or vectors(3), actions)
    return trained(env, "max_steps=100", "torch_settings.precision=fp32", *own, *settings)


@pytest.mark.parametrize(
    ("actions", "settings", "sensors"),
    [
        (CONTINUOUS, [], None),
        (BRANCHED, [SIGNALS], None),
        (HYBRID, [SIGNALS, "network_settings.normalize=true", "torch_settings.threads=2"], None),
        (HYBRID, ["network_settings.hidden_layers=[8, 4]"], None),
        (HYBRID, [], EVERY_KIND),
        (BRANCHED, [MEMORY], None),
        (HYBRID, [MEMORY, SIGNALS, "torch_settings.threads=2"], EVERY_KIND),
    ],
)
def test_the_gradients_and_figures_are_autograd_s(actions, settings, sensors, monkeypatch):
    monkeypatch.setattr(optimizer, "rows_per_thread", lambda _: 4)
    trainer, found = started(actions, *settings, sensors=sensors), []
    coach, policy = trainer.coach, trainer.policy
    if actions.continuous:  # one deviation is beyond its limit, where it has no gradient
        policy.actor.output.bias.data[-1] = LOG_STD_RANGE[0] - 10
    sample = trainer.replay.sample(32, 4 if MEMORY in settings else 1, np.random.default_rng(0))
    lesson = coach.plan(sample, trainer.replay.states)
    actor, *errors, temperatures = sum(plain_losses(trainer, lesson, *each) for each in sequences_of(sample))
    critics = [parameter for critic in coach.critics for parameter in critic.parameters()]
    pairs = (actor, list(policy.parameters())), (sum(errors), critics), (temperatures, [coach.log_temperatures])
    wanted = [each for loss, own in pairs for each in torch.autograd.grad(loss, own, retain_graph=True)]

    monkeypatch.setattr(coach, "plan", lambda *_: lesson)
    monkeypatch.setattr(coach.optimizer, "_step", lambda gradient, rate: found.append(gradient * sample.transitions))
    figures = coach.update(sample, trainer.replay.states, rate=0.0)
    torch.testing.assert_close(found[0], torch.cat([each.flatten() for each in wanted]), rtol=2e-3, atol=1e-3)
    losses = [figures[f"Losses/{name} Loss"] * sample.transitions for name in ("Policy", "Q1", "Q2")]
    assert losses == pytest.approx([actor.item(), errors[0].item(), errors[1].item()], rel=1e-3)


def test_the_targets_move_tau_of_the_way_to_the_critics():
    trainer = started(HYBRID, "hyperparameters.tau=0.25")
    coach, flat = trainer.coach, torch.nn.utils.parameters_to_vector
    before = flat(coach.targets[1].parameters())
    coach.update(trainer.replay.sample(16, 1, np.random.default_rng(0)), trainer.replay.states, rate=0.1)
    wanted = 0.75 * before + 0.25 * flat(coach.critics[1].parameters())
    torch.testing.assert_close(flat(coach.targets[1].parameters()), wanted)


def test_training_on_a_sequence_leaves_each_network_s_state_for_the_next():
    trainer = started(BRANCHED, MEMORY)
    sample, states = trainer.replay.sample(4, 4, np.random.default_rng(0)), trainer.replay.states
    ((rows, after),) = sequences_of(sample)
    wanted = Recall(states[sample.places[0], :, None].copy(), np.ones(len(rows), int))
    trainer.policy(sample.inputs_at(rows), None, wanted.of_tower(0))
    for tower, critic in enumerate(trainer.coach.critics, 1):
        critic.read(sample.inputs_at(rows), wanted.of_tower(tower))
    trainer.coach.update(sample, states, rate=0.0)
    assert wanted.states.all()
    assert states[sample.places[after]] == pytest.approx(wanted.states[:, 0], abs=1e-5)

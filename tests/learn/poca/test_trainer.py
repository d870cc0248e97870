import numpy as np
import pytest
import torch
from demonstrations import EVERYTHING
from lamps import PPO, Lamps, train_lamps
from probes import Crowd, Probe, collector_for, signs, trained, zeros
from runs import interrupt_at, training_state

import playfield
from playfield.envs.environment import Environment
from playfield.kit.game import Player
from playfield.learn.optimizer import Optimizer
from playfield.learn.poca.critic import GroupCritic
from playfield.spec.behavior import ActionSpec, BehaviorSpec, Sensor
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Decisions, Endings, Step

POCA = "trainer_type=poca"
MEMORY = "network_settings.memory={sequence_length: 3, memory_size: 16}"


class Sacrifice(Environment):
    """A pair's volunteer may leave at the first step, which costs it 0.2. Two steps later that earns the group 1.

    Agents see their role, the time, and whether the volunteer has left. If `between_decisions`, its leaving is
    reported in a step of its own, as Unity does.
    """

    name = "sacrifice"

    def __init__(self, between_decisions=False):
        self.behaviors = {"Pair": BehaviorSpec((Sensor("state", (3,)),), ActionSpec(branches=(2,)))}
        self.between_decisions, self.agents = between_decisions, np.arange(64)

    def reset(self, seed):
        self.age, self.left, self.held = 0, np.zeros(32, bool), None
        return {"Pair": Step(Decisions(**self.report(self.agents)))}

    def step(self, actions):
        if self.held:
            held, self.held = self.held, None
            return {"Pair": Step(held)}
        self.age += 1
        if self.age == 1:
            self.left = actions["Pair"].discrete[::2, 0] == 1
            self.share_that_left = self.left.mean()
        is_gone = (self.agents % 2 == 0) & self.left.repeat(2)
        present, endings = self.agents[~is_gone], None
        if self.age == 3:
            endings = Endings(**self.report(present), truncated=np.zeros(len(present), bool))
            return {"Pair": Step(self.reset(0)["Pair"].decisions, endings)}
        if self.age == 1:
            endings = Endings(**self.report(self.agents[is_gone], -0.2), truncated=np.zeros(is_gone.sum(), bool))
            if self.between_decisions:
                self.held, present = Decisions(**self.report(present)), present[:0]
        return {"Pair": Step(Decisions(**self.report(present)), endings)}

    def report(self, agents, reward=0.0):
        left = self.left[agents // 2]
        return {
            "agents": agents,
            "observations": (np.column_stack([agents % 2, np.full(len(agents), self.age), left]).astype(np.float32),),
            "rewards": np.full(len(agents), reward, np.float32),
            "groups": agents // 2 + 1,
            "group_rewards": (left & (self.age == 3)).astype(np.float32),
        }


@pytest.mark.parametrize(
    ("settings", "between_decisions", "leaves"),
    [
        (["trainer_type=ppo"], False, 0),
        ([POCA], False, 1),
        ([POCA], True, 1),
        ([POCA, MEMORY], True, 1),
        ([POCA, "torch_settings.precision=bf16", "network_settings.normalize=true"], False, 1),
        ([POCA, "hyperparameters.optimizer=muon", "hyperparameters.scale_rewards=true"], False, 1),
    ],
)
def test_only_poca_leaves_early_for_its_groups_later_reward(settings, between_decisions, leaves):
    env = Sacrifice(between_decisions)
    trained(env, *settings)
    assert env.share_that_left == pytest.approx(leaves, abs=0.1)


class Crews(Environment):
    """Groups of three that see noise through every kind of sensor."""

    name = "crews"

    def __init__(self):
        self.behaviors = {"Crew": EVERYTHING}

    def reset(self, seed):
        self.random = np.random.default_rng(seed)
        return self.step({})

    def step(self, actions):
        agents, sensors = np.arange(6), EVERYTHING.sensors
        seen = tuple((self.random.random((6, *each.shape)) * 3).astype(each.dtype) for each in sensors)
        masks = np.tile([True, False, True, True, True], (6, 1))
        own = {"observations": seen, "rewards": np.ones(6, np.float32), "masks": masks}
        return {"Crew": Step(Decisions(agents=agents, groups=agents // 3 + 1, **own))}


@pytest.mark.parametrize("part", range(3))
def test_a_baseline_depends_on_the_mates_actions_and_not_on_its_own(part):
    collector = collector_for(Crews(), POCA, "network_settings.vis_encode_type=fully_connected")
    collector.step()
    rollout, critic = collector.actors["Crew"]._rollout, collector.actors["Crew"]._update.critic

    def estimates(action):
        rollout.chosen[0, 0, part] = action
        critic.review(rollout)
        critic.estimate(rollout)
        return critic._values[:, :6, 0]

    (values, baselines), (other_values, other_baselines) = estimates(0), estimates(1)
    assert (baselines != other_baselines).tolist() == [False, True, True, False, False, False]
    assert values.tolist() == other_values.tolist() == [values[0]] * 3 + [values[3]] * 3


def test_a_baseline_learns_what_the_mates_actions_earn():
    """Each of a pair earns its choice. Baselines then err only by the agent's own, and values by both."""

    class Pairs(Probe):
        def report(self, rewards):
            return super().report(rewards) | {"groups": self.agents // 2 + 1}

    probe = Pairs(zeros, lambda seen, actions: (seen, actions.discrete[:, 0]))
    figures = trained(probe, POCA, "hyperparameters.beta=1000", "max_steps=6000").actors["Probe"].statistics
    for tag, expected in [("Losses/Value Loss", 0.5), ("Losses/Baseline Loss", 0.25)]:
        assert np.mean(figures[tag][-5:]) == pytest.approx(expected, rel=0.12)
    for tag in ("Policy/Extrinsic Value Estimate", "Policy/Extrinsic Baseline Estimate"):
        assert np.mean(figures[tag][-5:]) == pytest.approx(1, abs=0.1)


def test_agents_without_a_group_learn_alone_and_a_time_limit_is_not_death():
    probe = Probe(signs, lambda seen, actions: (seen, actions.discrete[:, 0] == (seen > 0)), length=3, truncates=True)
    figures = trained(probe, POCA, "reward_signals.extrinsic.gamma=0.5", "max_steps=6000").actors["Probe"].statistics
    assert figures["Policy/Extrinsic Value Estimate"][-1] == pytest.approx(2, abs=0.1)


def test_both_behaviors_of_a_crowd_learn_though_one_finishes_first():
    env = Crowd(size=12)
    settings = "network_settings.normalize=true", "reward_signals.extrinsic.gamma=0", "behaviors.Red.max_steps=4000"
    red, _ = trained(env, POCA, "max_steps=6000", *settings).actors.values()
    assert 4000 <= red.steps < 4000 + env.size
    for truth in env.truth.values():
        assert np.mean([reward for _, _, reward, _, _ in truth[-500:]]) > 0.9


@pytest.mark.parametrize("settings", [[], [MEMORY]])
def test_learning_sees_the_values_and_baselines_that_were_estimated(settings, monkeypatch):
    """With weights that never change, in other batches and on two threads. Memories run on through updates."""
    monkeypatch.setattr(Optimizer, "_step", lambda *_: None)
    monkeypatch.setattr("playfield.learn.optimizer.rows_per_thread", lambda _: 16)
    checked = []

    def losses(critic, rollout, returns, share_of, part, real=GroupCritic._losses):
        rows, found = share_of(part)[0], real(critic, rollout, returns, share_of, part)
        expected = np.square(critic._values[:, rows] - returns[rows]).mean(2).sum(1) / (part.stop - part.start)
        np.testing.assert_allclose(torch.stack(found[1:]).detach(), expected, rtol=1e-4)
        has_acted = rollout.inputs[0][rows, 1].numpy() > 0
        assert (rollout.critic_states[rows].any(1) == has_acted & bool(settings)).all()
        checked.append(len(rows))
        return found

    monkeypatch.setattr(GroupCritic, "_losses", losses)
    trained(Crowd(), POCA, *settings, "reward_signals.rnd={}", "max_steps=800", "torch_settings.threads=2")
    assert sum(checked) >= 2 * 3 * 768


IMITATING = [
    "game.scripted_demo.episodes=4",
    "behavioral_cloning={demo_path: scripted}",
    "reward_signals.gail={demo_path: scripted, network_settings: {hidden_units: 4, convolutions: [[2, 2, 2]]}}",
    "reward_signals.curiosity={network_settings: {hidden_units: 4, convolutions: [[2, 2, 2]]}}",
]


@pytest.mark.usefixtures("lamps")
@pytest.mark.parametrize(
    ("teams", "settings"),
    [(1, [MEMORY]), (1, IMITATING), (2, ["self_play={save_steps: 50, team_change: 100, swap_steps: 30}"])],
    ids=["recurrent", "imitating", "self-play"],
)
def test_a_resumed_run_equals_an_unbroken_one(teams, settings, monkeypatch):
    def in_groups(game, parameters, real=Lamps.__init__):
        real(game, parameters)
        game.players = tuple(Player("Watcher", each % teams, each % teams + 1) for each in range(parameters.players))

    monkeypatch.setattr(Lamps, "__init__", in_groups)
    settings = [*PPO, POCA, "game.parameters.players=2", *settings]
    unbroken = train_lamps(*settings, run_id="unbroken")
    interrupt_at(monkeypatch, 11)
    assert train_lamps(*settings).ending == "interrupted"
    assert training_state(playfield.train("lamps", resume=True).folder) == training_state(unbroken.folder)


@pytest.mark.usefixtures("lamps")
def test_resuming_needs_the_same_signals_and_ppo_can_be_started_from():
    train_lamps(*PPO, run_id="plain")
    assert train_lamps(*PPO, POCA, initialize_from="plain").steps
    with pytest.raises(PlayfieldError, match=r"other reward signals\. Use --initialize-from"):
        playfield.train("lamps", resume=True, settings=["max_steps=512", *IMITATING[-1:]])

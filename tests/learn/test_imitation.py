"""Cloning and GAIL, on probes that pay nothing or pay for the opposite of what is demonstrated."""

from pathlib import Path

import numpy as np
import pytest
from probes import Probe, observing, signs, trained

from playfield.envs.environment import Environment
from playfield.formats.demo_writing import write_demo
from playfield.learn.collector import Actor
from playfield.learn.recording import record
from playfield.spec.behavior import ActionSpec, BehaviorSpec, Sensor
from playfield.spec.steps import Actions, Decisions, Endings, Step

pytestmark = pytest.mark.usefixtures("in_tmp_path")
CLONING = ["behavioral_cloning={demo_path: shown.demo}"]
GAIL = ["reward_signals={gail: {demo_path: shown.demo, learning_rate: 0.01, network_settings: {hidden_units: 16}}}"]


class Script(Actor):
    def __init__(self, rule):
        self.rule = rule

    def act(self, decisions):
        continuous, discrete = self.rule(decisions.observations[0])
        return Actions(continuous.astype(np.float32), discrete.astype(np.int64))


def demonstrate(env, rule, episodes=200):
    write_demo(Path("shown.demo"), record(env, "Probe", {"Probe": Script(rule)}, episodes, seed=0))


class Corridor(Environment):
    """Ten steps to the exit. Agents may wait (0), walk (1) or give up (2), and are cut short after 40 steps.

    Each step pays 1, as in a game of survival.
    """

    name = "corridor"

    def __init__(self):
        self.behaviors = {"Probe": BehaviorSpec((Sensor("place", (1,)),), ActionSpec(branches=(3,)))}

    def reset(self, seed):
        self.place, self.age = np.zeros((2, 64), int)
        return {"Probe": Step(Decisions(**self.report(np.arange(64))))}

    def step(self, actions):
        choice = actions["Probe"].discrete[:, 0]
        self.place, self.age = self.place + (choice == 1), self.age + 1
        over = (self.place == 10) | (choice == 2)
        ended = np.flatnonzero(over | (self.age == 40))
        endings = Endings(**self.report(ended), truncated=~over[ended], measures={"place": self.place[ended]})
        self.place[ended] = self.age[ended] = 0
        return {"Probe": Step(Decisions(**self.report(np.arange(64))), endings)}

    def report(self, agents):
        seen = (self.place[agents, None] / 5).astype(np.float32)
        return {"agents": agents, "observations": (seen,), "rewards": np.ones(len(agents), np.float32)}


@pytest.mark.parametrize(
    ("choose", "use_actions", "lengths", "places"),
    [
        (lambda seen: np.ones_like(seen), "false", (9, 13), (9, 10)),  # left to itself, the reward makes it stall
        (lambda seen: np.where(seen < 0.5, 1, 2), "true", (2, 8), (1, 7)),  # and makes this one walk to the exit
        (lambda seen: np.where(seen < 0.5, 1, 0), "true", (30, 40), (2, 7)),
    ],
    ids=["one that finishes early", "a bad one, that gives up", "one that survives"],
)
def test_gail_imitates_how_long_the_demonstrator_lasts(choose, use_actions, lengths, places):
    demonstrate(Corridor(), lambda seen: (seen[:, :0], choose(seen)), episodes=20)
    own = f"reward_signals.gail.use_actions={use_actions}", "reward_signals.gail.gamma=0.95"
    collector = trained(Corridor(), *GAIL, *own, "max_steps=20000", "hyperparameters.batch_size=256")
    episodes = collector.episodes["Probe"].take()[-50:]
    assert lengths[0] <= np.mean([episode.length for episode in episodes]) <= lengths[1]
    assert places[0] <= np.mean([episode.measures["place"] for episode in episodes]) <= places[1]


def hybrid_probe():
    return Probe(signs, lambda seen, _: (seen, 0.0), ActionSpec(1, (3,)), length=4, truncates=True)


def likeliest(collector):
    policy = collector.actors["Probe"].policy
    return policy.to_actions(policy(policy.prepare(observing(-1, 1)))[0].mode().detach().numpy().T)


@pytest.mark.parametrize(
    "settings",
    [
        CLONING,
        [*CLONING, "network_settings.normalize=true"],
        [*GAIL, "reward_signals.gail.use_actions=true", "reward_signals.gail.gamma=0"],
        [
            *GAIL,
            "reward_signals.gail.use_actions=true",
            "reward_signals.gail.gamma=0",
            "reward_signals.gail.use_vail=true",
        ],
    ],
    ids=["cloning", "normalised cloning", "gail", "vail"],
)
def test_imitation_acts_at_the_demonstrated_size(settings):
    demonstrate(hybrid_probe(), lambda seen: (0.6 * seen, 1 + seen))
    actions = likeliest(trained(hybrid_probe(), "hyperparameters.learning_rate=0.002", *settings))
    assert actions.continuous[:, 0] == pytest.approx([-0.6, 0.6], abs=0.12)
    assert actions.discrete[:, 0].tolist() == [0, 2]


def test_without_use_actions_the_discriminator_cannot_tell_actions_apart():
    demonstrate(hybrid_probe(), lambda seen: (0.6 * seen, 1 + seen))
    settings = *GAIL, "reward_signals.gail.gradient_penalty=0", "max_steps=3000"
    blind, seeing = (
        trained(hybrid_probe(), *settings, f"reward_signals.gail.use_actions={use}").actors["Probe"].statistics
        for use in ("false", "true")
    )
    assert blind["Losses/GAIL Loss"][3] == pytest.approx(2 * np.log(2), abs=0.03)
    assert seeing["Losses/GAIL Loss"][3] < 2 * np.log(2) - 0.25


def test_cloning_fades_out_and_leaves_the_reward_to_decide():
    def probe():
        return Probe(signs, lambda seen, actions: (seen, actions.discrete[:, 0] == 0))

    demonstrate(probe(), lambda seen: (seen[:, :0], np.ones_like(seen)), episodes=640)
    held, released = (trained(probe(), *CLONING, f"behavioral_cloning.steps={steps}") for steps in (0, 512))
    assert likeliest(held).discrete.tolist() == [[1], [1]]
    assert likeliest(released).discrete.tolist() == [[0], [0]]
    assert len(released.actors["Probe"].statistics["Losses/Pretraining Loss"]) == 2


def test_each_signal_has_a_value_head_and_a_gamma_of_its_own():
    def endless():
        return Probe(signs, lambda seen, _: (seen, 1.0), length=3, truncates=True)

    demonstrate(endless(), lambda seen: (seen[:, :0], np.ones_like(seen)), episodes=2000)
    settings = (
        "reward_signals.gail.gamma=0.5",
        "reward_signals.gail.gradient_penalty=0",
        "reward_signals.extrinsic.gamma=0.8",
    )
    policy = trained(endless(), *GAIL, *settings).actors["Probe"].policy
    # The discriminator can only guess, so GAIL pays ln 2 a step.
    assert policy.values(policy.prepare(observing(-1, 1))).mean(1).tolist() == pytest.approx(
        [5, 2 * np.log(2)], abs=0.1
    )

"""A quick way to train with SAC, and a world of any sensors and actions to try it on."""

import numpy as np
import torch
from exports import observations_for

from playfield.config.reading import load_config
from playfield.envs.environment import Environment
from playfield.learn.collector import Collector
from playfield.run.trainers import build_arena
from playfield.spec.behavior import BehaviorSpec
from playfield.spec.steps import Decisions, Endings, Step

QUICK = {
    "trainer_type": "sac",
    "max_steps": 4000,
    "hyperparameters": {
        "batch_size": 64,
        "learning_rate": 0.01,
        "steps_per_update": 8,
        "tau": 0.1,
        "init_entcoef": 0.01,
    },
    "network_settings": {"hidden_units": 16},
}


def arena_for(env, *settings):
    """`settings` are `--set` strings."""
    return build_arena(load_config({"default_settings": QUICK}, ["env_settings.seed=1", *settings]), env, starts={})


def collector_for(env, *settings):
    collector = Collector(env, arena_for(env, *settings)[1])
    collector.reset(1)
    return collector


def finish(collector):
    while not all(trainer.finished for trainer in collector.actors.values()):
        collector.step()
    return next(iter(collector.actors.values()))


def trained(env, *settings):
    return finish(collector_for(env, *settings))


def likeliest(trainer, observations):
    policy = trainer.policy
    with torch.no_grad():
        return policy.to_actions(policy(policy.prepare(observations))[0].mode().numpy().T)


def q_values(trainer, observations):
    """The first critic's outputs, [signals x choices, batch], for a behavior without continuous actions."""
    critic, actions = trainer.coach.critics[0], np.zeros((0, len(observations[0])), np.float32)
    with torch.no_grad():
        return critic.value(critic.read(trainer.policy.prepare(observations), None), actions)[0]


class Static(Environment):
    """Random observations, rewards and masks, in episodes that end or are cut short at random."""

    name = "static"

    def __init__(self, sensors, actions, count=8):
        self.behaviors, self.count = {"Probe": BehaviorSpec(sensors, actions)}, count

    def reset(self, seed):
        self.random = np.random.default_rng(seed)
        return {"Probe": Step(self.decisions())}

    def step(self, actions):
        ended = np.flatnonzero(self.random.random(self.count) < 0.15)
        endings = Endings(**self.report(ended), truncated=self.random.random(len(ended)) < 0.5)
        return {"Probe": Step(self.decisions(), endings)}

    def decisions(self):
        branches = self.behaviors["Probe"].actions.branches
        masks = self.random.random((self.count, sum(branches))) < 0.7
        masks[:, np.cumsum(branches, dtype=int) - 1] = True
        return Decisions(**self.report(np.arange(self.count)), masks=masks if branches else None)

    def report(self, agents):
        seen = observations_for(self.behaviors["Probe"].sensors, len(agents), self.random.integers(2**32))
        return {"agents": agents, "observations": seen, "rewards": self.random.random(len(agents), np.float32)}

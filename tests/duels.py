"""A tiny contest between two teams, like or unlike, whose right answers are known."""

from functools import partial

import numpy as np
from probes import QUICK

from playfield.config.reading import load_config
from playfield.envs.environment import Environment
from playfield.learn.league import League
from playfield.run.trainers import build_arena, seed_for
from playfield.spec.behavior import ActionSpec, BehaviorSpec, Sensor
from playfield.spec.steps import Decisions, Endings, Step


class Duel(Environment):
    """Each of `count` pairs names a number from 0 to 2 for `length` steps, and the higher last one wins.

    An agent sees its team. `reward` turns outcomes into rewards, and `judge` replaces the rule.
    """

    name = "duel"

    def __init__(self, names=("Duellist", "Duellist"), count=32, length=1, reward=None, judge=None, truncates=False):
        spec = BehaviorSpec((Sensor("team", (1,)),), ActionSpec(branches=(3,)))
        self.behaviors, self.count, self.length, self.truncates = dict.fromkeys(names, spec), count, length, truncates
        self.reward = reward or (lambda outcomes: outcomes)
        self.judge = judge or (lambda first, second: np.sign(first - second))
        # Like teams are interleaved, so that nothing can rely on their rows being blocks.
        self.team_of = {name: np.tile([t for t in (0, 1) if names[t] == name], count) for name in self.behaviors}
        self.resets, self.choices = 0, None

    def teams(self, behavior):
        return sorted(set(self.team_of[behavior].tolist()))

    def reset(self, seed):
        self.age, self.resets = 0, self.resets + 1
        return {name: Step(Decisions(**self.report(name))) for name in self.behaviors}

    def step(self, actions):
        self.age += 1
        self.choices = [
            np.concatenate([actions[name].discrete[teams == team, 0] for name, teams in self.team_of.items()])
            for team in (0, 1)
        ]
        steps, result = {}, np.broadcast_to(self.judge(*self.choices), self.count)
        for name, teams in self.team_of.items():
            outcomes = (np.repeat(result, len(teams) // self.count) * (1 - 2 * teams)).astype(np.float32)
            ending = self.report(name) | {"rewards": self.reward(outcomes), "outcomes": outcomes}
            endings = Endings(**ending, truncated=np.full(len(teams), self.truncates))
            steps[name] = Step(Decisions(**self.report(name)), None if self.age % self.length else endings)
        return steps

    def report(self, name):
        teams = self.team_of[name]
        seen, rewards = teams[:, None].astype(np.float32), np.zeros(len(teams), np.float32)
        return {"agents": np.arange(len(teams)), "observations": (seen,), "rewards": rewards, "teams": teams}


def league_for(env, *settings, **self_play):
    config = load_config({"default_settings": QUICK | {"self_play": self_play}}, ["env_settings.seed=1", *settings])
    trainers = build_arena(config, env, starts={})[1]
    league = League(env, trainers, partial(seed_for, config))
    league.reset()
    return league, trainers

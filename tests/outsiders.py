"""Small Gymnasium and PettingZoo environments, which a worker process can import. `parallel_env` makes a Melee."""

import ctypes
import os
import time
from dataclasses import fields

import gymnasium
import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from playfield.spec.steps import random_actions


class Walk(gymnasium.Env):
    """It ends at random or after 6 steps, and forbids a random choice once it has begun."""

    observation_space = spaces.Dict(age=spaces.Discrete(7), place=spaces.Box(-99, 99, (2,)))
    action_space = spaces.Dict(push=spaces.Box(-2, 2, (2,)), turn=spaces.Discrete(3, start=-1))

    def __init__(self, mishap=None, spared=None):
        """The `mishap` strikes in every process but the one `spared`."""
        self.mishap = None if os.getpid() == spared else mishap

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.age, self.place, self.mask = 0, self.np_random.random(2, np.float32), np.ones(3, np.int8)
        return {"age": 0, "place": self.place}, {}

    def step(self, action):
        if self.mishap == "raise":
            raise KeyError("no such door")
        if self.mishap == "crash":
            ctypes.string_at(0)
        if self.mishap == "exit":
            os._exit(3)
        if self.mishap == "interrupt":
            raise KeyboardInterrupt
        if self.mishap == "hang":
            time.sleep(600)
        assert self.action_space.contains(action)
        assert self.mask[action["turn"] + 1]
        self.age, self.place = self.age + 1, self.place + action["push"] * action["turn"]
        self.mask = np.int8(np.arange(3) != self.np_random.integers(3))
        ended, seen = bool(self.np_random.random() < 0.15), {"age": self.age, "place": self.place}
        return seen, float(self.place[0]), ended, self.age == 6, {"action_mask": self.mask}


class Melee(ParallelEnv):
    """Each agent sees the step and a secret, and earns its choice. Red 1 leaves at step 2, as blue 1 joins.

    At step 4 time is up. Blue may never choose 2.
    """

    metadata = {"name": "melee", "render_modes": ["rgb_array"]}  # noqa: RUF012
    possible_agents = ["red_0", "red_1", "blue_0", "blue_1"]  # noqa: RUF012

    def __init__(self, render_mode=None):
        self.render_mode, self.random = render_mode, np.random.default_rng()

    def observation_space(self, agent):
        return spaces.Box(0, 9, (2,))

    def action_space(self, agent):
        return spaces.Discrete(3)

    def reset(self, seed=None, options=None):
        self.random = self.random if seed is None else np.random.default_rng(seed)
        self.time, self.agents = 0, self.possible_agents[:3]
        return self.news(self.agents)

    def step(self, actions):
        assert list(actions) == [agent for agent in self.possible_agents if agent in self.agents]
        self.time += 1
        everyone = self.agents + ["blue_1"] * (self.time == 2)
        left = {agent: agent == "red_1" and self.time == 2 for agent in everyone}
        self.agents = [agent for agent in everyone if not left[agent] and self.time < 4]
        observations, infos = self.news(everyone)
        return observations, dict(actions), left, dict.fromkeys(everyone, self.time == 4), infos

    def news(self, agents):
        infos = {agent: {"action_mask": np.int8([1, 1, 0])} if "blue" in agent else {} for agent in agents}
        return {agent: np.float32([self.time, self.random.random()]) for agent in agents}, infos

    def render(self):
        return np.full((4, 6, 3), self.time, np.uint8) if self.render_mode else None


parallel_env = Melee


def transcript(env, steps=30, trials=None):
    """All that it reports under random actions, as lists."""
    random, news, told = np.random.default_rng(0), env.reset(5) if trials is None else env.start_trials(5, trials), []
    for number in range(steps):
        for name, step in news.items():
            told += [
                (name, each.name, listed(getattr(batch, each.name)))
                for batch in step
                if batch
                for each in fields(batch)
            ]
        if number == 2:
            env.cut_short(np.array([1, 4]))
        waiting = {name: step.decisions for name, step in news.items() if step.decisions}
        news = env.step({name: random_actions(waiting[name], env.behaviors[name].actions, random) for name in waiting})
    return told


def listed(values):
    return list(map(listed, values)) if isinstance(values, tuple) else np.asarray(values).tolist()

"""Tiny environments whose right answers are known, and a quick way to train on them."""

import numpy as np

from playfield.config.reading import load_config
from playfield.envs.environment import Environment
from playfield.learn.collector import Collector
from playfield.run.trainers import build_arena
from playfield.spec.behavior import ActionSpec, BehaviorSpec, Sensor
from playfield.spec.steps import Decisions, Endings, Step


class Probe(Environment):
    """Agents in lockstep that see one number.

    `start(random, count)` gives the first observations, and `rule(seen, actions)` the next ones and the rewards.
    Episodes last `length` steps.
    """

    name = "probe"

    def __init__(self, start, rule, actions=None, length=1, truncates=False, masks=None, count=64):
        self.behaviors = {"Probe": BehaviorSpec((Sensor("number", (1,)),), actions or ActionSpec(branches=(2,)))}
        self.start, self.rule, self.length, self.truncates, self.masks = start, rule, length, truncates, masks
        self.agents = np.arange(count)

    def reset(self, seed):
        self.random, self.age = np.random.default_rng(seed), 0
        self.seen = self.start(self.random, len(self.agents))
        return {"Probe": Step(self.decisions(np.zeros(len(self.agents))))}

    def step(self, actions):
        self.seen, rewards = self.rule(self.seen, actions["Probe"])
        self.age += 1
        endings = None
        if self.age % self.length == 0:
            truncated = np.full(len(self.agents), self.truncates)
            endings = Endings(**self.report(rewards), truncated=truncated)
            self.seen = self.start(self.random, len(self.agents))
        return {"Probe": Step(self.decisions(rewards), endings)}

    def report(self, rewards):
        rewards = np.broadcast_to(rewards, len(self.agents)).astype(np.float32)
        return {"agents": self.agents, "observations": (self.seen[:, None].astype(np.float32),), "rewards": rewards}

    def decisions(self, rewards):
        return Decisions(**self.report(rewards), masks=self.masks(self.seen) if self.masks else None)


def zeros(random, count):
    return np.zeros(count)


def signs(random, count):
    return random.choice([-1.0, 1.0], count)


class Crowd(Environment):
    """Agents of two behaviors that decide at random times, end, vanish without a word, and reuse their numbers.

    Each sees (its life's number, its decisions so far, a cue), earns 1 for choosing the cue, and shares 0.25 a
    decision with its group. `truth` records each transition as (life, decision, reward, group reward, how it ended).
    """

    name = "crowd"

    def __init__(self, size=24):
        spec = BehaviorSpec((Sensor("identity", (2,)), Sensor("cue", (1,))), ActionSpec(branches=(2,)))
        self.behaviors, self.size = {"Red": spec, "Blue?team=1": spec}, size

    def reset(self, seed):
        self.random, self.lives, self.waiting = np.random.default_rng(seed), 0, {}
        self.alive = {name: {} for name in self.behaviors}
        self.truth = {name: [] for name in self.behaviors}
        self.vanished = dict.fromkeys(self.behaviors, 0)
        return self.step({})

    def step(self, actions):
        assert {name: len(chosen.discrete) for name, chosen in actions.items()} == {
            name: len(agents) for name, agents in self.waiting.items() if agents
        }
        for name, chosen in actions.items():
            for agent, (choice,) in zip(self.waiting[name], chosen.discrete, strict=True):
                agent.update(reward=float(choice == agent["cue"]), decisions=agent["decisions"] + 1)
        self.waiting = {}
        return {name: self.news(name) for name in self.behaviors if self.random.random() < 0.8}

    def news(self, name):
        random, alive, deciding, ending = self.random, self.alive[name], [], []
        for number in random.permutation(self.size).tolist():
            agent = alive.get(number)
            if agent and not agent.get("gone") and random.random() < 0.5:
                if self.vanished[name] < 3 and agent["decisions"] and random.random() < 0.05:
                    agent["gone"], self.vanished[name] = True, self.vanished[name] + 1
                    continue
                fate = random.choice(["", "ended", "truncated"], p=[0.8, 0.1, 0.1])
                agent["cue"] = int(random.integers(2))
                if agent["decisions"]:
                    shared = 0.25 * bool(agent["group"])
                    self.truth[name].append((agent["life"], agent["decisions"] - 1, agent["reward"], shared, fate))
                if fate:
                    ending.append(alive.pop(number) | {"truncated": fate == "truncated"})
                else:
                    deciding.append(agent)
            if number not in alive and random.random() < 0.5:  # perhaps in the very step that the last one ended
                self.lives += 1
                # The 100 comes before its first decision, so it must count for nothing.
                alive[number] = {"number": number, "life": self.lives, "decisions": 0, "reward": 100.0, "cue": 0}
                alive[number]["group"] = number % 3
                if random.random() < 0.8:  # the others may end without ever having acted
                    deciding.append(alive[number])
        self.waiting[name] = deciding
        truncated = np.array([agent["truncated"] for agent in ending], bool)
        return Step(Decisions(**self.report(deciding)), Endings(**self.report(ending), truncated=truncated))

    def report(self, agents):
        def column(*keys, dtype=np.float32):
            return np.array([[agent[key] for key in keys] for agent in agents], dtype).reshape(-1, len(keys))

        groups = column("group", dtype=np.int64)[:, 0]
        return {
            "agents": column("number", dtype=np.int64)[:, 0],
            "observations": (column("life", "decisions"), column("cue")),
            "rewards": column("reward")[:, 0],
            "groups": groups,
            "group_rewards": np.float32(0.25) * (groups > 0),
        }


QUICK = {
    "max_steps": 12_000,
    "hyperparameters": {"buffer_size": 256, "batch_size": 128, "learning_rate": 0.01, "beta": 0.0},
    "network_settings": {"hidden_units": 16},
}


def collector_for(env, *settings, seed=1):
    """A collector whose actors are PPO trainers. `settings` are `--set` strings."""
    config = load_config({"default_settings": QUICK}, [f"env_settings.seed={seed}", *settings])
    collector = Collector(env, build_arena(config, env, starts={})[1])
    collector.reset(seed)
    return collector


def trained(env, *settings):
    collector = collector_for(env, *settings)
    while not all(trainer.finished for trainer in collector.actors.values()):
        collector.step()
    return collector


def observing(*numbers):
    return [np.array(numbers, np.float32)[:, None]]

"""A maze with one far reward. `python tests/mazes.py SEED...` prints the figures of docs/curiosity.md."""

import sys

import numpy as np
import torch
from probes import collector_for

from playfield.envs.environment import Environment
from playfield.spec.behavior import ActionSpec, BehaviorSpec, Sensor
from playfield.spec.steps import Decisions, Endings, Step

PLAN = np.array(
    [
        list(line)
        for line in """
        ###########
        #S..#.....#
        #.#.#.###.#
        #.#...#...#
        #.#####.#.#
        #...#...#.#
        #####.#####
        #..G#.....#
        #.###.###.#
        #.....#...#
        ###########
        """.split()  # noqa: SIM905
    ]
)
MOVES = np.array([-len(PLAN), len(PLAN), -1, 1])
CELLS = PLAN.ravel()
START, GOAL = (int(np.flatnonzero(mark == CELLS)[0]) for mark in "SG")


class Maze(Environment):
    """Agents see which cell they are in. The goal is 32 moves away, pays 1 and ends the episode; 60 cut it short."""

    name = "maze"

    def __init__(self, count=32):
        self.agents, self.views = np.arange(count), np.eye(len(CELLS), dtype=np.float32)[:, CELLS != "#"]
        self.behaviors = {"Probe": BehaviorSpec((Sensor("cell", self.views.shape[1:]),), ActionSpec(branches=(4,)))}

    def reset(self, seed):
        self.cell, self.age = np.full(len(self.agents), START), np.zeros(len(self.agents), int)
        return {"Probe": Step(Decisions(**self.report(self.agents)))}

    def step(self, actions):
        wanted = self.cell + MOVES[actions["Probe"].discrete[:, 0]]
        self.cell, self.age = np.where(CELLS[wanted] == "#", self.cell, wanted), self.age + 1
        ended = np.flatnonzero((self.cell == GOAL) | (self.age == 60))
        endings = Endings(**self.report(ended), truncated=self.cell[ended] != GOAL)
        self.cell[ended], self.age[ended] = START, 0
        return {"Probe": Step(Decisions(**self.report(self.agents)), endings)}

    def report(self, agents):
        cells = self.cell[agents]
        return {"agents": agents, "observations": (self.views[cells],), "rewards": (cells == GOAL).astype(np.float32)}


PPO = (
    "max_steps=150000",
    "hyperparameters={buffer_size: 1024, batch_size: 256, num_epoch: 3, learning_rate: 0.003, beta: 0.01}",
    "network_settings={hidden_units: 64, num_layers: 1}",
)
OWN = {"curiosity": "strength: 0.3, learning_rate: 0.005", "rnd": "strength: 0.1, learning_rate: 0.001"}
COMMON = "gamma: 0.95, scale_rewards: true, network_settings: {hidden_units: 32, normalize: true}"


def success(signal, seed):
    """The share of the last 100 training episodes that reached the goal."""
    own = [f"reward_signals.{signal}={{{OWN[signal]}, {COMMON}}}"] if signal else []
    collector = collector_for(Maze(), *PPO, *own, seed=seed)
    while not collector.actors["Probe"].finished:
        collector.step()
    return np.mean([episode.reward for episode in collector.episodes["Probe"].take()[-100:]])


if __name__ == "__main__":
    torch.set_num_threads(1)
    for signal in (None, "curiosity", "rnd"):
        print(signal, *(f"{success(signal, int(seed)):.2f}" for seed in sys.argv[1:]), flush=True)

"""One worker's part of data-parallel PPO or A2C: its own games, and updates made together with its peers."""

import math
from collections.abc import Callable, Mapping

import numpy as np

from playfield.envs.environment import Environment
from playfield.learn.episodes import Episode
from playfield.learn.league import League
from playfield.learn.peers import Peers
from playfield.learn.ppo import PPO


class SharedLeague(League):
    """Meeting after every step would make each as slow as the slowest worker's. So all play for as many steps as
    should fill a buffer, going by the fastest that transitions have ever come, and then count what they have.
    No stretch is longer than all before it, since early rates may be far too low.
    """

    def __init__(
        self, env: Environment, trainers: Mapping[str, PPO], seed_for: Callable[[str], int], peers: Peers
    ) -> None:
        super().__init__(env, trainers, lambda purpose: seed_for(f"{purpose}, for worker {peers.rank}"))
        self._members, self._peers, self._played = trainers, peers, 0
        self._rates = dict.fromkeys(trainers, 0.0)  # transitions in a step, of all workers
        for name, trainer in trainers.items():
            purpose = f"training of {name} from step {trainer.steps}"
            trainer.join(peers, self._seed_for(purpose), np.random.default_rng(seed_for(purpose)))

    def reset(self) -> None:
        super().reset()
        self._meet(played=0)

    def play_round(self) -> dict[str, list[Episode]]:
        """Until some behavior has learnt or finished. Returns the episodes that ended in this worker's games."""
        episodes: dict[str, list[Episode]] = {name: [] for name in self._members}
        while True:
            stretch = min(self._steps_to_go(name) for name, trainer in self._members.items() if not trainer.finished)
            for _ in range(stretch):
                for name, ended in self.step().items():
                    episodes[name] += ended
            self._played += stretch
            if self._meet(stretch):
                return episodes

    def _steps_to_go(self, name: str) -> int:
        rate = self._rates[name]
        return min(max(math.ceil(self._members[name].lacking / rate), 1), self._played) if rate else 1

    def _meet(self, played: int) -> bool:
        """Returns whether any behavior's steps rose."""
        table, has_moved = self._peers.table([each.gathered for each in self._members.values()]).astype(int), False
        for (name, trainer), counts in zip(self._members.items(), table.T, strict=True):
            if played:
                self._rates[name] = max(self._rates[name], (counts.sum() - trainer.pooled) / played)
            if not trainer.finished:
                step = self._collector.steps.get(self._learners[name])
                has_moved |= trainer.pool(counts, step and step.decisions)
        return has_moved

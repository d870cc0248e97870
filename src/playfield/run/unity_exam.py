"""Score a model in Unity, where agents come and go as the scene pleases."""

import logging
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

from playfield.envs.environment import StoppedError
from playfield.envs.teams import side_of
from playfield.envs.unity.environment import UnityEnvironment
from playfield.envs.unity.launch import Launch
from playfield.learn.collector import Actor, Collector
from playfield.learn.episodes import Episode
from playfield.run.casting import open_cast
from playfield.run.interrupts import deferred_interrupts
from playfield.run.players import Player
from playfield.run.scores import Score, check_episodes
from playfield.spec.errors import PlayfieldError


def examine_in_unity(
    launch: Launch,
    parameters: Mapping[str, Any],
    episodes: int,
    player: Player,
    opponent: Player | None,
    behavior: str | None,
    deterministic: bool,
) -> dict[str, Score]:
    """With an `opponent`, `player` has `behavior` (which may be `Name?team=N`), or else its own behaviors on team 0."""
    check_episodes(episodes)

    def actor_for(name: str) -> Actor:
        side = side_of(name)
        has_own = side.team == 0 or side.behavior not in opponent.behaviors if opponent else True
        is_own = behavior in (name, side.behavior) if behavior else has_own
        seed = launch.env.seed + len(env.behaviors) * len(collector.actors)
        return (player if is_own or not opponent else opponent).actor(env, name, seed, deterministic)

    with UnityEnvironment(launch, by_team=opponent is not None) as env, deferred_interrupts() as interrupted:
        env.set_parameters(parameters)
        collector, tally = open_cast(env, actor_for, launch.env.seed), _Tally(episodes)
        try:
            while not tally.is_complete:
                if interrupted():
                    raise KeyboardInterrupt
                collector.step()
                env.take_statistics()
                tally.follow(collector)
        except StoppedError as error:
            if not tally.played:
                raise
            logging.getLogger("playfield").warning(f"{error} These are the episodes that had ended by then.")
    if behavior and not any(behavior in (name, side_of(name).behavior) for name in env.behaviors):
        raise PlayfieldError(f"There is no behavior '{behavior}' in the scene, only {', '.join(env.behaviors)}.")
    return {name: Score(own) for name, own in tally.played.items()}


class _Tally:
    """Counts episodes in the order in which they begin. Taking the first to end would favour short ones."""

    def __init__(self, wanted: int) -> None:
        self._wanted, self._begun = wanted, Counter[str]()
        self._counted: dict[tuple[str, int], bool] = {}  # each episode under way
        self.played = defaultdict[str, list[Episode]](list)

    @property
    def is_complete(self) -> bool:
        """Once one behavior has its episodes. Another may be too rare to wait for."""
        return self._wanted in self._begun.values() and not any(self._counted.values())

    def follow(self, collector: Collector) -> None:
        for name, step in collector.steps.items():
            for episode in collector.episodes[name].take():
                if self._counted.pop((name, episode.agent)):
                    self.played[name].append(episode)
            for agent in step.decisions.agents.tolist():
                if (name, agent) not in self._counted:
                    counts = self._counted[name, agent] = self._begun[name] < self._wanted
                    self._begun[name] += counts

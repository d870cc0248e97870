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
from playfield.learn.episodes import MAX_EPISODE_STEPS, Episode
from playfield.run.casting import open_cast
from playfield.run.interrupts import deferred_interrupts
from playfield.run.players import Player
from playfield.run.scores import Score, check_episodes
from playfield.spec.errors import PlayfieldError

_PATIENCE = 1000  # steps of each player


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
        if behavior or not opponent:
            is_own = behavior in (None, name, side.behavior)
        else:
            ours, theirs = (side.behavior in each.behaviors for each in (player, opponent))
            is_own = ours if ours != theirs else side.team == 0
        seed = launch.env.seed + len(env.behaviors) * len(collector.actors)
        return (player if is_own or not opponent else opponent).actor(env, name, seed, deterministic)

    with UnityEnvironment(launch, by_team=opponent is not None) as env, deferred_interrupts() as interrupted:
        env.set_parameters(parameters)
        collector, tally = open_cast(env, actor_for, launch.env.seed), _Tally(episodes, launch.env.num_envs)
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

    def __init__(self, wanted: int, players: int) -> None:
        self._wanted, self._players, self._begun = wanted, players, Counter[str]()
        self._filled: set[str] = set()  # the behaviors that have at some time begun enough
        self._uncounted: set[tuple[str, int]] = set()  # episodes under way, by behavior and agent
        self._heard_at: dict[tuple[str, int], int] = {}  # the counted ones, with the step of their last decision
        self._steps = self._ended_at = self._longest_pause = 0
        self.played = defaultdict[str, list[Episode]](list)

    @property
    def is_complete(self) -> bool:
        """Once one behavior has its episodes. Another may be too rare to wait for."""
        is_filled = all(self._begun[name] == self._wanted for name in self._filled)
        return bool(self._filled) and is_filled and not self._heard_at

    def follow(self, collector: Collector) -> None:
        self._steps += bool(collector.steps)
        for name, step in collector.steps.items():
            for episode in collector.episodes[name].take():
                self._uncounted.discard((name, episode.agent))
                if self._heard_at.pop((name, episode.agent), None):
                    self.played[name].append(episode)
                    self._ended_at = self._steps
            for agent in step.decisions.agents.tolist():
                self._hear((name, agent))
        if self._steps % _PATIENCE == 0:
            self._give_up_on_the_vanished()
        if self._steps - self._ended_at > MAX_EPISODE_STEPS * self._players:
            raise PlayfieldError(
                f"An episode hasn't ended after {MAX_EPISODE_STEPS:,} steps. Give its agent a Max Step."
            )

    def _hear(self, key: tuple[str, int]) -> None:
        if key in self._heard_at:
            self._longest_pause = max(self._longest_pause, self._steps - self._heard_at[key])
        elif key in self._uncounted or self._begun[key[0]] == self._wanted:
            self._uncounted.add(key)
            return
        else:
            self._begun[key[0]] += 1
            if self._begun[key[0]] == self._wanted:
                self._filled.add(key[0])
        self._heard_at[key] = self._steps

    def _give_up_on_the_vanished(self) -> None:
        """An agent may go without an ending. A later episode takes its place."""
        patience = max(_PATIENCE * self._players, 10 * self._longest_pause)
        for key in [key for key, step in self._heard_at.items() if self._steps - step > patience]:
            del self._heard_at[key]
            self._uncounted.add(key)
            self._begun[key[0]] -= 1

"""Who plays for whom in training. Under self-play one team learns at a time, against earlier policies."""

import logging
from collections.abc import Callable, Iterable, Mapping

import numpy as np

from playfield.config.behavior import SelfPlaySettings
from playfield.envs.environment import Environment
from playfield.envs.teams import SplitEnvironment
from playfield.formats.archive import Tree
from playfield.learn.collector import Collector
from playfield.learn.episodes import Episode, EpisodeTracker
from playfield.learn.opponents import OpponentPool, elo_change
from playfield.learn.trainer import Learner

ELO_TAG = "Self-play/ELO"


def self_playing_teams(env: Environment, behaviors: Iterable[str]) -> list[int]:
    return sorted({team for behavior in behaviors for team in env.teams(behavior)})


class League:
    """The Arena of Learners. Behaviors without `self_play` learn all the time, with all their agents."""

    can_change_lesson = True

    def __init__(
        self, env: Environment, trainers: Mapping[str, Learner], seed_for: Callable[[str], int], threads: int = 1
    ) -> None:
        self._games, self._seed_for, self._threads = env, seed_for, threads
        self._trainers: dict[str, Learner] = {}
        self._settings: dict[str, SelfPlaySettings] = {}
        self.pools: dict[str, OpponentPool] = {}
        self._unfinished: dict[str, set[int]] = {}  # the learning agents still in their first episode of the turn
        self._absent: Tree = {}  # the saved pools of behaviors that have yet to appear
        self._saved_turn: tuple[int, dict[str, int]] | None = None  # likewise, who was learning and since when
        self._began_at: dict[str, int] = {}
        self.learning_team, self._was_alone = 0, False
        self._enrol(trainers)

    def admit(self, trainers: Mapping[str, Learner]) -> None:
        """Follow a revision of the environment, with trainers for its new behaviors. The games go on as they are."""
        learning = {self.env.sides[name] for name in self._learners.values()}
        trackers = {side: self._collector.episodes[name] for name, side in self.env.sides.items()}
        self._enrol(trainers)
        for name, side in self.env.sides.items():
            if side in trackers or side.behavior not in self.pools:  # one that isn't split goes by its lowest team
                same = (tracker for old, tracker in trackers.items() if old.behavior == side.behavior)
                self._collector.episodes[name] = trackers.get(side) or next(same, EpisodeTracker())
            if side in learning and self._learners.get(side.behavior) != name:  # the turn of a resumed run
                self._trainers[side.behavior].abandon_episodes(None)

    def _enrol(self, trainers: Mapping[str, Learner]) -> None:
        for name, trainer in trainers.items():
            self._trainers[name] = trainer
            if settings := trainer.settings.self_play:
                random = np.random.default_rng(self._seed_for(f"pool of {name}"))
                self._settings[name] = settings
                self.pools[name] = OpponentPool(trainer.policy, settings, random, self._threads)
                if name in self._absent:
                    self.pools[name].restore(self._absent.pop(name))
        self.env = SplitEnvironment(self._games, self.pools)
        teams = self_playing_teams(self._games, self.pools)
        team, began_at = self.learning_team, self._began_at
        if self._saved_turn and self._saved_turn[0] in teams:
            (team, began_at), self._saved_turn = self._saved_turn, None
        self._begin_turn(team if team in teams else min(teams, default=0))
        self._began_at = {name: began_at.get(name, at) for name, at in self._began_at.items()}

    @property
    def ratings(self) -> dict[str, float]:
        return {name: pool.latest.elo for name, pool in self.pools.items()}

    def reset(self) -> None:
        steps = sum(trainer.steps for trainer in self._trainers.values())
        for pool in self.pools.values():
            pool.abandon_episodes()
        self._collector.reset(self._seed_for(f"games from step {steps}"))
        firsts = {name: self._collector.steps.get(self._learners[name]) for name in self._began_at}
        # Unity's reset has no news yet, so there a turn ends on its count of steps, as in ML-Agents.
        self._unfinished = {name: set(step.decisions.agents.tolist() if step else ()) for name, step in firsts.items()}

    def restart(self) -> None:
        self._abandon_episodes()
        self.reset()

    def step(self) -> dict[str, list[Episode]]:
        for name, pool in self.pools.items():
            if not pool.snapshots:  # only now are the starting weights certain
                pool.save_if_due(self._trainers[name].steps)
                pool.swap()
        self._collector.step()
        finished = {side: tracker.take() for side, tracker in self._collector.episodes.items()}
        episodes = {name: finished[self._learners[name]] if name in self._learners else [] for name in self._trainers}
        for name in self._began_at:
            self.pools[name].save_if_due(self._trainers[name].steps)
            self._rate(name, episodes[name])
        if self._turn_is_over():
            self._change_teams()
        return episodes

    def settle(self) -> None:
        for trainer in self._trainers.values():
            trainer.settle()

    def snapshot(self) -> Tree | None:
        pools = self._absent | {name: pool.snapshot() for name, pool in self.pools.items()}
        unfinished = {name: np.array(sorted(agents), np.int64) for name, agents in self._unfinished.items()}
        turn = {"team": self.learning_team, "began_at": self._began_at, "unfinished": unfinished}
        return {"pools": pools, **turn} if pools else None

    def restore(self, snapshot: Tree | None) -> bool:
        saved = snapshot["pools"] if snapshot else {}
        if snapshot and self._games.is_remote:  # nobody has appeared yet
            self._absent, self._saved_turn = dict(saved), (snapshot["team"], snapshot["began_at"])
            return False
        for name in saved.keys() & self.pools.keys():
            self.pools[name].restore(saved[name])
        is_same = saved.keys() == self.pools.keys()
        self._begin_turn(snapshot["team"] if snapshot and is_same else self.learning_team)
        if snapshot and is_same:
            self._began_at = snapshot["began_at"]
            self._unfinished = {name: set(agents.tolist()) for name, agents in snapshot["unfinished"].items()}
        return is_same

    def snapshot_games(self) -> Tree | None:
        return self._collector.snapshot()

    def restore_games(self, snapshot: Tree, trainers: dict[str, Tree]) -> bool:
        if fits := self._collector.restore(snapshot):
            for name, trainer in self._trainers.items():
                trainer.restore_rollout(trainers[name])
        return fits

    def _begin_turn(self, team: int) -> None:
        self.learning_team, sides = team, self.env.sides
        self._learners = {
            side.behavior: name for name, side in sides.items() if side.team == team or side.behavior not in self.pools
        }
        actors = {
            name: self._trainers[behavior] if self._learners.get(behavior) == name else self.pools[behavior]
            for name, (behavior, _) in sides.items()
        }
        self._collector = Collector(self.env, actors, self._threads)
        self._rivals = [actor for actor in actors.values() if isinstance(actor, OpponentPool)]
        self._began_at = {name: self._trainers[name].steps for name in self.pools if name in self._learners}
        self._unfinished = {name: set() for name in self._began_at}

    def _rate(self, behavior: str, episodes: list[Episode]) -> None:
        learner, rivals = self.pools[behavior].latest, [pool.fielded for pool in self._rivals]
        if episodes and not rivals and not self._was_alone:
            self._was_alone = True
            logging.getLogger("playfield").warning(
                f"{behavior} has self_play and no opponent so far. Give the two sides different Team Ids."
            )
        for episode in episodes if rivals else ():
            self._unfinished[behavior].discard(episode.agent)
            if episode.truncated and not episode.outcome:  # nobody won, but nor was it a draw
                continue
            change = elo_change(learner.elo, sum(rival.elo for rival in rivals) / len(rivals), episode.outcome)
            learner.elo += change
            for rival in rivals:
                rival.elo -= change / len(rivals)
            self._trainers[behavior].statistics[ELO_TAG].append(learner.elo)

    def _turn_is_over(self) -> bool:
        """With many games a turn's steps pass within an episode. It waits, or only the shortest would ever end."""
        trainers = {name: self._trainers[name] for name in self._began_at}
        is_due = any(
            trainers[name].steps - at >= self._settings[name].team_change for name, at in self._began_at.items()
        )
        return bool(trainers) and (
            (is_due and not any(self._unfinished.values())) or all(each.finished for each in trainers.values())
        )

    def _abandon_episodes(self) -> None:
        for name, side in self._learners.items():
            self._trainers[name].abandon_episodes(self._collector.steps.get(side))

    def _change_teams(self) -> None:
        """Pass the turn to the next team that has still to learn, and start the games again."""
        sides = [side for side in self.env.sides.values() if side.behavior in self.pools]
        waiting = {side.team for side in sides if not self._trainers[side.behavior].finished} - {self.learning_team}
        if not waiting:
            return
        self._abandon_episodes()
        self._begin_turn(min(waiting, key=lambda team: (team < self.learning_team, team)))
        for pool in self.pools.values():
            pool.swap()
        self.reset()

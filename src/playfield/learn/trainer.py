"""What a run asks of whatever trains a behavior, and of whatever sets those trainers to play."""

from collections import defaultdict
from typing import Protocol

from playfield.config.schema import BehaviorSettings
from playfield.envs.environment import Environment
from playfield.formats.archive import Tree
from playfield.learn.collector import Actor
from playfield.learn.episodes import Episode
from playfield.nets.policy import Policy
from playfield.spec.steps import Step


class Trainer(Protocol):
    policy: Policy  # the one to save. Before the first step, a run may write weights into it to start from
    settings: BehaviorSettings
    steps: int
    statistics: defaultdict[str, list[float]]  # by TensorBoard tag, for whoever reports

    @property
    def finished(self) -> bool: ...

    @property
    def updated_at(self) -> int:
        """The step at which `policy` last changed."""

    def start_from(self, snapshot: Tree) -> None:
        """Take, from the trainer that its policy comes from, any critic that isn't in the policy and that fits."""

    def snapshot(self, with_rollout: bool) -> Tree: ...

    def restore(self, snapshot: Tree) -> None: ...


class Learner(Trainer, Actor, Protocol):
    """A Trainer that plays one behavior, step by step, in a League."""

    def abandon_episodes(self, last: Step | None) -> None:
        """The games are about to restart. `last` is the step whose decisions it has observed and won't act on."""

    def restore_rollout(self, snapshot: Tree) -> None:
        """After `restore`, and only for games that go on from exactly where they were."""

    def settle(self) -> None:
        """Wait for any update that is running in the background, and take it into `policy`."""


class Arena(Protocol):
    """An environment, with the trainers that play in it."""

    @property
    def env(self) -> Environment: ...

    @property
    def ratings(self) -> dict[str, float]:
        """The Elo of each behavior that has one."""

    @property
    def can_change_lesson(self) -> bool:
        """Whether the last step is one after which a curriculum may move on."""

    def reset(self) -> None:
        """Start the games again, from a seed that depends on how far training has come."""

    def restart(self) -> None:
        """Drop the episodes under way and start others, keeping what the trainers have seen."""

    def step(self) -> dict[str, list[Episode]]:
        """Returns the episodes that each behavior's learning agents finished."""

    def settle(self) -> None:
        """Finish any learning that is going on in the background."""

    def snapshot(self) -> Tree | None:
        """The state of self-play, if there is any."""

    def restore(self, snapshot: Tree | None) -> bool:
        """Call it once the trainers are restored. Returns whether the same behaviors self-play as before."""

    def snapshot_games(self) -> Tree | None:
        """None if the games can't go on from exactly here, or needn't."""

    def restore_games(self, snapshot: Tree, trainers: dict[str, Tree]) -> bool:
        """Also gives the trainers back their experience of those games. False if the snapshot doesn't fit."""


class UnsavedGames:
    """Part of an Arena whose trainers hold all that a checkpoint needs. Its games start again on resuming."""

    def settle(self) -> None:
        pass

    def snapshot(self) -> None:
        return None

    def restore(self, snapshot: Tree | None) -> bool:
        return True

    def snapshot_games(self) -> None:
        return None

    def restore_games(self, snapshot: Tree, trainers: dict[str, Tree]) -> bool:
        return False

"""The one contract between every kind of environment and whoever plays it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Self

from playfield.config.parameters import Value
from playfield.spec.behavior import BehaviorSpec
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Actions, Array, Statistic, Step

Steps = Mapping[str, Step]
Noise = float | Sequence[float]  # the chance of a random action, or of each part of one


class StoppedError(PlayfieldError):
    """Someone ended the game from its own side, as by leaving the Unity Editor's Play mode."""


def located(place: str, problem: str) -> PlayfieldError:
    return PlayfieldError(f"{place}: {problem}" if place else problem)


class Environment(ABC):
    """Agents of named behaviors, which may decide at different times, appear and vanish.

    A step leaves out behaviors with no news. Its arrays are valid until the next call, which may overwrite them.
    """

    name: str
    behaviors: Mapping[str, BehaviorSpec]
    steps_per_second: float = 30.0  # in real time
    frame_skip: int = 1  # frames in a step
    demo_noise: Noise = 0.0  # what suits a demonstration by its scripted player
    is_remote = False  # its games run in other processes. It lists a behavior only once that has had an agent
    waited = 0.0  # seconds, for those processes
    has_trials = True  # whether `start_trials` costs nothing in speed
    own_count: int | None = None  # of games, if it couldn't have as many as it was asked for

    @abstractmethod
    def reset(self, seed: int) -> Steps:
        """Start again. Episodes under way are dropped, with no endings."""

    @abstractmethod
    def step(self, actions: Mapping[str, Actions]) -> Steps:
        """Answer the last step's decisions, and run until some agent has news. A remote one may return with none."""

    @property
    def revision(self) -> int:
        """Rises when a behavior or a team is first seen, in a step that returns no news."""
        return 0

    @property
    def losses(self) -> int:
        """Rises when agents are gone without endings, as after a game's crash. `reset` then."""
        return 0

    @property
    def goes_on(self) -> bool:
        """Whether the last step's endings in agent 0's game left other agents playing that episode."""
        return False

    def keep_logs_in(self, folder: Path) -> None:  # noqa: B027
        """Before the first `reset`: where a remote one's processes write theirs."""

    def take_statistics(self) -> list[Statistic]:
        """What the games have recorded since the last call."""
        return []

    def start_trials(self, seed: int, starts: Array) -> Steps:
        """`reset`, but each game plays one episode and then leaves. Games with one number in `starts` begin alike."""
        raise PlayfieldError(f"{self.name} can't start several games alike.")

    def cut_short(self, agents: Array) -> None:
        """Have the next step truncate the games of these waiting agents."""
        raise PlayfieldError(f"{self.name} can't end an episode early.")

    def set_parameters(self, values: Mapping[str, Value], locate: Callable[[str], str] = lambda _: "") -> None:
        """Give each game these numbers, or its own draws from these samplers, in every episode that starts from now.

        Other parameters stay as they were. `locate` says where one was written, for errors.
        """
        for name in values:
            raise located(
                locate(name),
                f"{name} can't vary: {self.name} takes parameters only when it is made. Give it one value.",
            )

    def show_as(self, behavior: str, spec: BehaviorSpec) -> None:  # noqa: B027
        """Before a `reset`: if the behavior's observations can also be read as this model reads them, do so."""

    def teams(self, behavior: str) -> list[int]:
        """The teams that the behavior's agents are on, in order."""
        return [0]

    @property
    def frames_per_second(self) -> float:
        return self.steps_per_second * self.frame_skip

    @property
    def is_contest(self) -> bool:
        return len({team for behavior in self.behaviors for team in self.teams(behavior)}) > 1

    def snapshot(self) -> dict[str, Array] | None:
        """All that `restore` needs to go on exactly from here, or None if this environment can't."""
        return None

    def restore(self, snapshot: Mapping[str, Array]) -> Steps | None:
        """Go back to a snapshot, and return the decisions that were waiting then. None if it doesn't fit."""
        return None

    def scripted_actions(self, behavior: str, teaching: bool = False) -> Actions:
        """The scripted player's answers to the last step's decisions. `teaching`, it knows only what agents can."""
        raise PlayfieldError(f"{self.name} has no scripted player.")

    def render(self, width: int = 960, height: int = 540) -> Array:
        """A uint8 [height, width, 3] picture of the game that agent 0 plays, of this size if the game can choose."""
        raise PlayfieldError(f"{self.name} can't be drawn.")

    def render_skipped(self, width: int = 960, height: int = 540) -> list[Array]:
        """The same, of the frames that its last step skipped."""
        return []

    def render_ending(self, width: int = 960, height: int = 540) -> Array | None:
        """The same, of how that game's last episode ended, if the environment keeps that."""
        return None

    def close(self) -> None:  # noqa: B027  (most have nothing to close)
        """Let go of whatever the environment holds."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Wrapper(Environment):
    """Another environment's games, shown to their players in another way."""

    def __init__(self, inner: Environment) -> None:
        self.inner, self.name, self.demo_noise = inner, inner.name, inner.demo_noise
        self.steps_per_second, self.frame_skip = inner.steps_per_second, inner.frame_skip
        self.has_trials, self.own_count = inner.has_trials, inner.own_count

    @property
    def losses(self) -> int:
        return self.inner.losses

    @property
    def goes_on(self) -> bool:
        return self.inner.goes_on

    def set_parameters(self, values: Mapping[str, Value], locate: Callable[[str], str] = lambda _: "") -> None:
        self.inner.set_parameters(values, locate)

    def render(self, width: int = 960, height: int = 540) -> Array:
        return self.inner.render(width, height)

    def render_skipped(self, width: int = 960, height: int = 540) -> list[Array]:
        return self.inner.render_skipped(width, height)

    def render_ending(self, width: int = 960, height: int = 540) -> Array | None:
        return self.inner.render_ending(width, height)

    def close(self) -> None:
        self.inner.close()

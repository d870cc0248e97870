"""What the libraries are asked to do on each game, and what counts as having done it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from judge import EPISODES, Candidate, Course, Score

Goal = Callable[[Candidate], bool]

_VALIDATION_LEVELS = {"first_level": 1_000_000, "levels": EPISODES}
_UNSEEN_LEVELS = {"first_level": 2_000_000, "levels": EPISODES}


@dataclass(frozen=True)
class Subject:
    game: str
    behavior: str
    parameters: Mapping[str, Any]  # for training

    def parameters_with(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """For training a peer, whose settings hold what a library may choose."""
        return dict(self.parameters)


@dataclass(frozen=True)
class Challenge(Subject):
    preset: str  # Playfield's
    test: Course
    goals: Mapping[str, Goal]  # the first is the score
    spacing: float  # goals are first looked for in checkpoints whose times grow by this factor
    validation: Course  # the only course that tuning sees
    validation_target: Score

    def parameters_with(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        return {**self.parameters, **self.test.chosen(settings)}


RACER_TEST = Course("test", "racer", {"track": "test"})
_RANDOM_TRACKS = Course("random", "racer", {"track": "random", **_UNSEEN_LEVELS})


def passes_racer_test(candidate: Candidate) -> bool:
    score = candidate.score(RACER_TEST)
    return score["finished"] >= 0.95 and score["reward"] >= 235


def _drives_anywhere(candidate: Candidate) -> bool:
    return passes_racer_test(candidate) and candidate.score(_RANDOM_TRACKS)["finished"] >= 0.85


RACER = Challenge(
    game="racer",
    behavior="Racer",
    parameters={},
    preset="racer",
    test=RACER_TEST,
    goals={"the score": _drives_anywhere},
    spacing=1.0,  # every checkpoint, since one that passes is often followed by one that doesn't
    validation=Course("validation", "racer", {"track": "random", **_VALIDATION_LEVELS}),
    validation_target={"finished": 0.95, "reward": 236.4},  # about what 235 is on the test track
)

_UNITY = {"layout": "unity"}
_UNSEEN_ISLANDS = Course("test", "hummingbird", _UNITY | _UNSEEN_LEVELS, choices=("stack",))


def _reward_above(reward: float) -> Goal:
    return lambda candidate: candidate.score(_UNSEEN_ISLANDS)["reward"] > reward


HUMMINGBIRD = Challenge(
    game="hummingbird",
    behavior="Hummingbird",
    parameters=_UNITY,
    preset="hummingbird",
    test=_UNSEEN_ISLANDS,
    goals={"80": _reward_above(80), "51.3": _reward_above(51.3)},  # the original reached 51.3 in Unity
    spacing=1.2,
    validation=Course("validation", "hummingbird", _UNITY | _VALIDATION_LEVELS, choices=("stack",)),
    validation_target={"reward": 80},
)

CHALLENGES = {challenge.game: challenge for challenge in (RACER, HUMMINGBIRD)}

"""One judge for every library's checkpoints: the same levels, seeds and number of episodes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from peers.checkpoints import PeerPolicy

from playfield.envs.environment import Environment
from playfield.learn.collector import Actor
from playfield.run.scores import Exam
from playfield.spec.behavior import ActionSpec
from playfield.spec.steps import Actions, Decisions

EPISODES = 100
SEED = 0

Score = dict[str, float]  # the means of the reward and of the game's measures


@dataclass(frozen=True)
class Course:
    """A game as it is judged. Only the parameters in `choices` are taken from a candidate's training."""

    name: str
    game: str
    parameters: Mapping[str, Any]
    choices: tuple[str, ...] = ()

    def chosen(self, values: Mapping[str, Any]) -> dict[str, Any]:
        return {name: values[name] for name in self.choices if name in values}


@dataclass
class Candidate:
    """A checkpoint that plays with sampled actions. It plays each course once."""

    trained_with: Mapping[str, Any]  # the game's parameters
    actors: Callable[[Environment], Mapping[str, Actor]]
    scores: dict[str, Score] = field(default_factory=dict)  # by course

    def score(self, course: Course) -> Score:
        if course.name not in self.scores:
            exam = Exam(course.game, {**course.parameters, **course.chosen(self.trained_with)}, EPISODES, SEED)
            with exam.env:
                (score,) = exam.play(self.actors(exam.env)).values()
            self.scores[course.name] = score.metrics | {"reward": score.reward_mean}
        return self.scores[course.name]


def playfield_candidate(path: Path | str) -> Candidate:
    # Imported late: the tuner has no use for PyTorch.
    import torch

    from playfield.run.players import load_player

    torch.set_num_threads(1)  # its own threads crawl beside any other process
    player = load_player(path)
    return Candidate(player.origin.parameters, lambda env: player.actors(env, SEED))


def peer_candidate(path: Path) -> Candidate:
    policy = PeerPolicy.load(path)
    return Candidate(
        policy.parameters, lambda env: {name: _PeerActor(policy, spec.actions) for name, spec in env.behaviors.items()}
    )


class _PeerActor(Actor):
    def __init__(self, policy: PeerPolicy, spec: ActionSpec) -> None:
        self._policy, self._spec, self._random = policy, spec, np.random.default_rng(SEED)

    def act(self, decisions: Decisions) -> Actions:
        return self._policy.sample(np.hstack(decisions.observations), self._spec, self._random)

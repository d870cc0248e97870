"""One judge for every library's checkpoints: the same tracks, seeds and number of runs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from playfield.envs.catalog import load_game
from playfield.kit.batch import GameBatch
from playfield.spec.steps import Decisions

RUNS = 100
SEED = 0

Driver = Callable[[GameBatch], np.ndarray]  # gives one row of actions for each game


class Score(NamedTuple):
    finished: float
    reward: float


@dataclass(frozen=True)
class Course:
    track: str
    first_level: int = 0

    def score(self, driver: Driver) -> Score:
        """Each game's first episode counts, so short episodes aren't favoured."""
        batch = _batch(self)
        batch.reset(SEED)
        buffers, playing = batch.buffers, np.ones(RUNS, bool)
        rewards, finished = np.zeros(RUNS), np.zeros(RUNS)
        while playing.any():
            buffers.actions[0] = driver(batch)
            any_ended = batch.step()
            rewards += buffers.rewards[0] * playing
            if any_ended:
                ended = batch.ended()
                finished[ended] += buffers.final_states["finished"][ended] * playing[ended]
                playing[ended] = False
        return Score(float(finished.mean()), float(rewards.mean()))


TEST = Course("test")
UNSEEN = Course("random", first_level=2_000_000)
VALIDATION = Course("random", first_level=1_000_000)  # the only course that tuning sees


@cache
def _batch(course: Course) -> GameBatch:
    levels = {"levels": RUNS, "first_level": course.first_level} if course.track == "random" else {}
    return GameBatch(load_game("racer", {"track": course.track, **levels}), RUNS)


def passing_test(score: Score) -> bool:
    return score.finished >= 0.95 and score.reward >= 235


def passing_scores(driver: Driver) -> dict[str, dict[str, float]] | None:
    """The scores on both final courses, if they pass."""
    test = TEST.score(driver)
    if not passing_test(test) or (unseen := UNSEEN.score(driver)).finished < 0.85:
        return None
    return {"test": test._asdict(), "random": unseen._asdict()}


def playfield_driver(path: Path | str) -> Driver:
    # Imported late: the tuner has no use for PyTorch.
    import torch

    from playfield.learn.actors import PolicyActor
    from playfield.run.players import load_player

    torch.set_num_threads(1)  # its own threads crawl beside any other process
    actor, agents = PolicyActor(load_player(path).models["Racer"].policy, SEED), np.arange(RUNS)

    def drive(batch: GameBatch) -> np.ndarray:
        observations, rewards = batch.buffers.observations[0], batch.buffers.rewards[0]
        return actor.act(Decisions(agents=agents, observations=(observations,), rewards=rewards)).discrete

    return drive


def peer_driver(path: Path) -> Driver:
    """Samples from a checkpoint written by `peers.job`."""
    with np.load(path) as file:
        saved = dict(file)
    *body, head = [(saved[name].T.copy(), saved[name.replace("weight", "bias")]) for name in saved if "weight" in name]
    activate, random = _ACTIVATIONS[str(saved["activation"])], np.random.default_rng(SEED)

    def drive(batch: GameBatch) -> np.ndarray:
        hidden = (batch.buffers.observations[0] - saved["mean"]) * saved["scale"]
        for weight, bias in body:
            hidden = activate(hidden @ weight + bias)
        logits = (hidden @ head[0] + head[1]).reshape(RUNS, 2, -1)
        return (logits + random.gumbel(size=logits.shape)).argmax(axis=2)

    return drive


_ACTIVATIONS = {"relu": lambda values: np.maximum(values, 0), "tanh": np.tanh}

"""Score a group's models on held-out and on training levels, with confidence intervals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from playfield.run.players import Player
from playfield.run.reports.intervals import Estimate, difference_of, difference_of_shares, mean_of, share_of
from playfield.run.reports.setting import Setting
from playfield.run.scores import Exam, Score

Samples = dict[str, list[float]]  # a value for each episode, by figure
REWARD, LENGTH = "Reward", "Episode length"


class Comparison(NamedTuple):
    """One figure. An environment without levels has only the first."""

    held_out: Estimate
    training: Estimate | None = None
    gap: Estimate | None = None  # training less held-out


@dataclass(frozen=True)
class Marks:
    """One behavior's figures."""

    group: dict[str, Comparison]  # over seeds, or over episodes if there is one run
    runs: dict[str, dict[str, Comparison]]  # over episodes, by run


def examine(players: Mapping[str, Player], setting: Setting, episodes: int, seed: int) -> dict[str, Marks]:
    """Each behavior's marks. A run's behaviors play with or against each other.

    Every run and set has a seed of its own. Luck that they shared would be missing from the intervals.
    """
    held_out = _play(players, setting.env, setting.held_out(episodes), episodes, seed)
    has_gap = setting.has_levels or setting.test
    training = _play(players, setting.env, setting.training, episodes, seed + 1) if has_gap else {}
    return {behavior: marks_of(own, training.get(behavior)) for behavior, own in held_out.items()}


def marks_of(held_out: Mapping[str, Samples], training: Mapping[str, Samples] | None) -> Marks:
    """Both are by run."""
    runs: dict[str, dict[str, Comparison]] = {run: {} for run in held_out}
    group = {}
    for figure in next(iter(held_out.values())):
        samples = [each[figure] for each in (*held_out.values(), *(training or {}).values())]
        is_share = figure not in (REWARD, LENGTH) and all({*values} <= {0, 1} for values in samples)
        for run, own in runs.items():
            own[figure] = _over_episodes(held_out[run][figure], training[run][figure] if training else None, is_share)
        each_run = [own[figure] for own in runs.values()]
        group[figure] = _over_seeds(each_run, is_share, figure == LENGTH) if len(runs) > 1 else each_run[0]
    return Marks(group, runs)


def _over_episodes(held_out: Sequence[float], training: Sequence[float] | None, is_share: bool) -> Comparison:
    mean, difference = (share_of, difference_of_shares) if is_share else (mean_of, difference_of)
    if training is None:
        return Comparison(mean(held_out))
    return Comparison(mean(held_out), mean(training), difference(training, held_out))


def _over_seeds(runs: Sequence[Comparison], is_share: bool, is_length: bool) -> Comparison:
    """Each run is one sample, however many episodes it played. Its gap is paired: its own two means."""
    low, high = 0 if is_share or is_length else -np.inf, 1 if is_share else np.inf
    columns = zip(zip(*runs, strict=True), [(low, high), (low, high), (low - high, high - low)], strict=True)
    return Comparison(*(mean_of([each.mean for each in own]).within(*limits) for own, limits in columns if own[0]))


def _play(
    players: Mapping[str, Player], env: str, parameters: Mapping[str, Any], episodes: int, seed: int
) -> dict[str, dict[str, Samples]]:
    """By behavior, then by run. Each is shown the game with its own sensing."""
    played: dict[str, dict[str, Samples]] = {}
    for number, (run, player) in enumerate(players.items()):
        own_seed = seed + 2 * number  # the other set takes the seeds in between
        exam = Exam(env, parameters, episodes, own_seed, sensing=player.sensing)
        with exam.env as game:
            for behavior, score in exam.play(player.actors(game, own_seed)).items():
                played.setdefault(behavior, {})[run] = _samples(score)
    return played


def _samples(score: Score) -> Samples:
    rows = [{REWARD: each.reward, LENGTH: each.length, **each.measures} for each in score.episodes]
    return {figure: [row[figure] for row in rows] for figure in rows[0]}

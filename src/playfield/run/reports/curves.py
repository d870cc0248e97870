"""Choose the learning curves to show, and average each over a group's seeds."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from playfield.run.reports.groups import CLONING_TAG, Group
from playfield.spec.steps import Array

MOST_POINTS = 200
_LESSON_TAGS = "Environment/Lesson Number/"
# In the order shown. The game's measures come after these.
_TITLES = {
    "Environment/Cumulative Reward": "Reward",
    "Environment/Group Cumulative Reward": "Group reward",
    "Self-play/ELO": "Self-play Elo",
    "Environment/Episode Length": "Episode length",
    CLONING_TAG: "Cloning loss on held-out steps",
}


class Curve(NamedTuple):
    steps: Array
    values: Array


class Band(NamedTuple):
    """One group's lines in a chart."""

    seeds: list[Curve]
    mean: Curve


Chart = dict[int, Band]  # by the group's number


def learning_curves(groups: Sequence[Group]) -> dict[str, dict[str, Chart]]:
    """Charts by behavior, and then by title."""
    found: dict[str, dict[str, dict[int, list[Curve]]]] = {}
    for number, group in enumerate(groups):
        for run in group.runs:
            for behavior, scalars in run.scalars.items():
                for tag in filter(_title_of, scalars):
                    if tag.startswith(_LESSON_TAGS) and not any(scalars[tag].values()):  # a sampler has only lesson 0
                        continue
                    seeds = found.setdefault(behavior, {}).setdefault(tag, {}).setdefault(number, [])
                    seeds.append(curve_of(scalars[tag]))
    return {
        behavior: {
            _title_of(tag): {number: Band(seeds, mean_curve(seeds)) for number, seeds in tags[tag].items()}
            for tag in sorted(tags, key=_rank)
        }
        for behavior, tags in found.items()
    }


def curve_of(values: Mapping[int, float]) -> Curve:
    """A long one is smoothed, by averaging neighbouring points."""
    pieces = np.array_split(np.array(sorted(values.items()), np.float64), min(len(values), MOST_POINTS))
    return Curve(*np.array([piece.mean(0) for piece in pieces]).T)


def mean_curve(seeds: Sequence[Curve]) -> Curve:
    """Only over the steps that every seed covers, or it would jump where one of them stops."""
    steps = np.unique(np.concatenate([seed.steps for seed in seeds]))
    steps = steps[(steps >= max(seed.steps[0] for seed in seeds)) & (steps <= min(seed.steps[-1] for seed in seeds))]
    return Curve(steps, np.mean([np.interp(steps, *seed) for seed in seeds], axis=0))


def _title_of(tag: str) -> str:
    """Empty for a tag that isn't shown."""
    section, _, rest = tag.partition("/")
    if tag in _TITLES or section == "Environment":
        return _TITLES.get(tag, rest)
    name, _, figure = rest.rpartition("/")
    return f"Reward on the held-out set {name}" if (section, figure) == ("Held Out", "Cumulative Reward") else ""


def _rank(tag: str) -> tuple[int, str]:
    return list(_TITLES).index(tag) if tag in _TITLES else len(_TITLES), tag

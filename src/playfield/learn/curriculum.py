"""Which lesson each environment parameter is in, by ML-Agents' rules, and so which value or sampler it has."""

import itertools
from collections import deque
from collections.abc import Iterator, Mapping, Sequence

from playfield.config.parameters import CompletionCriteria, EnvironmentParameter, Lesson, Sampler, Value, lessons_of
from playfield.envs.varying import combinations
from playfield.formats.archive import Tree

_SMOOTHING = 0.25  # the share of the previous measure


class Syllabus:
    """A sampler counts as a curriculum of one lesson."""

    def __init__(self, parameters: Mapping[str, EnvironmentParameter], seed: int) -> None:
        seeds = itertools.count(seed)
        self._lessons = {name: [_seeded(each, seeds) for each in lessons_of(own)] for name, own in parameters.items()}
        self._criteria = {name: [each.completion_criteria for each in own[:-1]] for name, own in self._lessons.items()}
        self.numbers = dict.fromkeys(parameters, 0)
        self._smoothed = dict.fromkeys(parameters, 0.0)
        named = [each for own in self._criteria.values() for each in own if each]
        self._windows = {
            behavior: deque[float](
                maxlen=max(1, *(each.min_lesson_length for each in named if each.behavior == behavior))
            )
            for behavior in dict.fromkeys(each.behavior for each in named)
        }
        self._means: dict[str, float] = {}  # of the windows that hold anything

    @property
    def measured(self) -> set[str]:
        """The behaviors that criteria name."""
        return set(self._windows)

    def lesson(self, name: str) -> Lesson:
        return self._lessons[name][self.numbers[name]]

    @property
    def is_in_last_lessons(self) -> bool:
        return all(self.numbers[name] == len(own) - 1 for name, own in self._lessons.items())

    def values(self, numbers: Mapping[str, int]) -> dict[str, Value]:
        return {name: own[numbers[name]].value for name, own in self._lessons.items()}

    def reachable(self) -> Iterator[dict[str, int]]:
        """The lessons that may be taught together. Curricula with the same criteria stay in step."""
        criteria = list(self._criteria.values())
        leaders = {name: criteria.index(own) for name, own in self._criteria.items()}
        options = [range(len(own) + 1 if index in leaders.values() else 1) for index, own in enumerate(criteria)]
        for numbers in combinations(options):
            yield {name: numbers[leader] for name, leader in leaders.items()}

    def add(self, behavior: str, rewards: Sequence[float]) -> None:
        """Of episodes that have just ended."""
        if rewards and (window := self._windows.get(behavior)) is not None:
            window.extend(rewards)
            self._means[behavior] = sum(window) / len(window)

    def advance(self, progress: Mapping[str, float]) -> dict[str, CompletionCriteria]:
        """Call it after each step, with each behavior's step / max_steps. Returns the criteria that were met."""
        met = {}
        for name, own in self._criteria.items():
            criteria = own[self.numbers[name]] if self.numbers[name] < len(own) else None
            if criteria and self._is_met(name, criteria, progress.get(criteria.behavior, 0.0)):
                met[name] = criteria
                self.numbers[name] += 1
        if met:
            self._means.clear()
            for window in self._windows.values():
                window.clear()
        return met

    def snapshot(self) -> Tree:
        windows = {behavior: list(window) for behavior, window in self._windows.items()}
        return {"numbers": dict(self.numbers), "smoothed": dict(self._smoothed), "windows": windows}

    def restore(self, snapshot: Tree) -> None:
        """The config may have been edited since: a new curriculum begins, and a shortened one stays at its end."""
        for name in self.numbers.keys() & snapshot["numbers"].keys():
            self.numbers[name] = min(max(int(snapshot["numbers"][name]), 0), len(self._lessons[name]) - 1)
            self._smoothed[name] = float(snapshot["smoothed"][name])
        for behavior, rewards in snapshot["windows"].items():
            self.add(behavior, rewards)

    def _is_met(self, name: str, criteria: CompletionCriteria, progress: float) -> bool:
        if len(self._windows[criteria.behavior]) < criteria.min_lesson_length:
            return False
        if criteria.measure == "progress":
            return progress > criteria.threshold
        if (reward := self._means.get(criteria.behavior)) is None:
            return False
        if criteria.signal_smoothing:
            reward = self._smoothed[name] = _SMOOTHING * self._smoothed[name] + (1 - _SMOOTHING) * reward
        return reward > criteria.threshold


def _seeded(lesson: Lesson, seeds: Iterator[int]) -> Lesson:
    """As in ML-Agents, a number uses up a seed too."""
    lesson = lesson.model_copy(deep=True)
    if not isinstance(lesson.value, Sampler):
        next(seeds)
    elif lesson.value.sampler_parameters.seed < 0:
        lesson.value.sampler_parameters.seed = next(seeds)
    return lesson

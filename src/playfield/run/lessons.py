"""A run's samplers and curricula: checked before it starts, and passed to its games as the lessons change."""

import logging
from collections.abc import Collection, Iterable, Mapping
from functools import partial

from playfield.config.parameters import Curriculum, describe
from playfield.config.schema import Config
from playfield.envs.environment import Environment
from playfield.learn.curriculum import Syllabus
from playfield.learn.episodes import Episode
from playfield.learn.trainer import Arena, Trainer
from playfield.spec.errors import suggest


class Lessons:
    def __init__(self, config: Config, env: Environment) -> None:
        """Raises now what any later lesson would."""
        self._config, self._env, self._missed = config, env, set[str]()
        self._given: dict[str, int] = {}
        self.syllabus = Syllabus(config.environment_parameters, config.env_settings.seed)
        for numbers in self.syllabus.reachable():
            self._send(numbers)

    @property
    def tags(self) -> dict[str, float]:
        return {f"Environment/Lesson Number/{name}": number for name, number in self.syllabus.numbers.items()}

    def begin(self) -> None:
        self._send(self.syllabus.numbers)

    def go_to(self, numbers: Mapping[str, int]) -> None:
        """Teach the lessons that another process has chosen."""
        if numbers != self._given:
            self._given = dict(numbers)
            self._send(numbers)

    def announce(self, names: Iterable[str]) -> None:
        for name in names:
            lesson = self.syllabus.lesson(name)
            logging.getLogger("playfield").info(
                f"Parameter '{name}' is in lesson '{lesson.name}' and has value '{describe(lesson.value)}'."
            )

    def warn_of_unmeasured(self, behaviors: Collection[str]) -> None:
        """Once for each. In Unity a misspelt behavior can't be told from a late one."""
        for name in self.syllabus.measured - {*behaviors, *self._missed}:
            self._missed.add(name)
            logging.getLogger("playfield").warning(
                f"Lessons wait on the behavior '{name}', which hasn't appeared. {suggest(name, behaviors)}"
            )

    def follow(self, arena: Arena, trainers: Mapping[str, Trainer], episodes: Mapping[str, list[Episode]]) -> None:
        """Call it after each step, with the episodes that ended in it."""
        if not self.syllabus.numbers or not arena.can_change_lesson:
            return
        for behavior, own in episodes.items():
            self.syllabus.add(behavior, [episode.reward for episode in own])
        if met := self.syllabus.advance(
            {name: each.steps / each.settings.max_steps for name, each in trainers.items()}
        ):
            self.begin()
            self.announce(met)
            if any(criteria.require_reset for criteria in met.values()):
                arena.restart()

    def _send(self, numbers: Mapping[str, int]) -> None:
        if numbers:
            self._env.set_parameters(self.syllabus.values(numbers), partial(self._locate, numbers))

    def _locate(self, numbers: Mapping[str, int], name: str) -> str:
        has_lessons = isinstance(self._config.environment_parameters[name], Curriculum)
        keys = ("curriculum", numbers[name], "value") if has_lessons else ()
        return self._config.locate("environment_parameters", name, *keys)

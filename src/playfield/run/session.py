"""A run in progress: step, report, evaluate and save, until it is time to stop."""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, NamedTuple

from playfield.config.schema import Config, Sensing
from playfield.formats.archive import CHECKPOINT, Tree, load_archive, save_archive
from playfield.formats.models import Model, Origin
from playfield.learn.actors import PolicyActor
from playfield.learn.evolution.trainer import Evolution
from playfield.learn.optimizer import DivergenceError
from playfield.learn.trainer import Arena, Trainer
from playfield.nets.policy import PolicyDesign
from playfield.run.folder import RunFolder
from playfield.run.generations import write_generations
from playfield.run.journal import RECENT_EPISODES, Journal
from playfield.run.lessons import Lessons
from playfield.run.scores import Exam
from playfield.run.shelf import ModelShelf, write_status
from playfield.run.starting import require_same_sensing, require_same_shape, shape_of
from playfield.spec.comparison import require_same_spec
from playfield.spec.errors import PlayfieldError

Ending = Literal["max_steps", "stop_at", "time_limit", "interrupted"]
_PROGRESS_SECONDS = 0.1


class Progress(NamedTuple):
    steps: int
    max_steps: int
    reward: float | None  # the mean of the last 100 training episodes


Listener = Callable[[dict[str, Progress]], None]


class Limits(NamedTuple):
    """Reasons to stop before `max_steps`."""

    seconds: float | None = None
    score: float | None = None


class Interval:
    """Notices when a count passes a multiple."""

    def __init__(self, every: int, count: int = 0) -> None:
        self._every = every
        self.last = count // every * every

    def passed(self, count: int) -> bool:
        before, self.last = self.last, count // self._every * self._every
        return self.last > before


@dataclass
class Pupil:
    """A behavior's trainer, and what is kept about it."""

    trainer: Trainer
    journal: Journal
    shelf: ModelShelf
    held_out_reward: float | None = None
    examined_at: int = -1


class Session:
    def __init__(
        self,
        config: Config,
        folder: RunFolder,
        arena: Arena,
        trainers: Mapping[str, Trainer],
        exams: Mapping[str, Exam],
        lessons: Lessons,
    ) -> None:
        self._trainers, self._lessons = trainers, lessons
        self._config, self._folder, self.arena, self._exams = config, folder, arena, exams
        self.pupils = {
            name: Pupil(
                trainer,
                Journal(folder.behavior(name), name, trainer.settings, trainer.statistics),
                ModelShelf(folder, name, trainer.settings.keep_checkpoints),
            )
            for name, trainer in trainers.items()
        }

    def start(self) -> None:
        """Go on from the folder's checkpoint, if it has one."""
        exact = False
        if self._folder.checkpoint.exists():
            saved = load_archive(self._folder.checkpoint, CHECKPOINT)
            try:
                exact = self._restore(saved)
            except (KeyError, ValueError, TypeError, IndexError, RuntimeError) as error:
                raise PlayfieldError(
                    f"{self._folder.checkpoint} doesn't fit this config, or is damaged: {error}"
                ) from error
        self._lessons.begin()
        if not exact:
            self.arena.reset()

    def progress(self) -> dict[str, Progress]:
        return {
            name: Progress(pupil.trainer.steps, pupil.trainer.settings.max_steps, pupil.journal.recent_reward)
            for name, pupil in self.pupils.items()
        }

    def run(self, interrupted: Callable[[], bool], limits: Limits, on_progress: Listener) -> Ending:
        self._lessons.announce(self._lessons.syllabus.numbers)
        for name, pupil in self.pupils.items():
            if pupil.trainer.steps == 0:  # to compare the others with
                pupil.shelf.add(self._model(name), reward=None)
        try:
            ending = self._train(interrupted, limits, on_progress)
        except DivergenceError:
            raise
        except Exception:
            with suppress(PlayfieldError):  # the first error is the one to report
                self._save(self.pupils, exact=False)  # the weights are sound, but the games stopped mid-step
            raise
        self._save(self.pupils)
        if self._examine(interrupted):
            self._save({})
        return ending

    def _train(self, interrupted: Callable[[], bool], limits: Limits, on_progress: Listener) -> Ending:
        start = shown = time.perf_counter()
        intervals = {name: self._intervals(pupil.trainer, limits) for name, pupil in self.pupils.items()}
        while not all(pupil.trainer.finished for pupil in self.pupils.values()):
            episodes = self.arena.step()
            self._lessons.follow(self.arena, self._trainers, episodes)
            now, to_save, to_examine = time.perf_counter(), {}, False
            for name, pupil in self.pupils.items():
                summary, checkpoint, exam = intervals[name]
                pupil.journal.add(episodes[name])
                if summary.passed(pupil.trainer.steps):
                    pupil.journal.summarize(summary.last, now - start, self._lessons.tags)
                if pupil.trainer.steps == pupil.trainer.updated_at:  # so there is next to no experience to store
                    to_examine |= exam.passed(pupil.trainer.steps)
                    if checkpoint.passed(pupil.trainer.steps):
                        to_save[name] = pupil
            if to_examine:
                self._examine(interrupted)
            if to_save:
                self._save(to_save)
            if now - shown >= _PROGRESS_SECONDS:
                shown = now
                on_progress(self.progress())
            if interrupted():
                return "interrupted"
            if limits.score is not None and all(
                self._has_reached(pupil, limits.score) for pupil in self.pupils.values()
            ):
                return "stop_at"
            if limits.seconds is not None and now - start >= limits.seconds:
                return "time_limit"
        return "max_steps"

    def _intervals(self, trainer: Trainer, limits: Limits) -> list[Interval]:
        """Between summaries, checkpoints and held-out evaluations."""
        settings = trainer.settings
        between_exams = self._config.game.held_out_interval or settings.checkpoint_interval
        if limits.score is not None:  # to notice the score in good time
            between_exams = min(between_exams, settings.checkpoint_interval)
        # Those that wait for an update count from the last one, so that a stop in between doesn't skip them.
        waiting = [Interval(every, trainer.updated_at) for every in (settings.checkpoint_interval, between_exams)]
        return [Interval(settings.summary_freq, trainer.steps), *waiting]

    def _has_reached(self, pupil: Pupil, score: float) -> bool:
        enough = len(pupil.journal.recent) == RECENT_EPISODES and self._lessons.syllabus.is_in_last_lessons
        reward = pupil.held_out_reward if self._exams else pupil.journal.recent_reward if enough else None
        return reward is not None and reward >= score

    def _examine(self, interrupted: Callable[[], bool]) -> bool:
        """Play the held-out sets, unless no policy has changed since they were last played."""
        if (
            interrupted()
            or not self._exams
            or all(pupil.examined_at == pupil.trainer.updated_at for pupil in self.pupils.values())
        ):
            return False
        for number, (set_name, exam) in enumerate(self._exams.items()):
            actors = {name: PolicyActor.on_show(pupil.trainer.policy, exam.seed) for name, pupil in self.pupils.items()}
            for name, score in exam.play(actors, interrupted).items():
                pupil = self.pupils[name]
                pupil.examined_at = pupil.trainer.updated_at
                pupil.journal.held_out(set_name, pupil.trainer.steps, score)
                if number == 0:
                    pupil.held_out_reward = score.reward_mean
                if number == 0 and not exam.env.is_contest:  # there a side scores best when the other is weakest
                    pupil.shelf.offer_as_best(self._model(name), score.reward_mean, judged_on=set_name)
        return True

    def _model(self, behavior: str) -> Model:
        trainer = self.pupils[behavior].trainer
        return Model(trainer.policy, Origin.of(self._config, behavior, trainer.steps))

    def _save(self, with_models: Mapping[str, Pupil], exact: bool = True) -> None:
        """Each file is replaced whole, and only after those it names exist, so a kill at any point is safe."""
        for name, pupil in with_models.items():
            reward = pupil.journal.recent_reward
            pupil.shelf.add(self._model(name), reward)
            if not self._exams and reward is not None:
                pupil.shelf.offer_as_best(self._model(name), reward, judged_on=None)
        collector = self.arena.snapshot_games() if exact else None
        behaviors = {
            name: {
                "trainer": pupil.trainer.snapshot(with_rollout=collector is not None),
                "journal": pupil.journal.snapshot(),
                "shelf": pupil.shelf.status(),
            }
            for name, pupil in self.pupils.items()
        }
        content = {
            "parameters": self._config.game.parameters,
            "sensing": self._config.game.sensing.model_dump(),
            "judge": self._judge(),
            "collector": collector,
            "behaviors": behaviors,
            "self_play": self.arena.snapshot(),
            "lessons": self._lessons.syllabus.snapshot(),
        }
        save_archive(self._folder.checkpoint, CHECKPOINT, content)
        shelves = {name: pupil.shelf for name, pupil in self.pupils.items()}
        write_status(self._folder, shelves, self.arena.ratings, self._lessons.syllabus.numbers)
        for name, pupil in with_models.items():
            if isinstance(pupil.trainer, Evolution):
                write_generations(self._folder.generations(name), pupil.trainer.history)

    def _judge(self) -> Tree:
        """What the best model's score depends on."""
        game = self._config.game
        return {
            "parameters": game.parameters,
            "set": next((each.model_dump() for each in game.held_out.values()), None),
        }

    def _restore(self, saved: Tree) -> bool:
        """Returns whether the games too are as they were. Otherwise their unfinished episodes are dropped."""
        trainers = {name: saved["behaviors"][name]["trainer"] for name in self.pupils}
        for name, pupil in self.pupils.items():
            design, wanted = PolicyDesign.from_data(trainers[name]["design"]), pupil.trainer.policy.design
            if bool(design.signals) != bool(wanted.signals):
                raise PlayfieldError(f"{self._folder.path} has another trainer_type. Use --initialize-from instead.")
            require_same_sensing(Sensing(**saved.get("sensing", {})), self._config.game.sensing, self._folder.path)
            require_same_spec(design.spec, wanted.spec, str(self._folder.path), self.arena.env.name)
            require_same_shape(design, shape_of(wanted), self._folder.path)
            if design.signals != wanted.signals:
                raise PlayfieldError(f"{self._folder.path} has other reward signals. Use --initialize-from instead.")
            pupil.trainer.restore(trainers[name])
        if "lessons" in saved:
            self._lessons.syllabus.restore(saved["lessons"])
        same_game = saved["collector"] is not None and saved["parameters"] == self._config.game.parameters
        same_sides = self.arena.restore(saved.get("self_play"))
        exact = same_sides and same_game and self.arena.restore_games(saved["collector"], trainers)
        for name, pupil in self.pupils.items():
            own = saved["behaviors"][name]
            pupil.journal.restore(own["journal"], pupil.trainer.steps)
            pupil.shelf.restore(own["shelf"], same_judge=saved["judge"] == self._judge())
        return exact

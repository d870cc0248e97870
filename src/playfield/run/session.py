"""A run in progress: step, report, evaluate and save, until it is time to stop."""

import importlib
import logging
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from playfield.config.schema import Config
from playfield.envs.environment import Environment, StoppedError
from playfield.formats.models import Model, Origin
from playfield.learn.actors import PolicyActor
from playfield.learn.evolution.trainer import Evolution
from playfield.learn.league import League
from playfield.learn.optimizer import DivergenceError
from playfield.learn.trainer import Arena, Learner, Trainer
from playfield.run.callbacks import Herald
from playfield.run.checkpoints import Checkpoint, Pupil
from playfield.run.exporting import export_model
from playfield.run.folder import RunFolder
from playfield.run.generations import write_generations
from playfield.run.journal import RECENT_EPISODES, Journal
from playfield.run.lessons import Lessons
from playfield.run.progress import SUMMARY_LOGGER, Listener, Progress
from playfield.run.scores import Exam
from playfield.run.shelf import ModelShelf
from playfield.spec.errors import PlayfieldError

Ending = Literal["max_steps", "stop_at", "time_limit", "callback", "interrupted", "editor_stopped"]
Recruit = Callable[[Sequence[str], Sequence[str]], Mapping[str, Learner]]  # for these behaviors; those are resumed
_PROGRESS_SECONDS = 0.1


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


class Session:
    """A remote environment has no behaviors to begin with. `recruit` makes their trainers as they appear.

    `record` writes down the settings. It is called only once they have proved to fit the checkpoint.
    """

    def __init__(
        self,
        config: Config,
        folder: RunFolder,
        env: Environment,
        arena: Arena,
        trainers: Mapping[str, Trainer],
        exams: Mapping[str, Exam],
        lessons: Lessons,
        recruit: Recruit,
        record: Callable[[], None],
    ) -> None:
        self._config, self._folder, self.env, self.arena = config, folder, env, arena
        self._trainers, self._exams, self._lessons = dict(trainers), exams, lessons
        self._recruit, self._record = recruit, record
        self._checkpoint = Checkpoint(config, folder, arena, lessons.syllabus)
        self._revision, self._losses, self._has_said_whom_it_awaits = env.revision, env.losses, False
        self.herald = Herald()
        self.began_at: dict[str, int] = {}  # each behavior's steps when this sitting met it
        self.pupils = {name: self._pupil(name, trainer) for name, trainer in trainers.items()}

    def start(self) -> None:
        """Go on from the folder's checkpoint, if it has one."""
        exact = self._folder.checkpoint.exists() and self._checkpoint.restore(self.pupils)
        config = self._config
        if config.checkpoint_settings.resume and not (self._folder.checkpoint.exists() or config.first_stage):
            logging.getLogger("playfield").warning(f"{self._folder.path} has no checkpoint yet: starting at step 0.")
        self._lessons.begin()
        if not exact and not self.env.is_remote:
            self.arena.reset()
        if not self._checkpoint.absent:
            self._record()

    def wait_for_agents(self, interrupted: Callable[[], bool]) -> None:
        """Start a remote environment, which may take as long as its user does."""
        if self.env.is_remote:
            self.arena.reset()
            importlib.import_module("playfield.learn.onnx_actor")  # a second's work, hidden behind the player's start
        while not self.pupils:
            if interrupted():
                raise KeyboardInterrupt
            self.arena.step()
            self._follow_revision()

    def progress(self) -> dict[str, Progress]:
        return {
            name: Progress(pupil.trainer.steps, pupil.trainer.settings.max_steps, pupil.journal.recent_reward)
            for name, pupil in self.pupils.items()
        }

    def run(self, interrupted: Callable[[], bool], limits: Limits, on_progress: Listener) -> Ending:
        self._lessons.announce(self._lessons.syllabus.numbers)
        try:
            ending = self._train(interrupted, limits, on_progress)
        except StoppedError:
            ending = "editor_stopped"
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
        intervals: dict[str, list[Interval]] = {}
        updates: dict[str, int] = {}  # when each last learnt
        while True:
            for name in self.pupils.keys() - intervals.keys():
                trainer = self.pupils[name].trainer
                intervals[name], self.began_at[name] = self._intervals(trainer, limits), trainer.steps
                updates[name] = trainer.updated_at
                if trainer.steps == 0:  # to compare the others with
                    self.pupils[name].shelf.add(self._model(name), reward=None)
            if all(pupil.trainer.finished for pupil in self.pupils.values()) and not self._awaits_a_behavior():
                return "max_steps"
            episodes, statistics = self.arena.step(), self.env.take_statistics()
            self._lessons.follow(self.arena, self._trainers, episodes)
            now, to_save, to_examine = time.perf_counter(), {}, False
            for name, pupil in self.pupils.items():
                summary, checkpoint, exam = intervals[name]
                pupil.journal.add(episodes[name])
                pupil.journal.add_statistics(() if pupil.trainer.finished else statistics)  # it has no more summaries
                if self.herald.is_heard and updates[name] < pupil.trainer.updated_at:
                    updates[name] = pupil.trainer.updated_at
                    latest = {tag: values[-1] for tag, values in pupil.trainer.statistics.items() if values}
                    self.herald.tell("update", name, pupil.trainer, pupil.journal.recent_reward, latest)
                if summary.passed(pupil.trainer.steps):
                    means = pupil.journal.summarize(summary.last, now - start, self._lessons.tags)
                    self.herald.tell("summary", name, pupil.trainer, pupil.journal.recent_reward, means)
                    self._lessons.warn_of_unmeasured(self.pupils)
                if pupil.trainer.steps == pupil.trainer.updated_at:  # so there is next to no experience to store
                    to_examine |= exam.passed(pupil.trainer.steps)
                    if checkpoint.passed(pupil.trainer.steps):
                        to_save[name] = pupil
            if to_examine:
                self._examine(interrupted)
            if to_save:
                self._save(to_save)
            self._follow_revision()
            if now - shown >= _PROGRESS_SECONDS:
                shown = now
                on_progress(self.progress())
            if interrupted():
                return "interrupted"
            if self.herald.wants_to_stop:
                return "callback"
            if limits.score is not None and all(
                self._has_reached(pupil, limits.score) for pupil in self.pupils.values()
            ):
                return "stop_at"
            if limits.seconds is not None and now - start >= limits.seconds:
                return "time_limit"

    def _awaits_a_behavior(self) -> bool:
        """One that has steps to go, and hasn't appeared since the run was resumed."""
        config, names = self._config, []
        for name, saved in self._checkpoint.absent.items():
            settings = config.behaviors.get(name, config.default_settings)
            names += [name] if settings and saved["trainer"]["steps"] < settings.max_steps else []
        if names and not self._has_said_whom_it_awaits:
            self._has_said_whom_it_awaits = True
            logging.getLogger("playfield").info(f"Playing on until {', '.join(names)} appears. Ctrl+C saves and stops.")
        return bool(names)

    def _follow_revision(self) -> None:
        if self.env.losses != self._losses:
            self._losses = self.env.losses
            self.arena.restart()
        if self.env.revision == self._revision:
            return
        self._revision, newcomers = self.env.revision, [name for name in self.env.behaviors if name not in self.pupils]
        trainers = self._recruit(newcomers, list(self._checkpoint.absent)) if newcomers else {}
        for name, trainer in trainers.items():
            pupil = self._pupil(name, trainer)
            self._checkpoint.restore_latecomer(name, pupil)
            self.pupils[name], self._trainers[name] = pupil, trainer
        assert isinstance(self.arena, League)
        self.arena.admit(trainers)
        self._record()

    def _pupil(self, name: str, trainer: Trainer) -> Pupil:
        """Unity's users expect ML-Agents' lines and files: summaries even on a terminal, and ONNX checkpoints."""
        logger, export = ("playfield", _export) if self.env.is_remote else (SUMMARY_LOGGER, None)
        return Pupil(
            trainer,
            Journal(self._folder.behavior(name), name, trainer.settings, trainer.statistics, logger),
            ModelShelf(self._folder, name, trainer.settings.keep_checkpoints, export),
        )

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
                figures = pupil.journal.held_out(set_name, pupil.trainer.steps, score)
                if number == 0:
                    pupil.held_out_reward = score.reward_mean
                if number == 0 and not exam.env.is_contest:  # there a side scores best when the other is weakest
                    pupil.shelf.offer_as_best(self._model(name), score.reward_mean, judged_on=set_name)
                self.herald.tell("held_out", name, pupil.trainer, score.reward_mean, figures)
        return True

    def _model(self, behavior: str) -> Model:
        trainer = self.pupils[behavior].trainer
        return Model(trainer.policy, Origin.of(self._config, behavior, trainer.steps))

    def _save(self, with_models: Mapping[str, Pupil], exact: bool = True) -> None:
        """Each file is replaced whole, and only after those it names exist, so a kill at any point is safe."""
        self.arena.settle()
        for name, pupil in with_models.items():
            reward = pupil.journal.recent_reward
            pupil.shelf.add(self._model(name), reward)
            if not self._exams and reward is not None:
                pupil.shelf.offer_as_best(self._model(name), reward, judged_on=None)
        self._checkpoint.save(self.pupils, exact)
        for name, pupil in with_models.items():
            if isinstance(pupil.trainer, Evolution):
                write_generations(self._folder.generations(name), pupil.trainer.history)


def _export(model: Model, path: Path) -> bool:
    """A failure must not cost the checkpoint that is saved next."""
    try:
        export_model(model, path)
    except PlayfieldError as error:
        logging.getLogger("playfield").warning(error)
        return False
    logging.getLogger("playfield").info(f"Exported {path}")
    return True

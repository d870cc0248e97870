"""Train one trial, and score it on validation levels as it goes."""

import math
import tempfile
import time
from collections.abc import Callable, Sequence
from typing import Any

from playfield.config.reading import load_config
from playfield.config.schema import Config
from playfield.learn.actors import PolicyActor
from playfield.nets.policy import Policy
from playfield.run.callbacks import Event
from playfield.run.first_stage import first_stage_settings
from playfield.run.hardware import one_torch_thread
from playfield.run.scores import VALIDATION_LEVELS, Exam, unseen
from playfield.run.sweeps.record import Point
from playfield.run.sweeps.stopping import Rules
from playfield.run.sweeps.variants import VALIDATION
from playfield.run.trainers import seed_for
from playfield.run.training import train
from playfield.spec.errors import PlayfieldError

_NEVER = 10**15
_NOTHING_KEPT = {"summary_freq": _NEVER, "checkpoint_interval": _NEVER, "even_checkpoints": False}
# The shares of `max_steps` after which a trial is scored. A time needs more of them, and may be very short.
_FOR_A_SCORE = [eighth / 8 for eighth in range(2, 8)]
_FOR_A_TIME = [share / 64 for share in (1, 2, 3, 4, 6, *range(8, 64, 4))]


def run_trial(config: Config, seed: int, rules: Rules, report: Callable[[Point], None]) -> None:
    """`report` hears of each score. No file is left."""
    game, hardware = config.game, config.torch_settings
    config.env_settings.seed, hardware.threads, hardware.device = seed, rules.cores, hardware.device or "cpu"
    env, validation = game.env or "", game.held_out.pop(VALIDATION)
    trained = {name: value for name, value in game.parameters.items() if name not in rules.unscored}
    parameters = unseen(env, trained, validation.parameters, VALIDATION_LEVELS, validation.episodes)
    exam = Exam(env, parameters, validation.episodes, seed_for(config, VALIDATION), rules.cores, sensing=game.sensing)
    # One thread's processor time is the same whatever else the machine does. Threads and GPUs work side by side.
    clock = time.thread_time if rules.cores == 1 and hardware.device == "cpu" else time.perf_counter
    with exam.env, one_torch_thread(), tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        examiner = Examiner(exam, _budget(config, list(exam.env.behaviors)), rules, report, clock, _generations(config))
        options: dict[str, Any] = {"results_dir": folder, "run_id": "trial", "settings": _NOTHING_KEPT}
        train(config.model_dump(), env=env, callback=examiner.hear, progress=False, **options)
        examiner.finish()


class Examiner:
    """Keeps the time of training alone.

    An update in which code runs for the first time includes compiling it, so its steps count at the others' pace.
    That is each stage's first, and any that brings a new statistic: SAC begins to learn some way in.
    """

    def __init__(
        self,
        exam: Exam,
        budget: int,
        rules: Rules,
        report: Callable[[Point], None],
        clock: Callable[[], float],
        generations: int = 0,
    ) -> None:
        """`budget` is in steps. Any limit of `generations` may come first."""
        self._most_steps, self._generations = budget, generations
        self._exam, self._budget, self._rules, self._report, self._clock = exam, budget, rules, report, clock
        self._shares = _FOR_A_SCORE if rules.stop_at is None else _FOR_A_TIME
        self._policies: dict[str, Policy] = {}
        self._heard_at: dict[str, int] = {}
        self._tags: dict[str, set[str]] = {}
        self._steps = self._timed_steps = self._examined_at = 0
        self._seconds, self._timed_seconds, self._resumed = 0.0, 0.0, clock()

    def hear(self, event: Event) -> None:
        if event.kind != "update":
            return
        seconds, name = self._clock() - self._resumed, event.behavior
        is_first = event.steps <= self._heard_at.get(name, math.inf)  # a second stage starts from 0
        steps = event.steps if is_first else event.steps - self._heard_at[name]
        self._steps, self._seconds = self._steps + steps, self._seconds + seconds
        if not is_first and event.statistics.keys() <= self._tags[name]:
            self._timed_steps, self._timed_seconds = self._timed_steps + steps, self._timed_seconds + seconds
        self._policies[name], self._heard_at[name], self._tags[name] = event.policy, event.steps, set(event.statistics)
        if self._generations and (done := event.statistics.get("Evolution/Generation")):
            self._budget = min(self._most_steps, round(self._steps * self._generations / done))
        if self._is_due() and self._rules.is_reached(self._examine(min(self._steps / self._budget, 1))):
            event.stop()
        self._resumed = self._clock()

    def finish(self) -> None:
        if self._policies.keys() != self._exam.env.behaviors.keys():
            raise PlayfieldError("It ended before its first update. Raise max_steps.")
        if self._examined_at < self._steps:
            self._examine(share=1)  # its last update may come a little before `max_steps`

    def _is_due(self) -> bool:
        has_passed = any(self._examined_at < share * self._budget <= self._steps for share in self._shares)
        return has_passed and self._timed_steps > 0 and self._policies.keys() == self._exam.env.behaviors.keys()

    def _examine(self, share: float) -> Point:
        actors = {name: PolicyActor.on_show(policy, self._exam.seed) for name, policy in self._policies.items()}
        rewards = [
            score.reward_mean + score.metrics.get("group_reward", 0) for score in self._exam.play(actors).values()
        ]
        if not math.isfinite(score := sum(rewards) / len(rewards)):
            raise PlayfieldError(f"Its validation score is {score}.")
        seconds = self._timed_seconds * self._steps / self._timed_steps if self._timed_steps else self._seconds
        self._examined_at = self._steps
        self._report(point := Point(self._steps, share, seconds, score))
        return point


def _generations(config: Config) -> int:
    everyone = filter(None, [*config.behaviors.values(), config.default_settings])
    return max((getattr(each.hyperparameters, "generations", None) or 0 for each in everyone), default=0)


def _budget(config: Config, behaviors: Sequence[str]) -> int:
    """The steps of all behaviors, in all stages."""
    first = [load_config(config.model_dump(), first_stage_settings(config))] if config.first_stage else []
    total = 0
    for stage in (*first, config):
        is_sole = len(behaviors) == len(stage.behaviors) == 1  # then its name is no matter
        total += sum(stage.behavior(name).max_steps for name in (stage.behaviors if is_sole else behaviors))
    return total

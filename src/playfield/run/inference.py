"""`train --inference`: play a run's latest models, as ML-Agents does, learning nothing and writing nothing."""

import logging
import time
from collections import deque
from contextlib import ExitStack
from pathlib import Path

from playfield.envs.environment import Environment, StoppedError
from playfield.formats.archive import CHECKPOINT, load_archive
from playfield.learn.actors import PolicyActor
from playfield.learn.collector import Actor
from playfield.learn.episodes import Episode
from playfield.run.casting import open_cast
from playfield.run.hardware import one_torch_thread
from playfield.run.interrupts import deferred_interrupts
from playfield.run.journal import RECENT_EPISODES, summary_line
from playfield.run.lessons import Lessons
from playfield.run.planning import Plan
from playfield.run.players import load_player
from playfield.run.progress import Progress
from playfield.run.session import Ending, Interval
from playfield.run.setting_up import open_game
from playfield.run.starting import starting_policies
from playfield.spec.errors import PlayfieldError


def play_without_learning(plan: Plan, seconds: float | None) -> tuple[Ending, dict[str, Progress], float]:
    """Until it is stopped. Also returns how long it played."""
    config, saving = plan.config, plan.config.checkpoint_settings
    player = load_player(plan.folder.checkpoint, Path(saving.results_dir)) if saving.resume else None

    def actor_for(behavior: str) -> Actor:
        if env.is_remote:
            plan.admit_behaviors([behavior])
        seed, is_exact = config.env_settings.seed, config.behavior(behavior).network_settings.deterministic
        if player:
            return player.actor(env, behavior, seed, is_exact)
        starts = starting_policies(plan, env, [behavior])
        if behavior not in starts:
            raise PlayfieldError(f"--inference has no model for {behavior}. Name a run with --run-id and --resume.")
        return PolicyActor.on_show(starts[behavior], seed, is_exact)

    with ExitStack() as stack:
        stack.enter_context(one_torch_thread())
        env = open_game(plan, stack)
        if not env.is_remote:
            plan.settle_behaviors(list(env.behaviors))
        _send_lessons(plan, env)
        interrupted = stack.enter_context(deferred_interrupts())
        collector, reports = open_cast(env, actor_for, config.env_settings.seed), dict[str, _Report]()
        start, losses = time.perf_counter(), 0
        ending: Ending | None = None
        while not ending:
            try:
                actions = collector.step()
            except StoppedError:
                ending = "editor_stopped"
                break
            start = start if reports else time.perf_counter()
            env.take_statistics()
            if env.losses != losses:
                collector, losses = open_cast(env, actor_for, config.env_settings.seed), env.losses
            for name, own in actions.items():
                if name not in reports:
                    reports[name] = _Report(name, config.behavior(name).summary_freq)
                reports[name].add(len(own.discrete), collector.episodes[name].take(), time.perf_counter() - start)
            is_late = seconds is not None and time.perf_counter() - start >= seconds
            ending = "interrupted" if interrupted() else "time_limit" if is_late else None
        return ending, {name: report.progress() for name, report in reports.items()}, time.perf_counter() - start


def _send_lessons(plan: Plan, env: Environment) -> None:
    """Those that the run had reached."""
    lessons = Lessons(plan.config, env)
    saved = load_archive(plan.folder.checkpoint, CHECKPOINT) if plan.config.checkpoint_settings.resume else {}
    if "lessons" in saved:
        lessons.syllabus.restore(saved["lessons"])
    lessons.begin()


class _Report:
    def __init__(self, behavior: str, summary_freq: int) -> None:
        self._behavior, self._steps, self._summaries = behavior, 0, Interval(summary_freq)
        self._period: list[Episode] = []
        self._recent = deque[float](maxlen=RECENT_EPISODES)

    def add(self, decisions: int, episodes: list[Episode], seconds: float) -> None:
        self._steps += decisions
        self._period += episodes
        self._recent.extend(episode.reward for episode in episodes)
        if self._summaries.passed(self._steps):
            own = [episode.reward for episode in self._period]
            group = [episode.group_reward for episode in self._period if episode.group_reward is not None]
            line = summary_line(self._behavior, self._summaries.last, seconds, own, group)
            logging.getLogger("playfield").info(f"{line} Not Training.")
            self._period = []

    def progress(self) -> Progress:
        return Progress(self._steps, self._steps, sum(self._recent) / len(self._recent) if self._recent else None)

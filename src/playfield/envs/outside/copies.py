"""Single environments, shared out between this process and workers. How many there are changes no result."""

import itertools
import logging
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

from playfield.envs.environment import Steps
from playfield.envs.outside.messages import PackedSteps, count_decisions, join_steps, pack_actions
from playfield.envs.outside.opened import OutsideEnvironment
from playfield.envs.outside.shards import Shard
from playfield.envs.outside.sources import Source
from playfield.envs.outside.worker import make_shard
from playfield.envs.outside.workers import Worker, crew
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Actions, Array

_keys = itertools.count()


class CopiesEnvironment(OutsideEnvironment):
    """This process plays the first of the `shares`, which begins with the copy that is `made`."""

    def __init__(self, source: Source, made: Any, shares: Sequence[range], drawn: bool = False) -> None:
        self._source, self._count, self._shares, self._key = source, shares[-1].stop, shares, next(_keys)
        self._workers: list[Worker] = []
        self._are_checked, self._is_closed, self._cut = False, False, set[int]()
        self._waiting: list[dict[str, int]] = []  # each worker's decisions of each behavior
        self._own_steps: Steps = {}
        self._start_workers()  # they load while the caller sets up
        try:
            self._shard: Shard = self._attempt(make_shard, source, self._shares[0], self._count, made)
        except BaseException:
            self._release_workers()
            raise
        self._shard.is_drawn = drawn
        super().__init__(source, self._shard.codecs, made)

    @property
    def processes(self) -> int:
        return 1 + len(self._workers)

    @property
    def goes_on(self) -> bool:
        return self._shard.goes_on

    def reset(self, seed: int) -> Steps:
        return self._begin(seed, np.arange(self._count), on_trial=False)

    def start_trials(self, seed: int, starts: Array) -> Steps:
        return self._begin(seed, starts, on_trial=True)

    def cut_short(self, agents: Array) -> None:
        self._cut.update((agents % self._count).tolist())

    def step(self, actions: Mapping[str, Actions]) -> Steps:
        cut, self._cut = self._cut, set()
        if not self._workers:
            return self._attempt(self._shard.step, actions, cut)
        firsts, requests = {name: len(step.decisions) for name, step in self._own_steps.items()}, []
        own = {name: Actions(each[0][: firsts[name]], each[1][: firsts[name]]) for name, each in actions.items()}
        for waiting in self._waiting:
            theirs = {}
            for name, each in actions.items():
                rows = slice(firsts[name], firsts[name] + waiting[name])
                theirs[name], firsts[name] = pack_actions(each, rows), rows.stop
            requests.append((theirs, cut))
        return self._join(*self._everyone("step", [(own, cut), *requests]))

    def teams(self, behavior: str) -> list[int]:
        return self._shard.teams(behavior)

    def render(self, width: int = 960, height: int = 540) -> Array:
        return self._attempt(self._shard.picture)

    def render_skipped(self, width: int = 960, height: int = 540) -> list[Array]:
        return self._shard.skipped

    def close(self) -> None:
        if not self._is_closed:
            self._is_closed = True
            super().close()
            self._release_workers()
            self._attempt(self._shard.close)

    def _begin(self, seed: int, starts: Array, on_trial: bool) -> Steps:
        if self._source.is_lent:
            self._borrow_instance()
        self._check_workers()
        seeds, self._cut = np.random.SeedSequence(seed).generate_state(starts.max() + 1)[starts].tolist(), set()
        return self._join(*self._everyone("reset", [(seeds, on_trial)] * self.processes))

    def _flatten(self, behavior: str) -> None:
        self._check_workers()
        self._everyone("flatten", [(behavior,)] * self.processes)

    def _everyone(self, method: str, arguments: Sequence[tuple[Any, ...]]) -> list[Any]:
        """Each shard's answer to a call."""
        return self._ask(method, arguments[1:], lambda: self._attempt(getattr(self._shard, method), *arguments[0]))

    def _ask(self, method: str, arguments: Sequence[tuple[Any, ...]], meanwhile: Callable[[], Any]) -> list[Any]:
        with crew.lock:
            try:
                for worker, own in zip(self._workers, arguments, strict=True):
                    worker.send((self._key, self.name, method, own))
                try:
                    answers = [meanwhile()]
                except PlayfieldError as error:
                    answers = [error]
                answers += [worker.receive(self.name) for worker in self._workers]
            except BaseException:  # replies are on their way, or half read
                for worker in self._workers:
                    worker.stop(patience=0)
                raise
        for answer in answers:
            if isinstance(answer, PlayfieldError):
                raise answer
        return answers

    def _join(self, own: Steps, *others: PackedSteps) -> Steps:
        self._own_steps, self._waiting = own, [count_decisions(steps) for steps in others]
        return join_steps(own, others) if others else own

    def _start_workers(self) -> None:
        if len(self._shares) == 1:
            return
        try:
            source = cloudpickle.dumps(self._source)
        except Exception as error:
            self._shares = [range(self._count)]
            _note_one_process(self._source, str(error))
            return
        with crew.lock:
            self._workers = crew.hire(len(self._shares) - 1)
            for worker, share in zip(self._workers, self._shares[1:], strict=True):
                worker.send((self._key, "", "open", (sys.path, str(Path.cwd()), source, share, self._count)))

    def _check_workers(self) -> None:
        """If a worker couldn't make its copies, this process does, and meets the error itself if it is a real one."""
        if self._are_checked:
            return
        self._are_checked = True
        if failure := next(filter(None, self._ask("check", [()] * len(self._workers), str)), None):
            self._release_workers()
            _note_one_process(self._source, failure)
            own = self._shard
            envs = [*own.envs, *(self._source.make() for _ in range(len(own.envs), self._count))]
            self._shard = type(own)(self._source, envs, 0, self._count)
            self._shard.is_drawn, self.codecs = own.is_drawn, self._shard.codecs

    def _release_workers(self) -> None:
        workers, self._workers = self._workers, []
        with crew.lock:
            for worker in workers:
                worker.send((self._key, "", "close", ()))
            if workers:
                crew.release()


def _note_one_process(source: Source, reason: str) -> None:
    logging.getLogger("playfield").info(f"{source.name} runs in one process, since it can't be sent to more: {reason}")

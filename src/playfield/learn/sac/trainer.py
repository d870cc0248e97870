"""Soft actor-critic for one behavior: when it acts, what it stores and how often it learns."""

from collections import defaultdict
from collections.abc import Callable, Mapping

import numpy as np

from playfield.config.schema import BehaviorSettings, SACSettings
from playfield.formats.archive import Tree
from playfield.formats.models import set_weights, weights_of
from playfield.learn.actors import choose_actions, require_finite
from playfield.learn.background import Background
from playfield.learn.cloning import Cloning, GuidedCloning
from playfield.learn.collector import Actor
from playfield.learn.learned import LearnedSignal
from playfield.learn.losses import scheduled
from playfield.learn.memories import Memories
from playfield.learn.noise import Noise
from playfield.learn.sac.coach import Coach
from playfield.learn.sac.replay import Replay, Sample
from playfield.learn.signals import RewardSignal
from playfield.nets.policy import Policy
from playfield.spec.demonstration import Demonstration
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Actions, Decisions, Step

_REFILL_BATCHES = 10  # that a run resumed without its buffer gathers first
_MOST_UNREVIEWED, _UNREVIEWED_SHARE = 512, 1 / 8  # of the rows so far


class Pace:
    """One update for every so many steps."""

    def __init__(self, steps_per_update: float, start: float) -> None:
        self._steps_per_update, self.served = steps_per_update, start

    def take(self, steps: int) -> int:
        """How many have fallen due since the last were taken."""
        due = max(int((steps - self.served) / self._steps_per_update), 0)
        self.served += due * self._steps_per_update
        return due

    def skip_to(self, steps: float) -> None:
        self.served = max(self.served, steps)


class SAC:
    """A Learner. If `threaded`, it learns between sending its actions and hearing what came of them.

    It neither acts nor stores anything in that time, so it needs no locks and no copy of the policy. Self-play may
    copy the weights meanwhile, and a mixture of two successive steps' will do for an opponent.
    """

    def __init__(
        self,
        policy: Policy,
        settings: BehaviorSettings,
        signals: Mapping[str, RewardSignal],
        random: np.random.Generator,
        threads: int = 1,
        cloned: Demonstration | None = None,
        teacher: Actor | None = None,
        threaded: bool = False,
    ) -> None:
        """`cloned` is the demonstration for the settings' `behavioral_cloning`."""
        assert isinstance(settings.hyperparameters, SACSettings)
        if teacher:
            raise PlayfieldError("teacher doesn't work with trainer_type sac. Use behavioral_cloning, or ppo.")
        self.policy, self.settings, self.signals = policy, settings, signals
        self.steps = 0
        self.statistics: defaultdict[str, list[float]] = defaultdict(list)
        self._sac, self._random, self._threads = settings.hyperparameters, random, threads
        sac, design = self._sac, policy.design
        self.replay, self.coach = Replay(policy, sac.buffer_size), Coach(policy, sac, signals, random, threads)
        cloning = cloned and Cloning(policy, cloned, self.coach.optimizer.twin(policy))
        self._cloning = cloning and GuidedCloning(cloning, settings, random)
        self._learned = [signal for signal in signals.values() if isinstance(signal, LearnedSignal)]
        self._memories = Memories(1, design.memory_size) if design.memory_size else None
        self._noise = Noise(design.spec.actions, random, settings.noise_steps)
        self._paces = {
            "policy": Pace(sac.steps_per_update, sac.buffer_init_steps),
            "signals": Pace(sac.reward_signal_steps_per_update, sac.buffer_init_steps),
        }
        self._refilling = False  # trained networks await a buffer, and don't make up for the updates that they miss
        self._reviewed = 0  # the first row that the normaliser and the signals haven't seen
        self._background = Background() if threaded else None
        self._figures: defaultdict[str, list[float]] = defaultdict(list)  # not yet in `statistics`

    @property
    def finished(self) -> bool:
        return self.steps >= self.settings.max_steps

    @property
    def updated_at(self) -> int:
        """It is never part-way through gathering an update, so any step is a good one to save at."""
        return self.steps

    def act(self, decisions: Decisions) -> Actions:
        chosen = np.empty((len(decisions), 2, self.policy.design.spec.actions.parts), np.float32)
        states = self._memories.of(decisions.agents)[0] if self._memories else None
        choose_actions(
            self.policy, decisions, self._noise.draw(decisions.agents), self._threads, chosen, self._memories
        )
        if not self.finished:
            self.replay.add_actions(decisions, chosen[:, 0], states)
            if self._background:
                self._background.start(self._learn)
        return self.policy.to_actions(chosen[:, 0])

    def observe(self, step: Step) -> Callable[[], None] | None:
        self.settle()
        (decisions, endings), sensors = step, self.policy.design.spec.sensors
        if endings and self._memories:
            self._memories.forget(endings.agents)
        if self.finished:  # it plays on for the sake of other behaviors
            self.replay.abandon()
            return None
        if endings:
            require_finite(endings, sensors)
            self.steps += self.replay.add_endings(endings)
        if decisions:
            require_finite(decisions, sensors)
            self.steps += self.replay.add_decisions(decisions)
        return None if self._background and not self.finished else self._learn_now

    def abandon_episodes(self, last: Step | None) -> None:
        """The games are about to restart. Every step that had an outcome stays in the buffer."""
        self.settle()
        self.replay.abandon()
        if self._memories:
            self._memories.forget()

    def settle(self) -> None:
        if self._background:
            self._background.wait()
        while self._figures:
            tag, values = self._figures.popitem()
            self.statistics[tag] += values

    def snapshot(self, with_rollout: bool) -> Tree:
        self.settle()
        return {
            "design": self.policy.design.as_data(),
            "steps": self.steps,
            "weights": weights_of(self.policy),
            "coach": self.coach.snapshot(),
            "signals": {name: signal.snapshot() for name, signal in self.signals.items()},
            "cloning": self._cloning and self._cloning.optimizer.snapshot(),
            "random": self._random.bit_generator.state,
            **self._noise.snapshot(),
            "served": {name: pace.served for name, pace in self._paces.items()},
            "refilling": self._refilling,
            "reviewed": self._reviewed,
            "replay": self.replay.snapshot() if self._sac.save_replay_buffer else None,
            "memories": self._memories.states.copy() if self._memories and with_rollout else None,
        }

    def restore(self, snapshot: Tree) -> None:
        self.steps = snapshot["steps"]
        set_weights(self.policy, snapshot["weights"])
        self.coach.restore(snapshot["coach"])
        for name, signal in self.signals.items():
            signal.restore(snapshot["signals"][name])
        if self._cloning and snapshot["cloning"]:
            self._cloning.optimizer.restore(snapshot["cloning"])
        self._random.bit_generator.state = snapshot["random"]
        for name, pace in self._paces.items():
            pace.skip_to(snapshot["served"][name])
        if self._takes_buffer_from(snapshot):
            self.replay.restore(snapshot["replay"])
            self._refilling, self._reviewed = snapshot["refilling"], snapshot["reviewed"]
        else:
            self._refilling = self.steps > 0

    def restore_rollout(self, snapshot: Tree) -> None:
        if self._takes_buffer_from(snapshot):
            self.replay.await_again(snapshot["replay"])
        if self._memories:
            self._memories.states = snapshot["memories"].copy()
        self._noise.restore(snapshot)

    def start_from(self, snapshot: Tree) -> None:
        """Take any critics that fit from the trainer that its policy comes from. New ones would mislead it."""
        if "coach" in snapshot and list(snapshot["signals"]) == list(self.signals):
            self.coach.start_from(snapshot["coach"])
            self._refilling = True

    def _takes_buffer_from(self, snapshot: Tree) -> bool:
        return self._sac.save_replay_buffer and snapshot["replay"] is not None

    def _learn_now(self) -> None:
        self._learn()
        self.settle()

    def _learn(self) -> None:
        sac, replay = self._sac, self.replay
        if replay.end - self._reviewed > min(_MOST_UNREVIEWED, self.steps * _UNREVIEWED_SHARE):
            self._review()
        wanted = max(_REFILL_BATCHES * sac.batch_size, sac.buffer_init_steps) if self._refilling else sac.batch_size
        has_enough = replay.transitions >= min(wanted, sac.buffer_size)
        if self._refilling:
            for pace in self._paces.values():
                pace.skip_to(self.steps)
            self._refilling = not has_enough
        if has_enough:
            self._update_policy(self._paces["policy"].take(self.steps))
            self._update_signals(self._paces["signals"].take(self.steps))

    def _review(self) -> None:
        """Show each new row once to whatever keeps running statistics."""
        if self.policy.design.network.normalize:
            self.policy.update_normalizers(self.replay.observations_since(self._reviewed))
        if self._learned and (fresh := self.replay.since(self._reviewed)).transitions:
            for signal in self._learned:
                signal.rewards(fresh)
                self._report(signal.take_earnings())
            self.replay.keep_sums(fresh)
        self._reviewed = self.replay.end

    def _update_policy(self, times: int) -> None:
        sac = self._sac
        rate = scheduled(sac.learning_rate, 1e-10, sac.learning_rate_schedule, self.steps / self.settings.max_steps)
        for _ in range(times):
            self._report(self.coach.update(self._sample(), self.replay.states, rate))
            if self._cloning:
                self._report(self._cloning.update(self.steps))

    def _update_signals(self, times: int) -> None:
        for _ in range(times if self._learned else 0):
            sample = self._sample()
            for signal in self._learned:
                self._report(signal.learn(sample, [np.arange(sample.transitions)]))

    def _sample(self) -> Sample:
        memory = self.policy.design.network.memory
        return self.replay.sample(self._sac.batch_size, memory.sequence_length if memory else 1, self._random)

    def _report(self, figures: Mapping[str, float]) -> None:
        for tag, value in figures.items():
            self._figures[tag].append(value)

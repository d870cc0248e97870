"""A compiled game as an Environment: the dense case, where every agent decides at each step and nothing is copied."""

import itertools
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from playfield.config.parameters import Value
from playfield.envs.environment import Environment, Steps
from playfield.envs.varying import Variation
from playfield.kit.batch import GameBatch
from playfield.kit.game import TRUNCATED, Game
from playfield.spec.steps import Actions, Array, Decisions, Endings, Step


class CompiledEnvironment(Environment):
    """A behavior's agent `p * count + i` is its player p in instance i."""

    def __init__(self, name: str, game: Game, count: int, threads: int = 1, frame_skip: int = 1) -> None:
        self.name, self.batch = name, GameBatch(game, count, threads, frame_skip)
        self.behaviors, self.frame_skip = self.batch.behaviors, self.batch.frame_skip
        self.steps_per_second, self.demo_noise = self.batch.steps_per_second, game.demo_noise or 0.0
        self._on_trial: Array | None = None  # the instances whose decisions are waiting, if not all go on for ever
        self._variation, self._varying = Variation(name, game, self.batch.world.rules.dtype), dict[str, Value]()
        self._players: dict[str, slice] = {}
        for behavior, numbers in itertools.groupby(range(len(game.players)), lambda p: game.players[p].behavior):
            if behavior in self._players:
                raise ValueError(f"{name} must list the players of {behavior} together")
            first, *others = numbers
            self._players[behavior] = slice(first, first + 1 + len(others))
        self._decisions = {behavior: self._view_decisions(behavior) for behavior in self._players}

    def reset(self, seed: int) -> Steps:
        self.batch.reset(seed)
        self._on_trial = None
        return self._waiting()

    def start_trials(self, seed: int, starts: Array) -> Steps:
        self.batch.reset(seed, starts)
        self._on_trial = np.arange(self.batch.count)
        return self._waiting()

    def cut_short(self, agents: Array) -> None:
        self.batch.cut_short(agents % self.batch.count)

    def set_parameters(self, values: Mapping[str, Value], locate: Callable[[str], str] = lambda _: "") -> None:
        self.batch.vary(self._variation.spreads({**self._varying, **values}, locate))
        self._varying |= values

    def step(self, actions: Mapping[str, Actions]) -> Steps:
        for behavior, chosen in actions.items():
            target = self._split_actions(self.batch.buffers.actions, behavior)
            rows = self._waiting_rows(behavior)
            target[0][rows], target[1][rows] = chosen
        ended = self.batch.ended() if self.batch.step(restart_at_once=self._on_trial is None) else None
        decisions = self._decisions
        if self._on_trial is not None and len(playing := self.batch.playing()) < self.batch.count:
            self._on_trial = playing
            decisions = {behavior: Decisions(**self._reports(behavior, playing)) for behavior in decisions}
        steps = {
            behavior: Step(own, None if ended is None else self._endings(behavior, ended))
            for behavior, own in decisions.items()
        }
        if self._on_trial is not None and ended is not None:
            self.batch.retire(ended)
        return steps

    def teams(self, behavior: str) -> list[int]:
        return sorted({player.team for player in self.batch.game.players[self._players[behavior]]})

    def snapshot(self) -> dict[str, Array]:
        return {name: values.copy() for name, values in self._stored().items()}

    def restore(self, snapshot: Mapping[str, Array]) -> Steps | None:
        stored = self._stored()
        if {key: value.shape for key, value in stored.items()} != {key: value.shape for key, value in snapshot.items()}:
            return None
        if not np.allclose(snapshot["levels"], stored["levels"]):  # such as an edited track file
            return None
        for name, values in stored.items():
            values[:] = snapshot[name]
        if self.batch.cameras:  # cheaper to draw again than to store
            self.batch.cameras.photograph(self.batch.buffers, self.batch.world, slice(0, self.batch.count))
        return self._waiting()

    def scripted_actions(self, behavior: str, teaching: bool = False) -> Actions:
        continuous, discrete = self._split_actions(self.batch.scripted_actions(teaching), behavior)
        rows = self._waiting_rows(behavior)
        return Actions(continuous[rows], discrete[rows].astype(np.int64))

    def render(self, width: int = 960, height: int = 540) -> Array:
        return self.batch.picture(0, width, height)

    def render_skipped(self, width: int = 960, height: int = 540) -> list[Array]:
        return self.batch.skipped_pictures(width, height)

    def render_ending(self, width: int = 960, height: int = 540) -> Array:
        return self.batch.picture(0, width, height, ending=True)

    def _stored(self) -> dict[str, Array]:
        """Views of the states field by field, so that a snapshot still opens after the record's layout changes."""
        buffers, levels = self.batch.buffers, _fingerprint(self.batch.world.levels)
        drawn = {f"rules.{name}": buffers.rules[name] for name in self._varying}
        states = dict(plain_fields("states", buffers.states))
        return {**states, **drawn, "observations": buffers.observations, "levels": levels}

    def _waiting(self) -> Steps:
        return {behavior: Step(decisions) for behavior, decisions in self._decisions.items()}

    def _waiting_rows(self, behavior: str) -> slice | Array:
        return slice(None) if self._on_trial is None else self._agents(behavior, self._on_trial)

    def _split_actions(self, actions: Array, behavior: str) -> tuple[Array, Array]:
        spec = self.behaviors[behavior].actions
        rows = actions[self._players[behavior]].reshape(-1, actions.shape[-1])
        return rows[:, : spec.continuous], rows[:, spec.continuous : spec.parts]

    def _view_decisions(self, behavior: str) -> Decisions:
        buffers, count, which = self.batch.buffers, self.batch.count, self._players[behavior]
        players = self.batch.game.players[which]
        groups = np.array([[player.group] for player in players])
        # Each instance's groups get numbers of their own, which are the same in every behavior.
        last_group = max(player.group for player in self.batch.game.players)
        groups = np.where(groups, groups + last_group * np.arange(count), 0).ravel()
        return Decisions(
            agents=np.arange(len(players) * count),
            observations=self.batch.sensed(which, slice(None)),
            rewards=buffers.rewards[which].reshape(-1),
            teams=np.repeat([player.team for player in players], count),
            groups=groups if groups.any() else None,
        )

    def _agents(self, behavior: str, instances: Array) -> Array:
        which = self._players[behavior]
        return (np.arange(which.stop - which.start)[:, None] * self.batch.count + instances).ravel()

    def _reports(self, behavior: str, instances: Array, ending: bool = False) -> dict[str, Any]:
        """What decisions and endings have in common, copied for some of the instances."""
        agents, everyone = self._agents(behavior, instances), self._decisions[behavior]
        return {
            "agents": agents,
            "observations": self.batch.sensed(self._players[behavior], instances, ending),
            "rewards": everyone.rewards[agents],
            "teams": None if everyone.teams is None else everyone.teams[agents],
            "groups": None if everyone.groups is None else everyone.groups[agents],
        }

    def _endings(self, behavior: str, instances: Array) -> Endings:
        buffers, which = self.batch.buffers, self._players[behavior]
        return Endings(
            **self._reports(behavior, instances, ending=True),
            truncated=buffers.statuses[np.tile(instances, which.stop - which.start)] == TRUNCATED,
            outcomes=buffers.final_states["outcomes"][instances, which].T.ravel(),
            measures={name: values[which].ravel() for name, values in self.batch.measures(instances).items()},
        )


def plain_fields(name: str, values: Array) -> Iterator[tuple[str, Array]]:
    """Views of the fields of records, and of the records within them, by dotted names."""
    if values.dtype.names is None:
        yield name, values
    for field in values.dtype.names or ():
        yield from plain_fields(f"{name}.{field}", values[field])


def _fingerprint(levels: Any) -> Array:
    """The size of each float array of the level data. Unlike a hash, it survives another processor's rounding."""
    if isinstance(levels, tuple):
        return np.concatenate([np.zeros(0), *map(_fingerprint, levels)])
    is_float = np.asarray(levels).dtype.kind == "f"
    return np.array([np.abs(levels).sum(dtype=np.float64)] if is_float else [])

"""The agents of one behavior, in all players: their reports as batches, and their actions as orders."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from playfield.envs.unity.player import Player
from playfield.formats.messages import Message
from playfield.formats.observations import ObservationReader
from playfield.kit.threads import map_slices
from playfield.spec.behavior import ActionSpec, BehaviorSpec
from playfield.spec.steps import Actions, Array, Decisions, Endings, Step

_PICTURES_PER_THREAD = 4


class Part(NamedTuple):
    """Some AgentInfo messages from one player, about one team."""

    player: Player
    brain: str  # Name?team=N
    team: int
    infos: Sequence[Message]


class Troupe:
    """Unity's ids may be any numbers, and repeat between players, so each episode under way gets a small one."""

    def __init__(self, name: str, actions: ActionSpec, first: Message, package: str, threads: int = 1) -> None:
        if not first.observations:
            raise ValueError(f"{name} has no observations. Give it a sensor, or a Vector Observation Space Size")
        self._name, self._threads = name, threads
        self._readers = [ObservationReader(each, package) for each in first.observations]
        self.spec = BehaviorSpec(tuple(reader.sensor for reader in self._readers), actions)
        self.teams: list[int] = []
        self.forget()

    def forget(self) -> None:
        """Every episode under way."""
        self._numbers: dict[tuple[int, str], dict[int, int]] = {}  # by player and brain, then by Unity's id
        self._free: list[int] = []
        self._count = 0
        self._deciding: list[Part] = []
        self._ended: list[Part] = []

    @property
    def deciding_ids(self) -> list[int]:
        """Unity's own, for the rows of the last step."""
        return [info.id for part in self._deciding for info in part.infos]

    @property
    def ended_ids(self) -> list[int]:
        return [info.id for part in self._ended for info in part.infos]

    def read(self, parts: list[Part]) -> Step:
        self._deciding, self._ended, gone, asking = [], [], [], []
        for part in parts:
            numbers = self._numbers.setdefault((part.player.index, part.brain), {})
            if deciding := [info for info in part.infos if not info.done]:
                self._deciding.append(Part(*part[:3], deciding))
            if len(deciding) < len(part.infos):
                # Whoever has no number ended without having acted, or has ended twice.
                known = [(info, numbers.pop(info.id, None)) for info in part.infos if info.done]
                if ended := [info for info, number in known if number is not None]:
                    self._ended.append(Part(*part[:3], ended))
                    gone += [number for _, number in known if number is not None]
        self._free += reversed(gone)
        for part in self._deciding:
            numbers, ids = self._numbers[part.player.index, part.brain], [info.id for info in part.infos]
            if len(set(ids)) < len(ids):
                raise part.player.blame(f"asked twice for one agent of {self._name}")
            asking += [numbers[each] if each in numbers else numbers.setdefault(each, self._new()) for each in ids]
        decisions = Decisions(**self._columns(self._deciding, asking), masks=self._masks())
        return Step(decisions, self._endings(gone) if gone else None)

    def write(self, actions: Actions, orders: dict[Player, Message]) -> None:
        """An action has no id: it is in the place of the decision that it answers."""
        rows = zip(actions.continuous.tolist(), actions.discrete.tolist(), strict=True)
        for player, brain, _, infos in self._deciding:
            add = orders[player].behaviors.add(name=brain).actions.each.add
            for _, (continuous, discrete) in zip(infos, rows, strict=False):
                if player.reads_old_actions:
                    add(old_actions=continuous + discrete)
                else:
                    add(continuous=continuous, discrete=discrete)

    def _new(self) -> int:
        if self._free:
            return self._free.pop()
        self._count += 1
        return self._count - 1

    def _endings(self, agents: list[int]) -> Endings:
        columns = self._columns(self._ended, agents)
        truncated = np.array([info.max_step_reached for part in self._ended for info in part.infos])
        # Unity doesn't say who won. Its convention is that the last reward does.
        outcomes = np.sign(columns["rewards"] + columns["group_rewards"]) * ~truncated
        return Endings(**columns, truncated=truncated, outcomes=outcomes)

    def _columns(self, parts: list[Part], agents: list[int]) -> dict[str, Any]:
        infos = [info for part in parts for info in part.infos]
        rewards = np.array([[info.reward for info in infos], [info.group_reward for info in infos]], np.float32)
        self._require_finite(rewards.T, parts, "a reward")
        groups = [info.group and info.group + (part.player.index << 32) for part in parts for info in part.infos]
        return {
            "agents": np.array(agents, np.int64),
            "observations": self._observations(infos, parts),
            "rewards": rewards[0],
            "teams": np.array([team for part in parts for team in [part.team] * len(part.infos)], np.int64),
            "groups": np.array(groups, np.int64),
            "group_rewards": rewards[1],
        }

    def _observations(self, infos: list[Message], parts: list[Part]) -> tuple[Array, ...]:
        try:
            rows = [info.observations[:] for info in infos]
            if any(len(row) != len(self._readers) for row in rows):
                raise ValueError(f"its first agent had {len(self._readers)} sensors, and another doesn't")
            columns = [self._join(reader, [row[index] for row in rows]) for index, reader in enumerate(self._readers)]
        except ValueError as error:
            raise parts[0].player.blame(f"sent observations that don't fit {self._name} ({error})") from error
        for column, sensor in zip(columns, self.spec.sensors, strict=True):
            if column.dtype != np.uint8:
                self._require_finite(column, parts, f"the sensor '{sensor.name}'")
        return tuple(columns)

    def _join(self, reader: ObservationReader, messages: list[Message]) -> Array:
        if reader.dtype == np.uint8:  # PNG pictures. Unity stands still meanwhile, so its core is free

            def decode(part: slice) -> bytes:
                return b"".join(map(reader.read, messages[part]))

            content = bytearray().join(map_slices(decode, len(messages), self._threads, _PICTURES_PER_THREAD))
        else:
            content = bytearray().join(map(reader.read, messages))
        return np.frombuffer(content, reader.dtype).reshape(len(messages), *reader.sensor.shape)

    def _masks(self) -> Array | None:
        if not (choices := sum(self.spec.actions.branches)):
            return None
        rows = [bytes(info.forbidden[:]) for part in self._deciding for info in part.infos]
        forbidden = b"".join([row if len(row) == choices else bytes(choices) for row in rows])
        return ~np.frombuffer(forbidden, np.bool_).reshape(-1, choices) if 1 in forbidden else None

    def _require_finite(self, values: Array, parts: list[Part], what: str) -> None:
        if (finite := np.isfinite(values)).all():
            return
        row, *place = np.argwhere(~finite)[0].tolist()
        player, info = [(part.player, info) for part in parts for info in part.infos][row]
        where = what if what == "a reward" else f"value {', '.join(map(str, place))} of {what}"
        raise player.blame(f"sent {values[row, *place]} as {where} for agent {info.id} of {self._name}")

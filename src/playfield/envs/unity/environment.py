"""Any number of players as one environment."""

import logging
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any
from uuid import UUID

from google.protobuf.message import DecodeError

from playfield.config.parameters import Value
from playfield.envs.catalog import UNITY
from playfield.envs.environment import Environment, Steps, located
from playfield.envs.teams import side_of
from playfield.envs.unity.channels import STATISTICS, parameter_frame, read_statistic
from playfield.envs.unity.launch import Launch
from playfield.envs.unity.player import Player
from playfield.envs.unity.port import Call
from playfield.envs.unity.troupes import Part, Troupe
from playfield.formats.messages import Envelope, Message, action_spec_of
from playfield.formats.side_channels import SideChannel, frame, frames_in
from playfield.spec.behavior import ActionSpec, BehaviorSpec
from playfield.spec.comparison import require_same_spec
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Actions, Statistic

logger = logging.getLogger("playfield")

_PATIENCE = 0.1  # seconds, after which a step returns with no news, so that its caller can hear Ctrl+C
_LEAVING_SECONDS = 5.0
_running: set[UnityEnvironment] = set()


class UnityEnvironment(Environment):
    """A step answers the players that were waiting, and returns the news of all that have called since.

    So no player waits for a slower one, and a batch is as large as the trainer's own pace makes it. Nothing starts
    until the first `reset`, since a scene reads its parameters as it loads.
    """

    name, is_remote = UNITY, True

    def __init__(
        self,
        launch: Launch,
        *,
        by_team: bool = False,
        side_channels: Sequence[SideChannel] = (),
        threads: int = 1,
    ) -> None:
        """`by_team` makes each team a behavior, called `Name?team=N`."""
        self._launch, self._by_team, self._threads = launch, by_team, threads
        self._logs: Path | None = None
        self._channels = {channel.channel_id: channel for channel in side_channels}
        if len(self._channels) < len(side_channels):
            raise PlayfieldError("Two side channels have the same id.")
        self.behaviors: dict[str, BehaviorSpec] = {}
        self.troupes: dict[str, Troupe] = {}
        self._actions: dict[str, ActionSpec] = {}  # by brain, as each is announced
        self._brains: dict[str, tuple[str, int]] = {}  # the behavior and team of each that has had an agent
        self._players: list[Player] = []
        self._calls = SimpleQueue[tuple[Player, Call]]()
        self._reports: dict[Player, Message] = {}  # for the next step to return
        self._answering: list[Player] = []  # whose reports the last step returned
        self._parameters: dict[str, Value] = {}
        self._statistics: list[Statistic] = []
        self._unknown_channels: set[UUID] = set()
        self._watched_at = self._deadline = 0.0
        self._stack = ExitStack()

    @property
    def revision(self) -> int:
        return len(self._brains)

    @property
    def losses(self) -> int:
        return sum(player.losses for player in self._players)

    def teams(self, behavior: str) -> list[int]:
        return self.troupes[behavior].teams

    def set_parameters(self, values: Mapping[str, Any], locate: Callable[[str], str] = lambda _: "") -> None:
        for name, value in values.items():
            try:
                parameter_frame(name, value)
            except ValueError, OverflowError:
                problem = f"Unity's parameters are 32-bit numbers with ASCII names, and {name} = {value!r} isn't one."
                raise located(locate(name), problem) from None
        self._parameters.update(values)

    def keep_logs_in(self, folder: Path) -> None:
        self._logs = folder

    def take_statistics(self) -> list[Statistic]:
        statistics, self._statistics = self._statistics, []
        return statistics

    def reset(self, seed: int) -> Steps:
        """The news comes with later steps. Unity takes a seed only as it starts, from the launch's settings."""
        if not self._players:
            self._start()
        self._post_messages()
        for troupe in self.troupes.values():
            troupe.forget()
        for player in self._players:
            player.reset()
        self._reports, self._answering = {}, []
        return {}

    def step(self, actions: Mapping[str, Actions]) -> Steps:
        self._post_messages()
        envelopes = {player: Envelope() for player in self._answering}
        orders = {player: envelope.input.orders for player, envelope in envelopes.items()}
        for name, own in actions.items():
            self.troupes[name].write(own, orders)
        for player, envelope in envelopes.items():
            if player.is_waiting:
                player.send(envelope)
        self._answering = []
        self._listen()
        parts: dict[str, list[Part]] = {}
        revision = self.revision
        for player, report in self._reports.items():
            for each in report.behaviors:
                if infos := each.agents.each[:]:
                    name, team = self._brains.get(each.name) or self._meet(player, each.name, infos[0])
                    parts.setdefault(name, []).append(Part(player, each.name, team, infos))
        if self.revision != revision:  # the reports keep until someone has been found to play the newcomers
            return {}
        self._answering, self._reports = list(self._reports), {}
        return {name: self.troupes[name].read(own) for name, own in parts.items()}

    def close(self) -> None:
        for player in self._players:
            player.dismiss()
        self._deadline = time.monotonic() + _LEAVING_SECONDS
        _running.discard(self)
        self._stack.close()

    def _start(self) -> None:
        _running.add(self)
        logs = self._logs or Path(self._stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        for index in range(self._launch.env.num_envs):  # all the ports first, in case one is taken
            player = Player(index, self._launch, logs, lambda *call: self._calls.put(call))
            player.wanted_parameters = self._parameters
            self._stack.callback(lambda player=player: player.close(self._deadline))  # type: ignore[misc]
            self._players.append(player)
        for player in self._players:
            player.start()

    def _post_messages(self) -> None:
        for channel in self._channels.values():
            frames = b"".join(frame(channel.channel_id, content) for content in channel.message_queue)
            channel.message_queue.clear()
            for player in self._players:
                player.outbox += frames

    def _listen(self) -> None:
        """Until some player has reported, and no other is calling."""
        start = time.perf_counter()
        while not (self._reports and self._calls.empty()):
            before = time.perf_counter()
            try:
                player, call = self._calls.get(timeout=max(start + _PATIENCE - before, 0.0))
            except Empty:
                break
            finally:
                self.waited += time.perf_counter() - before
            self._hear(player, call)
        if start - self._watched_at > _PATIENCE and self._calls.empty():
            self._watched_at = start
            for player in self._players:
                player.watch()

    def _hear(self, player: Player, call: Call) -> None:
        try:
            if (output := player.receive(call)) is None:
                return
            for brain in output.introduction.brains:
                self._actions[brain.brain_name] = action_spec_of(brain)
            self._deliver(output.report.side_channels, player)
        except (DecodeError, ValueError) as error:
            raise player.blame(f"sent a message that makes no sense ({error})") from error
        if player.is_waiting:
            self._reports[player] = output.report

    def _deliver(self, data: bytes, player: Player) -> None:
        for channel, message in frames_in(data):
            if channel in self._channels:
                self._channels[channel].on_message_received(message)
            elif channel == STATISTICS:
                statistic = read_statistic(message)
                if statistic.summary != "latest" or player.index == 0:
                    self._statistics.append(statistic)
            elif channel not in self._unknown_channels:
                self._unknown_channels.add(channel)
                logger.warning(f"{player.name} writes to the side channel {channel}, which nothing here reads.")

    def _meet(self, player: Player, brain: str, first: Message) -> tuple[str, int]:
        behavior, team = side_of(brain)
        name = brain if self._by_team else behavior
        try:
            if brain not in self._actions:
                raise ValueError("it never described their actions")
            newcomer = Troupe(name, self._actions[brain], first, player.package, self._threads)
        except ValueError as error:
            raise player.blame(f"sent agents of {brain} that can't be played ({error})") from error
        troupe = self.troupes.setdefault(name, newcomer)
        require_same_spec(newcomer.spec, troupe.spec, brain, f"the rest of {behavior}")
        logger.info(f"Connected new brain: {brain}")
        troupe.teams = sorted({*troupe.teams, team})
        self.behaviors[name], self._brains[brain] = troupe.spec, (name, team)
        return name, team


def _close_all() -> None:
    for env in list(_running):
        env.close()


# `atexit` would be too late: Python first waits for the ports' threads, which wait for an answer.
threading._register_atexit(_close_all)  # type: ignore[attr-defined]

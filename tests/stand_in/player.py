"""The conversation with the trainer."""

import contextlib
import math
import struct
import time

import grpc

from playfield.formats.messages import GO_ON, METHOD, QUIT, RESET, SERVICE, STOP, Envelope
from stand_in.brains import Brain, Refusal, version
from stand_in.catalog import open_scene
from stand_in.channels import Channels
from stand_in.faults import Fault
from stand_in.scene import Scene

_CHANNEL_OPTIONS = [
    ("grpc.enable_http_proxy", 0),
    ("grpc.max_receive_message_length", -1),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 200),
]
# The protocol's minor version that brought each.
_CAPABILITIES = {
    "basics": 0,
    "joined_pngs": 1,
    "channel_mapping": 2,
    "hybrid_actions": 3,
    "analytics": 4,
    "sets": 5,
    "groups": 5,
}
_PROGRESS_INTERVAL = 25  # steps
_SEED_STRIDE = 1_000_003  # between resets, so that they don't repeat each other or another player's


class _Over(Exception):
    """The session ended in an ordinary way."""


class Player:
    def __init__(self, options, log):
        self._options, self._log, self._fault = options, log, Fault(options, log)
        self._brains, self._steps, self._resets = {}, 0, 0

    def play(self):
        self._fault.at_launch()
        with grpc.insecure_channel(f"127.0.0.1:{self._options.port}", _CHANNEL_OPTIONS) as channel:
            self._call = channel.unary_unary(f"/{SERVICE}/{METHOD}", Envelope.SerializeToString, Envelope.FromString)
            try:
                self._wait_for(channel)
                self._converse()
            except _Over as reason:
                self._note_progress()
                self._log.write("exit", reason=str(reason))

    def _wait_for(self, channel):
        try:
            grpc.channel_ready_future(channel).result(self._options.patience)
        except grpc.FutureTimeoutError:
            raise _Over("no trainer answered") from None

    def _converse(self):
        welcome = self._exchange(self._introduction()).welcome
        capabilities = [field.name for field, _ in welcome.capabilities.ListFields()]
        facts = {name: getattr(welcome, name) for name in ("seed", "areas", "protocol", "package")}
        self._log.write("welcome", **facts, capabilities=capabilities)
        self._load_scene(max(welcome.areas, 1))
        orders = self._orders_for(Envelope())
        self._note_progress()
        while True:
            orders = self._orders_for(self._report(self._obey(orders, welcome.seed)))

    def _introduction(self):
        options, envelope = self._options, Envelope()
        own = envelope.output.introduction
        own.name, own.protocol, own.package = "AcademySingleton", options.protocol, options.package
        for name, since in _CAPABILITIES.items():
            setattr(own.capabilities, name, version(options.protocol) >= (1, since))
        return envelope

    def _load_scene(self, areas):
        options = self._options
        scene = self._scene = open_scene(options.scene, options.count, areas, dict(options.param))
        self._channels = Channels(scene, self._log)
        for frame in options.say:
            self._channels.send(*frame)
        self._brains = {behavior: Brain(behavior, scene, options) for behavior in scene.behaviors}

    def _exchange(self, envelope):
        envelope.header.status = GO_ON
        try:
            reply = self._call(envelope)
        except grpc.RpcError:
            raise _Over("the trainer went away") from None
        if reply.header.status != GO_ON:
            raise _Over(f"the trainer sent status {reply.header.status}")
        return reply.input

    def _orders_for(self, envelope):
        reply = self._exchange(envelope)
        if not reply.HasField("orders"):
            raise Refusal("A reply has no rl_input")
        if reply.orders.command == QUIT:
            raise _Over("the trainer sent QUIT")
        return reply.orders

    def _obey(self, orders, seed):
        if orders.side_channels:
            self._channels.receive(orders.side_channels)
        if orders.command == RESET:
            self._log.write("reset", steps=self._steps)
        if orders.command == RESET or not self._resets:
            self._resets += 1
            return self._scene.reset(seed % 2**31 + _SEED_STRIDE * (self._resets - 1))
        lists = {each.name: each.actions.each for each in orders.behaviors}
        actions = {name: own for name, brain in self._brains.items() if (own := brain.take_actions(lists))}
        if unasked := [name for name, each in lists.items() if each]:
            raise Refusal(f"{unasked[0]} got actions that it didn't ask for")
        self._steps += 1
        if self._steps % _PROGRESS_INTERVAL == 0:
            self._note_progress()
        if self._options.step_seconds:
            time.sleep(self._options.step_seconds)
        return self._scene.step(actions)

    def _report(self, steps):
        while True:  # Unity makes no call until it has news
            envelope = Envelope()
            if sum(brain.report(steps.get(name), envelope.output) for name, brain in self._brains.items()):
                break
            steps = self._scene.step({})
        for statistic in self._statistics(steps):
            self._channels.send_statistic(*statistic)
        envelope.output.report.side_channels = self._channels.flush()
        self._commit(self._fault.at_step(self._steps), envelope.output.report)
        return envelope

    def _statistics(self, steps):
        if isinstance(self._scene, Scene):
            yield from self._scene.take_statistics()
        for behavior, (_, endings) in steps.items():
            for name, values in endings.measures.items() if endings else ():
                yield from ((f"{behavior}/{name}", value, "mean") for value in values.tolist())

    def _commit(self, fault, report):
        if fault is None:
            return
        if fault == "stop":
            with contextlib.suppress(grpc.RpcError):
                self._call(Envelope(header={"status": STOP}), timeout=self._options.patience)
            raise _Over("Play was stopped")
        info = next(each.agents.each[-1] for each in report.behaviors if each.agents.each)
        if fault == "nan-reward":
            info.reward = math.nan
        else:
            observation = next(each for each in info.observations if not each.compression)
            observation.floats = observation.floats[:-4] + struct.pack("<f", math.nan)

    def _note_progress(self):
        counts = {
            kind: {name: count for brain in self._brains.values() for name, count in getattr(brain, kind).items()}
            for kind in ("decisions", "rewards")
        }
        self._log.write("progress", steps=self._steps, time=time.time(), cpu_seconds=time.process_time(), **counts)

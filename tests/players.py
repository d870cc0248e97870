"""Train on the stand-in for Unity, or speak for a player call by call."""

import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

import grpc
import numpy as np
import pytest
from stand_in import CONFIGS, editor_command, make_build, read_log

import playfield
from playfield.envs.unity import launch
from playfield.envs.unity.environment import UnityEnvironment
from playfield.formats.messages import GO_ON, METHOD, PROTOCOL, SERVICE, Envelope
from playfield.formats.observations import describe_sensor, fill
from playfield.spec.behavior import Sensor

BUSY = CONFIGS / "busy.yaml"
needs_builds = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in's build is a script")


def free_port(count=1):
    """The first of so many in a row."""
    while True:
        with ExitStack() as stack, suppress(OSError, OverflowError):
            first = stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
            for port in range(first + 1, first + count):
                stack.enter_context(socket.create_server(("127.0.0.1", port)))
            return first


def train_on(scene, *options, config=BUSY, unity=None, **arguments):
    """Into results/run, from the build in this folder."""
    unity = {"base_port": free_port((unity or {}).get("num_envs", 1)), **(unity or {})}
    arguments = {"run_id": "run", "seed": 1, **arguments}
    return playfield.train(config, env=make_build(".", scene, *options), unity=unity, **arguments)


def player_log(event=None, player=0, run="run"):
    return read_log(f"results/{run}/run_logs/Player-{player}.log", event)


def is_running(player=0, run="run"):
    (start,) = player_log("start", player, run)
    try:
        os.kill(start["pid"], 0)
    except ProcessLookupError:
        return False
    return True


@contextmanager
def editor(monkeypatch, scene, *options):
    monkeypatch.setattr(launch, "EDITOR_PORT", port := free_port())
    with subprocess.Popen(editor_command(scene, port, "-logFile", "Editor.log", *options)) as process:
        try:
            yield port
        finally:
            process.kill()


def agent(number, value=0.0, size=1, **fields):
    """An AgentInfo with one vector sensor."""
    observation = describe_sensor(Sensor("eyes", (size,)))
    fill(observation, np.full(size, value))
    return {"id": number, "observations": [observation], **fields}


class Puppet:
    """The Editor's end of a conversation with `env`."""

    def __init__(self, env, channel, calls):
        self.env, self._calls, self._announced = env, calls, set()
        self._exchange = channel.unary_unary(f"/{SERVICE}/{METHOD}", None, Envelope.FromString)

    def call(self, content):
        """A future of the reply."""
        return self._calls.submit(self._exchange, content, timeout=20)

    def say(self, **output):
        return self.call(Envelope(header={"status": GO_ON}, output=output).SerializeToString())

    def answer_to(self, call):
        while not call.done():
            self.env.step({})
        return call.result()

    def connect(self, protocol=PROTOCOL):
        """Returns the first orders."""
        self._announced = set()
        self.answer_to(self.say(introduction={"protocol": protocol, "package": "3.0.0"}))
        return self.answer_to(self.say()).input.orders

    def report(self, side_channels=b"", **agents):
        """By behavior, with `A_1` for team 1 of A. Each has a continuous action and a branch of 2. Returns the news."""
        named = {"{}?team={}".format(*f"{name}_0".split("_")): own for name, own in agents.items()}
        new = [{"brain_name": name, "action_spec": {"continuous": 1, "branches": [2]}} for name in named]
        behaviors = [{"name": name, "agents": {"each": own}} for name, own in named.items()]
        self.waiting = self.say(
            report={"behaviors": behaviors, "side_channels": side_channels},
            introduction={"brains": [brain for brain in new if brain["brain_name"] not in self._announced]},
        )
        self._announced |= named.keys()
        deadline = time.monotonic() + 20
        while not (steps := self.env.step({})):
            assert time.monotonic() < deadline
        return steps

    def orders_after(self, actions):
        self.env.step(actions)
        return self.waiting.result().input.orders


@contextmanager
def puppet(monkeypatch, **options):
    monkeypatch.setattr(launch, "EDITOR_PORT", port := free_port())
    monkeypatch.setattr("playfield.envs.unity.environment._PATIENCE", 0.002)
    with (
        ThreadPoolExecutor(2) as calls,
        grpc.insecure_channel(f"127.0.0.1:{port}", [("grpc.enable_http_proxy", 0)]) as channel,
        UnityEnvironment(launch.Launch.of(None, {}), **options) as env,
    ):
        env.reset(0)
        yield Puppet(env, channel, calls)

"""One side of the conversation with one player, the Editor or a copy of a build, which is restarted if it fails."""

import logging
import re
import time
from collections.abc import Callable
from contextlib import suppress
from enum import Enum
from importlib import metadata
from pathlib import Path

from playfield.config.parameters import Value
from playfield.envs.environment import StoppedError
from playfield.envs.unity.channels import as_seed, engine_frames, parameter_frame
from playfield.envs.unity.launch import Launch
from playfield.envs.unity.port import FAREWELL, Call, Port
from playfield.envs.unity.process import Process
from playfield.formats.messages import GO_ON, PROTOCOL, RESET, STOP, Envelope, Message
from playfield.spec.errors import PlayfieldError

logger = logging.getLogger("playfield")

_CAPABILITIES = dict.fromkeys(["basics", "joined_pngs", "channel_mapping", "hybrid_actions", "sets", "groups"], True)
_HYBRID_ACTIONS = 3  # the minor version that brought them


class Stage(Enum):
    """What a player is being waited for, as the words for a failure there."""

    CONNECTING = "before connecting"
    STARTING = "just after connecting"
    RESETTING = "before any agent asked for a decision"
    STEPPING = "in step {steps:,}"


_CAUSES_OF_SILENCE = {
    Stage.CONNECTING: "The scene needs an Agent whose Behavior Type is Default.",
    Stage.RESETTING: "An Agent needs a Decision Requester, or RequestDecision().",
}


class Player:
    def __init__(self, index: int, launch: Launch, logs: Path, arrive: Callable[[Player, Call], None]) -> None:
        self.index, self._launch, self._program = index, launch, launch.program
        self.name = f"Player {index} ({self._program.name})" if self._program else "The Unity Editor"
        self._log = logs / f"Player-{index}.log"
        self._port = Port(launch.listen, launch.port(index), lambda call: arrive(self, call))
        self._process: Process | None = None
        self._restarted_at: list[float] = []
        self._call: Call | None = None  # that it is waiting in
        self._steps = 0
        self._enter(Stage.CONNECTING)
        self._must_reset = self._was_missed = False
        self._parameters: dict[str, Value] = {}  # as it was last told
        self.wanted_parameters: dict[str, Value] = {}
        self.outbox = b""  # side-channel frames for its next orders
        self.losses = 0  # how often its agents have all been lost
        self.package, self.reads_old_actions = "", False

    def start(self) -> None:
        self._enter(Stage.CONNECTING)
        if self._program is None:
            port = self._launch.port(self.index)
            logger.info(f"Listening on port {port}. Start training by pressing the Play button in the Unity Editor.")
            return
        with suppress(OSError):  # there is none the first time
            self._log.replace(self._log.with_stem(f"{self._log.stem}-prev"))
        arguments = self._launch.arguments(self.index, self._log)
        self._process = Process(self._program, arguments, self._launch.own_log or self._log)

    def receive(self, call: Call) -> Message | None:
        """The call's output, if it has one. When `is_waiting`, that needs an answer through `send`."""
        envelope = Envelope.FromString(call.content)
        if envelope.header.status == STOP:
            call.reply.put(FAREWELL)
            if self._program is None:
                raise StoppedError(self._account("left Play mode", _CAUSES_OF_SILENCE.get(self._stage, "")))
            self._fail("quit")
        elif envelope.output.introduction.protocol and not envelope.output.HasField("report"):
            self._welcome(call, envelope.output.introduction)
        elif self._stage is Stage.CONNECTING:  # from an earlier life, or meant for an earlier trainer
            call.reply.put(FAREWELL)
        else:
            self._call = call
            if self._must_reset:
                self._send_reset()
            return envelope.output
        return None

    @property
    def is_waiting(self) -> bool:
        return self._call is not None

    def send(self, envelope: Message) -> None:
        """Answer its call with these orders, and whatever the side channels hold."""
        assert self._call
        orders = envelope.input.orders
        if self._parameters != self.wanted_parameters:
            changed = [each for each in self.wanted_parameters.items() if each not in self._parameters.items()]
            self.outbox += b"".join(parameter_frame(name, value, self.index) for name, value in changed)
            self._parameters = dict(self.wanted_parameters)
        envelope.header.status, orders.side_channels = GO_ON, self.outbox
        orders.SetInParent()  # Unity quits if there are none
        self._call.reply.put(envelope.SerializeToString())
        self._steps += orders.command != RESET
        self._enter(Stage.RESETTING if orders.command == RESET else Stage.STEPPING)
        self.outbox = b""

    def reset(self) -> None:
        """Have the scene start again, now or when it next calls."""
        self._must_reset = True
        if self._call:
            self._send_reset()

    def watch(self) -> None:
        """Notice a death or a silence."""
        seconds, cause = self._launch.env.timeout_wait, _CAUSES_OF_SILENCE.get(self._stage, "")
        is_late = not self._call and time.monotonic() - self._silent_since > seconds
        if self._process and (fate := self._process.fate()):
            self._fail(fate)
        elif self._process and is_late:
            self._fail(f"was silent for {seconds} s", f"{cause} If it is only slow, raise --timeout-wait.")
        elif is_late and self._stage is not Stage.CONNECTING and not self._was_missed:
            self._was_missed = True
            logger.warning(f"{self._account(f'has been silent for {seconds} s', cause)} Still waiting.")

    def blame(self, what: str, hint: str = "") -> PlayfieldError:
        last_words = self._process.last_words() if self._process else "Its Console may say more."
        return PlayfieldError(f"{self._account(what, hint)} {last_words}")

    def dismiss(self) -> None:
        self._port.dismiss()

    def close(self, deadline: float) -> None:
        """A build has until then to leave, if it has heard that it should."""
        try:
            if self._process:
                self._process.stop(0.0 if self._stage is Stage.CONNECTING else max(deadline - time.monotonic(), 0.0))
        finally:
            self._port.close()

    def _enter(self, stage: Stage) -> None:
        """It has been answered, and the wait for it begins."""
        self._stage, self._silent_since, self._call = stage, time.monotonic(), None

    def _account(self, what: str, hint: str) -> str:
        return f"{self.name} {what} {self._stage.value.format(steps=self._steps)}. {hint.strip()}".strip()

    def _welcome(self, call: Call, introduction: Message) -> None:
        if not (version := re.match(r"1\.(\d{1,9})", introduction.protocol)):
            raise PlayfieldError(
                f"{self.name} speaks protocol {introduction.protocol}, and Playfield {PROTOCOL}. "
                "Use a version of the ML-Agents package from 1.0 on."
            )
        logger.info(
            f"Connected to Unity environment with package version {introduction.package} "
            f"and communication version {introduction.protocol}"
        )
        if self._call:
            self._call.reply.put(FAREWELL)
        self.losses += self._stage is not Stage.CONNECTING  # the Editor crashed, and is back
        self.package, self.reads_old_actions = introduction.package, int(version[1]) < _HYBRID_ACTIONS
        env = self._launch.env
        # A restarted player would otherwise replay its levels, and perhaps its crash.
        seed = as_seed(env.seed + self.index + self.losses * env.num_envs)
        welcome = {"seed": seed, "protocol": PROTOCOL, "package": metadata.version("playfield"), "areas": env.num_areas}
        reply = Envelope(header={"status": GO_ON}, input={"welcome": {**welcome, "capabilities": _CAPABILITIES}})
        call.reply.put(reply.SerializeToString())
        self._enter(Stage.STARTING)
        self._must_reset = True
        self._parameters, self.outbox = {}, engine_frames(self._launch.engine) + self.outbox

    def _send_reset(self) -> None:
        self._must_reset = False
        self.send(Envelope(input={"orders": {"command": RESET}}))

    def _fail(self, what: str, hint: str = "") -> None:
        """Restart it, within the limits. One that has never taken a step would only fail again."""
        assert self._process
        env, now, error = self._launch.env, time.monotonic(), self.blame(what, hint)
        recent = sum(now - at < env.restarts_rate_limit_period_s for at in self._restarted_at)
        is_spent = 0 <= env.max_lifetime_restarts <= len(self._restarted_at) or 0 <= env.restarts_rate_limit_n <= recent
        if self._call:
            self._call.reply.put(FAREWELL)
        self._process.stop()
        self._process = None
        if self._stage is Stage.CONNECTING or not self._steps or is_spent:
            count = len(self._restarted_at)
            raise PlayfieldError(f"{error}\nIt had been restarted {count} time{'s' * (count > 1)}.") if count else error
        logger.warning(f"{error}\nRestarting it.")
        self._restarted_at.append(now)
        self.losses += 1
        self.start()

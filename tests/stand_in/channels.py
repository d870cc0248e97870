"""The player's side of the side channels. It shares no code with the trainer's, so that each checks the other."""

import io
import struct
from uuid import UUID

from playfield.config.parameters import Sampler
from playfield.spec.errors import PlayfieldError

ENGINE = UUID("e951342c-4f7e-11ea-b238-784f4387d1f7")
PARAMETERS = UUID("534c891e-810f-11ea-a9d0-822485860400")
STATISTICS = UUID("a1d8f7b7-cec8-50f9-b78b-d3e165a78520")
PROPERTIES = UUID("60ccf7d0-4f7e-11ea-b238-784f4387d1f7")
ANALYTICS = UUID("b664a4a9-d86f-5a5f-95cb-e8353a7e8356")

_MODES = ["mean", "latest", "sum", "histogram"]
_ENGINE_SETTINGS = [
    {"width": "i", "height": "i"},
    {"quality_level": "i"},
    {"time_scale": "f"},
    {"target_frame_rate": "i"},
    {"capture_frame_rate": "i"},
]


class _Reader(io.BytesIO):
    def number(self, kind="i"):
        return struct.unpack(f"<{kind}", self.read(4))[0]

    def block(self):
        return struct.unpack(f"{(size := self.number())}s", self.read(size))[0]


class Channels:
    def __init__(self, scene, log):
        self._scene, self._log, self._outbox = scene, log, []
        self._handlers = {ENGINE: self._set_engine, PARAMETERS: self._set_parameter, PROPERTIES: self._set_property}

    def receive(self, data):
        frames = _Reader(data)
        while name := frames.read(16):
            channel, payload = UUID(bytes_le=name), frames.block()
            if channel in self._handlers:
                self._handlers[channel](reader := _Reader(payload))
                if rest := reader.read():
                    raise ValueError(f"A frame of channel {channel} has {len(rest)} bytes too many")
            elif channel != ANALYTICS:
                self._log.write("unknown", channel=str(channel), payload=payload.hex())
                self.send(channel, payload)

    def send(self, channel, payload):
        self._outbox.append(channel.bytes_le + struct.pack("<i", len(payload)) + payload)

    def send_statistic(self, key, value, mode):
        self.send(STATISTICS, struct.pack(f"<i{len(key)}sfi", len(key), key.encode("ascii"), value, _MODES.index(mode)))

    def flush(self):
        data, self._outbox = b"".join(self._outbox), []
        return data

    def _set_engine(self, reader):
        for name, kind in _ENGINE_SETTINGS[reader.number()].items():
            self._log.write("engine", name=name, value=reader.number(kind))

    def _set_property(self, reader):
        self._log.write("property", name=reader.block().decode("ascii"), value=reader.number("f"))

    def _set_parameter(self, reader):
        name, sampler, seed = reader.block().decode("ascii"), None, None
        if reader.number():
            seed = reader.number()
            sampler, written = _read_sampler(reader)
            value = Sampler(sampler_type=sampler, sampler_parameters={**written, "seed": seed})
        else:
            value = written = reader.number("f")
        try:
            self._scene.set_parameters({name: value})
            used = name in getattr(self._scene, "defaults", [name])
        except PlayfieldError:
            used = False
        self._log.write("parameter", name=name, sampler=sampler, seed=seed, value=written, used=used)


def _read_sampler(reader):
    match reader.number():
        case 0:
            return "uniform", {"min_value": reader.number("f"), "max_value": reader.number("f")}
        case 1:
            return "gaussian", {"mean": reader.number("f"), "st_dev": reader.number("f")}
        case 2:
            pairs = reader.number() // 2
            return "multirangeuniform", {"intervals": [[reader.number("f"), reader.number("f")] for _ in range(pairs)]}
        case other:
            raise ValueError(f"There is no sampler number {other}")

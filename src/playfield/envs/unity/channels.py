"""The side channels that every scene has: the engine's settings, environment parameters, and statistics."""

import struct
from uuid import UUID

from playfield.config.parameters import Constant, Gaussian, Uniform, Value, distribution_of
from playfield.config.schema import EngineSettings
from playfield.formats.side_channels import IncomingMessage, OutgoingMessage, frame
from playfield.spec.steps import Statistic

ENGINE = UUID("e951342c-4f7e-11ea-b238-784f4387d1f7")
PARAMETERS = UUID("534c891e-810f-11ea-a9d0-822485860400")
STATISTICS = UUID("a1d8f7b7-cec8-50f9-b78b-d3e165a78520")
_NUMBER, _SAMPLER = 0, 1
_SUMMARIES = ("mean", "latest", "sum", "histogram")
_SEED_STRIDE = 100_003  # between players. Parameters' seeds are consecutive, so a stride of 1 would repeat them


def engine_frames(engine: EngineSettings) -> bytes:
    settings = [
        struct.pack("<ii", engine.width, engine.height),
        struct.pack("<i", engine.quality_level),
        struct.pack("<f", engine.time_scale),
        struct.pack("<i", engine.target_frame_rate),
        struct.pack("<i", engine.capture_frame_rate),
    ]
    return b"".join(frame(ENGINE, struct.pack("<i", kind) + each) for kind, each in enumerate(settings))


def parameter_frame(name: str, value: Value, player: int = 0) -> bytes:
    """Unity draws the samples. Each player gets a seed of its own, or all would train on the same ones."""
    message, distribution = OutgoingMessage(), distribution_of(value)
    message.write_string(name)
    if isinstance(distribution, Constant):
        message.buffer += struct.pack("<if", _NUMBER, distribution.value)
        return frame(PARAMETERS, message.buffer)
    message.buffer += struct.pack("<ii", _SAMPLER, as_seed(distribution.seed + _SEED_STRIDE * player))
    if isinstance(distribution, Uniform):
        message.buffer += struct.pack("<iff", 0, distribution.min_value, distribution.max_value)
    elif isinstance(distribution, Gaussian):
        message.buffer += struct.pack("<iff", 1, distribution.mean, distribution.st_dev)
    else:
        message.write_int32(2)
        message.write_float32_list([end for interval in distribution.intervals for end in interval])
    return frame(PARAMETERS, message.buffer)


def read_statistic(message: IncomingMessage) -> Statistic:
    tag, value, summary = message.read_string(), message.read_float32(), message.read_int32()
    return Statistic(tag, value, _SUMMARIES[summary] if 0 <= summary < len(_SUMMARIES) else "mean")


def as_seed(number: int) -> int:
    """Unity's are 32-bit."""
    return number % 2**31

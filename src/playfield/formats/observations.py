"""Observations as ML-Agents' messages hold them: floats, or PNG pictures back to back.

A message that makes no sense raises ValueError, for the caller to say where it came from.
"""

import io
import math
import struct

import numpy as np
from PIL import Image

from playfield.formats.messages import Floats, Message, Observation, prefixed, varint
from playfield.spec.behavior import Sensor
from playfield.spec.steps import Array

MAX_VALUES = 2**23  # in one observation; a 1920 x 1080 colour picture fits
MAX_CHANNELS = 1024

_PLAIN, _SPATIAL, _VARIABLE = 1, 2, 4  # what a dimension is like
_CHANNELS_FIRST = [_PLAIN, _SPATIAL, _SPATIAL]
_PROPERTIES = {"vector": [_PLAIN], "set": [_VARIABLE, _PLAIN], "image": _CHANNELS_FIRST}
_PNG = 1
_DROPPED = -1  # in a channel mapping
_PNG_END = b"IEND\xaeB`\x82"
_VALUES_TAG = b"\x0a"  # field 1 of Floats, packed


class ObservationReader:
    """Reads the messages of one sensor, which the first of them describes."""

    def __init__(self, first: Message) -> None:
        self.sensor = _describe(first)
        self._channels = _channel_sources(first, self.sensor.shape[-1]) if first.compression else None
        self.dtype = np.dtype(np.uint8 if first.compression else "<f4")
        self.size = self.sensor.size * self.dtype.itemsize  # in bytes
        self._packing = _VALUES_TAG + varint(self.size)

    def read(self, message: Message) -> bytes:
        """The values, in `dtype` and the sensor's shape.

        Uncompressed pictures are floats from 0 to 1. Unity sends them channels last, whatever their shape says.
        """
        if self._channels is not None:
            return self._decode(message.pngs, self._channels).tobytes()
        floats = message.floats
        if len(floats) == len(self._packing) + self.size and floats.startswith(self._packing):
            return floats[len(self._packing) :]
        values = Floats.FromString(floats).values  # the protocol also allows them one by one, or in several runs
        if len(values) != self.sensor.size:
            raise ValueError(f"an observation of shape {list(self.sensor.shape)} has {len(values)} values")
        return np.array(values, self.dtype).tobytes()

    def _decode(self, pngs: bytes, channels: list[list[int]]) -> Array:
        count = max(map(max, channels)) // 3 + 1
        *pictures, _ = pngs.split(_PNG_END, count)
        if len(pictures) < count:
            raise ValueError(f"an image has {len(pictures)} of its {count} PNG pictures")
        planes = np.concatenate([_decode_png(png + _PNG_END, self.sensor.shape[:2]) for png in pictures], axis=2)
        if all(len(sources) == 1 for sources in channels):
            return planes[..., [source for (source,) in channels]]
        return np.stack([planes[..., sources].mean(2).round() for sources in channels], 2).astype(np.uint8)


def describe_sensor(sensor: Sensor) -> Message:
    """A message for `fill`, as Unity's packages from 3.0 on would send it."""
    message = Observation(name=sensor.name, shape=sensor.shape, dimension_properties=_PROPERTIES[sensor.kind])
    if sensor.kind == "image":
        height, width, channels = sensor.shape
        message.shape[:], message.compression = (channels, height, width), _PNG
        message.channel_mapping[:] = [0, 0, 0] if channels == 1 else [*range(channels), *[_DROPPED] * (-channels % 3)]
    return message


def fill(message: Message, values: Array) -> None:
    if not message.compression:
        message.floats = _VALUES_TAG + prefixed(values.astype("<f4", copy=False).tobytes())
        return
    planes, pngs = values[..., np.maximum(message.channel_mapping, 0)], io.BytesIO()
    for first in range(0, planes.shape[2], 3):
        Image.fromarray(planes[..., first : first + 3]).save(pngs, "PNG")
    message.pngs = pngs.getvalue()


def _describe(message: Message) -> Sensor:
    shape = tuple(message.shape[:4])
    if not 1 <= len(shape) <= 3 or min(shape) < (len(shape) > 1):  # only a vector may be empty
        raise ValueError(f"an observation has the shape {list(shape)}")
    if math.prod(shape) > MAX_VALUES:
        raise ValueError(f"an observation of shape {list(shape)} is over the limit of {MAX_VALUES:,} values")
    if message.compression not in ((0, _PNG) if len(shape) == 3 else (0,)):
        raise ValueError(f"an observation of shape {list(shape)} has the unknown compression {message.compression}")
    if len(shape) < 3:
        return Sensor(message.name, shape, "vector" if len(shape) == 1 else "set")
    if _SPATIAL in message.dimension_properties:
        channels_first = list(message.dimension_properties) == _CHANNELS_FIRST
    else:  # early packages don't say
        channels_first = bool(message.compression) and _png_size(message.pngs) != shape[:2]
    return Sensor(message.name, (*shape[1:], shape[0]) if channels_first else shape, "image")


def _channel_sources(message: Message, channels: int) -> list[list[int]]:
    """For each channel, the planes of the PNG pictures that it is the mean of."""
    if channels > MAX_CHANNELS:
        raise ValueError(f"an image of {channels:,} channels is over the limit of {MAX_CHANNELS:,}")
    mapping = list(message.channel_mapping or ([0, 0, 0] if channels == 1 else range(channels)))
    if len(mapping) > 3 * channels or set(mapping) - {_DROPPED} != set(range(channels)):
        raise ValueError(f"an image's channel mapping doesn't give its {channels} channels")
    sources: list[list[int]] = [[] for _ in range(channels)]
    for plane, channel in enumerate(mapping):
        if channel != _DROPPED:
            sources[channel].append(plane)
    return sources


def _png_size(png: bytes) -> tuple[int, int]:
    """Height and width."""
    if png[12:16] != b"IHDR" or len(png) < 24:
        raise ValueError("an image is not a PNG picture")
    width, height = struct.unpack_from(">II", png, 16)
    return height, width


def _decode_png(png: bytes, size: tuple[int, ...]) -> Array:
    def require_size(height: int, width: int) -> None:
        if (height, width) != size:
            raise ValueError(f"a PNG picture is {height} x {width}, in an image of {size[0]} x {size[1]}")

    require_size(*_png_size(png))
    try:
        with Image.open(io.BytesIO(png), formats=["PNG"]) as picture:
            require_size(picture.height, picture.width)  # a second header would overrule the first
            return np.asarray(picture.convert("RGB"))
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise ValueError("a PNG picture can't be decoded") from error

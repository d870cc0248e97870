"""Observations as ML-Agents' messages hold them: floats, or PNG pictures back to back.

A message that makes no sense raises ValueError, for the caller to say where it came from.
"""

import io
import math
from dataclasses import replace

import numpy as np
from PIL import Image

from playfield.formats.messages import Floats, Message, Observation, prefixed, varint
from playfield.formats.pngs import decode_pngs, png_size
from playfield.spec.behavior import Sensor
from playfield.spec.steps import Array

MAX_VALUES = 2**23  # in one observation; a 1920 x 1080 colour picture fits
MAX_CHANNELS = 1024

_PLAIN, _SPATIAL, _VARIABLE = 1, 2, 4  # what a dimension is like
_CHANNELS_FIRST = [_PLAIN, _SPATIAL, _SPATIAL]
_PROPERTIES = {"vector": [_PLAIN], "table": [_PLAIN, _PLAIN], "set": [_VARIABLE, _PLAIN], "image": _CHANNELS_FIRST}
_PNG = 1
_DROPPED = -1  # in a channel mapping
_AS_DECODED = [[0], [1], [2]]
_VALUES_TAG = b"\x0a"  # field 1 of Floats, packed


class ObservationReader:
    """Reads the messages of one sensor, which the first of them describes."""

    def __init__(self, first: Message, package_version: str = "") -> None:
        """The version of Unity's package tells an image's axes apart when nothing else does."""
        self.sensor = _describe(first, package_version)
        self._channels = _channel_sources(first, self.sensor.shape[-1]) if first.compression else None
        self._pictures = max(map(max, self._channels)) // 3 + 1 if self._channels else 0
        self.dtype = np.dtype(self.sensor.dtype).newbyteorder("<")
        self.size = self.sensor.size * self.dtype.itemsize  # in bytes
        self._packing = _VALUES_TAG + varint(self.size)

    def read(self, message: Message) -> bytes:
        """The values, in `dtype` and the sensor's shape.

        Unity sends a raw image channels last, whatever its shape says.
        """
        if self._channels is not None:
            return self._decode(message.pngs, self._channels)
        floats = message.floats
        if len(floats) == len(self._packing) + self.size and floats.startswith(self._packing):
            return floats[len(self._packing) :]
        values = Floats.FromString(floats).values  # the protocol also allows them one by one, or in several runs
        if len(values) != self.sensor.size:
            raise ValueError(f"an observation of shape {list(self.sensor.shape)} has {len(values)} values")
        return np.array(values, self.dtype).tobytes()

    def _decode(self, pngs: bytes, channels: list[list[int]]) -> bytes:
        pictures = decode_pngs(pngs, self._pictures, self.sensor.shape[:2])
        if channels == _AS_DECODED:
            return pictures[0]
        planes = [plane for pixels in pictures for plane in np.frombuffer(pixels, np.uint8).reshape(-1, 3).T]
        image = np.empty((len(planes[0]), len(channels)), np.uint8)
        for channel, sources in zip(image.T, channels, strict=True):
            channel[:] = _rounded_mean([planes[source] for source in sources])
        return image.tobytes()


def describe_sensor(sensor: Sensor) -> Message:
    """A message for `fill`, as Unity's packages from 3.0 on would send it."""
    message = Observation(name=sensor.name, shape=sensor.shape, dimension_properties=_PROPERTIES[sensor.kind])
    message.is_goal = sensor.is_goal
    if sensor.kind == "image":
        message.shape[:] = sensor.shape[2], *sensor.shape[:2]
    if sensor.dtype is np.uint8:
        message.compression, channels = _PNG, sensor.shape[2]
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


def _describe(message: Message, package_version: str) -> Sensor:
    shape = tuple(message.shape[:4])
    if not 1 <= len(shape) <= 3 or min(shape) < (len(shape) > 1):  # only a vector may be empty
        raise ValueError(f"an observation has the shape {list(shape)}")
    if math.prod(shape) > MAX_VALUES:
        raise ValueError(f"an observation of shape {list(shape)} is over the limit of {MAX_VALUES:,} values")
    if message.compression not in ((0, _PNG) if len(shape) == 3 else (0,)):
        raise ValueError(f"an observation of shape {list(shape)} has the unknown compression {message.compression}")
    sensor = Sensor(message.name, shape, is_goal=message.is_goal)
    if len(shape) == 1:
        return sensor
    if len(shape) == 2:
        return replace(sensor, kind="set" if message.dimension_properties[:1] == [_VARIABLE] else "table")
    shape = (*shape[1:], shape[0]) if _has_channels_first(message, package_version) else shape
    return replace(sensor, shape=shape, kind="image", is_raw=not message.compression)


def _has_channels_first(image: Message, package_version: str) -> bool:
    if _SPATIAL in image.dimension_properties:
        return list(image.dimension_properties) == _CHANNELS_FIRST
    if image.compression:  # early packages don't say, and nor need a custom sensor
        return png_size(image.pngs) != tuple(image.shape[:2])
    return package_version.partition(".")[0] not in ("", "0", "1", "2")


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


def _rounded_mean(planes: list[Array]) -> Array:
    if len(planes) == 1:
        return planes[0]
    total = np.full(len(planes[0]), len(planes) // 2, np.min_scalar_type(256 * len(planes)))
    for plane in planes:
        total += plane
    return total // len(planes)

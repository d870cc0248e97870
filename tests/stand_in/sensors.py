"""A sensor's observations, as Unity sends them."""

import struct
import zlib

import numpy as np

from playfield.formats.messages import Observation, varint

_PLAIN, _SPATIAL, _VARIABLE = 1, 2, 4


class SensorWriter:
    def __init__(self, sensor, images, channels_first):
        self.is_png = sensor.kind == "image" and (images == "png" if images else not sensor.is_raw)
        self._is_image, self._packing = sensor.kind == "image", b"\x0a" + varint(4 * sensor.size)
        shape, properties = sensor.shape, [_VARIABLE, _PLAIN] if sensor.kind == "set" else [_PLAIN] * len(sensor.shape)
        if self._is_image:  # only the description changed with package 3: raw data stayed channels last
            order = (2, 0, 1) if channels_first else (0, 1, 2)
            shape, properties = ([each[axis] for axis in order] for each in (shape, (_SPATIAL, _SPATIAL, _PLAIN)))
        self.description = Observation(
            name=sensor.name, shape=shape, dimension_properties=properties, is_goal=sensor.is_goal
        )
        if self.is_png:
            channels = sensor.shape[2]
            self.description.compression = 1
            self.description.channel_mapping[:] = (
                [0] * 3 if channels == 1 else [*range(channels), *[-1] * (-channels % 3)]
            )

    def encode(self, values):
        """For each agent, its `pngs` or its `floats`."""
        if self.is_png:
            return _pngs(values if values.dtype == np.uint8 else (values * 255).round().astype(np.uint8))
        if self._is_image and values.dtype == np.uint8:
            values = values / np.float32(255)
        return [self._packing + row.tobytes() for row in values.astype("<f4", copy=False)]


def _pngs(images):
    """An RGB picture for every three channels. Pillow would take several times as long."""
    count, height, width, channels = images.shape
    if channels % 3:
        images = images.repeat(3, 3) if channels == 1 else np.pad(images, [(0, 0)] * 3 + [(0, -channels % 3)])
    planes = images.reshape(count, height, width, -1, 3).transpose(0, 3, 1, 2, 4).reshape(count, -1, height, 3 * width)
    rows = np.full((*planes.shape[:3], 1 + 3 * width), 2, np.uint8)  # filter 2: the difference from the row above
    rows[:, :, 0, 1:] = planes[:, :, 0]
    np.subtract(planes[:, :, 1:], planes[:, :, :-1], out=rows[:, :, 1:, 1:])
    start = b"\x89PNG\r\n\x1a\n" + _chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    end = _chunk(b"IEND", b"")
    return [b"".join(start + _chunk(b"IDAT", zlib.compress(picture, 1)) + end for picture in own) for own in rows]


def _chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

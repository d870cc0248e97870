import io

import numpy as np
import pytest
from PIL import Image

from playfield.formats.messages import Observation
from playfield.formats.observations import ObservationReader, describe_sensor, fill
from playfield.spec.behavior import Sensor

PIXELS = np.random.default_rng(0).integers(256, size=(150, 200, 3), dtype=np.uint8)  # enough for two chunks of data


def values_of(message):
    reader = ObservationReader(message)
    return np.frombuffer(reader.read(message), reader.sensor.dtype).reshape(reader.sensor.shape)


def pictured(picture, channels=3):
    file = io.BytesIO()
    picture.save(file, "PNG", dpi=(72, 72))
    return Observation(shape=[*PIXELS.shape[:2], channels], compression=1, pngs=file.getvalue())


@pytest.mark.parametrize(
    "sensor",
    [
        Sensor("aim", (3,), is_goal=True),
        Sensor("others", (4, 2), "set"),
        Sensor("board", (4, 2), "table"),
        Sensor("grid", (4, 5, 7), "image", is_raw=True),
        Sensor("wanted", (4, 5, 7), "image", is_goal=True),
    ],
    ids=lambda sensor: sensor.name,
)
def test_what_is_written_is_read_back(sensor):
    message, values = describe_sensor(sensor), np.random.default_rng(0).uniform(0, 255, sensor.shape)
    fill(message, values.astype(sensor.dtype))
    assert ObservationReader(message).sensor == sensor
    assert np.array_equal(values_of(message), values.astype(sensor.dtype))


@pytest.mark.parametrize(("version", "shape"), [("", (2, 3, 4)), ("2.0.1", (2, 3, 4)), ("3.0.0-exp.1", (3, 4, 2))])
def test_the_package_says_where_the_channels_are_when_the_sensor_does_not(version, shape):
    message = Observation(shape=[2, 3, 4], dimension_properties=[1, 1, 1])
    assert ObservationReader(message, version).sensor.shape == shape


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "L", "P"])
def test_any_kind_of_png_decodes_as_pillow_has_it(mode):
    picture = Image.fromarray(PIXELS).convert(mode)
    assert np.array_equal(values_of(pictured(picture)), picture.convert("RGB"))


def test_grey_is_the_nearest_to_the_mean():
    assert np.array_equal(values_of(pictured(Image.fromarray(PIXELS), 1))[..., 0], PIXELS.mean(2).round())


@pytest.mark.parametrize("damage", [lambda png: png[:5000] + png[-12:], lambda png: png[:62] + bytes(99) + png[161:]])
def test_a_damaged_png_is_refused(damage):
    message = pictured(Image.fromarray(PIXELS))
    message.pngs = damage(message.pngs)
    with pytest.raises(ValueError, match="can't be decoded"):
        values_of(message)

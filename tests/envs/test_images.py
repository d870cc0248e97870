import numpy as np
import pytest
from PIL import Image

from playfield.config.sensing import Sensing
from playfield.envs import images
from playfield.envs.images import ImageFilter
from playfield.spec.behavior import Sensor
from playfield.spec.errors import PlayfieldError


def noise(*shape):
    return np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)


def filtered(pictures, threads=1, **sensing):
    own = ImageFilter(Sensor("eye", pictures.shape[1:], "image"), Sensing(**sensing), threads)
    stacks = np.zeros((len(pictures), *own.sensor.shape), np.uint8)
    own.push(pictures, stacks, np.arange(len(pictures)))
    return stacks


def area_means(pictures, height, width):
    """Enlarged until both grids fit it, so that each new pixel is the mean of a whole block."""
    count, rows, columns, channels = pictures.shape
    large = pictures.repeat(height, 1).repeat(width, 2)
    return large.reshape(count, height, rows, width, columns, channels).mean((2, 4))


def test_grey_and_smaller_is_as_pillow_makes_it():
    pictures = noise(20, 8, 12, 3)
    expected = [Image.fromarray(each).convert("L").convert("F").resize((6, 4), Image.BOX) for each in pictures]
    errors = filtered(pictures, grey=True, size=[4, 6], stack=2)[..., 1] - np.array(expected)
    assert np.abs(errors).max() <= 1.25
    assert abs(errors.mean()) < 0.2  # rounded, and not cut off


def test_shades_are_flattened_after_greying_and_before_resizing():
    pictures = np.zeros((5, 8, 12, 3), np.uint8)
    pictures[:4] = np.reshape([149, 150, 185, 186], (4, 1, 1, 1))
    pictures[4, ::2], pictures[4, 1::2] = (0, 255, 200), 200  # the first is a grey of 172
    result = filtered(pictures, grey=True, flatten=[150, 185], size=[4, 6], stack=2)
    assert result[:, 0, 0, 1].tolist() == [149, 150, 150, 186, (150 + 200) / 2]


def test_a_stack_drops_its_oldest_frame_in_the_rows_that_are_named():
    own = ImageFilter(Sensor("eye", (8, 12, 3), "image"), Sensing(grey=True, size=[4, 6], stack=2))
    stacks = np.zeros((3, 4, 6, 2), np.uint8)
    for shades, rows in [((1, 255), (2, 0)), ((3,), (2,)), ((4,), (2,))]:
        own.push(np.uint8(shades).repeat(8 * 12 * 3).reshape(-1, 8, 12, 3), stacks, np.array(rows))
    assert (stacks == np.reshape([[0, 255], [0, 0], [3, 4]], (3, 1, 1, 2))).all()
    assert own.sensor == Sensor("eye", (4, 6, 2), "image", stack=2)


def test_colours_stay_apart_when_sizes_do_not_divide():
    pictures = noise(5, 7, 10, 3)
    pictures[0] = 255
    result = filtered(pictures, size=[9, 4], stack=2)
    assert np.abs(result[..., 3:] - area_means(pictures, 9, 4)).max() <= 0.501
    assert not result[..., :3].any()


def test_any_sizes_give_the_mean_of_the_area_under_each_pixel(monkeypatch):
    monkeypatch.setattr(images, "compiled", lambda function: function)
    random = np.random.default_rng(0)
    for _ in range(60):
        rows, columns, height, width = random.integers(1, 12, 4).tolist()
        pictures = noise(1, rows, columns, random.integers(1, 5))
        assert np.abs(filtered(pictures, size=[height, width]) - area_means(pictures, height, width)).max() <= 0.501


def test_threads_change_nothing(monkeypatch):
    monkeypatch.setattr(images, "_PIXELS_PER_THREAD", 0)
    pictures, sensing = noise(9, 8, 12, 3), {"grey": True, "size": [4, 6], "stack": 2}
    assert np.array_equal(filtered(pictures, 3, **sensing), filtered(pictures, **sensing))


@pytest.mark.parametrize(
    ("sensing", "message"),
    [({"grey": True}, "'eye' has 4 channels"), ({"size": [4096, 4096]}, r"\[4096, 4096, 4\]; the limit")],
)
def test_what_cannot_be_made_is_refused(sensing, message):
    with pytest.raises(PlayfieldError, match=message):
        ImageFilter(Sensor("eye", (8, 8, 4), "image"), Sensing(**sensing))

import math

import pytest

from playfield.kit.scene import LEFT, disc, faded, new_scene, polygon, rgba, text
from playfield.spec.errors import PlayfieldError


@pytest.mark.parametrize(
    ("words", "number", "decimals", "expected"),
    [
        ("{}/40", 7, 0, "7/40"),
        ("{}", 0, 0, "0"),
        ("t={} s", 0.05, 2, "t=0.05 s"),
        ("{}", 99.96, 1, "100.0"),
        ("{}", -12.34, 1, "-12.3"),
        ("{}", -0.04, 1, "0.0"),
        ("{}", math.nan, 1, "?"),
        ("{}", 1e30, 0, "?"),
        ("{é}\n", 1, 0, "{?}?"),
    ],
)
def test_text_spells_its_number(words, number, decimals, expected):
    scene = new_scene()
    text(scene, words, 0, 0, 1, 0, LEFT, number, decimals)
    assert scene.letters[: scene.first_letter[1]].tobytes().decode() == expected


def test_empty_text_adds_nothing():
    scene = new_scene()
    text(scene, "", 0, 0, 1, 0)
    assert scene.count == 0


def test_colours_are_packed_and_clamped():
    assert rgba(1, 0.2, 0) == 0xFF3300
    assert rgba(7, -1, math.nan, 0.8) == 0x33FF0000
    assert faded(faded(0x123456, 0), 1) == 0x123456


@pytest.mark.parametrize(
    "overfill",
    [
        lambda scene: [disc(scene, 0, 0, 1, 0) for _ in range(5)],
        lambda scene: polygon(scene, [(0, 0)] * 33, 0),
        lambda scene: text(scene, "x" * 33, 0, 0, 1, 0),
        lambda scene: text(scene, "{}" * 4, 0, 0, 1, 0, LEFT, -1e16, 1),
    ],
)
def test_a_full_scene_is_an_error(overfill):
    with pytest.raises(PlayfieldError, match="max_shapes"):
        overfill(new_scene(4))

"""What a game's `draw` fills in: a camera, and shapes that are painted in the order listed.

Seen from above, x is right and z is up, and angles are radians clockwise. A colour is 0xRRGGBB, or comes from `rgba`
or `faded`. Every shape but text is a convex polygon grown by a radius: a disc has one corner, and a line has two.
A 3D game adds to the same scene with `kit.solids`, and these flat shapes are painted over what it lists.
"""

import math
from typing import Any

import numpy as np

from playfield.kit.geometry import turned
from playfield.spec.errors import PlayfieldError

Scene = Any  # one NumPy record, so compiled code passes a pointer and counts no references
Pose = tuple[float, float, float]  # x, z and angle

LEFT, CENTRE, RIGHT = -1, 0, 1
BOTTOM, TOP = -1, 1
SCREEN_SPAN = 100.0  # screen units across the picture's shorter side
DEFAULT_MAX_SHAPES = 16_384
MAX_SIDE = 8192  # pixels
FULL = "The scene is full. Raise the game's `max_shapes`, or draw only what is `in_view`."

_ORIGIN = (0.0, 0.0, 0.0)
_OPEN, _CLOSE, _MINUS, _POINT, _ZERO, _UNKNOWN = b"{}-.0?"
_LONGEST_NUMBER = 20  # letters


def new_scene(max_shapes: int = DEFAULT_MAX_SHAPES) -> Scene:
    """An empty scene with room for this many shapes, of 8 corners and 8 letters on average, and as many solids."""
    layout = [
        ("background", "u4"),
        # What a viewer asks of `draw`:
        ("viewpoint", "i8"),  # which of the game's `cameras`
        ("senses", "?"),  # whether to show what the player senses, such as its rays
        ("phase", "f8"),  # the share of the next step that has passed, for what is animated by `state.steps`
        ("half_size", "f4", (2,)),  # of the picture, where its shorter side is 1 long
        ("stretch", "f4"),  # how much wider than true the flat shapes are painted
        ("camera", "f4", (5,)),  # x, z, span, and its angle's cosine and sine
        ("pinned", "?"),  # whether new shapes go on the screen, and where their origin is
        ("origin", "f4", (2,)),
        ("count", "i8"),
        ("colours", "u4", (max_shapes,)),  # the top byte is transparency
        ("sizes", "f4", (max_shapes,)),  # a polygon's radius, or a text's height
        ("on_screen", "u1", (max_shapes,)),  # in screen units from the picture's centre
        ("aligns", "i1", (max_shapes,)),
        ("first_point", "i8", (max_shapes + 1,)),
        ("first_letter", "i8", (max_shapes + 1,)),  # a shape with letters is a text
        ("points", "f4", (8 * max_shapes, 2)),
        ("letters", "u1", (8 * max_shapes + _LONGEST_NUMBER,)),
        ("in_perspective", "?"),  # whether there is a 3D camera, which the rest is for
        ("eye", "f8", (4, 3)),  # its pose
        ("focal_length", "f8"),  # where the picture's shorter side is 1 long
        ("near", "f8"),
        ("to_sun", "f8", (3,)),
        ("lights", "f8", (3, 3)),  # red, green and blue from the sun, the sky and the ground
        ("horizon", "u4"),  # its colour; `background` is the sky's further up
        ("fog", "f8", (2,)),  # where it starts, and how fast it thickens
        ("shadow_height", "f8"),  # for new solids; NaN for no shadow
        ("solid_count", "i8"),
        ("poses", "f8", (max_shapes, 4, 3)),
        ("meshes", "i8", (max_shapes,)),
        ("tints", "u4", (max_shapes,)),
        ("textures", "i8", (max_shapes,)),
        ("tiles", "f8", (max_shapes,)),
        ("shadow_heights", "f8", (max_shapes,)),
    ]
    scene = np.zeros(1, np.dtype(layout, align=True)).view(np.recarray)[0]
    clear(scene, 1, 1)
    return scene


def clear(scene: Scene, width: int, height: int) -> None:
    """Empty the scene, for a picture of this many pixels. The kit does so before each `draw`."""
    scene.count = scene.solid_count = scene.background = 0
    scene.in_perspective, scene.stretch = False, 1.0
    scene.viewpoint, scene.senses, scene.phase = 0, False, 0.0
    scene.half_size[0], scene.half_size[1] = width / min(width, height) / 2, height / min(width, height) / 2
    camera(scene, 0.0, 0.0, SCREEN_SPAN)


def rgba(red: float, green: float, blue: float, opacity: float = 1.0) -> int:
    """A colour from shares of 0 to 1."""
    return faded(_byte(red) << 16 | _byte(green) << 8 | _byte(blue), opacity)


def faded(colour: int, opacity: float) -> int:
    """The colour with an opacity from 0 to 1."""
    return colour & 0xFFFFFF | (255 - _byte(opacity)) << 24


def background(scene: Scene, colour: int) -> None:
    scene.background = colour


def camera(scene: Scene, x: float, z: float, span: float, angle: float = 0.0) -> None:
    """Look down on (x, z), with `span` across the picture's shorter side and the heading `angle` pointing up.

    A scene has one camera. The shapes that follow are in the world.
    """
    view = scene.camera
    view[0], view[1], view[2], view[3], view[4] = x, z, span, math.cos(angle), math.sin(angle)
    unpin(scene)


def stretch(scene: Scene, factor: float) -> None:
    """Paint every flat shape this many times as wide, as for pixels that aren't square. Call it before the others."""
    scene.half_size[0] *= scene.stretch / factor
    scene.stretch = factor


def pin(scene: Scene, across: float, up: float) -> None:
    """Put the shapes that follow on the screen, in screen units from a place such as `LEFT, TOP`."""
    scene.pinned = True
    scene.origin[0], scene.origin[1] = across * scene.half_size[0] * SCREEN_SPAN, up * scene.half_size[1] * SCREEN_SPAN


def unpin(scene: Scene) -> None:
    """Put the shapes that follow in the world again."""
    scene.pinned, scene.origin[0], scene.origin[1] = False, 0.0, 0.0


def in_view(scene: Scene, x: float, z: float, radius: float) -> bool:
    """Whether the camera may see anything within `radius` of the world's (x, z)."""
    view = scene.camera
    right, up = turned(x - view[0], z - view[1], view[3], -view[4])
    return abs(right) < scene.half_size[0] * view[2] + radius and abs(up) < scene.half_size[1] * view[2] + radius


def view_radius(scene: Scene) -> float:
    """How far from the camera's centre the picture's corners are."""
    return scene.camera[2] * math.hypot(scene.half_size[0], scene.half_size[1])


def polygon(scene: Scene, corners: Any, colour: int, radius: float = 0.0, pose: Pose = _ORIGIN) -> None:
    """A convex polygon, grown all round by `radius`, then turned and moved by `pose`.

    `corners` go round it either way: an [n, 2] array, or a tuple of (x, z) pairs of one type.
    """
    first = _add_shape(scene, len(corners), colour, radius)
    cosine, sine = math.cos(pose[2]), math.sin(pose[2])
    for index in range(len(corners)):
        x, z = turned(corners[index][0], corners[index][1], cosine, sine)
        _set_point(scene, first + index, pose[0] + x, pose[1] + z)


def disc(scene: Scene, x: float, z: float, radius: float, colour: int) -> None:
    _set_point(scene, _add_shape(scene, 1, colour, radius), x, z)


def line(scene: Scene, x0: float, z0: float, x1: float, z1: float, width: float, colour: int) -> None:
    """A line with round ends."""
    first = _add_shape(scene, 2, colour, width / 2)
    _set_point(scene, first, x0, z0)
    _set_point(scene, first + 1, x1, z1)


def box(
    scene: Scene, x: float, z: float, width: float, length: float, colour: int, angle: float = 0.0, radius: float = 0.0
) -> None:
    """A rectangle centred on (x, z), whose length points along `angle` and whose corners are rounded by `radius`."""
    radius = min(radius, width / 2, length / 2)
    right, ahead = width / 2 - radius, length / 2 - radius
    polygon(scene, ((-right, -ahead), (right, -ahead), (right, ahead), (-right, ahead)), colour, radius, (x, z, angle))


def text(
    scene: Scene,
    words: str,
    x: float,
    z: float,
    height: float,
    colour: int,
    align: int = LEFT,
    number: float = 0.0,
    decimals: int = 0,
) -> None:
    """One upright line of ASCII, with `number` in place of "{}". Its capitals are `height` tall and centred on z."""
    shape = scene.count
    _set_point(scene, _add_shape(scene, 1, colour, height), x, z)
    end, previous = scene.first_letter[shape], 0
    for index in range(len(words)):
        letter = ord(words[index])
        if end + _LONGEST_NUMBER >= len(scene.letters):
            raise PlayfieldError(FULL)
        if previous == _OPEN and letter == _CLOSE:
            end = _write_number(scene, end - 1, number, min(max(decimals, 0), 9))
        else:
            scene.letters[end] = letter if 32 <= letter < 127 else _UNKNOWN
            end += 1
        previous = letter
    scene.aligns[shape], scene.first_letter[shape + 1] = align, end
    if len(words) == 0:  # with no letters it would be a disc
        scene.count = shape


def _byte(share: float) -> int:
    return int(min(share, 1.0) * 255 + 0.5) if share > 0.0 else 0


def _add_shape(scene: Scene, points: int, colour: int, size: float) -> int:
    """Return the index of its first point."""
    shape = scene.count
    first = scene.first_point[shape]
    if shape == len(scene.colours) or first + points > len(scene.points):
        raise PlayfieldError(FULL)
    scene.colours[shape], scene.sizes[shape], scene.on_screen[shape] = colour, size, scene.pinned
    scene.first_point[shape + 1], scene.first_letter[shape + 1] = first + points, scene.first_letter[shape]
    scene.count = shape + 1
    return first


def _set_point(scene: Scene, index: int, x: float, z: float) -> None:
    scene.points[index, 0], scene.points[index, 1] = x + scene.origin[0], z + scene.origin[1]


def _write_number(scene: Scene, start: int, number: float, decimals: int) -> int:
    """Return where its letters end."""
    scaled = abs(number * 10.0**decimals) + 0.5
    if not scaled < 1e18:
        scene.letters[start] = _UNKNOWN
        return start + 1
    digits, count, limit = int(scaled), 1, 10
    while count <= decimals or digits >= limit:
        count, limit = count + 1, limit * 10
    if number < 0 and digits > 0:
        scene.letters[start] = _MINUS
        start += 1
    for place in range(count, 0, -1):
        if place == decimals:
            scene.letters[start] = _POINT
            start += 1
        limit //= 10
        scene.letters[start] = _ZERO + digits // limit % 10
        start += 1
    return start

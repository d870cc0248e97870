"""The floor, the clock, the keys held and how the climb ended, pinned over the tower's picture."""

import numpy as np

from playfield.games.tower.layout import AT_THE_TOP, CLIMBING
from playfield.games.tower.textures import GOLD
from playfield.kit.game import Record
from playfield.kit.hud import DIM, PANEL, readout
from playfield.kit.scene import CENTRE, LEFT, RIGHT, TOP, Scene, box, faded, pin, text

_WHITE, _TRACK = 0xFFFFFF, faded(0xFFFFFF, 0.2)
_AMPLE, _SHORT, _TRIUMPH = 0x4DA6FF, 0xFF5A4D, 0xFFE14D
_FATES = ("", "OUT OF TIME", "FELL INTO A PIT", "STRUCK DOWN", "CAUGHT", "AT THE TOP")
_BAR_LENGTH, _MOST_KEYS_SHOWN = 34.0, 4
# Rounded boxes, as x, z, width, height and radius. The last is the hole in the bow.
_KEY = np.array(
    [
        (-1.7, 0, 3.4, 3.4, 1.7),
        (1.2, 0, 4.4, 1.0, 0.3),
        (1.5, -0.8, 0.8, 1.6, 0.2),
        (2.8, -0.8, 0.8, 1.6, 0.2),
        (-1.7, 0, 1.5, 1.5, 0.75),
    ]
)


def draw_hud(scene: Scene, state: Record, rules: Record) -> None:
    pin(scene, LEFT, TOP)
    readout(scene, "FLOOR", 16.0, -7.0, (26.0, 8.0), state.floor, 0, DIM, _WHITE)
    for key in range(min(state.keys, _MOST_KEYS_SHOWN)):
        z = -15.5 - 8.0 * key
        box(scene, 8.5, z, 11.0, 7.0, PANEL, 0.0, 2.2)
        for part in range(len(_KEY)):
            colour = GOLD if part < len(_KEY) - 1 else 0x1C2028
            box(scene, 8.5 + _KEY[part, 0], z + _KEY[part, 1], _KEY[part, 2], _KEY[part, 3], colour, 0.0, _KEY[part, 4])

    pin(scene, RIGHT, TOP)
    readout(scene, "TIME", -22.8, -7.0, (_BAR_LENGTH + 5.6, 10.5), max(state.time_left, 0), 0, DIM, _WHITE)
    # Unused time carries over without limit, so the bar holds twice the starting time, or else all there is.
    share = max(state.time_left, 0) / max(2 * rules.starting_time, state.time_left)
    for part_shown, ink in ((1.0, _TRACK), (share, _AMPLE if share > 0.1 else _SHORT)):
        length = _BAR_LENGTH * part_shown
        box(scene, -22.8 + (length - _BAR_LENGTH) / 2, -10.8, length, 1.2, ink, 0.0, min(0.6, length / 2))

    if state.fate != CLIMBING:
        pin(scene, CENTRE, CENTRE)
        box(scene, 0.0, 16.0, 88.0, 13.0, PANEL, 0.0, 3.0)
        text(scene, _FATES[state.fate], 0.0, 16.0, 5.5, _TRIUMPH if state.fate == AT_THE_TOP else _WHITE, CENTRE, 0, 0)

"""The nectar, the clock and a match's announcements, pinned over the hummingbird's picture."""

import math

from playfield.games.hummingbird.rules import countdown_left
from playfield.kit.game import TICK, Record
from playfield.kit.hud import DIM, PANEL, readout
from playfield.kit.scene import CENTRE, LEFT, RIGHT, TOP, Scene, box, faded, pin, text

BIRD_COLOURS = (0x4ADE80, 0xB48CFF)
DRINKING = 0xFFD23F

_NAMES, _WINS = ("GREEN", "VIOLET"), ("GREEN WINS", "VIOLET WINS")
_WHITE = 0xFFFFFF


def draw_hud(scene: Scene, state: Record, rules: Record) -> None:
    is_match = len(state.outcomes) > 1
    for player in range(len(state.outcomes)):
        _draw_nectar(scene, state, rules, player, is_match)
    seconds = rules.match_time if is_match else rules.episode_ticks * TICK
    seconds = max(seconds - state.ticks * TICK, 0.0)
    pin(scene, RIGHT, TOP)
    readout(scene, "TIME", -18.0, -7.0, (30.0, 8.0), seconds, 1, DIM, _WHITE)
    if is_match:
        _draw_announcement(scene, state, rules, seconds)


def _draw_nectar(scene: Scene, state: Record, rules: Record, player: int, is_match: bool) -> None:
    name, label = (_NAMES[player], BIRD_COLOURS[player]) if is_match else ("NECTAR", DIM)
    z, colour = -7.0 - 11.5 * player, DRINKING if state.birds[player].drinking else _WHITE
    pin(scene, LEFT, TOP)
    readout(scene, name, 20.0, z, (34.0, 10.5 if is_match else 8.0), state.nectar[player], 1, label, colour)
    if is_match:
        for share, ink in ((1.0, faded(_WHITE, 0.2)), (min(state.nectar[player] / rules.match_nectar, 1.0), label)):
            box(scene, 5.8 + 14.2 * share, z - 3.8, 28.4 * share, 1.2, ink, 0.0, 0.6)


def _draw_announcement(scene: Scene, state: Record, rules: Record, seconds: float) -> None:
    countdown, width, colour = countdown_left(state, rules), 62.0, _WHITE
    if state.won[0] or state.won[1]:
        words, colour = _WINS[state.won[1]], BIRD_COLOURS[state.won[1]]
    elif seconds < TICK / 2 or state.nectar[0] > rules.match_nectar - rules.sip / 2:
        words = "A DRAW"
    elif countdown > -0.7:
        words, width = "{}" if countdown > TICK / 2 else "GO", 20.0
    else:
        return
    pin(scene, CENTRE, CENTRE)
    box(scene, 0.0, 27.0, width, 13.0, PANEL, 0.0, 3.0)
    text(scene, words, 0.0, 27.0, 6.0, colour, CENTRE, 1.0 * math.ceil(countdown - TICK / 2), 0)

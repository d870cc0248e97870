"""The observation, which is laid out as Gymnasium's, and a picture for people."""

import math

from playfield.games.car_racing.dashboard import draw_dashboard
from playfield.games.car_racing.scenery import PAINT, draw_field, draw_hull, draw_road, draw_wheels, pose_of
from playfield.kit.areas import EXACT
from playfield.kit.game import TICK, Record, World
from playfield.kit.scene import BOTTOM, LEFT, SCREEN_SPAN, Scene, camera, pin, stretch

SAMPLES = EXACT

_WINDOW_WIDTH, _WINDOW_HEIGHT = 1000, 800  # the pixels that Gymnasium shrinks to an observation
_FIRST_ZOOM, _ZOOM = 0.6, 16.2  # those pixels in a unit of the world, at the start and from a second later


def look(state: Record, world: World, player: int, scene: Scene) -> None:
    grain = 1 / (_FIRST_ZOOM + (_ZOOM - _FIRST_ZOOM) * min((state.steps + 1) * TICK, 1.0))
    span = _WINDOW_HEIGHT * grain
    x, y = state.x - span / 4 * math.sin(state.angle), state.y + span / 4 * math.cos(state.angle)
    stretch(scene, _WINDOW_HEIGHT / _WINDOW_WIDTH)
    camera(scene, x, y, span, -state.angle)
    draw_field(scene, x, y, grain)
    draw_road(scene, state, x, y, grain)
    draw_wheels(scene, state, grain)
    draw_hull(scene, pose_of(state), PAINT, grain)
    pin(scene, LEFT, BOTTOM)
    draw_dashboard(scene, state, SCREEN_SPAN / _WINDOW_HEIGHT)


def draw(state: Record, world: World, scene: Scene) -> None:
    camera(scene, state.x, state.y, 70.0)
    draw_field(scene, state.x, state.y, 1e-3)
    draw_road(scene, state, state.x, state.y, 1e-3)
    draw_wheels(scene, state, 1e-3)
    draw_hull(scene, pose_of(state), PAINT, 1e-3)
    pin(scene, LEFT, BOTTOM)
    draw_dashboard(scene, state, 0.1)

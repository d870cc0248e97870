"""The observation, which is laid out as Gymnasium's, and a picture for people."""

from playfield.games.car_racing import dashboard, scenery
from playfield.games.car_racing.car import WHEEL_HALF_WIDTH, WHEEL_PLACES
from playfield.games.car_racing.scenery import BLACK, GRASS, LIGHT_GRASS, PAINT, WHITE, on_car
from playfield.kit.areas import EXACT
from playfield.kit.game import TICK, Record, World
from playfield.kit.hud import corner_map
from playfield.kit.scene import (
    BOTTOM,
    CENTRE,
    LEFT,
    RIGHT,
    SCREEN_SPAN,
    TOP,
    Scene,
    box,
    camera,
    disc,
    faded,
    line,
    pin,
    stretch,
    text,
    unpin,
)

SAMPLES = EXACT
CAMERAS = "North up", "Turning", "Wide"
_TURNING, _WIDE = 1, 2

_WINDOW_WIDTH, _WINDOW_HEIGHT = dashboard.WIDTH, 800  # the pixels that Gymnasium shrinks to an observation
_FIRST_ZOOM, _ZOOM = 0.6, 16.2  # those pixels in a unit of the world, at the start and from a second later

_SPAN, _LEAD = 60.0, 0.1  # of the picture for people, and the seconds by which its camera is ahead of the car
_NO_GRAIN = 1e-3
_PANEL, _DIM, _VISITED, _GLASS, _MUD = 0x10151F, 0x9FB0C3, 0x4ADE80, 0x16283C, 0x4A3812
_CALM_GRASS = 0x4A9A4E, 0x52A856
_DASHBOARD_UNIT, _GHOST = 0.085, 0x5EC8FF


def look(state: Record, world: World, player: int, scene: Scene) -> None:
    grain = _grain(state)
    span = _WINDOW_HEIGHT * grain
    x, y = on_car(state, 0.0, span / 4)
    stretch(scene, _WINDOW_HEIGHT / _WINDOW_WIDTH)
    camera(scene, x, y, span, -state.angle)
    scenery.draw_field(scene, x, y, grain, GRASS, LIGHT_GRASS)
    scenery.draw_road(scene, state, x, y, grain)
    scenery.draw_wheels(scene, state, grain)
    scenery.draw_hull(scene, scenery.pose_of(state), PAINT, grain)
    pin(scene, LEFT, BOTTOM)
    dashboard.draw_backing(scene, SCREEN_SPAN / _WINDOW_HEIGHT)
    dashboard.draw_readings(scene, state, SCREEN_SPAN / _WINDOW_HEIGHT)


def draw(state: Record, world: World, scene: Scene) -> None:
    """By default the camera doesn't turn with the car, which would make a spin dizzying."""
    x, y = state.x + _LEAD * state.velocity[0], state.y + _LEAD * state.velocity[1]
    span, angle = _SPAN * _ZOOM * _grain(state) * (2.0 if scene.viewpoint == _WIDE else 1.0), 0.0
    if scene.viewpoint == _TURNING:
        (x, y), angle = on_car(state, 0.0, span / 4), -state.angle
    camera(scene, x, y, span, angle)
    scenery.draw_field(scene, x, y, _NO_GRAIN, *_CALM_GRASS)
    scenery.draw_road(scene, state, x, y, _NO_GRAIN)
    _draw_skids(scene, state)
    scenery.draw_hull(scene, (state.x + 0.3, state.y - 0.35, -state.angle), faded(BLACK, 0.3), _NO_GRAIN)
    scenery.draw_wheels(scene, state, _NO_GRAIN)
    scenery.draw_hull(scene, scenery.pose_of(state), PAINT, _NO_GRAIN)
    for back, front, width, colour in ((-0.9, -0.3, 0.8, _GLASS), (-0.7, -0.7, 0.5, WHITE), (0.5, 2.2, 0.16, WHITE)):
        line(scene, *on_car(state, 0.0, back), *on_car(state, 0.0, front), width, colour)
    _draw_instruments(scene, state)
    _draw_map(scene, state)


def draw_rival(state: Record, rival: Record, world: World, scene: Scene) -> None:
    unpin(scene)
    scenery.draw_hull(scene, scenery.pose_of(rival), faded(_GHOST, 0.7), _NO_GRAIN)
    x, y, scale, _, _ = corner_map(state.track[: state.tile_count])
    pin(scene, RIGHT, TOP)
    disc(scene, x + rival.x * scale, y + rival.y * scale, 1.0, _GHOST)


def _grain(state: Record) -> float:
    """The side of a pixel of Gymnasium's window, in the world. It shrinks for the first second."""
    return 1 / (_FIRST_ZOOM + (_ZOOM - _FIRST_ZOOM) * min((state.steps + 1) * TICK, 1.0))


def _draw_skids(scene: Scene, state: Record) -> None:
    """The state keeps no past, so a mark fades out against its wheel's velocity."""
    for wheel in range(len(WHEEL_PLACES)):
        x, y = on_car(state, WHEEL_PLACES[wheel, 0], WHEEL_PLACES[wheel, 1])
        velocity, colour = state.wheel_velocities[wheel], faded(BLACK if state.on_road[wheel] else _MUD, 0.1)
        for ticks in range(1, 9 if state.skidding[wheel] else 0):
            back_x, back_y = x - velocity[0] * ticks * TICK, y - velocity[1] * ticks * TICK
            line(scene, x, y, back_x, back_y, 2 * WHEEL_HALF_WIDTH, colour)


def _draw_instruments(scene: Scene, state: Record) -> None:
    """The dashboard that the player sees, with labels, and the race's time and progress."""
    pin(scene, LEFT, BOTTOM)
    box(scene, 0.0, 0.0, 2 * _DASHBOARD_UNIT * dashboard.WIDTH, 23.0, _PANEL, 0.0, 2.2)  # half off the screen
    for words, place in dashboard.LABELS:
        text(scene, words, place * _DASHBOARD_UNIT, 9.2, 1.3, _DIM, CENTRE, 0.0, 0)
    dashboard.draw_readings(scene, state, _DASHBOARD_UNIT)

    pin(scene, LEFT, TOP)
    box(scene, 20.0, -9.0, 34.0, 12.0, _PANEL, 0.0, 2.2)
    for words, x, y, height, colour, number, decimals in (
        ("TIME", 6.0, -6.3, 1.8, _DIM, 0.0, 0),
        ("{}", 6.0, -10.6, 3.7, WHITE, state.steps * TICK, 1),
        ("TILES", 21.0, -6.3, 1.8, _DIM, 0.0, 0),
        ("{}%", 21.0, -10.6, 3.7, WHITE, 100.0 * state.visited_count // state.tile_count, 0),
    ):
        text(scene, words, x, y, height, colour, LEFT, number, decimals)


def _draw_map(scene: Scene, state: Record) -> None:
    track = state.track[: state.tile_count]
    x, y, scale, width, height = corner_map(track)
    pin(scene, RIGHT, TOP)
    box(scene, -3.0 - width / 2, -3.0 - height / 2, width, height, _PANEL, 0.0, 2.2)
    for tile in range(len(track)):
        colour = _VISITED if state.visited[tile] else _DIM
        disc(scene, x + track[tile, 0] * scale, y + track[tile, 1] * scale, 0.55, colour)
    for radius, colour in ((1.4, WHITE), (1.0, PAINT)):
        disc(scene, x + state.x * scale, y + state.y * scale, radius, colour)

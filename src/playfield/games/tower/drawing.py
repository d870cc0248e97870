"""The tower's pictures: the agent's frame, and the same world in finer detail and with a HUD for people."""

import math

import numpy as np

from playfield.games.tower import catalogue
from playfield.games.tower.camera import eye_of, is_first_person, spectator_of
from playfield.games.tower.catalogue import COARSE, FINE
from playfield.games.tower.figures import list_climber, list_things
from playfield.games.tower.hud import draw_hud
from playfield.games.tower.layout import DOOR_HEIGHT, DOOR_WIDTH, NONE
from playfield.games.tower.parameters import BY_HEIGHT
from playfield.games.tower.scenery import list_room
from playfield.kit.game import Record, World
from playfield.kit.poses import Pose
from playfield.kit.scene import Scene, rgba
from playfield.kit.solids import apparent_size, fog, light, perspective, sky
from playfield.kit.vectors import facing

ART = catalogue.ART
MAX_SHAPES = 768  # a picture lists under 100 solids, but the fine meshes need the faces that come with more
THEME_FLOORS = (0, 10, 20, 40, 70)  # where each starts

_NEAR = 0.05
_HAZES = np.array([0x3A3A38, 0x4A3C38, 0x2E2E30, 0x787E86, 0x161E34])  # for each theme
_DOORWAY_RADIUS = math.hypot(DOOR_WIDTH, DOOR_HEIGHT) / 2 + 0.2


def look(state: Record, world: World, player: int, scene: Scene) -> None:
    _list_world(scene, state, world.rules, eye_of(state, world), state.room, COARSE, is_first_person(world))


def draw(state: Record, world: World, scene: Scene) -> None:
    first_person = is_first_person(world) != (scene.viewpoint == 1)  # the second camera is the agent's other view
    eye, room = spectator_of(state, first_person)
    _list_world(scene, state, world.rules, eye, room, FINE, first_person)
    draw_hud(scene, state, world.rules)


def theme_of(floor: int, rules: Record) -> int:
    if rules.theme != BY_HEIGHT:
        return int(rules.theme - 1)
    theme = -1
    for first in THEME_FLOORS:
        theme += floor >= first
    return theme


def _list_world(
    scene: Scene, state: Record, rules: Record, eye: Pose, here: int, detail: int, first_person: bool
) -> None:
    """The room that the eye is in, and those behind the open doors in view."""
    theme = theme_of(state.floor, rules)
    perspective(scene, eye, math.radians(rules.field_of_view), _NEAR)
    _light_floor(scene, state, theme)
    rooms, open_doors = 1 << here, 0  # a bit for each
    for number in state.rooms[here].doors:
        door = state.doors[max(number, 0)]
        beyond = door.before if door.after == here else door.after
        is_open = number != NONE and beyond != NONE and door.opening > 0
        if is_open and apparent_size(scene, (door.x, DOOR_HEIGHT / 2, door.z), _DOORWAY_RADIUS) > 0:
            rooms, open_doors = rooms | 1 << beyond, open_doors | 1 << number
    for index in range(state.room_count):
        if rooms >> index & 1:
            list_room(scene, state, index, theme, open_doors, detail)
            list_things(scene, state.rooms[index], state.steps + scene.phase, detail)
    if not first_person:
        list_climber(scene, state, detail)


def _light_floor(scene: Scene, state: Record, theme: int) -> None:
    heading, height, warmth = _share(state, 0), _share(state, 1), _share(state, 2) - 0.5
    brightness, clearness = _share(state, 3), _share(state, 4)
    sun, around = 0.26 + 0.1 * brightness, 0.76 + 0.16 * brightness
    light(
        scene,
        facing(2 * math.pi * heading, 0.5 + 0.5 * height),
        rgba(sun * (1.05 + 0.5 * warmth), sun, sun * (0.9 - 0.7 * warmth), 1.0),
        rgba(around * (1.0 + 0.1 * warmth), around, around * (1.03 - 0.1 * warmth), 1.0),
        rgba(around, 0.96 * around, 0.92 * around, 1.0),
    )
    sky(scene, _HAZES[theme], _HAZES[theme])
    fog(scene, 10.0, 100.0 + 100.0 * clearness)


def _share(state: Record, byte: int) -> float:
    """From 0 to 1, and the same all over a floor."""
    return int(state.look >> np.uint64(8 * byte) & np.uint64(255)) / 255

"""The picture of chase: the whole arena from above its near side, and who is who."""

import math

from playfield.games.chase import models
from playfield.games.chase.arena import WALL_RADIUS
from playfield.games.chase.models import ATTACKER_COLOUR, DEFENDER_COLOUR, GOAL_COLOUR
from playfield.games.chase.rules import GOAL
from playfield.kit.art import PLAIN, Art
from playfield.kit.game import TICK, Record, World
from playfield.kit.poses import Pose, posed, stretched, within
from playfield.kit.scene import CENTRE, SCREEN_SPAN, TOP, Scene, box, faded, pin, text
from playfield.kit.solids import NO_SHADOWS, WHITE, cuboid, light, perspective, shadows, sky, solid
from playfield.kit.vectors import dot, moved

ART = Art()
_RUNNERS = ART.mesh(models.attacker), ART.mesh(models.defender)
_FOOT, _GEM, _RING, _POINTER = map(ART.mesh, (models.foot, models.gem, models.ring, models.pointer))
_TILES = ART.texture(models.tiles)

_COLOURS, _NAMES = (ATTACKER_COLOUR, DEFENDER_COLOUR), ("ATTACKER", "DEFENDER")
_WINS = ("ATTACKER WINS", "DEFENDER WINS")
NIGHT, _FLOOR, _WALL, _WALL_TOP = 0x1A2233, 0xF2ECDD, 0x66739B, 0xA9B6DC
_WALL_HEIGHT, _RIM = 1.5, 0.8
CAMERAS = "Tilted", "From above", "Low"
_FIELD_OF_VIEW, _TILTS = math.radians(30), (math.radians(48), math.radians(85), math.radians(28))
_HUD_HEIGHT = 11.0


def draw(state: Record, world: World, scene: Scene) -> None:
    rules = world.rules
    x, z = rules.width / 2, rules.depth / 2
    perspective(scene, _camera(scene, x + _RIM, z + _RIM), _FIELD_OF_VIEW, 1.0)
    light(scene, (-0.55, 0.78, -0.3), 0x756E5E, 0xA8AEBD, 0x9A9690)
    sky(scene, NIGHT, NIGHT)
    cuboid(scene, (0.0, -0.5, 0.0), (2 * x, 1.0, 2 * z), _FLOOR, 0.0, _TILES, 4.0)
    for side in (-1.0, 1.0):
        _draw_wall(scene, (-x - _RIM / 2, side * (z + _RIM / 2), x + _RIM / 2, side * (z + _RIM / 2)), _RIM, 0.8)
        _draw_wall(scene, (side * (x + _RIM / 2), -z + _RIM / 2, side * (x + _RIM / 2), z - _RIM / 2), _RIM, 0.8)

    shadows(scene, 0.01)
    for wall in world.levels.walls:
        _draw_wall(scene, (wall[0], wall[1], wall[2], wall[3]), 2 * WALL_RADIUS, _WALL_HEIGHT)
    goal, seconds = state.pieces[GOAL], (state.steps + scene.phase) * rules.decision_ticks * TICK
    solid(scene, _GEM, _standing(goal.x, 0.3 + 0.2 * math.sin(3 * seconds), goal.z, seconds, rules.goal_radius), WHITE)
    for player in range(2):
        _draw_runner(scene, state.pieces[player], player, rules.runner_radius, seconds)

    shadows(scene, NO_SHADOWS)
    solid(scene, _RING, _standing(goal.x, 0.02, goal.z, 0.0, rules.goal_radius), GOAL_COLOUR)
    pulse = seconds % 1.0
    ripple = _standing(goal.x, 0.02, goal.z, 0.0, (1.3 + 0.7 * pulse) * rules.goal_radius)
    solid(scene, _RING, ripple, faded(GOAL_COLOUR, 0.7 - 0.6 * pulse))
    for player in range(2):
        _draw_marks(scene, state.pieces[player], player, rules.runner_radius)
    _draw_hud(scene, state, max(rules.time_limit - seconds, 0.0))


def _camera(scene: Scene, half_width: float, half_depth: float) -> Pose:
    """As near as it can be, with every corner of the arena in the picture and under the HUD."""
    _, right, up, forward = posed((0.0, 0.0, 0.0), 0.0, _TILTS[scene.viewpoint])
    slope = 2 * math.tan(_FIELD_OF_VIEW / 2)
    across, below = slope * (scene.half_size[0] - 0.02), slope * (scene.half_size[1] - 0.02)
    above = slope * (scene.half_size[1] - _HUD_HEIGHT / SCREEN_SPAN)
    far, near = (0.0, 2.0, half_depth), (0.0, -1.0, -half_depth)
    # Each limit is on where the camera is along `up` and `forward`.
    lowest, highest = dot(far, up) - above * dot(far, forward), dot(near, up) + below * dot(near, forward)
    back = max((lowest - highest) / (above + below), half_width / across - dot((0.0, 1.0, -half_depth), forward))
    rise = (lowest + highest + (below - above) * back) / 2
    return moved(moved((0.0, 0.0, 0.0), forward, -back), up, rise), right, up, forward


def _standing(x: float, y: float, z: float, yaw: float, size: float) -> Pose:
    return stretched(posed((x, y, z), yaw, 0.0), size, size, size)


def _draw_wall(scene: Scene, ends: tuple[float, float, float, float], thickness: float, height: float) -> None:
    left, bottom, right, top = ends
    x, z, width, depth = (left + right) / 2, (bottom + top) / 2, right - left + thickness, top - bottom + thickness
    base = -1.0 if thickness == _RIM else 0.0  # the rim hides the floor's edge
    for low, high, colour in ((base, height - 0.12, _WALL), (height - 0.12, height, _WALL_TOP)):
        cuboid(scene, (x, (low + high) / 2, z), (width, high - low, depth), colour, 0.0, PLAIN, 0.0)


def _draw_runner(scene: Scene, runner: Record, player: int, radius: float, seconds: float) -> None:
    stride = math.sin(13.0 * seconds + 2 * player)
    pose = _standing(runner.x, 0.0, runner.z, math.atan2(runner.heading_x, runner.heading_z), radius)
    solid(scene, _RUNNERS[player], within(pose, posed((0.0, 0.15 * abs(stride), 0.0), 0.0, 0.12)), WHITE)
    for side in (-1.0, 1.0):
        solid(scene, _FOOT, within(pose, posed((0.5 * side, 0.0, 0.6 * side * stride), 0.0, 0.0)), WHITE)


def _draw_marks(scene: Scene, runner: Record, player: int, radius: float) -> None:
    """The way it is heading and, while a wall hides it, where its opponent last saw it."""
    yaw, height = math.atan2(runner.heading_x, runner.heading_z), 0.03 + 0.01 * player
    solid(scene, _POINTER, _standing(runner.x, height, runner.z, yaw, 1.7 * radius), _COLOURS[player])
    if runner.seen_x != runner.x or runner.seen_z != runner.z:
        solid(scene, _RUNNERS[player], _standing(runner.seen_x, 0.0, runner.seen_z, math.pi, radius), faded(WHITE, 0.4))


def _draw_hud(scene: Scene, state: Record, seconds_left: float) -> None:
    pin(scene, CENTRE, TOP)
    for player in range(2):
        x, lost = 58.0 * player - 29.0, state.won[1 - player]
        box(scene, x, -6.0, 38.0, 6.4, faded(_COLOURS[player], 0.25 if lost else 1.0), 0.0, 3.2)
        text(scene, (_WINS if state.won[player] else _NAMES)[player], x, -6.0, 2.7, WHITE, CENTRE, 0.0, 0)
    text(scene, "{}", 0.0, -6.0, 4.0, WHITE, CENTRE, seconds_left, 1)

"""The hummingbird's picture: the island from just behind the first bird, and the score."""

import math

from playfield.games.hummingbird import bird_models, island_models
from playfield.games.hummingbird.bird_models import BEAK_TIP, RUBY_THROAT, RUMP, SHOULDER, VIOLET_EAR
from playfield.games.hummingbird.flight import beak_tip
from playfield.games.hummingbird.hud import BIRD_COLOURS, draw_hud
from playfield.games.hummingbird.island import BALLS, CROWN, FIRST_BUSH, FLOWERS_ON_A_PLANT, TRUNK_RADIUS, petals_of
from playfield.games.hummingbird.island_models import CALYX, GOLDEN_ANGLE, STEM_GREEN, STEM_HEIGHT
from playfield.games.hummingbird.senses import RAYS
from playfield.kit.art import PLAIN, Art
from playfield.kit.game import Record, World
from playfield.kit.poses import ZERO, Pose, Y, aimed, posed, stretched, within
from playfield.kit.scene import Scene, faded
from playfield.kit.solids import NO_SHADOWS, WHITE, apparent_size, fog, light, perspective, rod, shadows, sky, solid
from playfield.kit.vectors import Vector, cross, dot, facing, flattened, length, minus, moved, unit, vector

FULL, EMPTY = 0xFF2438, 0x3D7BFF
CAMERAS = "Beside", "Behind", "Far"
BEHIND, _FAR = 1, 2
_RAY, _WAY = 0x5EE6FF, 0xFFD23F

ART = Art()
HEADS, _BODIES, _TAILS, _WINGS = (
    tuple(ART.mesh(part, plumage) for plumage in (RUBY_THROAT, VIOLET_EAR))
    for part in (bird_models.head, bird_models.body, bird_models.tail, bird_models.wing)
)
_LAND = (  # meshes, their textures, and how often those repeat
    (ART.mesh(island_models.lawn), ART.texture(island_models.grass), 7.0),
    (ART.mesh(island_models.shore), PLAIN, 0.0),
    (ART.mesh(island_models.sea), ART.texture(island_models.waves), 14.0),
)
_CROWN, _TRUNK, _ROCK = ART.mesh(island_models.crown), ART.mesh(island_models.trunk), ART.mesh(island_models.rock)
_BUSH, _TUFT, _CLOUD = ART.mesh(island_models.bush), ART.mesh(island_models.tuft), ART.mesh(island_models.cloud)
_CALYX, _STALK, _MARKER = ART.mesh(island_models.calyx), ART.mesh(island_models.stalk), ART.mesh(bird_models.marker)
# For far off, and for close up.
_PLANTS = ART.mesh(island_models.plant, False), ART.mesh(island_models.plant, True)
_PETALS = ART.mesh(island_models.petals, False), ART.mesh(island_models.petals, True)
_NECTAR = ART.mesh(island_models.nectar, 4), ART.mesh(island_models.nectar, 20)

_SEE_THROUGH = faded(WHITE, 0.2)
_SHADOW_HEIGHT = 0.004
_TUFTS, _CLOUDS = 1500, 13
_Sight = tuple[Vector, Vector]  # the camera's position and the bird's


def draw(state: Record, world: World, scene: Scene) -> None:
    rules = world.rules
    eye = _behind(state, rules) if scene.viewpoint == BEHIND else _beside(state, rules, scene.viewpoint == _FAR)
    perspective(scene, eye, math.radians(52), 0.5 * rules.bird_radius)
    light(scene, (0.45, 0.8, -0.4), 0x8F856B, 0xA3ADBD, 0x858F73)
    sky(scene, 0x4A9CF0, 0xD5EEFB)
    fog(scene, rules.diameter, 14.0 * rules.diameter)
    _draw_surroundings(scene, rules.diameter / 2)

    sight = eye[0], vector(state.birds[0].position)
    shadows(scene, _SHADOW_HEIGHT)
    _draw_scenery(scene, state, sight)
    for plant in range(rules.plants):
        _draw_plant(scene, state, rules, plant, sight)
    for player in range(len(state.outcomes)):
        _draw_bird(scene, state, rules, player)
    if scene.senses:
        _draw_senses(scene, state, world)
    draw_hud(scene, state, rules)


def _behind(state: Record, rules: Record) -> Pose:
    """It looks along the beak from over the bird's head, so that what is ahead on screen is ahead of the bird."""
    bird, reach = state.birds[0], 1.0 * rules.bird_radius
    tip, way = beak_tip(bird, rules), facing(1.0 * bird.yaw, 0.7 * bird.pitch)
    x, y, z = moved(moved(tip, way, -8.5 * reach), Y, 2.6 * reach)
    eye = x, max(y, reach), z
    return aimed(eye, minus(moved(tip, way, 10.0 * reach), eye))


def _draw_senses(scene: Scene, state: Record, world: World) -> None:
    """The way to the first bird's flower and, in Unity's layout, a lone bird's rays."""
    bird, rays, thickness = state.birds[0], state.rays[0], 0.02 * world.rules.bird_radius
    shadows(scene, NO_SHADOWS)
    for ray in range(-1, RAYS if world.levels and len(state.outcomes) == 1 else 0):
        start, end, colour = beak_tip(bird, world.rules), vector(state.flowers[bird.target].centre), _WAY
        if ray >= 0:
            start, reach = vector(bird.position), min(rays.other[ray], rays.boundary[ray], 1.0 * world.rules.ray_length)
            end, colour = moved(start, (rays.x[ray], rays.y[ray], rays.z[ray]), reach), _RAY
        rod(scene, start, end, thickness, colour, _STALK)


def _beside(state: Record, rules: Record, is_far: bool) -> Pose:
    """It swings to the side near a flower, where the bird would hide its own beak."""
    bird, nearest = state.birds[0], math.inf
    tip, reach = beak_tip(bird, rules), 1.0 * rules.bird_radius
    for flower in range(FLOWERS_ON_A_PLANT * rules.plants):  # empty ones too, so that it never jumps
        nearest = min(nearest, length(minus(vector(state.flowers[flower].centre), tip)))
    closeness = 1.0 / (1.0 + (nearest / 0.2) ** 2)
    way = facing(bird.yaw - 0.35 - 0.75 * closeness, 0.1 * bird.pitch - 0.09 * max(tip[1] - 1.0, 1.0))
    x, y, z = moved(tip, way, (2.4 * closeness - 8.0) * reach * (4.0 if is_far else 1.0))
    eye = x, max(y, reach), z
    return aimed(eye, minus(moved(tip, Y, (1.0 - 0.9 * closeness) * reach), eye))


def _is_in_the_way(sight: _Sight, centre: Vector, radius: float) -> bool:
    """Whether a ball touches the line from the camera to just short of the bird."""
    way, offset = minus(sight[1], sight[0]), minus(centre, sight[0])
    return length(moved(offset, way, -min(max(dot(offset, way) / dot(way, way), 0.0), 0.65))) < radius


def _sized(pose: Pose, size: float) -> Pose:
    return stretched(pose, size, size, size)


def _draw_surroundings(scene: Scene, radius: float) -> None:
    for mesh, texture, tile in _LAND:
        solid(scene, mesh, stretched(posed(ZERO), radius, 1.0, radius), WHITE, texture, tile)
    for index in range(_CLOUDS):
        angle, height = GOLDEN_ANGLE * index, 0.9 + index * 0.618 % 1.0 * 2.6
        place = moved((0.0, height * radius, 0.0), facing(angle, 0.0), 10.0 * radius)
        solid(scene, _CLOUD, _sized(posed(place, angle + index % 2 * math.pi), (0.4 + 0.1 * (index % 4)) * radius))
    for index in range(_TUFTS):
        way = facing(GOLDEN_ANGLE * index + math.sin(7.0 * index), 0.0)
        place = moved(ZERO, way, radius * math.sqrt(index / _TUFTS))
        if apparent_size(scene, place, 0.2) > 0.055:
            solid(scene, _TUFT, _sized(posed(place, 1.0 * index), 0.7 + 0.2 * (index % 4)))


def _draw_scenery(scene: Scene, state: Record, sight: _Sight) -> None:
    for index in range(BALLS):
        centre, radius = vector(state.balls[index].centre), 1.0 * state.balls[index].radius
        mesh = _CROWN if index == CROWN else _ROCK if index < FIRST_BUSH else _BUSH
        colour = _SEE_THROUGH if _is_in_the_way(sight, centre, radius) else WHITE
        solid(scene, mesh, _sized(posed(centre, 1.0 * index), radius), colour)
    x, y, z = vector(state.balls[CROWN].centre)
    colour = _SEE_THROUGH if _is_in_the_way(sight, (x, sight[1][1], z), TRUNK_RADIUS + 0.02) else WHITE
    rod(scene, (x, 0.0, z), (x, y, z), TRUNK_RADIUS, colour, _TRUNK)


def _draw_plant(scene: Scene, state: Record, rules: Record, index: int, sight: _Sight) -> None:
    foot, stem = vector(state.plants[index].foot), vector(state.plants[index].stem)
    first = FLOWERS_ON_A_PLANT * index
    ahead = unit(flattened(vector(state.flowers[first].axis), stem))
    level = min(dot(minus(moved(sight[0], minus(sight[1], sight[0]), 0.5), foot), stem), STEM_HEIGHT)
    reach = 0.035 if level > 1.45 else 0.3  # lower down there are leaves
    colour = _SEE_THROUGH if _is_in_the_way(sight, moved(foot, stem, level), reach) else WHITE
    is_close = length(minus(foot, sight[0])) < 3.5
    solid(scene, _PLANTS[int(is_close)], (foot, cross(stem, ahead), stem, ahead), colour)
    for flower in range(first, first + FLOWERS_ON_A_PLANT):
        _draw_flower(scene, state.flowers[flower], rules, foot, stem, sight)


def _draw_flower(scene: Scene, flower: Record, rules: Record, foot: Vector, stem: Vector, sight: _Sight) -> None:
    centre, axis, radius = petals_of(flower, rules), vector(flower.axis), 1.0 * rules.petal_radius
    pose, size = _sized(aimed(centre, axis), radius), apparent_size(scene, centre, 4 * radius) / 4
    opacity, detail = 0.2 if _is_in_the_way(sight, centre, 1.4 * radius) else 1.0, int(size > 0.04)
    solid(scene, _PETALS[detail], pose, faded(FULL if flower.nectar > 0.0 else EMPTY, opacity))
    if size > 0.008:
        shadows(scene, NO_SHADOWS)  # too small to be missed
        neck = moved(centre, axis, -CALYX * radius)
        joint = moved(foot, stem, dot(minus(centre, foot), stem) - 0.13)
        rod(scene, joint, neck, 0.0025, faded(STEM_GREEN, opacity), _STALK)
        solid(scene, _CALYX, pose, faded(WHITE, opacity))
        if flower.nectar > 0.0:  # the drop shrinks into the flower as it is drunk
            share = 0.45 + 0.35 * flower.nectar / rules.flower_nectar
            drop = aimed(moved(centre, axis, share * rules.petal_setback), axis)
            solid(scene, _NECTAR[detail], _sized(drop, share * rules.nectar_radius), faded(WHITE, opacity))
        shadows(scene, _SHADOW_HEIGHT)


def _draw_bird(scene: Scene, state: Record, rules: Record, player: int) -> None:
    """The head points where the rules say. The body hangs from it, leaning into its flight and its turns."""
    bird, size = state.birds[player], 1.0 * rules.bird_radius
    yaw, pitch, forward = 1.0 * bird.yaw, 1.0 * bird.pitch, vector(bird.forward)
    neck = moved(beak_tip(bird, rules), forward, -BEAK_TIP * size)
    lean = 0.4 * math.tanh(dot(vector(bird.velocity), facing(yaw, 0.0)))
    body = _sized(posed(neck, yaw, lean - 0.75 - 0.45 * pitch, -0.35 * bird.yawing), size)
    # Far slower than life, or every picture would catch the same stroke. Between steps it fits in a beat more.
    beat = 2.4 * state.steps + (2.4 + math.tau) * scene.phase + player
    solid(scene, HEADS[player], _sized(posed(neck, yaw, -pitch, 0.0), size), WHITE)
    solid(scene, _BODIES[player], body, WHITE)
    solid(scene, _TAILS[player], within(body, posed(RUMP, 0.0, 0.2 + 0.12 * math.sin(beat), 0.0)), WHITE)
    for side in (-1.0, 1.0):
        for blur in range(3):
            stroke = 0.8 + 0.35 * math.sin(beat) - 0.4 * blur
            wing = within(stretched(body, side, 1.0, 1.0), posed(SHOULDER, 0.15, -0.1, stroke))
            solid(scene, _WINGS[player], wing, faded(WHITE, (1.0, 0.4, 0.2)[blur]))
    distance = length(minus(neck, vector(state.birds[0].position)))
    if distance > 1.0:  # a rival that far off is a speck
        point = moved(neck, Y, 0.04 + 0.015 * distance)
        rod(scene, moved(point, Y, 0.035 * distance), point, 0.013 * distance, BIRD_COLOURS[player], _MARKER)

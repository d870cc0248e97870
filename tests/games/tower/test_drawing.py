import math
from functools import cache

import numpy as np
import pytest

from playfield.games.tower import drawing, layout
from playfield.games.tower.camera import eye_of, spectator_of
from playfield.games.tower.floors import build_floor
from playfield.games.tower.game import Tower
from playfield.games.tower.layout import ENTRANCE, EXIT, LOCKED, NONE, PLAIN, PUZZLE
from playfield.kit import depth
from playfield.kit.compiling import compiled
from playfield.kit.faces import SKY
from playfield.kit.font import default_font
from playfield.kit.scene import clear, new_scene

# What counts as each colour: the least and the greatest red, green and blue.
GREEN, RED = ((0, 140, 0), (80, 255, 110)), ((160, 0, 0), (255, 55, 60))
YELLOW, GOLD = ((170, 185, 0), (255, 255, 70)), ((190, 125, 0), (255, 175, 45))
PURPLE, BLUE = ((110, 0, 170), (200, 110, 255)), ((0, 90, 180), (120, 230, 255))
BLACK = ((0, 0, 0), (22, 22, 22))
DOORS = {PLAIN: GREEN, LOCKED: RED, PUZZLE: PURPLE, EXIT: YELLOW}
THEMES = ("ancient", "moorish", "industrial", "modern", "future")


@cache
def world_of(**parameters):
    return Tower(Tower.Parameters(**parameters)).build_world()


@cache
def painter(width):
    scene = new_scene(drawing.MAX_SHAPES)
    return scene, depth.new_canvas(scene, packed_art(), width, 1, default_font())


packed_art, machine_code = cache(drawing.ART.pack), cache(compiled)


def frame(state, size=48, for_people=False, **parameters):
    scene, canvas = painter(size)
    pixels = np.zeros((size, size, 3), np.uint8)
    clear(scene, size, size)
    if for_people:
        machine_code(drawing.draw)(state, world_of(**parameters), scene)
    else:
        machine_code(drawing.look)(state, world_of(**parameters), 0, scene)
    machine_code(depth.rasterise)(scene, canvas, pixels)
    return pixels.astype(int)


def count(pixels, colour):
    return ((pixels >= colour[0]) & (pixels <= colour[1])).all(axis=2).sum()


def changed(before, after):
    return np.argwhere((before != after).any(axis=2))


def put(record, **values):
    for name, value in values.items():
        record[name] = value


def blank_state():
    return np.zeros(1, Tower(Tower.Parameters()).state_dtype()).view(np.recarray)[0]


def two_rooms(kind=PLAIN, **values):
    """The largest rooms, with a door in the middle of the first one's north wall, and the climber facing it."""
    state = blank_state()
    put(state, **{"cells": 5, "room_count": 2, "x": 12.5, "z": 6.0, "grounded": 1, "time_left": 600} | values)
    put(state["rooms"][0], doors=(1, NONE, NONE, NONE))
    put(state["rooms"][1], z=26.0, doors=(NONE, NONE, 1, NONE))
    put(state["doors"][1], x=12.5, z=25.5, kind=kind, before=0, after=1)
    return state


def pixel_of(point, state, size, **parameters):
    """As a row and a column, by the camera's geometry alone."""
    world = world_of(**parameters)
    origin, *axes = eye_of(state, world)
    right, up, ahead = np.array(axes) @ np.subtract(point, origin)
    focal = size / 2 / math.tan(math.radians(world.rules.field_of_view) / 2)
    return np.array([size / 2 - focal * up / ahead, size / 2 + focal * right / ahead]) - 0.5


@pytest.mark.parametrize("parameters", [{}, {"view": "first"}, {"field_of_view": 100}])
@pytest.mark.parametrize(("thing", "height"), [("key", 1.2), ("orb", 3.2), ("enemy", 0.9), ("spinner", 0.7)])
def test_things_appear_where_the_camera_says(thing, height, parameters):
    state = two_rooms(yaw=0.2)
    empty, record = frame(state, 168, **parameters), state["rooms"][0][thing]
    put(record, x=18.0, z=16.0, present=1, **{name: height for name in ("y", "reach") if name in record.dtype.names})
    middle = changed(empty, frame(state, 168, **parameters)).mean(axis=0)
    np.testing.assert_allclose(middle, pixel_of((18.0, height, 16.0), state, 168, **parameters), atol=3)


def test_the_bar_lies_along_its_angle():
    state = two_rooms()
    put(state["rooms"][0]["spinner"], x=12.5, z=13.0, reach=3.2, angle=0.8, present=1)
    hazard = changed(frame(two_rooms(), 168), frame(state, 168))
    tip = pixel_of((12.5 + 3 * math.sin(0.8), layout.SPINNER_HEIGHT, 13.0 + 3 * math.cos(0.8)), state, 168)
    assert np.abs(hazard - tip).max(axis=1).min() < 1


@pytest.mark.parametrize("theme", THEMES)
@pytest.mark.parametrize("kind", [ENTRANCE, *DOORS])
def test_a_door_shows_its_own_colour_and_no_other_from_across_a_room(kind, theme):
    pixels = frame(two_rooms(kind, z=1.0), theme=theme)
    for other, colour in DOORS.items():
        assert count(pixels, colour) >= 25 if other == kind else count(pixels, colour) == 0


def test_a_door_is_dull_once_passed_and_from_behind():
    onward, back = two_rooms(), two_rooms(room=1, z=45.0, yaw=math.pi)
    assert count(frame(back), GREEN) == 0
    put(onward["doors"][1], opening=1.0)
    assert count(frame(onward), GREEN) > 12
    put(onward["doors"][1], passed=1)
    assert count(frame(onward), GREEN) == 0


def test_an_opening_door_uncovers_the_next_room():
    state, seen = two_rooms(z=22.0), []
    put(state["rooms"][1]["puzzle"], block_x=12.5, block_z=32.0, present=1)
    for opening in (0.0, 0.5, 1.0):
        put(state["doors"][1], opening=opening)
        seen.append(count(frame(state, 84), PURPLE))
    assert 0 == seen[0] < seen[1] < seen[2]


@pytest.mark.parametrize(("thing", "colour", "least"), [("key", GOLD, 3), ("orb", BLUE, 1)])
def test_prizes_show_from_the_far_corner_all_through_their_turn(thing, colour, least):
    state = two_rooms(x=2.5, z=2.5, yaw=0.8)
    assert count(frame(state), colour) == 0
    put(state["rooms"][0][thing], x=22.5, y=1.2, z=22.5, present=1)
    for steps in range(30):
        put(state, steps=steps, yaw=0.6 + 0.013 * steps)
        assert count(frame(state), colour) >= least
        assert count(frame(state), YELLOW) == 0


@pytest.mark.parametrize("theme", THEMES)
def test_blocks_are_bright_and_pits_black(theme):
    state = two_rooms(z=8.0)
    level = frame(state, 84, theme=theme)
    state["rooms"][0]["heights"][2, 2] = layout.LOW
    top = tuple(pixel_of((12.5, layout.LOW, 13.5), state, 84).round().astype(int))
    assert frame(state, 84, theme=theme)[top].mean() > level[top].mean() + 30
    state["rooms"][0]["heights"][2, 2] = layout.PIT
    assert count(frame(state, 84, theme=theme), BLACK) > count(level, BLACK) + 30


def test_themes_change_at_their_floors_unless_one_is_chosen():
    looks = [frame(two_rooms(), theme=theme) for theme in THEMES]
    assert min(np.abs(one - other).mean() for index, one in enumerate(looks) for other in looks[:index]) > 10
    for theme, floors in enumerate([(0, 9), (10, 19), (20, 39), (40, 69), (70, 100)]):
        for floor in floors:
            np.testing.assert_array_equal(frame(two_rooms(floor=floor)), looks[theme])
            np.testing.assert_array_equal(frame(two_rooms(floor=floor), theme="moorish"), looks[1])


@pytest.mark.parametrize("theme", THEMES)
def test_lighting_varies_and_is_never_dark(theme):
    looks = np.random.default_rng(0).integers(2**64, size=30, dtype=np.uint64)
    brightness = [frame(two_rooms(look=look), theme=theme).mean() for look in looks]
    assert 55 < min(brightness) < max(brightness) - 10


def test_only_the_third_person_has_a_body():
    for view, has_legs in (("third", True), ("first", False)):
        still, striding = frame(two_rooms(), 168, view=view), frame(two_rooms(stride=0.9), 168, view=view)
        assert (len(changed(still, striding)) > 0) == has_legs


@pytest.mark.parametrize("support", ["ground", "block", "platform"])
def test_the_shadow_falls_on_what_is_beneath(support):
    height = 0.0 if support == "ground" else layout.LOW
    state = two_rooms(z=12.5, y=height + 1.5, grounded=0)
    state["rooms"][0]["heights"][2, 2] = height * (support == "block")
    put(state["rooms"][0]["platform"], x=12.5, y=height, z=12.5, present=support == "platform")
    row, column = pixel_of((12.5, height, 12.5), state, 168).round().astype(int)
    pixels = frame(state, 168)
    assert pixels[row, column].max() < 50 < pixels[row, column + 20].max()


def test_the_spectator_follows_through_a_door_but_not_through_a_wall():
    state = two_rooms(room=1, z=28.0)
    put(state["doors"][1], opening=1.0)
    eye, room = spectator_of(state, first_person=False)
    assert room == 0
    assert eye[0][2] < 25.0
    put(state, x=17.0)
    assert spectator_of(state, first_person=False) == (eye_of(state, world_of()), 1)


@pytest.mark.parametrize("change", [{"floor": 7}, {"keys": 1}, {"time_left": 100}, {"fate": layout.FELL}])
def test_only_people_get_a_hud(change):
    assert len(changed(frame(two_rooms(), 168, True), frame(two_rooms(**change), 168, True))) > 5
    np.testing.assert_array_equal(frame(two_rooms(), 168), frame(two_rooms(**change), 168))


@pytest.mark.parametrize("view", ["third", "first"])
@pytest.mark.parametrize("for_people", [False, True])
def test_floors_are_drawn_without_holes_and_left_unchanged(view, for_people):
    random, state = np.random.default_rng(0), blank_state()
    for sample in range(400):
        put(state, level=sample, floor=sample % layout.MOST_FLOORS)
        machine_code(build_floor)(state)
        state["doors"]["opening"][1:] = random.choice([0.0, 0.67, 1.0], layout.MOST_ROOMS)
        door = state["doors"][random.integers(1, state.room_count + 1)]
        (x, z), back = layout.SIDES[door["side"]], random.uniform(0.0, 5.0)
        put(door, opening=1.0)
        put(state, room=door["before"], x=door["x"] - x * back, z=door["z"] - z * back, y=random.uniform(0, 3))
        put(state, yaw=door["side"] * math.pi / 2 + random.normal(0, 1.5))
        size, before = (8, 47, 85, 131)[sample % 4], state.tobytes()
        frame(state, size, for_people, view=view, field_of_view=(70, 140, 20)[sample % 3])
        assert (painter(size)[1].keys[:size] != SKY).all(), sample
        assert state.tobytes() == before

from functools import cache

import numpy as np
import pytest
from climbing import climbing, on_floor, start

from playfield.games.tower import layout
from playfield.games.tower.layout import CELL, GROUND, HIGH, LOCKED, LOW, NONE, PIT, SIDES, WALL
from playfield.kit.geometry import offset_from_segment

HEIGHTS = [0, 1, 2, 3, 5, 6, 7, 10, 12, 15, 20, 30, 60, 99]
FEATURES = {
    "raised blocks": (3, lambda states: (states["rooms"]["heights"] == LOW).any(axis=(2, 3))),
    "orbs": (3, lambda states: states["rooms"]["orb"]["present"]),
    "keys": (5, lambda states: states["rooms"]["key"]["present"]),
    "locks": (5, lambda states: states["doors"]["kind"] == LOCKED),
    "platforms": (7, lambda states: states["rooms"]["platform"]["present"]),
    "puzzles": (10, lambda states: states["rooms"]["puzzle"]["present"]),
    "pits": (15, lambda states: (states["rooms"]["heights"] == PIT).any(axis=(2, 3))),
    "spinners": (15, lambda states: states["rooms"]["spinner"]["present"]),
    "side rooms": (20, lambda states: (states["room_count"] > states["main_rooms"])[:, None]),
    "enemies": (30, lambda states: states["rooms"]["enemy"]["present"]),
    "second keys": (30, lambda states: states["rooms"]["key"]["present"].cumsum(axis=1) == 2),
}


@cache
def floors(number):
    return on_floor(number, 100).buffers.states


def plan_of(state):
    return state["rooms"].tobytes(), state["doors"].tobytes(), state[["look", "cells", "x", "z", "yaw"]].item()


def way_on(state, index):
    return state["doors"][index + 1 if index + 1 < state["main_rooms"] else state["room_count"]]


@pytest.mark.parametrize("feature", FEATURES)
def test_a_feature_is_certain_on_its_first_floor_absent_below_and_recurs_above(feature):
    first, found = FEATURES[feature]
    assert found(floors(first)).any(axis=1).all()
    assert not any(found(floors(number)).any() for number in range(first))
    assert found(floors(first + 8)).any(axis=1).mean() > 0.25


def test_floors_grow_with_height():
    assert [set(floors(number)["room_count"]) for number in (0, 1, 2, 6, 14)] == [{1}, {2}, {3}, {3}, {3, 4}]
    assert [set(floors(number)["cells"]) for number in (4, 14, 15)] == [{3}, {3, 4}, {4, 5}]
    assert floors(99)["room_count"].max() == layout.MOST_ROOMS


def test_a_floor_depends_on_its_tower_and_number_alone():
    def plan(level, floor, seed=0):
        return plan_of(start(seed=seed, first_level=level, starting_floor=floor).buffers.states[0])

    assert plan(7, 31, seed=1) == plan(7, 31, seed=2)
    assert len({plan(level, floor) for level in (7, 8, 9) for floor in (31, 32, 33)}) == 9
    batch = start(first_level=7, starting_floor=30)
    while batch.buffers.states["floor"][0] == 30:
        batch.buffers.actions[:] = climbing(batch)
        assert not batch.step()
    assert plan_of(batch.buffers.states[0]) == plan(7, 31)


@pytest.mark.parametrize("number", HEIGHTS)
def test_rooms_lie_apart_and_doors_join_their_ground(number):
    for state in floors(number)[:30]:
        rooms, side = state["rooms"][: state["room_count"]], state["cells"] * CELL
        assert len({(round(room["x"]), round(room["z"])) for room in rooms}) == len(rooms)
        for index, door in enumerate(state["doors"][: len(rooms) + 1]):
            for expected, way in (door["before"], -1), (door["after"], 1):
                x, z = np.array([door["x"], door["z"]]) + np.multiply(SIDES[door["side"]], way * (CELL + WALL) / 2)
                east, north = x - rooms["x"], z - rooms["z"]
                holders = np.flatnonzero((east > 0) & (east < side) & (north > 0) & (north < side))
                assert list(holders) == ([] if expected == NONE else [expected])
                if expected != NONE:
                    column, row = east[expected] / CELL, north[expected] / CELL
                    assert (column % 1, row % 1) == (0.5, 0.5)
                    assert rooms[expected]["heights"][int(column), int(row)] == GROUND
                    assert rooms[expected]["doors"][(door["side"] + way + 1) % 4] == index


def test_the_way_on_is_as_often_left_or_right_as_ahead():
    sides = floors(2)["doors"]["side"][:, :4]
    shares = np.bincount((np.diff(sides) % 4).ravel(), minlength=4) / 300
    assert shares == pytest.approx([1 / 3, 1 / 3, 0, 1 / 3], abs=0.1)


@pytest.mark.parametrize("number", [5, 6, 7, 12, 19])
def test_a_key_lies_off_the_shortest_route_in_its_locks_room_or_the_one_before(number):
    rooms_back = []
    for state in floors(number):
        (index,), (lock,) = (
            np.flatnonzero(state["rooms"]["key"]["present"]),
            np.flatnonzero(state["doors"]["kind"] == LOCKED),
        )
        key, way_in, way_out = state["rooms"][index]["key"], state["doors"][index], way_on(state, index)
        offset = offset_from_segment(key["x"], key["z"], way_in["x"], way_in["z"], way_out["x"], way_out["z"])
        assert np.hypot(*offset) >= 4
        rooms_back.append(state["doors"][lock]["before"] - index)
    assert set(rooms_back) == {0, 1}
    assert np.mean(rooms_back) == pytest.approx(0.5, abs=0.15)


def test_keys_are_set_higher_from_floor_6():
    def under_keys(number):
        keys = floors(number)["rooms"]["key"]
        return set((keys["y"][keys["present"] == 1] - 1.2).round(3))

    assert under_keys(5) == {GROUND, LOW}
    assert under_keys(6) == {GROUND, LOW, HIGH}


def test_every_lock_has_a_key_before_it():
    for state in np.concatenate([floors(30), floors(99)]):
        holders = np.flatnonzero(state["rooms"]["key"]["present"])
        junctions = sorted(room if room < state["main_rooms"] else state["doors"][room]["before"] for room in holders)
        locks = state["doors"]["before"][state["doors"]["kind"] == LOCKED]
        assert len(locks) == len(junctions) == 2
        assert (junctions <= locks).all()


def test_about_every_second_or_third_room_has_an_orb():
    states = np.concatenate([floors(number) for number in range(3, 20)])
    assert 1 / 3 < states["rooms"]["orb"]["present"].sum() / states["room_count"].sum() < 1 / 2

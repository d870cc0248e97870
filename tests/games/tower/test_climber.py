import numpy as np
import pytest
from climbing import cleared, climbing, finish, on_floor, start

from playfield.games.tower import layout


def without_keys(batch):
    batch.buffers.states["keys"] = 0
    return climbing(batch)


def without_jumps(batch):
    return climbing(batch) * (1, 1, 1, 0)


def without_pushing(batch):
    puzzles = batch.buffers.states["rooms"]["puzzle"]
    puzzles["block_x"], puzzles["block_z"] = puzzles["home_x"], puzzles["home_z"]
    return climbing(batch)


def without_platforms(batch):
    batch.buffers.states["rooms"]["platform"]["present"] = 0
    return climbing(batch)


def test_it_clears_a_thousand_floors_of_all_heights_within_the_starting_clock():
    for floor in range(layout.MOST_FLOORS):
        finals = finish(on_floor(floor, 10, first_level=10 * floor), climbing)
        assert cleared(finals).all(), f"floor {floor} of towers {finals['level'][~cleared(finals)]}"


def test_it_climbs_whole_towers_on_one_clock():
    assert finish(start(4), climbing)["floor"].mean() > 90


def test_it_plays_the_same_with_flat_actions():
    branched, flat = (finish(on_floor(30, 10, flat_actions=flat), climbing) for flat in (False, True))
    assert cleared(flat).all()
    assert (branched["steps"] == flat["steps"]).all()


@pytest.mark.parametrize(("floor", "player"), [(3, without_jumps), (5, without_keys), (10, without_pushing)])
def test_denied_a_skill_it_fails_the_floor_that_introduces_it_and_not_the_one_below(floor, player):
    assert not cleared(finish(on_floor(floor, 50), player)).any()
    assert cleared(finish(on_floor(floor - 1, 50), player)).all()


def test_a_key_by_a_lift_is_out_of_reach_without_it():
    batch = on_floor(7, 50)
    has_lift = ((batch.buffers.states["rooms"]["key"]["y"] > layout.HIGH).any(axis=1)).copy()
    assert has_lift.any()
    assert not cleared(finish(batch, without_platforms))[has_lift].any()


def test_it_recovers_a_block_from_anywhere():
    batch, random = on_floor(12, 200, starting_time=900), np.random.default_rng(0)
    states = batch.buffers.states
    rooms, puzzles, sides = states["rooms"], states["rooms"]["puzzle"], states["cells"][:, None] * layout.CELL
    x, z = (rooms[axis] + np.clip(random.uniform(0, sides, rooms.shape), 1.8, sides - 1.8) for axis in "xz")
    is_possible = np.hypot(x - states["x"][:, None], z - states["z"][:, None]) > 3.5
    for part, reach in ("pad", 2.8), ("plate", 1.2):
        is_possible &= np.maximum(abs(x - puzzles[f"{part}_x"]), abs(z - puzzles[f"{part}_z"])) > reach
    is_possible[:, 1:] &= np.hypot(x - states["doors"]["x"][:, :-1], z - states["doors"]["z"][:, :-1])[:, 1:] > 5
    puzzles["block_x"][is_possible], puzzles["block_z"][is_possible] = x[is_possible], z[is_possible]
    assert (is_possible & (puzzles["present"] == 1)).sum() > 30
    assert cleared(finish(batch, climbing)).all()

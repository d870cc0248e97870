import numpy as np
import pytest
from climbing import FORWARD, act, cleared, climbing, finish, flailing, on_floor, put, staged, start, teaching

from playfield.games.tower import layout

LOOK_ROUND = (0, 0, 2, 0)


def taught(batch):
    return tuple(teaching(batch)[0, 0])


@pytest.mark.parametrize("frame_skip", [1, 2, 3])
def test_it_climbs_far_at_each_frame_skip(frame_skip):
    assert finish(start(20, frame_skip=frame_skip, floors=35), teaching)["floor"].mean() > 33


@pytest.mark.parametrize("view", ["third", "first"])
@pytest.mark.parametrize("floor", [6, 7, 12, 22])
def test_it_finishes_from_wherever_a_pupil_leads_it(floor, view):
    pupil = flailing(floor, forward=0.7)

    def taking_turns(batch):
        steps, lesson = batch.buffers.states["steps"].max(), teaching(batch)
        return pupil(batch) if steps < 500 and steps % 200 < 100 else lesson

    finals = finish(on_floor(floor, 50, frame_skip=2, view=view, starting_time=2000), taking_turns)
    assert not (finals["fate"] == layout.OUT_OF_TIME).any()
    assert cleared(finals).mean() > 0.3  # the pupil blunders into hazards


def test_it_only_faces_its_way_walks_and_jumps_below_the_hazards():
    lessons = set()

    def recorded(batch):
        actions = teaching(batch)
        lessons.update(map(tuple, actions[0, :, :2]))
        return actions

    finish(start(10, frame_skip=2, floors=15), recorded)
    assert lessons == {(0, 0), (1, 0)}


def test_an_unseen_key_makes_no_difference_and_a_seen_one_does():
    def lessons(x, z):
        batch, _, room = staged(z=8)
        put(room["key"], x=x, y=1.2, z=z)
        return taught(batch), tuple(climbing(batch)[0, 0])

    (left, knowing_left), (right, knowing_right) = lessons(1, 2), lessons(14, 2)
    assert left == right == FORWARD
    assert knowing_left != knowing_right
    assert (lessons(4, 13)[0][2], lessons(11, 13)[0][2]) == (1, 2)


@pytest.mark.parametrize(("side", "x", "z"), [(1, 15.5, 2.5), (2, 2.5, -0.5), (2, 12.5, -0.5), (3, -0.5, 2.5)])
def test_wherever_an_unseen_door_is_it_looks_round_the_same_way(side, x, z):
    batch, state, room = staged(z=8)
    room["doors"] = np.roll(room["doors"], side)
    state["doors"][1]["x"], state["doors"][1]["z"], state["doors"][1]["side"] = x, z, side
    assert taught(batch) == LOOK_ROUND


@pytest.mark.parametrize("view", ["third", "first"])
@pytest.mark.parametrize(("height", "is_seen"), [(layout.GROUND, 1), (layout.HIGH, 0)])
def test_a_high_block_hides_a_key(view, height, is_seen):
    batch, _, room = staged(view=view)
    room["heights"][1, 1] = height
    put(room["key"], x=7.5, y=1.2, z=12.5)
    teaching(batch)
    assert room["notes"]["key"] == is_seen


@pytest.mark.parametrize(("item", "turn"), [("key", 1), ("orb", 0)])
def test_it_remembers_a_key_but_soon_forgets_an_orb(item, turn):
    batch, state, room = staged(z=8, yaw=-110)
    put(room[item], x=1, y=1.2, z=2)
    teaching(batch)
    state["yaw"] = 0
    act(batch, (0, 0, 0, 0), 30)
    assert taught(batch)[2] == turn


def test_it_goes_back_for_a_key_that_it_missed():
    batch, went_back = on_floor(5, 100), np.zeros(100, bool)

    def watched(batch):
        states = batch.buffers.states
        went_back[(states["room"] == 0) & (states["doors"]["passed"][:, 1] == 1)] = True
        return teaching(batch)

    assert cleared(finish(batch, watched)).all()
    assert 5 < went_back.sum() < 50


def test_its_notes_change_nothing_for_the_rules_or_the_climber():
    plain, noted = (finish(on_floor(30, 10), player) for player in (climbing, lambda b: (teaching(b), climbing(b))[1]))
    assert noted["rooms"]["notes"]["visited"].any()
    noted["rooms"]["notes"], noted["searches"] = plain["rooms"]["notes"], plain["searches"]
    assert (plain == noted).all()

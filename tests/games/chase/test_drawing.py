import numpy as np
import pytest

from playfield.games.chase.drawing import NIGHT
from playfield.games.chase.game import Chase
from playfield.games.chase.models import ATTACKER_COLOUR, DEFENDER_COLOUR, GOAL_COLOUR
from playfield.kit.batch import GameBatch


def chase(**parameters):
    batch = GameBatch(Chase(Chase.Parameters(**parameters)), 1)
    batch.reset(0)
    return batch


def place(batch, index, x, z, heading_x):
    piece = batch.buffers.states["pieces"][0, index]
    piece["x"] = piece["seen_x"] = x
    piece["z"] = piece["seen_z"] = z
    piece["heading_x"], piece["heading_z"] = heading_x, 0


def centre_of(batch, colour):
    """The (column, row) of a mark on the floor, which glows in exactly its colour."""
    rows, columns = np.nonzero(batch.picture(0)[70:] @ (65536, 256, 1) == colour)
    return np.array([columns.mean(), rows.mean() + 70])


def test_drawing_repeats_and_leaves_the_game_alone():
    batch = chase(sight=True)
    states, first = batch.buffers.states.tobytes(), batch.picture(0)
    assert batch.picture(0, 1, 1).shape == (1, 1, 3)
    np.testing.assert_array_equal(batch.picture(0), first)
    assert batch.buffers.states.tobytes() == states


def test_the_pieces_show_where_they_are_and_where_they_head():
    batch = chase()
    for index, (x, z) in enumerate([(-15, 0), (15, 0), (0, 12)]):
        place(batch, index, x, z, heading_x=1)
    attacker, defender, goal = (centre_of(batch, colour) for colour in (ATTACKER_COLOUR, DEFENDER_COLOUR, GOAL_COLOUR))
    assert attacker[0] < 300 < goal[0] < 660 < defender[0]
    assert goal[1] < attacker[1] - 100
    place(batch, 0, -15, 0, heading_x=-1)
    assert centre_of(batch, ATTACKER_COLOUR)[0] < attacker[0] - 10


@pytest.mark.parametrize("size", [(480, 270), (200, 200), (180, 320), (640, 120)])
@pytest.mark.parametrize("arena", [{}, {"width": 400}, {"depth": 400}])
def test_the_whole_arena_is_in_view_and_fills_the_picture_one_way(arena, size):
    pixels = chase(**arena).picture(0, *size)[round(0.1 * min(size)) :]
    shown = pixels @ (65536, 256, 1) != NIGHT
    assert not shown[[0, -1]].any()
    assert not shown[:, [0, -1]].any()
    assert max(shown.any(axis=0).mean(), shown.any(axis=1).mean()) > 0.9


def test_the_losers_name_fades():
    batch = chase()
    assert {ATTACKER_COLOUR, DEFENDER_COLOUR} <= set(batch.picture(0)[20] @ (65536, 256, 1))
    batch.buffers.states["won"][0] = (0, 1)
    assert {ATTACKER_COLOUR, DEFENDER_COLOUR} & set(batch.picture(0)[20] @ (65536, 256, 1)) == {DEFENDER_COLOUR}

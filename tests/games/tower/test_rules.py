import itertools

import numpy as np
import pytest
from climbing import FORWARD, JUMP, LEAP, STAND, act, finish, flailing, on_floor, put, rooms_of, staged, start

from playfield.games.tower import layout, rules
from playfield.games.tower.layout import BODY_RADIUS, CELL, HIGH, LOW, PIT
from playfield.kit.game import ENDED, PLAYING

DIAGONAL = 0.6 / 2**0.5


def two_rooms(kind, **parameters):
    """The climber faces a door of this kind, 6.5 short of its middle."""
    batch = on_floor(1, **parameters)
    state = batch.buffers.states[0]
    door = state["doors"][1]
    door["kind"] = kind
    state["x"], state["z"] = np.array([door["x"], door["z"]]) - 6.5 * np.array(layout.SIDES[door["side"]])
    state["yaw"] = door["side"] * np.pi / 2
    return batch, state, door


def with_puzzle(**places):
    batch, state, room = staged(**places)
    put(room["puzzle"], block_x=7.5, block_z=7.5, home_x=7.5, home_z=7.5, plate_x=12.5, plate_z=7.5)
    put(room["puzzle"], pad_x=1.5, pad_z=1.5)
    return batch, state, room["puzzle"]


@pytest.mark.parametrize(
    ("action", "expected"),
    [
        (FORWARD, (0.6, 0, 90)),
        ((2, 0, 0, 0), (-0.6, 0, 90)),
        ((0, 1, 0, 0), (0, 0.6, 90)),
        ((1, 2, 0, 0), (DIAGONAL, -DIAGONAL, 90)),
        ((0, 0, 1, 0), (0, 0, 72)),
        ((0, 0, 2, 0), (0, 0, 108)),
    ],
)
def test_a_step_moves_and_turns_by_the_figures(action, expected):
    batch, state, _ = staged(7, 7, yaw=90)
    act(batch, action)
    assert (state["x"] - 7, state["z"] - 7, np.degrees(state["yaw"])) == pytest.approx(expected, abs=1e-5)


def test_a_flat_action_is_the_branches_in_c_order():
    branched, flat = start(54), start(54, flat_actions=True)
    branched.buffers.actions[0] = list(itertools.product(*map(range, rules.BRANCHES)))
    flat.buffers.actions[0, :, 0] = range(54)
    branched.step(), flat.step()
    assert branched.buffers.states.tobytes() == flat.buffers.states.tobytes()


def test_a_held_jump_rises_to_its_height_and_repeats_on_landing():
    batch, state, _ = staged()
    heights = [(act(batch, JUMP), state["y"])[1] for _ in range(23)]
    assert [max(heights[:11]), max(heights[11:])] == pytest.approx([3.2, 3.2], abs=0.03)
    assert np.argmin(heights[:20]) == 10


@pytest.mark.parametrize(("height", "action", "z"), [(LOW, FORWARD, 4.5), (LOW, LEAP, 9.1), (HIGH, LEAP, 4.5)])
def test_a_jump_mounts_a_low_block_but_not_a_high_one(height, action, z):
    batch, state, room = staged()
    room["heights"][1, 1] = height
    act(batch, action, 11)
    assert state["z"] == pytest.approx(z)


def test_the_climber_slides_along_a_wall_and_round_a_jamb():
    batch, state, _ = staged(1, 14.5, yaw=30)
    act(batch, FORWARD, 5)
    assert (state["x"], state["z"]) == pytest.approx((2.5, 14.5))
    batch, state, _ = staged(7.5 + 1.6, 10)
    act(batch, FORWARD, 14)
    assert state["floor"] == 1


@pytest.mark.parametrize(("action", "fate"), [(FORWARD, layout.FELL), (LEAP, layout.CLIMBING)])
def test_a_running_jump_clears_a_pit_and_a_fall_ends_the_climb(action, fate):
    batch, state, room = staged(z=3.5)
    room["heights"][:, 1] = PIT
    act(batch, action)
    act(batch, FORWARD, 16)
    assert (state["fate"], batch.buffers.statuses[0]) == (fate, ENDED if fate else PLAYING)


@pytest.mark.parametrize(("z", "action", "fate"), [(5, STAND, layout.STRUCK), (5, JUMP, 0), (3.5, STAND, 0)])
def test_a_spinner_strikes_unless_it_is_jumped_or_avoided(z, action, fate):
    batch, state, room = staged(z=z)
    put(room["spinner"], x=7.5, z=7.5, reach=3.2, angle=-1.0, rate=2.0)
    act(batch, action, 11)
    assert (state["fate"], batch.buffers.statuses[0]) == (fate, ENDED if fate else PLAYING)


@pytest.mark.parametrize(("z", "fate"), [(2.5, layout.CAUGHT), (12.5, layout.CLIMBING)])
def test_an_enemy_catches_a_climber_who_waits_except_by_a_door(z, fate):
    batch, state, room = staged(z=z)
    put(room["enemy"], x=2, z=7.5)
    act(batch, STAND, 200)
    assert (state["fate"], batch.buffers.statuses[0]) == (fate, ENDED if fate else PLAYING)


def test_the_clock_is_observed_and_ends_the_climb():
    batch, state, _ = staged(starting_time=30)
    state["keys"] = 2
    act(batch, STAND, 6)
    assert batch.buffers.observations[0, 0] == pytest.approx([24 / 600, 2])
    act(batch, STAND, 100)
    assert (state["steps"], state["fate"], batch.buffers.statuses[0]) == (30, layout.OUT_OF_TIME, ENDED)


def test_an_exit_pays_the_share_of_time_left_and_adds_to_the_clock():
    batch, state, room = staged()
    put(room["orb"], x=7.5, y=1.2, z=7.5)
    assert act(batch, FORWARD, 22) == pytest.approx((700 - 22) / 700)  # 13 units at 0.6 a step
    assert (state["floor"], state["time_left"], state["time_granted"]) == (1, 900 - 22, 900)


def test_the_top_ends_the_climb():
    batch, state, _ = staged(floors=1)
    assert act(batch, FORWARD, 50) == pytest.approx((600 - 22) / 600)
    assert (state["floor"], state["fate"], batch.buffers.statuses[0]) == (1, layout.AT_THE_TOP, ENDED)


@pytest.mark.parametrize(("reward", "expected"), [("doors", (600 - 11) / 600), ("unity", 0.1)])
def test_a_door_pays_once(reward, expected):
    batch, state, _ = two_rooms(layout.PLAIN, reward=reward)
    for action, room, paid in (FORWARD, 1, expected), ((2, 0, 0, 0), 0, 0), (FORWARD, 1, 0):
        assert act(batch, action, 13) == pytest.approx(paid)
        assert state["room"] == room


@pytest.mark.parametrize(("reward", "expected"), [("doors", [0, 578 / 600]), ("unity", [0.25, 3])])
def test_only_unitys_rewards_pay_for_a_key(reward, expected):
    batch, _, room = staged(reward=reward, key_reward=0.25, floor_reward=3)
    put(room["key"], x=7.5, y=1.2, z=7.5)
    assert [act(batch, FORWARD, 11), act(batch, FORWARD, 11)] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("kind", "keys", "solved", "expected"),
    [
        (layout.PLAIN, 1, 0, (1, 1)),
        (layout.LOCKED, 0, 1, (0, 0)),
        (layout.LOCKED, 2, 0, (1, 1)),
        (layout.PUZZLE, 1, 0, (0, 1)),
        (layout.PUZZLE, 0, 1, (1, 0)),
        (layout.ENTRANCE, 1, 1, (0, 1)),
    ],
)
def test_a_door_opens_for_what_its_kind_asks(kind, keys, solved, expected):
    batch, state, door = two_rooms(kind)
    state["keys"], state["rooms"][0]["puzzle"]["solved"] = keys, solved
    act(batch, FORWARD, 4)
    assert door["opening"] == 0
    act(batch, FORWARD, 10)
    assert (state["room"], state["keys"]) == expected


def test_a_block_is_pushed_at_half_speed_and_settles_on_its_plate():
    batch, _, puzzle = with_puzzle(x=5.2, z=7.5, yaw=70)
    act(batch, FORWARD, 5)
    assert (puzzle["block_x"], puzzle["block_z"], puzzle["solved"]) == pytest.approx((9, 7.5, 0))
    act(batch, FORWARD, 20)
    assert (puzzle["block_x"], puzzle["block_z"], puzzle["solved"]) == pytest.approx((12.5, 7.5, 1))


def test_the_pad_is_never_covered_and_puts_the_block_back():
    batch, state, puzzle = with_puzzle(x=2, z=12, yaw=180)
    puzzle["block_x"] = 2
    act(batch, FORWARD, 40)
    assert puzzle["block_z"] == pytest.approx(1.5 + 1 + 1.8, abs=0.07)
    state["x"], state["z"] = 1.5, 1.5
    act(batch, STAND)
    assert (puzzle["block_x"], puzzle["block_z"]) == (7.5, 7.5)


@pytest.mark.parametrize("axis", ["x", "y"])
def test_a_platform_carries_its_rider(axis):
    batch, state, room = staged(7.5, 7.5)
    put(room["platform"], x=7.5, y=LOW, z=7.5, rate=np.pi, **{f"swing_{axis}": 0.75})
    state["y"], state["riding"], before = LOW, 1, room["platform"][axis]
    act(batch, STAND, 10)
    assert [state[axis], room["platform"][axis]] == pytest.approx([before - 1.5] * 2)


def test_a_shuttle_waits_for_a_climber_in_its_way():
    batch, state, room = staged(0.5, 7.5)
    put(room["platform"], x=7.5, y=LOW, z=7.5, rate=1.0, swing_x=2.5)
    act(batch, STAND, 40)
    assert (state["x"], room["platform"]["x"]) == pytest.approx((0.5, 1 + 2.3), abs=0.05)


@pytest.mark.parametrize("player", [flailing(0), lambda _: LEAP], ids=["random", "forward and jump"])
def test_mindless_play_averages_under_one_floor(player):
    assert finish(start(200), player)["floor"].mean() < 0.5


@pytest.mark.parametrize("floor", [4, 7, 10, 35])
def test_random_play_never_leaves_the_rooms_or_enters_a_solid(floor):
    batch, player, seen = on_floor(floor, 60, frame_skip=4, starting_time=2000), flailing(floor, forward=0.7), []
    for _ in range(300):
        batch.buffers.actions[:] = player(batch)
        batch.step()
        assert_in_the_open(batch.buffers.states)
        seen.append(batch.buffers.states["room"].max())
    assert max(seen) >= 2


def assert_in_the_open(states):
    rooms, half = rooms_of(states), states["cells"] * CELL / 2
    place = np.stack([states["x"], states["z"]], axis=1)[:, None]

    def clear_of(x, z, side):
        offsets = abs(place - np.stack([x, z], axis=-1).reshape(len(states), -1, 2))
        return np.linalg.norm(np.maximum(offsets - side / 2, 0), axis=2) > BODY_RADIUS - 0.15

    outside = np.maximum(abs(states["x"] - rooms["x"] - half), abs(states["z"] - rooms["z"] - half)) - half
    doors = states["doors"]
    from_doors = np.maximum(abs(doors["x"] - place[..., 0]), abs(doors["z"] - place[..., 1]))
    in_doorway = ((from_doors < layout.DOOR_WIDTH / 2) & (doors["opening"] > 0)).any(axis=1)
    assert (outside <= np.where(in_doorway, layout.WALL / 2, -BODY_RADIUS) + 1e-6).all()

    columns, rows = (np.indices((5, 5)).reshape(2, 1, -1) + 0.5) * CELL
    above = states["y"][:, None] + 0.31 >= rooms["heights"].reshape(-1, 25)
    is_cell = np.maximum(columns, rows) < 2 * half[:, None]
    assert (above | ~is_cell | clear_of(rooms["x"][:, None] + columns, rooms["z"][:, None] + rows, CELL)).all()
    platform, puzzle = rooms["platform"], rooms["puzzle"]
    beside = clear_of(platform["x"], platform["z"], layout.PLATFORM_SIDE)[:, 0]
    assert ((platform["present"] == 0) | (states["y"] + 0.35 >= platform["y"]) | beside).all()
    assert ((puzzle["present"] == 0) | clear_of(puzzle["block_x"], puzzle["block_z"], layout.BLOCK_SIDE)[:, 0]).all()


def test_nothing_lethal_reaches_a_climber_just_inside_a_door():
    batch = on_floor(40, 300)
    states = batch.buffers.states
    states["room"] = np.argmax(states["rooms"]["contents"], axis=1)
    assert {layout.PITS, layout.TRENCH, layout.SPINNER_ROOM, layout.ENEMY_ROOM} <= set(rooms_of(states)["contents"])
    doors = states["doors"][np.arange(300), states["room"]]
    states["x"], states["z"] = np.array([doors["x"], doors["z"]]) + 3.5 * np.array(layout.SIDES)[doors["side"]].T
    assert (finish(batch, lambda _: STAND)["fate"] == layout.OUT_OF_TIME).all()

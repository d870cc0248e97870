import flying
import numpy as np
import playing
import pytest
from flying import OPEN_AIR, bare, birds_of, fly, norm, place

from playfield.games.hummingbird.island import CEILING


def least(name):
    return playing.limits("hummingbird", name)[0]


def most(name):
    return playing.limits("hummingbird", name)[-1]


ROCKET = {"force": most("force"), "damping": least("damping")}
TINY, HUGE = {"bird_radius": least("bird_radius")}, {name: most(name) for name in ("bird_radius", "petal_radius")}


@pytest.mark.parametrize(
    ("velocity", "push", "parameters", "after"),
    [
        ((0, 0, 0), (1, -0.5, 0), {}, (0.0384, -0.0192, 0)),
        ((1, 0, -1), (0, 0, 1), {}, (0.96, 0, -0.9216)),
        ((0, 0, 0), (0, 0, 0), {}, (0, 0, 0)),
        ((1, 0, 0), (1, 1, 0), {"force": 10, "damping": 5}, (1.08, 0.18, 0)),
    ],
)
def test_a_tick_pushes_along_the_worlds_axes_then_damps_with_no_gravity(velocity, push, parameters, after):
    batch = bare(decision_ticks=1, **parameters)
    place(batch, OPEN_AIR, yaw=70, pitch=30, velocity=velocity)
    fly(batch, *push)
    assert birds_of(batch)[0, 0]["velocity"] == pytest.approx(after, abs=1e-6)
    assert birds_of(batch)[0, 0]["position"] == pytest.approx(OPEN_AIR + 0.02 * np.array(after), abs=1e-6)


def test_an_action_is_held_for_5_ticks_and_the_top_speed_is_nearly_1():
    batch, speeds = bare(), []
    for _ in range(50):
        fly(batch, x=1)
        speeds.append(birds_of(batch)[0, 0]["velocity"][0])
    assert (speeds[0], speeds[-1]) == pytest.approx((0.96 * (1 - 0.96**5), 0.96), abs=1e-4)


def test_a_turn_builds_up_over_half_a_second_to_100_degrees_a_second_and_dies_away_as_slowly():
    batch, yaws = bare(), [0]
    for command in [1] * 7 + [0] * 6:
        fly(batch, yaw=command)
        yaws.append(np.degrees(birds_of(batch)[0, 0]["yaw"]))
    assert np.diff(yaws) == pytest.approx([1.2, 3.2, 5.2, 7.2, 9.2, 10, 10, 8.8, 6.8, 4.8, 2.8, 0.8, 0], abs=1e-3)


def test_the_turning_rate_and_slew_are_parameters_and_positive_yaw_is_to_the_right():
    batch = bare(turn_rate=600, turn_slew=100)
    fly(batch, yaw=0.5)
    assert birds_of(batch)[0, 0]["forward"] == pytest.approx((0.5, 0, 0.75**0.5), abs=1e-5)


@pytest.mark.parametrize(("layout", "upward"), [("default", 1), ("unity", -1)])
@pytest.mark.parametrize("command", [1, -1])
def test_positive_pitch_raises_the_beak_but_lowers_it_in_unitys_layout_as_far_as_80_degrees(layout, upward, command):
    batch, pitches = bare(layout=layout), []
    for _ in range(14):
        fly(batch, pitch=command)
        pitches.append(np.degrees(np.arcsin(birds_of(batch)[0, 0]["forward"][1])) * upward * command)
    assert pitches == pytest.approx([1.2, 4.4, 9.6, 16.8, 26, 36, 46, 56, 66, 76, 80, 80, 80, 80], abs=0.01)


@pytest.mark.parametrize(
    ("surface", "way"), [((0, 0, 0), (0, -1, 0)), ((0, CEILING, 0), (0, 1, 0)), ((6, 4, -8), (0.6, 0, -0.8))]
)
def test_each_new_hit_of_the_ground_or_the_boundary_costs_a_half(surface, way):
    batch, way = bare(), np.array(way)
    place(batch, surface - 0.1 * way)
    for _ in range(2):
        assert sum(fly(batch, *way) for _ in range(20)) == -0.5
        assert birds_of(batch)[0, 0]["position"] == pytest.approx(surface - 0.04 * way, abs=1e-4)
        assert sum(fly(batch, *-way) for _ in range(3)) == 0


def test_sliding_along_the_ground_and_then_round_the_boundary_is_one_hit_of_each():
    batch = bare(hit_reward=-3)
    place(batch, (9, 0.1, 0))
    assert [reward for _ in range(80) if (reward := fly(batch, 1, -1, 1))] == [-3, -3]
    assert birds_of(batch)[0, 0]["position"][2] > 3


def test_scenery_stops_a_bird_at_no_cost():
    batch = bare()
    batch.buffers.states["balls"][0, 1] = (1, 4, 0), 0.5
    assert [fly(batch, x=1) for _ in range(20)] == [0] * 20
    assert birds_of(batch)[0, 0]["position"] == pytest.approx((0.46, 4, 0), abs=1e-4)


@pytest.mark.parametrize("parameters", [{}, ROCKET | TINY, ROCKET | HUGE], ids=["default", "tiny", "huge"])
@pytest.mark.parametrize("side", [-1, 1], ids=["front", "back"])
def test_a_full_flowers_petals_stop_a_bird_at_any_speed(parameters, side):
    batch, random = bare(100, sip=1e-4, **parameters), np.random.default_rng(0)
    offsets = random.uniform((-0.035, -0.035, 0.2), (0.035, 0.035, 0.5), (100, 3)) * side
    place(batch, np.add((1, 2, 0), offsets), velocity=np.outer(random.uniform(0, 70, 100), (0, 0, -side)))
    for _ in range(12):
        fly(batch, z=-side)
    np.testing.assert_allclose(
        birds_of(batch)["position"][:, 0, 2], 0.02 + side * batch.game.parameters.bird_radius, atol=1e-4
    )


def test_an_empty_flower_has_no_collider():
    batch = bare()
    batch.buffers.states["flowers"]["nectar"][:, 0] = 0
    place(batch, (1, 2, -0.2), velocity=(0, 0, 0.96))
    assert [fly(batch, z=1) for _ in range(5)] == [0] * 5
    assert birds_of(batch)[0, 0]["position"] == pytest.approx((1, 2, 0.28), abs=1e-4)


@pytest.mark.parametrize("parameters", [{}, ROCKET | TINY, ROCKET | HUGE], ids=["default", "tiny", "huge"])
def test_wild_flying_never_gets_into_anything_or_out_of_bounds(parameters):
    batch, random, touches = flying.start(16, layout="unity", stack=2, **parameters), np.random.default_rng(0), 0
    for step in range(300):
        if step % 30 == 0:  # each dives at a piece of scenery or the tree's trunk, or flies anywhere
            balls = batch.buffers.states["balls"]["centre"]
            targets = balls[:, random.integers(balls.shape[1])] * (1, 0.5, 1)
            actions = random.uniform(-1, 1, (16, 5))
        actions[:10, :3] = np.clip(targets - birds_of(batch)["position"][:, 0], -1, 1)[:10]
        playing.play(batch, actions)
        clearance = flying.clearance(batch)
        assert clearance.min() > -1e-4
        touches += (clearance < 1e-3).sum()
    assert touches > 100


@pytest.mark.parametrize("parameters", [ROCKET | TINY, ROCKET | HUGE], ids=["tiny", "huge"])
def test_the_fastest_bird_cannot_jump_the_trunk(parameters):
    batch = bare(50, **parameters)
    batch.buffers.states["balls"][:, 0] = (0, 6, 0), 1
    place(batch, np.linspace((-3, 1, 0), (-1, 1, 0)), velocity=(70, 0, 0))
    fly(batch, x=1)
    assert (birds_of(batch)["position"][..., 0] < 0).all()
    np.testing.assert_allclose(flying.clearance(batch), 0, atol=1e-4)


@pytest.mark.parametrize("parameters", [{}, TINY, HUGE], ids=["default", "tiny", "huge"])
def test_birds_that_jostle_at_a_flower_get_neither_into_each_other_nor_through_its_petals(parameters):
    batch, random = (
        bare(200, match=True, countdown=0, decision_ticks=1, sip=1e-4, **parameters),
        np.random.default_rng(0),
    )
    rules, birds, touches = batch.game.parameters, birds_of(batch), 0
    for player in range(2):
        place(batch, random.uniform(-0.01, 0.01, (200, 3)) + np.array([1, 2, -0.1 - 0.2 * player]), player=player)
    for _ in range(150):
        before, _ = flying.over_petals(batch, birds["position"])
        pushes = np.clip(20 * ((1, 2, 0.05) - birds["position"]) + random.normal(0, 1, (200, 2, 3)), -1, 1)
        playing.play(batch, np.pad(pushes, [(0, 0), (0, 0), (0, 2)]).swapaxes(0, 1))
        after, aside = flying.over_petals(batch, birds["position"])
        assert not ((before * after < 0) & (aside < rules.petal_radius)).any()
        assert flying.clearance(batch).min() > -1e-4
        touches += (norm(birds["position"][:, 0] - birds["position"][:, 1]) < 2 * rules.bird_radius + 1e-3).sum()
    assert touches > 1000

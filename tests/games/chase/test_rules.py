import chasing
import numpy as np
import playing
import pytest
import racing
from chasing import ATTACKER, DEFENDER, GOAL, apart, positions, run, staged

from playfield.games.chase.arena import WALL_RADIUS
from playfield.kit.game import ENDED, PLAYING, TRUNCATED

# Where the pieces are, what the runners do, and which rewards each gets beside the step's.
SITUATIONS = {
    "standing": ({}, [(0, 0), (0, 0)], ["", ""]),
    "approaching": ({}, [(1, -1), (1, 0)], ["towards", "towards"]),
    "retreating": ({}, [(-1, 1), (-1, 0)], ["away", "away"]),
    "the attacker comes to the defender": ({}, [(-1, 1), (0, 0)], ["away", ""]),
    "the attacker outruns it": ({"defender": (-2, 0)}, [(1, 0), (1, 0)], ["towards", "towards"]),
    "against walls": ({"attacker": (0, 15.5), "defender": (-19.5, 0)}, [(0, 1), (-1, 0)], ["wall", "wall"]),
    "scoring": ({"goal": (2, 0)}, [(1, 0), (0, 0)], ["towards win", "lose"]),
    "catching": ({"defender": (1.25, 0)}, [(0, 0), (-1, 0)], ["lose", "towards win"]),
}
REWARDS = {
    "attacker": {"towards": 0.01, "away": -0.003, "win": 1, "lose": -1, "wall": -0.0005, "step": -0.01},
    "defender": {"towards": 0.005, "away": -0.003, "win": 1, "lose": -1, "wall": -0.0001, "step": -0.005},
}
OTHER_REWARDS = {
    side: {term: scale * 2**power for power, term in enumerate(REWARDS[side])}
    for side, scale in [("attacker", 1), ("defender", 64)]
}


def astride_a_wall(gap, **parameters):
    """The runners on either side of the middle of a wall that lies along x, and that middle."""
    walls = chasing.start(**chasing.WORKED).world.levels.walls
    middle = walls[walls[:, 1] == walls[:, 3]][0].reshape(2, 2).mean(axis=0)
    return staged(middle - (0, gap), middle + np.array([0, gap]), **parameters), middle


def seen(batch, player):
    """Where a player takes the attacker, the defender and the goal to be."""
    return batch.buffers.observations[player].reshape(-1, 3, 3)[..., ::2].copy()


@pytest.mark.parametrize("situation", SITUATIONS)
@pytest.mark.parametrize("table", [REWARDS, OTHER_REWARDS], ids=["defaults", "parameters"])
def test_each_runner_is_paid_by_the_table(situation, table):
    places, actions, terms = SITUATIONS[situation]
    parameters = {f"{side}_{term}_reward": value for side in table for term, value in table[side].items()}
    batch = staged(**places, **({} if table is REWARDS else parameters))
    expected = [
        sum(table[side][term] for term in ["step", *own.split()]) for side, own in zip(table, terms, strict=True)
    ]
    assert run(batch, *actions) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("size", [1, 0.2, 1e-30])
def test_an_action_is_only_a_direction_in_the_worlds_axes(size):
    batch = staged(defender=(-2, 0))
    run(batch, (0.6 * size, -0.8 * size), (0, size))
    np.testing.assert_allclose(positions(batch)[0], [(0.6, -0.8), (-2, 0.5), (18, -14)], atol=1e-6)


def test_both_runners_observe_the_three_positions_in_space_through_any_wall():
    batch, (x, z) = astride_a_wall(2)
    run(batch, attacker=(1, 0))
    expected = [x + 1, 0, z - 2, x, 0, z + 2, 18, 0, -14]
    np.testing.assert_allclose(batch.buffers.observations[:, 0], [expected] * 2, atol=1e-5)
    assert list(batch.behaviors) == ["Attacker", "Defender"]


def test_an_inner_wall_stops_both_runners_at_a_cost_and_they_slide_along_it():
    gap = 0.5 + WALL_RADIUS
    batch, (x, z) = astride_a_wall(gap, attacker_towards_reward=0, attacker_away_reward=0, defender_towards_reward=0)
    assert run(batch, (0.6, 0.8), (0, -1)) == pytest.approx([-0.0105, -0.0051])
    np.testing.assert_allclose(positions(batch)[0, :2], [(x + 0.6, z - gap), (x, z + gap)], atol=1e-6)
    assert run(batch) == pytest.approx([-0.01, -0.005])


@pytest.mark.parametrize(
    ("places", "outcomes"),
    [
        ({"goal": (2.49, 0)}, [1, -1]),
        ({"goal": (2.51, 0)}, [0, 0]),
        ({"defender": (1.99, 0)}, [-1, 1]),
        ({"defender": (2.01, 0)}, [0, 0]),
        ({"defender": (0.4, 0.99)}, [-1, 1]),  # in the middle of the step
        ({"defender": (18, -14)}, [0, 0]),  # on the goal
    ],
)
def test_the_attacker_wins_by_touching_the_goal_and_the_defender_by_touching_it(places, outcomes):
    batch = staged(**places)
    run(batch, attacker=(1, 0))
    assert batch.buffers.states["outcomes"][0].tolist() == outcomes
    assert batch.buffers.statuses[0] == (ENDED if any(outcomes) else PLAYING)
    assert batch.measures([0])["won"][:, 0].tolist() == [outcome == 1 for outcome in outcomes]


def test_the_time_limit_truncates_the_episode_as_a_draw():
    batch = staged(time_limit=3)
    assert [batch.step() for _ in range(30)] == [0] * 29 + [1]
    assert batch.buffers.statuses[0] == TRUNCATED
    assert batch.buffers.rewards[:, 0] == pytest.approx([-0.01, -0.005])
    assert not batch.measures([0])["won"].any()
    assert not batch.buffers.final_states["outcomes"].any()


def test_camping_is_the_share_of_the_steps_with_the_attacker_far_off_that_the_defender_spends_by_the_goal():
    batch = staged(time_limit=0.6)
    for attacker, defender in (10.1, 4.9), (10.1, 5.1), (20, 9), (20, 30), (9.9, 1), (9.9, 20):
        chasing.place(batch, [(18 - attacker, -15), (18 - defender, -15), (18, -15)])
        run(batch)
    assert batch.measures([0])["camping"].tolist() == [[0.25], [0.25]]


def test_with_sight_an_opponent_shows_where_it_was_last_seen_while_a_wall_is_between():
    batch, random, hidden_count = chasing.start(100, sight=True, **chasing.WORKED), np.random.default_rng(0), 0
    last_seen, walls = positions(batch), batch.world.levels.walls
    for step in range(60):
        if step % 10 == 0:
            actions = random.uniform(-1, 1, (2, 100, 2))
        restarts = batch.buffers.statuses != PLAYING
        playing.play(batch, actions)
        now = positions(batch)
        hidden = chasing.crosses_a_wall(batch, now[:, ATTACKER], now[:, DEFENDER])
        sight_lines = now[:, :2].reshape(-1, 4)
        grazes = racing.distances(walls.reshape(-1, 2), sight_lines).min(axis=0) < 1.5 * WALL_RADIUS
        for player, opponent in (ATTACKER, DEFENDER), (DEFENDER, ATTACKER):
            expected = now.copy()
            expected[hidden, opponent] = last_seen[hidden, opponent]
            np.testing.assert_allclose(
                seen(batch, player)[~restarts & ~grazes], expected[~restarts & ~grazes], atol=1e-5
            )
            last_seen[:, opponent] = seen(batch, player)[:, opponent]
        hidden_count += hidden.sum()
    assert 1000 < hidden_count < 5000


def test_the_arena_has_four_walls_of_10_two_along_each_axis():
    walls = staged().world.levels.walls
    np.testing.assert_allclose(sorted(map(tuple, walls[:, 2:] - walls[:, :2])), [(0, 10), (0, 10), (10, 0), (10, 0)])


def test_the_goal_is_placed_all_over_the_arena():
    goals = positions(chasing.start(2000, **chasing.WORKED | {"wall_length": 1}))[:, GOAL]
    playing.assert_even(goals[:, 0], -19, 19)
    playing.assert_even(goals[:, 1], -15, 15)


def test_at_the_parameters_limits_an_episode_still_starts_with_nothing_inside_anything():
    for parameters in {}, *playing.extremes("chase", 100):
        batch = chasing.start(100, **parameters)
        rules, points = batch.game.parameters, positions(batch)
        for piece, radius in enumerate([rules.runner_radius, rules.runner_radius, rules.goal_radius]):
            assert chasing.room(batch, points[:, piece]).min() > radius - 1e-5, parameters
        touching_the_goal = rules.runner_radius + rules.goal_radius
        assert apart(batch, ATTACKER, GOAL).min() > max(touching_the_goal, rules.goal_distance), parameters
        assert apart(batch, DEFENDER, GOAL).min() > touching_the_goal, parameters
        assert apart(batch, ATTACKER, DEFENDER).min() > max(2 * rules.runner_radius, rules.head_start), parameters


@pytest.mark.parametrize("radius", playing.limits("chase", "runner_radius"))
@pytest.mark.parametrize("speed", [5, playing.limits("chase", "attacker_speed")[-1]])
def test_wild_running_never_gets_into_a_wall_or_through_one(radius, speed):
    smallest = {name: playing.limits("chase", name)[0] for name in ("width", "depth", "decision_ticks", "goal_radius")}
    batch = chasing.start(100, runner_radius=radius, attacker_speed=speed, defender_speed=speed, **smallest)
    random, touches, (sensor,) = np.random.default_rng(0), 0, batch.behaviors["Attacker"].sensors
    for step in range(300):
        if step % 50 == 0:
            actions = random.uniform(-1, 1, (2, 100, 2))
        before, goes_on = positions(batch)[:, :2].reshape(-1, 2), np.repeat(batch.buffers.statuses == PLAYING, 2)
        playing.play(batch, actions)
        after = positions(batch)[:, :2].reshape(-1, 2)
        room = chasing.room(batch, after)
        assert room.min() > radius - 1e-5
        assert not chasing.crosses_a_wall(batch, before, after)[goes_on].any()
        assert sensor.low <= batch.buffers.observations.min() < batch.buffers.observations.max() <= sensor.high
        touches += (room < radius + 1e-3).sum()
    assert touches > 3000

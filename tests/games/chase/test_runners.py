import chasing
import numpy as np
import playing
import pytest
from chasing import ATTACKER, DEFENDER, GOAL, positions

from playfield.games.chase.arena import WALL_RADIUS

RADII = playing.limits("chase", "runner_radius")
SIZES = [
    {},
    {"runner_radius": RADII[0]},
    {"runner_radius": RADII[-1], "goal_radius": playing.limits("chase", "goal_radius")[0]},
]


@pytest.mark.parametrize("sizes", SIZES, ids=["middling", "small", "large with a small goal"])
@pytest.mark.parametrize("speed", [6, 15])
@pytest.mark.parametrize(("runner", "target"), [(ATTACKER, GOAL), (DEFENDER, ATTACKER)], ids=["attacker", "defender"])
def test_a_runner_gets_round_the_walls_from_any_start_in_nearly_the_shortest_time(runner, target, speed, sizes):
    batch = chasing.start(400, **chasing.WORKED | {"attacker_speed": speed, "defender_speed": speed} | sizes)
    points = positions(batch)
    if runner == ATTACKER:  # with the defender far outside, there is nothing to swerve round
        points[:, DEFENDER] = 1000
        chasing.place(batch, points)
    shortest = chasing.shortest_ways(batch, points[:, runner], points[:, target])
    finals, _ = playing.play_episodes(batch, idle=[1 - runner])
    assert finals["won"][:, runner].all()
    # The way round each of two walls is longer for a thick runner, and it decides only once in a step.
    allowance = 2 * (np.pi * (batch.game.parameters.runner_radius + WALL_RADIUS) + 0.1 * speed)
    extra = finals["steps"] * 0.1 * speed - shortest
    assert extra.max() < allowance
    assert extra.mean() < 0.05 * shortest.mean()
    assert 0.3 < chasing.crosses_a_wall(batch, points[:, runner], points[:, target]).mean() < 0.9


def test_the_attacker_gets_past_a_motionless_defender():
    finals, _ = playing.play_episodes(chasing.start(400), idle=[DEFENDER])
    assert finals["won"][:, ATTACKER].mean() > 0.995


def test_neither_scripted_runner_overwhelms_the_other():
    finals, _ = playing.play_episodes(chasing.start(400))
    assert finals["won"].mean(axis=0).min() > 0.1


def test_the_camper_camps_and_the_chaser_does_not():
    def camping(camper):
        batch = chasing.start(100, **chasing.WORKED | {"camper": camper})
        is_far = chasing.apart(batch, ATTACKER, GOAL) > 10
        return playing.play_episodes(batch, idle=[ATTACKER])[0]["camping"][is_far].mean()

    assert camping(camper=False) < 0.2
    assert camping(camper=True) > 0.8


def test_with_sight_the_defender_runs_to_where_it_last_saw_the_attacker():
    batch = chasing.staged(attacker=(2, 0), defender=(0, 0), sight=True)
    batch.buffers.states["pieces"]["seen_x"][:, ATTACKER] = -2
    assert batch.scripted_actions()[DEFENDER, 0] == pytest.approx([-1, 0])

import subprocess
import sys

import numpy as np
import pytest
import racing
from relay import JUDGE, Relay

from playfield.kit.batch import GameBatch
from playfield.kit.game import ENDED, PLAYING, TRUNCATED


def start(count=1, seed=0, game=Relay, **parameters):
    batch = GameBatch(game(**parameters), count)
    batch.reset(seed)
    return batch


def clock(observations):
    return observations[0, 0, :6:2].tolist()


def race(count, threads=1, seed=0):
    """All that each car saw and earned over several episodes, as [count, values]."""
    batch, seen = racing.start(count, seed, obstacles=2, timeout=0.1, stack=1), []
    batch.threads = threads
    for step in range(50):
        racing.drive(batch, 5, (np.arange(count) + step) % 11 - 5)
        seen.append(np.column_stack([batch.buffers.observations[0], batch.buffers.rewards[0]]))
    assert batch.buffers.final_states["steps"].any()
    return np.hstack(seen)


def test_an_instance_plays_the_same_whatever_the_batch_size_or_threads():
    whole = race(800)
    np.testing.assert_array_equal(race(800, threads=3), whole)
    np.testing.assert_array_equal(race(3), whole[:3])


def test_instances_and_neighbouring_seeds_share_no_luck():
    lucks = [start(50, seed).buffers.states["luck"] for seed in range(4)]
    assert len(np.unique(lucks)) == 200


def test_resetting_with_a_seed_forgets_what_was_played():
    used, fresh = start(3, seed=1), start(3, seed=2)
    for _ in range(6):
        used.step()
    used.reset(2)
    np.testing.assert_array_equal(used.buffers.states, fresh.buffers.states)
    np.testing.assert_array_equal(used.buffers.observations, fresh.buffers.observations)


def test_frames_are_stacked_oldest_first_with_zeros_before_the_episode():
    batch, seen = start(), []
    for _ in range(6):
        seen.append(clock(batch.buffers.observations))
        batch.step()
    assert seen == [[0, 0, 1], [0, 1, 2], [1, 2, 3], [2, 3, 4], [0, 0, 1], [0, 1, 2]]
    assert clock(batch.buffers.final_observations) == [3, 4, 5]


def test_each_sensor_of_each_player_has_its_own_stack():
    batch = start(levels=1, first_level=9)
    batch.step()
    observations = batch.buffers.observations[:, 0]
    assert observations[2].tolist() == [0, 0, 1, 2, 2, 2, batch.buffers.states["luck"][0]]
    assert observations[JUDGE, :2].tolist() == [9, 9]


def test_only_the_instances_that_end_start_again_and_from_a_blank_record():
    batch = start(3)
    batch.buffers.actions[0, :, 0], batch.buffers.actions[JUDGE, 1, 0] = 0.5, 1
    assert batch.step() == 1
    assert batch.ended().tolist() == [1]
    assert batch.buffers.statuses.tolist() == [PLAYING, ENDED, PLAYING]
    assert batch.buffers.rewards[0].tolist() == [0.5] * 3
    assert batch.buffers.states["calls"].tolist() == [1, 0, 1]
    assert not batch.buffers.states["outcomes"].any()


def test_a_delayed_restart_takes_the_place_of_the_next_step():
    batch, seen = start(limit=1), []
    batch.buffers.actions[0, 0, 0] = 1
    for _ in range(2):
        batch.step(restart_at_once=False)
        seen.append((batch.buffers.statuses[0], batch.buffers.rewards[0, 0], clock(batch.buffers.observations)))
    assert seen == [(TRUNCATED, 1, [0, 1, 2]), (PLAYING, 0, [0, 0, 1])]


def test_levels_are_first_dealt_in_turn_and_then_drawn_from_their_range():
    batch = start(100, levels=100, first_level=2_000_000_000)
    assert sorted(batch.buffers.states["level"] - 2_000_000_000) == list(range(100))
    batch, played = start(levels=3, first_level=7, limit=1), set()
    for _ in range(40):
        batch.step()
        played.add(batch.buffers.states["level"][0])
    assert played == {7, 8, 9}


def test_parameters_change_the_game_without_recompiling_it():
    for prize in (1, -2.5):
        batch = start(prize=prize, limit=int(prize) + 9)
        batch.buffers.actions[0, 0] = 0.5, 2
        batch.step()
        assert batch.buffers.rewards[0, 0] == pytest.approx(20.5 * prize)
        assert batch.advance.machine_code is start().advance.machine_code


def test_games_with_the_same_record_and_other_rules_share_no_code():
    class Unlucky(Relay):
        @staticmethod
        def reset(state, world):
            state.luck = -1.0

    lucks = [start(game=game).buffers.states["luck"][0] for game in (Relay, Unlucky, Relay)]
    assert lucks[0] == lucks[2] > 0
    assert lucks[1] == -1


def test_playing_a_game_never_imports_torch():
    play = """
import sys, gymnasium, playfield
from playfield.envs.catalog import open_environment
env = gymnasium.make("playfield/Racer-v0", track="straight")
env.reset()
env.step([10, 5])
open_environment("racer").reset(0)
print("torch" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", play], text=True).strip() == "False"

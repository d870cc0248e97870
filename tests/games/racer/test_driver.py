import numpy as np
import pytest
import racing

from playfield.games.racer.outlines import TRAINING


def test_the_driver_finishes_the_training_tracks_with_the_demonstrations_reward():
    results = np.array([racing.play_scripted(racing.start(16, track=track)) for track in TRAINING])
    assert results["finished"].all()
    assert results["score"].mean() >= 264


@pytest.mark.parametrize(
    "parameters",
    [
        {"track": "test"},
        {"track": "random", "levels": 32},
        {"obstacles": 8},
        {"track": "test", "obstacles": 30},
        {"acceleration": 1},
        {"acceleration": 5},
    ],
    ids=str,
)
def test_the_driver_finishes_other_tracks_and_drives_other_cars(parameters):
    assert racing.play_scripted(racing.start(32, **parameters))["finished"].all()


def test_the_driver_chooses_valid_actions_however_it_is_placed_and_changes_nothing():
    batch, random = racing.start(500, track="straight", obstacles=8), np.random.default_rng(0)
    racing.place(batch, *random.uniform((1, -4, -180, -29), (99, 4, 180, 29), (500, 4)).T)
    before = batch.buffers.states.copy()
    assert set(batch.scripted_actions().flat) <= set(range(11))
    np.testing.assert_array_equal(batch.buffers.states, before)

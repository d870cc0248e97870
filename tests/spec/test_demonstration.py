import numpy as np
import pytest
from demonstrations import EVERYTHING, contents, made_up

from playfield.spec.behavior import ActionSpec, BehaviorSpec, Sensor
from playfield.spec.demonstration import Demonstration, join
from playfield.spec.errors import PlayfieldError
from playfield.spec.steps import Actions


def eight_records(lagged):
    """An episode that ends, one that is cut short, one whose agent goes away, and a lone record."""
    numbers = np.arange(1, 9, dtype=np.float32)
    return Demonstration.from_records(
        "Eight",
        BehaviorSpec((Sensor("number", (1,)),), ActionSpec(1)),
        agents=np.array([0, 0, 0, 0, 0, 0, 0, 1]),
        observations=[numbers[:, None]],
        actions=Actions(numbers[:, None], np.zeros((8, 0), np.int64)),
        masks=None,
        rewards=10 * numbers,
        done=np.isin(numbers, [3, 5]),
        cut_short=numbers == 5,
        lagged=lagged,
    )


@pytest.mark.parametrize(("lagged", "actions"), [(True, [2, 3, 0, 5, 0, 7, 0, 0]), (False, [1, 2, 0, 4, 0, 6, 0, 0])])
def test_records_are_paired_within_episodes(lagged, actions):
    shown = eight_records(lagged)
    assert shown.actions.continuous[:, 0].tolist() == actions
    assert shown.rewards.tolist() == [20, 30, 0, 50, 0, 70, 0, 0]
    assert np.flatnonzero(shown.acted).tolist() == [0, 1, 3, 5]
    assert np.flatnonzero(shown.terminal).tolist() == [1]
    assert np.flatnonzero(shown.truncated).tolist() == [3]
    assert shown.episodes.tolist() == [0, 0, 0, 1, 1, 2, 2, 3]


def test_the_mean_reward_leaves_out_unfinished_episodes():
    shown = eight_records(True)
    assert shown.episode_rewards().tolist() == [50, 50, 70, 0]
    assert shown.finished().tolist() == [True, True, False, False]
    assert (shown.episode_count, shown.reward_mean()) == (4, 50)
    assert shown.select([2, 3]).reward_mean() is None


def test_selecting_undoes_joining():
    first, second = made_up(1), made_up(2)
    both = join([first, second])
    assert not both.acted[len(first) - 1]
    assert contents(both.select(range(first.episode_count))) == contents(first)
    assert contents(both.select(range(first.episode_count, both.episode_count))) == contents(second)


def test_a_part_without_masks_allows_everything():
    plain, masked = made_up(masked=False), made_up()
    masks = join([plain, masked]).masks
    assert masks[: len(plain)].all()
    assert np.array_equal(masks[len(plain) :], masked.masks)


def test_parts_that_differ_are_compared_sensor_by_sensor():
    other = made_up(spec=BehaviorSpec(EVERYTHING.sensors[:2], EVERYTHING.actions))
    with pytest.raises(PlayfieldError, match=r"(?s)b doesn't fit a.*vector \[4\] in both.*it has none, but a has set"):
        join([made_up(), other], ["a", "b"])
